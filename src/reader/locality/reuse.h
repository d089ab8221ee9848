// Exact reuse distance for one thread's touches of cache lines. engine.h explains how.
#pragma once

#include "reader/locality/context_touches.h"
#include "reader/locality/tally.h"

struct touch {
    uint64_t line;
    uint32_t owner, site; // together, a tally's actor
};

struct reuse_options {
    bool portable;       // even where the machine has vector instructions
    uint32_t scale;      // each distance is multiplied by this; 0: 1
    uint32_t min_stamps; // stamps are renumbered after at least this many touches; 0: the fastest
};

// Touches, and where they are counted.
struct touch_run {
    const struct touch *touches;
    size_t count;
    struct tally *tally;
    // Without contexts these are NULL.
    struct context_touches *by_context;
    const uint32_t *rows; // for each touch, where its context's reads or writes start
};

struct reuse_engine;

llscope_error *reuse_create(struct reuse_options options, struct reuse_engine **engine);
void reuse_destroy(struct reuse_engine *engine);
llscope_error *reuse_measure(struct reuse_engine *engine, struct touch_run run);
