// What a call of code that llscope has no IR for does with addresses.
#include "reader/targets/analysis.h"

static uint32_t anywhere_in(struct points_to *graph, uint32_t address) {
    uint32_t within = points_to_nodes(graph, 1);
    points_to_rule(graph, RULE_STRIDE, address, within, 1);
    return within;
}

static uint32_t contents_of(struct points_to *graph, uint32_t address) {
    uint32_t contents = points_to_nodes(graph, 1);
    points_to_rule(graph, RULE_LOAD, anywhere_in(graph, address), contents, 1);
    return contents;
}

static void fill(struct points_to *graph, uint32_t address, uint32_t contents) {
    points_to_rule(graph, RULE_STORE, anywhere_in(graph, address), contents, 1);
}

static void fill_from_outside(struct points_to *graph, uint32_t address) {
    uint32_t contents = points_to_nodes(graph, 1);
    points_to_pool(graph, contents, POOL_WORLD);
    fill(graph, address, contents);
}

static void print(struct analysis *analysis, uint32_t value) {
    analysis->graph.failed |= !!PUSH(analysis->pieces.cut, value);
    if (analysis->scans_text)
        points_to_copy(&analysis->graph, value, POOL_WORLD);
}

static void print_arguments(struct analysis *analysis, struct fact call) {
    FOR_LISTED(argument, call, FLOW_ARGUMENT)
    if (!(argument->amount & ARGUMENT_NOT_PRINTED))
        print(analysis, fact_node(call, argument->from));
}

// Some targets pass a va_list as the address of the arguments, and others as that of a struct.
static void print_list(struct analysis *analysis, uint32_t list) {
    uint32_t contents = contents_of(&analysis->graph, list);
    print(analysis, contents);
    print(analysis, contents_of(&analysis->graph, contents));
}

static bool returns_pointer(const struct program *program, uint32_t function) {
    const char *signature = unit_name(program->functions.items[function].unit,
                                      program_facts(program, function)->signature);
    return signature[0] == SIGNATURE_POINTER;
}

bool library_call_is_inert(const struct analysis *analysis, uint32_t function) {
    return analysis->functions.items[function].model == MODEL_HARMLESS &&
           !returns_pointer(analysis->program, function);
}

void library_call_pool(struct points_to *graph, struct fact call, enum pool pool) {
    FOR_LISTED(argument, call, FLOW_ARGUMENT)
    if (argument->amount & ARGUMENT_WIDE)
        points_to_copy(graph, fact_node(call, argument->from), pool);
    points_to_pool(graph, fact_node(call, call.row->to), pool);
}

void library_call(struct analysis *analysis, struct fact call, uint32_t function) {
    struct points_to *graph = &analysis->graph;
    enum library_model model = analysis->functions.items[function].model;
    uint32_t result = fact_node(call, call.row->to);
    uint32_t first = call_argument(call, 0);
    uint32_t second = call_argument(call, 1);
    switch (model) {
    case MODEL_UNKNOWN:
    case MODEL_COMPARES:
    case MODEL_DEFERS:
    case MODEL_RUNS_AT_EXIT:
    case MODEL_EXITS:
    case MODEL_SCANS:
        library_call_pool(graph, call, POOL_WORLD);
        break;
    case MODEL_HARMLESS:
        points_to_pool(graph, library_call_is_inert(analysis, function) ? 0 : result, POOL_WORLD);
        break;
    case MODEL_REALLOCATES:
        points_to_copy(graph, first, result);
        __attribute__((fallthrough));
    case MODEL_ALLOCATES:
        points_to_address(graph, result, points_to_object(graph, 0, false));
        break;
    case MODEL_COPIES:
        fill(graph, first, contents_of(graph, second));
        __attribute__((fallthrough));
    case MODEL_RETURNS_FIRST:
        points_to_copy(graph, first, result);
        break;
    case MODEL_SEARCHES:
        points_to_rule(graph, RULE_STRIDE, first, result, 1);
        break;
    case MODEL_PARSES:
        points_to_rule(graph, RULE_STORE, second, anywhere_in(graph, first), 1);
        break;
    case MODEL_READS_INTO_FIRST:
        points_to_copy(graph, returns_pointer(analysis->program, function) ? first : 0, result);
        fill_from_outside(graph, first);
        break;
    case MODEL_READS_INTO_SECOND:
        fill_from_outside(graph, second);
        break;
    case MODEL_WRITES_FIRST:
    case MODEL_WRITES_SECOND:
        points_to_copy(graph, contents_of(graph, model == MODEL_WRITES_FIRST ? first : second),
                       POOL_WORLD);
        break;
    case MODEL_PRINTS:
        print_arguments(analysis, call);
        break;
    case MODEL_PRINTS_LIST:
        print_list(analysis, call_last_argument(call));
        break;
    }
}
