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

// For the ways to walk. Only a share above one part in FINEST_SHARE starts a stack of its own.
enum { FINEST_SHARE = 20000, DEEPEST_STACK = 400 };
llscope_error *stacks_push_label(struct stacks *stacks, const char *label);
llscope_error *stacks_push_place(struct stacks *stacks, uint32_t function, uint32_t location);
llscope_error *stacks_walk_contexts(struct stacks *stacks, enum metric metric);
