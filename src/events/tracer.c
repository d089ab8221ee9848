#include "events/tracer.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <unistd.h>

// What SQLite adds to a block, so that the limit holds for the profile too.
enum { ROW_BYTES = 64, SMALLEST_BLOCK = 32, LONGEST_PLAIN_CHAIN = 8 };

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

llscope_error *edge_table_retire(struct edge_table *table, uint64_t start, uint64_t end,
                                 uint64_t epoch) {
    SCOPED_MAP struct map before = table->by_target;
    table->by_target = (struct map){0};
    FOR_MAP (entry, &before) {
        struct traced_edge *edge = &table->edges.items[entry->value];
        if (!edge->as_of && edge->target >= start && edge->target < end)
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
    tracer->first_tick = __builtin_ia32_rdtsc();
    return tracer_enable(tracer, calls, memory);
}

llscope_error *tracer_enable(struct tracer *tracer, bool calls, bool memory) {
    if ((calls || memory) && tracer->file < 0)
        TRY(file_temporary(&tracer->file, NULL));
    tracer->calls |= calls;
    tracer->memory |= memory;
    return NULL;
}

void tracer_free(struct tracer *tracer) {
    close_descriptor(&tracer->file);
    edge_table_free(&tracer->edges);
    array_free(&tracer->blocks);
    array_free(&tracer->ends);
    map_free(&tracer->end_places);
    compressor_free(&tracer->compressor);
    text_free(&tracer->packed);
    llscope_error_destroy(tracer->error);
}

uint64_t tracer_tick_femtoseconds(const struct tracer *tracer) {
    double nanoseconds = (double)(clock_ns() - tracer->first_ns);
    return (uint64_t)(1e6 * nanoseconds / (double)(__builtin_ia32_rdtsc() - tracer->first_tick));
}

static void fail(struct tracer *tracer, llscope_error *error) {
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
    if (!map_get(&tracer->end_places, thread->number + 1UL)) {
        TRY(PUSH(tracer->ends, {thread->number}));
        TRY(map_put(&tracer->end_places, thread->number + 1UL, tracer->ends.count));
    }
    struct trace_end *end =
        &tracer->ends.items[map_get(&tracer->end_places, thread->number + 1UL) - 1];
    TRY(PUSH(tracer->blocks, {thread->number, count, end->seq, tracer->used, size}));
    *end = (struct trace_end){thread->number, depth, end->seq + count, thread->ticks};
    tracer->used += size;
    return NULL;
}

void tracer_flush(struct traced_thread *thread) {
    if (thread->encoder.count && !thread->tracer->stopped)
        fail(thread->tracer, store_block(thread, thread->stack.count));
}

// `depth` is that before the event. A small limit gets small blocks, so that most of it is used.
static bool make_room(struct traced_thread *thread, uint32_t depth) {
    struct tracer *tracer = thread->tracer;
    struct encoder *encoder = &thread->encoder;
    if (encoder->room || tracer->stopped)
        return !tracer->stopped;
    if (encoder->count >= MIN_OF(MAX_OF(tracer->limit / 32, SMALLEST_BLOCK), BLOCK_EVENTS))
        fail(tracer, store_block(thread, depth));
    if (!tracer->stopped)
        fail(tracer, encoder_grow(encoder));
    return !tracer->stopped;
}

void tracer_add_memory(struct traced_thread *thread, const struct event *event) {
    if (make_room(thread, thread->stack.count))
        encoder_add_memory(&thread->encoder, event);
}

static uint32_t find_edge(void *user, uint32_t counter, uint64_t target, bool resumed) {
    const struct traced_thread *thread = user;
    struct tracer *tracer = thread->tracer;
    uint32_t edge = edge_table_find(
        &tracer->edges, (struct traced_edge){counter, resumed, target, 0, thread->process});
    if (!edge && counter <= MAX_COUNTERS)
        fail(tracer, error_no_memory());
    return edge;
}

static void add_call(void *user, enum event_kind kind, uint32_t flags, uint32_t edge) {
    struct traced_thread *thread = user;
    if (make_room(thread, thread->stack.count + (kind == TRACED_RETURN)))
        encoder_add_call(&thread->encoder, kind, flags, edge, thread->ticks);
}

static inline bool is_ready(const uint64_t *at, uint32_t tag, uint32_t limit) {
    uint64_t header = __atomic_load_n(at, __ATOMIC_ACQUIRE);
    return header >> 32 == tag && ticket_before((uint32_t)header, limit) &&
           __atomic_load_n(&at[tag % 256], __ATOMIC_ACQUIRE);
}

// The part of a thread that the usual events change.
struct plain {
    struct encoder encoder;
    struct open_call *bottom, *top, *last_place;
};

static inline bool take_plain_call(struct plain *plain, uint64_t step, uint32_t edge,
                                   uint64_t now) {
    struct open_call *caller = plain->top;
    bool tail = step_kind(step) == STEP_TAIL_CALL;
    if (!edge || caller == plain->last_place || caller->tail_calls >= LONGEST_PLAIN_CHAIN ||
        (caller->position != (uint32_t)step && caller->position))
        return false;
    caller->position = (uint32_t)step;
    *++plain->top =
        (struct open_call){0, step_counter(step), edge, tail ? TRACED_TAIL : 0U,
                           tail ? (caller->tail_calls + 1U) % (2 * LONGEST_PLAIN_CHAIN) : 0U};
    encoder_add_call(&plain->encoder, TRACED_CALL, plain->top->flags, edge, now);
    return true;
}

static inline bool take_plain_return(struct plain *plain, uint64_t step, uint64_t now) {
    uint32_t chain = plain->top->tail_calls;
    if (chain >= LONGEST_PLAIN_CHAIN || plain->top - plain->bottom <= chain)
        return false;
    struct open_call *call = plain->top - chain;
    if (call[-1].position != (uint32_t)step || call->position == (uint32_t)step ||
        (call->counter != step_counter(step) && step_kind(step) == STEP_RETURN))
        return false;
    while (chain--)
        encoder_add_call(&plain->encoder, TRACED_RETURN, TRACED_FILLED, 0, now);
    encoder_add_call(&plain->encoder, TRACED_RETURN, 0, 0, now);
    plain->top = call - 1;
    return true;
}

// Most events are a call from the innermost function, or its return. This takes those as
// nesting_take would, with everything in registers.
static uint64_t *take_plain_calls(struct traced_thread *thread, uint64_t *at, const uint64_t *end,
                                  uint32_t limit) {
    if (!thread->stack.count)
        return at;
    struct tracer *tracer = thread->tracer;
    const index_array edges = tracer->edges.by_counter;
    struct plain plain = {thread->encoder, thread->stack.items, &LAST(thread->stack),
                          thread->stack.items + thread->stack.capacity - 1};
    uint64_t ticks = thread->ticks;
    while (at < end && plain.encoder.room > LONGEST_PLAIN_CHAIN) {
        __builtin_prefetch(at + 128);
        bool direct = is_ready(at, CALL_TAG, limit);
        if (!direct && !is_ready(at, INDIRECT_CALL_TAG, limit))
            break;
        uint64_t step = at[1];
        uint32_t counter = step_counter(step);
        uint64_t *next = at + 1 + (direct ? CALL_WORDS : EVENT_WORDS);
        uint64_t now = MAX_OF(ticks, next[-1] - tracer->first_tick);
        bool taken = false;
        if (step_kind(step) == STEP_RETURN || step_kind(step) == STEP_JOIN)
            taken = take_plain_return(&plain, step, now);
        else if (step_kind(step) <= STEP_TAIL_CALL && counter < edges.count)
            taken = take_plain_call(
                &plain, step,
                direct ? edges.items[counter]
                       : edge_table_find(&tracer->edges, (struct traced_edge){counter, false, at[2],
                                                                              0, thread->process}),
                now);
        if (!taken)
            break;
        ticks = now;
        at = next;
    }
    thread->stack.count = (uint32_t)(plain.top + 1 - plain.bottom);
    thread->encoder = plain.encoder;
    thread->ticks = ticks;
    return at;
}

uint64_t *tracer_take_calls(struct traced_thread *thread, uint64_t *at, const uint64_t *end,
                            uint32_t limit) {
    struct tracer *tracer = thread->tracer;
    const struct nesting_sink sink = {thread, find_edge, add_call};
    while ((at = take_plain_calls(thread, at, end, limit)) < end) {
        bool direct = is_ready(at, CALL_TAG, limit);
        if (!direct && !is_ready(at, INDIRECT_CALL_TAG, limit))
            break;
        size_t words = direct ? CALL_WORDS : EVENT_WORDS;
        // A signal handler can come between reading the clock and taking a place.
        thread->ticks = MAX_OF(thread->ticks, at[words] - tracer->first_tick);
        if (!tracer->stopped)
            fail(tracer, nesting_take(&thread->stack, &sink, at[1], direct ? 0 : at[2]));
        at += 1 + words;
    }
    return at;
}

void tracer_end_thread(struct traced_thread *thread) {
    nesting_end(&thread->stack, &(struct nesting_sink){thread, find_edge, add_call});
}

void traced_thread_free(struct traced_thread *thread) {
    encoder_free(&thread->encoder);
    array_free(&thread->stack);
}
