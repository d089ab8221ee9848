// Pausing and resuming. The program goes on writing, and the reader leaves out what it writes.
#include "session/session.h"

static void set_paused(struct reader *reader, bool paused) {
    reader->recording.has_paused |= paused;
    reader->view.arena->paused = reader->decoder.paused = paused;
}

void reader_await_start(struct reader *reader, const struct unit *unit) {
    if (!reader->recording.has_paused && (unit->header.flags & UNIT_FROM_FILE) &&
        names_find(&unit->names, "llscope_recording_start")) {
        object_table_pause(&reader->decoder.objects);
        reader->recording.began_paused = true;
        set_paused(reader, true);
    }
}

// Distances across a pause are not known, so every line is new after one.
static llscope_error *end_window(struct reader *reader, struct tenancy *tenancy) {
    struct decoded_thread *thread = &tenancy->stream.thread;
    tracer_end_thread(&thread->trace);
    decoder_settle(&reader->decoder, thread);
    reuse_destroy(thread->engine);
    thread->engine = NULL;
    return reader_keep_counts(reader, tenancy);
}

llscope_error *reader_grant(struct reader *reader, enum wish wish) {
    bool pauses = wish == WISH_PAUSE;
    if ((!pauses && wish != WISH_RECORD) || pauses == reader->decoder.paused)
        return NULL;
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (reader->tenancies[i])
            TRY((pauses ? end_window : reader_skip_counts)(reader, reader->tenancies[i]));
    (pauses ? object_table_pause : object_table_rewind)(&reader->decoder.objects);
    reader->recording.windows += !pauses;
    reader->recording.began_paused |= pauses && !reader->view.arena->threads;
    set_paused(reader, pauses);
    return NULL;
}

static llscope_error *wish_for(llscope_session *session, enum wish wish) {
    TRY(session_enter(session));
    session->view.arena->wish = wish;
    reader_hurry(session->reader);
    llscope_error *error = error_copy(session->reader->error);
    session_leave(session);
    return error;
}

llscope_error *llscope_session_pause(llscope_session *session) {
    REQUIRE(session);
    return wish_for(session, WISH_PAUSE);
}

llscope_error *llscope_session_resume(llscope_session *session) {
    REQUIRE(session);
    return wish_for(session, WISH_RECORD);
}
