#include "reader/contexts/table.h"

#include "arch/arch.h"

void contexts_expect(struct contexts *contexts, struct arena_view view) {
    if (contexts->table || contexts->lacks_room)
        return;
    uint64_t offset = view.size / 4 >= LEDGER_BYTES + sizeof *contexts->table
                          ? arena_allocate(view.arena, sizeof *contexts->table, SYSTEM_PAGE)
                          : 0;
    struct context_table *table = arena_checked(view, offset, sizeof *table);
    if (table) {
        table->contexts[0].account = ROOT_ACCOUNT;
        table->used = PAIR_KEY(1, ROOT_ACCOUNT + sizeof(struct account));
    }
    contexts->table = table;
    contexts->lacks_room = !table;
    view.arena->contexts = table ? offset : NO_LEDGER;
}

static uint64_t wrapping_key(const struct unit *unit, uint32_t location, uint32_t site) {
    return PAIR_KEY(unit->header.number * 2 + !location, location ? location : site);
}

static int by_link(const void *left, const void *right) {
    return COMPARE(((const struct linked_site *)left)->link,
                   ((const struct linked_site *)right)->link);
}

// A function's sites are next to each other.
static llscope_error *add_function(struct contexts *contexts, const struct unit *unit, uint32_t row,
                                   uint32_t first_site) {
    struct counted_function function = {unit, row, contexts->links.count};
    for (uint32_t site = first_site;
         site && site < unit->sites.count &&
         unit_function_of(unit, unit->sites.items[site].instruction) == row;
         site++)
        if (unit->sites.items[site].link)
            TRY(PUSH(contexts->links, {unit->sites.items[site].link, site}));
    function.link_count = contexts->links.count - function.first_link;
    if (function.link_count)
        qsort(&contexts->links.items[function.first_link], function.link_count,
              sizeof *contexts->links.items, by_link);
    TRY(PUSH(contexts->functions, function));
    uint64_t counter =
        (uint64_t)unit->header.counter_base + unit->functions.items[row].context_counter;
    return map_put(&contexts->by_name, counter * FUNCTION_GRAIN, contexts->functions.count);
}

llscope_error *contexts_add_unit(struct contexts *contexts, const struct unit *unit) {
    uint32_t flags = unit->header.flags;
    contexts->has_other_code |=
        unit->blocks.count > 1 && (!(flags & UNIT_HAS_CONTEXTS) || (flags & UNIT_HAS_SKIPPED));
    if (!(flags & UNIT_HAS_CONTEXTS) || !unit->header.counter_count)
        return NULL;
    SCOPED_ARRAY index_array first_sites = {0};
    TRY(EXTEND(first_sites, unit->functions.count));
    for (uint32_t site = unit->sites.count; --site;)
        first_sites.items[unit_function_of(unit, unit->sites.items[site].instruction)] = site;
    for (uint32_t row = 1; row < unit->functions.count; row++)
        if (unit->functions.items[row].context_counter)
            TRY(add_function(contexts, unit, row, first_sites.items[row]));
    FOR_ROWS (wrapping, unit->wrappings)
        TRY(map_put(&contexts->wrappings, wrapping_key(unit, wrapping->location, wrapping->site),
                    wrapping->sources));
    return NULL;
}

void contexts_free(struct contexts *contexts) {
    array_free(&contexts->functions);
    array_free(&contexts->links);
    map_free(&contexts->by_name);
    map_free(&contexts->wrappings);
}

uint32_t contexts_count(const struct contexts *contexts) {
    uint64_t count = contexts->table ? contexts->table->used >> 32 : 0;
    return (uint32_t)MIN_OF(MAX_OF(count, 1), MAX_CONTEXTS);
}

struct known_context contexts_find(const struct contexts *contexts, uint32_t number) {
    if (!contexts->table || !number || number >= MAX_CONTEXTS)
        return (struct known_context){0};
    const volatile struct context *context = &contexts->table->contexts[number];
    struct known_context known = {NULL, context->parent, context->account, context->link,
                                  context->flags};
    uint32_t name = context->function;
    uint64_t index = name ? map_get(&contexts->by_name, name) : 0;
    if (!index || known.parent >= number || known.account % ACCOUNT_GRAIN ||
        known.account > ACCOUNTS_END - sizeof(struct account))
        return (struct known_context){0};
    known.function = &contexts->functions.items[index - 1];
    return known;
}

uint32_t contexts_owner(const struct contexts *contexts, uint32_t offset) {
    uint32_t number = contexts->table ? context_owner(contexts->table, offset) : 0;
    return number < MAX_CONTEXTS ? number : 0;
}

uint32_t contexts_site(const struct contexts *contexts, struct known_context context,
                       uint32_t link) {
    const struct counted_function *function = context.function;
    const struct linked_site *found = function && function->link_count
                                          ? bsearch(&(struct linked_site){link - context.account},
                                                    &contexts->links.items[function->first_link],
                                                    function->link_count, sizeof *found, by_link)
                                          : NULL;
    return found ? found->row : 0;
}

uint64_t contexts_wrapping(const struct contexts *contexts, const struct unit *unit,
                           uint32_t location, uint32_t site) {
    return map_get(&contexts->wrappings, wrapping_key(unit, location, site));
}
