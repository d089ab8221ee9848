// What happened at run time: threads, calls and blocks.
#include "reader/write/writer.h"

void writer_thread(struct writer *writer, uint32_t thread, uint32_t process, int32_t pid) {
    DB_RUN(writer->db,
           "INSERT OR IGNORE INTO threads (id, process, pid, start_function, peak_bytes)"
           " VALUES (?, ?, ?, NULL, NULL)",
           INT(thread), INT(process), INT_OR_NULL(pid));
}

static llscope_error *write_thread_counts(struct writer *writer,
                                          const struct recorded_thread *thread,
                                          struct map *outside) {
    const struct program *program = &writer->program;
    uint32_t collect = writer->recording->collect;
    SCOPED_MAP struct map from_outside = *outside;
    *outside = (struct map){0};
    FOR_EACH (count, thread->counts) {
        struct counter_use use = recording_use(writer->recording, count->unit, count->counter);
        const struct unit *unit = program->units[use.unit];
        const struct unit_block *block = &unit->blocks.items[use.block];
        if (use.block && (collect & LLSCOPE_COLLECT_BLOCKS))
            DB_RUN(writer->db,
                   "INSERT INTO block_counts (thread, function, block, count)"
                   " VALUES (?, ?, ?, ?)",
                   INT(thread->number), INT(program_function_of(program, unit, block->function)),
                   INT(block->index), INT(count->value));
        if (!(collect & LLSCOPE_COLLECT_CALLS))
            continue;
        if (use.function)
            TRY(map_add(&from_outside, program_function_of(program, unit, use.function),
                        count->value));
        if (!use.site)
            continue;
        uint32_t direct = unit->sites.items[use.site].callee;
        uint32_t callee =
            direct ? program_callee_of(program, unit, direct)
                   : writer_function_at(writer, thread->process, count->target, count->as_of);
        DB_RUN(writer->db,
               "INSERT INTO call_counts (thread, site, callee, count) VALUES (?, ?, ?, ?)",
               INT(thread->number), INT(writer_site(writer, unit, use.site)), INT(callee),
               INT(count->value));
        if (callee)
            TRY(map_add(&from_outside, callee, -count->value));
    }
    FOR_MAP (entries, &from_outside)
        if ((int64_t)entries->value > 0)
            DB_RUN(writer->db,
                   "INSERT INTO call_counts (thread, site, callee, count) VALUES (?, NULL, ?, ?)",
                   INT(thread->number), INT(entries->key), INT(entries->value));
    return NULL;
}

void write_counts(struct writer *writer) {
    SCOPED_ARRAY outside_entries outside = {0};
    db_fail(writer->db, EXTEND(outside, writer->recording->threads.count));
    if (writer->db->error)
        return;
    db_fail(writer->db, write_summed_counts(writer, &outside));
    FOR_EACH (thread, writer->recording->threads) {
        writer_thread(writer, (*thread)->number, (*thread)->process, (*thread)->pid);
        db_fail(writer->db, write_thread_counts(writer, *thread, &outside.items[(*thread)->index]));
    }
    FOR_EACH (peak, writer->recording->peaks) {
        if (!writer_keeps_process(writer, peak->process))
            continue;
        uint64_t start = peak->thread.start_routine;
        uint32_t function = start ? writer_function_at(writer, peak->process, start, 0)
                                  : program_find(&writer->program, "main");
        writer_thread(writer, peak->thread.thread, peak->process, peak->thread.pid);
        DB_RUN(writer->db, "UPDATE threads SET start_function = ?, peak_bytes = ? WHERE id = ?",
               INT_OR_NULL(function), INT(peak->thread.peak_bytes), INT(peak->thread.thread));
    }
}
