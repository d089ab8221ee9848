// The stacks of a counted metric, from contexts. A context's own cost is measured, and so is each
// line's, but not which of a function's contexts ran which of its lines. So each context takes its
// cost from the lines in proportion, and both kinds of sum come out right.
#include "output/export/stacks.h"

// What a stack needs of a context, in little room, since each stack reads up to hundreds.
struct context_link {
    uint32_t parent;
    uint32_t call; // the place in the parent from which it was called; 0 until that is needed
};

struct spreading {
    struct stacks *stacks;
    enum metric metric;
    uint64_t finest;
    ARRAY(struct context_link) links;
    ARRAY(struct graph_cost) lines; // of one function: what no context has taken yet
    uint64_t left;                  // their sum
    uint32_t first_left;
};

static llscope_error *take(struct spreading *spreading, uint32_t context, struct graph_cost line) {
    struct stacks *stacks = spreading->stacks;
    const struct context_row *rows = stacks->graph.contexts.items;
    if (!line.amount)
        return NULL;
    stacks_start(stacks);
    TRY(stacks_push_code(stacks, line.function, line.location));
    uint32_t at = context;
    struct context_link *links = spreading->links.items;
    for (; links[at].parent && stacks->frame_count < DEEPEST_STACK; at = links[at].parent) {
        if (!links[at].call)
            TRY(stacks_find_place(stacks, rows[links[at].parent].function, rows[at].location,
                                  &links[at].call));
        TRY(stacks_push(stacks, links[at].call));
    }
    if (links[at].parent)
        TRY(stacks_push_cut(stacks));
    if (!context)
        TRY(stacks_push_label(stacks, "[callers unknown]"));
    return stacks->take(stacks, spreading->metric, line.amount);
}

// A cost that is too small to split goes to the lines in turn.
static llscope_error *spread(struct spreading *spreading, uint32_t context) {
    const struct context_row *row = &spreading->stacks->graph.contexts.items[context];
    uint64_t own = row->own[metric_kinds[spreading->metric].cost];
    uint64_t wanted = MIN_OF(own, spreading->left);
    uint64_t passed = 0;
    uint64_t given = 0;
    for (uint32_t i = spreading->first_left; given < wanted; i++) {
        struct graph_cost *line = &spreading->lines.items[i];
        struct graph_cost part = *line;
        passed += line->amount;
        part.amount = (own < spreading->finest ? MIN_OF(wanted, passed)
                                               : share_of(wanted, passed, spreading->left)) -
                      given;
        given += part.amount;
        line->amount -= part.amount;
        spreading->first_left += i == spreading->first_left && !line->amount;
        TRY(take(spreading, context, part));
    }
    spreading->left -= given;
    // The rest is that of deeper calls.
    return take(spreading, context, (struct graph_cost){row->function, .amount = own - given});
}

struct costly_context {
    uint32_t function, context;
    uint64_t own;
};

static int by_function(const void *left, const void *right) {
    const struct costly_context *a = left, *b = right;
    return a->function != b->function ? COMPARE(a->function, b->function)
           : a->own != b->own         ? COMPARE(b->own, a->own)
                                      : COMPARE(a->context, b->context);
}

static llscope_error *spread_all(struct spreading *spreading) {
    const struct graph *graph = &spreading->stacks->graph;
    SCOPED_ARRAY ARRAY(struct costly_context) order = {0};
    bool has_deeper = false;
    for (uint32_t id = 1; id < graph->contexts.count; id++) {
        const struct context_row *row = &graph->contexts.items[id];
        uint64_t own = row->own[metric_kinds[spreading->metric].cost];
        has_deeper |= row->deeper_calls > 0;
        TRY(own ? PUSH(order, {row->function, id, own}) : NULL);
    }
    SORT(order, by_function);
    for (uint32_t function = 0, cost = 0, next = 0; function < graph->functions.count; function++) {
        spreading->left = spreading->lines.count = spreading->first_left = 0;
        for (; cost < graph->costs.count && graph->costs.items[cost].function == function; cost++) {
            if (graph->costs.items[cost].metric != spreading->metric)
                continue;
            TRY(PUSH(spreading->lines, graph->costs.items[cost]));
            spreading->left += graph->costs.items[cost].amount;
        }
        for (; next < order.count && order.items[next].function == function; next++)
            TRY(spread(spreading, order.items[next].context));
        // What deeper calls cost has gone to their ancestors, but not the calls themselves.
        FOR_EACH (line, spreading->lines)
            if (!has_deeper || spreading->metric == METRIC_CALLS)
                TRY(take(spreading, 0, *line));
    }
    return NULL;
}

// These are known by context and site.
static llscope_error *walk_allocations(struct spreading *spreading) {
    const struct stacks *stacks = spreading->stacks;
    enum metric metric = spreading->metric;
    const struct graph *graph = &stacks->graph;
    DB_FOR (row, stacks->exporter->view.db,
            "SELECT context, location, sum(allocations), sum(a.bytes) FROM context_allocations a"
            " LEFT JOIN sites ON id = site GROUP BY 1, 2") {
        uint32_t context =
            db_column(row, 0) < graph->contexts.count ? (uint32_t)db_column(row, 0) : 0;
        uint32_t location =
            db_column(row, 1) < graph->locations.count ? (uint32_t)db_column(row, 1) : 0;
        TRY(take(spreading, context,
                 (struct graph_cost){graph->contexts.items[context].function, location, metric,
                                     db_column(row, metric == METRIC_ALLOCATIONS ? 2 : 3)}));
    }
    return NULL;
}

llscope_error *stacks_walk_contexts(struct stacks *stacks, enum metric metric) {
    struct spreading spreading = {stacks, metric, stacks->graph.sums[metric] / FINEST_SHARE + 1};
    const context_rows *rows = &stacks->graph.contexts;
    TRY(EXTEND(spreading.links, rows->count));
    for (uint32_t id = 0; id < rows->count; id++)
        spreading.links.items[id].parent = rows->items[id].parent;
    bool allocates = metric == METRIC_ALLOCATIONS || metric == METRIC_ALLOCATED;
    llscope_error *error = allocates ? walk_allocations(&spreading) : spread_all(&spreading);
    array_free(&spreading.links);
    array_free(&spreading.lines);
    return error;
}
