// The blocks of a walk, and the order in which they run.
#include "machine/walk.h"

enum {
    PROBE_LOOP_INSTRUCTIONS = 8,
    MOST_PROBING_STEPS = 1 << 20,
    // Each instruction runs a few times. These only stop code that is made to defeat the walk.
    STEPS_FOR_EACH_INSTRUCTION = 256,
    MOST_CHANGES = 64,
};

static size_t state_bytes(const struct walk *walk) {
    return offsetof(struct state, registers) + walk->register_count * sizeof(struct value);
}

void walk_clear(struct walk *walk) {
    FOR_EACH (block, walk->blocks)
        free(block->state);
    array_free(&walk->instructions);
    array_free(&walk->effects);
    array_free(&walk->blocks);
    array_free(&walk->pending);
    array_free(&walk->contexts);
    array_free(&walk->needed);
    array_free(&walk->suspects);
    array_free(&walk->tables);
    map_free(&walk->by_address);
    map_free(&walk->block_keys);
    map_free(&walk->context_keys);
    map_free(&walk->call_keys);
    map_free(&walk->mentions);
    free(walk->computed_jump);
    *walk = (struct walk){walk->procedures, walk->file,  walk->set,
                          walk->procedure,  walk->hints, walk->lessons};
}

llscope_error *walk_add_gap(struct walk *walk, const struct state *state, enum code_gap cause) {
    enum { MOST_GAPS = 16 };
    struct procedure_gap gap = {walk_place(walk, state), cause};
    bool has_cause = false;
    FOR_EACH (known, walk->procedure->gaps) {
        has_cause |= known->cause == cause;
        if (known->address == gap.address && known->cause == cause)
            return NULL;
    }
    return has_cause && walk->procedure->gaps.count >= MOST_GAPS ? NULL
                                                                 : PUSH(walk->procedure->gaps, gap);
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

// Lower addresses come first, which mostly runs a block after all that lead to it.
static llscope_error *schedule(struct walk *walk, uint32_t index) {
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

// Compiled code has one depth at each instruction. Where a call's return brings another, the call
// may be one that never returns, and the code after it someone else's.
static llscope_error *suspect_calls(struct walk *walk, struct block *block, struct state *state) {
    const struct value *old = stack_pointer_of(walk, block->state);
    const struct value *new = stack_pointer_of(walk, state);
    uint64_t call = state->after_call ? state->after_call : block->after_call;
    bool differs =
        old->number != new->number || (old->id == STACK_ENTRY) != (new->id == STACK_ENTRY);
    if (call && differs && state->after_call != block->after_call)
        TRY(PUSH(walk->suspects, call));
    return NULL;
}

llscope_error *walk_arrive(struct walk *walk, struct state *state, uint64_t code_address) {
    uint32_t index = 0;
    TRY(walk_decode(walk, code_address, &index));
    walk_note_depth(walk, state);
    struct decoded *decoded = &walk->instructions.items[index];
    decoded->starts_block = true;
    if (decoded->instruction.condition == ALWAYS || decoded->instruction.unconditional)
        state->holds = ALWAYS;
    uint64_t *known =
        map_slot(&walk->block_keys, PAIR_KEY(state->context << 5 | state->holds, index + 1));
    if (!known)
        return error_no_memory();
    if (!*known) {
        TRY(PUSH(walk->blocks,
                 {malloc(state_bytes(walk)), index, .after_call = state->after_call}));
        if (!LAST(walk->blocks).state)
            return error_no_memory();
        memcpy(LAST(walk->blocks).state, state, state_bytes(walk));
        *known = walk->blocks.count;
        return schedule(walk, walk->blocks.count - 1);
    }
    struct block *block = &walk->blocks.items[*known - 1];
    TRY(suspect_calls(walk, block, state));
    bool goes_back = without_mode(walk->file, code_address) <= walk->address;
    bool widens = block->changes >= (goes_back ? 1 : MOST_CHANGES);
    if (!state_join(walk->file, walk->register_count, block->state, state, widens))
        return NULL;
    block->changes += block->changes < MOST_CHANGES && (goes_back || block->changes);
    return schedule(walk, (uint32_t)*known - 1);
}

// A comparison that is a part of a branch does not reach the processor's flags.
static void end_test(struct state *state, const struct instruction *instruction) {
    if (instruction->unconditional) {
        state->flags.kind = FLAGS_UNKNOWN;
        state->holds = ALWAYS;
    }
}

// `*runs` says whether the rest of the instruction does.
static llscope_error *test_condition(struct walk *walk, struct state *state,
                                     const struct instruction *instruction, bool *runs,
                                     bool *forked) {
    enum condition condition = instruction->condition;
    enum verdict verdict = state_decide(walk->file, state, condition);
    *runs = verdict != VERDICT_FALSE;
    *forked = verdict == VERDICT_OPEN;
    if (!*forked) {
        if (state->flags.kind && state->flags.of_stack_pointer &&
            walk->probing_steps < MOST_PROBING_STEPS)
            state->probing = PROBE_LOOP_INSTRUCTIONS;
        end_test(state, instruction);
        return NULL;
    }
    struct state skipping;
    memcpy(&skipping, state, state_bytes(walk));
    state_assume(walk->file, walk->register_count, &skipping,
                 condition ^ (condition != IF_UNKNOWN));
    state_assume(walk->file, walk->register_count, state, condition);
    end_test(&skipping, instruction);
    end_test(state, instruction);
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
    if (instruction.condition == ALWAYS)
        state->holds = ALWAYS;
    for (unsigned at = 0; at < instruction.effect_count; at++) {
        bool runs = true;
        if (instruction.condition != ALWAYS && at == instruction.unconditional)
            TRY(test_condition(walk, state, &instruction, &runs, &forked));
        if (!runs)
            break;
        struct effect effect = walk->effects.items[decoded.first_effect + at];
        if (effect.kind == EFFECT_STOP) {
            walk_note_depth(walk, state);
            return NULL;
        }
        if (state->probing && is_short_jump(walk, &effect)) {
            walk->next = (uint64_t)effect.a.number |
                         (effect.keeps_mode ? walk->next & walk->set->mode_mask : 0);
            break;
        }
        if (effect.kind == EFFECT_JUMP || effect.kind == EFFECT_CALL)
            return walk_transfer(walk, state, &effect);
        TRY(walk_apply(walk, state, &effect));
    }
    *outcome = forked ? ENDS_BLOCK : GOES_ON;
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

static llscope_error *run_block(struct walk *walk, const struct block *block) {
    struct state state;
    memcpy(&state, block->state, state_bytes(walk));
    state.registers[SCRATCH] = state.registers[SECOND_SCRATCH] = (struct value){0};
    state.after_call = 0;
    state.probing = 0;
    uint32_t index = block->instruction;
    walk->address = without_mode(walk->file, walk->instructions.items[index].code_address);
    if (stack_pointer_of(walk, &state)->id == STACK_LOOSE)
        TRY(walk_set(walk, &state, walk->set->stack_pointer, *stack_pointer_of(walk, &state)));
    if (walk->lessons.jumps_anywhere && !state.context)
        state_forget_paths(&state, walk->register_count);
    for (;;) {
        walk->instructions.items[index].has_run = true;
        struct decoded decoded = walk->instructions.items[index];
        enum outcome outcome;
        walk->address = without_mode(walk->file, decoded.code_address);
        walk->next = decoded.code_address + decoded.instruction.size;
        ++*(state.probing ? &walk->probing_steps : &walk->steps);
        TRY(run_instruction(walk, &state, decoded, &outcome));
        if (state.probing && outcome != ENDS_PATH && !--state.probing)
            walk_note_depth(walk, &state);
        walk->escaped |= state.escaped;
        if (outcome == ENDS_PATH)
            return NULL;
        TRY(find_next(walk, &index));
        if (!state.probing &&
            (outcome == ENDS_BLOCK || walk->instructions.items[index].starts_block))
            return walk_arrive(walk, &state, walk->next);
    }
}

llscope_error *walk_start(struct walk *walk) {
    const struct instruction_set *set = walk->set;
    for (const char *at = set->registers; at; at = strchr(at + 1, ' '))
        walk->register_count++;
    walk->entry_offset = set->link == NO_REGISTER ? -set->word_bytes : 0;
    walk->address = without_mode(walk->file, walk->procedure->entry);
    TRY(PUSH(walk->contexts, {.range = walk->procedure->range}));
    struct state state = {0};
    struct value *pointer = stack_pointer_of(walk, &state);
    *pointer = (struct value){walk->entry_offset, .id = STACK_ENTRY, .kind = VALUE_STACK,
                              .flags = VALUE_WAS_POINTER};
    const struct value return_address = {.kind = VALUE_RETURN};
    if (set->link == NO_REGISTER)
        state_store(&state, pointer, set->word_bytes, &return_address);
    else
        state.registers[set->link] = return_address;
    return walk_arrive(walk, &state, walk->procedure->entry);
}

llscope_error *walk_run(struct walk *walk) {
    while (walk->pending.count && !walk->needed.count) {
        uint32_t index = take_pending(walk);
        if (walk->steps > (walk->instructions.count + 64UL) * STEPS_FOR_EACH_INSTRUCTION) {
            walk->pending.count = 0;
            return walk_add_gap(walk, walk->blocks.items[index].state, CODE_TOO_INTRICATE);
        }
        struct block block = walk->blocks.items[index];
        TRY(run_block(walk, &block));
        if (walk->needed.count)
            TRY(schedule(walk, index));
    }
    return NULL;
}
