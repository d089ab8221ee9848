// The simulated caches, the use of lines and the fewest misses, each against a naive way.
#include "check.h"
#include "reader/arch.h"

#include "profile/optimal.h"
#include "reader/locality/line_use.h"
#include "reader/locality/simulator.h"

#include <string.h>

enum { SITES = 5, MOST_LINES = 3000, TOUCHES = 30000 };

// Every line remembers when it was last touched.
struct naive_cache {
    struct cache_shape shape;
    uint64_t times[MOST_LINES];
    bool held[MOST_LINES];
};

static uint64_t spread;

static bool naive_hits(struct naive_cache *cache, uint32_t line, uint64_t now) {
    bool hit = cache->held[line];
    uint32_t held = 0, oldest = line;
    cache->times[line] = now;
    for (uint32_t other = 0; !hit && other < MOST_LINES; other++) {
        if (!cache->held[other] ||
            other * spread % cache->shape.sets != line * spread % cache->shape.sets)
            continue;
        held++;
        oldest = cache->times[other] < cache->times[oldest] ? other : oldest;
    }
    cache->held[oldest] &= hit || held < cache->shape.ways;
    cache->held[line] = true;
    return hit;
}

struct trace {
    struct touch touches[TOUCHES];
    uint32_t lines[TOUCHES];
    uint64_t parts[TOUCHES];
};

static void make_trace(struct trace *trace, uint64_t seed) {
    static const uint32_t working_sets[] = {3, 40, 100, 300, 700, MOST_LINES};
    spread = (const uint64_t[]){1, 3, 16}[seed % 3];
    for (uint32_t i = 0, lines = 0; i < TOUCHES; i++) {
        lines = i % 1000 ? lines : working_sets[pick(&seed, LENGTH(working_sets))];
        uint32_t line = i / 1000 % 2 ? i % lines : pick(&seed, lines);
        uint32_t first = pick(&seed, 64), length = 1 + pick(&seed, MIN_OF(64 - first, 24));
        trace->lines[i] = line;
        trace->parts[i] = ((1ULL << length) - 1) << first;
        trace->touches[i] = (struct touch){touch_place(line * spread, first, length),
                                           .site = 1 + pick(&seed, SITES)};
    }
}

// The run becomes long at the touch `long_from`.
static void measure(const struct trace *trace, struct reuse_options options, uint32_t long_from,
                    struct thread_tallies *tallies) {
    struct reuse_engine *engine = NULL;
    uint64_t seed = 1;
    struct touch marked[900];
    SCOPED(simulator_free) struct simulator simulator = {0};
    OK(options.caches.count ? simulator_init(&simulator, &options.caches, options.portable) : NULL);
    OK(reuse_create(options, &engine));
    for (uint32_t at = 0, count = 0; at < TOUCHES; at += count) {
        count = 1 + pick(&seed, LENGTH(marked));
        count = MIN_OF(count, TOUCHES - at);
        memcpy(marked, trace->touches + at, count * sizeof *marked);
        if (options.caches.count)
            simulator_take(&simulator, marked, count);
        OK(reuse_measure(engine,
                         (struct touch_run){marked, count, tallies, .is_long = at >= long_from}));
    }
    reuse_destroy(engine);
}

static void check_simulator(const struct trace *trace, struct cache_shapes shapes, bool portable) {
    static struct naive_cache levels[MAX_CACHE_LEVELS], whole[MAX_CACHE_LEVELS];
    uint64_t expected[SITES + 1][MAX_CACHE_LEVELS][2] = {0},
                              found[SITES + 1][MAX_CACHE_LEVELS][2] = {0};
    for (uint32_t level = 0; level < shapes.count; level++) {
        struct cache_shape shape = shapes.levels[level];
        levels[level] = (struct naive_cache){shape};
        whole[level] = (struct naive_cache){{1, shape.sets * shape.ways}};
    }
    for (uint32_t i = 0; i < TOUCHES; i++) {
        bool missed = true;
        for (uint32_t level = 0; level < shapes.count; level++) {
            bool would_hit = naive_hits(&whole[level], trace->lines[i], i + 1);
            missed = missed && !naive_hits(&levels[level], trace->lines[i], i + 1);
            expected[trace->touches[i].site][level][0] += missed;
            expected[trace->touches[i].site][level][1] += missed && would_hit;
        }
    }
    struct thread_tallies tallies = {0};
    measure(trace, (struct reuse_options){portable, .caches = shapes}, 0, &tallies);
    FOR_CELLS (cell, &tallies.touches) {
        for (uint32_t level = 0; level < shapes.count; level++) {
            uint64_t misses = tally_missed(cell, level) ? cell->count : 0;
            found[tally_site(cell)][level][0] += misses;
            found[tally_site(cell)][level][1] += tally_fits(cell, &shapes, level) ? misses : 0;
        }
    }
    tallies_apply(&tallies, tally_free);
    assert_memory_equal(found, expected, sizeof found);
}

TEST(simulated_caches_equal_naive_ones) {
    static const char *const shapes[] = {"2K:4,16K:8,64K:16", "12K:12,30K:3", "192:1",
                                         "8K:128,20K:8"};
    static struct trace trace;
    for (uint64_t seed = 0; seed < LENGTH(shapes); seed++) {
        struct cache_shapes parsed;
        OK(cache_shapes_parse(shapes[seed], 64, &parsed));
        make_trace(&trace, seed);
        check_simulator(&trace, parsed, !arch_has_vectors());
        if (!seed)
            check_simulator(&trace, parsed, true);
    }
}

static void check_use(const struct trace *trace, const struct thread_tallies *tallies,
                      unsigned size) {
    static struct naive_cache cache;
    static uint64_t used[MOST_LINES];
    static uint32_t loaders[MOST_LINES];
    uint64_t expected[SITES + 1][2] = {0}, found[SITES + 1][2] = {0};
    cache = (struct naive_cache){{1, 1U << size}};
    for (uint32_t i = 0; i < TOUCHES; i++) {
        uint32_t line = trace->lines[i];
        bool counts = !tallies->has_sampled_uses ||
                      (uint32_t)(line * spread * SAMPLE_MULTIPLIER) < (1ULL << 32) / USE_SAMPLE;
        if (!naive_hits(&cache, line, i + 1)) {
            used[line] = 0;
            expected[loaders[line] = trace->touches[i].site][0] += counts;
        }
        expected[loaders[line]][1] +=
            counts ? (uint64_t)__builtin_popcountll(trace->parts[i] & ~used[line]) : 0;
        used[line] |= trace->parts[i];
    }
    FOR_CELLS (cell, &tallies->uses) {
        if ((uint8_t)cell->history <= size ||
            (tallies->has_sampled_uses && !(cell->history & OF_USE_SAMPLE)))
            continue;
        found[tally_site(cell)][0] += cell->count;
        found[tally_site(cell)][1] += cell->sum;
    }
    CHECK(expected[1][1]);
    assert_memory_equal(found, expected, sizeof found);
}

TEST(the_use_of_lines_equals_that_in_naive_caches) {
    static struct trace trace;
    for (uint64_t seed = 0; seed < 3; seed++) {
        struct thread_tallies tallies = {0};
        make_trace(&trace, seed);
        measure(&trace, (struct reuse_options){seed == 2}, seed ? TOUCHES / 3 : TOUCHES, &tallies);
        assert_int_equal(tallies.has_sampled_uses, seed > 0);
        for (unsigned size = LEAST_USE_SIZE; size < 12; size += 1 + (seed > 0))
            check_use(&trace, &tallies, size);
        tallies_apply(&tallies, tally_free);
    }
}

// Tries every eviction. `held` has a bit for each line.
static uint64_t fewest_misses(const uint8_t *lines, size_t count, uint32_t held, int room) {
    if (!count)
        return 0;
    uint32_t bit = 1U << *lines;
    if (held & bit || __builtin_popcount(held) < room)
        return !(held & bit) + fewest_misses(lines + 1, count - 1, held | bit, room);
    uint64_t best = UINT64_MAX;
    for (uint32_t rest = held; rest; rest &= rest - 1) {
        uint64_t misses = fewest_misses(lines + 1, count - 1, (held ^ (rest & -rest)) | bit, room);
        best = MIN_OF(best, 1 + misses);
    }
    return best;
}

static uint64_t optimal_of(const uint8_t *lines, size_t count, int room) {
    SCOPED(optimal_cache_free) struct optimal_cache cache = {(uint64_t)room};
    for (size_t i = 0; i < count; i++)
        OK(optimal_touch(&cache, lines[i]));
    return cache.misses;
}

TEST(the_fewest_misses_equal_a_search_of_every_policy) {
    uint64_t seed = 7;
    for (int turn = 0; turn < 1500; turn++) {
        uint8_t lines[16];
        int room = 1 + (int)pick(&seed, 4);
        uint32_t different = 2 + pick(&seed, 6);
        for (size_t i = 0; i < LENGTH(lines); i++)
            lines[i] = (uint8_t)pick(&seed, different);
        assert_int_equal(optimal_of(lines, LENGTH(lines), room),
                         fewest_misses(lines, LENGTH(lines), 0, room));
    }
}

// A search cannot reach traces that are long enough for places to be dropped.
TEST(the_fewest_misses_equal_evicting_the_furthest_next_use) {
    static uint8_t lines[4000];
    uint64_t seed = 8;
    for (int room = 2; room < 64; room += 13) {
        for (size_t i = 0; i < LENGTH(lines); i++)
            lines[i] = (uint8_t)(i / 500 % 2 ? i % 70 : pick(&seed, 100));
        size_t next_uses[100] = {0}; // 0 for a line that is not held
        uint64_t misses = 0;
        for (size_t i = 0; i < LENGTH(lines); i++) {
            size_t *furthest = next_uses;
            for (size_t *next = next_uses; next < next_uses + LENGTH(next_uses); next++)
                furthest = *next > *furthest ? next : furthest;
            if (!next_uses[lines[i]] && ++misses > (uint64_t)room)
                *furthest = 0;
            const uint8_t *next = memchr(lines + i + 1, lines[i], LENGTH(lines) - i - 1);
            next_uses[lines[i]] = next ? (size_t)(next - lines) : SIZE_MAX;
        }
        assert_int_equal(optimal_of(lines, LENGTH(lines), room), misses);
    }
}

RUN_TESTS(cmocka_unit_test(simulated_caches_equal_naive_ones),
          cmocka_unit_test(the_use_of_lines_equals_that_in_naive_caches),
          cmocka_unit_test(the_fewest_misses_equal_a_search_of_every_policy),
          cmocka_unit_test(the_fewest_misses_equal_evicting_the_furthest_next_use))
