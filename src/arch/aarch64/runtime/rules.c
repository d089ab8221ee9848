// What the ABI says about unwinding, beyond the tables.
#include "arch/aarch64/instructions.h"
#include "runtime/cfi.h"

bool arch_pack_rule(const struct frame_rule *rule, uint64_t *bits) {
    struct value_rule fp = rule->registers[DWARF_FP];
    struct value_rule pc = rule->registers[DWARF_PC];
    *bits = (rule->cfa_offset / 16 & SHORT_CFA_MASK) << SHORT_CFA_SHIFT |
            (-(uint64_t)pc.offset / 8 & SHORT_PC_MASK) << SHORT_PC_SHIFT |
            (rule_keeps(fp) ? 0 : 2) | (rule->cfa.base == DWARF_FP);
    struct short_rule brief = arch_unpack_rule(*bits);
    return !rule->signal_frame && rule->cfa.kind == RULE_IS_REGISTER &&
           (brief.from_fp || rule->cfa.base == DWARF_SP) && rule->cfa_offset == brief.cfa_bytes &&
           rule->registers[DWARF_SP].kind == RULE_UNSPECIFIED &&
           rule_saves_below(pc, brief.pc_bytes) &&
           (rule_keeps(fp) || rule_saves_below(fp, brief.fp_bytes));
}

// The header of a PLT pushes two registers, and then goes on like an entry. Its jump is through the
// GOT's third slot, which no instruction after the load shows. So this looks back for the push.
static bool is_in_plt_header(uintptr_t pc) {
    enum { LONGEST = 4, SMALLEST_PAGE = 4096 };
    const uint32_t push = 0xa9bf7bf0; // stp x16, x30, [sp, #-16]!
    for (uintptr_t back = 1; back <= LONGEST && back * INSTRUCTION_BYTES <= pc % SMALLEST_PAGE;
         back++)
        if (((const uint32_t *)pc)[-(ptrdiff_t)back] == push)
            return true;
    return false;
}

// For stubs, which have no tables, and for no code at all. Nothing has happened since a call.
bool arch_imply_rule(uintptr_t pc, enum stub stub, bool interrupted, bool faulted,
                     struct frame_rule *rule) {
    if (!interrupted || !(faulted || stub == STUB_JUMP))
        return false;
    *rule = (struct frame_rule){.cfa = {RULE_IS_REGISTER, DWARF_SP},
                                .cfa_offset = !faulted && is_in_plt_header(pc) ? 16 : 0};
    rule->registers[DWARF_PC] = (struct value_rule){RULE_IS_REGISTER, DWARF_RETURN};
    return true;
}

// Older versions of glibc start a fiber at its function. Newer ones start at a stub that calls it.
uintptr_t arch_fiber_return(const ucontext_t *made, void (*function)(void)) {
    if (made->uc_mcontext.pc == (uintptr_t)function)
        return made->uc_mcontext.regs[DWARF_RETURN];
    const uint32_t *code = (const uint32_t *)made->uc_mcontext.pc;
    while (is_idle(*code))
        code++;
    return (*code & ~(31U << 5)) == INSTRUCTION_BLR(0) ? (uintptr_t)(code + 1) : UINTPTR_MAX;
}
