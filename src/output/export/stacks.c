#include "output/export/stacks.h"

void stacks_free(struct stacks *stacks) {
    graph_free(&stacks->graph);
    array_free(&stacks->places);
    map_free(&stacks->code_places);
    map_free(&stacks->label_places);
    array_free(&stacks->path);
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
    return EXTEND(stacks->places, 1);
}

static llscope_error *add_place(struct stacks *stacks, struct stack_frame frame, uint32_t outer,
                                uint32_t *place) {
    *place = stacks->places.count;
    return PUSH(stacks->places, {frame, outer, stacks->places.items[outer].frame_count + 1});
}

static llscope_error *find_label(struct stacks *stacks, const char *label, uint32_t *place) {
    name_id name = names_intern(&stacks->graph.names, label);
    if ((*place = (uint32_t)map_get(&stacks->label_places, name + 1UL)))
        return NULL;
    TRY(add_place(stacks, (struct stack_frame){name}, 0, place));
    return map_put(&stacks->label_places, name + 1UL, *place);
}

llscope_error *stacks_push_label(struct stacks *stacks, const char *label) {
    uint32_t place = 0;
    TRY(find_label(stacks, label, &place));
    return stacks_push(stacks, place);
}

llscope_error *stacks_push_cut(struct stacks *stacks) {
    stacks->has_cut = true;
    return stacks_push_label(stacks, "…");
}

llscope_error *stacks_find_place(struct stacks *stacks, uint32_t function, uint32_t location,
                                 uint32_t *place) {
    const struct graph *graph = &stacks->graph;
    const struct graph_function *holder = &graph->functions.items[function];
    SCOPED_ARRAY index_array unplaced = {0};
    do {
        if ((*place = (uint32_t)map_get(&stacks->code_places, PAIR_KEY(function + 1, location))))
            break;
        TRY(PUSH(unplaced, location));
    } while ((location = graph->locations.items[location].inlined_at));
    for (; unplaced.count; unplaced.count--) {
        const struct graph_location *at = &graph->locations.items[LAST(unplaced)];
        struct stack_frame inlined = {at->name, 0, at->file, at->line, true};
        struct stack_frame own = {holder->name, holder->symbol, at->line ? at->file : holder->file,
                                  at->line};
        TRY(add_place(stacks, at->inlined_at ? inlined : own, *place, place));
        TRY(map_put(&stacks->code_places, PAIR_KEY(function + 1, LAST(unplaced)), *place));
    }
    return NULL;
}

llscope_error *stacks_push_code(struct stacks *stacks, uint32_t function, uint32_t location) {
    uint32_t place = 0;
    TRY(stacks_find_place(stacks, function, location, &place));
    return stacks_push(stacks, place);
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
        TRY(stacks_push_cut(stacks));
    if (stacks->graph.edges.count)
        TRY(stacks_push_label(stacks, "[callers estimated]"));
    return stacks->take(stacks, climb->metric, amount);
}

static llscope_error *climb_from(struct climb *climb, uint32_t function, uint64_t amount);

static llscope_error *climb_edge(struct climb *climb, uint32_t index, uint64_t amount) {
    struct stacks *stacks = climb->stacks;
    const struct graph_edge *edge = &stacks->graph.edges.items[index];
    uint32_t places = stacks->path.count;
    uint32_t frames = stacks->frame_count;
    climb->owed.items[index] -= (double)amount;
    if (edge->caller)
        TRY(stacks_push_code(stacks, edge->caller, edge->location));
    TRY(climb_from(climb, edge->caller, amount));
    stacks->path.count = places;
    stacks->frame_count = frames;
    return NULL;
}

// What is too small to split goes to the caller that is owed most, so the errors do not add up.
static llscope_error *climb_from(struct climb *climb, uint32_t function, uint64_t amount) {
    const struct graph *graph = &climb->stacks->graph;
    const struct graph_function *callee = &graph->functions.items[function];
    if (!callee->caller_count || climb->stacks->frame_count >= DEEPEST_STACK)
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
        stacks_start(stacks);
        TRY(stacks_push_code(stacks, cost->function, cost->location));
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

// A node in the tree of sampled stacks. `below` is the node of the next physical frame.
struct sampled_node {
    uint32_t place, below;
};

static llscope_error *walk_samples(struct stacks *stacks) {
    struct db *db = stacks->exporter->view.db;
    SCOPED_ARRAY ARRAY(struct stack_frame) frames = {0};
    DB_FOR (row, db,
            "SELECT position, label, symbol, file, line, kind = 'inlined' FROM sampled_frames"
            " WHERE position >= 0") {
        TRY(EXTEND(frames, db_column(row, 0) + 1));
        frames.items[db_column(row, 0)] = (struct stack_frame){
            name_in(stacks, row, 1), name_in(stacks, row, 2), name_in(stacks, row, 3),
            (uint32_t)db_column(row, 4), db_column(row, 5)};
    }
    SCOPED_ARRAY ARRAY(struct sampled_node) nodes = {0};
    DB_FOR (row, db,
            "SELECT id, iif(parent BETWEEN 1 AND id - 1, parent, 0), frame FROM sample_stacks"
            " WHERE id > 0 ORDER BY id") {
        TRY(EXTEND(nodes, db_column(row, 0) + 1));
        uint32_t parent = (uint32_t)db_column(row, 1);
        struct sampled_node *node = &LAST(nodes);
        *node = nodes.items[parent];
        if (db_column(row, 2) >= frames.count)
            continue;
        struct stack_frame frame = frames.items[db_column(row, 2)];
        node->below = frame.inlined ? node->below : parent;
        TRY(add_place(stacks, frame, frame.inlined ? node->place : 0, &node->place));
    }
    DB_FOR (sample, db, "SELECT sample_stack, cpu_ns FROM stack_samples") {
        stacks_start(stacks);
        for (uint64_t at = db_column(sample, 0); at < nodes.count && nodes.items[at].place;
             at = nodes.items[at].below)
            TRY(stacks_push(stacks, nodes.items[at].place));
        if (!stacks->path.count)
            TRY(stacks_push_label(stacks, "[llscope]"));
        TRY(stacks->take(stacks, METRIC_CPU, db_column(sample, 1)));
    }
    return NULL;
}

// `sql` yields ids and names. A row without a name gets no place.
static llscope_error *label_rows(struct stacks *stacks, const char *sql, struct map *places) {
    DB_FOR (row, stacks->exporter->view.db, sql) {
        uint32_t place = 0;
        if (!db_column(row, 0) || db_column_is_null(row, 1))
            continue;
        TRY(find_label(stacks, db_column_text(row, 1), &place));
        TRY(map_put(places, db_column(row, 0), place));
    }
    return NULL;
}

// A pass is under its function and module. What it spent on no one function is under the module.
static llscope_error *walk_passes(struct stacks *stacks) {
    SCOPED_MAP struct map passes = {0};
    SCOPED_MAP struct map functions = {0};
    SCOPED_MAP struct map modules = {0};
    TRY(label_rows(stacks, "SELECT id, name FROM passes", &passes));
    TRY(label_rows(stacks, "SELECT id, name FROM pass_functions", &functions));
    TRY(label_rows(stacks, "SELECT id, name FROM modules", &modules));
    const struct map *const places[] = {&passes, &functions, &modules};
    DB_FOR (row, stacks->exporter->view.db,
            "SELECT pass, pass_function, module, ns FROM compile_time_parts") {
        stacks_start(stacks);
        for (int column = 0; column < (int)LENGTH(places); column++) {
            uint64_t id = db_column(row, column);
            uint32_t place = id ? (uint32_t)map_get(places[column], id) : 0;
            TRY(place ? stacks_push(stacks, place) : NULL);
        }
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
    if (stacks->has_cut)
        export_note(stacks->exporter,
                    "Some stacks are cut after %d frames, and end in '…'. Their costs are missing "
                    "from those of the callers that were cut off; the callgrind format has them.",
                    DEEPEST_STACK);
    return text_check(&stacks->graph.names.text);
}
