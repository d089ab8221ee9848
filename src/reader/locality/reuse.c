// An engine's life, and the renumbering of its stamps when they run out.
#include "reader/arch.h"
#include "reader/locality/engine.h"

#include <string.h>

enum { DEFAULT_MIN_STAMPS = (1 << 19) - 8192 };

static uint64_t *dead_word(const struct reuse_engine *engine, uint32_t word) {
    return &engine->blocks[word / BLOCK_WORDS].dead[word % BLOCK_WORDS];
}

static llscope_error *keep_times(struct reuse_engine *engine) {
    uint64_t *times = realloc(engine->times, (engine->line_count + 1UL) * sizeof *times);
    if (!times)
        return error_no_memory();
    engine->times = times;
    for (uint32_t word = engine->first / 64; word * 64UL < engine->now; word++) {
        for (uint64_t live = ~*dead_word(engine, word); live; live &= live - 1) {
            uint32_t stamp = word * 64 + (uint32_t)__builtin_ctzll(live);
            if (stamp >= engine->first && stamp < engine->now)
                *times++ = stamp < engine->start ? engine->times[stamp - engine->first]
                                                 : engine->start_time + (stamp - engine->start);
        }
    }
    return NULL;
}

// Gives the live stamps consecutive numbers that end at `end`.
static llscope_error *compact_stamps(struct reuse_engine *engine, uint32_t end) {
    const uint32_t now = engine->now;
    for (uint32_t i = 0; i < RECENT_WORDS; i++)
        *dead_word(engine, (now - RECENT_BEHIND) / 64 + i) = engine->recent[i];
    TRY(keep_times(engine));
    uint32_t words = now / 64 + 1;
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
                line->stamp = end - (now - line->stamp) + dead_later[line->stamp / 64] +
                              count_bits(*dead_word(engine, line->stamp / 64) >> line->stamp % 64);
    }
    engine->start_time += now - engine->start;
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
    engine->open_start = (engine->start - RECENT_BEHIND) / BLOCK_STAMPS * BLOCK_STAMPS;
    engine->open = &engine->blocks[engine->open_start / BLOCK_STAMPS];
    engine->open_deaths = 0;
    return NULL;
}

static llscope_error *renumber(struct reuse_engine *engine) {
    // The recent words start with dead stamps alone, so that they never hold one whose time was
    // kept.
    uint64_t start = (engine->line_count + 255UL) / 64 * 64;
    if (start > UINT32_MAX / 2)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "a thread touched over two billion lines");
    if (engine->blocks)
        TRY(compact_stamps(engine, (uint32_t)start - RECENT_BEHIND));
    free_tree(engine);
    // Renumbering visits every line of every page, so it waits for many touches of each.
    uint64_t spare = MAX_OF(engine->options.min_stamps, engine->pages.count * PAGE_LINES * 48);
    engine->capacity = (uint32_t)MIN_OF(start + spare, UINT32_MAX - 64);
    engine->start = (uint32_t)start;
    engine->first = engine->start - RECENT_BEHIND - engine->line_count;
    engine->recent[0] = engine->recent[1] = UINT64_MAX;
    engine->recent[2] = 0;
    engine->now = engine->start;
    return build_tree(engine);
}

llscope_error *reuse_create(struct reuse_options options, struct reuse_engine **engine) {
    struct reuse_engine *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    options.scale = options.scale ? options.scale : 1;
    options.min_stamps = options.min_stamps ? options.min_stamps : DEFAULT_MIN_STAMPS;
    options.portable |= !arch_has_vectors();
    made->options = options;
    // Every other key of zero is in an entry that page 0 cannot have.
    made->cached[0].page = UINT64_MAX;
    made->keeps_distances = cache_shapes_need_distances(&options.caches);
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
    line_use_free(&engine->use);
    free(engine);
}

llscope_error *reuse_measure(struct reuse_engine *engine, struct touch_run run) {
    for (size_t left = run.count;
         left && !engine->failed && tally_reserve(&run.tallies->touches, TOUCHES_AT_ONCE);) {
        if (engine->now == engine->capacity)
            TRY(renumber(engine));
        run.count = MIN_OF(MIN_OF(left, TOUCHES_AT_ONCE - engine->now % 64),
                           engine->capacity - engine->now);
        engine_measure(engine, &run);
        run.touches += run.count;
        run.rows = run.rows ? run.rows + run.count : NULL;
        left -= run.count;
    }
    return engine->failed || run.tallies->touches.failed ? error_no_memory() : NULL;
}
