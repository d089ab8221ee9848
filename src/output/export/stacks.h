// A metric as weighed stacks, for pprof and flame graphs.
#pragma once

#include "output/export/graph.h"

struct stack_frame {
    name_id name, symbol, file; // in the graph's names
    uint32_t line;
    bool inlined; // into the next frame
};

struct stacks {
    struct exporter *exporter;
    // Is called for each stack, which is in `frames`.
    llscope_error *(*take)(struct stacks *stacks, enum metric metric, uint64_t amount);
    void *user;
    struct graph graph;
    ARRAY(struct stack_frame) frames; // innermost first
};

// Set the first three fields. The caller frees the stacks, also after an error.
llscope_error *stacks_load(struct stacks *stacks);
// The amounts of a metric add up to the profile's total.
llscope_error *stacks_walk(struct stacks *stacks, enum metric metric);
void stacks_free(struct stacks *stacks);
