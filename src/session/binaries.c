// Adds objects, archives and programs to a session, without running them.
#include "session/session.h"

#include "binary/stack_sizes.h"

static llscope_error *add_sizes(llscope_session *session, const char *path) {
    if (!(session->settings.collect & LLSCOPE_COLLECT_FRAMES))
        return error_new(LLSCOPE_ERROR_INPUT,
                         "it was not built with `llscope cc`, so only `llscope "
                         "stack` can read it; give its sources");
    SCOPED_ARRAY unit_list units = {0};
    llscope_error *error = binary_read_sizes(path, &units);
    FOR_EACH (unit, units) {
        if (!error)
            error = jit_add_plain_unit(&session->jit, unit);
        unit_destroy(*unit);
    }
    return error;
}

llscope_error *llscope_session_add_binary(llscope_session *session, const char *path) {
    REQUIRE(session && path && !session->view.arena->of_builds);
    bool is_built = false;
    TRY(session_enter(session));
    llscope_error *error = reader_add_binary(session->reader, path, &is_built);
    session_leave(session);
    TRY(error_about(path, error));
    return is_built ? NULL : error_about(path, add_sizes(session, path));
}
