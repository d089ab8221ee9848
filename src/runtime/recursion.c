// The turns that a thread has open, and those that it had at its deepest.
#include "runtime/contexts.h"

#include "runtime/arch.h"

enum { MOST_RECURSION = INT32_MAX };

// NULL when it cannot be changed now. Otherwise the caller ends with `release`.
static struct recursion *take(struct ledger *ledger) {
    if (!ledger->slot->recursion && !ledger->lacks_recursion)
        call_keeping_registers(ledger_add_recursion, ledger);
    if (!ledger->slot->recursion)
        return NULL;
    struct recursion *state = (void *)((uintptr_t)ledger->arena + ledger->slot->recursion);
    if (state->is_busy) {
        state->is_lost = true;
        return NULL;
    }
    state->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return state;
}

static void release(struct recursion *state) {
    atomic_signal_fence(memory_order_seq_cst);
    state->is_busy = false;
}

// A turn leaves on the stack every function from its target down to its caller.
static void count_functions(const struct context_table *table, struct recursion *state,
                            const struct turn *turn, uint32_t change) {
    for (uint32_t number = context_owner(table, turn->link); number && number >= turn->target;
         number = table->contexts[number].parent) {
        struct nesting *nesting =
            &state->nesting[table->contexts[number].function / FUNCTION_GRAIN];
        nesting->open += change;
        nesting->most = nesting->open > nesting->most ? nesting->open : nesting->most;
    }
}

// Returns the recursion of what is left.
static uint32_t close_above(const struct ledger *ledger, struct recursion *state,
                            uint32_t recursion) {
    while (state->count && state->turns[state->count - 1].recursion > recursion)
        count_functions(ledger->table, state, &state->turns[--state->count], UINT32_MAX);
    state->unchanged = state->count < state->unchanged ? state->count : state->unchanged;
    return state->count ? state->turns[state->count - 1].recursion : 0;
}

static void open_turn(const struct ledger *ledger, struct recursion *state, struct turn turn) {
    if (state->count == MAX_TURNS) {
        state->is_lost = true;
        return;
    }
    state->turns[state->count++] = turn;
    count_functions(ledger->table, state, &turn, 1);
}

uint32_t recursion_turn(struct ledger *ledger, uint32_t recursion, struct turn turn,
                        uint64_t bytes) {
    uint64_t sum = recursion + (bytes + RECURSION_GRAIN - 1) / RECURSION_GRAIN;
    turn.recursion = sum < MOST_RECURSION ? (uint32_t)sum : MOST_RECURSION;
    struct recursion *state = take(ledger);
    if (!state)
        return turn.recursion;
    // A loop makes the same turn again and again.
    bool is_open = close_above(ledger, state, turn.recursion) == turn.recursion &&
                   state->turns[state->count - 1].link == turn.link &&
                   state->turns[state->count - 1].target == turn.target;
    if (!is_open) {
        state->is_lost |= close_above(ledger, state, recursion) != recursion;
        open_turn(ledger, state, turn);
    }
    release(state);
    return turn.recursion;
}

void recursion_keep_deepest(struct ledger *ledger, uint32_t recursion) {
    struct recursion *state = recursion ? take(ledger) : NULL;
    if (!state)
        return;
    close_above(ledger, state, recursion);
    for (; state->unchanged < state->count; state->unchanged++)
        state->deepest[state->unchanged] = state->turns[state->unchanged];
    state->deepest_count = state->count;
    release(state);
}

void recursion_inherit(struct ledger *ledger, const struct recursion *parent) {
    uint32_t recursion = (uint32_t)((ledger->call & ~BEARING_DEEPER) >> 32);
    struct recursion *state = recursion ? take(ledger) : NULL;
    if (!state)
        return;
    for (uint32_t i = 0, before = 0; i < MAX_TURNS && before < recursion; i++) {
        struct turn turn = parent->turns[i];
        if (turn.recursion <= before || turn.recursion > recursion)
            break;
        open_turn(ledger, state, turn);
        before = turn.recursion;
    }
    release(state);
}
