// Takes in the files that a recorded command loads, and answers their units with numbers.
#include "reader/reader.h"

#include "base/file.h"
#include "binary/embedded/linked.h"

// The collectors whose probes the unit has, and that the user wants. A trace goes with its kind.
static uint32_t wanted_of(const struct reader *reader, const struct unit *unit) {
    uint32_t wanted = reader->recording.wanted & unit_probes(unit);
    FOR_COLLECTORS (collector, unit_probes(unit))
        wanted |= collector->trace_flag && (collector->needs & wanted) ? collector->flag : 0U;
    return wanted;
}

// Memory can be traced only from before the first of it is analysed.
llscope_error *reader_expect_probes(struct reader *reader, uint32_t wanted) {
    bool calls = wanted & COLLECT_CALL_TRACE;
    bool memory = (wanted & COLLECT_MEMORY_TRACE) &&
                  !(reader->recording.collect & LLSCOPE_COLLECT_MEMORY) &&
                  !reader->decoder.sample_below;
    TRY(tracer_enable(&reader->tracer, calls, memory));
    reader->view.arena->traces_calls = reader->tracer.calls && !reader->tracer.stopped;
    if (memory)
        reader->decoder.options.observe = reader_observe;
    reader->recording.collect |= wanted;
    return reader_expect_contexts(reader, reader->recording.collect);
}

static void publish_numbers(struct arena *arena, const struct unit_header *header,
                            uint32_t wanted) {
    struct unit_numbers *numbers =
        arena->of_builds ? arena_built_unit(arena, header->identity) : NULL;
    if (!numbers || numbers->identity)
        return;
    *numbers = (struct unit_numbers){0, header->counter_base, header->segment_base,
                                     header->site_base, collectors_gates(wanted)};
    numbers->identity = header->identity;
}

// Lists the headers of the parcels' new units, or none unless all of them do no more than count.
static llscope_error *peek_at_units(struct reader *reader, struct slice parcels) {
    enum { ONLY_COUNTS = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS };
    SCOPED_MAP struct map seen = {0};
    for (struct parcel parcel; parcels.length;) {
        TRY(parcel_take(&parcels, &parcel));
        if (parcel.kept_function || map_get(&reader->built_units, parcel.identity) ||
            map_get(&seen, parcel.identity))
            continue;
        struct unit unit = {0};
        if (!parcel_peek_header(parcel, &unit.header) ||
            (wanted_of(reader, &unit) & ~(uint32_t)ONLY_COUNTS) ||
            reader->built_units.count + seen.count >= MAX_BUILT_UNITS) {
            reader->numbered_ahead.count = 0;
            return NULL;
        }
        TRY(map_put(&seen, parcel.identity, true));
        TRY(PUSH(reader->numbered_ahead, unit.header));
    }
    return NULL;
}

// Code that only counts needs nothing of the reader but its numbers. So the program can start while
// the units are read, which takes far longer.
static void number_ahead(void *user, struct slice parcels) {
    struct reader *reader = user;
    struct arena *arena = reader->view.arena;
    reader->numbered_ahead.count = 0;
    map_free(&reader->ahead_by_identity);
    if (!arena->of_builds || (reader->recording.collect & LLSCOPE_COLLECT_MEMORY))
        return;
    llscope_error *error = peek_at_units(reader, parcels);
    FOR_EACH (header, reader->numbered_ahead) {
        struct unit unit = {*header, .sites.count = header->site_count};
        error =
            error ? error : numbering_assign(&reader->numbering, &unit, wanted_of(reader, &unit));
        *header = unit.header;
        error = error ? error
                      : map_put(&reader->ahead_by_identity, header->identity,
                                (uint64_t)(header - reader->numbered_ahead.items) + 1);
        if (!error)
            publish_numbers(arena, header, wanted_of(reader, &unit));
    }
    // Whatever is wrong shows again when its unit is read.
    if (error) {
        llscope_error_destroy(error);
        return;
    }
    FOR_EACH (header, reader->numbered_ahead) {
        struct unit_numbers *numbers = arena_built_unit(arena, header->identity);
        if (numbers)
            numbers->came_ahead = true;
    }
    futex_wake(&arena->answered);
}

static llscope_error *number_unit(struct reader *reader, struct unit *unit) {
    uint64_t ahead = map_get(&reader->ahead_by_identity, unit->header.identity);
    if (!ahead)
        return numbering_assign(&reader->numbering, unit, wanted_of(reader, unit));
    const struct unit_header *header = &reader->numbered_ahead.items[ahead - 1];
    if (header->site_count != unit->sites.count)
        return error_new(LLSCOPE_ERROR_INPUT, "the description of a module is damaged");
    unit->header = *header;
    return NULL;
}

llscope_error *reader_adopt_unit(void *user, struct parcel parcel, struct unit **found) {
    struct reader *reader = user;
    struct arena *arena = reader->view.arena;
    if ((*found = map_get_pointer(&reader->built_units, parcel.identity))) {
        // Another file may keep more of its functions, which changes the unit.
        if (reader->recording.draft)
            draft_help(reader->recording.draft);
        return NULL;
    }
    SCOPED_UNIT struct unit *owned = NULL;
    TRY(parcel_read_unit(parcel, &owned));
    struct unit *unit = owned;
    if (reader->built_units.count >= MAX_BUILT_UNITS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "the program has over %d objects; build fewer with llscope",
                         MAX_BUILT_UNITS);
    uint32_t wanted = wanted_of(reader, unit);
    TRY(number_unit(reader, unit));
    unit_discard_all(unit);
    TRY(reader_expect_probes(reader, wanted));
    TRY(wrappers_add_lines(&reader->recording.allocators,
                           unit_name(unit, unit->header.allocators)));
    TRY(reader_add_unit(reader, &owned));
    TRY(map_put(&reader->built_units, parcel.identity, KEY(unit)));
    *found = unit;
    publish_numbers(arena, &unit->header, wanted);
    return NULL;
}

llscope_error *reader_add_file(struct reader *reader, uint32_t process, const void *record,
                               size_t size, struct image **image) {
    struct recording *recording = &reader->recording;
    const struct mapping *mapping = NULL;
    size_t known = recording->processes.files.count;
    TRY(processes_map(&recording->processes, &recording->images, process, record, size, &mapping));
    *image = mapping ? mapping->image : NULL;
    if (!mapping)
        return NULL;
    if (recording->processes.files.count > known)
        TRY(linked_read(*image, number_ahead, reader_adopt_unit, reader));
    return recording->wanted ? reader_locate_globals(reader, *image, process, mapping->bias) : NULL;
}

// One file's fault must not cost the rest of the recording.
llscope_error *reader_take_file(struct reader *reader, uint32_t process, const void *record,
                                size_t size) {
    struct image *image = NULL;
    llscope_error *error = reader_add_file(reader, process, record, size, &image);
    if (!error || !image || llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
        return error;
    struct text *problems = &reader->recording.problems;
    text_printf(problems, "%s is not wholly recorded: %s.", image->path,
                llscope_error_message(error));
    text_append(problems, "", 1);
    llscope_error_destroy(error);
    return text_check(problems);
}
