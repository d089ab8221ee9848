// Hands touches to their threads' reuse engines, which work on a second processor where there is
// one.
#pragma once

#include "reader/locality/reuse.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { BATCH_TOUCHES = 8192, BATCH_RUNS = 256, PIPELINE_BATCHES = 128 };

// Where a thread's touches go. All of it is the pipeline's until it is drained.
struct touch_sink {
    struct reuse_engine *engine;
    struct thread_tallies *tallies;
    struct context_touches *by_context; // may be NULL
    bool fits_cache;                    // as tally_cache_fits says
};

struct batch {
    struct touch touches[BATCH_TOUCHES];
    uint32_t rows[BATCH_TOUCHES]; // as in a touch_run
    struct {
        struct touch_sink sink;
        uint32_t end;
    } runs[BATCH_RUNS];
    alignas(64) uint32_t run_count;
    bool is_long; // as in a touch_run
};

// A cache takes a megabyte and must be emptied, so a few are lent to the tallies that are busy.
enum { TALLY_CACHES = 8 };

struct lent_cache {
    struct tally_cache *cache;
    struct tally *tally; // NULL while it is not lent
    uint64_t last_batch;
};

struct pipeline {
    struct touch *next, *end; // the room that is left in the batch being filled
    struct batch *filling;
    _Atomic uint64_t touches; // so far
    struct batch *batches;    // a ring, and one more in which runs are joined
    cpu_set_t processors;

    // These belong to whichever thread is measuring.
    struct lent_cache caches[TALLY_CACHES];
    uint64_t batches_since_drain;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    uint32_t filled, measured; // batches
    bool stopping, has_worker, tried_worker;
    int filler_processor;
    pthread_t worker;
    llscope_error *error;
};

// Free it after an error too.
llscope_error *pipeline_init(struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);

// Says whose the touches since the last call are. With `make_room`, a new batch begins.
llscope_error *pipeline_commit(struct pipeline *pipeline, struct touch_sink sink, bool make_room);
// Waits until all that was committed is in the tallies.
llscope_error *pipeline_drain(struct pipeline *pipeline);

uint32_t pipeline_uncommitted(const struct pipeline *pipeline);

static inline uint32_t *pipeline_next_row(const struct pipeline *pipeline) {
    return pipeline->filling->rows + (pipeline->next - pipeline->filling->touches);
}

static inline void pipeline_add(struct pipeline *pipeline, struct touch touch, uint32_t row) {
    *pipeline_next_row(pipeline) = row;
    *pipeline->next++ = touch;
}
