// Lets a host say in the profile what only it knows to be missing.
#include "session/session.h"

llscope_error *llscope_session_add_note(llscope_session *session, const char *text) {
    REQUIRE(session && text && *text);
    struct publisher publisher = session_publisher(session);
    publisher.note(publisher.self, "all", text);
    return NULL;
}
