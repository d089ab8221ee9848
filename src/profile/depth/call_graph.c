#include "profile/depth/call_graph.h"

#include "profile/figures.h"

static void free_target_lists(struct call_graph *graph) {
    FOR_EACH (list, graph->lists) {
        array_free(&list->all);
        array_free(&list->others);
    }
    array_free(&graph->lists);
    map_free(&graph->list_numbers);
}

void call_graph_free(struct call_graph *graph) {
    free_target_lists(graph);
    matched_assumptions_free(&graph->matched);
    shipped_free(&graph->shipped);
    depth_graph_free(&graph->depths);
    array_free(&graph->facts);
    array_free(&graph->callbacks);
    names_free(&graph->words);
}

const char *call_graph_closed_by(const struct call_graph *graph, const struct gap *gap) {
    const llscope_assumptions *source = graph->matched.source;
    if (gap->assumption > source->list.count)
        return names_get(&graph->words, gap->assumption - source->list.count);
    return gap->assumption ? names_get(&source->names, source->list.items[gap->assumption - 1].text)
                           : "";
}

static uint32_t function_in(const struct call_graph *graph, sqlite3_stmt *row, int column) {
    uint64_t function = db_column(row, column);
    return function <= graph->function_count ? (uint32_t)function : 0;
}

// From the columns site, location and address.
static struct depth_place place_in(sqlite3_stmt *row, int first) {
    return (struct depth_place){(uint32_t)db_column(row, first),
                                (uint32_t)db_column(row, first + 1), db_column(row, first + 2),
                                !db_column_is_null(row, first + 2)};
}

static uint64_t amount_of(const struct call_graph *graph, uint32_t assumption) {
    return assumption ? graph->matched.source->list.items[assumption - 1].amount : 0;
}

// llscope's own assumptions are numbered after the user's, by their text. NULL is 0.
static uint32_t premise(struct call_graph *graph, const char *text) {
    name_id name = names_intern(&graph->words, text);
    return name ? graph->matched.source->list.count + name : 0;
}

static void use(struct call_graph *graph, uint32_t assumption) {
    if (assumption && assumption <= graph->matched.used.count)
        graph->matched.used.items[assumption - 1] = true;
}

static uint32_t assumed(const struct call_graph *graph, uint32_t function,
                        enum assumption_kind kind) {
    uint32_t own = graph->matched.functions.items[function].by_kind[kind];
    return own || kind != ASSUME_EXTERNAL ? own : graph->matched.any_external;
}

// Whether its code counts.
static bool is_followed(const struct call_graph *graph, uint32_t function) {
    return graph->facts.items[function].has_frame && !graph->facts.items[function].stood_in;
}

static llscope_error *load_functions(struct call_graph *graph) {
    struct depth_graph *depths = &graph->depths;
    TRY(EXTEND(depths->nodes, graph->function_count + 1UL));
    DB_FOR (row, graph->db,
            "SELECT id, frame_bytes, dynamic, prebuilt_in NOTNULL, " IS_OWN(
                "f") " FROM functions f JOIN frames ON function = id WHERE frame_bytes NOTNULL") {
        uint32_t function = function_in(graph, row, 0);
        struct function_facts *facts = &graph->facts.items[function];
        depths->nodes.items[function].frame_bytes = db_column(row, 1);
        *facts = (struct function_facts){.own = db_column(row, 4),
                                         .prebuilt = db_column(row, 3),
                                         .has_frame = function != 0,
                                         .stood_in = facts->stood_in,
                                         .dynamic = db_column(row, 2)};
    }
    for (uint32_t function = 1; function <= graph->function_count; function++) {
        struct depth_node *node = &depths->nodes.items[function];
        node->recursion_assumption = assumed(graph, function, ASSUME_RECURSION);
        node->recursion_limit = (uint32_t)amount_of(graph, node->recursion_assumption);
        if (!node->recursion_assumption)
            node->recursion_assumption = premise(
                graph, shipped_recursion(&graph->shipped, function, &node->recursion_limit));
        if (is_followed(graph, function))
            continue;
        uint32_t assumption = assumed(graph, function, ASSUME_EXTERNAL);
        // Whatever the user says, a function needs its own frame.
        node->frame_bytes = MAX_OF(node->frame_bytes, amount_of(graph, assumption));
        use(graph, graph->facts.items[function].stood_in ? assumption : 0);
        TRY(PUSH(depths->gaps, {GAP_EXTERNAL, function, function, assumption, function}));
    }
    return NULL;
}

// One assumption covers all of a function's gaps of its kind.
static llscope_error *add_growth_gap(struct call_graph *graph, struct gap gap) {
    struct function_facts *facts = &graph->facts.items[gap.node];
    bool is_first = !(facts->gap_kinds & 1U << gap.kind);
    facts->gap_kinds |= 1U << gap.kind;
    gap.assumption = assumed(graph, gap.node, gap.kind == GAP_ASM ? ASSUME_ASM : ASSUME_DYNAMIC);
    gap.function = gap.node;
    gap.subject = graph->depths.gaps.count;
    use(graph, gap.assumption);
    facts->unbounded |= !gap.assumption;
    facts->growth += is_first ? amount_of(graph, gap.assumption) : 0;
    return is_first || gap.cause ? PUSH(graph->depths.gaps, gap) : NULL;
}

static llscope_error *load_machine_gaps(struct call_graph *graph) {
    DB_FOR (row, graph->db,
            "SELECT function, cause, words, NULL, location, min(g.address), symbol, function IN"
            " (SELECT function FROM image_entries WHERE kind = 'entry' UNION SELECT callee"
            "  FROM image_entries JOIN machine_calls ON caller = function WHERE kind = 'entry')"
            " FROM machine_gaps g JOIN functions f ON f.id = function"
            " GROUP BY function, cause ORDER BY function, 6") {
        struct gap gap = {GAP_ASM,
                          function_in(graph, row, 0),
                          .function = function_in(graph, row, 0),
                          .place = place_in(row, 3),
                          .cause = names_intern(&graph->words, db_column_text(row, 1)),
                          .words = names_intern(&graph->words, db_column_text(row, 2))};
        if (!is_followed(graph, gap.node))
            continue;
        if (graph->matched.firmware && !assumed(graph, gap.node, ASSUME_ASM))
            gap.assumption =
                premise(graph, shipped_stack_switch(db_column_text(row, 6), db_column_text(row, 1),
                                                    db_column(row, 7)));
        TRY(gap.assumption ? PUSH(graph->depths.gaps, gap) : add_growth_gap(graph, gap));
    }
    return NULL;
}

static llscope_error *load_growth(struct call_graph *graph) {
    DB_FOR (row, graph->db,
            "SELECT function, kind = 'asm', bytes, id, location, NULL FROM sites"
            " WHERE kind IN ('alloca', 'asm') ORDER BY function, kind, id") {
        uint32_t function = function_in(graph, row, 0);
        struct function_facts *facts = &graph->facts.items[function];
        bool is_asm = db_column(row, 1);
        if (!is_followed(graph, function) || (!is_asm && !facts->dynamic))
            continue;
        facts->growth_explained |= !is_asm;
        facts->growth += db_column(row, 2);
        if (db_column_is_null(row, 2))
            TRY(add_growth_gap(graph, (struct gap){is_asm ? GAP_ASM : GAP_DYNAMIC, function,
                                                   .place = place_in(row, 3)}));
    }
    for (uint32_t function = 1; function <= graph->function_count; function++) {
        const struct function_facts *facts = &graph->facts.items[function];
        if (is_followed(graph, function) && facts->dynamic && !facts->growth_explained)
            TRY(add_growth_gap(graph, (struct gap){GAP_DYNAMIC, function}));
        graph->depths.nodes.items[function].frame_bytes += facts->growth;
    }
    return NULL;
}

static llscope_error *load_premises(struct call_graph *graph) {
    DB_FOR (row, graph->db, "SELECT function, text, site, NULL, NULL FROM premises") {
        uint32_t function = function_in(graph, row, 0);
        struct depth_place place = place_in(row, 2);
        uint32_t text = premise(graph, db_column_text(row, 1));
        bool lapsed = place.site && map_get(&graph->matched.sites, place.site);
        if (text && !lapsed && is_followed(graph, function))
            TRY(PUSH(graph->depths.gaps, {GAP_PREMISE, function, function, text, function, place}));
    }
    return NULL;
}

static llscope_error *load_callbacks(struct call_graph *graph) {
    DB_FOR (row, graph->db,
            "SELECT DISTINCT caller, callee, function FROM callbacks WHERE max(caller, callee,"
            " function) <= ? AND min(caller, callee, function) > 0 ORDER BY 1, 2, 3",
            INT(graph->function_count))
        TRY(PUSH(graph->callbacks, {function_in(graph, row, 0), function_in(graph, row, 1),
                                    function_in(graph, row, 2)}));
    return NULL;
}

// An unseen callee is a gap of the caller's too, which gives the reason a source line.
static llscope_error *add_edge(struct call_graph *graph, struct depth_call call) {
    const struct function_facts *callee = &graph->facts.items[call.callee];
    uint32_t assumption = assumed(graph, call.callee, ASSUME_EXTERNAL);
    call.enters_library = callee->has_frame && !callee->own &&
                          graph->facts.items[depth_owner(&graph->depths, call.caller)].own;
    if (!callee->has_frame && assumption)
        use(graph, assumption);
    else if (!callee->has_frame)
        TRY(PUSH(graph->depths.gaps,
                 {GAP_EXTERNAL, call.caller, call.callee, 0, call.callee, call.place}));
    return PUSH(graph->depths.calls, call);
}

static uint32_t first_callback(const struct call_graph *graph, uint64_t pair) {
    uint32_t low = 0;
    for (uint32_t high = graph->callbacks.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct graph_callback *at = &graph->callbacks.items[middle];
        if (PAIR_KEY(at->caller, at->callee) < pair)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// What an assumed external calls back is the caller's call, since each hands over its own.
static llscope_error *add_call(struct call_graph *graph, struct depth_call call) {
    if (!call.callee || call.callee > graph->function_count)
        return NULL;
    TRY(add_edge(graph, call));
    if (is_followed(graph, call.callee) || !assumed(graph, call.callee, ASSUME_EXTERNAL))
        return NULL;
    uint64_t pair = PAIR_KEY(depth_owner(&graph->depths, call.caller), call.callee);
    uint64_t depth = depth_sum(call.depth, graph->depths.nodes.items[call.callee].frame_bytes);
    for (uint32_t i = first_callback(graph, pair); i < graph->callbacks.count; i++) {
        const struct graph_callback *back = &graph->callbacks.items[i];
        if (PAIR_KEY(back->caller, back->callee) != pair)
            break;
        TRY(add_edge(graph,
                     (struct depth_call){call.caller, back->function, depth, .place = call.place}));
    }
    return NULL;
}

// A call of it depends on nothing but its depth.
static bool is_plain_callee(const struct call_graph *graph, uint32_t function) {
    return graph->facts.items[function].own && is_followed(graph, function) &&
           !graph->depths.nodes.items[function].recursion_limit;
}

static llscope_error *find_target_list(struct call_graph *graph, uint64_t id,
                                       struct target_list **list) {
    uint64_t number = map_get(&graph->list_numbers, id);
    if (number) {
        *list = &graph->lists.items[number - 1];
        return NULL;
    }
    TRY(PUSH(graph->lists, {0}));
    *list = &LAST(graph->lists);
    DB_FOR (row, graph->db, "SELECT function FROM target_lists WHERE target_list = ?", INT(id)) {
        uint32_t function = function_in(graph, row, 0);
        TRY(PUSH((*list)->all, function));
        TRY(is_plain_callee(graph, function) ? NULL : PUSH((*list)->others, function));
    }
    return map_put(&graph->list_numbers, id, graph->lists.count);
}

static llscope_error *call_list_node(struct call_graph *graph, struct target_list *list,
                                     struct depth_call call) {
    struct depth_graph *depths = &graph->depths;
    uint32_t *node = &list->nodes[call.tail];
    if (!*node) {
        *node = depths->nodes.count;
        TRY(PUSH(depths->nodes, {.part_of = depth_owner(depths, call.caller), .is_list = true}));
        FOR_EACH (target, list->all)
            if (is_plain_callee(graph, *target))
                TRY(PUSH(depths->calls, {*node, *target, 0, call.tail}));
    }
    call.callee = *node;
    return PUSH(depths->calls, call);
}

static llscope_error *add_listed_calls(struct call_graph *graph, uint64_t id,
                                       struct depth_call call) {
    enum { MOST_DIRECT_CALLS = 1 << 15 };
    struct target_list *list = NULL;
    TRY(find_target_list(graph, id, &list));
    list->calls += list->all.count;
    bool shares = list->calls > MOST_DIRECT_CALLS && !(call.tail && call.depth) &&
                  graph->facts.items[depth_owner(&graph->depths, call.caller)].own;
    TRY(shares ? call_list_node(graph, list, call) : NULL);
    FOR_EACH (target, *(shares ? &list->others : &list->all)) {
        call.callee = *target;
        TRY(add_call(graph, call));
    }
    return NULL;
}

static llscope_error *add_indirect_call(struct call_graph *graph, struct depth_call call) {
    struct depth_graph *depths = &graph->depths;
    uint32_t function = call.caller;
    uint32_t site = call.place.site;
    uint32_t assumption = assumed_targets(&graph->matched, function, call.place);
    const index_array *targets = assumption ? &graph->matched.targets.items[assumption - 1] : NULL;
    if (!assumption)
        assumption = premise(graph, shipped_targets(&graph->shipped, function, &targets));
    call.caller = depths->nodes.count;
    TRY(PUSH(depths->nodes, {.part_of = function}));
    TRY(PUSH(depths->calls, {function, call.caller, 0, true}));
    bool is_closed = false;
    uint64_t list = 0;
    DB_FOR (row, graph->db, "SELECT NOT open, target_list FROM target_sets WHERE site = ?",
            INT_OR_NULL(site)) {
        is_closed = db_column(row, 0);
        list = db_column(row, 1);
    }
    if (assumption || !is_closed)
        TRY(PUSH(depths->gaps,
                 {GAP_INDIRECT, call.caller, call.caller, assumption, function, call.place}));
    if (targets) {
        use(graph, assumption);
        FOR_EACH (target, *targets) {
            call.callee = *target;
            TRY(add_call(graph, call));
        }
    }
    return !targets && list ? add_listed_calls(graph, list, call) : NULL;
}

static llscope_error *load_calls(struct call_graph *graph) {
    DB_FOR (row, graph->db,
            "SELECT caller, callee, depth, tail, site, location, address FROM machine_calls") {
        struct depth_call call = {function_in(graph, row, 0), function_in(graph, row, 1),
                                  db_column(row, 2), db_column(row, 3), .place = place_in(row, 4)};
        const struct function_facts *caller = &graph->facts.items[call.caller];
        call.depth += call.tail ? 0 : caller->growth;
        call.direct = call.callee && !caller->prebuilt;
        if (call.caller && !caller->stood_in)
            TRY(call.callee ? add_call(graph, call) : add_indirect_call(graph, call));
    }
    return NULL;
}

static llscope_error *solve(struct call_graph *graph) {
    depth_graph_free(&graph->depths);
    free_target_lists(graph);
    FOR_EACH (used, graph->matched.used)
        *used = false;
    TRY(load_functions(graph));
    TRY(load_machine_gaps(graph));
    TRY(load_growth(graph));
    TRY(load_premises(graph));
    TRY(load_calls(graph));
    TRY(text_check(&graph->words.text));
    TRY(depth_compute(&graph->depths));
    FOR_EACH (gap, graph->depths.gaps)
        use(graph, gap->kind == GAP_RECURSION ? gap->assumption : 0);
    return NULL;
}

// A library's limit on its recursion says nothing of a cycle through other code. Yields whether any
// limit was withdrawn.
static llscope_error *withdraw_shipped_limits(struct call_graph *graph, bool *any) {
    const struct depth_node *nodes = graph->depths.nodes.items;
    SCOPED_ARRAY ARRAY(bool) foreign = { 0 };
    if (!graph->shipped.of_recursion.count)
        return NULL;
    TRY(EXTEND(foreign, graph->depths.groups.count));
    for (uint32_t function = 1; function <= graph->function_count; function++)
        foreign.items[nodes[function].group] |= !map_get(&graph->shipped.in_stdio, function);
    for (uint32_t function = 1; function <= graph->function_count; function++)
        if (foreign.items[nodes[function].group])
            *any |= map_remove(&graph->shipped.of_recursion, function) != 0;
    return NULL;
}

// An assumption never lowers a proven bound. Yields whether it is now to stand in.
static bool stand_in(struct call_graph *graph, uint32_t function) {
    struct function_facts *facts = &graph->facts.items[function];
    const struct depth_graph *depths = &graph->depths;
    if (!facts->prebuilt || facts->stood_in ||
        !depths->groups.items[depths->nodes.items[function].group].open.count)
        return false;
    return facts->stood_in = true;
}

static bool stand_in_for_named(struct call_graph *graph) {
    bool any = false;
    for (uint32_t function = 1; function <= graph->function_count; function++)
        if (graph->matched.functions.items[function].by_kind[ASSUME_EXTERNAL])
            any |= stand_in(graph, function);
    return any;
}

static bool stand_in_for_libraries(struct call_graph *graph) {
    bool any = false;
    FOR_EACH (call, graph->depths.calls)
        if (call->enters_library && graph->matched.any_external)
            any |= stand_in(graph, call->callee);
    return any;
}

llscope_error *call_graph_compute(struct call_graph *graph,
                                  const llscope_assumptions *assumptions) {
    graph->function_count = (uint32_t)DB_NUMBER(graph->db, "SELECT count(*) FROM functions");
    TRY(EXTEND(graph->facts, graph->function_count + 1UL));
    TRY(assumptions_match(graph->db, assumptions, graph->function_count, &graph->matched));
    if (graph->matched.has_externals)
        TRY(load_callbacks(graph));
    TRY(shipped_match(graph->db, graph->function_count, &graph->shipped));
    TRY(solve(graph));
    bool withdrawn = false;
    TRY(withdraw_shipped_limits(graph, &withdrawn));
    if (withdrawn)
        TRY(solve(graph));
    if (stand_in_for_named(graph))
        TRY(solve(graph));
    return stand_in_for_libraries(graph) ? solve(graph) : NULL;
}
