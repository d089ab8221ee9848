#include "runtime/rule_cache.h"

_Atomic uint64_t rule_cache[1 << RULE_CACHE_BITS];

struct frame_rule short_rule_expand(struct short_rule rule) {
    return (struct frame_rule){
        .cfa_register = rule.from_rbp ? DWARF_RBP : DWARF_RSP,
        .cfa_offset = (int64_t)rule.cfa_bytes,
        .rbp = {rule.rbp_bytes ? RULE_AT_CFA : RULE_SAME, 0, -(int64_t)rule.rbp_bytes},
        .rip = {RULE_AT_CFA, 0, -8},
    };
}

static bool same_place(struct saved_register a, struct saved_register b) {
    return a.rule == b.rule && a.offset == b.offset;
}

void rule_cache_add(uintptr_t address, const struct frame_rule *rule) {
    struct short_rule brief = {(uint64_t)rule->cfa_offset & 0xffff8,
                               (uint64_t)-rule->rbp.offset & 0x7f8,
                               rule->cfa_register == DWARF_RBP};
    struct frame_rule again = short_rule_expand(brief);
    if (rule->signal_frame || rule->cfa != again.cfa || rule->cfa_register != again.cfa_register ||
        rule->cfa_offset != again.cfa_offset || !same_place(rule->rbp, again.rbp) ||
        !same_place(rule->rip, again.rip) || address >> (64 - RULE_TAG_SHIFT + RULE_CACHE_BITS))
        return;
    uint64_t word = (address >> RULE_CACHE_BITS) << RULE_TAG_SHIFT | brief.rbp_bytes / 8 << 20 |
                    brief.cfa_bytes | brief.from_rbp;
    atomic_store_explicit(&rule_cache[address % (1 << RULE_CACHE_BITS)], word,
                          memory_order_relaxed);
}

void rule_cache_forget(uintptr_t start, uintptr_t end) {
    for (uintptr_t at = start; at < end && at - start < 1 << RULE_CACHE_BITS; at++) {
        _Atomic uint64_t *place = &rule_cache[at % (1 << RULE_CACHE_BITS)];
        if (atomic_load_explicit(place, memory_order_relaxed))
            atomic_store_explicit(place, 0, memory_order_relaxed);
    }
}
