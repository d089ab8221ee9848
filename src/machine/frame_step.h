// What an unwind table would say, for code that has none.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Instead of the depth at which a register has been saved.
enum { STILL_IN_PLACE, SAVED_NOWHERE = UINT16_MAX };
#define VARYING_DEPTH UINT32_MAX // or one that is not known

// How to find the caller from one instruction. Depths are as in procedure.h.
struct frame_step {
    uint64_t address;
    uint32_t sp_depth, fp_depth; // of what each pointer holds
    uint16_t saved_fp, saved_pc; // the depths of the caller's frame pointer and the return address
    uint8_t size;                // of the instruction
};
