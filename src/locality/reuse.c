// Each touch takes the next stamp, and kills the stamp of the line's previous touch. The distance
// is the number of stamps since that one, less the dead among them.
//
// Deaths among the last 64 stamps are bits in a register. Older ones are bits in memory under a
// tree whose nodes hold, for each child, the deaths in the children after it.
#include "locality/reuse.h"

#include "base/map.h"

#include <string.h>

enum {
    PAGE_LINES = 64,
    CACHED_PAGES = 2048,
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS,
    MAX_LEVELS = 7,
    DEFAULT_MIN_STAMPS = 1 << 18,
};

typedef uint32_t counts __attribute__((vector_size(FAN * sizeof(uint32_t))));

struct line {
    uint64_t time;
    uint32_t stamp; // 0: never touched
    uint32_t site;
};

struct cached_page {
    uint64_t key;
    struct line *lines;
};

// Bit k of `recent` is stamp now - 1 - k. Its bits move on into `leaving`, which is merged into
// memory as each word fills. So in memory too, later stamps have the lower bits.
struct window {
    uint64_t recent, leaving;
    uint32_t now;
};

typedef void measure_function(struct reuse_engine *, struct line *const *, const struct touch *,
                              size_t, struct reuse *);

struct reuse_engine {
    measure_function *measure;
    struct window window;
    uint64_t time;
    uint32_t line_count, capacity, min_stamps, level_count;
    uint64_t *dead;
    counts *levels[MAX_LEVELS];
    struct map pages;
    struct cached_page cache[CACHED_PAGES];
};

#define INLINE static inline __attribute__((always_inline))

INLINE uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

INLINE uint64_t low_bits(uint64_t bits, uint32_t count) {
    return bits & ((1ULL << count) - 1);
}

// Adds deaths to a word's ancestors, and returns the deaths in all later words.
INLINE uint32_t climb(const struct reuse_engine *engine, uint32_t word, uint32_t deaths) {
    static const uint32_t ones[2 * FAN] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U,
                                           ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    uint32_t later = 0;
    for (uint32_t level = 0; level < engine->level_count; level++, word >>= FAN_BITS) {
        counts *node = &engine->levels[level][word >> FAN_BITS];
        later += ((const uint32_t *)engine->levels[level])[word];
        counts before;
        memcpy(&before, &ones[FAN - word % FAN], sizeof before);
        *node += before & deaths;
    }
    return later;
}

INLINE uint32_t old_distance(const struct reuse_engine *engine, struct window window,
                             uint32_t stamp) {
    uint32_t age = window.now - 1 - stamp;
    uint64_t *word = &engine->dead[stamp / 64];
    uint32_t bit = ~stamp % 64;
    uint32_t dead = count_bits(window.recent) +
                    count_bits(low_bits(window.leaving, MIN_OF(age - 64, 63))) +
                    count_bits(low_bits(*word, bit)) + climb(engine, stamp / 64, 1);
    *word |= 1ULL << bit;
    return age - dead;
}

INLINE void measure(struct reuse_engine *engine, struct line *const *lines,
                    const struct touch *touches, size_t count, struct reuse *results) {
    struct window window = engine->window;
    uint64_t time = engine->time;
    for (size_t i = 0; i < count; i++) {
        struct line last = *lines[i];
        *lines[i] = (struct line){time + 1, window.now, touches[i].site};
        uint32_t age = window.now - 1 - last.stamp;
        uint64_t distance = 1ULL << (BIN_COLD - 1);
        if (__builtin_expect(age < 64, true)) {
            distance = age - count_bits(low_bits(window.recent, age));
            window.recent |= 1ULL << age;
        } else if (last.stamp) {
            distance = old_distance(engine, window, last.stamp);
        } else {
            engine->line_count++;
        }
        uint32_t bin = 63 - (uint32_t)__builtin_clzll(distance * 2 + 1);
        results[i] = (struct reuse){time - last.time, last.site, bin};
        time++;
        window.leaving = window.leaving << 1 | window.recent >> 63;
        window.recent <<= 1;
        if (__builtin_expect(++window.now % 64 == 0, false)) {
            engine->dead[window.now / 64 - 2] |= window.leaving;
            climb(engine, window.now / 64 - 2, count_bits(window.leaving));
            window.leaving = 0;
        }
    }
    engine->window = window;
    engine->time = time;
}

static void measure_portable(struct reuse_engine *engine, struct line *const *lines,
                             const struct touch *touches, size_t count, struct reuse *results) {
    measure(engine, lines, touches, count, results);
}

__attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt"))) static void
measure_avx2(struct reuse_engine *engine, struct line *const *lines, const struct touch *touches,
             size_t count, struct reuse *results) {
    measure(engine, lines, touches, count, results);
}

bool reuse_path_works(enum reuse_path path) {
    return path != REUSE_AVX2 || (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"));
}

// Gives the live stamps consecutive numbers that end at `end`.
static llscope_error *compact_stamps(struct reuse_engine *engine, uint32_t end) {
    struct window window = engine->window;
    for (uint32_t age = 0; age < 128; age++) {
        uint32_t stamp = window.now - 1 - age;
        uint64_t is_dead = (age < 64 ? window.recent : window.leaving) >> age % 64 & 1;
        engine->dead[stamp / 64] |= is_dead << ~stamp % 64;
    }
    uint32_t words = window.now / 64 + 1;
    SCOPED_FREE uint32_t *dead_later = calloc(words, sizeof *dead_later);
    if (!dead_later)
        return error_no_memory();
    for (uint32_t word = words - 1; word--;)
        dead_later[word] = dead_later[word + 1] + count_bits(engine->dead[word + 1]);
    FOR_MAP (page, &engine->pages) {
        struct line *lines = (struct line *)(uintptr_t)page->value;
        for (size_t i = 0; i < PAGE_LINES; i++) {
            uint32_t stamp = lines[i].stamp;
            if (stamp)
                lines[i].stamp = end - (window.now - stamp) + dead_later[stamp / 64] +
                                 count_bits(low_bits(engine->dead[stamp / 64], ~stamp % 64));
        }
    }
    return NULL;
}

static void free_tree(struct reuse_engine *engine) {
    free(engine->dead);
    engine->dead = NULL;
    while (engine->level_count)
        free(engine->levels[--engine->level_count]);
}

static llscope_error *renumber(struct reuse_engine *engine) {
    // Stamp 0 must be older than the window.
    uint64_t start = (engine->line_count + 255UL) / 64 * 64;
    // Renumbering visits every line of every page, so it waits for several touches of each.
    uint64_t spare = MAX_OF(engine->min_stamps, engine->pages.count * PAGE_LINES * 8);
    uint64_t capacity = MIN_OF(start + spare + REUSE_BATCH, UINT32_MAX - 64);
    if (start + 2UL * REUSE_BATCH > UINT32_MAX / 2)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "a thread touched over two billion lines");
    if (engine->dead)
        TRY(compact_stamps(engine, (uint32_t)start));
    free_tree(engine);
    engine->window = (struct window){.now = (uint32_t)start};
    engine->capacity = (uint32_t)capacity;
    size_t children = capacity / 64 + 1;
    engine->dead = calloc(children, sizeof *engine->dead);
    if (!engine->dead)
        return error_no_memory();
    while (children > 1) {
        children = (children + FAN - 1) / FAN;
        counts *level = aligned_alloc(sizeof *level, children * sizeof *level);
        if (!level)
            return error_no_memory();
        engine->levels[engine->level_count++] = memset(level, 0, children * sizeof *level);
    }
    return NULL;
}

llscope_error *reuse_create(enum reuse_path path, uint32_t min_stamps,
                            struct reuse_engine **engine) {
    struct reuse_engine *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    bool vectors = path != REUSE_PORTABLE && reuse_path_works(REUSE_AVX2);
    made->measure = vectors ? measure_avx2 : measure_portable;
    made->min_stamps = min_stamps ? min_stamps : DEFAULT_MIN_STAMPS - 8192;
    *engine = made;
    return NULL;
}

void reuse_destroy(struct reuse_engine *engine) {
    if (!engine)
        return;
    FOR_MAP (page, &engine->pages)
        free((void *)(uintptr_t)page->value);
    map_free(&engine->pages);
    free_tree(engine);
    free(engine);
}

__attribute__((noinline)) static bool cache_page(struct reuse_engine *engine, uint64_t key,
                                                 struct cached_page *cached) {
    uint64_t *slot = map_slot(&engine->pages, key);
    if (slot && !*slot)
        *slot = KEY(calloc(PAGE_LINES, sizeof(struct line)));
    if (!slot || !*slot)
        return false;
    *cached = (struct cached_page){key, (struct line *)(uintptr_t)*slot};
    return true;
}

llscope_error *reuse_measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                             struct reuse *results) {
    if (engine->window.now + count >= engine->capacity)
        TRY(renumber(engine));
    // Finding the lines first lets their cache misses overlap.
    struct line *lines[REUSE_BATCH];
    for (size_t i = 0; i < count; i++) {
        uint64_t key = touches[i].line / PAGE_LINES + 1;
        struct cached_page *page = &engine->cache[key % CACHED_PAGES];
        if (__builtin_expect(page->key != key, false) && !cache_page(engine, key, page))
            return error_no_memory();
        lines[i] = &page->lines[touches[i].line % PAGE_LINES];
        __builtin_prefetch(lines[i], 1);
    }
    engine->measure(engine, lines, touches, count, results);
    return NULL;
}
