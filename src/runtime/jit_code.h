// The unwind tables of JIT code, which any signal handler can search while code comes and goes.
#pragma once

#include "runtime/cfi.h"

struct jit_code;

// Counts each addition and removal, so that an address and an epoch name one piece of code.
extern _Atomic uint64_t jit_code_epoch;

extern _Atomic uint64_t jit_code_removals;

struct jit_layout {
    uintptr_t start, end; // around all of its code; other code may lie between
    // It stays mapped until the code is removed, and needs relocating only before the code runs.
    struct cfi_span eh_frame;
    size_t skipped; // bytes at its start that have only other code's FDEs
    // Instead of a table: the word in the arena that will lead to its derived_rules.
    const _Atomic uint64_t *derived;
};

// Whether the reader has been asked to derive rules.
extern bool jit_code_has_derived;

// NULL when out of memory. `*epoch` is the first in which the code is there.
struct jit_code *jit_code_add(struct jit_layout layout, uint64_t *epoch);
// Returns the first epoch without it. No rule of its stays in use.
uint64_t jit_code_remove(struct jit_code *code);

// Calls back with the address's rule, while no removal can take its table away, and puts it in the
// cache. False when there is none. Signal-safe.
bool jit_code_with_rule(uintptr_t address, void (*use)(void *, const struct frame_rule *),
                        void *user);
