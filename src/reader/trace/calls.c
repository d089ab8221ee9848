// From a thread's steps to its stored calls and returns.
#include "reader/trace/tracer.h"

enum { LONGEST_PLAIN_CHAIN = 8, PLAIN_WORDS_AT_ONCE = 512 };

static inline uint32_t *recent_edge(struct tracer *tracer, uint32_t counter, uint64_t target) {
    return &tracer->recent_edges[(target + counter) * TRIE_MULTIPLIER >> (64 - RECENT_EDGE_BITS)];
}

static uint32_t find_edge(void *user, uint32_t counter, uint64_t target, bool resumed) {
    const struct traced_thread *thread = user;
    struct tracer *tracer = thread->tracer;
    uint32_t edge = edge_table_find(
        &tracer->edges, (struct traced_edge){counter, resumed, target, 0, thread->process});
    if (!edge && counter <= MAX_COUNTERS)
        tracer_fail(tracer, error_no_memory());
    if (target)
        *recent_edge(tracer, counter, target) = edge;
    return edge;
}

// 0 unless it is quick to tell.
static inline uint32_t known_edge(const struct traced_thread *thread, uint32_t counter,
                                  uint64_t target) {
    uint32_t id = *recent_edge(thread->tracer, counter, target);
    const struct traced_edge *edge = &thread->tracer->edges.edges.items[id];
    return edge->target == target && edge->counter == counter && !edge->as_of &&
                   edge->process == thread->process
               ? id
               : 0;
}

static void add_call(void *user, enum event_kind kind, uint32_t flags, uint32_t edge) {
    struct traced_thread *thread = user;
    if (tracer_make_room(thread, thread->stack.count + (kind == TRACED_RETURN)))
        encoder_add_call(&thread->encoder, kind, flags, edge, thread->ticks);
}

// A signal handler can come between reserving the words and reading the clock.
static inline void take_clock(struct traced_thread *thread, uint64_t clock) {
    thread->ticks = MAX_OF(thread->ticks, clock - thread->tracer->first_tick);
}

// The part of a thread that the usual steps change. Each of these takes its step as nesting_take
// would, or else changes nothing and returns false.
struct plain {
    uint8_t *codes;
    struct open_call *top;
    uint32_t count, timed;
};

static inline bool take_plain_call(struct plain *plain, uint64_t step, uint32_t edge, bool tail) {
    struct open_call *caller = plain->top;
    uint32_t position = caller->position ? caller->position : (uint32_t)step;
    if (!edge || position != (uint32_t)step || (tail && caller->tail_calls >= LONGEST_PLAIN_CHAIN))
        return false;
    caller->position = position;
    *++plain->top = (struct open_call){0, step_counter(step), edge, tail ? TRACED_TAIL : 0U,
                                       tail ? (caller->tail_calls + 1U) % 16 : 0U};
    plain->codes = put_number(plain->codes, (uint64_t)edge << EDGE_SHIFT | plain->timed |
                                                (tail ? CODE_TAIL_CALL : CODE_CALL));
    plain->count++;
    return true;
}

static inline bool take_plain_return(struct plain *plain, const struct open_call *bottom,
                                     uint64_t step) {
    struct open_call *call = plain->top;
    if (call->tail_calls) {
        if (call->tail_calls > LONGEST_PLAIN_CHAIN || call - bottom < call->tail_calls)
            return false;
        call -= call->tail_calls;
    }
    if (call == bottom || call[-1].position != (uint32_t)step || call->position == (uint32_t)step ||
        call->counter != step_counter(step))
        return false;
#pragma nounroll
    for (; plain->top != call; plain->top--, plain->count++, plain->timed = 0)
        *plain->codes++ = (uint8_t)(1 << EDGE_SHIFT | CODE_RETURN | plain->timed);
    *plain->codes++ = (uint8_t)(CODE_RETURN | plain->timed);
    plain->top--;
    plain->count++;
    return true;
}

#define CODE_OF(marks, kind) (STEP_MARK | (marks) | (kind))

// Returns the next step, or NULL when this one is not plain.
__attribute__((always_inline)) static inline uint64_t *
take_plain_step(struct traced_thread *thread, struct plain *plain, index_array edges, uint64_t *at,
                uint64_t step) {
    const struct open_call *bottom = thread->stack.items;
    uint32_t code = (uint32_t)(step >> 32) & ~(STEP_TAKEN - (1U << STEP_BITS));
    uint32_t counter = step_counter(step);
    if (code == CODE_OF(0, STEP_RETURN))
        return take_plain_return(plain, bottom, step) ? at + 1 : NULL;
    __asm__ volatile(""); // keeps the tests in this order, and out of a jump table
    if (code == CODE_OF(0, STEP_CALL) && counter < edges.count)
        return take_plain_call(plain, step, edges.items[counter], false) ? at + 1 : NULL;
    __asm__ volatile("");
    if (code == CODE_OF(0, STEP_TAIL_CALL) && counter < edges.count)
        return take_plain_call(plain, step, edges.items[counter], true) ? at + 1 : NULL;
    if (code == CODE_OF(STEP_LONG, STEP_CALL) || code == CODE_OF(STEP_LONG, STEP_TAIL_CALL))
        return take_plain_call(plain, step, known_edge(thread, counter, at[1]),
                               step_kind(step) == STEP_TAIL_CALL)
                   ? at + 2
                   : NULL;
    return NULL;
}

// Most steps are a call from the innermost function, or its return. This takes those with
// everything in registers. The stack and the encoder must have room for all before `end`.
static uint64_t *take_plain_steps(struct traced_thread *thread, uint64_t *at, const uint64_t *end,
                                  uint32_t limit) {
    struct encoder *encoder = &thread->encoder;
    const index_array edges = thread->tracer->edges.by_counter;
    struct plain plain = {encoder->ends[COLUMN_CODES], &LAST(thread->stack)};
    for (uint64_t *next = NULL; at < end; at = next) {
        __builtin_prefetch(at + 64);
        uint64_t step = __atomic_load_n(at, __ATOMIC_ACQUIRE);
        plain.timed = 0;
        if (step >> 32 != CLOCK_STEP) {
            if (!(next = take_plain_step(thread, &plain, edges, at, step)))
                break;
            continue;
        }
        if (at + 2 >= end || !ticket_before((uint32_t)step, limit))
            break;
        take_clock(thread, at[1]);
        at += 2;
        plain.timed = CODE_TIMED;
        if (!(next = take_plain_step(thread, &plain, edges, at,
                                     __atomic_load_n(at, __ATOMIC_ACQUIRE))))
            break;
        encoder_put(encoder, COLUMN_TIMES, thread->ticks - encoder->ticks);
        encoder->ticks = thread->ticks;
    }
    thread->stack.count = (uint32_t)(plain.top + 1 - thread->stack.items);
    encoder->ends[COLUMN_CODES] = plain.codes;
    encoder->count += plain.count;
    encoder->room -= plain.count;
    return at;
}

// A word makes one event, or a few where it ends a chain of tail calls.
static size_t plain_room(struct traced_thread *thread) {
    size_t words = MIN_OF(thread->encoder.room / (1 + LONGEST_PLAIN_CHAIN), PLAIN_WORDS_AT_ONCE);
    if (!thread->stack.count || thread->ticks != thread->encoder.ticks ||
        !thread->tracer->edges.edges.count)
        return 0;
    if (thread->stack.count + words > thread->stack.capacity)
        tracer_fail(thread->tracer, array_reserve(&thread->stack, sizeof *thread->stack.items,
                                                  thread->stack.count + words));
    return thread->tracer->stopped ? 0 : words;
}

uint64_t *tracer_take_steps(struct traced_thread *thread, uint64_t *at, const uint64_t *end,
                            uint32_t limit, bool ignored) {
    struct tracer *tracer = thread->tracer;
    const struct nesting_sink sink = {thread, find_edge, add_call};
    while (at < end) {
        size_t room = ignored ? 0 : plain_room(thread);
        if (room)
            // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): `at + 1` is never NULL
            at = take_plain_steps(thread, at, MIN_OF(end, at + room), limit);
        uint64_t step = at < end ? __atomic_load_n(at, __ATOMIC_ACQUIRE) : 0;
        bool is_clock = step >> 32 == CLOCK_STEP;
        if (!is_step(step) || (is_clock && !ticket_before((uint32_t)step, limit)))
            break;
        if (is_clock)
            take_clock(thread, at[1]);
        else if (!ignored && !tracer->stopped && tracer->calls)
            tracer_fail(tracer, nesting_take(&thread->stack, &sink, step,
                                             step_words(step) > 1 ? at[1] : 0));
        at += step_words(step);
        // A clock is reserved together with the step that it times, which may so lie past the end
        // of the chunk.
        if (is_clock && step_kind(__atomic_load_n(at, __ATOMIC_ACQUIRE)) != STEP_CLOCK)
            end = MAX_OF(end, at + 1);
    }
    return at;
}

void tracer_end_thread(struct traced_thread *thread) {
    nesting_end(&thread->stack, &(struct nesting_sink){thread, find_edge, add_call});
}
