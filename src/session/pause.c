// Lets a host pause and resume the recording.
#include "session/session.h"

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
