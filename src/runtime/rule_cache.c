#include "runtime/rule_cache.h"

_Atomic uint64_t rule_cache[1 << RULE_CACHE_BITS];

void rule_cache_add(uintptr_t address, const struct frame_rule *rule) {
    uint64_t word = 0;
    if (!arch_pack_rule(rule, &word) || address >> (64 - SHORT_RULE_BITS + RULE_CACHE_BITS))
        return;
    word |= (address >> RULE_CACHE_BITS) << SHORT_RULE_BITS;
    atomic_store_explicit(&rule_cache[address % (1 << RULE_CACHE_BITS)], word,
                          memory_order_relaxed);
}

void rule_cache_forget(uintptr_t start, uintptr_t end) {
    for (uintptr_t at = start; at < end && at - start < 1 << RULE_CACHE_BITS; at++) {
        _Atomic uint64_t *entry = &rule_cache[at % (1 << RULE_CACHE_BITS)];
        if (atomic_load_explicit(entry, memory_order_relaxed))
            atomic_store_explicit(entry, 0, memory_order_relaxed);
    }
}
