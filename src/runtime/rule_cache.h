// The usual unwind rule fits in one word with its address, so this cache needs no lock.
#pragma once

#include "runtime/cfi.h"

#include <stdatomic.h>

enum { RULE_CACHE_BITS = 16, RULE_ADDRESS_SHIFT = 28 };

extern _Atomic uint64_t rule_cache[1 << RULE_CACHE_BITS];

// The return address lies just below the frame address.
struct short_rule {
    uint64_t cfa_bytes; // from rsp or rbp; 0 when the rule is not cached
    uint64_t rbp_bytes; // how far below the frame address it is saved, or 0
    bool from_rbp;
};

static inline struct short_rule rule_cache_find(uintptr_t address) {
    uint64_t word =
        atomic_load_explicit(&rule_cache[address % (1 << RULE_CACHE_BITS)], memory_order_relaxed);
    if (__builtin_expect(word >> RULE_ADDRESS_SHIFT != address >> RULE_CACHE_BITS, false))
        return (struct short_rule){0};
    return (struct short_rule){word & 0xffff8, (word >> 20 & 0xff) * 8, word & 1};
}

// Does nothing for an unusual rule.
void rule_cache_add(uintptr_t address, const struct frame_rule *rule);
void rule_cache_forget(uintptr_t start, uintptr_t end);
