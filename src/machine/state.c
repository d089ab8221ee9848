#include "machine/state.h"

static bool is_constant(const struct value *value) {
    return value->kind != VALUE_STACK && value->kind != VALUE_RETURN &&
           !(value->kind == VALUE_CONSTANT && (value->flags & VALUE_LINK));
}

static void remove_slot(struct state *state, unsigned index) {
    memmove(&state->slots[index], &state->slots[index + 1],
            (--state->slot_count - index) * sizeof *state->slots);
}

void state_copy(const struct state_rules *rules, struct state *to, const struct state *from) {
    memcpy(to, from,
           offsetof(struct state, registers) + rules->register_count * sizeof *to->registers);
    memcpy(to->slots, from->slots, from->slot_count * sizeof *to->slots);
}

// The higher, the more is lost with it. 0 is not worth a slot.
static int worth(const struct value *value) {
    if (value->kind == VALUE_RETURN || (value->flags & VALUE_LINK))
        return 5;
    // The address of a local never becomes the stack pointer, though it may lead to a saved one.
    if (value_in_stack(value))
        return (value->flags & VALUE_WAS_POINTER) || value->number >= 0   ? 4
               : value->id == STACK_LOOSE || (value->flags & VALUE_GROWN) ? 3
                                                                          : 0;
    if (value->kind == VALUE_GUESS || value->kind == VALUE_ENTRY)
        return 2;
    return value->kind == VALUE_CONSTANT || value->kind == VALUE_MENTIONED;
}

// Whether anything is left of it.
static bool weaken(const struct state_rules *rules, struct value *value) {
    if (rules->guesses && value->kind == VALUE_ENTRY) {
        value->flags |= VALUE_GUESSED;
        value->id = 0;
        return true;
    }
    if (!is_constant(value) || (rules->guesses && value_as_guess(rules->file, value, value)))
        return true;
    *value = (struct value){0};
    return false;
}

static void add_slot(struct state *state, struct slot slot) {
    unsigned least = 0;
    for (unsigned at = 1; at < state->slot_count; at++)
        least = worth(&state->slots[at].value) < worth(&state->slots[least].value) ? at : least;
    if (state->slot_count == MOST_SLOTS && worth(&state->slots[least].value) <= worth(&slot.value))
        remove_slot(state, least);
    if (state->slot_count < MOST_SLOTS)
        state->slots[state->slot_count++] = slot;
}

void state_store(const struct state_rules *rules, struct state *state, const struct value *address,
                 unsigned bytes, const struct value *value) {
    for (unsigned at = state->slot_count; at--;) {
        struct slot *slot = &state->slots[at];
        bool comparable = slot->base == address->id;
        bool overlaps = comparable && slot->offset < address->number + MAX_OF(bytes, 1) &&
                        address->number < slot->offset + slot->bytes;
        if (overlaps || ((!comparable || !bytes) && !weaken(rules, &slot->value)))
            remove_slot(state, at);
    }
    if (!value || !bytes || address->id == STACK_LOOSE)
        return;
    struct slot slot = {address->number, address->id, bytes, *value};
    // A loop's jump table may be read before the loop.
    if (value->kind == VALUE_ENTRY ? rules->guesses && weaken(rules, &slot.value)
                                   : worth(value) || (rules->guesses && value_in_stack(value)))
        add_slot(state, slot);
}

const struct value *state_slot(const struct state *state, const struct value *address,
                               unsigned bytes) {
    for (unsigned at = 0; at < state->slot_count; at++) {
        const struct slot *slot = &state->slots[at];
        if (slot->base == address->id && slot->offset == address->number && slot->bytes == bytes)
            return &slot->value;
    }
    return NULL;
}

void state_forget_constants(const struct state_rules *rules, struct state *state) {
    for (unsigned at = state->slot_count; at--;)
        if (!weaken(rules, &state->slots[at].value))
            remove_slot(state, at);
}

void state_forget_paths(const struct state_rules *rules, struct state *state) {
    for (unsigned at = 0; at < rules->register_count; at++)
        weaken(rules, &state->registers[at]);
    state_forget_constants(rules, state);
    state->flags.kind = FLAGS_UNKNOWN;
}

void state_forget_below(struct state *state, const struct value *stack_pointer) {
    for (unsigned at = state->slot_count; at--;)
        if (state->slots[at].base == stack_pointer->id &&
            state->slots[at].offset < stack_pointer->number)
            remove_slot(state, at);
}

static void retire(struct value *value, uint32_t id) {
    if (value->id == id && value->kind != VALUE_CONSTANT)
        value->id = 0;
}

void state_retire_id(const struct state_rules *rules, struct state *state, uint32_t id) {
    for (unsigned at = 0; at < rules->register_count; at++)
        retire(&state->registers[at], id);
    retire(&state->flags.a, id);
    retire(&state->flags.b, id);
    for (unsigned at = state->slot_count; at--;) {
        retire(&state->slots[at].value, id);
        if (state->slots[at].base == id)
            remove_slot(state, at);
    }
}

bool state_has_return_address(const struct state_rules *rules, const struct state *state) {
    bool has = false;
    for (unsigned at = 0; at < rules->register_count; at++)
        has |= state->registers[at].kind == VALUE_RETURN;
    for (unsigned at = 0; at < state->slot_count; at++)
        has |= state->slots[at].value.kind == VALUE_RETURN;
    return has;
}

static bool join_value(const struct state_rules *rules, struct value *into,
                       const struct value *from, bool widens) {
    struct value joined = value_joined(rules->file, into, from, widens), guess;
    if (rules->guesses && (joined.kind == VALUE_UNKNOWN || joined.kind == VALUE_GUESS) &&
        (value_as_guess(rules->file, into, &guess) || value_as_guess(rules->file, from, &guess)))
        joined = guess;
    bool changed = !values_equal(into, &joined);
    *into = joined;
    return changed;
}

bool state_join(const struct state_rules *rules, struct state *into, const struct state *from,
                bool widens) {
    bool changed = from->escaped > into->escaped || from->wrote_below > into->wrote_below ||
                   from->switched_tasks > into->switched_tasks || from->revived < into->revived ||
                   from->has_lowered > into->has_lowered;
    if (into->saved_fp != from->saved_fp && into->saved_fp != SAVED_NOWHERE) {
        into->saved_fp = SAVED_NOWHERE;
        changed = true;
    }
    into->has_lowered |= from->has_lowered;
    into->escaped |= from->escaped;
    into->wrote_below |= from->wrote_below;
    into->switched_tasks |= from->switched_tasks;
    into->revived &= from->revived;
    for (unsigned at = 0; at < rules->register_count; at++)
        if (!values_equal(&into->registers[at], &from->registers[at]))
            changed |= join_value(rules, &into->registers[at], &from->registers[at], widens);
    for (unsigned at = into->slot_count; at--;) {
        static const struct value unknown = {0};
        struct slot *slot = &into->slots[at];
        const struct value *other =
            state_slot(from, &(struct value){slot->offset, .id = slot->base}, slot->bytes);
        if (other && values_equal(&slot->value, other))
            continue;
        changed |= join_value(rules, &slot->value, other ? other : &unknown, widens);
        if (slot->value.kind == VALUE_UNKNOWN)
            remove_slot(into, at);
    }
    struct flags *flags = &into->flags;
    if (flags->kind &&
        (flags->kind != from->flags.kind || flags->bytes != from->flags.bytes ||
         !values_equal(&flags->a, &from->flags.a) || !values_equal(&flags->b, &from->flags.b))) {
        flags->kind = FLAGS_UNKNOWN;
        changed = true;
    }
    return changed;
}
