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

// Finding them takes a look at every function, so calls of one type and the same pools share that.
struct known_matches {
    struct names signatures;
    struct map numbers; // from a signature over the pools, to 1 + an index
    ARRAY(struct matches) list;
};

static void known_matches_free(struct known_matches *known) {
    FOR_EACH (matches, known->list)
        array_free(&matches->pooled);
    array_free(&known->list);
    map_free(&known->numbers);
    names_free(&known->signatures);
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

static llscope_error *find_matches(const struct analysis *analysis, struct known_matches *known,
                                   struct fact call, uint8_t pools, struct matches *matches) {
    name_id signature =
        names_intern(&known->signatures,
                     unit_name(call.unit, call.unit->sites.items[call.row->amount].signature));
    TRY(text_check(&known->signatures.text));
    uint64_t key = PAIR_KEY(signature + 1UL, pools);
    uint64_t number = map_get(&known->numbers, key);
    if (!number || number > known->list.count) {
        TRY(PUSH(known->list, {0}));
        TRY(list_matches(analysis, call, pools, &LAST(known->list)));
        number = known->list.count;
        TRY(map_put(&known->numbers, key, number));
    }
    *matches = known->list.items[number - 1];
    return NULL;
}

// Everything that flows to the call, before narrowing by type.
static llscope_error *gather(const struct analysis *analysis, struct known_matches *known,
                             struct fact call, struct target_set *set) {
    const struct points_to *graph = &analysis->graph;
    const struct node *callee = &graph->nodes.items[fact_node(call, call.row->from)];
    uint8_t pools = callee->pools;
    if (graph->blob_escaped && pools)
        pools |= POOL_WORLD;
    bool data = false;
    FOR_EACH (pointee, callee->pointees) {
        struct abstract_object object = *points_to_object_at(graph, *pointee);
        data |= !object.function;
        if (object.function &&
            !(object.pools & pools && fits(analysis->program, call, object.function)))
            TRY(PUSH(set->functions, object.function));
    }
    struct matches matches = {0};
    TRY(find_matches(analysis, known, call, pools, &matches));
    set->signature_matches = matches.count;
    FOR_EACH (function, matches.pooled)
        TRY(PUSH(set->functions, *function));
    // Only generated code explains a call of data, and only an invented address one of nothing.
    set->open = (pools & POOL_WORLD) || (!set->functions.count && (data || pools));
    return NULL;
}

// A call through the wrong type is undefined, but programs cast function pointers all the same.
// So a function whose type fits none of the calls that it reaches stays in all of them.
static void narrow(const struct analysis *analysis, struct fact call, struct target_set *set) {
    uint32_t kept = 0;
    FOR_EACH (function, set->functions)
        if (fits(analysis->program, call, *function) ||
            !analysis->functions.items[*function].fits_a_site)
            set->functions.items[kept++] = *function;
    if (kept)
        set->functions.count = kept;
    SORT(set->functions, compare_functions);
}

static llscope_error *collect(struct analysis *analysis) {
    struct targets *targets = analysis->targets;
    SCOPED(known_matches_free) struct known_matches known = {0};
    FOR_EACH (call, analysis->calls) {
        struct fact fact = call->fact;
        if (fact.unit->sites.items[fact.row->amount].kind != SITE_INDIRECT_CALL)
            continue;
        TRY(PUSH(targets->sets, {fact.unit, (uint32_t)fact.row->amount}));
        call->set = targets->sets.count;
        struct target_set *set = &LAST(targets->sets);
        TRY(gather(analysis, &known, fact, set));
        // An address that is a plain number, as firmware uses for its boot code.
        set->open |= !fact.row->from;
        FOR_EACH (function, set->functions)
            analysis->functions.items[*function].fits_a_site |=
                fits(analysis->program, fact, *function);
    }
    FOR_EACH (call, analysis->calls)
        if (call->set)
            narrow(analysis, call->fact, &targets->sets.items[call->set - 1]);
    return NULL;
}

static void analysis_free(struct analysis *analysis) {
    points_to_free(&analysis->graph);
    array_free(&analysis->functions);
    array_free(&analysis->calls);
    array_free(&analysis->bases);
    names_free(&analysis->variable_names);
    map_free(&analysis->variables);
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
    FOR_EACH (set, targets->sets)
        array_free(&set->functions);
    array_free(&targets->sets);
    array_free(&targets->callbacks);
}
