// A metric as weighed stacks, for pprof and flame graphs.
#pragma once

#include "output/export/graph.h"

struct stack_frame {
    name_id name, symbol, file; // in the graph's names
    uint32_t line;
    bool inlined; // into the next frame
};

// A frame, with those that it was inlined into. Stacks share their places, so a format can work on
// each place once, however many stacks have it.
struct stack_place {
    struct stack_frame frame;
    uint32_t outer; // the place of the next frame, or 0
    uint32_t frame_count;
};

struct stacks {
    struct exporter *exporter;
    // Is called for each stack, which is in `path`.
    llscope_error *(*take)(struct stacks *stacks, enum metric metric, uint64_t amount);
    void *user;
    struct graph graph;
    ARRAY(struct stack_place) places; // 0 is none
    struct map code_places;           // by function and location
    struct map label_places;          // by name
    index_array path;                 // of places, innermost first
    uint32_t frame_count;             // of the path
    bool has_cut;                     // some stack
};

// Set the first three fields. The caller frees the stacks, also after an error.
llscope_error *stacks_load(struct stacks *stacks);
// The amounts of a metric add up to the profile's total.
llscope_error *stacks_walk(struct stacks *stacks, enum metric metric);
void stacks_free(struct stacks *stacks);

// For the ways to walk. Only a share above one part in FINEST_SHARE starts a stack of its own.
enum { FINEST_SHARE = 20000, DEEPEST_STACK = 400 };
llscope_error *stacks_find_place(struct stacks *stacks, uint32_t function, uint32_t location,
                                 uint32_t *place);
llscope_error *stacks_push_label(struct stacks *stacks, const char *label);
llscope_error *stacks_push_code(struct stacks *stacks, uint32_t function, uint32_t location);
// Ends a path whose callers are left out.
llscope_error *stacks_push_cut(struct stacks *stacks);
llscope_error *stacks_walk_contexts(struct stacks *stacks, enum metric metric);

static inline void stacks_start(struct stacks *stacks) {
    stacks->path.count = stacks->frame_count = 0;
}

static inline llscope_error *stacks_push(struct stacks *stacks, uint32_t place) {
    stacks->frame_count += stacks->places.items[place].frame_count;
    return PUSH(stacks->path, place);
}
