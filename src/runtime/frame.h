// From a frame's registers to its caller's, by one rule. All of this is signal-safe.
#pragma once

#include "runtime/cfi.h"

enum {
    FRAME_LINKS = 1 << DWARF_PC | 1 << DWARF_SP | 1 << DWARF_FP, // enough for most rules
    FRAME_ALL = (1 << DWARF_REGISTERS) - 1,
};

struct frame_registers {
    uintptr_t values[DWARF_REGISTERS];
    uint32_t known;   // a bit for each
    bool interrupted; // the pc is the next instruction to run, not a return address
};

struct frame_memory {
    bool (*read_word)(void *user, uintptr_t address, uintptr_t *value);
    void *user;
};

static inline bool frame_register(const struct frame_registers *frame, uint64_t number,
                                  uintptr_t *value) {
    bool known = number < DWARF_REGISTERS && frame->known >> number & 1;
    if (known)
        *value = frame->values[number];
    return known;
}

static inline uintptr_t context_register(const ucontext_t *context, size_t number) {
    return *(const uintptr_t *)((const char *)context + arch_register_offset(number));
}

// Finds as many of the wanted registers as it can. The outermost frame's caller has a pc of 0.
void frame_find_caller(const struct frame_rule *rule, const struct frame_registers *frame,
                       struct frame_memory memory, uint32_t wanted, struct frame_registers *caller);
