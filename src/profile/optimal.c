#include "profile/optimal.h"

#include "format/collectors.h"
#include "profile/event_reader.h"
#include "profile/figures.h"

void optimal_cache_free(struct optimal_cache *cache) {
    map_free(&cache->last_touches);
    array_free(&cache->places);
}

// The index of the place that became free last, up to this time, or 0.
static uint32_t find_place(struct optimal_cache *cache, uint64_t time) {
    struct place_in_cache *places = cache->places.items;
    uint32_t at = 0;
    for (uint32_t end = cache->places.count; end - at > 1;) {
        uint32_t middle = at + (end - at) / 2;
        if (places[middle].free_from <= time)
            at = middle;
        else
            end = middle;
    }
    while (places[at].same != at)
        at = places[at].same = places[places[at].same].same;
    return at;
}

static void drop_given(struct optimal_cache *cache) {
    uint32_t kept = 0;
    for (uint32_t at = 0; at < cache->places.count; at++) {
        if (cache->places.items[at].same != at)
            continue;
        cache->places.items[kept] =
            (struct place_in_cache){cache->places.items[at].free_from, kept};
        kept++;
    }
    cache->places.count = kept;
}

llscope_error *optimal_touch(struct optimal_cache *cache, uint64_t line) {
    uint64_t *slot = map_slot(&cache->last_touches, line + 1);
    if (!slot)
        return error_no_memory();
    uint64_t last = *slot;
    if (last && last == cache->now)
        return NULL;
    *slot = ++cache->now;
    TRY(EXTEND(cache->places, 1));
    uint32_t place = last ? find_place(cache, last + 1) : 0;
    if (!last || (!place && cache->places_used + 1 >= cache->lines)) {
        cache->misses++;
        return NULL;
    }
    if (place)
        cache->places.items[place].same = place - 1;
    else
        cache->places_used++;
    if (cache->places.count > 2 * cache->places_used + 16)
        drop_given(cache);
    return PUSH(cache->places, {cache->now, cache->places.count});
}

llscope_error *optimal_check(struct db *db) {
    if (!figures_have(db, COLLECT_MEMORY_TRACE))
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "the fewest misses need every access in order: --trace=memory keeps them");
    if (DB_NUMBER(db, "SELECT value FROM facts WHERE key = 'trace_cut'"))
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "the fewest misses need the whole trace, and it was cut: raise "
                         "--trace-limit, or run less");
    return NULL;
}

static llscope_error *add_thread(struct db *db, uint32_t thread, uint64_t line_bytes,
                                 uint64_t cache_bytes, uint64_t *misses) {
    SCOPED(event_reader_free) struct event_reader reader = {db, thread};
    SCOPED(optimal_cache_free) struct optimal_cache cache = {cache_bytes / line_bytes};
    const int shift = __builtin_ctzll(line_bytes);
    for (const struct event *event; (event = event_reader_next(&reader));) {
        if (!event_is_access(event) || !event->size)
            continue;
        if (event->size >> 38 || event->address >> 62)
            return db_damaged();
        for (uint64_t line = event->address >> shift;
             line <= (event->address + event->size - 1) >> shift; line++)
            TRY(optimal_touch(&cache, line));
    }
    *misses += cache.misses;
    return NULL;
}

llscope_error *optimal_misses(struct db *db, uint64_t cache_bytes, uint64_t *misses) {
    uint64_t line_bytes =
        (uint64_t)DB_NUMBER(db, "SELECT value FROM facts WHERE key = 'line_bytes'");
    SCOPED_ARRAY index_array threads = {0};
    DB_FOR (row, db, "SELECT DISTINCT thread FROM event_blocks")
        db_fail(db, PUSH(threads, (uint32_t)db_column(row, 0)));
    *misses = 0;
    FOR_EACH (thread, threads)
        TRY(add_thread(db, *thread, MAX_OF(line_bytes, 1), cache_bytes, misses));
    return db_take_error(db);
}
