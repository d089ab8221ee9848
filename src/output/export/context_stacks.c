// The stacks of a counted metric, from contexts. A context's own cost is measured, and so is each
// line's, but not which of a function's contexts ran which of its lines. So each context takes its
// cost from the lines in proportion, and both kinds of sum come out right.
#include "output/export/stacks.h"

struct spreading {
    struct stacks *stacks;
    enum metric metric;
    uint64_t finest;
    ARRAY(struct graph_cost) lines; // of one function: what no context has taken yet
    uint64_t left;                  // their sum
    uint32_t first_left;
};

static llscope_error *take(struct stacks *stacks, enum metric metric, uint32_t context,
                           struct graph_cost line) {
    const struct context_row *rows = stacks->graph.contexts.items;
    stacks->frames.count = 0;
    TRY(stacks_push_place(stacks, line.function, line.location));
    uint32_t at = context;
    for (; rows[at].parent && stacks->frames.count < DEEPEST_STACK; at = rows[at].parent)
        TRY(stacks_push_place(stacks, rows[rows[at].parent].function, rows[at].location));
    if (rows[at].parent || !context)
        TRY(stacks_push_label(stacks, context ? "…" : "[callers unknown]"));
    return line.amount ? stacks->take(stacks, metric, line.amount) : NULL;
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
        TRY(part.amount ? take(spreading->stacks, spreading->metric, context, part) : NULL);
    }
    spreading->left -= given;
    // The rest is that of deeper calls.
    return own > given ? take(spreading->stacks, spreading->metric, context,
                              (struct graph_cost){row->function, .amount = own - given})
                       : NULL;
}

static int by_function(const void *left, const void *right, void *user) {
    const struct spreading *spreading = user;
    const struct context_row *a = &spreading->stacks->graph.contexts.items[*(const uint32_t *)left];
    const struct context_row *b =
        &spreading->stacks->graph.contexts.items[*(const uint32_t *)right];
    enum cost cost = metric_kinds[spreading->metric].cost;
    return a->function != b->function     ? COMPARE(a->function, b->function)
           : a->own[cost] != b->own[cost] ? COMPARE(b->own[cost], a->own[cost])
                                          : COMPARE(a, b);
}

static llscope_error *spread_all(struct spreading *spreading) {
    const struct graph *graph = &spreading->stacks->graph;
    SCOPED_ARRAY index_array order = {0};
    bool has_deeper = false;
    for (uint32_t id = 1; id < graph->contexts.count; id++) {
        has_deeper |= graph->contexts.items[id].deeper_calls > 0;
        TRY(PUSH(order, id));
    }
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, by_function, spreading);
    for (uint32_t function = 0, cost = 0, next = 0; function < graph->functions.count; function++) {
        spreading->left = spreading->lines.count = spreading->first_left = 0;
        for (; cost < graph->costs.count && graph->costs.items[cost].function == function; cost++) {
            if (graph->costs.items[cost].metric != spreading->metric)
                continue;
            TRY(PUSH(spreading->lines, graph->costs.items[cost]));
            spreading->left += graph->costs.items[cost].amount;
        }
        for (; next < order.count && graph->contexts.items[order.items[next]].function == function;
             next++)
            TRY(spread(spreading, order.items[next]));
        // What deeper calls cost has gone to their ancestors, but not the calls themselves.
        FOR_EACH (line, spreading->lines)
            if (line->amount && (!has_deeper || spreading->metric == METRIC_CALLS))
                TRY(take(spreading->stacks, spreading->metric, 0, *line));
    }
    return NULL;
}

// These are known by context and site.
static llscope_error *walk_allocations(struct stacks *stacks, enum metric metric) {
    const struct graph *graph = &stacks->graph;
    DB_FOR (row, stacks->exporter->view.db,
            "SELECT context, location, sum(allocations), sum(a.bytes) FROM context_allocations a"
            " LEFT JOIN sites ON id = site GROUP BY 1, 2") {
        uint32_t context =
            db_column(row, 0) < graph->contexts.count ? (uint32_t)db_column(row, 0) : 0;
        uint32_t location =
            db_column(row, 1) < graph->locations.count ? (uint32_t)db_column(row, 1) : 0;
        TRY(take(stacks, metric, context,
                 (struct graph_cost){graph->contexts.items[context].function, location, metric,
                                     db_column(row, metric == METRIC_ALLOCATIONS ? 2 : 3)}));
    }
    return NULL;
}

llscope_error *stacks_walk_contexts(struct stacks *stacks, enum metric metric) {
    if (metric == METRIC_ALLOCATIONS || metric == METRIC_ALLOCATED)
        return walk_allocations(stacks, metric);
    struct spreading spreading = {stacks, metric, stacks->graph.sums[metric] / FINEST_SHARE + 1};
    llscope_error *error = spread_all(&spreading);
    array_free(&spreading.lines);
    return error;
}
