#include "profile/writer.h"

#include "profile/bounds.h"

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
    DB_RUN(writer->db, "INSERT INTO notes VALUES (?, ?)", TEXT(topic), TEXT(text));
    free(text);
}

static void write_fact(struct writer *writer, const char *key, struct db_value value) {
    DB_RUN(writer->db, "INSERT INTO facts VALUES (?, ?)", TEXT(key), value);
}

static void write_facts(struct writer *writer) {
    const struct recording *recording = writer->recording;
    uint32_t collect = recording->collect;
    uint32_t flags = 0;
    FOR_UNITS (unit, &writer->program)
        flags |= unit->header.flags;
    write_fact(writer, "llscope_version", TEXT(LLSCOPE_VERSION));
    write_fact(writer, "llvm_version", TEXT(LLSCOPE_LLVM_VERSION));
    write_fact(writer, "ran", INT(writer->ran));
    write_fact(writer, "frames", INT(!!(collect & LLSCOPE_COLLECT_FRAMES)));
    write_fact(writer, "passes", INT(!!(collect & LLSCOPE_COLLECT_PASSES)));
    write_fact(writer, "calls", INT(writer->ran && (collect & LLSCOPE_COLLECT_CALLS)));
    write_fact(writer, "blocks", INT(writer->ran && (collect & LLSCOPE_COLLECT_BLOCKS)));
    write_fact(writer, "memory", INT(writer->ran && (collect & LLSCOPE_COLLECT_MEMORY)));
    write_fact(writer, "inlined", INT(!!(flags & UNIT_CALLS_INLINED)));
    write_fact(writer, "line_bytes", INT(recording->line_bytes));
    long cache = sysconf(_SC_LEVEL1_DCACHE_SIZE);
    write_fact(writer, "cache_bytes", INT_IF(cache > 0, cache));
    // The JIT reaches thread-locals through calls, so such code is not clang's either.
    uint32_t records = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY;
    write_fact(
        writer, "peak_instrumented",
        INT_IF(recording->peaks.count, (collect & records) || (flags & UNIT_HAS_THREAD_LOCALS)));
    int status = recording->wait_status;
    write_fact(writer, "exit_status",
               INT_IF(recording->child_ended && WIFEXITED(status), WEXITSTATUS(status)));
}

static void write_notes(struct writer *writer) {
    const struct recording *recording = writer->recording;
    FOR_UNITS (unit, &writer->program) {
        const char *name = unit_name(unit, unit->header.name);
        if (unit->header.flags & UNIT_OPTNONE_SKIPPED)
            writer_note(writer, "all",
                        "%s has functions marked optnone, which the optimiser skips. Make the IR "
                        "with clang -O2 -Xclang -disable-llvm-passes to have them optimised.",
                        name);
        if (unit->header.flags & (UNIT_FOREIGN | UNIT_UNKNOWN_TARGET))
            writer_note(writer, "stack",
                        "%s has only LLVM's figures, which are too low, because %s.", name,
                        unit->header.flags & UNIT_FOREIGN
                            ? "it was built without llscope"
                            : "llscope does not know how its target makes calls");
        if (unit->header.flags & UNIT_CODEGEN_UNTIMED)
            writer_note(writer, "passes",
                        "%s: code generation has a total but no passes, because LLVM's time trace "
                        "was in use (-ftime-trace) or could not be read.",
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

static void writer_free(struct writer *writer) {
    program_free(&writer->program);
    array_free(&writer->location_bases);
    array_free(&writer->sites_written);
    array_free(&writer->locations_written);
    names_free(&writer->names);
    map_free(&writer->demangled);
    map_free(&writer->keys);
    map_free(&writer->other_functions);
}

static llscope_error *write_all(struct db *db, struct recording *recording) {
    SCOPED(writer_free) struct writer writer = {db, recording};
    writer.ran = recording->images.list.count > 0;
    TRY(program_link(&writer.program, recording->units.items, recording->units.count));
    TRY(EXTEND(writer.sites_written, recording->site_units.count));
    TRY(EXTEND(writer.location_bases, recording->units.count));
    FOR_UNITS (unit, &writer.program) {
        writer.location_bases.items[unit->header.number] = writer.locations_written.count;
        TRY(EXTEND(writer.locations_written,
                   (size_t)writer.locations_written.count + unit->locations.count));
    }
    db_script(db, "BEGIN");
    write_facts(&writer);
    write_code(&writer);
    write_frames(&writer);
    write_passes(&writer);
    write_counts(&writer);
    write_memory(&writer);
    write_crashes(&writer);
    write_notes(&writer);
    bounds_compute(db, NULL);
    db_script(db, "COMMIT");
    db_fail(db, text_check(&writer.names.text));
    return db_take_error(db);
}

llscope_error *profile_from_recording(struct recording *recording, llscope_profile **profile) {
    llscope_profile *made = NULL;
    TRY(profile_create(false, &made));
    llscope_error *error = write_all(&made->db, recording);
    if (error)
        llscope_profile_close(made);
    else
        *profile = made;
    return error;
}
