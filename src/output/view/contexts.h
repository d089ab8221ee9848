// A profile's contexts with all their costs, for the views and exports that walk them.
#pragma once

#include "output/view/view.h"

enum cost {
    COST_INSTRUCTIONS,
    COST_CALLS,
    COST_MISSES,
    COST_READS,
    COST_WRITES,
    COST_ALLOCATIONS,
    COST_ALLOCATED,
    COST_COUNT,
};

struct cost_kind {
    const char *key; // in JSON
    uint32_t collector;
};

extern const struct cost_kind cost_kinds[COST_COUNT];

struct context_row {
    uint32_t parent, site, function;
    uint32_t location; // of its site
    uint64_t own[COST_COUNT], total[COST_COUNT];
    uint64_t turns; // how many of its calls were recursive
    uint64_t deeper_calls;
    bool in_cycle;
};

// By id, so that a parent comes before its children. Row 0 is the root, and has the sums of all.
typedef ARRAY(struct context_row) context_rows;

// The caller frees the rows, also after an error.
llscope_error *context_rows_load(struct view *view, context_rows *rows);
