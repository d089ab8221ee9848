// One thread's touches, counted by everything that a view may ask about, so that each touch
// costs one look-up.
#pragma once

#include "locality/reuse.h"

// A touch's context is its object, and this bit when it is the whole of a fixed-size access.
enum { CONTEXT_WHOLE = 1, CONTEXT_SHIFT = 1 };

// Cells in this bin count accesses that are not CONTEXT_WHOLE, and their `sum` is bytes.
enum { BIN_ACCESS = 64 };

struct tally_cell {
    uint64_t sites; // from << 32 | to; 0 in an empty cell
    uint64_t kind;  // bin << 32 | context
    uint64_t count;
    uint64_t sum; // of gaps
};

// A zeroed tally is empty.
struct tally {
    struct tally_cell *cells;
    size_t count, capacity;
};

llscope_error *tally_touches(struct tally *tally, const struct touch *touches,
                             const struct reuse *results, size_t count);
llscope_error *tally_access(struct tally *tally, uint32_t site, uint32_t context, uint64_t bytes);
void tally_free(struct tally *tally);
