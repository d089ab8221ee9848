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

static llscope_error *too_many_counters(const struct unit *unit, uint32_t probes) {
    bool is_built = unit->header.flags & UNIT_BUILT;
    bool has_blocks = (is_built ? unit_probes(unit) : probes) & LLSCOPE_COLLECT_BLOCKS;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the program needs over %d counters; %s",
                     MAX_COUNTERS,
                     has_blocks ? "leave out `blocks`"
                     : is_built ? "build it with `llscope cc --only` or `--skip`"
                                : "keep less of it loaded at one time");
}

// A JIT's ranges are whole granules, so that they can be given back.
static bool take_range(const struct unit *unit, _Atomic uint64_t *returned, _Atomic uint32_t *next,
                       uint32_t count, uint32_t limit, uint32_t *first) {
    if (!count || (unit->header.flags & UNIT_BUILT))
        return take_new(next, count, limit, first);
    uint32_t start = *next;
    if (returned_take(returned, MIN_OF(start, limit), count, first))
        return true;
    do {
        if (whole_granules(start) + whole_granules(count) > limit)
            return false;
        *first = (uint32_t)whole_granules(start);
    } while (!atomic_compare_exchange_weak(next, &start, *first + (uint32_t)whole_granules(count)));
    return true;
}

void numbering_return_counters(struct arena *arena, const struct unit *unit) {
    if (!(unit->header.flags & UNIT_BUILT) && unit->header.counter_count)
        returned_add(arena->returned_counters, unit->header.counter_base,
                     unit->header.counter_count);
}

void numbering_return_segments(struct arena *arena, const struct unit *unit) {
    if (!(unit->header.flags & UNIT_BUILT) && unit->header.segment_base)
        returned_add(arena->returned_segments, unit->header.segment_base, unit->segments.count);
}

static llscope_error *assign_rest(struct numbering *numbering, struct unit *unit, uint32_t probes) {
    struct arena *arena = numbering->arena;
    struct unit_header *header = &unit->header;
    uint32_t first = 0;
    if ((probes & LLSCOPE_COLLECT_MEMORY) &&
        !take_range(unit, arena->returned_segments, &arena->segments, unit->segments.count,
                    MAX_SEGMENTS, &first))
        return too_many(MAX_SEGMENTS, "runs of accesses", "leave out `memory`");
    header->segment_base = first;
    if (!take(&numbering->sites, &arena->sites, unit->sites.count, MAX_SITES, &header->site_base))
        return too_many(MAX_SITES, "sites", "record less of it");
    if (!take(&numbering->units, &arena->units, 1, MAX_UNITS - 1, &first))
        return too_many(MAX_UNITS - 1, "modules", "record less of it");
    header->number = first + 1; // 0 is none
    return NULL;
}

llscope_error *numbering_assign(struct numbering *numbering, struct unit *unit, uint32_t probes) {
    struct arena *arena = numbering->arena;
    struct unit_header *header = &unit->header;
    if (!(collectors_gates(probes) & GATE_COUNTS))
        header->counter_count = 0;
    header->number = header->segment_base = 0;
    if (!take_range(unit, arena->returned_counters, &arena->counters, header->counter_count,
                    MAX_COUNTERS, &header->counter_base))
        return too_many_counters(unit, probes);
    llscope_error *error = assign_rest(numbering, unit, probes);
    if (error) {
        numbering_return_counters(arena, unit);
        numbering_return_segments(arena, unit);
    }
    return error;
}

static llscope_error *give_back(struct number_pool *pool, uint32_t first, uint32_t count) {
    return pool->reuses && count ? PUSH(pool->free[size_class_of(count)], first) : NULL;
}

llscope_error *numbering_give_back(struct numbering *numbering, const struct unit *unit) {
    TRY(give_back(&numbering->units, unit->header.number - 1, 1));
    return give_back(&numbering->sites, unit->header.site_base, unit->sites.count);
}

static void pool_free(struct number_pool *pool) {
    for (size_t i = 0; i < LENGTH(pool->free); i++)
        array_free(&pool->free[i]);
}

void numbering_free(struct numbering *numbering) {
    pool_free(&numbering->units);
    pool_free(&numbering->sites);
}

bool numbers_are_in_range(const struct unit *unit) {
    const struct unit_header *header = &unit->header;
    return header->number && header->number < MAX_UNITS &&
           (uint64_t)header->counter_base + header->counter_count <= MAX_COUNTERS &&
           (uint64_t)header->site_base + unit->sites.count <= MAX_SITES &&
           (uint64_t)header->segment_base + unit->segments.count <= MAX_SEGMENTS;
}
