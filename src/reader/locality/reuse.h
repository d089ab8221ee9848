// Exact reuse distance for one thread's touches of cache lines. engine.h explains how.
#pragma once

#include "reader/locality/cache_shapes.h"
#include "reader/locality/context_touches.h"
#include "reader/locality/tally_cache.h"
#include "reader/locality/touch.h"

// The results of one thread. When lines are sampled, `accesses` has every access and no objects.
// Otherwise it has those that are not a single whole touch. line_use.h explains the rest.
struct thread_tallies {
    struct tally touches, accesses, uses, strides;
    bool has_sampled_uses;
};

// Calls tally_pack or tally_free on each.
static inline void tallies_apply(struct thread_tallies *tallies, void (*apply)(struct tally *)) {
    apply(&tallies->touches);
    apply(&tallies->accesses);
    apply(&tallies->uses);
    apply(&tallies->strides);
}

struct reuse_options {
    bool portable;       // even where the machine has vector instructions
    uint32_t scale;      // each distance is multiplied by this; 0: 1
    uint32_t min_stamps; // stamps are renumbered after at least this many touches; 0: the fastest
    struct cache_shapes caches; // that are simulated
};

// Touches, and where they are counted.
struct touch_run {
    const struct touch *touches;
    size_t count;
    struct thread_tallies *tallies;
    // Without contexts these are NULL.
    struct context_touches *by_context;
    const uint32_t *rows;      // for each touch, where its context's reads or writes start
    bool is_long;              // the whole run is, by now
    struct tally_cache *cache; // of the tally of touches; may be NULL
};

struct reuse_engine;

llscope_error *reuse_create(struct reuse_options options, struct reuse_engine **engine);
void reuse_destroy(struct reuse_engine *engine);
llscope_error *reuse_measure(struct reuse_engine *engine, struct touch_run run);
