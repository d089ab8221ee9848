// Follows the addresses of functions a second time, through struct fields instead of objects. That
// still tells them apart where the graph has blurred an object or pooled it, but it holds only for
// a program that reads a field as the type that it wrote.
//
// Many stores name no field, because they go through a plain pointer or the optimiser merged them.
// What these store is *loose* in its object, and may be in any of its fields. A load that names no
// field gets all that the graph found for it, unless it reads a plain variable.
#include "reader/targets/analysis.h"
#include "reader/targets/field_cells.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct narrower {
    struct analysis *analysis;
    const struct points_to *graph;
    struct function_flow flow; // its first nodes are the graph's
    struct field_cells cells;
    index_array bits;         // for each function, its number in the flow; 0 when it is in no set
    index_array loose;        // for each object, a node or 0
    index_array places;       // the loose nodes that the last address led to
    index_array world_stores; // the values that are yet to be made loose in the world
    struct map hubs;          // from a list over a count of arguments, to the hub's first node
    struct map reachable;     // to 1 + a list, by what decides it; it holds until the flow changes
};

static void narrower_free(struct narrower *narrower) {
    function_flow_free(&narrower->flow);
    field_cells_free(&narrower->cells);
    array_free(&narrower->bits);
    array_free(&narrower->loose);
    array_free(&narrower->places);
    array_free(&narrower->world_stores);
    map_free(&narrower->hubs);
    map_free(&narrower->reachable);
}

static void copy(struct narrower *narrower, uint32_t from, uint32_t to) {
    function_flow_edge(&narrower->flow, from, to, ALL_DOUBTS);
}

// Gives the node what the graph found for it.
static void take_from_graph(struct narrower *narrower, uint32_t index) {
    const struct node *node = &narrower->graph->nodes.items[index];
    function_flow_doubt(&narrower->flow, index, node->pools ? DOUBT_ANY : 0);
    FOR_EACH (pointee, node->pointees) {
        uint32_t bit =
            narrower->bits.items[points_to_object_at(narrower->graph, *pointee)->function];
        if (bit)
            function_flow_add(&narrower->flow, index, bit);
    }
}

static void add_place(struct narrower *narrower, uint32_t node) {
    FOR_EACH (place, narrower->places)
        if (*place == node)
            return;
    narrower->flow.failed |= !!PUSH(narrower->places, node);
}

enum access { READS, WRITES, INITIALIZES };

// A pool's own node holds what is loose in it. A constant keeps its contents when it joins one.
static void find_places(struct narrower *narrower, uint32_t address, enum access access) {
    const struct points_to *graph = narrower->graph;
    unsigned pools = graph->nodes.items[address].pools;
    narrower->places.count = 0;
    FOR_EACH (pointee, graph->nodes.items[address].pointees) {
        uint32_t index = graph->pointees.items[*pointee].object;
        const struct abstract_object *object = &graph->objects.items[index];
        pools |= !object->constant || access == INITIALIZES ? object->pools : 0U;
        if (object->function || (object->constant ? access == WRITES : object->pools))
            continue;
        uint32_t *loose = &narrower->loose.items[index];
        *loose = *loose ? *loose : function_flow_node(&narrower->flow);
        add_place(narrower, *loose);
    }
    if (pools & POOL_WORLD || (pools && graph->blob_escaped))
        add_place(narrower, POOL_WORLD);
    else if (pools)
        add_place(narrower, POOL_BLOB);
}

// Whether the graph has kept apart the fields of all that the address leads to.
static bool is_exact(const struct narrower *narrower, uint32_t address) {
    const struct node *node = &narrower->graph->nodes.items[address];
    bool exact = !node->pools;
    FOR_EACH (pointee, node->pointees) {
        const struct abstract_object *object = points_to_object_at(narrower->graph, *pointee);
        exact &= pieces_is_mark(narrower->analysis, *pointee) ||
                 (!(object->pools && !object->constant) &&
                  (!object->modulus || object->modulus > (uint32_t)narrower->graph->pointer_bytes));
    }
    return exact;
}

// The graph's node for the contents of a plain variable, which is an object with one field, or 0.
static uint32_t variable_at(const struct narrower *narrower, uint32_t pointee) {
    const struct abstract_object *object = points_to_object_at(narrower->graph, pointee);
    const struct field *field = &narrower->graph->fields.items[object->first_field];
    return object->pools || object->constant || field->next ? 0 : field->node;
}

// A plain variable passes on what is known of a value, as a register would.
static void load_untyped(struct narrower *narrower, uint32_t address, uint32_t value) {
    const struct node *node = &narrower->graph->nodes.items[address];
    bool of_variables = !node->pools && !pieces_holds_mark(narrower->analysis, value);
    FOR_EACH (pointee, node->pointees)
        of_variables &= variable_at(narrower, *pointee) != 0;
    if (!of_variables)
        take_from_graph(narrower, value);
    else
        FOR_EACH (pointee, node->pointees)
            copy(narrower, variable_at(narrower, *pointee), value);
}

// Without a value, the variables are left with what the graph found for them.
static void store_in_variables(struct narrower *narrower, uint32_t address, uint32_t value) {
    FOR_EACH (pointee, narrower->graph->nodes.items[address].pointees) {
        uint32_t variable = variable_at(narrower, *pointee);
        if (value)
            copy(narrower, value, variable);
        else
            take_from_graph(narrower, variable);
    }
}

static void load_loose(struct narrower *narrower, uint32_t address, uint32_t value) {
    find_places(narrower, address, READS);
    // Nearly every value would get what is loose in the world, so a doubt stands for that.
    FOR_EACH (place, narrower->places) {
        if (*place == POOL_WORLD)
            function_flow_doubt(&narrower->flow, value, DOUBT_OUTSIDE);
        else
            copy(narrower, *place, value);
    }
}

// Whatever is loaded from the world makes an open set, whose list need not be complete. So that the
// list says something, its unions, pieces and unknown values are taken to stay out of its fields.
static void store_loose(struct narrower *narrower, uint32_t address, uint32_t value,
                        enum access access, bool reaches_world) {
    find_places(narrower, address, access);
    FOR_EACH (place, narrower->places) {
        if (*place != POOL_WORLD)
            function_flow_edge(&narrower->flow, value, *place, DOUBT_ANY | DOUBT_OUTSIDE);
        else if (reaches_world)
            narrower->flow.failed |= !!PUSH(narrower->world_stores, value);
    }
}

// So are values that came from the world, and those that have turned out to be data or anything.
static void add_world_stores(struct narrower *narrower) {
    FOR_EACH (value, narrower->world_stores) {
        unsigned doubts = narrower->flow.nodes.items[*value].doubts;
        if (!(doubts & DOUBT_OUTSIDE) && doubts != (DOUBT_ANY | DOUBT_DATA))
            function_flow_edge(&narrower->flow, *value, POOL_WORLD, 0);
    }
    narrower->world_stores.count = 0;
}

static void add_load(struct narrower *narrower, struct fact fact) {
    uint32_t address = fact_node(fact, fact.row->from);
    uint32_t value = fact_node(fact, fact.row->to);
    enum field_kind kind = fact.unit->flow_fields.items[fact.row->field].kind;
    if (kind == FIELD_DATA || kind == FIELD_BYTES) {
        function_flow_doubt(&narrower->flow, value, DOUBT_DATA);
        load_loose(narrower, kind == FIELD_BYTES ? address : 0, value);
    } else if (kind < FIELD_SLOT || kind > FIELD_OF_IR || is_exact(narrower, address)) {
        load_untyped(narrower, address, value);
    } else if (kind == FIELD_SLOT) {
        copy(narrower, field_cell(&narrower->cells, fact.unit, fact.row->field)->loaded, value);
        if (narrower->graph->nodes.items[value].pools)
            function_flow_doubt(&narrower->flow, value, DOUBT_OUTSIDE);
    } else {
        copy(narrower, field_cell(&narrower->cells, fact.unit, fact.row->field)->loaded, value);
        load_loose(narrower, address, value);
    }
}

static void add_store(struct narrower *narrower, struct fact fact) {
    uint32_t value = fact_node(fact, fact.row->from);
    enum field_kind kind = fact.unit->flow_fields.items[fact.row->field].kind;
    uint32_t cell = field_cell(&narrower->cells, fact.unit, fact.row->field)->stored;
    uint32_t address = fact_node(fact, fact.row->to);
    store_in_variables(narrower, address, kind == FIELD_BYTES ? 0 : value);
    if (kind == FIELD_DATA)
        return;
    if (cell)
        copy(narrower, value, cell);
    else if (value)
        store_loose(narrower, address, value,
                    fact.row->kind == FLOW_INITIALIZE ? INITIALIZES : WRITES,
                    kind != FIELD_UNION && fact.row->amount >= narrower->graph->pointer_bytes);
    if (fact.row->kind == FLOW_STORE_NUMBER)
        store_loose(narrower, address, narrower->analysis->pieces.addresses, WRITES, false);
}

static void add_fact(struct narrower *narrower, struct fact fact) {
    uint32_t to = fact_node(fact, fact.row->to);
    switch (fact.row->kind) {
    case FLOW_FUNCTION:
    case FLOW_UNKNOWN:
    case FLOW_REBUILD:
        take_from_graph(narrower, to);
        break;
    case FLOW_GLOBAL:
    case FLOW_OBJECT:
        function_flow_doubt(&narrower->flow, to, DOUBT_DATA);
        break;
    case FLOW_COPY:
    case FLOW_OFFSET:
    case FLOW_STRIDE:
        copy(narrower, fact_node(fact, fact.row->from), to);
        break;
    case FLOW_LOAD:
    case FLOW_LOAD_NUMBER:
        add_load(narrower, fact);
        break;
    case FLOW_STORE:
    case FLOW_STORE_NUMBER:
    case FLOW_INITIALIZE:
        add_store(narrower, fact);
        break;
    default:
        break;
    }
}

static void bind_library(struct narrower *narrower, struct fact call, enum library_model model) {
    take_from_graph(narrower, fact_node(call, call.row->to));
    if (model != MODEL_COPIES && model != MODEL_READS_INTO_FIRST &&
        model != MODEL_READS_INTO_SECOND)
        return;
    uint32_t moved = function_flow_node(&narrower->flow);
    if (model == MODEL_COPIES)
        load_loose(narrower, call_argument(call, 1), moved);
    else
        function_flow_doubt(&narrower->flow, moved, DOUBT_OUTSIDE);
    uint32_t buffer = call_argument(call, model == MODEL_READS_INTO_SECOND);
    store_in_variables(narrower, buffer, 0);
    store_loose(narrower, buffer, moved, WRITES, true);
}

static void bind(struct narrower *narrower, struct fact call, uint32_t function) {
    const struct function *callee = &narrower->analysis->functions.items[function];
    if (!callee->body.row) {
        bind_library(narrower, call, callee->model);
        return;
    }
    uint32_t position = 0;
    FOR_LISTED(argument, call, FLOW_ARGUMENT)
    copy(narrower, fact_node(call, argument->from), body_parameter(callee->body, position++));
    copy(narrower, fact_node(callee->body, callee->body.row->to), fact_node(call, call.row->to));
}

static unsigned callee_doubts(const struct narrower *narrower, struct fact call) {
    return narrower->flow.nodes.items[fact_node(call, call.row->from)].doubts;
}

static bool can_reach(const struct narrower *narrower, struct fact call, uint32_t function) {
    unsigned doubts = callee_doubts(narrower, call);
    uint32_t bit = narrower->bits.items[function];
    return (doubts & (DOUBT_ANY | DOUBT_DATA)) ||
           function_flow_holds(&narrower->flow, fact_node(call, call.row->from), bit) ||
           (doubts && function_flow_holds(&narrower->flow, POOL_WORLD, bit));
}

// Of the functions in the call's set.
static llscope_error *list_reachable(struct narrower *narrower, const struct call *call,
                                     uint32_t *reachable) {
    struct function_lists *lists = &narrower->analysis->targets->lists;
    uint32_t list = call_set(narrower->analysis, call)->list;
    struct slice held =
        function_flow_set(&narrower->flow, fact_node(call->fact, call->fact.row->from));
    XXH128_hash_t hash = XXH3_128bits_withSeed(held.bytes, held.length,
                                               PAIR_KEY(list, callee_doubts(narrower, call->fact)));
    uint64_t known = map_get(&narrower->reachable, hash.low64 | 1);
    if (known && known >> 32 == hash.high64 >> 32) {
        *reachable = (uint32_t)known - 1;
        return NULL;
    }
    SCOPED_ARRAY index_array kept = {0};
    index_array functions = function_list(lists, list);
    FOR_EACH (function, functions)
        TRY(can_reach(narrower, call->fact, *function) ? PUSH(kept, *function) : NULL);
    TRY(function_lists_add(lists, &kept, reachable));
    return map_put(&narrower->reachable, hash.low64 | 1,
                   PAIR_KEY(hash.high64 >> 32, *reachable + 1));
}

// Calls are joined to the functions of a list through a *hub*, so that the edges are not as many as
// their pairs. It has a node for the result, and then one for each argument.
static llscope_error *find_hub(struct narrower *narrower, uint32_t list, uint32_t argument_count,
                               uint32_t *hub) {
    if ((*hub = (uint32_t)map_get(&narrower->hubs, PAIR_KEY(list, argument_count))))
        return NULL;
    *hub = narrower->flow.nodes.count;
    TRY(EXTEND(narrower->flow.nodes, *hub + 1UL + argument_count));
    index_array functions = function_list(&narrower->analysis->targets->lists, list);
    FOR_EACH (function, functions) {
        struct fact body = narrower->analysis->functions.items[*function].body;
        for (uint32_t position = 0; body.row && position < argument_count; position++)
            copy(narrower, *hub + 1 + position, body_parameter(body, position));
        copy(narrower, body.row ? fact_node(body, body.row->to) : 0, *hub);
    }
    return map_put(&narrower->hubs, PAIR_KEY(list, argument_count), *hub);
}

static llscope_error *bind_indirect(struct narrower *narrower, struct call *call) {
    struct fact fact = call->fact;
    if (call_set(narrower->analysis, call)->open && callee_doubts(narrower, fact))
        function_flow_doubt(&narrower->flow, fact_node(fact, fact.row->to), DOUBT_ANY);
    uint32_t list = 0;
    TRY(list_reachable(narrower, call, &list));
    if (!list || list == call->bound)
        return NULL;
    call->bound = list;
    uint32_t argument_count = 0, hub = 0;
    FOR_LISTED(argument, fact, FLOW_ARGUMENT)
    argument_count++;
    TRY(find_hub(narrower, list, argument_count, &hub));
    copy(narrower, hub, fact_node(fact, fact.row->to));
    FOR_LISTED(argument, fact, FLOW_ARGUMENT)
    copy(narrower, fact_node(fact, argument->from), ++hub);
    index_array unseen = {0};
    TRY(analysis_list_unseen(narrower->analysis, list, &unseen));
    FOR_EACH (function, unseen)
        bind(narrower, fact, *function);
    return NULL;
}

static void add_facts(struct narrower *narrower) {
    const struct analysis *analysis = narrower->analysis;
    FOR_UNITS (unit, analysis->program)
        FOR_ROWS (row, unit->flows)
            add_fact(narrower,
                     (struct fact){unit, row, analysis->bases.items[unit->header.number]});
    FOR_EACH (node, analysis->pieces.cut)
        function_flow_edge(&narrower->flow, *node, analysis->pieces.addresses, 0);
    FOR_EACH (call, analysis->calls)
        if (!call->set)
            bind(narrower, call->fact, call->callee);
    FOR_EACH (function, analysis->functions)
        if (function->entered && function->body.row)
            FOR_LISTED(parameter, function->body, FLOW_PARAMETER)
    function_flow_doubt(&narrower->flow, fact_node(function->body, parameter->to), DOUBT_ANY);
}

static llscope_error *solve(struct narrower *narrower) {
    do {
        TRY(function_flow_solve(&narrower->flow));
        add_world_stores(narrower);
        map_free(&narrower->reachable);
        FOR_EACH (call, narrower->analysis->calls)
            TRY(call->set ? bind_indirect(narrower, call) : NULL);
    } while (narrower->flow.work.count || narrower->world_stores.count || narrower->flow.failed);
    return NULL;
}

// Once the flow is solved, a call is bound to all that it can reach.
static void narrow(const struct narrower *narrower, const struct call *call) {
    struct target_set *set = call_set(narrower->analysis, call);
    // With no function left, what made the set open is all that the call can be reaching.
    bool open = set->open && (callee_doubts(narrower, call->fact) || !call->bound);
    set->needs_type_safety = !open && (set->open || call->bound != set->list);
    set->list = call->bound;
    set->open = open;
}

static llscope_error *number_functions(struct narrower *narrower, uint32_t *bit_count) {
    const struct targets *targets = narrower->analysis->targets;
    SCOPED_ARRAY ARRAY(bool) is_numbered = { 0 };
    TRY(EXTEND(is_numbered, targets->lists.all.count + 1UL));
    TRY(EXTEND(narrower->bits, narrower->analysis->functions.count));
    FOR_EACH (set, targets->sets) {
        index_array functions =
            function_list(&targets->lists, is_numbered.items[set->list] ? 0 : set->list);
        is_numbered.items[set->list] = true;
        FOR_EACH (function, functions)
            if (!narrower->bits.items[*function])
                narrower->bits.items[*function] = (*bit_count)++;
    }
    return NULL;
}

llscope_error *fields_narrow(struct analysis *analysis) {
    SCOPED(narrower_free) struct narrower narrower = {analysis, &analysis->graph};
    uint32_t bit_count = 1;
    TRY(number_functions(&narrower, &bit_count));
    if (bit_count == 1)
        return NULL;
    TRY(EXTEND(narrower.loose, analysis->graph.objects.count));
    TRY(function_flow_init(&narrower.flow, analysis->graph.nodes.count, bit_count));
    TRY(field_cells_make(&narrower.cells, analysis->program, &narrower.flow));
    add_facts(&narrower);
    TRY(solve(&narrower));
    field_cells_add_guesses(&narrower.cells, &narrower.flow);
    TRY(solve(&narrower));
    FOR_EACH (call, analysis->calls)
        if (call->set)
            narrow(&narrower, call);
    return NULL;
}
