// A sample is followed outwards to its first recorded frame. Whatever is in doubt counts as
// recorded, so that the sum is never too high.
#include "reader/write/unrecorded_time.h"

#include "binary/backtrace/routines.h"

// Times by a name.
struct named_times {
    struct names names;
    struct map cpu_ns;
};

struct time_sums {
    struct writer *writer;
    struct names counted_calls; // the library functions whose calls have sites
    uint64_t cpu_ns, unrecorded_ns;
    struct named_times files, functions;
};

static void time_sums_free(struct time_sums *sums) {
    names_free(&sums->counted_calls);
    names_free(&sums->files.names);
    map_free(&sums->files.cpu_ns);
    names_free(&sums->functions.names);
    map_free(&sums->functions.cpu_ns);
}

// A call's accesses are the sites just before its own. An intrinsic has none of its own.
static llscope_error *find_counted_calls(struct time_sums *sums) {
    names_intern(&sums->counted_calls, "memcpy");
    names_intern(&sums->counted_calls, "memmove");
    names_intern(&sums->counted_calls, "memset");
    FOR_UNITS (unit, &sums->writer->program)
        FOR_ROWS (site, unit->sites)
            if (site->kind == SITE_CALL && site[-1].instruction == site->instruction &&
                site[-1].kind <= SITE_WRITE && site[-1].shape == SHAPE_RANGE)
                names_intern(&sums->counted_calls,
                             unit_name(unit, unit->functions.items[site->callee].symbol));
    return text_check(&sums->counted_calls.text);
}

static bool is_recorded(struct writer *writer, struct located located) {
    const struct program *program = &writer->program;
    uint32_t number = located_unit(located);
    const struct unit *unit = number < program->unit_count ? program->units[number] : NULL;
    if (!unit)
        return located.image && located.image->units.count &&
               (!located.symbol || !located.image->has_symbol_table);
    if (!(unit->header.flags & UNIT_BUILT))
        return !(unit->header.flags & UNIT_WITHOUT_PROBES);
    uint32_t function =
        located.symbol ? writer_function_in(writer, number, located_name(located)) : 0;
    return (unit_probes(unit) & LLSCOPE_COLLECT_MEMORY) &&
           !(function && (program_facts(program, function)->flags & FUNCTION_SKIPPED));
}

// The name that the call there is bound by, or NULL.
static llscope_error *find_callee(struct located caller, const char **name) {
    const struct routine *routine = NULL;
    TRY(routine_at(caller, &routine));
    const struct transfer *call = routine ? routine_call_ending(routine, caller.in_file) : NULL;
    *name = call && call->link.kind == LINK_NAME ? call->link.name : NULL;
    return NULL;
}

static llscope_error *add_time(struct named_times *times, const char *name, uint64_t cpu_ns) {
    name_id id = names_intern(&times->names, name);
    TRY(text_check(&times->names.text));
    return map_add(&times->cpu_ns, id, cpu_ns);
}

// `function` may be NULL.
static llscope_error *add_unrecorded(struct time_sums *sums, const struct image *image,
                                     const char *function, uint64_t cpu_ns) {
    sums->unrecorded_ns += cpu_ns;
    if (!image || !image->path)
        return NULL;
    // The program's own file is no answer, and under `run` its name means nothing.
    const char *file = image->executable ? NULL : basename(image->path);
    if (file)
        TRY(add_time(&sums->files, file, cpu_ns));
    if (!function)
        return NULL;
    SCOPED_TEXT struct text place = {0};
    text_add(&place, writer_demangle(sums->writer, function));
    if (file)
        text_printf(&place, " (%s)", file);
    TRY(text_check(&place));
    return add_time(&sums->functions, place.bytes, cpu_ns);
}

// `entered` is the outermost frame of the code that the recorded `caller` has called.
static llscope_error *add_call(struct time_sums *sums, struct located caller, uint64_t entered,
                               uint64_t cpu_ns) {
    struct writer *writer = sums->writer;
    const char *callee = NULL;
    TRY(find_callee(caller, &callee));
    if (callee && names_find(&sums->counted_calls, callee))
        return NULL;
    // One of the program's own may have left by a tail call.
    uint32_t own = callee ? program_find(&writer->program, callee) : 0;
    if (!callee || (own && program_has_body(&writer->program, own)))
        callee = located_name(images_locate(&writer->recording->images, entered));
    return add_unrecorded(sums, images_find(&writer->recording->images, entered), callee, cpu_ns);
}

static llscope_error *add_sample(struct time_sums *sums, const struct recorded_sample *sample) {
    struct recording *recording = sums->writer->recording;
    const uint64_t *frames = &recording->sampled_frames.items[sample->first_frame];
    uint64_t innermost = 0;
    uint64_t inner = 0;
    for (uint32_t i = 0; i < sample->frame_count; i++) {
        uint64_t address = recording_address_in(recording, sample->process, frames[i]);
        // A return address is moved back into its call.
        address = (address & ~ADDRESS_MARKS) - !(address & ADDRESS_INTERRUPTED);
        const struct image *image = images_find(&recording->images, address);
        if (image && image->own)
            return NULL;
        // Any other file need not be opened.
        if (image && (image->units.count || image->unit)) {
            struct located located = images_locate(&recording->images, address);
            if (is_recorded(sums->writer, located))
                return i ? add_call(sums, located, inner, sample->cpu_ns) : NULL;
        }
        innermost = i ? innermost : address;
        inner = address;
    }
    const struct image *image = images_find(&recording->images, innermost);
    bool is_the_programs = image && image->executable;
    return add_unrecorded(
        sums, image,
        is_the_programs ? located_name(images_locate(&recording->images, innermost)) : NULL,
        sample->cpu_ns);
}

// The name that has more than half of the time, or NULL.
static const char *most_of(const struct named_times *times, uint64_t cpu_ns) {
    FOR_MAP (entry, &times->cpu_ns)
        if (entry->value > cpu_ns / 2)
            return names_get(&times->names, (name_id)entry->key);
    return NULL;
}

llscope_error *write_unrecorded_time(struct writer *writer) {
    struct recording *recording = writer->recording;
    if (!writer->ran || !(recording->collect & LLSCOPE_COLLECT_MEMORY))
        return NULL;
    SCOPED(time_sums_free)
    struct time_sums sums = {writer, .cpu_ns = recording->unrecorded.unsampled_cpu_ns};
    if (recording->samples.count)
        TRY(find_counted_calls(&sums));
    FOR_EACH (sample, recording->samples) {
        if (!writer_keeps_process(writer, sample->process))
            continue;
        sums.cpu_ns += sample->cpu_ns;
        recording->images.as_of = sample->epoch + 1;
        llscope_error *error = add_sample(&sums, sample);
        recording->images.as_of = 0;
        TRY(error);
    }
    const char *place = most_of(&sums.functions, sums.unrecorded_ns);
    writer_fact(writer, "cpu_ns", INT_IF(sums.cpu_ns, sums.cpu_ns));
    writer_fact(writer, "unrecorded_cpu_ns", INT_IF(sums.cpu_ns, sums.unrecorded_ns));
    writer_fact(writer, "unrecorded_place",
                TEXT(place ? place : most_of(&sums.files, sums.unrecorded_ns)));
    return NULL;
}
