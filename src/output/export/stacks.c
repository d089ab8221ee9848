#include "output/export/stacks.h"

void stacks_free(struct stacks *stacks) {
    graph_free(&stacks->graph);
    array_free(&stacks->frames);
}

llscope_error *stacks_load(struct stacks *stacks) {
    bool counted = stacks->exporter->metrics & COUNTED_METRICS;
    TRY(counted ? graph_load(&stacks->graph, stacks->exporter) : NULL);
    unsigned by_line =
        1 << METRIC_INSTRUCTIONS | 1 << METRIC_MISSES | 1 << METRIC_READS | 1 << METRIC_WRITES;
    if (stacks->graph.contexts.count && (stacks->exporter->metrics & by_line))
        export_note(stacks->exporter,
                    "Each path of calls has its measured cost. That is spread over the lines and "
                    "inlined code of the "
                    "path's last function as the function's cost on all paths is.");
    return NULL;
}

llscope_error *stacks_push_label(struct stacks *stacks, const char *label) {
    return PUSH(stacks->frames, {names_intern(&stacks->graph.names, label)});
}

llscope_error *stacks_push_place(struct stacks *stacks, uint32_t function, uint32_t location) {
    const struct graph *graph = &stacks->graph;
    const struct graph_function *holder = &graph->functions.items[function];
    const struct graph_location *at = &graph->locations.items[location];
    for (; at->inlined_at; at = &graph->locations.items[at->inlined_at])
        TRY(PUSH(stacks->frames, {at->name, 0, at->file, at->line, true}));
    return PUSH(stacks->frames,
                {holder->name, holder->symbol, at->line ? at->file : holder->file, at->line});
}

struct climb {
    struct stacks *stacks;
    enum metric metric;
    uint64_t finest;
    ARRAY(double) owed; // by edge: its exact shares so far, less what has gone through it
};

// The root frame keeps the warning in every picture that is drawn from the stacks.
static llscope_error *finish_stack(struct climb *climb, bool cut, uint64_t amount) {
    struct stacks *stacks = climb->stacks;
    if (cut)
        TRY(stacks_push_label(stacks, "…"));
    if (stacks->graph.edges.count)
        TRY(stacks_push_label(stacks, "[callers estimated]"));
    return stacks->take(stacks, climb->metric, amount);
}

static llscope_error *climb_from(struct climb *climb, uint32_t function, uint64_t amount);

static llscope_error *climb_edge(struct climb *climb, uint32_t index, uint64_t amount) {
    struct stacks *stacks = climb->stacks;
    const struct graph_edge *edge = &stacks->graph.edges.items[index];
    uint32_t depth = stacks->frames.count;
    climb->owed.items[index] -= (double)amount;
    if (edge->caller)
        TRY(stacks_push_place(stacks, edge->caller, edge->location));
    TRY(climb_from(climb, edge->caller, amount));
    stacks->frames.count = depth;
    return NULL;
}

// What is too small to split goes to the caller that is owed most, so the errors do not add up.
static llscope_error *climb_from(struct climb *climb, uint32_t function, uint64_t amount) {
    const struct graph *graph = &climb->stacks->graph;
    const struct graph_function *callee = &graph->functions.items[function];
    if (!callee->caller_count || climb->stacks->frames.count >= DEEPEST_STACK)
        return finish_stack(climb, callee->caller_count, amount);
    const uint32_t *callers = &graph->callers.items[callee->first_caller];
    uint64_t rest = amount;
    uint32_t neediest = callers[0];
    for (uint32_t i = 0; i < callee->caller_count; i++) {
        uint64_t calls = graph->edges.items[callers[i]].count;
        uint64_t share = share_of(amount, calls, callee->entries);
        climb->owed.items[callers[i]] += (double)amount * (double)calls / (double)callee->entries;
        if (share >= climb->finest) {
            rest -= share;
            TRY(climb_edge(climb, callers[i], share));
        }
        if (climb->owed.items[callers[i]] > climb->owed.items[neediest])
            neediest = callers[i];
    }
    return rest ? climb_edge(climb, neediest, rest) : NULL;
}

static llscope_error *climb_all(struct climb *climb) {
    struct stacks *stacks = climb->stacks;
    TRY(EXTEND(climb->owed, stacks->graph.edges.count));
    FOR_EACH (cost, stacks->graph.costs) {
        if (cost->metric != climb->metric)
            continue;
        stacks->frames.count = 0;
        TRY(stacks_push_place(stacks, cost->function, cost->location));
        TRY(climb_from(climb, cost->function, cost->amount));
    }
    return NULL;
}

static llscope_error *walk_counted(struct stacks *stacks, enum metric metric) {
    struct climb climb = {stacks, metric, stacks->graph.sums[metric] / FINEST_SHARE + 1};
    llscope_error *error = climb_all(&climb);
    array_free(&climb.owed);
    return error;
}

static name_id name_in(struct stacks *stacks, sqlite3_stmt *row, int column) {
    return names_intern(&stacks->graph.names, db_column_text(row, column));
}

static llscope_error *walk_samples(struct stacks *stacks) {
    struct db *db = stacks->exporter->view.db;
    SCOPED_ARRAY ARRAY(struct stack_frame) sampled_frames = {0};
    DB_FOR (row, db,
            "SELECT position, label, symbol, file, line, kind = 'inlined' FROM sampled_frames"
            " WHERE position >= 0") {
        TRY(EXTEND(sampled_frames, db_column(row, 0) + 1));
        sampled_frames.items[db_column(row, 0)] = (struct stack_frame){
            name_in(stacks, row, 1), name_in(stacks, row, 2), name_in(stacks, row, 3),
            (uint32_t)db_column(row, 4), db_column(row, 5)};
    }
    DB_FOR (sample, db, "SELECT sample_stack, cpu_ns FROM stack_samples") {
        stacks->frames.count = 0;
        DB_FOR (row, db,
                "WITH RECURSIVE walk AS (SELECT * FROM sample_stacks WHERE id = ? UNION ALL"
                " SELECT n.* FROM walk JOIN sample_stacks n ON n.id = walk.parent"
                " AND n.id < walk.id) SELECT frame FROM walk",
                INT(db_column(sample, 0)))
            if (db_column(row, 0) < sampled_frames.count)
                TRY(PUSH(stacks->frames, sampled_frames.items[db_column(row, 0)]));
        if (!stacks->frames.count)
            TRY(stacks_push_label(stacks, "[llscope]"));
        TRY(stacks->take(stacks, METRIC_CPU, db_column(sample, 1)));
    }
    return NULL;
}

// A pass is under its function and module. What it spent on no one function is under the module.
static llscope_error *walk_passes(struct stacks *stacks) {
    DB_FOR (row, stacks->exporter->view.db,
            "SELECT pass, function, module, ns FROM compile_time_parts") {
        stacks->frames.count = 0;
        for (int column = 0; column < 3; column++)
            if (!db_column_is_null(row, column))
                TRY(stacks_push_label(stacks, db_column_text(row, column)));
        if (sqlite3_column_int64(row, 3) > 0)
            TRY(stacks->take(stacks, METRIC_COMPILE, db_column(row, 3)));
    }
    return NULL;
}

llscope_error *stacks_walk(struct stacks *stacks, enum metric metric) {
    TRY(metric == METRIC_CPU           ? walk_samples(stacks)
        : metric == METRIC_COMPILE     ? walk_passes(stacks)
        : stacks->graph.contexts.count ? stacks_walk_contexts(stacks, metric)
                                       : walk_counted(stacks, metric));
    return text_check(&stacks->graph.names.text);
}
