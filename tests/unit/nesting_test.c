// A simulated thread, whose true calls and returns are known, against what its steps are read as.
#include "check.h"

#include "reader/trace/tracer.h"

#include <unistd.h>

enum { COUNTERS = 40, MAX_DEPTH = 30 };

struct simulation {
    uint64_t seed, clock;
    ARRAY(uint64_t) words;
    event_list truth; // an edge here is a counter
    uint32_t open_calls;
    enum call_step last_step;
    int landing; // the depth that a jump is leaving to, or -1
};

static void step(struct simulation *run, enum call_step kind, uint32_t counter, int depth) {
    uint64_t position = 1000 - (uint64_t)depth;
    bool indirect = kind <= STEP_TAIL_CALL && counter % 5 == 0;
    uint64_t elapsed = run->words.count ? pick(&run->seed, 3) * 100UL : 1;
    run->clock += elapsed;
    if (elapsed || pick(&run->seed, 4) == 0) {
        OK(PUSH(run->words, (uint64_t)CLOCK_STEP << 32));
        OK(PUSH(run->words, run->clock));
    }
    uint64_t marks = STEP_MARK | (indirect ? STEP_LONG : 0U);
    OK(PUSH(run->words, (marks | counter << STEP_BITS | kind) << 32 | position));
    if (indirect)
        OK(PUSH(run->words, 4096 + pick(&run->seed, 3)));
    run->last_step = kind;
}

static void called(struct simulation *run, uint32_t counter, uint32_t flags) {
    OK(PUSH(run->truth, {TRACED_CALL, flags, .edge = counter, .ticks = run->clock}));
    run->open_calls++;
}

static void returned(struct simulation *run, uint32_t open_calls, bool seen) {
    while (run->open_calls > open_calls) {
        bool filled = --run->open_calls > open_calls || !seen;
        OK(PUSH(run->truth, {TRACED_RETURN, filled ? TRACED_FILLED : 0U, .ticks = run->clock}));
    }
}

static void run_function(struct simulation *run, int depth);

static void call_back(struct simulation *run, int depth) {
    uint32_t open_calls = run->open_calls;
    uint32_t counter = 1 + pick(&run->seed, COUNTERS);
    step(run, STEP_ENTER, counter, depth);
    called(run, counter, 0);
    run_function(run, depth);
    if (run->landing >= 0)
        return;
    step(run, STEP_EXIT, counter, depth);
    returned(run, open_calls + 1, false);
    returned(run, open_calls, true);
}

static void run_function(struct simulation *run, int depth) {
    uint32_t open_calls = run->open_calls;
    for (uint32_t calls = depth < MAX_DEPTH ? pick(&run->seed, 3) : 0; calls--;) {
        uint32_t counter = 1 + pick(&run->seed, COUNTERS);
        uint32_t choice = pick(&run->seed, 20);
        step(run, STEP_CALL, counter, depth);
        called(run, counter, 0);
        if (choice == 0)
            run->landing = (int)pick(&run->seed, (uint64_t)depth + 1);
        else
            (choice < 4 ? call_back : run_function)(run, depth + 1);
        if (run->landing >= 0 && run->landing != depth)
            return;
        step(run,
             run->landing >= 0 ? STEP_LAND
             : choice % 2      ? STEP_RETURN
                               : STEP_JOIN,
             counter, depth);
        returned(run, open_calls, run->landing < 0);
        run->landing = -1;
    }
    // The function's own frame must be the innermost with its position until it has returned.
    if (LAST(run->truth).kind == TRACED_CALL && !(LAST(run->truth).flags & TRACED_TAIL) &&
        run->last_step != STEP_ENTER && pick(&run->seed, 3) == 0) {
        uint32_t counter = 1 + pick(&run->seed, COUNTERS);
        step(run, STEP_TAIL_CALL, counter, depth);
        called(run, counter, TRACED_TAIL);
        run_function(run, depth);
    }
}

static void check_blocks(const struct tracer *tracer, const event_list *truth) {
    SCOPED_ARRAY event_list events = {0};
    static char bytes[1 << 20];
    uint64_t seq = 0;
    FOR_EACH (block, tracer->blocks) {
        CHECK(pread(tracer->file, bytes, block->size, (off_t)block->offset) ==
              (ssize_t)block->size);
        OK(events_decode(bytes, block->size, block->first_seq, block->count, &events));
        FOR_EACH (event, events) {
            CHECK(event->seq == seq && seq < truth->count);
            const struct event *true_event = &truth->items[seq++];
            assert_int_equal(event->kind, true_event->kind);
            assert_int_equal(event->flags, true_event->flags);
            assert_int_equal(event->ticks, true_event->ticks);
            assert_int_equal(tracer->edges.edges.items[event->edge].counter, true_event->edge);
        }
    }
    assert_int_equal(seq, truth->count);
}

TEST(steps_are_read_as_the_calls_that_made_them) {
    struct simulation run = {.seed = 7, .clock = 1, .landing = -1};
    while (run.truth.count < 200000)
        call_back(&run, 0);
    SCOPED(tracer_free) struct tracer tracer;
    OK(tracer_init(&tracer, true, false, 1 << 30));
    tracer.first_tick = 0;
    SCOPED(traced_thread_free) struct traced_thread thread = {&tracer};
    uint64_t *end = run.words.items + run.words.count;
    for (uint64_t *at = run.words.items; at < end;) {
        uint64_t *stop = at + 1 + pick(&run.seed, 5000);
        at = tracer_take_steps(&thread, at, MIN_OF(stop, end), 1, false);
    }
    tracer_flush(&thread);
    OK(tracer.error);
    check_blocks(&tracer, &run.truth);
    array_free(&run.words);
    array_free(&run.truth);
}

RUN_TESTS(cmocka_unit_test(steps_are_read_as_the_calls_that_made_them))
