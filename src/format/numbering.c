#include "format/numbering.h"

enum { MAX_UNITS = 1 << 24, MAX_SITES = 1 << 28 };

static unsigned size_class_of(uint32_t count) {
    return count == 1 ? 0 : 32 - (unsigned)__builtin_clz(count - 1);
}

// False, with nothing taken, when the range would end past the limit.
static bool take_new(_Atomic uint32_t *next, uint32_t count, uint32_t limit, uint32_t *first) {
    *first = *next;
    do {
        if ((uint64_t)*first + count > limit)
            return false;
    } while (!atomic_compare_exchange_weak(next, first, *first + count));
    return true;
}

static bool take(struct number_pool *pool, _Atomic uint32_t *next, uint32_t count, uint32_t limit,
                 uint32_t *first) {
    if (!pool->reuses || !count || count > limit)
        return take_new(next, count, limit, first);
    index_array *ranges = &pool->free[size_class_of(count)];
    if (!ranges->count)
        return take_new(next, 1U << size_class_of(count), limit, first);
    *first = ranges->items[--ranges->count];
    return true;
}

static llscope_error *too_many(int limit, const char *what, const char *advice) {
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the program has over %d %s; %s", limit, what,
                     advice);
}

static llscope_error *too_many_counters(const struct unit *unit) {
    bool has_only_calls = unit_probes(unit) && !(unit_probes(unit) & LLSCOPE_COLLECT_BLOCKS);
    return error_new(
        LLSCOPE_ERROR_UNSUPPORTED, "the program needs over %d counters; %s", MAX_COUNTERS,
        has_only_calls ? "build it with `llscope cc --only` or `--skip`" : "leave out `blocks`");
}

llscope_error *numbering_assign(struct numbering *numbering, struct unit *unit, uint32_t probes) {
    struct arena *arena = numbering->arena;
    struct unit_header *header = &unit->header;
    if (!(collectors_gates(probes) & GATE_COUNTS))
        header->counter_count = 0;
    if (!take(&numbering->counters, &arena->counters, header->counter_count, MAX_COUNTERS,
              &header->counter_base))
        return too_many_counters(unit);
    header->segment_base = 0;
    if ((probes & LLSCOPE_COLLECT_MEMORY) &&
        !take_new(&arena->segments, unit->segments.count, MAX_SEGMENTS, &header->segment_base))
        return too_many(MAX_SEGMENTS, "runs of accesses", "leave out `memory`");
    if (!take(&numbering->sites, &arena->sites, unit->sites.count, MAX_SITES, &header->site_base))
        return too_many(MAX_SITES, "sites", "record less of it");
    if (!take(&numbering->units, &arena->units, 1, MAX_UNITS - 1, &header->number))
        return too_many(MAX_UNITS - 1, "modules", "record less of it");
    header->number++; // 0 is none
    return NULL;
}

static llscope_error *give_back(struct number_pool *pool, uint32_t first, uint32_t count) {
    return pool->reuses && count ? PUSH(pool->free[size_class_of(count)], first) : NULL;
}

llscope_error *numbering_give_back(struct numbering *numbering, const struct unit *unit) {
    TRY(give_back(&numbering->units, unit->header.number - 1, 1));
    TRY(give_back(&numbering->counters, unit->header.counter_base, unit->header.counter_count));
    return give_back(&numbering->sites, unit->header.site_base, unit->sites.count);
}

static void pool_free(struct number_pool *pool) {
    for (size_t i = 0; i < LENGTH(pool->free); i++)
        array_free(&pool->free[i]);
}

void numbering_free(struct numbering *numbering) {
    pool_free(&numbering->units);
    pool_free(&numbering->sites);
    pool_free(&numbering->counters);
}

bool numbers_are_in_range(const struct unit *unit) {
    const struct unit_header *header = &unit->header;
    return header->number && header->number < MAX_UNITS &&
           (uint64_t)header->counter_base + header->counter_count <= MAX_COUNTERS &&
           (uint64_t)header->site_base + unit->sites.count <= MAX_SITES &&
           (uint64_t)header->segment_base + unit->segments.count <= MAX_SEGMENTS;
}
