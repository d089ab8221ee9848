// Each context's touches, over all threads. To have the context in a thread's tally instead would
// multiply its cells.
#pragma once

#include "format/reuse_bins.h"

#include <stdint.h>

// The last bin is for cold touches, and for the distances that no cache holds.
enum { FEW_BINS = 32, CONTEXT_ROWS = 1 << 19 };

struct few_bins {
    uint64_t touches[FEW_BINS];
};

// A touch adds to the word whose index is its distance's leading zeros, wrapped around.
struct context_touches {
    uint64_t reads[FEW_BINS], writes[FEW_BINS];
};

// Where a context's reads start among the words of all rows.
static inline uint32_t context_row(uint32_t context) {
    return context % CONTEXT_ROWS * (uint32_t)(sizeof(struct context_touches) / sizeof(uint64_t));
}

static inline uint32_t context_of_row(uint32_t row) {
    return row / (uint32_t)(sizeof(struct context_touches) / sizeof(uint64_t));
}

static inline uint32_t word_of_bin(uint32_t bin) {
    return (64 - bin) % FEW_BINS;
}
