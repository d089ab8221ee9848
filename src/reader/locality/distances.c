// The loops that every touch goes through. Each does one short thing to many touches, so that the
// processor overlaps them, and hardly any branch depends on the data.
#include "reader/arch.h"
#include "reader/locality/deaths.h"

#include <string.h>

ASIDE void cache_page(struct reuse_engine *engine, uint64_t page) {
    uint64_t *slot = map_slot(&engine->pages, page + 1);
    if (slot && !*slot)
        *slot = KEY(slab_allocate(&engine->slab, sizeof engine->spare));
    engine->failed |= !slot || !*slot;
    uintptr_t lines = engine->failed ? KEY(engine->spare) : *slot;
    engine->cached[page % CACHED_PAGES] =
        (struct cached_page){page, lines - page * sizeof engine->spare};
}

ASIDE void count_slowly(struct tally *tally, uint64_t actor, uint64_t history, uint64_t count,
                        uint64_t gap) {
    tally_add_slowly(tally, actor, history, count, gap);
}

HOT void stamp_lines(struct reuse_engine *engine, const struct touch *touches, size_t count,
                     struct line *last) {
    uint64_t now = engine->now;
    uint64_t site_bits = (uint64_t)(SITE_MISSED - 1) << 32;
    uint64_t page_bits = PAGE_BITS;
    KEEP(site_bits);
    KEEP(page_bits);
#pragma unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t number = touch_line(touches[i]);
        size_t offset = __builtin_rotateright64(number, PAGE_BITS - 4);
        KEEP(offset);
        offset &= sizeof engine->cached - sizeof *engine->cached;
        const struct cached_page *cached = (const void *)((const char *)engine->cached + offset);
        if (RARELY(cached->page != number >> page_bits))
            cache_page(engine, number / PAGE_LINES);
        struct line *line = (struct line *)(cached->lines + number * sizeof *line);
        last[i] = *line;
        uint64_t stamped = 0;
        memcpy(&stamped, &touches[i].owner, sizeof stamped);
        stamped &= site_bits;
        KEEP(stamped);
        stamped += now + i;
        memcpy(line, &stamped, sizeof *line);
    }
}

// The tally has room for them all, so its cells do not move.
HOT void count_touches(const struct touch_run *run, const struct results *results, size_t first) {
    struct tally *tally = &run->tallies->touches;
    const struct touch *touches = run->touches;
    const size_t count = run->count;
    const struct tally table = *tally;
    // NOLINTBEGIN(clang-analyzer-core.*): every result has been written
#pragma unroll 4
    for (size_t i = first; i < count; i++) {
        uint64_t actor = 0;
        memcpy(&actor, &touches[i].owner, sizeof actor);
        const uint64_t history = PAIR_KEY(results->last[i].site, results->zeros[i]);
        struct tally_cell *cell = tally_home(&table, actor, history);
        KEEP(cell);
        if (RARELY(cell->actor != actor) || RARELY(cell->history != history)) {
            count_slowly(tally, actor, history, 1, results->gaps[i]);
            continue;
        }
        cell->count++;
        __asm__("" : "+m"(cell->count)); // keeps the two additions out of vector registers
        cell->sum += results->gaps[i];
    }
    for (size_t i = first; results->has_long_gaps && i < count; i++)
        count_slowly(tally, ACTOR(touches[i].owner, touches[i].site),
                     PAIR_KEY(results->last[i].site, results->zeros[i]), 0,
                     PAIR_KEY(results->long_gaps[i], 0));
    // NOLINTEND(clang-analyzer-core.*)
}

static void count_by_context(const struct touch_run *run, const struct results *results) {
    uint64_t *words = (uint64_t *)run->by_context;
    const uint32_t *rows = run->rows;
    const size_t count = run->count;
#pragma unroll 4
    for (size_t i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.*): every result has been written
        words[rows[i] + results->zeros[i] % FEW_BINS]++;
}

FOR_VECTORS APART void stamp_lines_with_vectors(struct reuse_engine *engine,
                                                const struct touch *touches, size_t count,
                                                struct results *results) {
    stamp_lines(engine, touches, count, results->last);
}

FOR_VECTORS APART void count_touches_with_vectors(const struct touch_run *run,
                                                  const struct results *results) {
    size_t cached = run->cache && !results->has_long_gaps ? run->count / 8 * 8 : 0;
    if (cached)
        arch_count_in_cache(run->cache, &run->tallies->touches, run->touches, results, cached);
    count_touches(run, results, cached);
}

HOT void mark_fitting(const struct cache_shapes *shapes, size_t count, struct results *results) {
    uint32_t lines[MAX_CACHE_LEVELS];
    for (uint32_t level = 0; level < MAX_CACHE_LEVELS; level++)
        lines[level] = shapes->levels[level].sets * shapes->levels[level].ways;
    for (size_t i = 0; i < count; i++) {
        uint32_t marks = 0;
        for (uint32_t level = 0; level < MAX_CACHE_LEVELS; level++)
            // NOLINTNEXTLINE(clang-analyzer-core.*): every result has been written
            marks |= results->distances[i] < lines[level] ? HISTORY_FITS << level : 0;
        results->zeros[i] |= (uint16_t)marks;
    }
}

FOR_VECTORS APART void mark_fitting_with_vectors(const struct cache_shapes *shapes, size_t count,
                                                 struct results *results) {
    mark_fitting(shapes, count, results);
}

void engine_measure(struct reuse_engine *engine, const struct touch_run *run) {
    const struct touch *touches = run->touches;
    const size_t count = run->count;
    alignas(64) struct results results;
    results.has_long_gaps = false;
    const bool portable = engine->options.portable;
    if (portable)
        stamp_lines(engine, touches, count, results.last);
    else
        stamp_lines_with_vectors(engine, touches, count, &results);
    if (engine->failed)
        return;
    for (size_t i = 0; portable && i < count; i++)
        take_one(engine, &results, i);
    if (!portable)
        arch_find_distances(engine, touches, count, &results);
    engine->failed = !line_use_take(&engine->use, run, &results, portable);
    if (engine->keeps_distances)
        (portable ? mark_fitting : mark_fitting_with_vectors)(&engine->options.caches, count,
                                                              &results);
    if (run->rows)
        count_by_context(run, &results);
    if (portable)
        count_touches(run, &results, 0);
    else
        count_touches_with_vectors(run, &results);
}
