// What the ABI says about unwinding, beyond the tables.
#include "runtime/cfi.h"

bool arch_pack_rule(const struct frame_rule *rule, uint64_t *bits) {
    struct value_rule rbp = rule->registers[DWARF_RBP];
    *bits = (-(uint64_t)rbp.offset / 8 & SHORT_FP_MASK) << SHORT_FP_SHIFT |
            (rule->cfa_offset & SHORT_CFA_MASK) | (rule->cfa.base == DWARF_RBP);
    struct short_rule brief = arch_unpack_rule(*bits);
    return !rule->signal_frame && rule->cfa.kind == RULE_IS_REGISTER &&
           (brief.from_fp || rule->cfa.base == DWARF_RSP) && rule->cfa_offset == brief.cfa_bytes &&
           rule->registers[DWARF_RSP].kind == RULE_UNSPECIFIED &&
           rule_saves_below(rule->registers[DWARF_RIP], brief.pc_bytes) &&
           (rule_keeps(rbp) || rule_saves_below(rbp, brief.fp_bytes));
}

// For lld's PLT, and no code at all.
bool arch_imply_rule(uintptr_t pc, enum stub stub, bool interrupted, bool faulted,
                     struct frame_rule *rule) {
    *rule = (struct frame_rule){.cfa = {RULE_IS_REGISTER, DWARF_RSP}};
    // Nothing has happened since a call.
    rule->cfa_offset = RETURN_ADDRESS_BYTES;
    rule->registers[DWARF_RIP] = (struct value_rule){RULE_AT_CFA, .offset = -RETURN_ADDRESS_BYTES};
    // The jump in a PLT's header comes after pushes, and is not aligned.
    return interrupted && (faulted || (stub == STUB_JUMP && pc % 8 == 0));
}

uintptr_t arch_fiber_return(const ucontext_t *made, void (*function)(void)) {
    (void)function;
    return *(const uintptr_t *)made->uc_mcontext.gregs[REG_RSP];
}
