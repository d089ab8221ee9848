// Which indirect sites have called each function of a JIT's. A site counts by address, and when
// code is removed its addresses may become other code's. So the counts for them are taken for good,
// and this finds them without a look at every site.
#include "reader/reader.h"

#include "format/arena/arena.h"

// Under `record`, the object that has the address may not have been read yet.
static bool may_be_removed(struct reader *reader, uint32_t process, uint64_t target) {
    return reader->recording.of_builds
               ? process_to_image(&reader->recording.processes, process, target) == target
               : linkage_object_at(&reader->linkage, process, target) != NULL;
}

llscope_error *reader_index_target(struct reader *reader, const struct tenancy *tenancy,
                                   uint32_t counter, uint64_t target) {
    uint32_t process = recording_code_owner(&reader->recording, tenancy->thread);
    if (!may_be_removed(reader, process, target))
        return NULL;
    uint64_t key = linkage_address_key(process, target);
    uint64_t *slot = map_slot(&reader->callers, key);
    if (!slot || (!*slot && !(*slot = KEY(calloc(1, sizeof(struct map)))))) {
        map_remove(&reader->callers, key);
        return error_no_memory();
    }
    return map_put((struct map *)(uintptr_t)*slot, counter + 1UL, true);
}

static llscope_error *learn_targets(struct reader *reader, struct tenancy *tenancy) {
    struct thread_slot *slot = tenancy->stream.slot;
    uint64_t first = tenancy->learnt_targets;
    uint64_t end = tenancy->learnt_targets = slot->new_target_count;
    const struct new_target *ring =
        arena_checked(reader->view, slot->new_targets, NEW_TARGET_RING * sizeof *ring);
    if (first == end)
        return NULL;
    for (uint64_t at = first; ring && end - first < NEW_TARGET_RING && at < end; at++) {
        const struct new_target *entry = &ring[at % NEW_TARGET_RING];
        TRY(reader_index_target(reader, tenancy, entry->counter, entry->target));
    }
    bool has_missed = !ring || end < first || slot->new_target_count - first >= NEW_TARGET_RING;
    return has_missed ? reader_index_all_targets(reader, tenancy) : NULL;
}

static llscope_error *take_calls(struct reader *reader, struct indirect_call call,
                                 const struct image *image, bool drops, bool *found) {
    struct recording *recording = &reader->recording;
    uint32_t unit =
        call.counter < recording->counters.count ? recording->counters.items[call.counter].unit : 0;
    struct tracked_unit *caller = recording_tracked(recording, unit);
    SCOPED_ARRAY settled_list taken = {0};
    TRY(reader_take_indirect_calls(reader, call, drops && caller ? &taken : NULL, found));
    FOR_EACH (count, taken)
        if (recording->removed_results == REMOVED_SUMMED)
            TRY(reader_sum_call_into(reader, caller, *count,
                                     linkage_function_in(recording, image, call.target)));
    return NULL;
}

static void free_callers(struct map *counters) {
    map_free(counters);
    free(counters);
}

// A site that still has the address stays, since it will not say so again for the next code there.
static llscope_error *take_calls_of(struct reader *reader, const struct image *image,
                                    uint64_t address, bool drops) {
    uint64_t key = linkage_address_key(image->process, address);
    struct map *counters = map_get_pointer(&reader->callers, key);
    if (!counters)
        return NULL;
    SCOPED_MAP struct map before = *counters;
    *counters = (struct map){0};
    FOR_MAP (entry, &before) {
        struct indirect_call call = {image->process, (uint32_t)(entry->key - 1), address};
        bool found = false;
        TRY(take_calls(reader, call, image, drops, &found));
        TRY(found ? map_put(counters, entry->key, true) : NULL);
    }
    if (!counters->count) {
        map_remove(&reader->callers, key);
        free_callers(counters);
    }
    return NULL;
}

// Those that were settled while the code was there, as when their threads ended.
static llscope_error *drop_settled_calls(struct reader *reader, const struct image *image,
                                         const struct tracked_unit *callee) {
    struct recording *recording = &reader->recording;
    FOR_EACH (place, callee->calls_in) {
        struct tracked_unit *caller = recording_tracked(recording, place->unit);
        struct settled_count *count = caller && place->index < caller->settled.count
                                          ? &caller->settled.items[place->index]
                                          : NULL;
        if (!count || !count->value || count->as_of != image->added + 1)
            continue;
        if (recording->removed_results == REMOVED_SUMMED)
            TRY(reader_sum_call_into(reader, caller, *count,
                                     linkage_function_in(recording, image, count->target)));
        count->value = 0;
    }
    return NULL;
}

llscope_error *reader_take_calls_into(struct reader *reader, const struct image *image,
                                      bool drops) {
    for (uint32_t i = 0, count = reader_slot_count(reader); i < count; i++)
        if (reader->tenancies[i] &&
            recording_code_owner(&reader->recording, reader->tenancies[i]->thread) ==
                image->process)
            TRY(learn_targets(reader, reader->tenancies[i]));
    FOR_EACH (symbol, image->symbols)
        if (symbol->code)
            TRY(take_calls_of(reader, image, symbol->address, drops));
    const struct tracked_unit *tracked = recording_tracked(&reader->recording, image->unit);
    return drops && tracked ? drop_settled_calls(reader, image, tracked) : NULL;
}

void reader_free_callers(struct reader *reader) {
    FOR_MAP (entry, &reader->callers)
        free_callers((struct map *)(uintptr_t)entry->value);
    map_free(&reader->callers);
}
