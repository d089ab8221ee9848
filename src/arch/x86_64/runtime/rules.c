// What the ABI says about unwinding, beyond the tables.
#include "runtime/cfi.h"

static bool is_kept(struct value_rule rule) {
    return rule.kind == RULE_UNSPECIFIED || rule.kind == RULE_SAME;
}

static bool is_below_cfa(struct value_rule rule, uint64_t bytes) {
    return rule.kind == RULE_AT_CFA && bytes && rule.offset == -(int64_t)bytes;
}

bool arch_pack_rule(const struct frame_rule *rule, uint64_t *bits) {
    struct value_rule rbp = rule->registers[DWARF_RBP];
    *bits = (-(uint64_t)rbp.offset / 8 & SHORT_FP_MASK) << SHORT_FP_SHIFT |
            (rule->cfa_offset & SHORT_CFA_MASK) | (rule->cfa.base == DWARF_RBP);
    struct short_rule brief = arch_unpack_rule(*bits);
    return !rule->signal_frame && rule->cfa.kind == RULE_IS_REGISTER &&
           (brief.from_fp || rule->cfa.base == DWARF_RSP) && rule->cfa_offset == brief.cfa_bytes &&
           rule->registers[DWARF_RSP].kind == RULE_UNSPECIFIED &&
           is_below_cfa(rule->registers[DWARF_RIP], arch_pc_bytes(brief)) &&
           (is_kept(rbp) || is_below_cfa(rbp, brief.fp_bytes));
}

// For a signal's return outside glibc, lld's PLT, and no code at all.
bool arch_imply_rule(uintptr_t pc, enum stub stub, bool interrupted, bool faulted,
                     struct frame_rule *rule) {
    *rule = (struct frame_rule){.cfa = {RULE_IS_REGISTER, DWARF_RSP},
                                .signal_frame = stub == STUB_SIGNAL_RETURN};
    // The handler has returned, which leaves the context at the stack pointer.
    for (size_t i = 0; rule->signal_frame && i < DWARF_REGISTERS; i++)
        rule->registers[i] =
            (struct value_rule){RULE_AT_CFA, .offset = (int32_t)arch_register_offset(i)};
    if (rule->signal_frame)
        return true;
    // Otherwise nothing has happened since a call.
    rule->cfa_offset = RETURN_ADDRESS_BYTES;
    rule->registers[DWARF_RIP] = (struct value_rule){RULE_AT_CFA, .offset = -RETURN_ADDRESS_BYTES};
    // The jump in a PLT's header comes after pushes, and is not aligned.
    return interrupted && (faulted || (stub == STUB_JUMP && pc % 8 == 0));
}

uintptr_t arch_fiber_return(const ucontext_t *made) {
    return *(const uintptr_t *)made->uc_mcontext.gregs[REG_RSP];
}
