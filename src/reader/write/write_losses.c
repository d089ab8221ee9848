// Which collectors' counts lack a part of the run.
#include "reader/write/writer.h"

void writer_loss(struct writer *writer, uint32_t lacking, const char *cause) {
    FOR_COLLECTORS (collector, lacking & writer->recording->collect)
        DB_RUN(writer->db, "INSERT OR IGNORE INTO losses (collector, cause) VALUES (?, ?)",
               TEXT(collector->name), TEXT(cause));
}

// Under `run`, another program has none of the code that is being measured.
static bool has_lost_programs(const struct recording *recording) {
    bool lost = false;
    for (size_t i = 0; i < LENGTH(recording->unrecorded.programs); i++)
        lost |= recording->unrecorded.programs[i].balance > 0;
    return lost && recording->of_builds && !recording->of_one_program;
}

void write_losses(struct writer *writer) {
    const struct recording *recording = writer->recording;
    const uint32_t all = COLLECT_OF_RUN;
    bool never_on = recording->has_paused && recording->began_paused && !recording->windows;
    const _Atomic uint32_t *blind = recording->unrecorded.blind_spots;
    const struct {
        bool happened;
        uint32_t collectors;
        const char *cause;
    } losses[] = {
        {recording->lost_threads, all, LOST_THREADS},
        {recording->lost_processes || recording->sanitized_processes, all, LOST_PROCESSES},
        {has_lost_programs(recording), all, LOST_PROCESSES},
        {recording->unknown_units || recording->problems.length, COLLECT_COUNTED, LOST_OBJECTS},
        {recording->damaged, all, LOST_RECORDS},
        {recording->lost_chunks, LLSCOPE_COLLECT_MEMORY, LOST_RECORDS},
        {recording->lost_targets, LLSCOPE_COLLECT_CALLS, LOST_RECORDS},
        {recording->unsampled_threads, LLSCOPE_COLLECT_SAMPLES, LOST_THREADS},
        {blind[BLIND_SHARED_THREAD_STATE] || blind[BLIND_OWN_THREAD_POINTER], all, LOST_THREADS},
        {blind[BLIND_UNWRITABLE_CODE], COLLECT_COUNTED, LOST_OBJECTS},
        {blind[BLIND_BREAKPOINT], COLLECT_COUNTED, LOST_RECORDS},
        {blind[BLIND_LATE_FORK], all, LOST_RECORDS},
        {blind[BLIND_LIBRARY_THREADS], LLSCOPE_COLLECT_SAMPLES, LOST_THREADS},
        {recording->has_paused, all, never_on ? LOST_EVERYTHING : LOST_BY_PAUSE},
    };
    for (size_t i = 0; i < LENGTH(losses); i++)
        if (losses[i].happened)
            writer_loss(writer, losses[i].collectors, losses[i].cause);
}
