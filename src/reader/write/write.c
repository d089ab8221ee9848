#include "reader/write/writer.h"

#include "profile/contradictions.h"
#include "profile/depth/bounds.h"

#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

void writer_note(struct writer *writer, const char *topic, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        db_fail(writer->db, error_no_memory());
        return;
    }
    DB_RUN(writer->db, "INSERT INTO notes (topic, text) VALUES (?, ?)", TEXT(topic), TEXT(text));
    free(text);
}

void writer_fact(struct writer *writer, const char *key, struct db_value value) {
    DB_RUN(writer->db, "INSERT INTO facts (key, value) VALUES (?, ?)", TEXT(key), value);
}

static void write_cache_size(struct writer *writer, const char *key, int level) {
    long bytes = sysconf(level);
    writer_fact(writer, key, INT_IF(bytes > 0, bytes));
}

static void write_facts(struct writer *writer) {
    const struct recording *recording = writer->recording;
    uint32_t collect = recording->collect;
    uint32_t flags = 0;
    bool has_probes = false;
    FOR_UNITS (unit, &writer->program) {
        flags |= unit->header.flags;
        has_probes |= unit->header.probe_bits;
    }
    writer_fact(writer, "llscope_version", TEXT(LLSCOPE_VERSION));
    writer_fact(writer, "llvm_version", TEXT(LLSCOPE_LLVM_VERSION));
    writer_fact(writer, "ran", INT(writer->ran));
    uint32_t collected = writer->ran ? collect : collect & ~(uint32_t)COLLECT_OF_RUN;
    FOR_COLLECTORS (collector, LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | COLLECT_OF_RUN)
        writer_fact(writer, collector->name, INT(!!(collected & collector->flag)));
    writer_fact(writer, "inlined", INT(!!(flags & UNIT_CALLS_INLINED)));
    writer_fact(writer, "line_bytes", INT(recording->line_bytes));
    writer_fact(writer, "sources_omitted", INT(recording->omit_sources));
    write_cache_size(writer, "cache_bytes", _SC_LEVEL1_DCACHE_SIZE);
    write_cache_size(writer, "l2_cache_bytes", _SC_LEVEL2_CACHE_SIZE);
    write_cache_size(writer, "l3_cache_bytes", _SC_LEVEL3_CACHE_SIZE);
    // The JIT reaches thread-locals through calls, so such code is not clang's either.
    has_probes |=
        (collect & COLLECT_COUNTED) || (!recording->of_builds && (flags & UNIT_HAS_THREAD_LOCALS));
    writer_fact(writer, "peak_instrumented", INT_IF(recording->peaks.count, has_probes));
    int status = recording->wait_status;
    writer_fact(writer, "exit_status",
                INT_IF(recording->child_ended && WIFEXITED(status), WEXITSTATUS(status)));
}

static void note_unusual_code(struct writer *writer) {
    uint32_t flags = 0;
    FOR_UNITS (unit, &writer->program)
        flags |= unit->header.flags;
    if (flags & UNIT_SANITIZED)
        writer_note(writer, "all",
                    "The code has a sanitizer in it, so its frames, calls and accesses are not "
                    "those that ship.");
    for (uint32_t function = 1; function < writer->program.functions.count; function++) {
        if (writer->ran && (program_facts(&writer->program, function)->flags & FUNCTION_IFUNC)) {
            writer_note(writer, "calls",
                        "A call of an ifunc, such as %s, also counts as an entry from outside into "
                        "the variant that was chosen.",
                        writer_demangle(writer, program_symbol(&writer->program, function)));
            break;
        }
    }
}

static void write_notes(struct writer *writer) {
    const struct recording *recording = writer->recording;
    note_unusual_code(writer);
    FOR_UNITS (unit, &writer->program) {
        const char *name = writer_module_name(writer, unit);
        if (unit->header.flags & UNIT_OPTNONE_SKIPPED)
            writer_note(writer, "all",
                        "%s has functions marked optnone, which the optimiser skips. Make the IR "
                        "with clang -O2 -Xclang -disable-llvm-passes to have them optimised.",
                        name);
        if (unit->header.flags & UNIT_OPTIMIZED_ELSEWHERE)
            writer_note(writer, "passes",
                        "%s: rustc optimised it, so only code generation is timed.", name);
        if (unit->header.flags & UNIT_CODEGEN_UNTIMED)
            writer_note(writer, "passes",
                        "%s: code generation has a total but no passes, because no legacy pass "
                        "manager was seen to run it.",
                        name);
    }
    if (recording->lost_threads)
        writer_note(writer, "all",
                    "%lu threads were not recorded: over %d ran at once, or the "
                    "recording memory was full.",
                    recording->lost_threads, MAX_THREADS);
    if (recording->lost_chunks)
        writer_note(writer, "memory", "Up to %lu accesses were dropped for lack of room.",
                    recording->lost_chunks * CHUNK_WORDS);
    if (recording->lost_targets)
        writer_note(writer, "calls", "%lu indirect calls were dropped for lack of room.",
                    recording->lost_targets);
    if (recording->damaged)
        writer_note(writer, "all",
                    "%lu records were damaged or lost, so the results may be incomplete. The "
                    "program may have written through a wild pointer.",
                    recording->damaged);
}

void writer_free(struct writer *writer) {
    array_free(&writer->summed_functions);
    program_free(&writer->program);
    array_free(&writer->location_bases);
    array_free(&writer->sites_written);
    array_free(&writer->locations_written);
    names_free(&writer->names);
    names_free(&writer->outside_references.names);
    map_free(&writer->outside_references.searched);
    file_names_free(&writer->files);
    jit_names_free(&writer->jit_names);
    map_free(&writer->demangled);
    map_free(&writer->keys);
    map_free(&writer->types);
    map_free(&writer->other_functions);
    map_free(&writer->jit_functions);
}

struct profile_draft {
    llscope_profile *profile;
    struct recording code; // only what the tables about the code need
    struct program_code machine_code;
    uint32_t module_count;
    struct map bindings;
    uint64_t unresolved;
    struct writer writer;
};

void draft_destroy(struct profile_draft *draft) {
    if (!draft)
        return;
    writer_free(&draft->writer);
    code_free(&draft->machine_code);
    map_free(&draft->bindings);
    array_free(&draft->code.units);
    array_free(&draft->code.entries);
    llscope_profile_close(draft->profile);
    free(draft);
}

static uint32_t count_modules(const struct recording *recording) {
    uint32_t count = 0;
    FOR_EACH (unit, recording->units)
        count += *unit != NULL;
    FOR_EACH (image, recording->images.list)
        count += !(*image)->path && !(*image)->unit;
    return count;
}

static llscope_error *fill_draft(struct profile_draft *draft, const struct recording *recording) {
    TRY(profile_create(recording->destination,
                       recording->tracer->calls || recording->tracer->memory, &draft->profile));
    draft->writer.db = &draft->profile->db;
    draft->writer.recording = &draft->code;
    draft->writer.sums = &recording->sums;
    draft->code.collect = recording->collect;
    draft->code.omit_sources = recording->omit_sources;
    draft->module_count = count_modules(recording);
    FOR_EACH (unit, recording->units)
        TRY(PUSH(draft->code.units, *unit));
    FOR_EACH (entry, recording->entries)
        TRY(PUSH(draft->code.entries, *entry));
    draft->machine_code.units = draft->code.units.items;
    draft->machine_code.unit_count = draft->code.units.count;
    draft->writer.code = &draft->machine_code;
    TRY(code_gather(&draft->machine_code, recording));
    TRY(find_bindings(recording, &draft->bindings, &draft->unresolved));
    TRY(find_jit_names(recording, &draft->bindings, &draft->writer.jit_names));
    TRY(find_build_bindings(recording, &draft->bindings, &draft->unresolved));
    return EXTEND(draft->writer.sites_written, recording->site_units.count);
}

llscope_error *draft_create(const struct recording *recording, bool runs,
                            struct profile_draft **draft) {
    struct profile_draft *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->writer.ran = runs;
    llscope_error *error = fill_draft(made, recording);
    if (error)
        draft_destroy(made);
    else
        *draft = made;
    return error;
}

llscope_error *writer_link(struct writer *writer, struct map *bindings, uint64_t *unresolved) {
    const struct recording *recording = writer->recording;
    TRY(code_rebind(writer->code, bindings, unresolved));
    TRY(program_link(&writer->program, recording->units.items, recording->units.count, bindings));
    TRY(code_amend_program(writer->code, &writer->program));
    TRY(EXTEND(writer->location_bases, recording->units.count));
    FOR_UNITS (unit, &writer->program) {
        writer->location_bases.items[unit->header.number] = writer->locations_written.count;
        TRY(EXTEND(writer->locations_written,
                   (size_t)writer->locations_written.count + unit->locations.count));
    }
    return NULL;
}

void draft_write(struct profile_draft *draft) {
    struct writer *writer = &draft->writer;
    size_t failures = text_failures();
    db_fail(writer->db, writer_link(writer, &draft->bindings, &draft->unresolved));
    if (writer->db->error)
        return;
    db_script(writer->db, "BEGIN");
    if (draft->unresolved)
        writer_note(writer, "all",
                    "%lu references are to a name that several modules define, and the linker did "
                    "not say which. They are shown as external.",
                    draft->unresolved);
    write_files(writer);
    write_code(writer);
    write_text(writer);
    write_frames(writer);
    write_stub_premises(writer);
    db_fail(writer->db, code_find_references(writer->code, &writer->outside_references));
    write_targets(writer);
    write_passes(writer);
    write_summed_functions(writer);
    code_free(writer->code);
    bounds_compute(writer->db, NULL);
    db_script(writer->db, "COMMIT");
    db_fail(writer->db, text_check_since(failures));
}

static llscope_error *write_run(struct writer *writer) {
    TRY(db_take_error(writer->db));
    size_t failures = text_failures();
    db_script(writer->db, "BEGIN");
    write_facts(writer);
    write_addresses(writer);
    write_counts(writer);
    write_memory(writer);
    write_contexts(writer);
    write_events(writer);
    write_stacks(writer);
    write_builds(writer);
    write_notes(writer);
    contradictions_withdraw_bounds(writer->db);
    write_losses(writer);
    write_shortfalls(writer);
    write_file_names_of_run(writer);
    db_script(writer->db, "COMMIT");
    db_fail(writer->db, text_check(&writer->names.text));
    db_fail(writer->db, text_check_since(failures));
    return db_take_error(writer->db);
}

static llscope_error *finish_draft(struct recording *recording, struct profile_draft *draft,
                                   llscope_profile **profile) {
    bool ran = recording->has_loaded;
    if (!draft || draft->writer.db->error || draft->writer.ran != ran ||
        draft->module_count != count_modules(recording) ||
        draft->code.entries.count != recording->entries.count) {
        draft_destroy(draft);
        draft = NULL;
        TRY(draft_create(recording, ran, &draft));
        draft_write(draft);
    }
    draft->writer.recording = recording;
    llscope_error *error = write_run(&draft->writer);
    if (!error) {
        *profile = draft->profile;
        draft->profile = NULL;
    }
    draft_destroy(draft);
    return error;
}

llscope_error *profile_from_recording(struct recording *recording, struct profile_draft *draft,
                                      llscope_profile **profile) {
    llscope_error *error = finish_draft(recording, draft, profile);
    if (llscope_error_get_code(error) != LLSCOPE_ERROR_SYSTEM || !recording->destination)
        return error;
    // The destination's disk has failed, which is for saving to report.
    llscope_error_destroy(error);
    char *destination = recording->destination;
    recording->destination = NULL;
    error = finish_draft(recording, NULL, profile);
    recording->destination = destination;
    return error;
}
