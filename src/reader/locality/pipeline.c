#include "reader/locality/pipeline.h"

#include "base/thread.h"
#include "reader/locality/line_use.h"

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
    pipeline->batches = aligned_alloc(64, PIPELINE_BATCHES * sizeof *pipeline->batches);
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
    free(pipeline->batches);
    llscope_error_destroy(pipeline->error);
}

static llscope_error *measure_batch(const struct batch *batch) {
    for (uint32_t i = 0, start = 0; i < batch->run_count; start = batch->runs[i++].end) {
        struct touch_sink sink = batch->runs[i].sink;
        TRY(reuse_measure(sink.engine,
                          (struct touch_run){batch->touches + start, batch->runs[i].end - start,
                                             sink.tallies, sink.by_context,
                                             sink.by_context ? batch->rows + start : NULL,
                                             batch->is_long}));
    }
    return NULL;
}

// After an error the engines are in no state to go on.
static void measure_next(struct pipeline *pipeline, struct affinity *affinity) {
    const struct batch *batch = batch_at(pipeline, pipeline->measured);
    bool failed = pipeline->error;
    int processor = pipeline->filler_processor;
    pthread_mutex_unlock(&pipeline->lock);
    thread_avoid(affinity, processor);
    llscope_error *error = failed ? NULL : measure_batch(batch);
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
            pipeline->error = measure_batch(batch_at(pipeline, pipeline->filled));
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
        batch->runs[batch->run_count].sink = sink;
        batch->runs[batch->run_count++].end = (uint32_t)(pipeline->next - batch->touches);
    }
    return make_room || batch->run_count == BATCH_RUNS ? hand_over(pipeline, PIPELINE_BATCHES - 1)
                                                       : NULL;
}

llscope_error *pipeline_drain(struct pipeline *pipeline) {
    return hand_over(pipeline, 0);
}
