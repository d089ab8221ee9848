// Pausing and resuming. The program goes on writing, and the reader leaves out what it writes.
#include "reader/reader.h"

static void set_paused(struct reader *reader, bool paused) {
    reader->recording.has_paused |= paused;
    reader->view.arena->paused = reader->decoder.paused = paused;
}

void reader_await_start(struct reader *reader, const struct unit *unit) {
    // A host that has a session opens its own windows.
    bool is_program = (unit->header.flags & UNIT_FROM_FILE) || reader->recording.jit_collect;
    if (!reader->recording.has_paused && is_program &&
        names_find(&unit->names, "llscope_recording_start")) {
        object_table_pause(&reader->decoder.objects);
        reader->recording.began_paused = true;
        set_paused(reader, true);
    }
}

// Distances across a pause are not known, so every line is new after one.
static llscope_error *end_window_of(struct reader *reader, struct tenancy *tenancy) {
    struct decoded_thread *thread = &tenancy->stream.thread;
    tracer_end_thread(&thread->trace);
    decoder_settle(&reader->decoder, thread);
    reuse_destroy(thread->engine);
    thread->engine = NULL;
    return reader_keep_counts(reader, tenancy);
}

static llscope_error *end_window(struct reader *reader) {
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (reader->tenancies[i])
            TRY(end_window_of(reader, reader->tenancies[i]));
    object_table_pause(&reader->decoder.objects);
    reader->recording.began_paused |= !reader->view.arena->threads;
    set_paused(reader, true);
    return NULL;
}

static llscope_error *begin_window(struct reader *reader) {
    for (size_t i = 0; i < MAX_THREADS; i++) {
        if (!reader->tenancies[i])
            continue;
        TRY(reader_skip_counts(reader, reader->tenancies[i]));
        TRY(reader_settle_ledger(reader, reader->tenancies[i], -1));
    }
    object_table_rewind(&reader->decoder.objects);
    reader->recording.windows++;
    set_paused(reader, false);
    return NULL;
}

llscope_error *reader_grant(struct reader *reader, enum wish wish) {
    bool pauses = wish == WISH_PAUSE;
    if ((!pauses && wish != WISH_RECORD) || pauses == reader->decoder.paused)
        return NULL;
    return pauses ? end_window(reader) : begin_window(reader);
}
