// Each touch takes the next stamp, and kills the stamp of the line's previous touch. The distance
// is the number of stamps since that one, less the dead among them.
//
// Deaths among the last 64 stamps are bits in a register. Older ones are bits in memory under a
// tree whose nodes hold, for each child, the deaths in the children after it. Two narrow levels
// cover a block of stamps, and the wide levels above hear of a block only once it is closed.
#include "locality/reuse.h"

#include "base/map.h"
#include "base/slab.h"

#include <string.h>

enum {
    PAGE_LINES = 64,
    CACHED_PAGES = 4096,
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS,
    BLOCK_WORDS = FAN * FAN,
    BLOCK_STAMPS = BLOCK_WORDS * 64,
    MAX_LEVELS = 5,
    TOUCHES_AT_ONCE = 256,
    DEFAULT_MIN_STAMPS = (1 << 18) - 8192,
};

typedef uint16_t narrow_node __attribute__((vector_size(FAN * sizeof(uint16_t)), may_alias));
typedef uint32_t wide_node __attribute__((vector_size(FAN * sizeof(uint32_t)), may_alias));

struct block {
    narrow_node by_group, by_word[FAN];
    uint64_t dead[BLOCK_WORDS];
};

// Of its last touch.
struct line {
    uint32_t stamp; // 0: never touched
    uint32_t site;
};

// Bit k of `recent` is stamp now - 1 - k. Its bits move on into `leaving`, which is merged into
// memory as each word fills. So in memory too, later stamps have the lower bits.
struct window {
    uint64_t recent, leaving;
    uint32_t now;
};

typedef void measure_function(struct reuse_engine *, const struct touch *, size_t, struct tally *);

struct reuse_engine {
    uint64_t cached_keys[CACHED_PAGES];
    uintptr_t cached_lines[CACHED_PAGES]; // where line 0 would be, were all lines on that page
    struct window window;
    struct block *blocks, *open; // the wide levels have not heard of the open block yet
    uint32_t open_start, open_deaths;
    wide_node *levels[MAX_LEVELS];
    uint32_t level_count;

    // Renumbering gave the live stamps the numbers from `first` on, and kept their times. From
    // `start` on, stamps count the touches since `start_time`.
    uint32_t first, start;
    uint64_t start_time;
    uint64_t *times;

    uint32_t line_count, capacity;
    struct reuse_options options;
    measure_function *measure;
    struct map pages;
    struct slab slab;
    struct line spare[PAGE_LINES]; // stands in for a page that could not be had
    bool failed;
};

HOT uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

HOT uint64_t low_bits(uint64_t bits, uint32_t count) {
    return bits & ((1ULL << count) - 1);
}

HOT uint64_t *dead_word(const struct reuse_engine *engine, uint32_t word) {
    return &engine->blocks[word / BLOCK_WORDS].dead[word % BLOCK_WORDS];
}

#define ONES(n)                                                                                    \
    {n > 0, n > 1, n > 2,  n > 3,  n > 4,  n > 5,  n > 6, n > 7,                                   \
     n > 8, n > 9, n > 10, n > 11, n > 12, n > 13, n > 14}

// Both add deaths to a child, and return the deaths in the children after it.
HOT uint32_t climb_block(struct block *block, size_t word, uint16_t deaths) {
    static const narrow_node before[FAN] = {
        ONES(0), ONES(1), ONES(2),  ONES(3),  ONES(4),  ONES(5),  ONES(6),  ONES(7),
        ONES(8), ONES(9), ONES(10), ONES(11), ONES(12), ONES(13), ONES(14), ONES(15)};
    uint32_t later =
        ((const uint16_t *)block->by_word)[word] + ((const uint16_t *)&block->by_group)[word / FAN];
    // Finished now, the sum needs one register and not two.
    __asm__ volatile("" : "+r"(later) : : "memory");
    block->by_word[word / FAN] += before[word % FAN] * deaths;
    block->by_group += before[word / FAN] * deaths;
    return later;
}

HOT uint32_t climb_wide(const struct reuse_engine *engine, uint32_t block, uint32_t deaths) {
    static const uint32_t ones[2 * FAN] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U,
                                           ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    uint32_t later = 0;
    for (uint32_t level = 0; level < engine->level_count; level++, block >>= FAN_BITS) {
        later += ((const uint32_t *)engine->levels[level])[block];
        wide_node before;
        memcpy(&before, &ones[FAN - block % FAN], sizeof before);
        engine->levels[level][block / FAN] += before & deaths;
    }
    return later;
}

// Kills a stamp, and returns the dead stamps after it in its block's memory.
HOT uint32_t kill_in_block(struct block *block, size_t stamp) {
    uint64_t bits = block->dead[stamp / 64];
    block->dead[stamp / 64] = bits | 1ULL << ~stamp % 64;
    uint32_t dead = count_bits(bits << stamp % 64);
    __asm__ volatile("" : "+r"(dead) : : "memory");
    return dead + climb_block(block, stamp / 64, 1);
}

HOT void merge_leaving(struct reuse_engine *engine, struct window window) {
    uint32_t word = (window.now / 64 - 2) % BLOCK_WORDS;
    uint16_t deaths = (uint16_t)count_bits(window.leaving);
    engine->open->dead[word] |= window.leaving;
    climb_block(engine->open, word, deaths);
    engine->open_deaths += deaths;
    if (RARELY(word == BLOCK_WORDS - 1)) {
        climb_wide(engine, engine->open_start / BLOCK_STAMPS, engine->open_deaths);
        engine->open++;
        engine->open_start += BLOCK_STAMPS;
        engine->open_deaths = 0;
    }
}

// These two keep the caller's registers, so that the loops need none saved.
#define ASIDE __attribute__((noinline, cold, preserve_most)) static

ASIDE void cache_page(struct reuse_engine *engine, uint64_t page) {
    uint64_t *slot = map_slot(&engine->pages, page + 1);
    if (slot && !*slot)
        *slot = KEY(slab_allocate(&engine->slab, sizeof engine->spare));
    engine->failed |= !slot || !*slot;
    uintptr_t lines = engine->failed ? KEY(engine->spare) : *slot;
    engine->cached_keys[page % CACHED_PAGES] = page;
    engine->cached_lines[page % CACHED_PAGES] = lines - page * sizeof engine->spare;
}

ASIDE void count_slowly(struct tally *tally, uint64_t actor, uint64_t history, uint64_t gap) {
    tally_add_slowly(tally, actor, history, 1, gap);
}

struct reuse {
    uint32_t zeros, last_site; // together, a tally's history
    uint64_t gap;
};

HOT void take_touch(struct reuse_engine *engine, struct window *window, struct touch touch,
                    uint32_t scale, struct reuse *result) {
    uint64_t page = touch.line / PAGE_LINES;
    size_t slot = page % CACHED_PAGES;
    __asm__("" : "+r"(slot));
    if (RARELY(engine->cached_keys[slot] != page))
        cache_page(engine, page);
    struct line *line = (struct line *)(engine->cached_lines[slot] + touch.line * sizeof *line);
    uint32_t stamp = line->stamp;
    result->last_site = line->site;
    *line = (struct line){window->now, touch.site};
    uint64_t gap = window->now - 1 - stamp;
    uint64_t distance = 0;
    result->gap = gap;
    if (USUALLY(gap < 64)) {
        distance = (gap - count_bits(low_bits(window->recent, (uint32_t)gap))) * scale;
        window->recent |= 1ULL << gap;
    } else if (USUALLY(stamp)) {
        distance = gap - count_bits(window->recent) -
                   count_bits(low_bits(window->leaving, (uint32_t)MIN_OF(gap - 64, 63)));
        __asm__ volatile("" : "+r"(distance) : : "memory");
        if (USUALLY(stamp >= engine->open_start)) {
            distance -= kill_in_block(engine->open, stamp - engine->open_start);
            engine->open_deaths++;
        } else {
            distance -= kill_in_block(&engine->blocks[stamp / BLOCK_STAMPS], stamp % BLOCK_STAMPS);
            distance -= engine->open_deaths + climb_wide(engine, stamp / BLOCK_STAMPS, 1);
        }
        distance *= scale;
        if (RARELY(stamp < engine->start))
            result->gap = engine->start_time + (window->now - engine->start) - 1 -
                          engine->times[stamp - engine->first];
    } else {
        distance = 1ULL << (BIN_COLD - 1);
        engine->line_count++;
    }
    result->zeros = distance ? (uint32_t)__builtin_clzll(distance) : 64;
    __asm__("add %0, %0\n adc %1, %1" : "+r"(window->recent), "+r"(window->leaving));
    window->now++;
}

// The tally has room for them all, so its cells do not move.
HOT void count_touches(struct tally *tally, const struct touch *touches,
                       const struct reuse *results, size_t count) {
    const struct tally table = *tally;
    // NOLINTBEGIN(clang-analyzer-core.*): every result has been written
#pragma unroll 4
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&touches[i + TOUCHES_AT_ONCE]);
        uint64_t actor = 0;
        memcpy(&actor, &touches[i].site, sizeof actor);
        uint64_t history = 0;
        memcpy(&history, &results[i], sizeof history);
        struct tally_cell *cell = tally_home(&table, actor, history);
        if (RARELY(cell->actor != actor) || RARELY(cell->history != history)) {
            count_slowly(tally, actor, history, results[i].gap);
            continue;
        }
        cell->count++;
        __asm__("" : "+m"(cell->count)); // keeps the two additions out of vector registers
        cell->sum += results[i].gap;
    }
    // NOLINTEND(clang-analyzer-core.*)
}

// Counting is a loop of its own. A load that often meets an earlier store waits for the addresses
// of all earlier stores, and a cell's address is the last thing known about a touch.
HOT void measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                 struct tally *tally, uint32_t scale) {
    struct reuse results[TOUCHES_AT_ONCE];
    struct window window = engine->window;
    struct reuse *result = results;
    for (const struct touch *at = touches, *end = at + count; at < end;) {
        const struct touch *stop = at + MIN_OF((size_t)(end - at), 64 - window.now % 64);
#pragma nounroll
        for (; at < stop; at++) {
            take_touch(engine, &window, *at, scale, result++);
        }
        if (window.now % 64 == 0) {
            merge_leaving(engine, window);
            window.leaving = 0;
        }
    }
    engine->window = window;
    count_touches(tally, touches, results, count);
}

static void measure_portable(struct reuse_engine *engine, const struct touch *touches, size_t count,
                             struct tally *tally) {
    measure(engine, touches, count, tally, engine->options.scale);
}

FOR_AVX2 static void measure_avx2(struct reuse_engine *engine, const struct touch *touches,
                                  size_t count, struct tally *tally) {
    measure(engine, touches, count, tally, 1);
}

FOR_AVX2 static void measure_avx2_scaled(struct reuse_engine *engine, const struct touch *touches,
                                         size_t count, struct tally *tally) {
    measure(engine, touches, count, tally, engine->options.scale);
}

static llscope_error *keep_times(struct reuse_engine *engine) {
    uint64_t *times = realloc(engine->times, (engine->line_count + 1UL) * sizeof *times);
    if (!times)
        return error_no_memory();
    engine->times = times;
    for (uint32_t word = engine->first / 64; word * 64UL < engine->window.now; word++) {
        for (uint64_t live = ~*dead_word(engine, word); live;) {
            uint32_t place = (uint32_t)__builtin_clzll(live);
            uint32_t stamp = word * 64 + place;
            live ^= 1ULL << (63 - place);
            if (stamp >= engine->first && stamp < engine->window.now)
                *times++ = stamp < engine->start ? engine->times[stamp - engine->first]
                                                 : engine->start_time + (stamp - engine->start);
        }
    }
    return NULL;
}

// Gives the live stamps consecutive numbers that end at `end`.
static llscope_error *compact_stamps(struct reuse_engine *engine, uint32_t end) {
    struct window window = engine->window;
    for (uint32_t age = 0; age < 128; age++) {
        uint32_t stamp = window.now - 1 - age;
        uint64_t is_dead = (age < 64 ? window.recent : window.leaving) >> age % 64 & 1;
        *dead_word(engine, stamp / 64) |= is_dead << ~stamp % 64;
    }
    TRY(keep_times(engine));
    uint32_t words = window.now / 64 + 1;
    SCOPED_FREE uint32_t *dead_later = calloc(words, sizeof *dead_later);
    if (!dead_later)
        return error_no_memory();
    for (uint32_t word = words - 1; word--;)
        dead_later[word] = dead_later[word + 1] + count_bits(*dead_word(engine, word + 1));
    FOR_EACH (part, engine->slab.parts) {
        struct line *line = part->start;
        const void *last =
            part == &LAST(engine->slab.parts) ? engine->slab.next : (char *)line + part->size;
        for (; line != last; line++)
            if (line->stamp)
                line->stamp =
                    end - (window.now - line->stamp) + dead_later[line->stamp / 64] +
                    count_bits(low_bits(*dead_word(engine, line->stamp / 64), ~line->stamp % 64));
    }
    engine->start_time += window.now - engine->start;
    return NULL;
}

static size_t block_count(const struct reuse_engine *engine) {
    return engine->capacity / BLOCK_STAMPS + 1;
}

static void free_tree(struct reuse_engine *engine) {
    table_free(engine->blocks, block_count(engine) * sizeof *engine->blocks);
    engine->blocks = NULL;
    while (engine->level_count)
        free(engine->levels[--engine->level_count]);
}

static llscope_error *build_tree(struct reuse_engine *engine) {
    size_t count = block_count(engine);
    if (!(engine->blocks = table_allocate(count * sizeof *engine->blocks)))
        return error_no_memory();
    while (count > 1) {
        count = (count + FAN - 1) / FAN;
        wide_node *level = aligned_alloc(sizeof *level, count * sizeof *level);
        if (!level)
            return error_no_memory();
        engine->levels[engine->level_count++] = memset(level, 0, count * sizeof *level);
    }
    engine->open_start = (engine->start - 64) / BLOCK_STAMPS * BLOCK_STAMPS;
    engine->open = &engine->blocks[engine->open_start / BLOCK_STAMPS];
    engine->open_deaths = 0;
    return NULL;
}

static llscope_error *renumber(struct reuse_engine *engine) {
    // The window starts with dead stamps alone, so that it never holds one whose time was kept.
    uint64_t start = (engine->line_count + 255UL) / 64 * 64;
    if (start > UINT32_MAX / 2)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "a thread touched over two billion lines");
    if (engine->blocks)
        TRY(compact_stamps(engine, (uint32_t)start - 64));
    free_tree(engine);
    // Renumbering visits every line of every page, so it waits for many touches of each.
    uint64_t spare = MAX_OF(engine->options.min_stamps, engine->pages.count * PAGE_LINES * 24);
    engine->capacity = (uint32_t)MIN_OF(start + spare, UINT32_MAX - 64);
    engine->start = (uint32_t)start;
    engine->first = engine->start - 64 - engine->line_count;
    engine->window = (struct window){.recent = UINT64_MAX, .now = engine->start};
    return build_tree(engine);
}

llscope_error *reuse_create(struct reuse_options options, struct reuse_engine **engine) {
    struct reuse_engine *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    options.scale = options.scale ? options.scale : 1;
    options.min_stamps = options.min_stamps ? options.min_stamps : DEFAULT_MIN_STAMPS;
    made->options = options;
    made->measure = options.portable || !has_avx2() ? measure_portable
                    : options.scale == 1            ? measure_avx2
                                                    : measure_avx2_scaled;
    // Every other key of zero is in a place that page 0 cannot have.
    made->cached_keys[0] = UINT64_MAX;
    *engine = made;
    return NULL;
}

void reuse_destroy(struct reuse_engine *engine) {
    if (!engine)
        return;
    slab_free(&engine->slab);
    map_free(&engine->pages);
    free_tree(engine);
    free(engine->times);
    free(engine);
}

llscope_error *reuse_measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                             struct tally *tally) {
    while (count && !engine->failed && tally_reserve(tally, TOUCHES_AT_ONCE)) {
        if (engine->window.now == engine->capacity)
            TRY(renumber(engine));
        size_t part = MIN_OF(MIN_OF(count, TOUCHES_AT_ONCE), engine->capacity - engine->window.now);
        engine->measure(engine, touches, part, tally);
        touches += part;
        count -= part;
    }
    return engine->failed || tally->failed ? error_no_memory() : NULL;
}
