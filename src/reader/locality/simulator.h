// One thread's set-associative caches. Each level evicts the least recently used line of a set, and
// sees only the misses of the level before.
//
// The decoder's thread runs them, since it has less to do than the engine's. It marks the levels
// that a touch missed above the touch's site, so the tally counts them with no more work.
#pragma once

#include "reader/locality/cache_shapes.h"
#include "reader/locality/touch.h"

// A zeroed one has no levels.
struct simulator {
    struct cache_shapes shapes;
    uint64_t *tags[MAX_CACHE_LEVELS]; // set by set, the latest first: 1 + a line, or 0
    uint64_t *latest;                 // in each set of the first level
    bool portable;
};

// After an error it has no levels.
llscope_error *simulator_init(struct simulator *simulator, const struct cache_shapes *shapes,
                              bool portable);
// Leaves it without levels.
void simulator_free(struct simulator *simulator);
void simulator_take(struct simulator *simulator, struct touch *touches, size_t count);
