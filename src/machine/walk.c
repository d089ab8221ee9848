// The blocks of a walk, and the order in which they run.
#include "machine/walk.h"

enum {
    PROBE_LOOP_INSTRUCTIONS = 8,
    MOST_PROBING_STEPS = 1 << 20,
    // Each instruction runs a few times. These only stop code that is made to defeat the walk.
    STEPS_FOR_EACH_INSTRUCTION = 256,
    MOST_CHANGES = 64,
};

static struct state *state_of(const struct walk *walk, const struct block *block) {
    return (struct state *)(walk->states.items + block->state);
}

void walk_clear(struct walk *walk) {
    array_free(&walk->states);
    array_free(&walk->instructions);
    array_free(&walk->effects);
    array_free(&walk->blocks);
    array_free(&walk->pending);
    array_free(&walk->contexts);
    array_free(&walk->needed);
    array_free(&walk->suspects);
    map_free(&walk->later_entries);
    map_free(&walk->by_address);
    map_free(&walk->block_keys);
    map_free(&walk->context_keys);
    map_free(&walk->call_keys);
    map_free(&walk->mentions);
    unreached_free(&walk->unreached);
    *walk = (struct walk){walk->procedures, walk->file,  walk->set,
                          walk->procedure,  walk->hints, walk->lessons};
}

llscope_error *walk_add_gap_at(struct walk *walk, uint64_t place, enum code_gap cause) {
    enum { MOST_GAPS = 16 };
    struct procedure_gap gap = {place, cause};
    bool has_cause = false;
    FOR_EACH (known, walk->procedure->gaps) {
        has_cause |= known->cause == cause;
        if (known->address == gap.address && known->cause == cause)
            return NULL;
    }
    return has_cause && walk->procedure->gaps.count >= MOST_GAPS ? NULL
                                                                 : PUSH(walk->procedure->gaps, gap);
}

llscope_error *walk_add_gap(struct walk *walk, const struct state *state, enum code_gap cause) {
    // Code that is really dead may well make no sense, as does a return after a call of `main`.
    if (state->revived && (cause == CODE_BRANCH || cause == CODE_UNBALANCED) &&
        !walk->unreached.jump)
        return NULL;
    const struct context *context = &walk->contexts.items[state->context];
    while (context->parent)
        context = &walk->contexts.items[context->parent];
    if (context->is_trial) {
        walk->misread = true;
        TRY(map_put(&walk->lessons.whole_calls, context->call + 1, true));
    }
    return walk_add_gap_at(walk, walk_place(walk, state), cause);
}

static llscope_error *decode_one(struct walk *walk, uint64_t code_address) {
    struct decoding decoding;
    TRY(decode_instruction(walk->procedures->decoders, walk->file, code_address, &decoding));
    uint32_t first = walk->effects.count;
    uint32_t count = decoding.instruction.effect_count;
    TRY(array_reserve(&walk->effects, sizeof *walk->effects.items, first + count + 1UL));
    memcpy(walk->effects.items + first, decoding.effects, count * sizeof *decoding.effects);
    walk->effects.count += count;
    return PUSH(walk->instructions, {code_address, decoding.instruction, first});
}

llscope_error *walk_decode(struct walk *walk, uint64_t code_address, uint32_t *index) {
    uint64_t *known = map_slot(&walk->by_address, MAX_OF(code_address + 1, 1));
    if (!known)
        return error_no_memory();
    *index = *known ? (uint32_t)*known - 1 : walk->instructions.count;
    if (*known)
        return NULL;
    *known = *index + 1UL;
    TRY(decode_one(walk, code_address));
    for (unsigned left = LAST(walk->instructions).instruction.governed; left; left--) {
        struct decoded *last = &LAST(walk->instructions);
        last->next = walk->instructions.count + 1;
        code_address += last->instruction.size;
        TRY(decode_one(walk, code_address));
        TRY(map_put(&walk->by_address, MAX_OF(code_address + 1, 1), walk->instructions.count));
    }
    return NULL;
}

bool walk_has_run(const struct walk *walk, uint64_t code_address) {
    uint64_t known = map_get(&walk->by_address, MAX_OF(code_address + 1, 1));
    return known && walk->instructions.items[known - 1].runner;
}

// Lower addresses come first, which mostly runs a block after all that lead to it.
llscope_error *walk_schedule(struct walk *walk, uint32_t index) {
    struct block *block = &walk->blocks.items[index];
    if (block->pending)
        return NULL;
    block->pending = true;
    uint64_t address = walk->instructions.items[block->instruction].code_address;
    uint64_t key = PAIR_KEY((uint32_t)(address - walk->procedure->entry), index);
    TRY(PUSH(walk->pending, key));
    uint64_t *heap = walk->pending.items;
    uint32_t at = walk->pending.count - 1;
    for (; at && heap[(at - 1) / 2] > key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
    return NULL;
}

static uint32_t take_pending(struct walk *walk) {
    uint64_t *heap = walk->pending.items;
    uint32_t first = (uint32_t)heap[0];
    uint32_t count = --walk->pending.count;
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= heap[count])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    walk->blocks.items[first].pending = false;
    return first;
}

// Compiled code has one depth at each instruction, and keeps its return address. Where a call's
// return breaks that, the call may be one that never returns, and the code after it someone else's.
static llscope_error *suspect_calls(struct walk *walk, const struct block *block,
                                    struct state *state) {
    if (state->after_call == block->after_call)
        return NULL;
    struct state *returned = state->after_call ? state : state_of(walk, block);
    struct state *other = state->after_call ? state_of(walk, block) : state;
    struct suspect suspect = {state->after_call ? state->after_call : block->after_call};
    const struct value *one = stack_pointer_of(walk, returned),
                       *two = stack_pointer_of(walk, other);
    if (!state_has_return_address(&walk->rules, returned) &&
        state_has_return_address(&walk->rules, other))
        return PUSH(walk->suspects, suspect);
    if (one->number == two->number && (one->id == STACK_ENTRY) == (two->id == STACK_ENTRY))
        return NULL;
    for (unsigned at = 0; at < walk->rules.register_count; at++)
        suspect.shares_frame |= value_in_stack(&other->registers[at]) &&
                                values_equal(&returned->registers[at], &other->registers[at]);
    return PUSH(walk->suspects, suspect);
}

static llscope_error *add_block(struct walk *walk, const struct state *state,
                                uint32_t instruction) {
    struct block block = {walk->states.count, instruction, .after_call = state->after_call};
    size_t words = block.state + state_bytes(state) / sizeof *walk->states.items;
    TRY(array_reserve(&walk->states, sizeof *walk->states.items, words));
    walk->states.count = (uint32_t)words;
    state_copy(&walk->rules, state_of(walk, &block), state);
    TRY(PUSH(walk->blocks, block));
    return walk_schedule(walk, walk->blocks.count - 1);
}

static llscope_error *arrive(struct walk *walk, struct state *state, uint32_t index) {
    walk_note_depth(walk, state);
    struct decoded *decoded = &walk->instructions.items[index];
    // Otherwise a loop's head would know only of its second turn.
    if (decoded->runner && !decoded->starts_block)
        TRY(walk_schedule(walk, decoded->runner - 1));
    decoded->starts_block = true;
    if ((decoded->instruction.condition == ALWAYS && !decoded->instruction.governed) ||
        decoded->instruction.unconditional)
        state->holds = ALWAYS;
    bool goes_back = without_mode(walk->file, decoded->code_address) <= walk->address;
    state->has_lowered &= goes_back && !walk->is_conditional;
    uint32_t variant = state->context << 5 | state->holds;
    uint64_t key = PAIR_KEY(variant, index + 1);
    uint32_t known = variant ? (uint32_t)map_get(&walk->block_keys, key) : decoded->block;
    if (!known) {
        if (variant)
            TRY(map_put(&walk->block_keys, key, walk->blocks.count + 1UL));
        else
            decoded->block = walk->blocks.count + 1;
        return add_block(walk, state, index);
    }
    struct block *block = &walk->blocks.items[known - 1];
    TRY(suspect_calls(walk, block, state));
    bool widens = block->changes >= (goes_back ? 1 : MOST_CHANGES);
    if (!state_join(&walk->rules, state_of(walk, block), state, widens))
        return NULL;
    block->changes += block->changes < MOST_CHANGES && (goes_back || block->changes);
    return walk_schedule(walk, known - 1);
}

llscope_error *walk_arrive(struct walk *walk, struct state *state, uint64_t code_address) {
    uint32_t index = 0;
    TRY(walk_decode(walk, code_address, &index));
    return arrive(walk, state, index);
}

// A comparison that is a part of a branch does not reach the processor's flags.
static void end_test(struct state *state, const struct instruction *instruction) {
    if (instruction->unconditional) {
        state->flags.kind = FLAGS_UNKNOWN;
        state->holds = ALWAYS;
    }
}

static llscope_error *assume(struct walk *walk, struct state *state,
                             const struct instruction *instruction, enum condition condition) {
    const struct value *limit = state_probe_limit(state, stack_pointer_of(walk, state), condition);
    if (limit) {
        struct value lowest = *limit;
        lowest.id = STACK_LOOSE;
        TRY(walk_set(walk, state, walk->set->stack_pointer, lowest));
    }
    state_assume(&walk->rules, state, condition);
    end_test(state, instruction);
    return NULL;
}

// `*runs` says whether the rest of the instruction does.
static llscope_error *test_condition(struct walk *walk, struct state *state,
                                     const struct instruction *instruction, bool *runs,
                                     bool *forked) {
    enum condition condition = instruction->condition;
    // A jump to anywhere may land between a constant and its test.
    if (walk->lessons.jumps_anywhere && !state->flags.of_stack_pointer)
        state->flags.a.flags |= VALUE_DOUBTED;
    enum verdict verdict = state_decide(walk->file, state, condition);
    *runs = verdict != VERDICT_FALSE;
    *forked = verdict == VERDICT_OPEN;
    if (!*forked) {
        walk->procedure->has_pruned |= (state->holds | 1) != (condition | 1);
        if (state->flags.kind && (state->flags.of_stack_pointer || state->context) &&
            walk->probing_steps < MOST_PROBING_STEPS)
            state->probing = PROBE_LOOP_INSTRUCTIONS;
        end_test(state, instruction);
        return NULL;
    }
    struct state skipping;
    state_copy(&walk->rules, &skipping, state);
    TRY(assume(walk, &skipping, instruction, condition ^ (condition != IF_UNKNOWN)));
    TRY(assume(walk, state, instruction, condition));
    state->probing = 0;
    return walk_arrive(walk, &skipping, walk->next);
}

enum outcome { GOES_ON, ENDS_BLOCK, ENDS_PATH };

static bool is_short_jump(const struct walk *walk, const struct effect *effect) {
    enum { LONGEST_PROBE_LOOP = 64 };
    return effect->kind == EFFECT_JUMP && effect->a.reg == NO_REGISTER &&
           (uint64_t)effect->a.number - walk->address + LONGEST_PROBE_LOOP <
               2UL * LONGEST_PROBE_LOOP;
}

static llscope_error *run_instruction(struct walk *walk, struct state *state,
                                      struct decoded decoded, enum outcome *outcome) {
    struct instruction instruction = decoded.instruction;
    bool forked = false;
    *outcome = ENDS_PATH;
    walk->is_conditional = instruction.condition != ALWAYS;
    if (!walk->is_conditional && !instruction.governed)
        state->holds = ALWAYS;
    for (unsigned at = 0; at < instruction.effect_count; at++) {
        bool runs = true;
        if (instruction.condition != ALWAYS && at == instruction.unconditional)
            TRY(test_condition(walk, state, &instruction, &runs, &forked));
        if (!runs)
            break;
        struct effect effect = walk->effects.items[decoded.first_effect + at];
        if (effect.kind == EFFECT_STOP) {
            bool goes_on = false;
            walk_note_depth(walk, state);
            if (instruction.effect_count == 1)
                TRY(walk_note_dead_end(walk, state, walk->next, &goes_on));
            if (goes_on)
                break;
            return NULL;
        }
        if (state->probing && is_short_jump(walk, &effect)) {
            walk->next = (uint64_t)effect.a.number |
                         (effect.keeps_mode ? walk->next & walk->set->mode_mask : 0);
            break;
        }
        if (effect.kind == EFFECT_JUMP || effect.kind == EFFECT_CALL)
            return walk_transfer(walk, state, &effect);
        if (walk->procedures->notes_steps)
            walk_follow_fp(walk, state, &effect);
        TRY(walk_apply(walk, state, &effect));
    }
    uint64_t after = walk->next;
    if (instruction.may_stop || state->revived)
        TRY(walk_find_sequel(walk, &after));
    *outcome = !after ? ENDS_PATH : forked ? ENDS_BLOCK : GOES_ON;
    return NULL;
}

static llscope_error *find_next(struct walk *walk, uint32_t *index) {
    uint32_t from = *index;
    const struct decoded *decoded = &walk->instructions.items[from];
    bool follows = walk->next == decoded->code_address + decoded->instruction.size;
    if (follows && decoded->next) {
        *index = decoded->next - 1;
        return NULL;
    }
    TRY(walk_decode(walk, walk->next, index));
    if (follows)
        walk->instructions.items[from].next = *index + 1;
    return NULL;
}

static llscope_error *run_block(struct walk *walk) {
    const struct block *block = &walk->blocks.items[walk->block];
    struct state state;
    state_copy(&walk->rules, &state, state_of(walk, block));
    state.registers[SCRATCH] = state.registers[SECOND_SCRATCH] = (struct value){0};
    state.after_call = 0;
    state.probing = 0;
    uint32_t index = block->instruction;
    walk->address = without_mode(walk->file, walk->instructions.items[index].code_address);
    if (stack_pointer_of(walk, &state)->id == STACK_LOOSE)
        TRY(walk_set(walk, &state, walk->set->stack_pointer, *stack_pointer_of(walk, &state)));
    if (walk->lessons.jumps_anywhere && !state.context)
        state_forget_paths(&walk->rules, &state);
    for (;;) {
        walk->instructions.items[index].runner = walk->block + 1;
        struct decoded decoded = walk->instructions.items[index];
        enum outcome outcome;
        walk->address = without_mode(walk->file, decoded.code_address);
        walk->next = decoded.code_address + decoded.instruction.size;
        ++*(state.probing ? &walk->probing_steps : &walk->steps);
        if (walk->procedures->notes_steps)
            TRY(walk_note_step(walk, &state, index));
        TRY(run_instruction(walk, &state, decoded, &outcome));
        if (state.probing && outcome != ENDS_PATH && !--state.probing)
            walk_note_depth(walk, &state);
        walk->escaped |= state.escaped;
        if (outcome == ENDS_PATH)
            return NULL;
        TRY(find_next(walk, &index));
        if (!state.probing &&
            (outcome == ENDS_BLOCK || walk->instructions.items[index].starts_block))
            return arrive(walk, &state, index);
    }
}

// Growing would take longer than all else in a short walk.
static llscope_error *reserve(struct walk *walk) {
    enum { LEAST = 4, MOST = 4096, STATE_WORDS_FOR_EACH = 48 };
    struct address_range range = walk->procedure->range;
    size_t count = MIN_OF((range.end - range.start) / (walk->set->mode_mask ? 2 : 3), MOST) + LEAST;
    TRY(array_reserve(&walk->instructions, sizeof *walk->instructions.items, count));
    TRY(array_reserve(&walk->effects, sizeof *walk->effects.items, 2 * count));
    TRY(array_reserve(&walk->blocks, sizeof *walk->blocks.items, count / 2));
    TRY(array_reserve(&walk->states, sizeof *walk->states.items, count * STATE_WORDS_FOR_EACH));
    return map_reserve(&walk->by_address, count);
}

llscope_error *walk_start(struct walk *walk) {
    const struct instruction_set *set = walk->set;
    TRY(reserve(walk));
    walk->rules = (struct state_rules){walk->file, .guesses = walk->lessons.guesses};
    for (const char *at = set->registers; at; at = strchr(at + 1, ' '))
        walk->rules.register_count++;
    walk->entry_offset = set->link == NO_REGISTER ? -set->word_bytes : 0;
    walk->address = without_mode(walk->file, walk->procedure->entry);
    TRY(PUSH(walk->contexts, {.range = walk->procedure->range}));
    struct state state = {0};
    struct value *pointer = stack_pointer_of(walk, &state);
    *pointer = (struct value){walk->entry_offset, .id = STACK_ENTRY, .kind = VALUE_STACK,
                              .flags = VALUE_WAS_POINTER};
    const struct value return_address = {.kind = VALUE_RETURN};
    if (set->link == NO_REGISTER)
        state_store(&walk->rules, &state, pointer, set->word_bytes, &return_address);
    else
        state.registers[set->link] = return_address;
    return walk_arrive(walk, &state, walk->procedure->entry);
}

llscope_error *walk_run(struct walk *walk) {
    while (walk->pending.count && !walk->needed.count) {
        walk->block = take_pending(walk);
        if (walk->steps > (walk->instructions.count + 64UL) * STEPS_FOR_EACH_INSTRUCTION) {
            walk->pending.count = 0;
            return walk_add_gap(walk, state_of(walk, &walk->blocks.items[walk->block]),
                                CODE_TOO_INTRICATE);
        }
        TRY(run_block(walk));
        if (walk->needed.count)
            TRY(walk_schedule(walk, walk->block));
    }
    return NULL;
}
