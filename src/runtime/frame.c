#include "runtime/frame.h"

#include "runtime/cfi_expression.h"

struct recovery {
    const uint8_t *fde;
    const struct frame_registers *frame;
    struct frame_memory memory;
    const uintptr_t *cfa; // NULL until it is known
};

static bool evaluate(const struct recovery *recovery, struct value_rule rule, uintptr_t *value) {
    switch (rule.kind) {
    case RULE_IS_REGISTER:
        return frame_register(recovery->frame, rule.base, value);
    case RULE_AT_CFA:
    case RULE_IS_CFA:
        if (recovery->cfa)
            *value = *recovery->cfa + (uintptr_t)rule.offset;
        return recovery->cfa;
    case RULE_AT_EXPRESSION:
    case RULE_IS_EXPRESSION:
        return cfi_evaluate((struct cfi_span){recovery->fde + rule.offset, rule.length},
                            recovery->frame, recovery->memory, recovery->cfa, value);
    default:
        return false;
    }
}

static bool recover(const struct recovery *recovery, uint8_t number, struct value_rule rule,
                    uintptr_t *value) {
    if (rule.kind == RULE_UNSPECIFIED && number == DWARF_SP)
        rule = (struct value_rule){RULE_IS_CFA};
    if (rule.kind == RULE_SAME ||
        (rule.kind == RULE_UNSPECIFIED && (FRAME_CALLEE_SAVED & FRAME_BIT(number))))
        rule = (struct value_rule){RULE_IS_REGISTER, number};
    bool stored = rule.kind == RULE_AT_CFA || rule.kind == RULE_AT_EXPRESSION;
    return evaluate(recovery, rule, value) &&
           (!stored || recovery->memory.read_word(recovery->memory.user, *value, value));
}

void frame_find_caller(const struct frame_rule *rule, const struct frame_registers *frame,
                       struct frame_memory memory, uint64_t wanted,
                       struct frame_registers *caller) {
    *caller = (struct frame_registers){.interrupted = rule->signal_frame};
    if (rule->registers[DWARF_PC].kind == RULE_UNDEFINED) {
        caller->known = FRAME_BIT(DWARF_PC);
        return;
    }
    struct recovery recovery = {rule->fde, frame, memory};
    uintptr_t cfa = 0;
    if (!evaluate(&recovery, rule->cfa, &cfa))
        return;
    cfa += rule->cfa.kind == RULE_IS_REGISTER ? rule->cfa_offset : 0;
    recovery.cfa = &cfa;
    for (uint64_t rest = rule->signal_frame ? FRAME_ALL : wanted; rest; rest &= rest - 1) {
        uint8_t number = (uint8_t)__builtin_ctzll(rest);
        if (recover(&recovery, number, rule->registers[number], &caller->values[number]))
            caller->known |= FRAME_BIT(number);
    }
    if (!rule->signal_frame)
        caller->values[DWARF_PC] = arch_unsigned(caller->values[DWARF_PC]);
}
