// Lets a host watch memory events as they are read.
#include "session/session.h"

llscope_error *llscope_session_on_memory(llscope_session *session, llscope_memory_callback callback,
                                         void *user) {
    REQUIRE(session && callback && (session->settings.collect & LLSCOPE_COLLECT_MEMORY));
    REQUIRE(!session->view.arena->units && !session->reader_running);
    REQUIRE(!numbering_reuses(&session->reader->numbering));
    struct reader *reader = session->reader;
    if (reader->decoder.sample_below)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a session that samples lines has no events");
    reader->on_memory = callback;
    reader->on_memory_user = user;
    reader->decoder.options.observe = reader_observe;
    return NULL;
}
