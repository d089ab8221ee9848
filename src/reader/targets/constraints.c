// Turns the units' flow facts, and what outside code can name, into the graph's rules.
#include "reader/targets/analysis.h"

static void on_call(struct points_to *graph, uint32_t index, uint32_t function, enum pool pool) {
    struct analysis *analysis = (struct analysis *)graph;
    struct fact call = analysis->calls.items[index].fact;
    struct fact body = analysis->functions.items[function].body;
    if (pool) {
        library_call_pool(graph, call, pool);
    } else if (!body.row) {
        library_call(analysis, call, function);
    } else {
        uint32_t position = 0;
        FOR_LISTED(argument, call, FLOW_ARGUMENT)
        points_to_new_copy(graph, fact_node(call, argument->from),
                           body_parameter(body, position++));
        points_to_new_copy(graph, fact_node(body, body.row->to), fact_node(call, call.row->to));
    }
}

// The function is called from the pool, which need not have its address.
static void enter(struct points_to *graph, uint32_t index, enum pool pool) {
    struct function *function = &((struct analysis *)graph)->functions.items[index];
    struct fact body = function->body;
    function->entered |= pool == POOL_WORLD;
    if (!body.row) {
        // A call through the blob may now run unseen code.
        if (pool == POOL_BLOB && !library_call_is_inert((struct analysis *)graph, index))
            points_to_pool(graph, POOL_BLOB, POOL_WORLD);
        return;
    }
    FOR_LISTED(parameter, body, FLOW_PARAMETER)
    if (parameter->amount & ARGUMENT_WIDE)
        points_to_pool(graph, fact_node(body, parameter->to), pool);
    points_to_pool(graph, fact_node(body, body.row->from), pool);
    points_to_copy(graph, fact_node(body, body.row->to), pool);
}

// Which of the program's exported symbols outside code uses.
struct exposure {
    struct outside outside;
    bool all;       // there is no telling which
    bool looked_up; // and it may get the address of any
};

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

static void add_variables(struct analysis *analysis, struct exposure exposure) {
    struct points_to *graph = &analysis->graph;
    FOR_UNITS (unit, analysis->program) {
        FOR_ROWS (variable, unit->variables) {
            if (!variable->defined || !variable->symbol)
                continue;
            uint32_t object = variable_object(analysis, unit, ROW_OF(variable, unit->variables));
            graph->objects.items[object].constant &= variable->constant != 0;
            bool named = exposure.all || names_find(&exposure.outside.references->names,
                                                    unit_name(unit, variable->symbol));
            if (named && !variable->local)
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

static llscope_error *add_call(struct analysis *analysis, struct fact fact) {
    const struct unit_site *site = &fact.unit->sites.items[fact.row->amount];
    uint32_t caller = unit_function_of(fact.unit, site->instruction);
    TRY(PUSH(analysis->calls, {fact, program_function_of(analysis->program, fact.unit, caller),
                               program_callee_of(analysis->program, fact.unit, site->callee)}));
    points_to_rule(&analysis->graph, RULE_CALL, fact_node(fact, fact.row->from),
                   analysis->calls.count - 1, 0);
    return NULL;
}

static llscope_error *add_fact(struct analysis *analysis, struct fact fact) {
    struct points_to *graph = &analysis->graph;
    uint32_t to = fact_node(fact, fact.row->to);
    uint32_t from = fact_node(fact, fact.row->from);
    int32_t amount = fact.row->amount;
    switch (fact.row->kind) {
    case FLOW_FUNCTION: {
        uint32_t function = program_callee_of(analysis->program, fact.unit, (uint32_t)amount);
        points_to_address(graph, to, analysis->functions.items[function].object);
        break;
    }
    case FLOW_GLOBAL:
        points_to_address(graph, to, variable_object(analysis, fact.unit, (uint32_t)amount));
        break;
    case FLOW_OBJECT:
        points_to_address(graph, to, points_to_object(graph, 0, false));
        break;
    case FLOW_UNKNOWN:
        points_to_pool(graph, to, POOL_WORLD);
        break;
    case FLOW_REBUILD:
        points_to_copy(graph, analysis->pieces.addresses, to);
        break;
    case FLOW_ESCAPE:
        points_to_copy(graph, from, POOL_WORLD);
        break;
    case FLOW_CUT:
        return PUSH(analysis->pieces.cut, from);
    case FLOW_COPY:
        points_to_copy(graph, from, to);
        break;
    case FLOW_OFFSET:
    case FLOW_STRIDE:
        points_to_rule(graph, fact.row->kind == FLOW_OFFSET ? RULE_OFFSET : RULE_STRIDE, from, to,
                       amount);
        break;
    case FLOW_LOAD:
        points_to_rule(graph, RULE_LOAD, from, to, amount);
        // A copy moves the mark of a number along.
        return fact.unit->flow_fields.items[fact.row->field].kind == FIELD_BYTES
                   ? NULL
                   : PUSH(analysis->pieces.loaded, to);
    case FLOW_LOAD_NUMBER:
        points_to_rule(graph, RULE_LOAD, from, to, amount);
        return amount < graph->pointer_bytes ? PUSH(analysis->pieces.cut, to) : NULL;
    case FLOW_STORE_NUMBER:
        points_to_rule(graph, RULE_STORE, to, analysis->pieces.mark, amount);
        __attribute__((fallthrough));
    case FLOW_STORE:
        points_to_rule(graph, RULE_STORE, to, from, amount);
        break;
    case FLOW_INITIALIZE:
        points_to_rule(graph, RULE_INITIALIZE, to, from, amount);
        break;
    case FLOW_CALL:
        return add_call(analysis, fact);
    default:
        break;
    }
    return NULL;
}

static llscope_error *add_unit(struct analysis *analysis, const struct unit *unit) {
    const struct program *program = analysis->program;
    struct fact fact = {unit, NULL, points_to_nodes(&analysis->graph, unit->header.node_count)};
    TRY(analysis->graph.failed ? error_no_memory() : NULL);
    analysis->bases.items[unit->header.number] = fact.base;
    bool kept = true;
    FOR_ROWS (row, unit->flows) {
        fact.row = row;
        if (row->kind == FLOW_BODY) {
            uint32_t function = program_function_of(program, unit, (uint32_t)row->amount);
            kept = row->amount && program_keeps(program, unit, (uint32_t)row->amount);
            if (kept)
                analysis->functions.items[function].body = fact;
        }
        // A dropped copy's other rows stay, because its constants are shared with kept functions.
        if (kept || row->kind != FLOW_CALL)
            TRY(add_fact(analysis, fact));
    }
    return NULL;
}

static struct exposure find_exposure(const struct program *program, struct outside outside) {
    struct exposure exposure = {outside};
    for (uint32_t function = 1; function < program->functions.count; function++)
        exposure.looked_up |= library_looks_up_symbols(program_symbol(program, function));
    // A host looks up the code in its JIT.
    FOR_UNITS (unit, program)
        exposure.looked_up |=
            !outside.entries->count && !(unit->header.flags & UNIT_FROM_FILE) &&
            map_get(&outside.references->searched, unit->header.number) != SEARCHED_WHOLLY;
    uint32_t main = program_find(program, "main");
    exposure.all = exposure.looked_up ||
                   (!outside.entries->count && (!main || !program_has_body(program, main)));
    return exposure;
}

static void add_entries(struct analysis *analysis, struct exposure exposure) {
    struct points_to *graph = &analysis->graph;
    FOR_EACH (entry, *exposure.outside.entries)
        enter(graph, *entry, POOL_WORLD);
    FOR_UNITS (unit, analysis->program) {
        FOR_ROWS (facts, unit->functions) {
            if (!(facts->flags & FUNCTION_DEFINED) || (facts->flags & FUNCTION_LOCAL))
                continue;
            const char *symbol = unit_name(unit, facts->symbol);
            uint32_t function =
                program_function_of(analysis->program, unit, ROW_OF(facts, unit->functions));
            bool named = names_find(&exposure.outside.references->names, symbol);
            // The C and C++ libraries use a program's own allocator.
            bool by_default = equal(symbol, "main") || library_is_allocator(symbol) ||
                              (facts->flags & FUNCTION_SHARED_COPY);
            if (exposure.all || named || (by_default && !exposure.outside.entries->count))
                enter(graph, function, POOL_WORLD);
            if ((exposure.looked_up || named) && !equal(symbol, "main"))
                points_to_address(graph, POOL_WORLD, analysis->functions.items[function].object);
        }
    }
}

llscope_error *constraints_add(struct analysis *analysis, struct outside outside) {
    const struct program *program = analysis->program;
    uint32_t pointer_bytes = 0;
    FOR_UNITS (unit, program)
        pointer_bytes = MAX_OF(pointer_bytes, MIN_OF(unit->header.pointer_bytes, 16));
    TRY(points_to_init(&analysis->graph, (struct points_to_client){on_call, enter}, pointer_bytes));
    TRY(EXTEND(analysis->functions, program->functions.count));
    TRY(EXTEND(analysis->bases, program->unit_count));
    pieces_start(analysis);
    for (uint32_t i = 1; i < program->functions.count; i++) {
        struct function *function = &analysis->functions.items[i];
        function->object = points_to_object(&analysis->graph, i, true);
        function->model = library_model_of(program_symbol(program, i));
        analysis->scans_text |= function->model == MODEL_SCANS;
    }
    struct exposure exposure = find_exposure(program, outside);
    add_variables(analysis, exposure);
    FOR_UNITS (unit, program)
        TRY(add_unit(analysis, unit));
    add_entries(analysis, exposure);
    return NULL;
}
