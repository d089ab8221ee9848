// What arm_effects_test.c and arm_stepper.c tell each other.
#pragma once

#include <stdint.h>

// The instruction lies in the middle of a page of undefined ones, so the next step always traps.
enum { STEP_CODE = 0x20000000, STEP_CODE_BYTES = 4096, STEP_AT = STEP_CODE + 2048 };
enum { STEP_DATA = 0x30000000, STEP_DATA_BYTES = 8192, MOST_CHANGES = 40 };
enum { STEP_THUMB = 1 << 5 };
#define STEP_TRAP 0xE7F0DEF0U // undefined in Arm mode, and its lower half in Thumb
#define STEP_THUMB_TRAP 0xDEF0DEF0U

struct step_state {
    uint32_t registers[16], status;
};

struct step {
    struct step_state state;
    uint32_t code[3]; // from STEP_AT
};

struct step_result {
    struct step_state state;
    uint32_t change_count;
    struct {
        uint32_t address, value;
    } changes[MOST_CHANGES];
};

// As an address, it is of nothing.
static inline uint32_t step_data(uint32_t address) {
    return 0x50000000 | ((address * 0x9E3779B1U) >> 8 & ~2U);
}
