// One thread's set-associative caches. Each level evicts the least recently used line of a set, and
// sees only the misses of the level before. What it finds goes into each touch's history, so the
// tally counts it with no more work.
#pragma once

#include "reader/locality/reuse.h"

// A zeroed one has no levels.
struct simulator {
    struct cache_shapes shapes;
    uint64_t *tags[MAX_CACHE_LEVELS]; // set by set, the latest first: 1 + a line, or 0
    uint64_t *latest;                 // in each set of the first level
};

struct results;

// Free it after an error too.
llscope_error *simulator_init(struct simulator *simulator, const struct cache_shapes *shapes);
void simulator_free(struct simulator *simulator);
// For up to TOUCHES_AT_ONCE, whose distances are known.
void simulator_take(struct simulator *simulator, const struct touch *touches, size_t count,
                    struct results *results, bool portable);
