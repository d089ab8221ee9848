#include "reader/contexts/ledgers.h"

struct adding {
    struct ledger_results *results;
    struct context_sums *sums;
    const struct contexts *contexts;
    const struct ledger *ledger;
    uint32_t process;
    uint64_t sign;
};

static uint64_t peek(const volatile uint64_t *count) {
    return *count;
}

static llscope_error *add_turns(const struct adding *adding, uint32_t own, uint64_t entered,
                                uint64_t calls) {
    uint32_t target = contexts_owner(adding->contexts, (uint32_t)(entered >> 32));
    struct known_context known = contexts_find(adding->contexts, target);
    bool turns = known.function && known.link != (own & ~(uint32_t)TURN_FROM_OUTSIDE) &&
                 !(entered & LINK_STARTS_STACK);
    return turns ? map_add(&adding->sums->turns, PAIR_KEY(own, target), calls) : NULL;
}

static llscope_error *add_link(const struct adding *adding, uint32_t number,
                               const struct unit *unit, uint32_t row, uint32_t own,
                               const struct site_link *link) {
    uint64_t calls = peek(&link->calls) * adding->sign;
    uint64_t entered = link->entered;
    if (!calls || entered)
        return calls ? add_turns(adding, own, entered, calls) : NULL;
    const struct unit_site *site = &unit->sites.items[row];
    struct traced_edge edge = {unit->header.counter_base + site->counter};
    if (!site->callee) {
        edge.target = link->target;
        edge.as_of = link->epoch ? link->epoch + 1 : 0;
        edge.process = adding->process;
    }
    if (edge.counter > MAX_COUNTERS)
        return NULL;
    uint32_t id = edge_table_find(&adding->results->edges, edge);
    return id ? map_add(&adding->sums->outward, PAIR_KEY(number, id), calls) : error_no_memory();
}

static llscope_error *add_account(const struct adding *adding, uint32_t number) {
    struct known_context known = contexts_find(adding->contexts, number);
    if (!known.function)
        return NULL;
    TRY(EXTEND(adding->sums->counts, number + 1UL));
    struct context_counts *counts = &adding->sums->counts.items[number];
    const struct account *account = ledger_at(adding->ledger, known.account);
    counts->calls += peek(&account->calls) * adding->sign;
    counts->deeper_calls += peek(&account->deeper_calls) * adding->sign;
    for (size_t i = 0; i < INSTRUCTION_WORDS; i++)
        counts->instructions += peek(&account->instructions[i]) * adding->sign;
    for (uint32_t i = 0; i < known.function->link_count; i++) {
        struct linked_site site = adding->contexts->links.items[known.function->first_link + i];
        uint64_t own = (uint64_t)known.account + site.link;
        if (own < ACCOUNTS_END && own % ACCOUNT_GRAIN == 0)
            TRY(add_link(adding, number, known.function->unit, site.row, (uint32_t)own,
                         ledger_at(adding->ledger, (uint32_t)own)));
    }
    return NULL;
}

static llscope_error *add_side_link(const struct adding *adding, const struct side_link *side) {
    uint32_t own = side->own % ACCOUNTS_END / ACCOUNT_GRAIN * ACCOUNT_GRAIN;
    uint32_t number = contexts_owner(adding->contexts, own);
    struct known_context known = contexts_find(adding->contexts, number);
    uint32_t row = contexts_site(adding->contexts, known, own);
    if (!(side->link.target & FROM_OUTSIDE))
        return row ? add_link(adding, number, known.function->unit, row, own, &side->link) : NULL;
    // A signal can make a call seem to come from outside, and the site has counted that already.
    const struct site_link *link = ledger_at(adding->ledger, own);
    return row && link->entered == side->link.entered
               ? NULL
               : add_turns(adding, own | TURN_FROM_OUTSIDE, side->link.entered,
                           peek(&side->link.calls) * adding->sign);
}

static const struct ledger *ledger_of(struct ledger_source source) {
    return arena_checked(source.view, source.slot->ledger, LEDGER_BYTES);
}

#define FOR_VISITED(number, ledger)                                                                \
    for (uint32_t at_ = 0, end_ = (ledger)->visited_count, number = 0;                             \
         at_ < MIN_OF(end_, MAX_CONTEXTS) &&                                                       \
         (number = ((const _Atomic uint32_t *)ledger_at(ledger, VISITED))[at_] - 1, true);         \
         at_++)

llscope_error *ledger_add(struct ledger_results *results, struct context_sums *sums,
                          const struct contexts *contexts, struct ledger_source source, int sign) {
    const struct adding adding = {results,           sums,           contexts,
                                  ledger_of(source), source.process, (uint64_t)sign};
    if (!adding.ledger)
        return NULL;
    FOR_VISITED (number, adding.ledger)
        TRY(add_account(&adding, number));
    uint32_t count = adding.ledger->side_count;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_SIDE_LINKS); i++)
        TRY(add_side_link(&adding, &ledger_side_links(adding.ledger)[i]));
    return NULL;
}

static llscope_error *take_nestings(struct ledger_results *results, const struct contexts *contexts,
                                    const struct ledger *ledger,
                                    const struct recursion *recursion) {
    FOR_VISITED (number, ledger) {
        const struct counted_function *function = contexts_find(contexts, number).function;
        uint64_t name = function
                            ? (uint64_t)function->unit->header.counter_base +
                                  function->unit->functions.items[function->row].context_counter
                            : 0;
        uint32_t most = name && name < MAX_CONTEXT_FUNCTIONS ? recursion->nesting[name].most : 0;
        uint64_t key = function ? (uint64_t)(function - contexts->functions.items) + 1 : 0;
        if (most && most > map_get(&results->nestings, key))
            TRY(map_put(&results->nestings, key, most));
    }
    return NULL;
}

llscope_error *ledger_take_depths(struct ledger_results *results, const struct contexts *contexts,
                                  struct ledger_source source) {
    const struct ledger *ledger = ledger_of(source);
    const struct recursion *recursion =
        source.slot->recursion % alignof(struct recursion)
            ? NULL
            : arena_checked(source.view, source.slot->recursion, sizeof *recursion);
    if (!ledger)
        return NULL;
    results->has_lost_turns |= ledger->lacks_recursion || (recursion && recursion->is_lost);
    TRY(recursion ? take_nestings(results, contexts, ledger, recursion) : NULL);
    struct deepest_stack *deepest = &results->deepest;
    if (ledger->deepest_bytes <= deepest->bytes)
        return NULL;
    deepest->bytes = ledger->deepest_bytes;
    deepest->thread = source.thread;
    deepest->context = ledger->deepest_context;
    deepest->recursion = ledger->deepest_recursion;
    deepest->turns.count = 0;
    uint32_t count = recursion && deepest->recursion ? recursion->deepest_count : 0;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_TURNS); i++)
        TRY(PUSH(deepest->turns, recursion->deepest[i]));
    return NULL;
}

static void empty(struct arena_view view, uint64_t *offset, uint64_t size) {
    void *start = arena_checked(view, *offset, size);
    if (!start || !arena_discard(start, size))
        *offset = 0;
}

void ledger_empty(struct arena_view view, struct thread_slot *slot) {
    empty(view, &slot->ledger, LEDGER_BYTES);
    empty(view, &slot->recursion, sizeof(struct recursion));
}

static llscope_error *copy_map(struct map *to, const struct map *from) {
    TRY(map_reserve(to, from->count));
    FOR_MAP (entry, from)
        TRY(map_put(to, entry->key, entry->value));
    return NULL;
}

llscope_error *context_sums_copy(struct context_sums *to, const struct context_sums *from) {
    context_sums_free(to);
    FOR_EACH (counts, from->counts)
        TRY(PUSH(to->counts, *counts));
    TRY(copy_map(&to->turns, &from->turns));
    return copy_map(&to->outward, &from->outward);
}

void context_sums_free(struct context_sums *sums) {
    array_free(&sums->counts);
    map_free(&sums->turns);
    map_free(&sums->outward);
}

void ledger_results_free(struct ledger_results *results) {
    context_sums_free(&results->settled);
    context_sums_free(&results->present);
    edge_table_free(&results->edges);
    array_free(&results->deepest.turns);
    map_free(&results->nestings);
}
