// Hands what jit/ makes to the reader of the same process, without the copy through the arena.
#include "session/session.h"

static llscope_error *number_unit(void *self, struct unit *unit, uint32_t probes) {
    llscope_session *session = self;
    struct numbering *numbering = &session->reader->numbering;
    // A compile need not wait for the reader's round unless numbers come back from it.
    if (!numbering_reuses(numbering))
        return numbering_assign(numbering, unit, probes);
    session_lock(session);
    llscope_error *error = numbering_assign(numbering, unit, probes);
    session_unlock(session);
    return error;
}

static llscope_error *add_unit(void *self, struct unit **unit) {
    llscope_session *session = self;
    TRY(unit_check(*unit));
    TRY(session_enter(session));
    llscope_error *error = reader_add_unit(session->reader, unit);
    session_leave(session);
    return error;
}

static llscope_error *add_object(void *self, struct slice record, void **handle) {
    llscope_session *session = self;
    struct image *image = NULL;
    TRY(session_enter(session));
    llscope_error *error = reader_take_records(session->reader);
    if (!error)
        error = reader_add_object(session->reader, record.bytes, record.length, 0, &image);
    session_leave(session);
    *handle = image;
    return error;
}

static llscope_error *remove_object(void *self, void *image, uint64_t epoch) {
    llscope_session *session = self;
    if (!image)
        return NULL;
    TRY(session_enter(session));
    llscope_error *error = reader_remove_object(session->reader, image, epoch);
    session_leave(session);
    return error;
}

struct publisher session_publisher(void *self) {
    llscope_session *session = self;
    return session_has_reader(session)
               ? (struct publisher){session, number_unit, add_unit, add_object, remove_object}
               : arena_publisher(session->view.arena);
}
