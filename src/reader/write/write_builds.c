// The processes of a recorded command, and what its build did not let llscope see.
#include "reader/write/writer.h"

#include "arch/arch.h"

bool writer_keeps_process(const struct writer *writer, uint32_t number) {
    const struct recording *recording = writer->recording;
    if (!recording->of_builds || !recording->units.count)
        return true;
    FOR_LINEAGE (process, &recording->processes, number) {
        if (process->has_jit)
            return true;
        FOR_EACH (mapping, process->mappings)
            if (mapping->image->units.count)
                return true;
    }
    return false;
}

static void write_processes(struct writer *writer) {
    const struct processes *processes = &writer->recording->processes;
    DB_FOR (row, writer->db, "SELECT DISTINCT process FROM threads") {
        FOR_LINEAGE (process, processes, (uint32_t)db_column(row, 0))
            DB_RUN(writer->db,
                   "INSERT OR IGNORE INTO processes (id, parent, pid, command)"
                   " VALUES (?, ?, ?, ?)",
                   INT(process - processes->list.items),
                   INT_IF(process->parent, process->parent - 1), INT(process->pid),
                   TEXT(names_get(&processes->commands, process->command)));
    }
}

static void note_missing_probes(struct writer *writer) {
    const struct recording *recording = writer->recording;
    uint32_t asked = recording->asked | (recording->tracer->calls ? COLLECT_CALL_TRACE : 0U);
    FOR_COLLECTORS (collector, ~0U) {
        uint32_t counts[2] = {0};
        FOR_UNITS (unit, &writer->program)
            counts[!!(unit_probes(unit) & collector->flag)] += !!(unit->header.flags & UNIT_BUILT);
        if (collector->gate && counts[false] && (counts[true] || (asked & collector->flag)))
            writer_note(
                writer, collector->topic,
                "%u of %u objects were built without `llscope cc %s=%s`, so they lack that.",
                counts[false], counts[false] + counts[true], collector->option, collector->name);
    }
    uint64_t skipped = 0;
    for (uint32_t function = 1; function < writer->program.functions.count; function++)
        skipped += (program_facts(&writer->program, function)->flags &
                    (FUNCTION_SKIPPED | FUNCTION_EXCLUSIVE)) == FUNCTION_SKIPPED;
    if (skipped)
        writer_note(writer, "all", "%lu functions do not record, because of --only or --skip.",
                    skipped);
}

static void note_files(struct writer *writer) {
    const struct recording *recording = writer->recording;
    const struct text *problems = &recording->problems;
    for (size_t at = 0; at < problems->length; at += strlen(problems->bytes + at) + 1)
        writer_note(writer, "all", "%s", problems->bytes + at);
    FOR_EACH (image, recording->images.libraries)
        if ((*image)->units.count && !(*image)->has_symbol_table)
            writer_note(writer, "all",
                        "%s is stripped. Its globals have no names, and a function that it calls "
                        "through a pointer is an address, with an entry from outside.",
                        (*image)->path);
    if (recording->unknown_units && !problems->length)
        writer_note(writer, "all",
                    "%lu objects were not recorded: their files had lost the .llscope section, or "
                    "had changed since they were loaded.",
                    recording->unknown_units);
    if (recording->sanitized_processes)
        writer_note(
            writer, "all",
            "%lu processes were not recorded, because they use ThreadSanitizer or MemorySanitizer.",
            recording->sanitized_processes);
    if (recording->lost_processes)
        writer_note(writer, "all", "%lu processes were not recorded, for lack of address space.",
                    recording->lost_processes);
}

void write_builds(struct writer *writer) {
    const struct recording *recording = writer->recording;
    writer_fact(writer, "build", INT(recording->of_builds && !recording->of_one_program));
    if (recording->has_paused)
        writer_note(writer, "all",
                    recording->windows || !recording->began_paused
                        ? "Recording was paused for part of the run. Peaks, and what was never "
                          "freed, are those of the whole run."
                        : "Recording was paused for the whole run.");
    write_blind_spots(writer);
    bool has_jit = write_jit_notes(writer);
    if (!recording->of_builds)
        return;
    write_processes(writer);
    note_files(writer);
    note_missing_probes(writer);
    if (recording->lost_processes || recording->sanitized_processes)
        return;
    if (!recording->processes.list.count)
        writer_note(writer, "all",
                    "Nothing was recorded: llscope cannot be loaded into a program that is "
                    "statically linked, set-user-ID or not " PROCESSOR_NAME ".");
    else if (!recording->units.count && !has_jit)
        writer_note(
            writer, "all",
            "Nothing that ran was built with llscope, so there are only crash traces, stack "
            "peaks and --collect=samples. For the rest, build with `make CC=\"llscope cc\"`, "
            "dynamically linked, or with `llscope cargo build`.");
}
