// Notes on JIT code that llscope saw only in part.
#include "reader/write/writer.h"

static void note_unnamed_code(struct writer *writer) {
    enum { LEAST_PERCENT = 1 };
    bool is_sampled = DB_NUMBER(
        writer->db,
        "SELECT sum(cpu_ns) * 100 > ? * (SELECT sum(cpu_ns) FROM samples) FROM samples"
        " JOIN sample_stacks ON sample_stack = id WHERE frame IN (SELECT position FROM trace_frames"
        "  WHERE trace ISNULL AND kind = 'physical' AND library ISNULL AND name ISNULL)",
        INT(LEAST_PERCENT));
    if (!is_sampled)
        return;
    writer_note(writer, "backtrace", "The samples named `?` are in code that is in no file. %s",
                writer->recording->jit_collect
                    ? "A JIT's code has names only if it registers them with gdb's JIT interface, "
                      "and if the file that holds that interface exports it or is not stripped."
                    : "It may be a JIT's, which --no-jit leaves alone.");
}

// Those of the topic `jit` say why code is only machine code, and matter only if some is.
static bool write_process_notes(struct writer *writer, bool has_machine_code) {
    const struct text *notes = &writer->recording->notes.text;
    bool has_written = false;
    for (size_t at = 1; at < notes->length; at += strlen(notes->bytes + at) + 1) {
        if (starts_with(notes->bytes + at, "jit ") && !has_machine_code)
            continue;
        DB_RUN(writer->db,
               "INSERT INTO notes (topic, text) VALUES (replace(substr(?1, 1, instr(?1, ' ') - 1),"
               " 'jit', 'all'), substr(?1, instr(?1, ' ') + 1))",
               TEXT(notes->bytes + at));
        has_written = true;
    }
    return has_written;
}

bool write_jit_notes(struct writer *writer) {
    const struct recording *recording = writer->recording;
    if (!recording->of_builds || recording->of_one_program)
        return write_process_notes(writer, false);
    note_unnamed_code(writer);
    if (recording->unread_registrations)
        writer_note(
            writer, "all",
            "%lu objects that a JIT registered are not relocatable ELF files, so their code "
            "has no names.",
            recording->unread_registrations);
    int64_t count =
        DB_NUMBER(writer->db, "SELECT count(*) FROM functions WHERE jit AND module ISNULL");
    if (count)
        writer_note(writer, "all",
                    "%ld %s of JIT code %s known only as machine code, with frames, samples and "
                    "crash traces but no counts, IR or pass times.%s",
                    count, count == 1 ? "function" : "functions", count == 1 ? "is" : "are",
                    recording->collect & LLSCOPE_COLLECT_SAMPLES
                        ? ""
                        : " --collect=samples shows where the time goes.");
    return write_process_notes(writer, count) || count || recording->unread_registrations;
}
