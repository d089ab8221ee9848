// Which functions each node may hold, where nodes only pass on to others what they hold.
#pragma once

#include "base/array.h"
#include "base/slice.h"

// Why a node may hold more than the functions that it lists.
enum doubt {
    DOUBT_ANY = 1 << 0,     // it may hold anything that the program or unseen code has
    DOUBT_DATA = 1 << 1,    // it holds data, which is a function only where types are not kept
    DOUBT_OUTSIDE = 1 << 2, // unseen code may have put something there
    ALL_DOUBTS = DOUBT_ANY | DOUBT_DATA | DOUBT_OUTSIDE,
};

struct flow_node {
    uint32_t set; // 1 + its index among the sets, or 0 while it is empty
    uint32_t first_edge;
    uint8_t doubts;
    bool waiting;
};

struct flow_edge {
    uint32_t to, next;
    uint8_t doubts; // those that it passes on
};

// Running out of memory sets `failed`, and later calls do nothing. Node 0 holds nothing.
struct function_flow {
    ARRAY(struct flow_node) nodes;
    ARRAY(struct flow_edge) edges;
    ARRAY(uint64_t) sets; // `words` for each, with a bit for each function
    uint32_t words;
    index_array work;
    bool failed;
};

// Functions are numbered from 0.
llscope_error *function_flow_init(struct function_flow *flow, uint32_t nodes, uint32_t functions);
void function_flow_free(struct function_flow *flow);

uint32_t function_flow_node(struct function_flow *flow);
void function_flow_add(struct function_flow *flow, uint32_t node, uint32_t function);
void function_flow_doubt(struct function_flow *flow, uint32_t node, unsigned doubts);
void function_flow_edge(struct function_flow *flow, uint32_t from, uint32_t to, unsigned doubts);
// More may be added afterwards, and solved in turn.
llscope_error *function_flow_solve(struct function_flow *flow);
// The bits of all that it holds, or nothing.
struct slice function_flow_set(const struct function_flow *flow, uint32_t node);
bool function_flow_holds(const struct function_flow *flow, uint32_t node, uint32_t function);
