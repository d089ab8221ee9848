#include "profile/depth/bounds.h"

#include "profile/depth/call_graph.h"
#include "profile/depth/tasks.h"
#include "profile/profile.h"

const char *const gap_kind_names[GAP_KINDS] = {"recursion", "dynamic", "indirect",
                                               "external",  "asm",     "premise"};

// Past this many functions, the reasons of prebuilt ones would take most of the time and space.
enum { MANY_FUNCTIONS = 2000 };
// One task counts for more than any number of plain functions.
#define TASK_WEIGHT (1ULL << 32)

struct group_facts {
    uint64_t weight;
    bool called, unbounded;
    bool lists_all; // of its reasons
};

struct results {
    struct call_graph graph;
    struct roots roots;
    ARRAY(struct group_facts) groups;
};

static void results_free(struct results *results) {
    call_graph_free(&results->graph);
    roots_free(&results->roots);
    array_free(&results->groups);
}

static struct group_facts *group_of(const struct results *results, uint32_t node) {
    return &results->groups.items[results->graph.depths.nodes.items[node].group];
}

static llscope_error *describe_groups(struct results *results) {
    const struct call_graph *graph = &results->graph;
    TRY(EXTEND(results->groups, graph->depths.groups.count));
    FOR_EACH (call, graph->depths.calls) {
        struct group_facts *callee = group_of(results, call->callee);
        callee->called |= callee != group_of(results, call->caller) &&
                          graph->facts.items[depth_owner(&graph->depths, call->caller)].own;
        callee->lists_all |= call->enters_library;
    }
    for (uint32_t function = 1; function <= graph->function_count; function++) {
        const struct function_facts *facts = &graph->facts.items[function];
        struct group_facts *group = group_of(results, function);
        group->weight += facts->own && !graph->matched.firmware;
        group->unbounded |= facts->unbounded;
        group->lists_all |= !facts->prebuilt || graph->function_count <= MANY_FUNCTIONS;
    }
    FOR_EACH (root, results->roots.list) {
        group_of(results, root->function)->weight += TASK_WEIGHT;
        group_of(results, root->function)->lists_all = true;
    }
    return NULL;
}

static llscope_error *write_gaps(const struct results *results) {
    const struct call_graph *graph = &results->graph;
    const struct depth_graph *depths = &graph->depths;
    SCOPED_ARRAY ARRAY(uint64_t) weights = { 0 };
    TRY(EXTEND(weights, depths->gaps.count + 1UL));
    FOR_EACH (group, depths->groups) {
        uint64_t weight = results->groups.items[group - depths->groups.items].weight;
        FOR_EACH (gap, group->open)
            weights.items[*gap] += weight;
        FOR_EACH (gap, group->assumed)
            weights.items[*gap] += weight;
    }
    FOR_EACH (gap, depths->gaps) {
        uint32_t holder = depth_owner(depths, gap->node);
        uint32_t function = depth_owner(depths, gap->function);
        const struct function_facts *facts = &graph->facts.items[holder];
        uint64_t weight = weights.items[gap - depths->gaps.items];
        bool is_library = gap->kind == GAP_EXTERNAL && graph->facts.items[function].has_frame;
        DB_RUN(graph->db,
               "INSERT INTO gaps (id, kind, function, caller, site, location, assumption, address,"
               " cause, words, weight) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               INT(gap - depths->gaps.items), TEXT(gap_kind_names[gap->kind]), INT(function),
               INT_IF(facts->has_frame && !facts->stood_in, holder), INT_OR_NULL(gap->place.site),
               INT_OR_NULL(gap->place.location), TEXT_OR_NULL(call_graph_closed_by(graph, gap)),
               INT_IF(gap->place.has_address, gap->place.address),
               TEXT_OR_NULL(is_library ? "library" : names_get(&graph->words, gap->cause)),
               TEXT_OR_NULL(names_get(&graph->words, gap->words)),
               INT(MAX_OF(weight, facts->own && !graph->matched.firmware)));
    }
    return NULL;
}

static void write_reason(struct db *db, uint32_t group, uint32_t position, uint32_t gap) {
    DB_RUN(db, "INSERT INTO reasons (cycle, position, gap) VALUES (?, ?, ?)", INT(group),
           INT(position), INT(gap));
}

static void write_group(struct results *results, uint32_t number) {
    struct db *db = results->graph.db;
    struct depth_graph *depths = &results->graph.depths;
    struct depth_group *group = &depths->groups.items[number];
    const struct group_facts *facts = &results->groups.items[number];
    uint32_t position = 0;
    unsigned kinds = 0;
    FOR_EACH (gap, group->open) {
        unsigned kind = 1U << depths->gaps.items[*gap].kind;
        if (facts->lists_all || position < FEW_GAPS || !(kinds & kind))
            write_reason(db, number, position++, *gap);
        else
            group->cut = true;
        kinds |= kind;
    }
    FOR_EACH (gap, group->assumed)
        write_reason(db, number, position++, *gap);
    if (group->recursive)
        DB_RUN(db, "INSERT INTO cycles (cycle, bytes_per_level) VALUES (?, ?)", INT(number),
               INT_IF(!facts->unbounded, group->bytes_per_level));
}

static llscope_error *write_bounds(struct results *results) {
    const struct call_graph *graph = &results->graph;
    const struct depth_graph *depths = &graph->depths;
    SCOPED_ARRAY ARRAY(bool) has_function = { 0 };
    TRY(EXTEND(has_function, depths->groups.count));
    for (uint32_t function = 1; function <= graph->function_count; function++)
        has_function.items[depths->nodes.items[function].group] = true;
    for (uint32_t group = 1; group < depths->groups.count; group++)
        if (has_function.items[group])
            write_group(results, group);
    for (uint32_t function = 1; function <= graph->function_count; function++) {
        const struct depth_node *node = &depths->nodes.items[function];
        const struct depth_group *group = &depths->groups.items[node->group];
        uint32_t next = node->next;
        while (next > graph->function_count)
            next = depths->nodes.items[next].next;
        DB_RUN(graph->db,
               "INSERT INTO bounds (function, worst_bytes, known_bytes, next, cycle, reasons_cut,"
               " called, direct) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               INT(function), INT_IF(!group->open.count, node->known_bytes), INT(node->known_bytes),
               INT_OR_NULL(next), INT(node->group), INT(group->cut),
               INT(group_of(results, function)->called), INT(node->direct));
    }
    return NULL;
}

static void write_unused(struct db *db, const struct matched_assumptions *matched,
                         const struct roots *roots) {
    const llscope_assumptions *source = matched->source;
    FOR_EACH (assumption, source->list) {
        bool used = matched->used.items[assumption - source->list.items];
        if (assumption->kind == ASSUME_CREATOR)
            used = matched->firmware;
        else if (assumption->kind > ASSUME_TARGETS)
            used = roots->list.count;
        if (!used && !assumption->observed_mark)
            DB_RUN(db, "INSERT INTO unused_assumptions (text, origin) VALUES (?, ?)",
                   TEXT(names_get(&source->names, assumption->text)),
                   TEXT(names_get(&source->names, assumption->origin)));
    }
}

static llscope_error *compute(struct db *db, const llscope_assumptions *assumptions) {
    SCOPED(results_free) struct results results = {{db}};
    TRY(call_graph_compute(&results.graph, assumptions));
    TRY(roots_find(db, &results.graph.matched, results.graph.function_count, &results.roots));
    TRY(describe_groups(&results));
    TRY(write_gaps(&results));
    TRY(write_bounds(&results));
    TRY(tasks_write(db, &results.graph.matched, &results.roots));
    write_unused(db, &results.graph.matched, &results.roots);
    return NULL;
}

void bounds_compute(struct db *db, const llscope_assumptions *assumptions) {
    if (!db->error)
        db_fail(db, compute(db, assumptions));
}

static const char drop_temporary[] =
    "DROP TABLE IF EXISTS temp.bounds; DROP TABLE IF EXISTS temp.cycles;"
    "DROP TABLE IF EXISTS temp.gaps; DROP TABLE IF EXISTS temp.reasons;"
    "DROP TABLE IF EXISTS temp.tasks; DROP TABLE IF EXISTS temp.task_notes;"
    "DROP TABLE IF EXISTS temp.unused_assumptions;";

void bounds_replace(struct db *db, const llscope_assumptions *assumptions) {
    SCOPED_TEXT struct text schema = {0};
    text_add(&schema, drop_temporary);
    for (const char *at = profile_bounds_schema; *at; at++) {
        if (starts_with(at, "TABLE "))
            text_add(&schema, "TEMP ");
        text_append(&schema, at, 1);
    }
    db_fail(db, text_check(&schema));
    db_script(db, text_string(&schema));
    db_script(db, "BEGIN");
    bounds_compute(db, assumptions);
    llscope_error *error = db->error;
    db->error = NULL;
    llscope_error_destroy(db_take_error(db)); // which ends the statements that were left running
    if (!sqlite3_get_autocommit(db->handle))
        db_script(db, "COMMIT");
    if (error)
        db_script(db, drop_temporary);
    error_keep_first(&error, db->error);
    db->error = error;
}

llscope_error *llscope_profile_assume(llscope_profile *profile,
                                      const llscope_assumptions *assumptions) {
    REQUIRE(profile && assumptions);
    struct db *db = &profile->db;
    bounds_replace(db, assumptions);
    llscope_error *error = db_take_error(db);
    if (error && profile->upgraded)
        bounds_replace(db, NULL);
    error_keep_first(&error, db_take_error(db));
    return error;
}
