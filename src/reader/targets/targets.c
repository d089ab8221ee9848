// Reads the sets off the solved graph, and narrows them by the type of each call.
#include "reader/targets/analysis.h"

static bool fits(const struct program *program, struct fact call, uint32_t function) {
    const char *given = unit_name(call.unit, call.unit->sites.items[call.row->amount].signature);
    const char *taken = unit_name(program->functions.items[function].unit,
                                  program_facts(program, function)->signature);
    size_t fixed = strcspn(taken, "*");
    return strncmp(given, taken, fixed) == 0 && (taken[fixed] || !given[fixed]);
}

// The functions whose type fits a call, and those of them that are in its pools.
struct matches {
    uint32_t count;
    index_array pooled;
};

// Whatever takes a look at every function of a list is done once for all the calls that are alike.
// The maps lead to 1 + an index or a list.
struct set_maker {
    struct analysis *analysis;
    struct function_lists *lists;
    struct names signatures;
    ARRAY(struct matches) matches;
    struct map matches_by_type; // by a signature over the pools
    struct map with_pooled;     // by such an index over a list
    struct map tried, narrowed; // by a signature over a list
    index_array functions;      // of the list that is being made
};

static void set_maker_free(struct set_maker *maker) {
    FOR_EACH (matches, maker->matches)
        array_free(&matches->pooled);
    array_free(&maker->matches);
    names_free(&maker->signatures);
    map_free(&maker->matches_by_type);
    map_free(&maker->with_pooled);
    map_free(&maker->tried);
    map_free(&maker->narrowed);
    array_free(&maker->functions);
}

static uint64_t over_signature(struct set_maker *maker, struct fact call, uint32_t number) {
    const char *signature =
        unit_name(call.unit, call.unit->sites.items[call.row->amount].signature);
    return PAIR_KEY(names_intern(&maker->signatures, signature) + 1UL, number);
}

static llscope_error *list_matches(const struct analysis *analysis, struct fact call, uint8_t pools,
                                   struct matches *matches) {
    for (uint32_t function = 1; function < analysis->functions.count; function++) {
        const struct program_function *linked = &analysis->program->functions.items[function];
        uint8_t joined =
            analysis->graph.objects.items[analysis->functions.items[function].object].pools;
        if ((!linked->address_taken && !(joined & pools)) ||
            !fits(analysis->program, call, function))
            continue;
        matches->count++;
        if (joined & pools)
            TRY(PUSH(matches->pooled, function));
    }
    return NULL;
}

// The set's list is that of the maker's functions.
static llscope_error *add_matches(struct set_maker *maker, struct fact call, uint8_t pools,
                                  struct target_set *set) {
    uint64_t key = over_signature(maker, call, pools);
    uint64_t number = map_get(&maker->matches_by_type, key);
    if (!number || number > maker->matches.count) {
        TRY(PUSH(maker->matches, {0}));
        TRY(list_matches(maker->analysis, call, pools, &LAST(maker->matches)));
        number = maker->matches.count;
        TRY(map_put(&maker->matches_by_type, key, number));
    }
    const struct matches *matches = &maker->matches.items[number - 1];
    set->signature_matches = matches->count;
    key = PAIR_KEY(number, set->list);
    uint64_t known = map_get(&maker->with_pooled, key);
    if (known) {
        set->list = (uint32_t)known - 1;
        return NULL;
    }
    FOR_EACH (function, matches->pooled)
        TRY(PUSH(maker->functions, *function));
    TRY(function_lists_add(maker->lists, &maker->functions, &set->list));
    return map_put(&maker->with_pooled, key, set->list + 1UL);
}

// Everything that flows to the call, before narrowing by type.
static llscope_error *gather(struct set_maker *maker, struct fact call, struct target_set *set) {
    const struct points_to *graph = &maker->analysis->graph;
    const struct node *callee = &graph->nodes.items[fact_node(call, call.row->from)];
    uint8_t pools = callee->pools;
    if (graph->blob_escaped && pools)
        pools |= POOL_WORLD;
    bool data = false;
    maker->functions.count = 0;
    FOR_EACH (pointee, callee->pointees) {
        struct abstract_object object = *points_to_object_at(graph, *pointee);
        data |= !object.function;
        if (object.function &&
            !(object.pools & pools && fits(maker->analysis->program, call, object.function)))
            TRY(PUSH(maker->functions, object.function));
    }
    TRY(function_lists_add(maker->lists, &maker->functions, &set->list));
    TRY(add_matches(maker, call, pools, set));
    // Only generated code explains a call of data, and only an invented address one of nothing.
    set->open = (pools & POOL_WORLD) || (!set->list && (data || pools));
    return NULL;
}

static llscope_error *note_fitting(struct set_maker *maker, struct fact call, uint32_t list) {
    struct analysis *analysis = maker->analysis;
    uint64_t key = over_signature(maker, call, list);
    if (map_get(&maker->tried, key))
        return NULL;
    index_array functions = function_list(maker->lists, list);
    FOR_EACH (function, functions)
        analysis->functions.items[*function].fits_a_site |=
            fits(analysis->program, call, *function);
    return map_put(&maker->tried, key, true);
}

// A call through the wrong type is undefined, but programs cast function pointers all the same.
// So a function whose type fits none of the calls that it reaches stays in all of them.
static llscope_error *narrow(struct set_maker *maker, struct fact call, struct target_set *set) {
    const struct analysis *analysis = maker->analysis;
    uint64_t key = over_signature(maker, call, set->list);
    uint64_t known = map_get(&maker->narrowed, key);
    if (known) {
        set->list = (uint32_t)known - 1;
        return NULL;
    }
    index_array functions = function_list(maker->lists, set->list);
    maker->functions.count = 0;
    FOR_EACH (function, functions)
        if (fits(analysis->program, call, *function) ||
            !analysis->functions.items[*function].fits_a_site)
            TRY(PUSH(maker->functions, *function));
    if (maker->functions.count)
        TRY(function_lists_add(maker->lists, &maker->functions, &set->list));
    return map_put(&maker->narrowed, key, set->list + 1UL);
}

static llscope_error *collect(struct analysis *analysis) {
    struct targets *targets = analysis->targets;
    SCOPED(set_maker_free) struct set_maker maker = {analysis, &targets->lists};
    FOR_EACH (call, analysis->calls) {
        struct fact fact = call->fact;
        if (fact.unit->sites.items[fact.row->amount].kind != SITE_INDIRECT_CALL)
            continue;
        TRY(PUSH(targets->sets, {fact.unit, (uint32_t)fact.row->amount}));
        call->set = targets->sets.count;
        struct target_set *set = &LAST(targets->sets);
        TRY(gather(&maker, fact, set));
        // An address that is a plain number, as firmware uses for its boot code.
        set->open |= !fact.row->from;
        TRY(note_fitting(&maker, fact, set->list));
    }
    FOR_EACH (call, analysis->calls)
        TRY(call->set ? narrow(&maker, call->fact, call_set(analysis, call)) : NULL);
    return text_check(&maker.signatures.text);
}

llscope_error *analysis_list_unseen(struct analysis *analysis, uint32_t list, index_array *unseen) {
    struct function_lists *lists = &analysis->targets->lists;
    uint32_t found = (uint32_t)map_get(&analysis->unseen_lists, list + 1UL) - 1;
    if (found == UINT32_MAX) {
        SCOPED_ARRAY index_array without_body = {0};
        index_array functions = function_list(lists, list);
        FOR_EACH (function, functions)
            TRY(analysis->functions.items[*function].body.row ? NULL
                                                              : PUSH(without_body, *function));
        TRY(function_lists_add(lists, &without_body, &found));
        TRY(map_put(&analysis->unseen_lists, list + 1UL, found + 1UL));
    }
    *unseen = function_list(lists, found);
    return NULL;
}

static void analysis_free(struct analysis *analysis) {
    points_to_free(&analysis->graph);
    array_free(&analysis->functions);
    array_free(&analysis->calls);
    array_free(&analysis->bases);
    names_free(&analysis->variable_names);
    map_free(&analysis->variables);
    map_free(&analysis->unseen_lists);
    array_free(&analysis->pieces.cut);
    array_free(&analysis->pieces.loaded);
}

static bool is_needed(const struct program *program) {
    for (uint32_t function = 1; function < program->functions.count; function++)
        if (program->functions.items[function].address_taken)
            return true;
    FOR_UNITS (unit, program)
        FOR_ROWS (site, unit->sites)
            if (site->kind == SITE_INDIRECT_CALL)
                return true;
    return false;
}

llscope_error *targets_find(const struct program *program, struct outside outside,
                            struct targets *targets) {
    if (!is_needed(program))
        return NULL;
    SCOPED(analysis_free) struct analysis analysis = {.program = program, .targets = targets};
    TRY(constraints_add(&analysis, outside));
    TRY(pieces_solve(&analysis));
    TRY(collect(&analysis));
    TRY(fields_narrow(&analysis));
    return callbacks_find(&analysis);
}

void targets_free(struct targets *targets) {
    function_lists_free(&targets->lists);
    array_free(&targets->sets);
    array_free(&targets->callbacks);
}
