// What a branch's condition is known to be, and what it tells of the value that was compared.
#include "machine/state.h"

// Where an object or an import will lie is not known, nor where a library will be loaded.
static bool are_comparable(const struct code_file *file, const struct flags *flags) {
    const struct value *a = &flags->a, *b = &flags->b;
    if (value_in_stack(a) && value_in_stack(b))
        return flags->of_stack_pointer && a->id == b->id && a->id != STACK_LOOSE;
    if (a->kind != VALUE_CONSTANT || b->kind != VALUE_CONSTANT ||
        ((a->flags | b->flags) & VALUE_DOUBTED))
        return false;
    if (!((a->flags | b->flags) & VALUE_PLACED))
        return true;
    return (file->fixed && !file->imports.count) ||
           (!file->relocatable && a->flags == b->flags && a->number == b->number);
}

enum verdict state_decide(const struct code_file *file, const struct state *state,
                          enum condition condition) {
    const struct flags *flags = &state->flags;
    if (condition != IF_UNKNOWN && (state->holds | 1) == (condition | 1))
        return state->holds == condition ? VERDICT_TRUE : VERDICT_FALSE;
    if (!flags->kind ||
        condition >= (flags->kind == FLAGS_OF_ZERO ? IF_ABOVE_OR_EQUAL : IF_NEGATIVE) ||
        !are_comparable(file, flags))
        return VERDICT_OPEN;
    // Addresses in the stack are in the order of their offsets, with or without a sign.
    bool is_signed = condition >= IF_GREATER_OR_EQUAL || flags->a.kind == VALUE_STACK;
    int64_t a = number_extended(flags->a.number, flags->bytes, is_signed);
    int64_t b = number_extended(flags->b.number, flags->bytes, is_signed);
    int order = is_signed ? COMPARE(a, b) : COMPARE((uint64_t)a, (uint64_t)b);
    unsigned positive = condition & ~1U;
    bool holds = positive == IF_EQUAL                             ? order == 0
                 : positive == IF_ABOVE || positive == IF_GREATER ? order > 0
                                                                  : order >= 0;
    return holds != (condition & 1) ? VERDICT_TRUE : VERDICT_FALSE;
}

const struct value *state_probe_limit(const struct state *state, const struct value *stack_pointer,
                                      enum condition condition) {
    const struct flags *flags = &state->flags;
    if (!state->has_lowered || flags->kind != FLAGS_OF_COMPARISON || !flags->of_stack_pointer ||
        condition < IF_ABOVE_OR_EQUAL || condition > IF_LESS_OR_EQUAL)
        return NULL;
    // Each even condition says that the first is the higher.
    const struct value *higher = condition & 1 ? &flags->b : &flags->a;
    const struct value *lower = condition & 1 ? &flags->a : &flags->b;
    return values_equal(higher, stack_pointer) && value_in_stack(lower) ? lower : NULL;
}

void state_assume(const struct state_rules *rules, struct state *state, enum condition condition) {
    const struct flags *flags = &state->flags;
    state->holds = condition == IF_UNKNOWN ? ALWAYS : (uint8_t)condition;
    bool swapped = value_is_plain(&flags->a);
    const struct value *value = swapped ? &flags->b : &flags->a;
    const struct value *limit = swapped ? &flags->a : &flags->b;
    bool excludes = condition == (swapped ? IF_ABOVE : IF_BELOW);
    bool includes = condition == (swapped ? IF_ABOVE_OR_EQUAL : IF_BELOW_OR_EQUAL);
    if (flags->kind != FLAGS_OF_COMPARISON || !(excludes || includes) || !value_is_plain(limit) ||
        !value->id || value->kind == VALUE_CONSTANT || value->kind == VALUE_STACK)
        return;
    uint64_t count = (uint64_t)number_extended(limit->number, flags->bytes, false) + includes;
    for (unsigned at = 0; at < rules->register_count; at++) {
        struct value *copy = &state->registers[at];
        if (copy->id != value->id)
            continue;
        // A copy that was widened or narrowed shares only its low four bytes.
        unsigned bytes = values_equal(copy, value) ? flags->bytes : MIN_OF(flags->bytes, 4);
        *copy = value_below(rules->file, *copy, bytes, count);
    }
}
