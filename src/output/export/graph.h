// The observed call graph with its costs.
//
// Own costs and call counts are exact. With contexts, so are costs with callees. Without them, a
// function's total is shared among its callers as their calls are, which is an estimate.
#pragma once

#include "output/export/export.h"

// Function 0 is all code without recording.
struct graph_function {
    name_id name, symbol, file;
    uint32_t line;
    uint64_t own[METRIC_COUNT], total[METRIC_COUNT];
    uint32_t first_call, call_count;     // in `edges`
    uint32_t first_caller, caller_count; // in `callers`
    uint64_t entries;                    // by those callers
};

struct graph_location {
    name_id name, file;
    uint32_t line, inlined_at;
};

struct graph_edge {
    uint32_t caller, callee, location;
    bool indirect;
    bool recursive; // it closes a cycle, so the callee's total is already counted above it
    uint64_t count;
    uint64_t share[METRIC_COUNT];
};

struct graph_cost {
    uint32_t function, location;
    enum metric metric;
    uint64_t amount;
};

struct graph {
    struct names names;
    ARRAY(struct graph_function) functions;
    ARRAY(struct graph_location) locations;
    ARRAY(struct graph_edge) edges; // by caller, busiest first
    index_array callers;            // the edges that are not recursive, by callee, busiest first
    ARRAY(struct graph_cost) costs; // by function and location
    context_rows contexts;          // empty without them
    uint64_t sums[METRIC_COUNT];
};

// Loads the exporter's counted metrics. The caller frees the graph, also after an error.
llscope_error *graph_load(struct graph *graph, struct exporter *exporter);
void graph_free(struct graph *graph);

static inline uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole) {
    return (uint64_t)((unsigned __int128)amount * part / MAX_OF(whole, 1));
}
