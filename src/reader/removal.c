// What becomes of results when their code is removed. Its addresses may soon be other code's.
#include "reader/reader.h"

void tracked_unit_destroy(struct tracked_unit *tracked) {
    if (!tracked)
        return;
    array_free(&tracked->objects);
    array_free(&tracked->settled);
    array_free(&tracked->past_uses);
    array_free(&tracked->calls_in);
    summed_edges_free(&tracked->summed);
    array_free(&tracked->links);
    free(tracked->depths);
    free(tracked);
}

// A forked process goes on counting in the code that it has, and those counts belong to no sum yet.
static bool drops_results(const struct recording *recording, const struct tracked_unit *tracked) {
    return recording->removed_results == REMOVED_FORGOTTEN ||
           (recording->removed_results == REMOVED_SUMMED && !(tracked && tracked->is_shared));
}

// Contexts and the events of a trace name counters. A module from a file may be compiled once more.
static bool keeps_counters(const struct recording *recording, const struct tracked_unit *tracked) {
    return tracked->is_shared ||
           (recording->collect & (COLLECT_CALL_TRACE | LLSCOPE_COLLECT_CONTEXTS)) ||
           (tracked->unit->header.flags & UNIT_FROM_FILE);
}

static llscope_error *retire_counters(struct reader *reader, struct tracked_unit *tracked,
                                      uint32_t process) {
    const struct unit_header *header = &tracked->unit->header;
    if (!header->counter_count || tracked->past_uses.count)
        return NULL;
    struct counter_use *uses = &reader->recording.counters.items[header->counter_base];
    TRY(reader_empty_counters(reader, tracked->unit, process));
    TRY(EXTEND(tracked->past_uses, header->counter_count));
    memcpy(tracked->past_uses.items, uses, header->counter_count * sizeof *uses);
    memset(uses, 0, header->counter_count * sizeof *uses);
    if (!tracked->is_shared)
        numbering_return_counters(reader->view.arena, tracked->unit);
    return NULL;
}

// Under `record`, the round that has a removal need not have all the accesses before it.
static void retire_segments(struct reader *reader, const struct tracked_unit *tracked) {
    const struct unit *unit = tracked->unit;
    if (!unit->header.segment_base || tracked->is_shared || reader->recording.of_builds)
        return;
    for (uint32_t i = 0, count = reader_slot_count(reader); i < count; i++)
        if (reader->tenancies[i])
            decoder_count_segments(&reader->decoder, &reader->tenancies[i]->stream.thread,
                                   unit->header.segment_base, unit->segments.count);
    numbering_return_segments(reader->view.arena, unit);
}

static llscope_error *forget_unit(struct reader *reader, struct tracked_unit *tracked) {
    struct recording *recording = &reader->recording;
    SCOPED_UNIT struct unit *unit = tracked->unit;
    memset(&recording->site_units.items[unit->header.site_base], 0,
           unit->sites.count * sizeof(uint32_t));
    recording->units.items[unit->header.number] = NULL;
    recording->tracked.items[unit->header.number] = NULL;
    tracked_unit_destroy(tracked);
    places_forget(&reader->places);
    return numbering_give_back(&reader->numbering, unit);
}

static llscope_error *disown_globals(struct reader *reader, const struct image *image) {
    struct address_space *space = NULL;
    TRY(decoder_space(&reader->decoder, image->process, &space));
    FOR_EACH (symbol, image->symbols)
        if (!symbol->code)
            space_own(space, symbol->address, symbol->address + symbol->size, 0);
    return NULL;
}

// `ending` is the object's unit if this is its last object.
static llscope_error *take_last_counts(struct reader *reader, const struct image *image,
                                       struct tracked_unit *ending, bool drops) {
    const struct recording *recording = &reader->recording;
    // A thread may have begun since this round did.
    TRY(reader_begin_tenancies(reader, reader_slot_count(reader)));
    if (ending && (drops || !keeps_counters(recording, ending))) {
        TRY(retire_counters(reader, ending, image->process));
        retire_segments(reader, ending);
    }
    TRY(reader_take_calls_into(reader, image, drops));
    return ending && drops && recording->removed_results == REMOVED_SUMMED
               ? reader_sum_unit(reader, ending)
               : NULL;
}

llscope_error *reader_retire_object(struct reader *reader, struct removal removal) {
    struct recording *recording = &reader->recording;
    struct image *image = removal.image;
    struct tracked_unit *tracked = recording_tracked(recording, image->unit);
    if (tracked)
        tracked->is_shared |= removal.is_shared;
    struct tracked_unit *ending = tracked && tracked->objects.count == 1 ? tracked : NULL;
    bool drops = drops_results(recording, tracked);
    TRY(take_last_counts(reader, image, ending, drops));
    linkage_remove_object(&reader->linkage, image, tracked);
    if (recording->collect & LLSCOPE_COLLECT_MEMORY)
        TRY(disown_globals(reader, image));
    TRY(edge_table_retire(&reader->tracer.edges, &recording->images, image, removal.epoch - 1));
    namer_free(&recording->namer);
    image_close(image);
    image->removed = removal.epoch;
    if (drops)
        images_forget(&recording->images, image);
    return drops && ending ? forget_unit(reader, ending) : NULL;
}

void reader_remove_object(struct reader *reader, struct removal removal) {
    // All that it did is read while its addresses are still its own.
    if (reader->recording.collect & COLLECT_COUNTED)
        reader_hurry(reader);
    if (!reader->error)
        reader_give_up(reader, reader_retire_object(reader, removal));
}
