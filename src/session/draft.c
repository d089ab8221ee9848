// Writes what a profile says about the code while the program runs, to leave little for the end.
#include "session/session.h"

#include "runtime/recorder.h"

static void *write_draft(void *draft) {
    this_thread.muted = true;
    draft_write(draft);
    return NULL;
}

// Any failure here only means that the whole profile is written later.
void session_start_draft(llscope_session *session) {
    if (session->draft_tried || !session->view.arena->code_is_final)
        return;
    session->draft_tried = true;
    // A draft borrows units, which such a session may drop meanwhile.
    if (session->reader->recording.removed_results != REMOVED_KEPT)
        return;
    reader_round(session->reader, false);
    llscope_error_destroy(draft_create(&session->reader->recording, true, &session->draft));
    if (session->draft &&
        pthread_create(&session->draft_thread, NULL, write_draft, session->draft) != 0) {
        draft_destroy(session->draft);
        session->draft = NULL;
    }
}

struct profile_draft *session_take_draft(llscope_session *session) {
    struct profile_draft *draft = session->draft;
    if (draft)
        pthread_join(session->draft_thread, NULL);
    session->draft = NULL;
    return draft;
}
