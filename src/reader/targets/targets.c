#include "reader/targets/targets.h"

#include "reader/targets/library_model.h"
#include "reader/targets/points_to.h"

// A unit's flow row, with where that unit's nodes start.
struct fact {
    const struct unit *unit;
    const struct unit_flow *row;
    uint32_t base;
};

struct function {
    struct fact body; // without a row for a function that is not seen
    uint32_t object;
    enum library_model model;
    bool fits_a_site; // some call that it reaches has its type
};

struct analysis {
    struct points_to graph; // first, so that its callbacks find the rest
    const struct program *program;
    ARRAY(struct function) functions;
    ARRAY(struct fact) calls;
    struct names variable_names;
    struct map variables; // from a symbol, or a unit and row, to its object
};

static uint32_t node(struct fact fact, uint32_t local) {
    return local ? fact.base + local : 0;
}

// The row that is `index` after the fact, if it and those before it are of that kind.
static const struct unit_flow *listed(struct fact fact, enum flow_kind kind, uint32_t index) {
    const struct unit_flow *end = fact.unit->flows.items + fact.unit->flows.count;
    for (const struct unit_flow *row = fact.row + 1; row < end && row->kind == kind; row++)
        if (row == fact.row + 1 + index)
            return row;
    return NULL;
}

static uint32_t argument(struct fact call, uint32_t index) {
    const struct unit_flow *row = listed(call, FLOW_ARGUMENT, index);
    return row ? node(call, row->from) : 0;
}

static void copy(struct points_to *graph, uint32_t from, uint32_t to) {
    points_to_rule(graph, RULE_COPY, from, to, 0);
}

static uint32_t anywhere_in(struct points_to *graph, uint32_t address) {
    uint32_t within = points_to_nodes(graph, 1);
    points_to_rule(graph, RULE_STRIDE, address, within, 1);
    return within;
}

static void call_pool(struct points_to *graph, struct fact call, enum pool pool) {
    const struct unit_flow *row = NULL;
    for (uint32_t i = 0; (row = listed(call, FLOW_ARGUMENT, i)); i++)
        if (row->amount)
            copy(graph, node(call, row->from), pool);
    points_to_pool(graph, node(call, call.row->to), pool);
}

static void call_library(struct points_to *graph, struct fact call, enum library_model model) {
    uint32_t result = node(call, call.row->to);
    uint32_t first = argument(call, 0);
    uint32_t moved = model >= MODEL_COPIES ? points_to_nodes(graph, 1) : 0;
    switch (model) {
    case MODEL_UNKNOWN:
        call_pool(graph, call, POOL_WORLD);
        break;
    case MODEL_HARMLESS:
        break;
    case MODEL_REALLOCATES:
        copy(graph, first, result);
        __attribute__((fallthrough));
    case MODEL_ALLOCATES:
        points_to_address(graph, result, points_to_object(graph, 0, false));
        break;
    case MODEL_COPIES:
        points_to_rule(graph, RULE_LOAD, anywhere_in(graph, argument(call, 1)), moved, 1);
        points_to_rule(graph, RULE_STORE, anywhere_in(graph, first), moved, 1);
        __attribute__((fallthrough));
    case MODEL_RETURNS_FIRST:
        copy(graph, first, result);
        break;
    case MODEL_SEARCHES:
        points_to_rule(graph, RULE_STRIDE, first, result, 1);
        break;
    case MODEL_PARSES:
        points_to_rule(graph, RULE_STORE, argument(call, 1), anywhere_in(graph, first), 1);
        break;
    case MODEL_READS_INTO_FIRST:
    case MODEL_READS_INTO_SECOND:
        copy(graph, model == MODEL_READS_INTO_FIRST ? first : 0, result);
        points_to_pool(graph, moved, POOL_WORLD);
        points_to_rule(graph, RULE_STORE,
                       anywhere_in(graph, argument(call, model == MODEL_READS_INTO_SECOND)), moved,
                       1);
        break;
    }
}

static bool returns_pointer(const struct program *program, uint32_t function) {
    const char *signature = unit_name(program->functions.items[function].unit,
                                      program_facts(program, function)->signature);
    return signature[0] == SIGNATURE_POINTER;
}

static void on_call(struct points_to *graph, uint32_t index, uint32_t function, enum pool pool) {
    struct analysis *analysis = (struct analysis *)graph;
    struct fact call = analysis->calls.items[index];
    struct function callee = analysis->functions.items[function];
    if (pool) {
        call_pool(graph, call, pool);
    } else if (!callee.body.row) {
        call_library(graph, call, callee.model);
        if (callee.model == MODEL_HARMLESS && returns_pointer(analysis->program, function))
            points_to_pool(graph, node(call, call.row->to), POOL_WORLD);
    } else {
        for (uint32_t i = 0; listed(call, FLOW_ARGUMENT, i); i++) {
            const struct unit_flow *parameter = listed(callee.body, FLOW_PARAMETER, i);
            copy(graph, argument(call, i),
                 node(callee.body, parameter ? parameter->to : callee.body.row->from));
        }
        copy(graph, node(callee.body, callee.body.row->to), node(call, call.row->to));
    }
}

static void on_pooled(struct points_to *graph, uint32_t function, enum pool pool) {
    struct function callee = ((struct analysis *)graph)->functions.items[function];
    if (!callee.body.row) {
        // A call through the blob may now run unseen code.
        if (pool == POOL_BLOB)
            points_to_pool(graph, POOL_BLOB, POOL_WORLD);
        return;
    }
    const struct unit_flow *row = NULL;
    for (uint32_t i = 0; (row = listed(callee.body, FLOW_PARAMETER, i)); i++)
        if (row->amount)
            points_to_pool(graph, node(callee.body, row->to), pool);
    points_to_pool(graph, node(callee.body, callee.body.row->from), pool);
    copy(graph, node(callee.body, callee.body.row->to), pool);
}

static uint32_t variable_object(struct analysis *analysis, const struct unit *unit, uint32_t row) {
    const struct unit_variable *variable = &unit->variables.items[row];
    const char *symbol = unit_name(unit, variable->symbol);
    uint64_t key = variable->local || !*symbol ? PAIR_KEY(unit->header.number + 1, row)
                                               : names_intern(&analysis->variable_names, symbol);
    uint64_t *object = key ? map_slot(&analysis->variables, key) : NULL;
    analysis->graph.failed |= !object;
    if (object && !*object)
        *object = points_to_object(&analysis->graph, 0, variable->constant);
    return object ? (uint32_t)*object : 0;
}

static void add_variables(struct analysis *analysis, bool all_exported) {
    struct points_to *graph = &analysis->graph;
    FOR_UNITS (unit, analysis->program) {
        FOR_ROWS (variable, unit->variables) {
            if (!variable->defined || !variable->symbol)
                continue;
            uint32_t object = variable_object(analysis, unit, ROW_OF(variable, unit->variables));
            graph->objects.items[object].constant &= variable->constant != 0;
            if (all_exported && !variable->local)
                points_to_address(graph, POOL_WORLD, object);
        }
    }
    uint32_t defined_count = graph->objects.count;
    FOR_UNITS (unit, analysis->program) {
        FOR_ROWS (variable, unit->variables) {
            uint32_t row = ROW_OF(variable, unit->variables);
            if (!variable->defined && variable_object(analysis, unit, row) >= defined_count)
                points_to_address(graph, POOL_WORLD, variable_object(analysis, unit, row));
        }
    }
}

static llscope_error *add_fact(struct analysis *analysis, struct fact fact) {
    static const enum rule_kind rules[] = {
        [FLOW_COPY] = RULE_COPY, [FLOW_OFFSET] = RULE_OFFSET, [FLOW_STRIDE] = RULE_STRIDE,
        [FLOW_LOAD] = RULE_LOAD, [FLOW_STORE] = RULE_STORE,   [FLOW_INITIALIZE] = RULE_INITIALIZE};
    struct points_to *graph = &analysis->graph;
    uint32_t to = node(fact, fact.row->to);
    uint32_t from = node(fact, fact.row->from);
    uint32_t row = (uint32_t)fact.row->amount;
    uint32_t kind = fact.row->kind;
    if (kind == FLOW_FUNCTION) {
        uint32_t function = program_function_of(analysis->program, fact.unit, row);
        points_to_address(graph, to, analysis->functions.items[function].object);
    } else if (kind == FLOW_GLOBAL) {
        points_to_address(graph, to, variable_object(analysis, fact.unit, row));
    } else if (kind == FLOW_OBJECT) {
        points_to_address(graph, to, points_to_object(graph, 0, false));
    } else if (kind == FLOW_UNKNOWN) {
        points_to_pool(graph, to, POOL_WORLD);
    } else if (kind == FLOW_ESCAPE) {
        copy(graph, from, POOL_WORLD);
    } else if (kind <= FLOW_LOAD) {
        points_to_rule(graph, rules[kind], from, to, fact.row->amount);
    } else if (kind <= FLOW_INITIALIZE) {
        points_to_rule(graph, rules[kind], to, from, fact.row->amount);
    } else if (kind == FLOW_CALL) {
        TRY(PUSH(analysis->calls, fact));
        points_to_rule(graph, RULE_CALL, from, analysis->calls.count - 1, 0);
    }
    return NULL;
}

static llscope_error *add_unit(struct analysis *analysis, const struct unit *unit) {
    struct fact fact = {unit, NULL, points_to_nodes(&analysis->graph, unit->header.node_count)};
    bool kept = true;
    FOR_ROWS (row, unit->flows) {
        fact.row = row;
        if (row->kind == FLOW_BODY) {
            kept = row->amount && program_keeps(analysis->program, unit, (uint32_t)row->amount);
            uint32_t function = program_function_of(analysis->program, unit, (uint32_t)row->amount);
            if (kept)
                analysis->functions.items[function].body = fact;
        }
        // A dropped copy's other rows stay, because its constants are shared with kept functions.
        if (kept || row->kind != FLOW_CALL)
            TRY(add_fact(analysis, fact));
    }
    return NULL;
}

static bool is_exported_to_all(const struct program *program, const index_array *entries) {
    if (entries->count)
        return false;
    uint32_t main = program_find(program, "main");
    bool open = !main || !program_has_body(program, main);
    FOR_UNITS (unit, program)
        open |= !(unit->header.flags & UNIT_FROM_FILE);
    return open;
}

static void add_entries(struct analysis *analysis, const index_array *entries, bool all_exported) {
    struct points_to *graph = &analysis->graph;
    FOR_EACH (entry, *entries)
        points_to_address(graph, POOL_WORLD, analysis->functions.items[*entry].object);
    FOR_UNITS (unit, analysis->program) {
        FOR_ROWS (facts, unit->functions) {
            const char *symbol = unit_name(unit, facts->symbol);
            // The C and C++ libraries use a program's own allocator.
            bool by_default = equal(symbol, "main") || library_is_allocator(symbol) ||
                              (facts->flags & FUNCTION_SHARED_COPY);
            bool called = all_exported || (!entries->count && by_default);
            uint32_t function =
                program_function_of(analysis->program, unit, ROW_OF(facts, unit->functions));
            if ((facts->flags & FUNCTION_DEFINED) && !(facts->flags & FUNCTION_LOCAL) && called)
                points_to_address(graph, POOL_WORLD, analysis->functions.items[function].object);
        }
    }
}

static bool fits(const struct program *program, struct fact call, uint32_t function) {
    const char *given = unit_name(call.unit, call.unit->sites.items[call.row->amount].signature);
    const char *taken = unit_name(program->functions.items[function].unit,
                                  program_facts(program, function)->signature);
    size_t fixed = strcspn(taken, "*");
    return strncmp(given, taken, fixed) == 0 && (taken[fixed] || !given[fixed]);
}

// Everything that flows to the call, before narrowing by type.
static llscope_error *gather(const struct analysis *analysis, struct fact call,
                             struct target_set *set) {
    const struct points_to *graph = &analysis->graph;
    const struct node *callee = &graph->nodes.items[node(call, call.row->from)];
    uint8_t pools = callee->pools;
    if (graph->blob_escaped && pools)
        pools |= POOL_WORLD;
    bool data = false;
    FOR_EACH (pointee, callee->pointees) {
        struct abstract_object object =
            graph->objects.items[graph->pointees.items[*pointee].object];
        data |= !object.function;
        if (object.function &&
            !(object.pools & pools && fits(analysis->program, call, object.function)))
            TRY(PUSH(set->functions, object.function));
    }
    for (uint32_t function = 1; function < analysis->functions.count; function++) {
        const struct program_function *linked = &analysis->program->functions.items[function];
        uint8_t joined = graph->objects.items[analysis->functions.items[function].object].pools;
        if ((!linked->address_taken && !(joined & pools)) ||
            !fits(analysis->program, call, function))
            continue;
        set->signature_matches++;
        if (joined & pools)
            TRY(PUSH(set->functions, function));
    }
    // Only generated code explains a call of data, and only an invented address one of nothing.
    set->open = (pools & POOL_WORLD) || (!set->functions.count && (data || pools));
    return NULL;
}

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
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
    SORT(set->functions, by_value);
}

static bool is_indirect(struct fact call) {
    return call.unit->sites.items[call.row->amount].kind == SITE_INDIRECT_CALL;
}

static llscope_error *collect(struct analysis *analysis, target_sets *sets) {
    FOR_EACH (call, analysis->calls) {
        if (!is_indirect(*call))
            continue;
        TRY(PUSH(*sets, {call->unit, (uint32_t)call->row->amount}));
        TRY(gather(analysis, *call, &LAST(*sets)));
        // An address that is a plain number, as firmware uses for its boot code.
        LAST(*sets).open |= !call->row->from;
        FOR_EACH (function, LAST(*sets).functions)
            analysis->functions.items[*function].fits_a_site |=
                fits(analysis->program, *call, *function);
    }
    struct target_set *set = sets->items;
    FOR_EACH (call, analysis->calls)
        if (is_indirect(*call))
            narrow(analysis, *call, set++);
    return NULL;
}

static void analysis_free(struct analysis *analysis) {
    points_to_free(&analysis->graph);
    array_free(&analysis->functions);
    array_free(&analysis->calls);
    names_free(&analysis->variable_names);
    map_free(&analysis->variables);
}

llscope_error *targets_find(const struct program *program, const index_array *entries,
                            target_sets *sets) {
    uint32_t pointer_bytes = 0;
    bool needed = false;
    FOR_UNITS (unit, program) {
        pointer_bytes = MAX_OF(pointer_bytes, MIN_OF(unit->header.pointer_bytes, 16));
        FOR_ROWS (site, unit->sites)
            needed |= site->kind == SITE_INDIRECT_CALL;
    }
    if (!needed)
        return NULL;
    SCOPED(analysis_free) struct analysis analysis = {.program = program};
    TRY(points_to_init(&analysis.graph, (struct points_to_client){on_call, on_pooled},
                       pointer_bytes));
    TRY(EXTEND(analysis.functions, program->functions.count));
    for (uint32_t i = 1; i < program->functions.count; i++) {
        analysis.functions.items[i].object = points_to_object(&analysis.graph, i, true);
        analysis.functions.items[i].model = library_model_of(program_symbol(program, i));
    }
    bool all_exported = is_exported_to_all(program, entries);
    add_variables(&analysis, all_exported);
    FOR_UNITS (unit, program)
        TRY(add_unit(&analysis, unit));
    add_entries(&analysis, entries, all_exported);
    TRY(points_to_solve(&analysis.graph));
    return collect(&analysis, sets);
}

void target_sets_free(target_sets *sets) {
    FOR_EACH (set, *sets)
        array_free(&set->functions);
    array_free(sets);
}
