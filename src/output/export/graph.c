#include "output/export/graph.h"

#include "profile/texts.h"

void graph_free(struct graph *graph) {
    names_free(&graph->names);
    array_free(&graph->functions);
    array_free(&graph->locations);
    array_free(&graph->edges);
    array_free(&graph->callers);
    array_free(&graph->costs);
    array_free(&graph->contexts);
}

static name_id name_in(struct graph *graph, sqlite3_stmt *row, int column) {
    return names_intern(&graph->names, db_column_text(row, column));
}

// 0 for a row that is not there.
static uint32_t id_in(sqlite3_stmt *row, int column, uint32_t count) {
    return db_column(row, column) < count ? (uint32_t)db_column(row, column) : 0;
}

static llscope_error *load_code(struct graph *graph, struct db *db) {
    TRY(PUSH(graph->functions, {names_intern(&graph->names, "<external>")}));
    DB_FOR (row, db, "SELECT id, name, symbol, file, line FROM functions WHERE id > 0") {
        TRY(EXTEND(graph->functions, db_column(row, 0) + 1));
        graph->functions.items[db_column(row, 0)] =
            (struct graph_function){name_in(graph, row, 1), name_in(graph, row, 2),
                                    name_in(graph, row, 3), (uint32_t)db_column(row, 4)};
    }
    TRY(EXTEND(graph->locations, 1));
    SCOPED_MAP struct map known = {0};
    DB_FOR (row, db,
            "SELECT id, function_name, file, line, inlined_at FROM stored_locations WHERE id > 0") {
        TRY(EXTEND(graph->locations, db_column(row, 0) + 1));
        graph->locations.items[db_column(row, 0)] = (struct graph_location){
            texts_intern(db, row, 1, &graph->names, &known),
            texts_intern(db, row, 2, &graph->names, &known), (uint32_t)db_column(row, 3),
            id_in(row, 4, (uint32_t)db_column(row, 0))};
    }
    return text_check(&graph->names.text);
}

static llscope_error *load_edges(struct graph *graph, struct db *db) {
    DB_FOR (row, db,
            "SELECT f.id, c.callee, location, kind IS 'indirect', sum(count) FROM counted_calls c"
            " LEFT JOIN sites s ON s.id = site LEFT JOIN functions f ON f.id = s.function"
            " WHERE c.callee GROUP BY 1, 2, 3, 4 HAVING sum(count) > 0 ORDER BY 1, 5 DESC, 2, 3") {
        uint32_t caller = id_in(row, 0, graph->functions.count);
        struct graph_function *function = &graph->functions.items[caller];
        function->first_call = function->call_count++ ? function->first_call : graph->edges.count;
        TRY(PUSH(graph->edges, {caller, id_in(row, 1, graph->functions.count),
                                id_in(row, 2, graph->locations.count), db_column(row, 3),
                                .count = db_column(row, 4)}));
    }
    return NULL;
}

static llscope_error *load_costs(struct graph *graph, struct view *view, enum metric metric) {
    sqlite3_stmt *row = view_query(view, metric_kinds[metric].costs);
    while (db_next_row(view->db, row)) {
        struct graph_cost cost = {id_in(row, 0, graph->functions.count),
                                  id_in(row, 1, graph->locations.count), metric, db_column(row, 2)};
        graph->functions.items[cost.function].own[metric] += cost.amount;
        graph->sums[metric] += cost.amount;
        if (cost.amount)
            db_fail(view->db, PUSH(graph->costs, cost));
    }
    sqlite3_finalize(row);
    return NULL;
}

static int by_place(const void *a, const void *b) {
    const struct graph_cost *x = a, *y = b;
    int order = COMPARE(PAIR_KEY(x->function, x->location), PAIR_KEY(y->function, y->location));
    return order ? order : COMPARE(x->metric, y->metric);
}

struct visit {
    uint32_t function, calls_followed;
};

enum { UNSEEN, OPEN, DONE };

// A depth-first walk marks the edges that close cycles, and lists callees before their callers.
static llscope_error *order_functions(struct graph *graph, index_array *order) {
    SCOPED_ARRAY index_array states = {0};
    SCOPED_ARRAY ARRAY(struct visit) path = {0};
    TRY(EXTEND(states, graph->functions.count));
    for (uint32_t root = 0; root < graph->functions.count; root++) {
        if (states.items[root] == UNSEEN)
            TRY(PUSH(path, {root}));
        while (path.count) {
            struct visit *visit = &LAST(path);
            const struct graph_function *function = &graph->functions.items[visit->function];
            states.items[visit->function] = OPEN;
            if (visit->calls_followed == function->call_count) {
                states.items[visit->function] = DONE;
                TRY(PUSH(*order, visit->function));
                path.count--;
                continue;
            }
            struct graph_edge *edge =
                &graph->edges.items[function->first_call + visit->calls_followed++];
            edge->recursive = states.items[edge->callee] == OPEN;
            if (states.items[edge->callee] == UNSEEN)
                TRY(PUSH(path, {edge->callee}));
        }
    }
    return NULL;
}

static int by_callee(const void *a, const void *b, void *edges) {
    const struct graph_edge *x = (struct graph_edge *)edges + *(const uint32_t *)a;
    const struct graph_edge *y = (struct graph_edge *)edges + *(const uint32_t *)b;
    return x->callee != y->callee ? COMPARE(x->callee, y->callee)
           : x->count != y->count ? COMPARE(y->count, x->count)
                                  : COMPARE(x, y);
}

static llscope_error *list_callers(struct graph *graph) {
    for (uint32_t i = 0; i < graph->edges.count; i++)
        if (!graph->edges.items[i].recursive)
            TRY(PUSH(graph->callers, i));
    if (graph->callers.count)
        qsort_r(graph->callers.items, graph->callers.count, sizeof *graph->callers.items, by_callee,
                graph->edges.items);
    for (uint32_t i = graph->callers.count; i--;) {
        const struct graph_edge *edge = &graph->edges.items[graph->callers.items[i]];
        struct graph_function *callee = &graph->functions.items[edge->callee];
        callee->first_caller = i;
        callee->caller_count++;
        callee->entries += edge->count;
    }
    return NULL;
}

// Rounding the running sum makes the shares add up to the total.
static void share_total(struct graph *graph, struct graph_function *function, enum metric metric) {
    uint64_t total = function->total[metric] += function->own[metric];
    uint64_t calls = 0;
    uint64_t given = 0;
    for (uint32_t i = function->caller_count; i--;) {
        struct graph_edge *edge =
            &graph->edges.items[graph->callers.items[function->first_caller + i]];
        calls += edge->count;
        edge->share[metric] = share_of(total, calls, function->entries) - given;
        given += edge->share[metric];
        graph->functions.items[edge->caller].total[metric] += edge->share[metric];
    }
}

static llscope_error *index_edges(const struct graph *graph, struct map *places,
                                  struct map *edges) {
    FOR_EACH (edge, graph->edges) {
        uint64_t *place = map_slot(places, PAIR_KEY(edge->caller + 1, edge->location));
        if (!place)
            return error_no_memory();
        *place = *place ? *place : places->count;
        TRY(map_put(edges, PAIR_KEY(*place, edge->callee),
                    (uint64_t)(edge - graph->edges.items) + 1));
    }
    return NULL;
}

// A function without probes for contexts has only its own cost.
static llscope_error *sum_contexts(struct graph *graph, struct view *view, unsigned metrics) {
    SCOPED_MAP struct map places = {0};
    SCOPED_MAP struct map edges = {0};
    TRY(context_rows_load(view, &graph->contexts));
    TRY(index_edges(graph, &places, &edges));
    for (uint32_t id = 1; id < graph->contexts.count; id++) {
        struct context_row *row = &graph->contexts.items[id];
        row->function = row->function < graph->functions.count ? row->function : 0;
        row->location = row->location < graph->locations.count ? row->location : 0;
        uint32_t caller = row->site ? graph->contexts.items[row->parent].function : 0;
        uint64_t place = map_get(&places, PAIR_KEY(caller + 1, row->location));
        uint64_t edge = place ? map_get(&edges, PAIR_KEY(place, row->function)) : 0;
        FOR_METRICS (metric, metrics) {
            graph->functions.items[row->function].total[metric] +=
                row->total[metric_kinds[metric].cost];
            if (edge)
                graph->edges.items[edge - 1].share[metric] += row->total[metric_kinds[metric].cost];
        }
    }
    FOR_EACH (function, graph->functions)
        FOR_METRICS (metric, metrics)
            function->total[metric] = MAX_OF(function->total[metric], function->own[metric]);
    return NULL;
}

llscope_error *graph_load(struct graph *graph, struct exporter *exporter) {
    unsigned metrics = exporter->metrics & COUNTED_METRICS;
    TRY(load_code(graph, exporter->view.db));
    TRY(load_edges(graph, exporter->view.db));
    FOR_METRICS (metric, metrics)
        TRY(load_costs(graph, &exporter->view, metric));
    SORT(graph->costs, by_place);
    SCOPED_ARRAY index_array order = {0};
    TRY(order_functions(graph, &order));
    TRY(list_callers(graph));
    if (view_has_contexts(&exporter->view)) {
        if (figures_are_partial(exporter->view.db, LLSCOPE_COLLECT_CONTEXTS))
            export_note(exporter,
                        "Costs with callees are lower bounds: part of the run has no contexts.");
        return sum_contexts(graph, &exporter->view, metrics);
    }
    FOR_EACH (function, order)
        FOR_METRICS (metric, metrics)
            share_total(graph, &graph->functions.items[*function], metric);
    if (metrics && graph->edges.count)
        export_note(exporter,
                    "Own costs and call counts are measured. Costs with callees are estimates, "
                    "shared among callers by their numbers of calls%s.",
                    exporter->metrics & 1 << METRIC_CPU ? ", except for cpu" : "");
    else if (metrics && !view_has(&exporter->view, LLSCOPE_COLLECT_CALLS))
        export_note(exporter, "Functions have no callers here: --collect=calls counts them.");
    return NULL;
}
