// The usual unwind rule fits in one word with its address, so this cache needs no lock.
#pragma once

#include "runtime/cfi.h"

#include <stdatomic.h>

enum { RULE_CACHE_BITS = 16 };

// An address's low bits choose its word. That has the address's other bits over a short rule.
extern _Atomic uint64_t rule_cache[1 << RULE_CACHE_BITS];

static inline struct short_rule rule_cache_find(uintptr_t address) {
    uint64_t word =
        atomic_load_explicit(&rule_cache[address % (1 << RULE_CACHE_BITS)], memory_order_relaxed);
    if (__builtin_expect(word >> SHORT_RULE_BITS != address >> RULE_CACHE_BITS, false))
        return (struct short_rule){0};
    return arch_unpack_rule(word);
}

// Does nothing for an unusual rule.
void rule_cache_add(uintptr_t address, const struct frame_rule *rule);
void rule_cache_forget(uintptr_t start, uintptr_t end);
