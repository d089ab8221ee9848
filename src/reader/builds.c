// Takes in the files that a recorded command loads, and answers their units with numbers.
#include "reader/reader.h"

#include "base/file.h"
#include "binary/embedded/linked.h"

static uint32_t wanted_of(const struct reader *reader, const struct unit *unit) {
    uint32_t built = unit->header.collects;
    return reader->recording.wanted & ((built & COLLECTS_CALLS ? LLSCOPE_COLLECT_CALLS : 0U) |
                                       (built & COLLECTS_BLOCKS ? LLSCOPE_COLLECT_BLOCKS : 0U) |
                                       (built & COLLECTS_MEMORY ? LLSCOPE_COLLECT_MEMORY : 0U));
}

// Memory can be traced only from before the first of it is analysed.
static llscope_error *start_traces(struct reader *reader, const struct unit *unit) {
    uint32_t wanted = wanted_of(reader, unit);
    bool calls = (wanted & LLSCOPE_COLLECT_CALLS) && (unit->header.collects & COLLECTS_CALL_TRACE);
    bool memory = (wanted & ~reader->recording.collect & LLSCOPE_COLLECT_MEMORY) &&
                  (unit->header.collects & COLLECTS_MEMORY_TRACE) && !reader->decoder.sample_below;
    TRY(tracer_enable(&reader->tracer, calls, memory));
    reader->view.arena->traces_calls = reader->tracer.calls && !reader->tracer.stopped;
    if (memory)
        reader->decoder.options.observe = reader_observe;
    return NULL;
}

static uint32_t number_probes(struct reader *reader, struct unit *unit) {
    struct arena *arena = reader->view.arena;
    struct unit_header *header = &unit->header;
    uint32_t wanted = wanted_of(reader, unit);
    bool counts = wanted & (LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS);
    bool memory = wanted & LLSCOPE_COLLECT_MEMORY;
    header->counter_count = counts ? header->counter_count : 0;
    header->counter_base = atomic_fetch_add(&arena->counters, header->counter_count);
    header->segment_base = memory ? atomic_fetch_add(&arena->segments, unit->segments.count) : 0;
    reader->recording.collect |= wanted;
    return (counts ? GATE_COUNTS : 0U) | (memory ? GATE_MEMORY : 0U) |
           ((wanted & LLSCOPE_COLLECT_CALLS) && (header->collects & COLLECTS_CALL_TRACE)
                ? GATE_TRACE
                : 0U);
}

static llscope_error *check_limits(const struct reader *reader, const struct unit *unit) {
    const struct arena *arena = reader->view.arena;
    uint32_t wanted = wanted_of(reader, unit);
    if (reader->built_units.count >= MAX_BUILT_UNITS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "the program has over %d objects; build fewer with llscope",
                         MAX_BUILT_UNITS);
    if ((wanted & (LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS)) &&
        (uint64_t)arena->counters + unit->header.counter_count > MAX_COUNTERS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the program needs over %d counters; %s",
                         MAX_COUNTERS,
                         unit->header.collects & COLLECTS_BLOCKS
                             ? "leave out `blocks`"
                             : "build it with `llscope cc --only` or `--skip`");
    if ((wanted & LLSCOPE_COLLECT_MEMORY) &&
        (uint64_t)arena->segments + unit->segments.count > MAX_SEGMENTS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "the program has over %d runs of accesses; leave out `memory`",
                         MAX_SEGMENTS);
    return NULL;
}

llscope_error *reader_adopt_unit(void *user, struct chunk chunk, struct unit **found) {
    struct reader *reader = user;
    struct arena *arena = reader->view.arena;
    if ((*found = map_get_pointer(&reader->built_units, chunk.identity)))
        return NULL;
    SCOPED_UNIT struct unit *owned = NULL;
    TRY(chunk_read_unit(chunk, &owned));
    struct unit *unit = owned;
    unit_discard_all(unit);
    TRY(check_limits(reader, unit));
    TRY(start_traces(reader, unit));
    uint32_t gates = number_probes(reader, unit);
    unit->header.number = ++arena->units;
    unit->header.site_base = atomic_fetch_add(&arena->sites, unit->sites.count);
    TRY(wrappers_add_lines(&reader->recording.allocators,
                           unit_name(unit, unit->header.allocators)));
    TRY(reader_add_unit(reader, &owned));
    TRY(map_put(&reader->built_units, chunk.identity, KEY(unit)));
    *found = unit;
    struct unit_numbers *numbers =
        arena->of_builds ? arena_built_unit(arena, chunk.identity) : NULL;
    if (numbers) {
        *numbers = (struct unit_numbers){0, unit->header.counter_base, unit->header.segment_base,
                                         unit->header.site_base, gates};
        numbers->identity = chunk.identity;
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
    return recording->wanted ? reader_place_globals(reader, *image, process, mapping->bias) : NULL;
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
