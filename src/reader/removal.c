// What becomes of results when their code is removed. Its addresses may soon be other code's.
#include "reader/reader.h"

llscope_error *number_pool_take(struct number_pool *pool, _Atomic uint32_t *next, uint32_t count,
                                uint32_t *first) {
    if (!pool->reuses || !count) {
        *first = atomic_fetch_add(next, count);
        return NULL;
    }
    unsigned size_class = count == 1 ? 0 : 32 - (unsigned)__builtin_clz(count - 1);
    if (size_class >= LENGTH(pool->free))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the module is too large");
    index_array *free_ranges = &pool->free[size_class];
    *first = free_ranges->count ? free_ranges->items[--free_ranges->count]
                                : atomic_fetch_add(next, 1U << size_class);
    return NULL;
}

static llscope_error *give_back(struct number_pool *pool, uint32_t first, uint32_t count) {
    if (!pool->reuses || !count)
        return NULL;
    return PUSH(pool->free[count == 1 ? 0 : 32 - __builtin_clz(count - 1)], first);
}

void number_pool_free(struct number_pool *pool) {
    for (size_t i = 0; i < LENGTH(pool->free); i++)
        array_free(&pool->free[i]);
}

static bool is_gone(const struct count *count, const struct unit *unit, const struct image *image) {
    return (unit && count->counter - unit->header.counter_base < unit->header.counter_count) ||
           (count->as_of > image->added && image_symbol_at(image, count->target));
}

static void drop_counts(count_list *counts, const struct unit *unit, const struct image *image) {
    uint32_t kept = 0;
    FOR_EACH (count, *counts)
        if (!is_gone(count, unit, image))
            counts->items[kept++] = *count;
    counts->count = kept;
}

static llscope_error *forget_unit(struct reader *reader, struct unit *unit) {
    struct recording *recording = &reader->recording;
    struct unit_header header = unit->header;
    uint32_t site_count = unit->sites.count;
    reader_clear_counters(reader, unit);
    if (header.counter_count)
        memset(&recording->counters.items[header.counter_base], 0,
               header.counter_count * sizeof *recording->counters.items);
    memset(&recording->site_units.items[header.site_base], 0, site_count * sizeof(uint32_t));
    recording->units.items[header.number] = NULL;
    unit_destroy(unit);
    TRY(give_back(&reader->unit_numbers, header.number - 1, 1));
    TRY(give_back(&reader->counter_numbers, header.counter_base, header.counter_count));
    return give_back(&reader->site_numbers, header.site_base, site_count);
}

static llscope_error *disown_globals(struct reader *reader, const struct image *image) {
    struct address_space *space = NULL;
    TRY(decoder_space(&reader->decoder, 0, &space));
    FOR_EACH (symbol, image->symbols)
        if (!symbol->code)
            space_own(space, symbol->address, symbol->address + symbol->size, 0);
    return NULL;
}

llscope_error *reader_remove_object(struct reader *reader, struct image *image, uint64_t epoch) {
    struct recording *recording = &reader->recording;
    struct unit *unit =
        image->unit < recording->units.count ? recording->units.items[image->unit] : NULL;
    // All that it did is read while its addresses are still its own.
    if (recording->collect & COLLECT_RECORDING)
        reader_hurry(reader);
    TRY(reader_fix_targets(reader, image, epoch - 1));
    map_remove(&reader->indirect_callers, image->unit);
    if (recording->collect & LLSCOPE_COLLECT_MEMORY)
        TRY(disown_globals(reader, image));
    TRY(edge_table_retire(&reader->tracer.edges, image->start, image->end, epoch - 1));
    TRY(edge_table_retire(&reader->places.edge_ids, image->start, image->end, epoch - 1));
    namer_free(&recording->namer);
    image_close(image);
    image->removed = epoch;
    if (!reader->unit_numbers.reuses)
        return NULL;
    FOR_EACH (thread, recording->threads) {
        drop_counts(&(*thread)->counts, unit, image);
        drop_counts(&(*thread)->fixed_counts, unit, image);
    }
    places_free(&reader->places);
    reader->places = (struct places){0};
    images_forget(&recording->images, image);
    return unit ? forget_unit(reader, unit) : NULL;
}
