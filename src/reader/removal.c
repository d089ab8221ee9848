// What becomes of results when their code is removed. Its addresses may soon be other code's.
#include "reader/reader.h"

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
    reader_clear_counters(reader, unit);
    if (header.counter_count)
        memset(&recording->counters.items[header.counter_base], 0,
               header.counter_count * sizeof *recording->counters.items);
    memset(&recording->site_units.items[header.site_base], 0, unit->sites.count * sizeof(uint32_t));
    recording->units.items[header.number] = NULL;
    llscope_error *error = numbering_give_back(&reader->numbering, unit);
    unit_destroy(unit);
    return error;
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
    if (recording->collect & COLLECT_COUNTED)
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
    if (!numbering_reuses(&reader->numbering))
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
