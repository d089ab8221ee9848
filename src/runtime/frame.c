#include "runtime/frame.h"

#include "runtime/cfi_expression.h"

struct step {
    const uint8_t *fde;
    const struct frame_registers *frame;
    struct frame_memory memory;
    const uintptr_t *cfa; // NULL until it is known
};

static bool evaluate(const struct step *step, struct value_rule rule, uintptr_t *value) {
    switch (rule.kind) {
    case RULE_IS_REGISTER:
        return frame_register(step->frame, rule.base, value);
    case RULE_AT_CFA:
    case RULE_IS_CFA:
        if (step->cfa)
            *value = *step->cfa + (uintptr_t)rule.offset;
        return step->cfa;
    case RULE_AT_EXPRESSION:
    case RULE_IS_EXPRESSION:
        return cfi_evaluate((struct cfi_span){step->fde + rule.offset, rule.length}, step->frame,
                            step->memory, step->cfa, value);
    default:
        return false;
    }
}

static bool recover(const struct step *step, uint8_t number, struct value_rule rule,
                    uintptr_t *value) {
    if (rule.kind == RULE_UNSPECIFIED && number == DWARF_RSP)
        rule = (struct value_rule){RULE_IS_CFA};
    if (rule.kind == RULE_SAME ||
        (rule.kind == RULE_UNSPECIFIED && FRAME_CALLEE_SAVED >> number & 1))
        rule = (struct value_rule){RULE_IS_REGISTER, number};
    bool stored = rule.kind == RULE_AT_CFA || rule.kind == RULE_AT_EXPRESSION;
    return evaluate(step, rule, value) &&
           (!stored || step->memory.read_word(step->memory.user, *value, value));
}

void frame_find_caller(const struct frame_rule *rule, const struct frame_registers *frame,
                       struct frame_memory memory, uint32_t wanted,
                       struct frame_registers *caller) {
    *caller = (struct frame_registers){.interrupted = rule->signal_frame};
    if (rule->registers[DWARF_RIP].kind == RULE_UNDEFINED) {
        caller->known = 1 << DWARF_RIP;
        return;
    }
    struct step step = {rule->fde, frame, memory};
    uintptr_t cfa = 0;
    if (!evaluate(&step, rule->cfa, &cfa))
        return;
    cfa += rule->cfa.kind == RULE_IS_REGISTER ? rule->cfa_offset : 0;
    step.cfa = &cfa;
    for (uint32_t rest = rule->signal_frame ? FRAME_ALL : wanted; rest; rest &= rest - 1) {
        uint8_t number = (uint8_t)__builtin_ctz(rest);
        if (recover(&step, number, rule->registers[number], &caller->values[number]))
            caller->known |= 1U << number;
    }
}
