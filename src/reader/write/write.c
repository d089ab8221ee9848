#include "reader/write/writer.h"

#include "profile/contradictions.h"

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
    array_free(&writer->entries);
    targets_free(&writer->targets);
    texts_free(&writer->texts);
    map_free(&writer->texts_by_name);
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

llscope_error *writer_link(struct writer *writer, struct map *bindings, uint64_t *unresolved) {
    const struct recording *recording = writer->recording;
    writer->bulk.db = writer->db;
    writer->texts.bulk = &writer->bulk;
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

llscope_error *writer_finish(struct writer *writer) {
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
