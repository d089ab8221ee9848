// Each touch takes the next stamp, and kills the stamp of the line's previous touch. The distance
// is the number of stamps since that one, less the dead among them.
//
// Deaths among the last 64 stamps are bits in a register. Older ones are bits in memory under a
// tree whose nodes hold, for each child, the deaths in the children after it. Two narrow levels
// cover a block of stamps, and the wide levels above hear of a block only once it is closed.
#include "locality/reuse.h"

#include "base/map.h"

#include <string.h>

enum {
    PAGE_LINES = 64,
    CACHED_PAGES = 4096,
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS,
    BLOCK_WORDS = FAN * FAN,
    MAX_LEVELS = 5,
    DEFAULT_MIN_STAMPS = (1 << 18) - 8192,
};

typedef uint16_t narrow_node __attribute__((vector_size(FAN * sizeof(uint16_t)), may_alias));
typedef uint32_t wide_node __attribute__((vector_size(FAN * sizeof(uint32_t)), may_alias));

// A line is its last touch's site over that touch's stamp, and 0 before the first.
typedef uint64_t line_state;

// Bit k of `recent` is stamp now - 1 - k. Its bits move on into `leaving`, which is merged into
// memory as each word fills. So in memory too, later stamps have the lower bits.
struct window {
    uint64_t recent, leaving;
    uint32_t now;
};

typedef void measure_function(struct reuse_engine *, const struct touch *, const struct touch *);

struct reuse_engine {
    uint64_t cached_keys[CACHED_PAGES];
    uintptr_t cached_lines[CACHED_PAGES]; // where line 0 would be, were all lines on that page
    struct tally tally;                   // the caller's, while measuring
    struct window window;
    uint32_t open_block, open_deaths;
    uint64_t *dead;
    narrow_node *by_word, *by_group;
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
    bool failed;
};

HOT uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

HOT uint64_t low_bits(uint64_t bits, uint32_t count) {
    return bits & ((1ULL << count) - 1);
}

// Both add deaths to a child, and return the deaths in the children after it.
HOT uint32_t climb_narrow(narrow_node *level, uint32_t child, uint16_t deaths) {
    static const uint16_t ones[2 * FAN] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t later = ((const uint16_t *)level)[child];
    narrow_node before;
    memcpy(&before, &ones[FAN - child % FAN], sizeof before);
    level[child / FAN] += before * deaths;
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

// Kills a stamp that has left the register, and returns the dead stamps after it.
HOT uint32_t kill_old(struct reuse_engine *engine, struct window window, uint32_t stamp) {
    uint32_t word = stamp / 64;
    uint32_t bit = ~stamp % 64;
    uint64_t bits = engine->dead[word];
    engine->dead[word] = bits | 1ULL << bit;
    uint32_t dead = count_bits(window.recent) +
                    count_bits(low_bits(window.leaving, MIN_OF(window.now - 65 - stamp, 63))) +
                    count_bits(low_bits(bits, bit)) + climb_narrow(engine->by_word, word, 1) +
                    climb_narrow(engine->by_group, word / FAN, 1);
    if (USUALLY(word / BLOCK_WORDS == engine->open_block)) {
        engine->open_deaths++;
        return dead;
    }
    return dead + engine->open_deaths + climb_wide(engine, word / BLOCK_WORDS, 1);
}

HOT void merge_leaving(struct reuse_engine *engine, struct window window) {
    uint32_t word = window.now / 64 - 2;
    uint16_t deaths = (uint16_t)count_bits(window.leaving);
    engine->dead[word] |= window.leaving;
    climb_narrow(engine->by_word, word, deaths);
    climb_narrow(engine->by_group, word / FAN, deaths);
    engine->open_deaths += deaths;
    if (RARELY(word % BLOCK_WORDS == BLOCK_WORDS - 1)) {
        climb_wide(engine, engine->open_block++, engine->open_deaths);
        engine->open_deaths = 0;
    }
}

// These two keep the caller's registers, so that the loop needs none saved.
#define ASIDE __attribute__((noinline, cold, preserve_most)) static

ASIDE void cache_page(struct reuse_engine *engine, uint64_t page) {
    static line_state spare[PAGE_LINES];
    uint64_t *slot = map_slot(&engine->pages, page + 1);
    if (slot && !*slot)
        *slot = KEY(calloc(PAGE_LINES, sizeof(line_state)));
    engine->failed |= !slot || !*slot;
    uintptr_t lines = engine->failed ? KEY(memset(spare, 0, sizeof spare)) : *slot;
    engine->cached_keys[page % CACHED_PAGES] = engine->failed ? UINT64_MAX : page;
    engine->cached_lines[page % CACHED_PAGES] = lines - page * sizeof spare;
}

ASIDE void count_slowly(struct reuse_engine *engine, uint64_t actor, uint64_t history,
                        uint64_t gap) {
    tally_add_slowly(&engine->tally, actor, history, 1, gap);
}

HOT void take_touch(struct reuse_engine *engine, struct window *window, struct touch touch,
                    uint32_t scale) {
    uint64_t page = touch.line / PAGE_LINES;
    if (RARELY(engine->cached_keys[page % CACHED_PAGES] != page))
        cache_page(engine, page);
    line_state *line =
        (line_state *)(engine->cached_lines[page % CACHED_PAGES] + touch.line * sizeof *line);
    line_state last = *line;
    *line = touch.actor << 32 | window->now;
    uint32_t stamp = (uint32_t)last;
    uint64_t gap = window->now - 1 - stamp;
    uint64_t distance = 0;
    if (USUALLY(gap < 64)) {
        distance = (gap - count_bits(low_bits(window->recent, (uint32_t)gap))) * scale;
        window->recent |= 1ULL << gap;
    } else if (USUALLY(stamp)) {
        distance = (gap - kill_old(engine, *window, stamp)) * scale;
        if (stamp < engine->start)
            gap = engine->start_time + (window->now - engine->start) - 1 -
                  engine->times[stamp - engine->first];
    } else {
        distance = 1ULL << (BIN_COLD - 1);
        engine->line_count++;
    }
    uint64_t history = (last ^ stamp) | (distance ? (uint64_t)__builtin_clzll(distance) : 64);
    struct tally_cell *cell = tally_home(&engine->tally, touch.actor, history);
    if (USUALLY(cell->actor == touch.actor) && USUALLY(cell->history == history)) {
        cell->count++;
        cell->sum += gap;
    } else {
        count_slowly(engine, touch.actor, history, gap);
    }
    window->leaving = window->leaving << 1 | window->recent >> 63;
    window->recent <<= 1;
    window->now++;
}

HOT void measure(struct reuse_engine *engine, const struct touch *at, const struct touch *end,
                 uint32_t scale) {
    struct window window = engine->window;
    while (at < end) {
        const struct touch *stop = at + MIN_OF((size_t)(end - at), 64 - window.now % 64);
#pragma nounroll
        for (; at < stop; at++) {
            __builtin_prefetch(at + 64);
            take_touch(engine, &window, *at, scale);
        }
        if (window.now % 64 == 0) {
            merge_leaving(engine, window);
            window.leaving = 0;
        }
    }
    engine->window = window;
}

static void measure_portable(struct reuse_engine *engine, const struct touch *at,
                             const struct touch *end) {
    measure(engine, at, end, engine->options.scale);
}

FOR_AVX2 static void measure_avx2(struct reuse_engine *engine, const struct touch *at,
                                  const struct touch *end) {
    measure(engine, at, end, 1);
}

FOR_AVX2 static void measure_avx2_scaled(struct reuse_engine *engine, const struct touch *at,
                                         const struct touch *end) {
    measure(engine, at, end, engine->options.scale);
}

static llscope_error *keep_times(struct reuse_engine *engine) {
    uint64_t *times = realloc(engine->times, (engine->line_count + 1UL) * sizeof *times);
    if (!times)
        return error_no_memory();
    engine->times = times;
    for (uint32_t word = engine->first / 64; word * 64UL < engine->window.now; word++) {
        for (uint64_t live = ~engine->dead[word]; live;) {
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
        engine->dead[stamp / 64] |= is_dead << ~stamp % 64;
    }
    TRY(keep_times(engine));
    uint32_t words = window.now / 64 + 1;
    SCOPED_FREE uint32_t *dead_later = calloc(words, sizeof *dead_later);
    if (!dead_later)
        return error_no_memory();
    for (uint32_t word = words - 1; word--;)
        dead_later[word] = dead_later[word + 1] + count_bits(engine->dead[word + 1]);
    FOR_MAP (page, &engine->pages) {
        line_state *lines = (line_state *)(uintptr_t)page->value;
        for (size_t i = 0; i < PAGE_LINES; i++) {
            uint32_t stamp = (uint32_t)lines[i];
            if (stamp)
                lines[i] = (lines[i] ^ stamp) |
                           (end - (window.now - stamp) + dead_later[stamp / 64] +
                            count_bits(low_bits(engine->dead[stamp / 64], ~stamp % 64)));
        }
    }
    engine->start_time += window.now - engine->start;
    return NULL;
}

static void free_tree(struct reuse_engine *engine) {
    free(engine->dead);
    free(engine->by_word);
    free(engine->by_group);
    engine->dead = NULL;
    engine->by_word = engine->by_group = NULL;
    while (engine->level_count)
        free(engine->levels[--engine->level_count]);
}

// Leaves `*count` as the number of nodes.
static void *new_level(size_t *count, size_t node_bytes) {
    *count = (*count + FAN - 1) / FAN;
    void *level = aligned_alloc(node_bytes, *count * node_bytes);
    return level ? memset(level, 0, *count * node_bytes) : NULL;
}

static llscope_error *build_tree(struct reuse_engine *engine) {
    size_t count = engine->capacity / 64 + 1;
    engine->dead = calloc(count, sizeof *engine->dead);
    engine->by_word = new_level(&count, sizeof(narrow_node));
    engine->by_group = new_level(&count, sizeof(narrow_node));
    bool built = engine->dead && engine->by_word && engine->by_group;
    while (built && count > 1)
        built = (engine->levels[engine->level_count++] = new_level(&count, sizeof(wide_node)));
    return built ? NULL : error_no_memory();
}

static llscope_error *renumber(struct reuse_engine *engine) {
    // The window starts with dead stamps alone, so that it never holds one whose time was kept.
    uint64_t start = (engine->line_count + 255UL) / 64 * 64;
    if (start > UINT32_MAX / 2)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "a thread touched over two billion lines");
    if (engine->dead)
        TRY(compact_stamps(engine, (uint32_t)start - 64));
    free_tree(engine);
    // Renumbering visits every line of every page, so it waits for many touches of each.
    uint64_t spare = MAX_OF(engine->options.min_stamps, engine->pages.count * PAGE_LINES * 12);
    engine->capacity = (uint32_t)MIN_OF(start + spare, UINT32_MAX - 64);
    engine->start = (uint32_t)start;
    engine->first = engine->start - 64 - engine->line_count;
    engine->window = (struct window){.recent = UINT64_MAX, .now = engine->start};
    engine->open_block = (engine->start / 64 - 1) / BLOCK_WORDS;
    engine->open_deaths = 0;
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
    FOR_MAP (page, &engine->pages)
        free((void *)(uintptr_t)page->value);
    map_free(&engine->pages);
    free_tree(engine);
    free(engine->times);
    free(engine);
}

llscope_error *reuse_measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                             struct tally *tally) {
    if (!tally->capacity && !tally_grow(tally))
        return error_no_memory();
    while (count && !engine->failed && !tally->failed) {
        if (engine->window.now == engine->capacity)
            TRY(renumber(engine));
        size_t part = MIN_OF(count, engine->capacity - engine->window.now);
        engine->tally = *tally;
        engine->measure(engine, touches, touches + part);
        *tally = engine->tally;
        touches += part;
        count -= part;
    }
    return engine->failed || tally->failed ? error_no_memory() : NULL;
}
