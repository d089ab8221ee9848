// Threads that take turns in the pipeline and share its caches, against a list of lines for each.
#include "check.h"

#include "reader/locality/engine.h"
#include "reader/locality/pipeline.h"

#include <string.h>

enum { THREADS = TALLY_CACHES + 3, LINES = 300, ACTORS = 40, BINS = 11, FITTING_LINES = 6 };

struct amounts {
    uint64_t count, gaps;
};

struct naive_thread {
    struct last_touch {
        uint64_t line, time;
        uint32_t actor;
    } lines[LINES];
    uint32_t line_count;
    uint64_t time;
    // By actor, the last touch's actor, bin, and whether it fits. The last bin is the cold one.
    struct amounts expected[ACTORS][ACTORS][BINS][2];
    uint64_t by_row[FEW_BINS];

    struct reuse_engine *engine;
    struct thread_tallies tallies;
};

// They reach the highest bits that a cached cell has room for.
static struct touch touch_of(uint32_t actor, uint64_t line) {
    const uint32_t site = (1 << KEY_SITE_BITS) - 1 - actor * 50021;
    return (struct touch){line, (1 << KEY_OWNER_BITS) - 1 - actor * 100003,
                          site + actor % 16 * SITE_MISSED};
}

static uint32_t actor_of(uint32_t site) {
    return ((1 << KEY_SITE_BITS) - 1 - site) / 50021;
}

static void touch_naively(struct naive_thread *thread, uint32_t actor, uint64_t line) {
    uint32_t distance = 0;
    while (distance < thread->line_count && thread->lines[distance].line != line)
        distance++;
    if (distance < thread->line_count) {
        const struct last_touch last = thread->lines[distance];
        const uint32_t bin = distance ? 32 - (uint32_t)__builtin_clz(distance) : 0;
        struct amounts *cell = &thread->expected[actor][last.actor][bin][distance < FITTING_LINES];
        cell->count++;
        cell->gaps += thread->time - last.time - 1;
        thread->by_row[word_of_bin(bin)]++;
    } else {
        thread->expected[actor][0][BINS - 1][0].count++;
        thread->by_row[word_of_bin(BIN_COLD)]++;
        thread->line_count++;
    }
    memmove(thread->lines + 1, thread->lines, distance * sizeof *thread->lines);
    thread->lines[0] = (struct last_touch){line, thread->time++, actor};
}

static void compare(const struct naive_thread *thread, const struct context_touches *context) {
    uint64_t total = 0;
    FOR_CELLS (cell, &thread->tallies.touches) {
        const uint32_t actor = actor_of(tally_site(cell));
        const bool is_cold = tally_bin(cell) == BIN_COLD;
        const uint32_t last = is_cold ? 0 : actor_of(tally_last_site(cell));
        CHECK(actor < ACTORS && last < ACTORS && (is_cold || tally_bin(cell) < BINS));
        assert_int_equal(cell->actor, ACTOR(touch_of(actor, 0).owner, touch_of(actor, 0).site));
        const struct amounts expected =
            thread->expected[actor][last][is_cold ? BINS - 1 : tally_bin(cell)]
                            [(bool)(cell->history & HISTORY_FITS)];
        assert_int_equal(cell->count, expected.count);
        assert_int_equal(is_cold ? 0 : cell->sum, expected.gaps);
        total += cell->count;
    }
    assert_int_equal(total, thread->time);
    assert_memory_equal(context->reads, thread->by_row, sizeof thread->by_row);
}

// Each thread is a context of its own. The busy threads change, so caches change hands.
TEST(interleaved_threads_equal_naive_stacks) {
    SCOPED_FREE struct naive_thread *threads = calloc(THREADS, sizeof *threads);
    SCOPED_FREE struct context_touches *contexts = calloc(THREADS, sizeof *contexts);
    CHECK(threads && contexts);
    SCOPED(pipeline_free) struct pipeline pipeline;
    OK(pipeline_init(&pipeline));
    struct reuse_options options = {.caches = {{{1, FITTING_LINES}}, .count = 1}};
    for (size_t i = 0; i < THREADS; i++)
        OK(reuse_create(options, &threads[i].engine));
    uint64_t seed = 7;
    for (uint32_t turn = 1; turn <= 33000; turn++) {
        const uint32_t index = (turn / 2500 + pick(&seed, 2)) % THREADS;
        // With one actor and one line, a count wraps around.
        const bool is_dull = index == 2;
        const uint32_t lines = is_dull ? 1 : pick(&seed, 30) ? 12 : LINES;
        for (uint32_t left = pick(&seed, 300); left--;) {
            const uint32_t actor = is_dull ? 5 : pick(&seed, ACTORS);
            const uint64_t line = pick(&seed, lines);
            pipeline_add(&pipeline, touch_of(actor, line), context_row(index));
            touch_naively(&threads[index], actor, line);
        }
        OK(pipeline_commit(&pipeline,
                           (struct touch_sink){threads[index].engine, &threads[index].tallies,
                                               contexts, .fits_cache = turn % 500 != 0},
                           pipeline.end - pipeline.next < 300));
        if (turn != 30000 && turn != 33000)
            continue;
        OK(pipeline_drain(&pipeline));
        for (size_t i = 0; i < THREADS; i++)
            compare(&threads[i], &contexts[i]);
    }
    CHECK(pipeline.caches[TALLY_CACHES - 1].cache);
    for (size_t i = 0; i < THREADS; i++) {
        reuse_destroy(threads[i].engine);
        tallies_apply(&threads[i].tallies, tally_free);
    }
}

// The engine is told that its first line was touched much longer ago than a test could wait.
TEST(a_gap_may_have_more_than_32_bits) {
    enum { TOUCHES = 64 * 200, RETURN = TOUCHES - 70 };
    static struct touch touches[TOUCHES];
    for (size_t i = 0; i < TOUCHES; i++)
        touches[i] = i % RETURN ? (struct touch){2, .site = 2} : (struct touch){1, .site = 1};
    for (int portable = 0; portable <= 1; portable++) {
        SCOPED_FREE struct tally_cache *cache = calloc(1, sizeof *cache);
        struct thread_tallies tallies = {0};
        struct reuse_engine *engine = NULL;
        OK(reuse_create((struct reuse_options){portable, .min_stamps = 64}, &engine));
        OK(reuse_measure(engine,
                         (struct touch_run){touches, TOUCHES / 2, &tallies, .cache = cache}));
        CHECK(cache && engine->times && engine->times[0] == 0);
        engine->times[0] -= 5ULL << 32;
        OK(reuse_measure(engine, (struct touch_run){touches + TOUCHES / 2, TOUCHES / 2, &tallies,
                                                    .cache = cache}));
        tally_cache_empty(cache, &tallies.touches);
        uint64_t count = 0;
        uint64_t gap = 0;
        FOR_CELLS (cell, &tallies.touches) {
            count += cell->count;
            gap += tally_last_site(cell) == 1 ? cell->sum : 0;
        }
        assert_int_equal(count, TOUCHES);
        assert_int_equal(gap, (5ULL << 32) + RETURN - 1);
        reuse_destroy(engine);
        tallies_apply(&tallies, tally_free);
    }
}

RUN_TESTS(cmocka_unit_test(interleaved_threads_equal_naive_stacks),
          cmocka_unit_test(a_gap_may_have_more_than_32_bits))
