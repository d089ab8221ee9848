// From a frame's registers to its caller's, by one rule. All of this is signal-safe.
#pragma once

#include "runtime/cfi.h"

#define FRAME_BIT(number) (1ULL << (number))
// These are enough for most rules.
#define FRAME_LINKS (FRAME_BIT(DWARF_PC) | FRAME_BIT(DWARF_SP) | FRAME_BIT(DWARF_FP))
#define FRAME_ALL (FRAME_BIT(DWARF_REGISTERS) - 1)

struct frame_registers {
    uintptr_t values[DWARF_REGISTERS];
    uint64_t known;   // a bit for each
    bool interrupted; // the pc is the next instruction to run, not a return address
};

struct frame_memory {
    bool (*read_word)(void *user, uintptr_t address, uintptr_t *value);
    void *user;
};

static inline bool frame_register(const struct frame_registers *frame, uint64_t number,
                                  uintptr_t *value) {
    if (number >= DWARF_REGISTERS)
        return arch_constant_register(number, value);
    bool known = frame->known & FRAME_BIT(number);
    if (known)
        *value = frame->values[number];
    return known;
}

static inline uintptr_t context_register(const ucontext_t *context, size_t number) {
    return *(const uintptr_t *)((const char *)context + arch_register_offset(number));
}

// Finds as many of the wanted registers as it can. The outermost frame's caller has a pc of 0.
void frame_find_caller(const struct frame_rule *rule, const struct frame_registers *frame,
                       struct frame_memory memory, uint64_t wanted, struct frame_registers *caller);
