// What a call of another procedure, or a return, does to the walk.
#include "machine/unwind_tables.h"
#include "machine/walk.h"

struct value walk_return_address(const struct transfer *transfer, struct state *state) {
    const struct walk *walk = transfer->walk;
    const struct effect *effect = transfer->effect;
    if (walk->set->link != NO_REGISTER)
        return state
            ->registers[effect->kind == EFFECT_CALL && effect->reg < SCRATCH ? effect->reg
                                                                             : walk->set->link];
    const struct value *top =
        state_slot(state, stack_pointer_of(walk, state), walk->set->word_bytes);
    return top ? *top : (struct value){0};
}

static llscope_error *move_stack_pointer(struct walk *walk, struct state *state, int64_t bytes) {
    return !bytes ? NULL
                  : walk_set(walk, state, walk->set->stack_pointer,
                             value_sum(walk->file, *stack_pointer_of(walk, state),
                                       value_constant(bytes, false)));
}

llscope_error *walk_return(struct walk *walk, struct state *state) {
    struct procedure *procedure = walk->procedure;
    const struct value *pointer = stack_pointer_of(walk, state);
    bool balanced = pointer->id == STACK_ENTRY && pointer->number >= 0;
    if (balanced)
        procedure->popped_bytes =
            procedure->returns ? MIN_OF(procedure->popped_bytes, pointer->number) : pointer->number;
    procedure->returns = true;
    walk->has_other_result |=
        !value_mentions(&state->registers[walk->set->result], &procedure->result_bits);
    return balanced ? NULL : walk_add_gap(walk, state, CODE_UNBALANCED);
}

static llscope_error *note_arguments(const struct transfer *transfer, struct state *state) {
    struct walk *walk = transfer->walk;
    const struct instruction_set *set = walk->set;
    struct watched_call call = {walk_place(walk, state), transfer->target};
    for (unsigned at = 0; at < WATCHED_ARGUMENTS; at++) {
        struct value address = *stack_pointer_of(walk, state);
        address.number +=
            ((int64_t)at - set->argument_count) * set->word_bytes - walk->entry_offset;
        const struct value *value = at < set->argument_count
                                        ? &state->registers[set->arguments[at]]
                                        : state_slot(state, &address, set->word_bytes);
        if (value && value->kind == VALUE_CONSTANT) {
            call.arguments[at] = value_address(walk->file, value);
            call.known |= (uint8_t)(1U << at);
        }
    }
    FOR_EACH (known, walk->procedure->watched)
        if (known->address == call.address && known->known == call.known &&
            memcmp(known->arguments, call.arguments, sizeof call.arguments) == 0)
            return NULL;
    return PUSH(walk->procedure->watched, call);
}

static llscope_error *note_call(const struct transfer *transfer, struct state *state, bool tail) {
    struct walk *walk = transfer->walk;
    struct procedure *procedure = walk->procedure;
    int64_t depth = walk->entry_offset - stack_pointer_of(walk, state)->number;
    struct procedure_call call = {walk_place(walk, state),    transfer->target,
                                  (uint64_t)MAX_OF(depth, 0), transfer->resolved,
                                  tail && depth <= 0,         transfer->effect->direct};
    walk->makes_calls |= !call.tail;
    if (transfer->resolved && map_get(&walk->procedures->watched, transfer->target + 1))
        TRY(note_arguments(transfer, state));
    uint64_t *index =
        map_slot(&walk->call_keys, (call.address * 0x9e3779b97f4a7c15 ^ call.target) | 1ULL << 63);
    if (!index)
        return error_no_memory();
    if (*index) {
        struct procedure_call *known = &procedure->calls.items[*index - 1];
        if (known->address == call.address && known->target == call.target &&
            known->resolved == call.resolved) {
            known->depth = MAX_OF(known->depth, call.depth);
            known->tail &= call.tail;
            return NULL;
        }
    }
    *index = procedure->calls.count + 1UL;
    return PUSH(procedure->calls, call);
}

// Some conventions return a result in a register that the usual one preserves.
static void clobber(struct walk *walk, struct state *state, uint32_t registers) {
    walk->written |= registers;
    for (unsigned at = 0; at < walk->rules.register_count; at++) {
        struct value *value = &state->registers[at];
        if (at != walk->set->stack_pointer &&
            ((registers >> at & 1) || (value_is_plain(value) && !value->number)))
            *value = (struct value){0};
        else if (value_is_plain(value) && !value_is_base(walk->file, value))
            value->flags |= VALUE_DOUBTED;
    }
    state->flags.kind = FLAGS_UNKNOWN;
    state->holds = ALWAYS;
    // A callee may return twice, so even a word that it cannot reach may have changed.
    state_forget_constants(&walk->rules, state);
    state_forget_below(state, stack_pointer_of(walk, state));
}

// A call that links by another register, as that of a TLS descriptor does, keeps the usual one.
static uint32_t clobbered_by(const struct transfer *transfer, const struct procedure *callee) {
    const struct instruction_set *set = transfer->walk->set;
    const struct effect *effect = transfer->effect;
    uint32_t registers = callee ? callee->clobbered : ~set->preserved;
    if (set->link == NO_REGISTER)
        return registers;
    bool links_otherwise = effect->kind == EFFECT_CALL && effect->reg != set->link;
    return links_otherwise ? registers & ~(1U << set->link) : registers | 1U << set->link;
}

static llscope_error *enter_landing_pad(struct walk *walk, const struct state *state,
                                        uint64_t after) {
    if (!unwind_landing_pad(walk->file, without_mode(walk->file, after), &walk->last_pad))
        return walk_add_gap(walk, state, CODE_LANDING_PADS);
    struct landing_pad pad = walk->last_pad;
    if (!pad.address)
        return NULL;
    struct state landed;
    state_copy(&walk->rules, &landed, state);
    clobber(walk, &landed, ~walk->set->preserved);
    TRY(move_stack_pointer(walk, &landed, (int64_t)pad.argument_bytes));
    return walk_arrive(walk, &landed, pad.address | (after & walk->set->mode_mask));
}

// Where nothing tells a function's end, that shows that the walk has run on into the next one.
llscope_error *walk_suspect_link(struct walk *walk, const struct value *value) {
    return value->flags & VALUE_SPENT ? PUSH(walk->suspects, {(uint64_t)value->other}) : NULL;
}

// A call with nothing of its own function after it does not return.
static llscope_error *resume(struct walk *walk, struct state *state, uint64_t after) {
    uint64_t call = without_mode(walk->file, after) - 1;
    if (map_get(&walk->lessons.endless_calls, call + 1))
        return NULL;
    TRY(walk_find_sequel(walk, &after));
    if (!after) {
        // Or else the callee skips data that follows the call.
        if (range_holds(walk->procedure->range, call + 1) && !walk_is_code(walk, call + 1))
            walk->unreached.unproven_exit = walk_place(walk, state) + 1;
        return NULL;
    }
    if (!range_holds(walk->procedure->range, call) && code_starts_function(walk->file, after) &&
        stack_pointer_of(walk, state)->number != walk->entry_offset)
        return NULL;
    if (!range_holds(walk->procedure->range, call) && walk->set->link != NO_REGISTER &&
        !state->registers[walk->set->link].kind && !code_extent_at(walk->file, call).end)
        state->registers[walk->set->link] =
            (struct value){.other = (int64_t)call, .flags = VALUE_SPENT};
    state->after_call = call;
    return walk_arrive(walk, state, after);
}

// Assembly may end one function with a call that returns, and so go on into the next. Compiled
// code, which an unwind table shows it to be, never does.
static bool runs_into_next(const struct walk *walk, uint64_t after) {
    uint64_t address = without_mode(walk->file, after);
    struct unwind_entry entry;
    return address == walk->procedure->range.end && code_function_at(walk->file, after) &&
           !unwind_entry_at(walk->file, address - 1, &entry);
}

// As against one that the code has made up, to go somewhere else once the callee has returned.
static bool follows_call(const struct walk *walk, const struct state *state, uint64_t address) {
    bool follows = address == walk->next;
    for (uint32_t at = state->context; at; at = walk->contexts.items[at].parent)
        follows |= address == walk->contexts.items[at].return_address;
    return follows;
}

llscope_error *walk_call(const struct transfer *transfer, struct state *state,
                         struct callee callee) {
    struct walk *walk = transfer->walk;
    struct value link = walk_return_address(transfer, state);
    uint64_t after = value_address(walk->file, &link);
    bool is_call = link.kind == VALUE_CONSTANT && follows_call(walk, state, after);
    int64_t pushed = transfer->effect->kind == EFFECT_CALL ? transfer->effect->b.number : 0;
    TRY(move_stack_pointer(walk, state, -pushed));
    if (!callee.is_absent)
        TRY(note_call(transfer, state, link.kind == VALUE_RETURN));
    TRY(move_stack_pointer(walk, state, pushed));
    stack_pointer_of(walk, state)->number -= walk->entry_offset;
    walk_note_depth(walk, state);
    bool returns = !callee.is_endless;
    if (is_call) {
        walk_leave_contexts(walk, state, after);
        TRY(enter_landing_pad(walk, state, after));
    }
    if (is_call && !returns)
        TRY(walk_note_dead_end(walk, state, after, &returns));
    if (!returns)
        return NULL;
    TRY(move_stack_pointer(walk, state, callee.popped_bytes));
    clobber(walk, state, clobbered_by(transfer, callee.procedure));
    if (is_call && callee.procedure && runs_into_next(walk, after)) {
        state->revived = true;
        return walk_jump_to(walk, state, after);
    }
    if (is_call)
        return resume(walk, state, after);
    if (link.kind == VALUE_RETURN)
        return walk_return(walk, state);
    if (link.kind == VALUE_CONSTANT && (!after || value_is_address(walk->file, &link)))
        return walk_jump_to(walk, state, after);
    return walk_add_gap(walk, state, CODE_BRANCH);
}
