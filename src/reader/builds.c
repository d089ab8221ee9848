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

llscope_error *reader_adopt_unit(void *user, struct parcel parcel, struct unit **found) {
    struct reader *reader = user;
    struct arena *arena = reader->view.arena;
    if ((*found = map_get_pointer(&reader->built_units, parcel.identity)))
        return NULL;
    SCOPED_UNIT struct unit *owned = NULL;
    TRY(parcel_read_unit(parcel, &owned));
    struct unit *unit = owned;
    unit_discard_all(unit);
    if (reader->built_units.count >= MAX_BUILT_UNITS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "the program has over %d objects; build fewer with llscope",
                         MAX_BUILT_UNITS);
    uint32_t wanted = wanted_of(reader, unit);
    TRY(numbering_assign(&reader->numbering, unit, wanted));
    TRY(reader_expect_probes(reader, wanted));
    TRY(wrappers_add_lines(&reader->recording.allocators,
                           unit_name(unit, unit->header.allocators)));
    TRY(reader_add_unit(reader, &owned));
    TRY(map_put(&reader->built_units, parcel.identity, KEY(unit)));
    *found = unit;
    struct unit_numbers *numbers =
        arena->of_builds ? arena_built_unit(arena, parcel.identity) : NULL;
    if (numbers) {
        *numbers = (struct unit_numbers){0, unit->header.counter_base, unit->header.segment_base,
                                         unit->header.site_base, collectors_gates(wanted)};
        numbers->identity = parcel.identity;
    }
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
        TRY(linked_read(*image, reader_adopt_unit, reader));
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
