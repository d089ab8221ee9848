// The effects that change registers and memory.
#include "machine/walk.h"

#include <elf.h>

struct value walk_operand(const struct walk *walk, const struct state *state,
                          const struct operand *operand) {
    const struct code_file *file = walk->file;
    struct value number =
        value_constant(number_extended(operand->number, file->word_bytes, true), operand->placed);
    if (operand->reg >= REGISTER_SLOTS)
        return number;
    struct value value = state->registers[operand->reg];
    if (operand->bytes)
        value = value_extended(file, value, operand->bytes, operand->is_signed);
    if (operand->shift)
        value = value_shifted_left(file, value, operand->shift);
    return operand->number || operand->placed ? value_sum(file, value, number) : value;
}

// An instruction has one id for an address in the stack, and one for each register that it copies.
static uint32_t new_id(const struct walk *walk, struct state *state, unsigned use) {
    uint32_t id = (uint32_t)(walk->address * 4 + use) | 1U << 31;
    state_retire_id(state, walk->register_count, id);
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
    if (value.id == STACK_LOOSE)
        value.id = new_id(walk, state, 0);
    value.flags |= VALUE_WAS_POINTER;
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

llscope_error *walk_set(struct walk *walk, struct state *state, uint8_t reg, struct value value) {
    if (reg == walk->set->stack_pointer)
        return set_stack_pointer(walk, state, value);
    if (reg >= REGISTER_SLOTS)
        return NULL;
    if (value.kind == VALUE_CONSTANT && !value.id)
        TRY(mention(walk, &value));
    if (reg < SCRATCH) {
        walk->written |= 1U << reg;
        state->escaped |= value.kind == VALUE_STACK && reg != walk->set->frame_pointer;
    }
    state->registers[reg] = value;
    return NULL;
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

// A jump table's address is often kept in the frame. A wrong one can only miss the code's labels.
static bool is_table_address(const struct code_file *file, const struct value *value) {
    if (value->kind != VALUE_CONSTANT || value->id || !value_is_address(file, value))
        return false;
    const struct code_section *section = code_section_at(file, value_address(file, value));
    const struct code_symbol *symbol = code_symbol_around(file, value_address(file, value));
    return section && !(section->flags & SHF_WRITE) &&
           (!symbol || symbol->kind != SYMBOL_VARIABLE) &&
           ((value->flags & VALUE_PLACED) || value->number > 4096);
}

// A callee may return twice, so even a word that it cannot reach may have changed.
void walk_forget_frame(const struct walk *walk, struct state *state, bool by_call) {
    if (by_call || state->escaped)
        state_forget_constants(state, walk->file, is_table_address);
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
    // What was added to an unchecked index does not move the start of the table.
    if (index.kind == VALUE_SERIES && !index.count && !(index.flags & VALUE_PLACED) &&
        index.stride == 1 && base.kind == VALUE_CONSTANT && (base.flags & VALUE_PLACED))
        index.number = 0;
    return value_sum(walk->file, base, index);
}

static llscope_error *load(struct walk *walk, struct state *state, const struct effect *effect) {
    const struct code_file *file = walk->file;
    struct value address = address_of(walk, state, effect);
    if (!value_in_stack(&address))
        return effect->reg == NO_REGISTER
                   ? NULL
                   : walk_set(walk, state, effect->reg,
                              value_loaded(file, address, effect->bytes, effect->is_signed));
    touch(walk, state, &address, false);
    const struct value *held = state_slot(state, &address, effect->bytes);
    // Another thread or a handler may write to a variable whose address is out.
    if (held && held->kind < VALUE_STACK && state->escaped && !is_table_address(file, held))
        held = NULL;
    return walk_set(
        walk, state, effect->reg,
        value_extended(file, held ? *held : (struct value){0}, effect->bytes, effect->is_signed));
}

static void store(struct walk *walk, struct state *state, const struct effect *effect) {
    struct value address = address_of(walk, state, effect);
    const struct value *value =
        effect->reg < REGISTER_SLOTS ? &state->registers[effect->reg] : NULL;
    state->escaped |= value && value->kind == VALUE_STACK;
    if (!value_in_stack(&address)) {
        walk_forget_frame(walk, state, false);
        return;
    }
    touch(walk, state, &address, true);
    if (address.flags & VALUE_OF_PROCESS)
        return;
    if (effect->reg < SCRATCH)
        walk->saved |= 1U << effect->reg;
    state_store(state, &address, effect->bytes, value);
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

static struct value compute(const struct walk *walk, struct state *state,
                            const struct effect *effect) {
    const struct code_file *file = walk->file;
    if (effect->kind == EFFECT_MOVE)
        name_copy(walk, state, &effect->a, 3);
    struct value a = walk_operand(walk, state, &effect->a);
    if (effect->kind == EFFECT_MOVE)
        return a;
    if (effect->kind == EFFECT_ADD_VECTORS)
        return plus_vectors(walk, a, effect->b.number);
    struct value b = walk_operand(walk, state, &effect->b);
    if (effect->kind == EFFECT_ADD && effect->a.reg == effect->b.reg && effect->a.reg < SCRATCH &&
        a.kind != VALUE_STACK && !effect->a.shift && !effect->b.shift && !effect->a.number &&
        !effect->b.number && effect->a.bytes == effect->b.bytes)
        return value_shifted_left(file, a, 1);
    if (effect->kind == EFFECT_ADD)
        return value_sum(file, a, b);
    if (effect->kind == EFFECT_EITHER)
        return value_joined(file, &a, &b, false);
    if (effect->kind == EFFECT_SHIFT_RIGHT)
        a = value_extended(file, a, effect->bytes, effect->is_signed);
    return value_combined(file, effect, a, b);
}

llscope_error *walk_apply(struct walk *walk, struct state *state, const struct effect *effect) {
    struct value value = {0};
    switch (effect->kind) {
    case EFFECT_FORGET:
        break;
    case EFFECT_GET_PROCESS_STACK:
        value = (struct value){.kind = VALUE_STACK, .flags = VALUE_OF_PROCESS};
        break;
    case EFFECT_GET_RETURN_ADDRESS:
        value.kind = state->context ? VALUE_UNKNOWN : VALUE_RETURN;
        break;
    case EFFECT_LOAD:
        return load(walk, state, effect);
    case EFFECT_STORE:
        store(walk, state, effect);
        return NULL;
    case EFFECT_COMPARE:
    case EFFECT_TEST_ZERO:
        compare(walk, state, effect);
        return NULL;
    case EFFECT_FORGET_FLAGS:
        state->flags.kind = FLAGS_UNKNOWN;
        state->holds = ALWAYS;
        return NULL;
    case EFFECT_GAP:
        return walk_add_gap(walk, state, (enum code_gap)effect->a.number);
    default:
        value = compute(walk, state, effect);
        break;
    }
    if (effect->bytes)
        value = value_extended(walk->file, value, effect->bytes, effect->is_signed);
    return walk_set(walk, state, effect->reg, value);
}
