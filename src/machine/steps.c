// Notes where the frame is at each instruction of a walk.
#include "machine/walk.h"

static uint32_t exact_depth(struct value value) {
    bool is_exact = value_in_stack(&value) && value.id == STACK_ENTRY &&
                    !(value.flags & (VALUE_GROWN | VALUE_OF_PROCESS));
    return is_exact && value.number <= 0 && value.number >= INT32_MIN ? (uint32_t)-value.number
                                                                      : VARYING_DEPTH;
}

static uint16_t saved_pc(const struct walk *walk, const struct state *state) {
    if (walk->set->link == NO_REGISTER)
        return walk->set->word_bytes;
    for (const struct slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->value.kind == VALUE_RETURN && slot->base == STACK_ENTRY && slot->offset < 0 &&
            -slot->offset < SAVED_NOWHERE &&
            slot->offset >= state->registers[walk->set->stack_pointer].number)
            return (uint16_t)-slot->offset;
    return state->registers[walk->set->link].kind == VALUE_RETURN ? STILL_IN_PLACE : SAVED_NOWHERE;
}

// Until the walk ends, they are in the order of its instructions.
llscope_error *walk_note_step(struct walk *walk, const struct state *state, uint32_t instruction) {
    if (state->context)
        return NULL;
    TRY(EXTEND(walk->procedure->steps, instruction + 1UL));
    struct frame_step *known = &walk->procedure->steps.items[instruction];
    struct frame_step step = {walk->address,
                              exact_depth(state->registers[walk->set->stack_pointer]),
                              exact_depth(state->registers[walk->set->frame_pointer]),
                              state->saved_fp,
                              saved_pc(walk, state),
                              walk->instructions.items[instruction].instruction.size};
    if (known->size) {
        step.sp_depth = step.sp_depth == known->sp_depth ? step.sp_depth : VARYING_DEPTH;
        step.fp_depth = step.fp_depth == known->fp_depth ? step.fp_depth : VARYING_DEPTH;
        step.saved_fp = step.saved_fp == known->saved_fp ? step.saved_fp : SAVED_NOWHERE;
        step.saved_pc = step.saved_pc == known->saved_pc ? step.saved_pc : SAVED_NOWHERE;
    }
    *known = step;
    return NULL;
}

void walk_follow_fp(const struct walk *walk, struct state *state, const struct effect *effect) {
    if (effect->reg != walk->set->frame_pointer || effect->kind > EFFECT_STORE)
        return;
    bool is_word = effect->kind >= EFFECT_LOAD && effect->bytes == walk->set->word_bytes;
    uint32_t depth = is_word
                         ? exact_depth(value_sum(walk->file, walk_operand(walk, state, &effect->a),
                                                 walk_operand(walk, state, &effect->b)))
                         : 0;
    depth = depth < SAVED_NOWHERE ? depth : 0;
    if (state->saved_fp == STILL_IN_PLACE)
        state->saved_fp = effect->kind == EFFECT_STORE ? (uint16_t)depth : SAVED_NOWHERE;
    else if (effect->kind == EFFECT_LOAD && depth == state->saved_fp)
        state->saved_fp = STILL_IN_PLACE;
}

static int by_address(const void *a, const void *b) {
    return COMPARE(((const struct frame_step *)a)->address,
                   ((const struct frame_step *)b)->address);
}

void walk_finish_steps(const struct walk *walk) {
    struct procedure *procedure = walk->procedure;
    // After any other gap, the walk's depths are only assumed.
    FOR_EACH (gap, procedure->gaps)
        if (gap->cause != CODE_LEAVES_FILE)
            procedure->steps.count = 0;
    uint32_t kept = 0;
    FOR_EACH (step, procedure->steps)
        if (step->size && range_holds(procedure->range, step->address))
            procedure->steps.items[kept++] = *step;
    procedure->steps.count = kept;
    SORT(procedure->steps, by_address);
}
