// The effects that change registers and memory.
#include "machine/walk.h"

#include <elf.h>

enum { SMALLEST_PAGE = 512, LONGEST_FOLD = 4096 };

static struct value doubted_as(struct value value, unsigned flags) {
    if (value.kind == VALUE_CONSTANT || value.kind == VALUE_STACK)
        value.flags |= flags & VALUE_DOUBTED;
    return value;
}

struct value walk_operand(const struct walk *walk, const struct state *state,
                          const struct operand *operand) {
    const struct code_file *file = walk->file;
    struct value number =
        value_constant(number_extended(operand->number, file->word_bytes, true), operand->placed);
    if (operand->reg >= REGISTER_SLOTS)
        return number;
    struct value value = state->registers[operand->reg];
    unsigned flags = value.flags;
    if (operand->bytes)
        value = value_extended(file, value, operand->bytes, operand->is_signed);
    if (operand->shift)
        value = value_shifted_left(file, value, operand->shift);
    return doubted_as(operand->number || operand->placed ? value_sum(file, value, number) : value,
                      flags);
}

// An instruction has one id for an address in the stack, and one for each register that it copies.
static uint32_t new_id(const struct walk *walk, struct state *state, unsigned use) {
    uint32_t id = (uint32_t)(walk->address * 4 + use) | 1U << 31;
    state_retire_id(&walk->rules, state, id);
    return id;
}

static void note_growth(struct walk *walk, const struct state *state) {
    struct procedure *procedure = walk->procedure;
    procedure->first_growth = procedure->grows ? procedure->first_growth : walk_place(walk, state);
    procedure->grows = true;
}

static uint64_t depth_of(const struct value *value) {
    return value->number < 0 ? (uint64_t)-value->number : 0;
}

void walk_note_depth(struct walk *walk, struct state *state) {
    struct procedure *procedure = walk->procedure;
    const struct value *pointer = stack_pointer_of(walk, state);
    procedure->lowest_pointer = MAX_OF(procedure->lowest_pointer, depth_of(pointer));
    procedure->frame_bytes = MAX_OF(procedure->frame_bytes, depth_of(pointer));
    if (pointer->flags & VALUE_GROWN)
        note_growth(walk, state);
}

// After a gap the walk goes on at the same depth, which is what an assumption for it adds to.
static llscope_error *set_stack_pointer(struct walk *walk, struct state *state,
                                        struct value value) {
    struct value *pointer = stack_pointer_of(walk, state);
    if (!value_in_stack(&value) || (value.flags & VALUE_OF_PROCESS)) {
        TRY(walk_add_gap(walk, state,
                         value.kind == VALUE_CONSTANT ? CODE_STARTS_STACK : CODE_SETS_STACK));
        value = *pointer;
    }
    int64_t step = value.id == pointer->id ? pointer->number - value.number : 0;
    state->has_lowered |= step >= SMALLEST_PAGE && !(step & (step - 1));
    if (value.id == STACK_LOOSE)
        value.id = new_id(walk, state, 0);
    value.flags = (uint16_t)((value.flags & ~VALUE_DOUBTED) | VALUE_WAS_POINTER);
    *pointer = value;
    if (!state->probing)
        walk_note_depth(walk, state);
    return NULL;
}

static llscope_error *mention(struct walk *walk, struct value *value) {
    const struct code_file *file = walk->file;
    struct procedure *procedure = walk->procedure;
    uint64_t address = value_address(file, value);
    if (!(value->flags & VALUE_PLACED) && !(file->fixed && address))
        return NULL;
    const struct code_import *import =
        value->flags & VALUE_PLACED ? code_import_at(file, address) : NULL;
    if (import ? import->kind == IMPORT_SLOT
               : !code_is_instruction(file, address) ||
                     !(code_starts_function(file, address) || code_is_in_plt(file, address)))
        return NULL;
    uint64_t *known = map_slot(&walk->mentions, address + 1);
    if (!known)
        return error_no_memory();
    if (!*known) {
        *known = procedure->mentioned.count + 1UL;
        TRY(PUSH(procedure->mentioned, address));
    }
    value->id = (uint32_t)*known;
    return NULL;
}

static llscope_error *note_variable(struct walk *walk, const struct value *value) {
    const struct code_file *file = walk->file;
    if ((value->kind != VALUE_CONSTANT && value->kind != VALUE_SERIES) ||
        !value_is_address(file, value))
        return NULL;
    const struct code_symbol *symbol = code_symbol_around(file, value_address(file, value));
    if (!symbol || symbol->kind != SYMBOL_VARIABLE)
        return NULL;
    FOR_EACH (known, walk->procedure->variables)
        if (*known == symbol)
            return NULL;
    return PUSH(walk->procedure->variables, symbol);
}

static llscope_error *set_register(struct walk *walk, struct state *state, uint8_t reg,
                                   struct value value, bool is_page) {
    if (reg == walk->set->stack_pointer)
        return set_stack_pointer(walk, state, value);
    if (reg >= REGISTER_SLOTS)
        return NULL;
    if (value.kind == VALUE_CONSTANT && !value.id)
        TRY(mention(walk, &value));
    if (walk->procedures->notes_variables && !is_page)
        TRY(note_variable(walk, &value));
    if (reg < SCRATCH) {
        walk->written |= 1U << reg;
        state->escaped |= value.kind == VALUE_STACK && reg != walk->set->frame_pointer;
    }
    state->registers[reg] = value;
    return NULL;
}

llscope_error *walk_set(struct walk *walk, struct state *state, uint8_t reg, struct value value) {
    return set_register(walk, state, reg, value, false);
}

// So that a comparison of one copy tells of all.
static void name_copy(const struct walk *walk, struct state *state, const struct operand *operand,
                      unsigned use) {
    if (operand->reg >= SCRATCH || operand->number || operand->shift)
        return;
    struct value *value = &state->registers[operand->reg];
    if (!value->id && value->kind != VALUE_CONSTANT && value->kind <= VALUE_ENTRY)
        value->id = new_id(walk, state, use);
}

// An index may be far from the array that it is added to, so only a known address counts.
static void touch(struct walk *walk, struct state *state, const struct value *address,
                  bool writes) {
    struct procedure *procedure = walk->procedure;
    const struct value *pointer = stack_pointer_of(walk, state);
    bool below = address->number < pointer->number - walk->set->red_zone_bytes;
    if (address->flags & VALUE_OF_PROCESS) {
        procedure->process_stack_bytes =
            MAX_OF(procedure->process_stack_bytes, writes ? depth_of(address) : 0);
    } else if (address->id != STACK_LOOSE) {
        procedure->frame_bytes = MAX_OF(procedure->frame_bytes, depth_of(address));
        state->wrote_below |= writes && below && address->id == pointer->id;
    } else {
        walk->indexes_frame = true;
        // A loop of probes that leaves the stack pointer alone.
        if (writes && below && state->wrote_below)
            note_growth(walk, state);
    }
}

static struct value address_of(const struct walk *walk, const struct state *state,
                               const struct effect *effect) {
    struct value base = walk_operand(walk, state, &effect->a);
    struct value index = walk_operand(walk, state, &effect->b);
    // On a path that cannot be taken, a constant may lie beyond the table.
    if (walk->rules.guesses && effect->b.reg < SCRATCH && effect->b.shift &&
        value_is_plain(&index) && !value_in_stack(&base))
        index = value_shifted_left(walk->file, (struct value){0}, effect->b.shift);
    // A byte less one, say, is no index until its lowest values have been ruled out.
    if (index.kind == VALUE_SERIES && index.number < 0 && !(index.flags & VALUE_PLACED) &&
        (walk->rules.guesses || !(index.flags & VALUE_CHECKED)) && base.kind == VALUE_CONSTANT &&
        value_is_base(walk->file, &base) && index.number > -LONGEST_FOLD)
        index.number = index.count = 0;
    // What was added to an unchecked index does not move the start of the table.
    if (index.kind == VALUE_SERIES && !index.count && !(index.flags & VALUE_PLACED) &&
        index.stride == 1 && base.kind == VALUE_CONSTANT && (base.flags & VALUE_PLACED))
        index.number = 0;
    return doubted_as(value_sum(walk->file, base, index), base.flags | index.flags);
}

// Without mapping symbols, only its loads tell a literal from an instruction.
static llscope_error *note_literal(struct walk *walk, uint64_t address, unsigned bytes) {
    for (uint64_t at = address; at < address + bytes; at += 2) {
        walk->misread |= walk_has_run(walk, at | (walk->next & walk->set->mode_mask)) &&
                         !map_get(&walk->lessons.literals, at + 1);
        TRY(map_put(&walk->lessons.literals, at + 1, true));
    }
    return NULL;
}

// Another thread or a handler may write to a variable whose address is out.
static bool may_have_changed(const struct state *state, const struct value *held) {
    return state->escaped && !(held->flags & VALUE_LINK) &&
           (held->kind == VALUE_CONSTANT || held->kind == VALUE_MENTIONED);
}

static llscope_error *load(struct walk *walk, struct state *state, const struct effect *effect) {
    const struct code_file *file = walk->file;
    struct value address = address_of(walk, state, effect), value = {0};
    bool is_literal = effect->a.reg == NO_REGISTER && effect->b.reg == NO_REGISTER &&
                      walk->set->link != NO_REGISTER;
    if (is_literal && !file->has_symbol_table)
        TRY(note_literal(walk, value_address(file, &address), effect->bytes));
    if (value_in_stack(&address)) {
        touch(walk, state, &address, false);
        const struct value *held = state_slot(state, &address, effect->bytes);
        if (held && !may_have_changed(state, held))
            value = *held;
        else if (held && walk->rules.guesses)
            value_as_guess(file, held, &value);
        value = doubted_as(value_extended(file, value, effect->bytes, effect->is_signed),
                           VALUE_DOUBTED);
    } else if (effect->reg != NO_REGISTER) {
        value = value_loaded(file, address, effect->bytes, effect->is_signed);
        if (value.kind == VALUE_CONSTANT && !is_literal && !(value.flags & VALUE_PLACED))
            value.flags |= VALUE_DOUBTED;
    }
    return walk_set(walk, state, effect->reg, value);
}

static void store(struct walk *walk, struct state *state, const struct effect *effect) {
    struct value address = address_of(walk, state, effect);
    const struct value *value =
        effect->reg < REGISTER_SLOTS ? &state->registers[effect->reg] : NULL;
    state->escaped |= value && value->kind == VALUE_STACK;
    if (!value_in_stack(&address) || (address.flags & VALUE_DOUBTED))
        state_forget_constants(&walk->rules, state);
    if (!value_in_stack(&address))
        return;
    touch(walk, state, &address, true);
    if (address.flags & VALUE_OF_PROCESS)
        return;
    if (effect->reg < SCRATCH)
        walk->saved |= 1U << effect->reg;
    state_store(&walk->rules, state, &address, effect->bytes, value);
}

static void compare(const struct walk *walk, struct state *state, const struct effect *effect) {
    uint8_t pointer = walk->set->stack_pointer;
    bool with_zero = effect->kind == EFFECT_TEST_ZERO;
    if (!with_zero) {
        name_copy(walk, state, &effect->a, 1);
        name_copy(walk, state, &effect->b, 2);
    }
    state->flags = (struct flags){
        walk_operand(walk, state, &effect->a),
        with_zero ? value_constant(0, false) : walk_operand(walk, state, &effect->b),
        with_zero ? FLAGS_OF_ZERO : FLAGS_OF_COMPARISON,
        effect->bytes ? MIN_OF(effect->bytes, walk->set->word_bytes) : walk->set->word_bytes,
        !with_zero && (effect->a.reg == pointer || effect->b.reg == pointer)};
    state->holds = ALWAYS;
}

// The deepest frame is that with the largest vectors, but no other number may rest on their size.
static struct value plus_vectors(const struct walk *walk, struct value value, int64_t eighths) {
    int64_t bytes = walk->hints.vector_bytes ? walk->hints.vector_bytes : walk->set->vector_bytes;
    return value_in_stack(&value)
               ? value_sum(walk->file, value, value_constant(eighths * bytes / 8, false))
               : (struct value){0};
}

static struct value combine(const struct code_file *file, const struct effect *effect,
                            struct value a, struct value b) {
    // An index is doubled, or made three times itself, by adding it to itself.
    if (effect->kind == EFFECT_ADD && effect->a.reg == effect->b.reg && effect->a.reg < SCRATCH &&
        a.kind != VALUE_STACK && !effect->a.shift && effect->b.shift < 8 && !effect->a.number &&
        !effect->b.number && effect->a.bytes == effect->b.bytes &&
        effect->a.is_signed == effect->b.is_signed)
        return effect->b.shift ? value_scaled(file, a, (1U << effect->b.shift) + 1)
                               : value_shifted_left(file, a, 1);
    if (effect->kind == EFFECT_ADD)
        return value_sum(file, a, b);
    if (effect->kind == EFFECT_EITHER)
        return value_either(file, &a, &b);
    if (effect->kind == EFFECT_SHIFT_RIGHT)
        a = value_extended(file, a, effect->bytes, effect->is_signed);
    return value_combined(file, effect, a, b);
}

static struct value compute(const struct walk *walk, struct state *state,
                            const struct effect *effect) {
    if (effect->kind == EFFECT_MOVE)
        name_copy(walk, state, &effect->a, 3);
    struct value a = walk_operand(walk, state, &effect->a);
    if (effect->kind == EFFECT_MOVE)
        return a;
    if (effect->kind == EFFECT_ADD_VECTORS)
        return plus_vectors(walk, a, effect->b.number);
    struct value b = walk_operand(walk, state, &effect->b);
    return doubted_as(combine(walk->file, effect, a, b), a.flags | b.flags);
}

llscope_error *walk_apply(struct walk *walk, struct state *state, const struct effect *effect) {
    struct value value = {0};
    if (walk->procedures->notes_variables &&
        (effect->kind == EFFECT_LOAD || effect->kind == EFFECT_STORE)) {
        struct value address = address_of(walk, state, effect);
        TRY(note_variable(walk, &address));
    }
    switch (effect->kind) {
    case EFFECT_FORGET:
        break;
    case EFFECT_GET_PROCESS_STACK:
        value = (struct value){.kind = VALUE_STACK, .flags = VALUE_OF_PROCESS};
        break;
    case EFFECT_GET_STATUS:
        value = (struct value){.other = effect->a.number, .flags = VALUE_STATUS};
        break;
    case EFFECT_SET_STATUS:
        return walk_operand(walk, state, &effect->a).flags & VALUE_STATUS
                   ? NULL
                   : walk_add_gap(walk, state, CODE_SETS_STACK);
    case EFFECT_GET_RETURN_ADDRESS:
        value.kind =
            walk->contexts.items[state->context].has_own_link ? VALUE_UNKNOWN : VALUE_RETURN;
        break;
    case EFFECT_LOAD:
        return load(walk, state, effect);
    case EFFECT_STORE:
        store(walk, state, effect);
        return effect->reg < SCRATCH ? walk_suspect_link(walk, &state->registers[effect->reg])
                                     : NULL;
    case EFFECT_COMPARE:
    case EFFECT_TEST_ZERO:
        compare(walk, state, effect);
        return NULL;
    case EFFECT_FORGET_FLAGS:
        state->flags.kind = FLAGS_UNKNOWN;
        state->holds = ALWAYS;
        return NULL;
    case EFFECT_GAP:
        state->switched_tasks |= effect->a.number == CODE_SETS_PROCESS_STACK;
        return walk_add_gap(walk, state, (enum code_gap)effect->a.number);
    default:
        value = compute(walk, state, effect);
        // Thumb's first version can only push a high register by way of a low one.
        if (effect->kind == EFFECT_MOVE && effect->a.reg < SCRATCH && walk->set->mode_mask)
            walk->saved |= 1U << effect->a.reg;
        walk->restores_pointer |=
            effect->reg == walk->set->stack_pointer && effect->a.reg != effect->reg;
        break;
    }
    if (effect->bytes)
        value = doubted_as(value_extended(walk->file, value, effect->bytes, effect->is_signed),
                           value.flags);
    return set_register(walk, state, effect->reg, value, effect->is_page);
}
