// What happened at run time: threads, calls, blocks and the crash.
#include "profile/writer.h"

#include "backtrace/trace.h"

#include <signal.h>
#include <sys/wait.h>

static void write_thread(struct writer *writer, uint32_t thread, uint32_t process, int32_t pid) {
    DB_RUN(writer->db, "INSERT OR IGNORE INTO threads VALUES (?, ?, ?, NULL, NULL)", INT(thread),
           INT(process), INT_OR_NULL(pid));
}

static llscope_error *write_thread_counts(struct writer *writer,
                                          const struct recorded_thread *thread) {
    const struct program *program = &writer->program;
    SCOPED_MAP struct map from_outside = {0}; // by function: entries, less the recorded calls
    FOR_EACH (count, thread->counts) {
        struct counter_use use = writer->recording->counters.items[count->counter];
        const struct unit *unit = program->units[use.unit];
        const struct unit_block *block = &unit->blocks.items[use.block];
        if (use.block)
            DB_RUN(writer->db, "INSERT INTO block_counts VALUES (?, ?, ?, ?)", INT(thread->number),
                   INT(program_function_of(program, unit, block->function)), INT(block->index),
                   INT(count->value));
        if (use.function)
            TRY(map_add(&from_outside, program_function_of(program, unit, use.function),
                        count->value));
        if (!use.site)
            continue;
        uint32_t direct = unit->sites.items[use.site].callee;
        uint32_t callee = direct ? program_function_of(program, unit, direct)
                                 : writer_function_at(writer, count->target);
        DB_RUN(writer->db, "INSERT INTO call_counts VALUES (?, ?, ?, ?)", INT(thread->number),
               INT(writer_site(writer, unit, use.site)), INT(callee), INT(count->value));
        if (callee)
            TRY(map_add(&from_outside, callee, -count->value));
    }
    FOR_MAP (entries, &from_outside)
        if ((int64_t)entries->value > 0)
            DB_RUN(writer->db, "INSERT INTO call_counts VALUES (?, NULL, ?, ?)",
                   INT(thread->number), INT(entries->key), INT(entries->value));
    return NULL;
}

void write_counts(struct writer *writer) {
    FOR_EACH (thread, writer->recording->threads) {
        write_thread(writer, (*thread)->number, (*thread)->process, (*thread)->pid);
        db_fail(writer->db, write_thread_counts(writer, *thread));
    }
    FOR_EACH (peak, writer->recording->peaks) {
        uint64_t start = peak->thread.start_routine;
        uint32_t function =
            start ? writer_function_at(writer, start) : program_find(&writer->program, "main");
        write_thread(writer, peak->thread.thread, peak->process, peak->thread.pid);
        DB_RUN(writer->db, "UPDATE threads SET start_function = ?, peak_bytes = ? WHERE id = ?",
               INT_OR_NULL(function), INT(peak->thread.peak_bytes), INT(peak->thread.thread));
    }
}

static void name_signal(int number, char name[32]) {
    if (sigabbrev_np(number))
        snprintf(name, 32, "SIG%s", sigabbrev_np(number));
    else
        snprintf(name, 32, "signal %d", number);
}

static void build_trace(struct trace *trace, struct images *images,
                        const struct crash_record *crash) {
    size_t count = MIN_OF(crash->frame_count, CRASH_FRAMES);
    size_t inner = crash->omitted ? count / 2 : count;
    trace_add_stack(trace, images, crash->frames, inner);
    if (crash->omitted) {
        char note[64];
        snprintf(note, sizeof note, "%lu frames are left out", crash->omitted);
        trace_add_gap(trace, note);
        trace_add_stack(trace, images, crash->frames + inner, count - inner);
    }
    if (!crash->complete)
        trace_add_gap(trace, "the stack is damaged or has no unwind table from here on");
}

static void write_crash(struct writer *writer, uint32_t id, const struct recorded_crash *recorded) {
    static const char *const kinds[] = {"physical", "inlined", "tail", "gap"};
    const struct crash_record *crash = &recorded->crash;
    SCOPED(trace_free) struct trace trace = {0};
    build_trace(&trace, &writer->recording->images, crash);
    db_fail(writer->db, trace_check(&trace));
    char signal[32];
    name_signal(crash->signal, signal);
    write_thread(writer, crash->thread, recorded->process, 0);
    DB_RUN(writer->db, "INSERT INTO traces VALUES (?, ?, 'crash', ?, ?, 1)", INT(id),
           INT(crash->thread), TEXT(signal), INT_IF(crash->has_address, crash->address));
    FOR_EACH (frame, trace.frames) {
        const char *symbol = names_get(&trace.names, frame->symbol);
        uint32_t function =
            frame->kind == FRAME_INLINED ? 0 : writer_function_in(writer, frame->unit, symbol);
        const struct unit *unit =
            frame->unit < writer->program.unit_count ? writer->program.units[frame->unit] : NULL;
        name_id key = unit && *symbol ? writer_key(writer, unit, symbol) : 0;
        // This may move the writer's names, so it comes before the key is looked at.
        const char *name = writer_demangle(writer, symbol);
        DB_RUN(writer->db,
               "INSERT INTO trace_frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               INT(id), INT(frame - trace.frames.items), TEXT(kinds[frame->kind]),
               INT_OR_NULL(function), TEXT_OR_NULL(names_get(&writer->names, key)),
               TEXT_OR_NULL(symbol), TEXT_OR_NULL(name),
               TEXT_OR_NULL(names_get(&trace.names, frame->file)), INT_OR_NULL(frame->line),
               INT_OR_NULL(frame->column),
               INT_IF(frame->address || frame->kind == FRAME_PHYSICAL, frame->address),
               TEXT_OR_NULL(names_get(&trace.names, frame->library)),
               INT_IF(frame->library, frame->offset),
               TEXT_OR_NULL(names_get(&trace.names, frame->note)));
    }
}

void write_crashes(struct writer *writer) {
    const struct recording *recording = writer->recording;
    uint32_t id = 0;
    FOR_EACH (crash, recording->crashes)
        write_crash(writer, ++id, crash);
    char signal[32] = "";
    if (recording->child_ended && WIFSIGNALED(recording->wait_status))
        name_signal(WTERMSIG(recording->wait_status), signal);
    DB_RUN(writer->db, "INSERT INTO facts VALUES ('signal', ?)", TEXT_OR_NULL(signal));
}
