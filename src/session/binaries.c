// Adds objects, archives and programs to a session, without running them.
#include "session/session.h"

llscope_error *llscope_session_add_binary(llscope_session *session, const char *path) {
    REQUIRE(session && path && !session->view.arena->of_builds);
    bool is_built = false;
    TRY(session_enter(session));
    llscope_error *error = reader_add_binary(session->reader, path, &is_built);
    session_leave(session);
    TRY(error_about(path, error));
    if (!is_built && !(session->settings.collect & LLSCOPE_COLLECT_FRAMES))
        return error_new(LLSCOPE_ERROR_INPUT,
                         "%s: it was not built with `llscope cc`, so only `llscope stack` can read "
                         "it; give its sources",
                         path);
    return NULL;
}
