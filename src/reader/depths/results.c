// Reads each function's results off a batch's graph.
#include "reader/depths/batch.h"

// What a group of the graph owes to the results that stand in for other units.
struct inheritance {
    uint32_t gaps;
    bool is_assumed;
    const char *reason;
};

struct group_call {
    uint32_t caller, callee;
};

struct reading {
    const struct unit_batch *batch;
    const struct program *program;
    const struct call_graph *graph;
    ARRAY(struct inheritance) inherited; // by group
};

static void reading_free(struct reading *reading) {
    array_free(&reading->inherited);
}

static int by_caller(const void *a, const void *b) {
    const struct group_call *x = a, *y = b;
    return COMPARE(PAIR_KEY(x->caller, x->callee), PAIR_KEY(y->caller, y->callee));
}

// A group's number is above those of all that it calls.
static llscope_error *inherit(struct reading *reading) {
    const struct depth_graph *graph = &reading->graph->depths;
    const struct program *program = reading->program;
    TRY(EXTEND(reading->inherited, graph->groups.count));
    FOR_EACH (callee, reading->batch->callees) {
        const struct function_depth *known = &callee->depths->functions[callee->row_there];
        uint32_t function = program_function_of(program, program->units[callee->unit], callee->row);
        reading->inherited.items[graph->nodes.items[function].group] = (struct inheritance){
            known->gaps, known->is_assumed, callee->depths->reasons + known->reason};
    }
    SCOPED_ARRAY ARRAY(struct group_call) calls = {0};
    FOR_EACH (call, graph->calls)
        TRY(PUSH(calls,
                 {graph->nodes.items[call->caller].group, graph->nodes.items[call->callee].group}));
    SORT(calls, by_caller);
    FOR_EACH (call, calls) {
        struct inheritance *heir = &reading->inherited.items[call->caller];
        struct inheritance given = reading->inherited.items[call->callee];
        heir->reason = heir->gaps ? heir->reason : given.reason;
        heir->gaps |= given.gaps;
        heir->is_assumed |= given.is_assumed;
    }
    return NULL;
}

static void append_name(struct text *text, const struct call_graph *graph, uint32_t node) {
    DB_FOR (row, graph->db, "SELECT name FROM functions WHERE id = ?",
            INT(depth_owner(&graph->depths, node)))
        text_add(text, db_column_text(row, 0));
}

static void append_reason(struct text *text, const struct call_graph *graph,
                          const struct gap *gap) {
    static const char *const words[GAP_KINDS] = {
        [GAP_RECURSION] = "is recursive",
        [GAP_DYNAMIC] = "has a frame that grows at run time",
        [GAP_INDIRECT] = "makes an indirect call whose targets are not all known",
        [GAP_EXTERNAL] = "is external, so its code is not known",
        [GAP_ASM] = "has assembly that is not understood",
    };
    append_name(text, graph, gap->function);
    text_printf(text, " %s", gap->words ? names_get(&graph->words, gap->words) : words[gap->kind]);
}

// An open call may reach nearly anything, so the gaps behind it say less than it does.
static const struct gap *telling_gap(const struct depth_graph *graph,
                                     const struct depth_group *group) {
    FOR_EACH (index, group->open)
        if (graph->gaps.items[*index].kind == GAP_INDIRECT)
            return &graph->gaps.items[*index];
    return &graph->gaps.items[group->open.items[0]];
}

static struct function_depth read_function(const struct reading *reading, uint32_t function,
                                           struct text *reasons) {
    const struct call_graph *graph = reading->graph;
    const struct depth_node *node = &graph->depths.nodes.items[function];
    const struct depth_group *group = &graph->depths.groups.items[node->group];
    const struct inheritance *inherited = &reading->inherited.items[node->group];
    const struct function_facts *facts = &graph->facts.items[function];
    struct function_depth depth = {facts->has_frame, group->assumed.count || inherited->is_assumed,
                                   group->open_kinds | inherited->gaps,
                                   .frame_bytes = node->frame_bytes - facts->growth,
                                   .known_bytes = node->known_bytes};
    if (!depth.gaps)
        return depth;
    depth.reason = (uint32_t)reasons->length;
    if (group->open.count)
        append_reason(reasons, graph, telling_gap(&graph->depths, group));
    else
        text_add(reasons, inherited->reason);
    text_append(reasons, "", 1);
    return depth;
}

static llscope_error *keep_member(const struct reading *reading, uint32_t number) {
    const struct unit_batch *batch = reading->batch;
    const struct unit *unit = reading->program->units[number];
    SCOPED_ARRAY ARRAY(struct function_depth) functions = {0};
    SCOPED_TEXT struct text reasons = {0};
    TRY(EXTEND(functions, unit->functions.count));
    text_append(&reasons, "", 1);
    for (uint32_t row = 1; row < unit->functions.count; row++)
        if (unit->functions.items[row].flags & FUNCTION_DEFINED)
            functions.items[row] =
                read_function(reading, program_function_of(reading->program, unit, row), &reasons);
    TRY(text_check(&reasons));
    TRY(db_take_error(reading->graph->db));
    size_t bytes = functions.count * sizeof *functions.items;
    struct unit_depths *depths = malloc(sizeof *depths + bytes + reasons.length);
    if (!depths)
        return error_no_memory();
    *depths = (struct unit_depths){
        batch->depths->revision, batch->takes_addresses || batch->others_take_addresses,
        memcpy((char *)depths->functions + bytes, reasons.bytes, reasons.length)};
    memcpy(depths->functions, functions.items, bytes);
    free(batch->members.items[number - 1]->depths);
    batch->members.items[number - 1]->depths = depths;
    return NULL;
}

llscope_error *batch_keep_results(const struct unit_batch *batch, const struct writer *writer,
                                  const struct call_graph *graph) {
    SCOPED(reading_free) struct reading reading = {batch, &writer->program, graph};
    TRY(inherit(&reading));
    for (uint32_t number = 1; number <= batch->members.count; number++)
        TRY(keep_member(&reading, number));
    return NULL;
}
