#include "reader/trace/tracer.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <unistd.h>

// What SQLite adds to a block, so that the limit holds for the profile too.
enum { ROW_BYTES = 64, SMALLEST_BLOCK = 32 };

uint32_t edge_table_find(struct edge_table *table, struct traced_edge edge) {
    if (edge.counter > MAX_COUNTERS || EXTEND(table->edges, 1) ||
        EXTEND(table->by_counter, edge.counter + 1UL))
        return 0;
    if (!edge.target && !edge.resumed) {
        uint32_t *known = &table->by_counter.items[edge.counter];
        if (!*known && !PUSH(table->edges, edge))
            *known = table->edges.count - 1;
        return *known;
    }
    // Where two edges hash alike, the later one takes the next key.
    for (uint64_t key =
             edge.target ^ (uint64_t)edge.counter << 42 ^ (edge.as_of + edge.process) << 20;
         ; key++) {
        uint64_t *known = map_slot(&table->by_target, key | 1ULL << 63);
        if (!known || (!*known && PUSH(table->edges, edge)))
            return 0;
        *known = *known ? *known : table->edges.count - 1;
        const struct traced_edge *found = &table->edges.items[*known];
        if (found->counter == edge.counter && found->target == edge.target &&
            found->as_of == edge.as_of && found->process == edge.process)
            return (uint32_t)*known;
    }
}

llscope_error *edge_table_retire(struct edge_table *table, const struct images *images,
                                 const struct image *image, uint64_t epoch) {
    SCOPED_MAP struct map before = table->by_target;
    table->by_target = (struct map){0};
    FOR_MAP (entry, &before) {
        struct traced_edge *edge = &table->edges.items[entry->value];
        if (!edge->as_of && image_is_of(images, image, edge->process) &&
            edge->target >= image->start && edge->target < image->end)
            edge->as_of = epoch + 1;
        else
            TRY(map_put(&table->by_target, entry->key, entry->value));
    }
    return NULL;
}

void edge_table_free(struct edge_table *table) {
    array_free(&table->edges);
    array_free(&table->by_counter);
    map_free(&table->by_target);
}

llscope_error *tracer_init(struct tracer *tracer, bool calls, bool memory, uint64_t limit) {
    *tracer = (struct tracer){.file = -1, .limit = limit};
    tracer->first_ns = clock_ns();
    tracer->first_tick = arch_ticks();
    return tracer_enable(tracer, calls, memory);
}

llscope_error *tracer_enable(struct tracer *tracer, bool calls, bool memory) {
    if ((calls || memory) && tracer->file < 0)
        TRY(file_temporary(&tracer->file));
    tracer->calls |= calls;
    tracer->memory |= memory;
    return NULL;
}

void tracer_free(struct tracer *tracer) {
    close_descriptor(&tracer->file);
    edge_table_free(&tracer->edges);
    array_free(&tracer->blocks);
    array_free(&tracer->ends);
    map_free(&tracer->end_indexes);
    compressor_free(&tracer->compressor);
    text_free(&tracer->packed);
    llscope_error_destroy(tracer->error);
}

uint64_t tracer_tick_femtoseconds(const struct tracer *tracer) {
    double nanoseconds = (double)(clock_ns() - tracer->first_ns);
    return (uint64_t)(1e6 * nanoseconds / (double)(arch_ticks() - tracer->first_tick));
}

void tracer_fail(struct tracer *tracer, llscope_error *error) {
    tracer->stopped |= error != NULL;
    if (error)
        error_keep_first(&tracer->error, error);
}

static llscope_error *store_block(struct traced_thread *thread, uint32_t depth) {
    struct tracer *tracer = thread->tracer;
    uint32_t count = thread->encoder.count;
    TRY(encoder_finish(&thread->encoder, &tracer->compressor, &tracer->packed));
    size_t size = tracer->packed.length;
    uint64_t rows = tracer->blocks.count + 2UL * (tracer->ends.count + 1);
    tracer->stopped = tracer->used + size + rows * ROW_BYTES > tracer->limit;
    if (!tracer->stopped && !file_write_all(tracer->file, tracer->packed.bytes, size)) {
        tracer->write_error = errno;
        tracer->stopped = true;
    }
    if (tracer->stopped)
        return NULL;
    // A signal handler may run after its thread's last destructor, and is then read apart from it.
    if (!map_get(&tracer->end_indexes, thread->number + 1UL)) {
        TRY(PUSH(tracer->ends, {thread->number}));
        TRY(map_put(&tracer->end_indexes, thread->number + 1UL, tracer->ends.count));
    }
    struct trace_end *end =
        &tracer->ends.items[map_get(&tracer->end_indexes, thread->number + 1UL) - 1];
    TRY(PUSH(tracer->blocks, {thread->number, count, end->seq, tracer->used, size}));
    *end = (struct trace_end){thread->number, depth, end->seq + count, thread->ticks};
    tracer->used += size;
    return NULL;
}

void tracer_flush(struct traced_thread *thread) {
    if (thread->encoder.count && !thread->tracer->stopped)
        tracer_fail(thread->tracer, store_block(thread, thread->stack.count));
}

// A small limit gets small blocks, so that most of it is used.
bool tracer_make_room(struct traced_thread *thread, uint32_t depth) {
    struct tracer *tracer = thread->tracer;
    struct encoder *encoder = &thread->encoder;
    if (encoder->room || tracer->stopped)
        return !tracer->stopped;
    if (encoder->count >= MIN_OF(MAX_OF(tracer->limit / 32, SMALLEST_BLOCK), BLOCK_EVENTS))
        tracer_fail(tracer, store_block(thread, depth));
    if (!tracer->stopped)
        tracer_fail(tracer, encoder_grow(encoder));
    return !tracer->stopped;
}

void tracer_add_memory(struct traced_thread *thread, const struct event *event) {
    if (tracer_make_room(thread, thread->stack.count))
        encoder_add_memory(&thread->encoder, event);
}

void traced_thread_free(struct traced_thread *thread) {
    encoder_free(&thread->encoder);
    call_stack_free(&thread->stack);
}
