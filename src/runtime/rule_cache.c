#include "runtime/rule_cache.h"

_Atomic uint64_t rule_cache[1 << RULE_CACHE_BITS];

static bool is_kept(struct value_rule rule) {
    return rule.kind == RULE_UNSPECIFIED || rule.kind == RULE_SAME;
}

static bool is_below_cfa(struct value_rule rule, uint64_t bytes) {
    return rule.kind == RULE_AT_CFA && bytes && rule.offset == -(int64_t)bytes;
}

void rule_cache_add(uintptr_t address, const struct frame_rule *rule) {
    struct value_rule rbp = rule->registers[DWARF_RBP];
    struct short_rule brief = {rule->cfa_offset & 0xffff8, -(uint64_t)rbp.offset & 0x7f8,
                               rule->cfa.base == DWARF_RBP};
    bool is_usual = !rule->signal_frame && rule->cfa.kind == RULE_IS_REGISTER &&
                    (brief.from_rbp || rule->cfa.base == DWARF_RSP) &&
                    rule->cfa_offset == brief.cfa_bytes &&
                    rule->registers[DWARF_RSP].kind == RULE_UNSPECIFIED &&
                    is_below_cfa(rule->registers[DWARF_RIP], 8) &&
                    (is_kept(rbp) || is_below_cfa(rbp, brief.rbp_bytes));
    if (!is_usual || address >> (64 - RULE_ADDRESS_SHIFT + RULE_CACHE_BITS))
        return;
    uint64_t word = (address >> RULE_CACHE_BITS) << RULE_ADDRESS_SHIFT | brief.rbp_bytes / 8 << 20 |
                    brief.cfa_bytes | brief.from_rbp;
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
