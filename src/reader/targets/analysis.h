// What the steps of the analysis of targets share. They are declared below in their order.
#pragma once

#include "reader/targets/library_model.h"
#include "reader/targets/points_to.h"
#include "reader/targets/targets.h"

// A unit's flow row, with where that unit's nodes start.
struct fact {
    const struct unit *unit;
    const struct unit_flow *row;
    uint32_t base;
};

struct call {
    struct fact fact;
    uint32_t caller;
    uint32_t callee; // of a direct call
    uint32_t set;    // of an indirect call: 1 + its index among the sets
    uint32_t bound;  // the list whose functions fields.c has joined it to
};

struct function {
    struct fact body; // without a row for a function that is not seen
    uint32_t object;
    enum library_model model;
    bool entered;     // unseen code may call it
    bool fits_a_site; // some call that it reaches has its type
};

// The nodes that pieces.c joins.
struct pieces {
    uint32_t addresses; // holds all that were cut up
    uint32_t mark;      // holds an object that stands for any computed number
    index_array cut;    // nodes whose addresses are cut up
    index_array loaded; // nodes that hold a pointer from memory, and are not yet joined
};

struct analysis {
    struct points_to graph; // first, so that its callbacks find the rest
    const struct program *program;
    struct targets *targets;
    ARRAY(struct function) functions;
    ARRAY(struct call) calls;
    index_array bases; // of each unit's nodes
    struct names variable_names;
    struct map variables;    // from a symbol, or a unit and row, to its object
    struct map unseen_lists; // from 1 + a list, to 1 + that of its functions without a body
    struct pieces pieces;
    bool scans_text; // some library function may turn printed text back into an address
};

static inline uint32_t fact_node(struct fact fact, uint32_t local) {
    return local ? fact.base + local : 0;
}

// The row that is `index` after the fact, if it and those before it are of that kind.
static inline const struct unit_flow *fact_listed(struct fact fact, enum flow_kind kind,
                                                  uint32_t index) {
    const struct unit_flow *end = fact.unit->flows.items + fact.unit->flows.count;
    for (const struct unit_flow *row = fact.row + 1; row < end && row->kind == kind; row++)
        if (row == fact.row + 1 + index)
            return row;
    return NULL;
}

// The arguments of a call, or the parameters of a body.
#define FOR_LISTED(item, fact, wanted)                                                             \
    for (const struct unit_flow *item = (fact).row + 1;                                            \
         item < (fact).unit->flows.items + (fact).unit->flows.count && item->kind == (wanted);     \
         item++)

static inline uint32_t call_argument(struct fact call, uint32_t index) {
    const struct unit_flow *row = fact_listed(call, FLOW_ARGUMENT, index);
    return row ? fact_node(call, row->from) : 0;
}

static inline uint32_t call_last_argument(struct fact call) {
    uint32_t last = 0;
    FOR_LISTED(argument, call, FLOW_ARGUMENT)
    last = fact_node(call, argument->from);
    return last;
}

// The node that receives the argument, which for a variadic function may be that of all extras.
static inline uint32_t body_parameter(struct fact body, uint32_t index) {
    const struct unit_flow *parameter = fact_listed(body, FLOW_PARAMETER, index);
    return fact_node(body, parameter ? parameter->to : body.row->from);
}

static inline struct target_set *call_set(const struct analysis *analysis,
                                          const struct call *call) {
    return &analysis->targets->sets.items[call->set - 1];
}

// In targets.c. Lends those of a list's functions that have no body.
llscope_error *analysis_list_unseen(struct analysis *analysis, uint32_t list, index_array *unseen);

// In constraints.c. Starts the graph, and gives it the rules that the units' facts stand for.
llscope_error *constraints_add(struct analysis *analysis, struct outside outside);
// In library_calls.c. The rules for a call of a function without a body, or of a whole pool.
void library_call(struct analysis *analysis, struct fact call, uint32_t function);
void library_call_pool(struct points_to *graph, struct fact call, enum pool pool);
// Whether a call of it needs no rule at all.
bool library_call_is_inert(const struct analysis *analysis, uint32_t function);

// In pieces.c. Solves the graph, together with the addresses that are cut up and rebuilt.
void pieces_start(struct analysis *analysis);
llscope_error *pieces_solve(struct analysis *analysis);
bool pieces_is_mark(const struct analysis *analysis, uint32_t pointee);
bool pieces_holds_mark(const struct analysis *analysis, uint32_t node);

// In fields.c. Narrows the sets by what a type-safe program can put in each field.
llscope_error *fields_narrow(struct analysis *analysis);

// In callbacks.c.
llscope_error *callbacks_find(struct analysis *analysis);
