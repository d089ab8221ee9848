#include "reader/locality/pipeline.h"

#include "base/slab.h"
#include "base/thread.h"
#include "reader/locality/line_use.h"

#include <string.h>

#define BATCHES_BYTES ((PIPELINE_BATCHES + 1) * sizeof(struct batch))

static struct batch *batch_at(const struct pipeline *pipeline, uint32_t number) {
    return &pipeline->batches[number % PIPELINE_BATCHES];
}

static void begin_batch(struct pipeline *pipeline) {
    struct batch *batch = batch_at(pipeline, pipeline->filled);
    batch->run_count = 0;
    batch->is_long = pipeline->touches > SHORT_RUN_TOUCHES;
    pipeline->filling = batch;
    pipeline->next = batch->touches;
    pipeline->end = batch->touches + BATCH_TOUCHES;
}

llscope_error *pipeline_init(struct pipeline *pipeline) {
    *pipeline =
        (struct pipeline){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    (void)sched_getaffinity(0, sizeof pipeline->processors, &pipeline->processors);
    pipeline->batches = table_allocate(BATCHES_BYTES);
    if (!pipeline->batches)
        return error_no_memory();
    begin_batch(pipeline);
    return NULL;
}

void pipeline_free(struct pipeline *pipeline) {
    if (pipeline->has_worker) {
        pthread_mutex_lock(&pipeline->lock);
        pipeline->stopping = true;
        pthread_cond_broadcast(&pipeline->changed);
        pthread_mutex_unlock(&pipeline->lock);
        pthread_join(pipeline->worker, NULL);
    }
    table_free(pipeline->batches, BATCHES_BYTES);
    for (size_t i = 0; i < TALLY_CACHES; i++)
        table_free(pipeline->caches[i].cache, sizeof(struct tally_cache));
    llscope_error_destroy(pipeline->error);
}

static bool is_same_sink(struct touch_sink a, struct touch_sink b) {
    return a.engine == b.engine && a.by_context == b.by_context && a.fits_cache == b.fits_cache;
}

static void copy_touches(struct batch *to, size_t at, struct touch_run from) {
    memcpy(to->touches + at, from.touches, from.count * sizeof *from.touches);
    if (from.rows)
        memcpy(to->rows + at, from.rows, from.count * sizeof *from.rows);
}

// Threads that allocate take turns after a few touches each, and an engine is quick only with
// many. So this joins the run `first` and the later ones of its engine, and takes those out.
static struct touch_run join_runs(struct pipeline *pipeline, struct batch *batch, uint32_t first) {
    const struct touch_sink sink = batch->runs[first].sink;
    struct touch_run run = {.tallies = sink.tallies, sink.by_context, .is_long = batch->is_long};
    struct batch *joined = &pipeline->batches[PIPELINE_BATCHES];
    for (uint32_t i = first; i < batch->run_count; i++) {
        if (batch->runs[i].sink.engine != sink.engine)
            continue;
        if (!is_same_sink(batch->runs[i].sink, sink))
            break;
        const uint32_t start = i ? batch->runs[i - 1].end : 0;
        const size_t count = batch->runs[i].end - start;
        batch->runs[i].sink.engine = NULL;
        if (i == first) {
            run.touches = batch->touches + start;
            run.rows = sink.by_context ? batch->rows + start : NULL;
            run.count = count;
            continue;
        }
        if (run.touches != joined->touches)
            copy_touches(joined, 0, run);
        copy_touches(joined, run.count,
                     (struct touch_run){batch->touches + start, count,
                                        .rows = run.rows ? batch->rows + start : NULL});
        run.touches = joined->touches;
        run.rows = run.rows ? joined->rows : NULL;
        run.count += count;
    }
    return run;
}

static llscope_error *take_back(struct lent_cache *lent) {
    struct tally *tally = lent->tally;
    if (!tally)
        return NULL;
    tally_cache_empty(lent->cache, tally);
    lent->tally = NULL;
    return tally->failed ? error_no_memory() : NULL;
}

// The run is left without one where that would not pay.
static llscope_error *lend_cache(struct pipeline *pipeline, struct touch_run *run) {
    enum { WARM_BATCHES = 32, IDLE_BATCHES = 256 };
    const uint64_t now = pipeline->batches_since_drain;
    struct lent_cache *idle = NULL;
    for (struct lent_cache *lent = pipeline->caches + TALLY_CACHES; lent-- > pipeline->caches;) {
        if (lent->tally == &run->tallies->touches) {
            lent->last_batch = now;
            run->cache = lent->cache;
            return NULL;
        }
        idle = !lent->tally || now - lent->last_batch > IDLE_BATCHES ? lent : idle;
    }
    if (!idle || now < WARM_BATCHES || run->count < BATCH_TOUCHES / TALLY_CACHES)
        return NULL;
    TRY(take_back(idle));
    if (!idle->cache && !(idle->cache = table_allocate(sizeof *idle->cache)))
        return error_no_memory();
    *idle = (struct lent_cache){idle->cache, &run->tallies->touches, now};
    run->cache = idle->cache;
    return NULL;
}

static llscope_error *measure_batch(struct pipeline *pipeline, struct batch *batch) {
    pipeline->batches_since_drain++;
    for (uint32_t i = 0; i < batch->run_count; i++) {
        const struct touch_sink sink = batch->runs[i].sink;
        if (!sink.engine)
            continue;
        struct touch_run run = join_runs(pipeline, batch, i);
        TRY(sink.fits_cache ? lend_cache(pipeline, &run) : NULL);
        TRY(reuse_measure(sink.engine, run));
    }
    return NULL;
}

// After an error the engines are in no state to go on.
static void measure_next(struct pipeline *pipeline, struct affinity *affinity) {
    struct batch *batch = batch_at(pipeline, pipeline->measured);
    bool failed = pipeline->error;
    int processor = pipeline->filler_processor;
    pthread_mutex_unlock(&pipeline->lock);
    thread_avoid(affinity, processor);
    llscope_error *error = failed ? NULL : measure_batch(pipeline, batch);
    pthread_mutex_lock(&pipeline->lock);
    error_keep_first(&pipeline->error, error);
    pipeline->measured++;
}

// Each side wakes the other only for several batches, since waking costs about as much as one.
static void *work(void *user) {
    struct pipeline *pipeline = user;
    struct affinity affinity = {pipeline->processors};
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping) {
        if (pipeline->filled == pipeline->measured) {
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        measure_next(pipeline, &affinity);
        uint32_t waiting = pipeline->filled - pipeline->measured;
        if (!waiting || waiting == PIPELINE_BATCHES * 3 / 4)
            pthread_cond_broadcast(&pipeline->changed);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

static llscope_error *hand_over(struct pipeline *pipeline, uint32_t most_waiting) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->filler_processor = sched_getcpu();
    if (most_waiting && !pipeline->tried_worker) {
        pipeline->tried_worker = true;
        pipeline->has_worker = CPU_COUNT(&pipeline->processors) > 1 &&
                               thread_start(&pipeline->worker, work, pipeline) == 0;
    }
    if (!pipeline->has_worker || (!most_waiting && pipeline->filled == pipeline->measured)) {
        if (!pipeline->error)
            pipeline->error = measure_batch(pipeline, batch_at(pipeline, pipeline->filled));
    } else if (++pipeline->filled - pipeline->measured == PIPELINE_BATCHES / 8 || !most_waiting) {
        pthread_cond_broadcast(&pipeline->changed);
    }
    while (pipeline->filled - pipeline->measured > most_waiting)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    llscope_error *error = error_copy(pipeline->error);
    pthread_mutex_unlock(&pipeline->lock);
    begin_batch(pipeline);
    return error;
}

uint32_t pipeline_uncommitted(const struct pipeline *pipeline) {
    const struct batch *batch = batch_at(pipeline, pipeline->filled);
    return (uint32_t)(pipeline->next - batch->touches) -
           (batch->run_count ? batch->runs[batch->run_count - 1].end : 0);
}

llscope_error *pipeline_commit(struct pipeline *pipeline, struct touch_sink sink, bool make_room) {
    struct batch *batch = batch_at(pipeline, pipeline->filled);
    uint32_t count = pipeline_uncommitted(pipeline);
    if (!sink.engine) {
        pipeline->next -= count;
    } else if (count) {
        atomic_store_explicit(&pipeline->touches, pipeline->touches + count, memory_order_relaxed);
        if (!batch->run_count || !is_same_sink(batch->runs[batch->run_count - 1].sink, sink))
            batch->runs[batch->run_count++].sink = sink;
        batch->runs[batch->run_count - 1].end = (uint32_t)(pipeline->next - batch->touches);
    }
    return make_room || batch->run_count == BATCH_RUNS ? hand_over(pipeline, PIPELINE_BATCHES - 1)
                                                       : NULL;
}

llscope_error *pipeline_drain(struct pipeline *pipeline) {
    llscope_error *error = hand_over(pipeline, 0);
    for (size_t i = 0; i < TALLY_CACHES; i++)
        error_keep_first(&error, take_back(&pipeline->caches[i]));
    pipeline->batches_since_drain = 0;
    return error;
}
