// A graph's first nodes are the profile's functions. After them comes a node for each call through
// a register, which keeps the graph as small as the tables.
#include "profile/depth/bounds.h"

const char *const gap_kind_names[GAP_KINDS] = {"recursion", "dynamic", "indirect", "external",
                                               "asm"};

struct function_facts {
    bool seen, dynamic, growth_explained;
    uint64_t growth;
    unsigned gap_kinds;
};

struct builder {
    struct db *db;
    struct matched_assumptions matched;
    struct depth_graph graph;
    uint32_t function_count;
    ARRAY(struct function_facts) facts;
    index_array owners; // for each node, its function
};

static void builder_free(struct builder *builder) {
    matched_assumptions_free(&builder->matched);
    depth_graph_free(&builder->graph);
    array_free(&builder->facts);
    array_free(&builder->owners);
}

static uint32_t function_in(const struct builder *builder, sqlite3_stmt *row, int column) {
    uint64_t function = db_column(row, column);
    return function <= builder->function_count ? (uint32_t)function : 0;
}

static const struct assumption *use(struct builder *builder, uint32_t assumption) {
    builder->matched.used.items[assumption - 1] = true;
    return &builder->matched.source->list.items[assumption - 1];
}

static uint32_t assumed(const struct builder *builder, uint32_t function,
                        enum assumption_kind kind) {
    uint32_t own = builder->matched.functions.items[function].by_kind[kind];
    return own || kind != ASSUME_EXTERNAL ? own : builder->matched.any_external;
}

static llscope_error *load_functions(struct builder *builder) {
    struct depth_graph *graph = &builder->graph;
    TRY(EXTEND(graph->nodes, builder->function_count + 1UL));
    TRY(EXTEND(builder->facts, builder->function_count + 1UL));
    DB_FOR (row, builder->db,
            "SELECT function, frame_bytes, dynamic FROM frames WHERE frame_bytes NOTNULL") {
        uint32_t function = function_in(builder, row, 0);
        graph->nodes.items[function].frame_bytes = db_column(row, 1);
        builder->facts.items[function] = (struct function_facts){true, db_column(row, 2)};
    }
    for (uint32_t function = 0; function <= builder->function_count; function++) {
        struct depth_node *node = &graph->nodes.items[function];
        TRY(PUSH(builder->owners, function));
        node->recursion_assumption = assumed(builder, function, ASSUME_RECURSION);
        if (node->recursion_assumption)
            node->recursion_limit =
                (uint32_t)builder->matched.source->list.items[node->recursion_assumption - 1]
                    .amount;
        if (!function || builder->facts.items[function].seen)
            continue;
        uint32_t assumption = assumed(builder, function, ASSUME_EXTERNAL);
        node->frame_bytes =
            assumption ? builder->matched.source->list.items[assumption - 1].amount : 0;
        TRY(PUSH(graph->gaps, {GAP_EXTERNAL, function, function, assumption, function}));
    }
    return NULL;
}

// One assumption covers all of a function's sites of its kind.
static llscope_error *add_growth_gap(struct builder *builder, struct gap gap) {
    struct function_facts *facts = &builder->facts.items[gap.node];
    enum assumption_kind kind = gap.kind == GAP_ASM ? ASSUME_ASM : ASSUME_DYNAMIC;
    gap.assumption = assumed(builder, gap.node, kind);
    gap.subject = gap.function = gap.node;
    if (facts->gap_kinds & 1U << gap.kind)
        return NULL;
    facts->gap_kinds |= 1U << gap.kind;
    facts->growth += gap.assumption ? use(builder, gap.assumption)->amount : 0;
    return PUSH(builder->graph.gaps, gap);
}

static llscope_error *load_growth(struct builder *builder) {
    DB_FOR (row, builder->db,
            "SELECT function, kind = 'asm', bytes, id, location FROM sites"
            " WHERE kind IN ('alloca', 'asm') ORDER BY function, kind, id") {
        uint32_t function = function_in(builder, row, 0);
        struct function_facts *facts = &builder->facts.items[function];
        bool is_asm = db_column(row, 1);
        if (!facts->seen || (!is_asm && !facts->dynamic))
            continue;
        facts->growth_explained |= !is_asm;
        facts->growth += db_column(row, 2);
        if (db_column_is_null(row, 2))
            TRY(add_growth_gap(builder, (struct gap){is_asm ? GAP_ASM : GAP_DYNAMIC, function,
                                                     .site = (uint32_t)db_column(row, 3),
                                                     .location = (uint32_t)db_column(row, 4)}));
    }
    for (uint32_t function = 1; function <= builder->function_count; function++) {
        const struct function_facts *facts = &builder->facts.items[function];
        if (facts->dynamic && !facts->growth_explained)
            TRY(add_growth_gap(builder, (struct gap){GAP_DYNAMIC, function}));
        builder->graph.nodes.items[function].frame_bytes += facts->growth;
    }
    return NULL;
}

// An unseen callee is a gap of the caller's too, which gives the reason a source line.
static llscope_error *add_call(struct builder *builder, struct depth_call call) {
    if (!call.callee || call.callee > builder->function_count)
        return NULL;
    uint32_t assumption = assumed(builder, call.callee, ASSUME_EXTERNAL);
    if (!builder->facts.items[call.callee].seen && assumption)
        use(builder, assumption);
    else if (!builder->facts.items[call.callee].seen)
        TRY(PUSH(builder->graph.gaps, {GAP_EXTERNAL, call.caller, call.callee, 0, call.callee,
                                       call.site, call.location}));
    return PUSH(builder->graph.calls, call);
}

static llscope_error *add_indirect_call(struct builder *builder, struct depth_call call) {
    struct depth_graph *graph = &builder->graph;
    uint32_t function = call.caller;
    uint32_t assumption = call.site ? (uint32_t)map_get(&builder->matched.sites, call.site) : 0;
    call.caller = graph->nodes.count;
    TRY(PUSH(graph->nodes, {0}));
    TRY(PUSH(builder->owners, function));
    TRY(PUSH(graph->calls, {function, call.caller, 0, true}));
    if (assumption ||
        !DB_NUMBER(builder->db, "SELECT NOT open FROM target_sets WHERE site = ?", INT(call.site)))
        TRY(PUSH(graph->gaps, {GAP_INDIRECT, call.caller, call.caller, assumption, function,
                               call.site, call.location}));
    if (assumption) {
        use(builder, assumption);
        FOR_EACH (target, builder->matched.targets.items[assumption - 1]) {
            call.callee = *target;
            TRY(add_call(builder, call));
        }
        return NULL;
    }
    DB_FOR (row, builder->db, "SELECT function FROM possible_targets WHERE site = ?",
            INT(call.site)) {
        call.callee = function_in(builder, row, 0);
        TRY(add_call(builder, call));
    }
    return NULL;
}

static llscope_error *load_calls(struct builder *builder) {
    DB_FOR (row, builder->db,
            "SELECT caller, callee, depth, tail, site, location FROM machine_calls") {
        struct depth_call call = {function_in(builder, row, 0),
                                  function_in(builder, row, 1),
                                  db_column(row, 2),
                                  db_column(row, 3),
                                  (uint32_t)db_column(row, 4),
                                  (uint32_t)db_column(row, 5)};
        call.depth += call.tail ? 0 : builder->facts.items[call.caller].growth;
        if (call.caller)
            TRY(call.callee ? add_call(builder, call) : add_indirect_call(builder, call));
    }
    return NULL;
}

static void write_gaps(struct builder *builder) {
    const struct depth_graph *graph = &builder->graph;
    const llscope_assumptions *source = builder->matched.source;
    FOR_EACH (gap, graph->gaps) {
        uint32_t holder = builder->owners.items[gap->node];
        name_id text = gap->assumption ? source->list.items[gap->assumption - 1].text : 0;
        if (gap->assumption && gap->kind == GAP_RECURSION)
            use(builder, gap->assumption);
        DB_RUN(builder->db,
               "INSERT INTO gaps (id, kind, function, caller, site, location, assumption)"
               " VALUES (?, ?, ?, ?, ?, ?, ?)",
               INT(gap - graph->gaps.items), TEXT(gap_kind_names[gap->kind]),
               INT(builder->owners.items[gap->function]),
               INT_IF(builder->facts.items[holder].seen, holder), INT_OR_NULL(gap->site),
               INT_OR_NULL(gap->location), TEXT_OR_NULL(names_get(&source->names, text)));
    }
}

static void write_reasons(struct builder *builder, uint32_t group, const index_array *gaps,
                          uint32_t first_position) {
    FOR_EACH (gap, *gaps)
        DB_RUN(builder->db, "INSERT INTO reasons (cycle, position, gap) VALUES (?, ?, ?)",
               INT(group), INT(first_position + (gap - gaps->items)), INT(*gap));
}

struct group_state {
    bool called, written;
};

static llscope_error *write_bounds(struct builder *builder) {
    const struct depth_graph *graph = &builder->graph;
    SCOPED_ARRAY ARRAY(struct group_state) groups = {0};
    TRY(EXTEND(groups, graph->groups.count));
    FOR_EACH (call, graph->calls)
        groups.items[graph->nodes.items[call->callee].group].called |=
            graph->nodes.items[call->caller].group != graph->nodes.items[call->callee].group;
    for (uint32_t function = 1; function <= builder->function_count; function++) {
        const struct depth_node *node = &graph->nodes.items[function];
        const struct depth_group *group = &graph->groups.items[node->group];
        uint32_t next =
            node->next > builder->function_count ? graph->nodes.items[node->next].next : node->next;
        DB_RUN(builder->db,
               "INSERT INTO bounds (function, worst_bytes, known_bytes, next, cycle, reasons_cut,"
               " called) VALUES (?, ?, ?, ?, ?, ?, ?)",
               INT(function), INT_IF(!group->open.count, node->known_bytes), INT(node->known_bytes),
               INT_OR_NULL(next), INT(node->group), INT(group->cut),
               INT(groups.items[node->group].called));
        if (groups.items[node->group].written)
            continue;
        groups.items[node->group].written = true;
        write_reasons(builder, node->group, &group->open, 0);
        write_reasons(builder, node->group, &group->assumed, group->open.count);
    }
    return NULL;
}

static llscope_error *compute(struct db *db, const llscope_assumptions *assumptions) {
    SCOPED(builder_free) struct builder builder = {db};
    builder.function_count = (uint32_t)DB_NUMBER(db, "SELECT count(*) FROM functions");
    TRY(assumptions_match(db, assumptions, builder.function_count, &builder.matched));
    TRY(load_functions(&builder));
    TRY(load_growth(&builder));
    TRY(load_calls(&builder));
    TRY(depth_compute(&builder.graph));
    write_gaps(&builder);
    TRY(write_bounds(&builder));
    tasks_compute(db, &builder.matched);
    const llscope_assumptions *source = builder.matched.source;
    for (uint32_t i = 0; i < source->list.count; i++)
        if (!builder.matched.used.items[i] && !source->list.items[i].observed_mark)
            DB_RUN(db, "INSERT INTO unused_assumptions (text, origin) VALUES (?, ?)",
                   TEXT(names_get(&source->names, source->list.items[i].text)),
                   TEXT(names_get(&source->names, source->list.items[i].origin)));
    return NULL;
}

void bounds_compute(struct db *db, const llscope_assumptions *assumptions) {
    if (!db->error)
        db_fail(db, compute(db, assumptions));
}
