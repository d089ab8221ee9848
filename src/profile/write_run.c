// What happened at run time: threads, calls, blocks, memory and the crash.
#include "profile/writer.h"

#include "backtrace/trace.h"

#include <signal.h>
#include <sys/wait.h>

static void write_thread(struct writer *writer, uint32_t thread, uint32_t process, int32_t pid) {
    DB_RUN(writer->db, "INSERT OR IGNORE INTO threads VALUES (?, ?, ?, NULL, NULL)", INT(thread),
           INT(process), INT_OR_NULL(pid));
}

static llscope_error *add_to(struct map *sums, uint64_t key, uint64_t amount) {
    uint64_t *sum = map_slot(sums, key);
    if (!sum)
        return error_no_memory();
    *sum += amount;
    return NULL;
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
            TRY(add_to(&from_outside, program_function_of(program, unit, use.function),
                       count->value));
        if (!use.site)
            continue;
        uint32_t direct = unit->sites.items[use.site].callee;
        uint32_t callee = direct ? program_function_of(program, unit, direct)
                                 : writer_function_at(writer, count->target);
        DB_RUN(writer->db, "INSERT INTO call_counts VALUES (?, ?, ?, ?)", INT(thread->number),
               INT(writer_site(writer, unit, use.site)), INT(callee), INT(count->value));
        if (callee)
            TRY(add_to(&from_outside, callee, -count->value));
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

struct sums {
    struct map counts, amounts;
};

static void sums_free(struct sums *sums) {
    map_free(&sums->counts);
    map_free(&sums->amounts);
}

static llscope_error *add_both(struct sums *sums, uint64_t key, uint64_t count, uint64_t amount) {
    TRY(add_to(&sums->counts, key, count));
    return add_to(&sums->amounts, key, amount);
}

// A site and an object each fit in 29 bits, which leaves 6 for a bin.
enum { ID_BITS = 29, ID_MASK = (1 << ID_BITS) - 1 };

static llscope_error *write_tally(struct writer *writer, const struct recorded_thread *thread) {
    SCOPED(sums_free) struct sums accesses = {0};
    SCOPED(sums_free) struct sums next_uses = {0};
    SCOPED_MAP struct map touches = {0};
    for (size_t i = 0; i < thread->tally.capacity; i++) {
        struct tally_cell cell = thread->tally.cells[i];
        uint32_t row = 0;
        const struct unit *unit = recording_site(writer->recording, (uint32_t)cell.sites, &row);
        if (!cell.sites || !unit)
            continue;
        uint64_t bin = cell.kind >> 32;
        uint64_t key = (uint64_t)writer_site(writer, unit, row) << ID_BITS |
                       (uint32_t)cell.kind >> CONTEXT_SHIFT;
        if (bin == BIN_ACCESS) {
            TRY(add_both(&accesses, key, cell.count, cell.sum));
            continue;
        }
        if (cell.kind & CONTEXT_WHOLE)
            TRY(add_both(&accesses, key, cell.count, cell.count * unit->sites.items[row].bytes));
        TRY(add_to(&touches, bin << 2 * ID_BITS | key, cell.count));
        if (bin != BIN_COLD)
            TRY(add_both(&next_uses, cell.sites, cell.count, cell.sum));
    }
    struct db_value number = INT(thread->number);
    FOR_MAP (sum, &accesses.counts)
        DB_RUN(writer->db, "INSERT INTO accesses VALUES (?, ?, ?, ?, ?)", number,
               INT(sum->key >> ID_BITS), INT(sum->key & ID_MASK), INT(sum->value),
               INT(map_get(&accesses.amounts, sum->key)));
    FOR_MAP (sum, &touches)
        DB_RUN(writer->db, "INSERT INTO touches VALUES (?, ?, ?, ?, ?)", number,
               INT(sum->key >> ID_BITS & ID_MASK), INT(sum->key & ID_MASK),
               INT(sum->key >> 2 * ID_BITS), INT(sum->value));
    FOR_MAP (sum, &next_uses.counts)
        DB_RUN(writer->db, "INSERT INTO next_uses VALUES (?, ?, ?, ?, ?)", number,
               INT(sum->key >> 32), INT((uint32_t)sum->key), INT(sum->value),
               INT(map_get(&next_uses.amounts, sum->key)));
    return NULL;
}

static void write_object(struct writer *writer, uint32_t id) {
    static const char *const kinds[] = {"unknown", "heap", "global", "stack", "mmap"};
    const struct names *names = &writer->recording->objects->names;
    const struct object *object = &writer->recording->objects->objects.items[id];
    if (id && !object->allocations)
        return;
    bool dynamic = object->kind == OBJECT_HEAP || object->kind == OBJECT_MMAP;
    uint32_t row = 0;
    const struct unit *unit =
        dynamic ? recording_site(writer->recording, object->site, &row) : NULL;
    uint32_t site = unit ? writer_site(writer, unit, row) : 0;
    SCOPED_FREE char *name = bridge_demangle(names_get(names, object->name));
    DB_RUN(writer->db,
           "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
           INT(id), TEXT(kinds[object->kind]), TEXT_OR_NULL(name),
           TEXT_OR_NULL(writer_demangle(writer, names_get(names, object->function))),
           TEXT_OR_NULL(names_get(names, object->file)), INT_OR_NULL(object->line),
           INT_OR_NULL(object->column), INT_OR_NULL(site), INT_IF(id, object->allocations),
           INT_IF(id, object->bytes), INT_IF(dynamic, object->peak_bytes),
           INT_IF(dynamic, object->live_count), INT_IF(dynamic, object->live_bytes));
}

void write_memory(struct writer *writer) {
    if (!writer->ran || !(writer->recording->collect & LLSCOPE_COLLECT_MEMORY))
        return;
    for (uint32_t id = 0; id < writer->recording->objects->objects.count; id++)
        write_object(writer, id);
    FOR_EACH (thread, writer->recording->threads)
        db_fail(writer->db, write_tally(writer, *thread));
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
