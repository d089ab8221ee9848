// The functions that a callee without IR may call before it returns.
//
// Those are the ones that its arguments lead to. An argument that came from unseen code may be a
// handle, behind which is any function that was handed over before. Calls that such a function
// itself leads to are not charged for that, or nearly every callback would count as recursive.
#include "reader/targets/analysis.h"

enum {
    KEPT = 1 << 0,       // some callee was given it
    AT_EXIT = 1 << 1,    // it is to run when the program exits
    UNDER_KEPT = 1 << 2, // it may run within a kept function, or is one
};

struct finder {
    struct analysis *analysis;
    ARRAY(uint8_t) marks; // by function
    index_array visits;   // for each object, the last walk that met it
    uint32_t walk;
    index_array nodes; // that the walk has yet to look into
    index_array found; // the functions that it met
    index_array kept, at_exit;
    unsigned pools_given;
};

static void finder_free(struct finder *finder) {
    array_free(&finder->marks);
    array_free(&finder->visits);
    array_free(&finder->nodes);
    array_free(&finder->found);
    array_free(&finder->kept);
    array_free(&finder->at_exit);
}

static llscope_error *visit(struct finder *finder, uint32_t index) {
    const struct points_to *graph = &finder->analysis->graph;
    const struct abstract_object *object = &graph->objects.items[index];
    if (finder->visits.items[index] == finder->walk)
        return NULL;
    finder->visits.items[index] = finder->walk;
    for (uint32_t at = object->first_field; at; at = graph->fields.items[at].next)
        TRY(PUSH(finder->nodes, graph->fields.items[at].node));
    bool has_body = finder->analysis->functions.items[object->function].body.row;
    return has_body ? PUSH(finder->found, object->function) : NULL;
}

static llscope_error *walk(struct finder *finder) {
    const struct points_to *graph = &finder->analysis->graph;
    while (finder->nodes.count) {
        const struct node *node = &graph->nodes.items[finder->nodes.items[--finder->nodes.count]];
        finder->pools_given |= node->pools;
        FOR_EACH (pointee, node->pointees)
            TRY(visit(finder, graph->pointees.items[*pointee].object));
    }
    return NULL;
}

static bool can_compare(const struct program *program, uint32_t function) {
    return equal(unit_name(program->functions.items[function].unit,
                           program_facts(program, function)->signature),
                 "i32,p,p,");
}

static llscope_error *find_comparators(struct finder *finder, struct fact call) {
    const struct analysis *analysis = finder->analysis;
    uint32_t comparator = call_last_argument(call);
    unsigned pools = analysis->graph.nodes.items[comparator].pools;
    for (uint32_t function = 1; pools && function < analysis->functions.count; function++) {
        uint32_t object = analysis->functions.items[function].object;
        if ((analysis->graph.objects.items[object].pools & pools) &&
            can_compare(analysis->program, function))
            TRY(visit(finder, object));
    }
    return PUSH(finder->nodes, comparator);
}

static llscope_error *find_given(struct finder *finder, struct fact call,
                                 enum library_model model) {
    finder->walk++;
    finder->found.count = 0;
    if (model == MODEL_COMPARES)
        TRY(find_comparators(finder, call));
    else if (model == MODEL_RUNS_AT_EXIT)
        TRY(PUSH(finder->nodes, call_argument(call, 0)));
    else if (model == MODEL_UNKNOWN)
        FOR_LISTED(argument, call, FLOW_ARGUMENT)
    TRY(argument->amount & ARGUMENT_WIDE ? PUSH(finder->nodes, fact_node(call, argument->from))
                                         : NULL);
    return walk(finder);
}

static llscope_error *mark(struct finder *finder, uint32_t function, uint8_t bit,
                           index_array *list) {
    if (finder->marks.items[function] & bit)
        return NULL;
    finder->marks.items[function] |= bit;
    return PUSH(*list, function);
}

static llscope_error *charge(struct finder *finder, const struct call *call, uint32_t callee,
                             const index_array *functions) {
    FOR_EACH (function, *functions)
        TRY(PUSH(finder->analysis->targets->callbacks, {call->caller, callee, *function}));
    return NULL;
}

static llscope_error *add_given(struct finder *finder, const struct call *call, uint32_t callee) {
    enum library_model model = finder->analysis->functions.items[callee].model;
    TRY(find_given(finder, call->fact, model));
    FOR_EACH (function, finder->found) {
        TRY(model == MODEL_UNKNOWN ? mark(finder, *function, KEPT, &finder->kept) : NULL);
        TRY(model == MODEL_RUNS_AT_EXIT ? mark(finder, *function, AT_EXIT, &finder->at_exit)
                                        : NULL);
    }
    return model == MODEL_RUNS_AT_EXIT ? NULL : charge(finder, call, callee, &finder->found);
}

// Nothing tells which of the blob's functions an address in it leads to.
static llscope_error *keep_blob(struct finder *finder) {
    const struct analysis *analysis = finder->analysis;
    for (uint32_t index = 1; index < analysis->functions.count; index++) {
        const struct function *function = &analysis->functions.items[index];
        if (function->body.row &&
            (analysis->graph.objects.items[function->object].pools & POOL_BLOB))
            TRY(mark(finder, index, KEPT, &finder->kept));
    }
    return NULL;
}

static int by_caller(const void *a, const void *b) {
    const struct callback *one = a;
    const struct callback *other = b;
    int order = COMPARE(PAIR_KEY(one->caller, one->callee), PAIR_KEY(other->caller, other->callee));
    return order ? order : COMPARE(one->function, other->function);
}

// A function's calls lie together.
static llscope_error *mark_under_kept(struct finder *finder) {
    struct analysis *analysis = finder->analysis;
    SCOPED_ARRAY index_array first_calls = {0};
    SCOPED_ARRAY index_array work = {0};
    SCOPED_ARRAY ARRAY(bool) is_marked = { 0 }; // by list
    TRY(EXTEND(is_marked, analysis->targets->lists.all.count + 1UL));
    TRY(EXTEND(first_calls, analysis->functions.count));
    for (uint32_t at = analysis->calls.count; at--;)
        first_calls.items[analysis->calls.items[at].caller] = at;
    FOR_EACH (function, finder->kept)
        TRY(mark(finder, *function, UNDER_KEPT, &work));
    while (work.count) {
        uint32_t caller = work.items[--work.count];
        for (uint32_t at = first_calls.items[caller];
             at < analysis->calls.count && analysis->calls.items[at].caller == caller; at++) {
            struct call *call = &analysis->calls.items[at];
            index_array callees = {&call->callee, 1};
            if (call->set) {
                uint32_t list = call_set(analysis, call)->list;
                callees =
                    function_list(&analysis->targets->lists, is_marked.items[list] ? 0 : list);
                is_marked.items[list] = true;
            }
            FOR_EACH (callee, callees)
                TRY(mark(finder, *callee, UNDER_KEPT, &work));
        }
    }
    return NULL;
}

static bool takes_handle(const struct finder *finder, struct fact call) {
    FOR_LISTED(argument, call, FLOW_ARGUMENT)
    if ((argument->amount & ARGUMENT_POINTER) &&
        finder->analysis->graph.nodes.items[fact_node(call, argument->from)].pools)
        return true;
    return false;
}

static llscope_error *add_kept(struct finder *finder, const struct call *call, uint32_t callee) {
    enum library_model model = finder->analysis->functions.items[callee].model;
    if (model == MODEL_EXITS)
        return charge(finder, call, callee, &finder->at_exit);
    bool may_run_kept = model == MODEL_UNKNOWN && takes_handle(finder, call->fact) &&
                        !(finder->marks.items[call->caller] & UNDER_KEPT);
    return may_run_kept ? charge(finder, call, callee, &finder->kept) : NULL;
}

static llscope_error *for_unseen_callees(struct finder *finder,
                                         llscope_error *(*add)(struct finder *, const struct call *,
                                                               uint32_t)) {
    FOR_EACH (call, finder->analysis->calls) {
        struct analysis *analysis = finder->analysis;
        index_array callees = {&call->callee, !analysis->functions.items[call->callee].body.row};
        if (call->set)
            TRY(analysis_list_unseen(analysis, call_set(analysis, call)->list, &callees));
        FOR_EACH (callee, callees)
            TRY(add(finder, call, *callee));
    }
    return NULL;
}

static void drop_repeats(struct targets *targets) {
    SORT(targets->callbacks, by_caller);
    uint32_t kept = 0;
    FOR_EACH (callback, targets->callbacks)
        if (!kept || by_caller(callback, &targets->callbacks.items[kept - 1]))
            targets->callbacks.items[kept++] = *callback;
    targets->callbacks.count = kept;
}

llscope_error *callbacks_find(struct analysis *analysis) {
    SCOPED(finder_free) struct finder finder = {analysis};
    TRY(EXTEND(finder.marks, analysis->functions.count));
    TRY(EXTEND(finder.visits, analysis->graph.objects.count));
    TRY(for_unseen_callees(&finder, add_given));
    TRY(finder.pools_given & POOL_BLOB ? keep_blob(&finder) : NULL);
    TRY(mark_under_kept(&finder));
    TRY(for_unseen_callees(&finder, add_kept));
    drop_repeats(analysis->targets);
    return NULL;
}
