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

// A unit without a target has only times. No removal would ever take it away.
static llscope_error *take_unit(struct reader *reader, struct unit **unit) {
    bool has_only_times = !(*unit)->header.pointer_bytes && !(*unit)->header.triple;
    if (reader->recording.removed_results != REMOVED_SUMMED || !has_only_times)
        return reader_add_unit(reader, unit);
    TRY(reader_sum_times(reader, *unit));
    return numbering_give_back(&reader->numbering, *unit);
}

static llscope_error *add_unit(void *self, struct unit **unit) {
    llscope_session *session = self;
    TRY(unit_check(*unit));
    arena_note_callees(session->view.arena, *unit);
    TRY(session_enter(session));
    llscope_error *error = session->reader->error ? NULL : take_unit(session->reader, unit);
    session_leave(session);
    return error;
}

static llscope_error *add_object(void *self, struct slice record, void **handle) {
    llscope_session *session = self;
    struct image *image = NULL;
    arena_note_imports(session->view.arena, record);
    TRY(session_enter(session));
    // A reader that has given up hears of no removal, so it would only grow.
    llscope_error *error = error_copy(session->reader->error);
    if (!error)
        reader_give_up(session->reader, reader_take_records(session->reader));
    if (!error)
        error = reader_add_object(session->reader, record.bytes, record.length, 0, &image);
    session_leave(session);
    *handle = image;
    return error;
}

static llscope_error *remove_object(void *self, void *image, uint64_t epoch, bool is_shared) {
    llscope_session *session = self;
    if (!image)
        return NULL;
    TRY(session_enter(session));
    reader_remove_object(session->reader, (struct removal){image, epoch, is_shared});
    session_leave(session);
    return NULL;
}

static void note(void *self, const char *topic, const char *text) {
    struct publisher through_arena = arena_publisher(((llscope_session *)self)->view.arena);
    through_arena.note(through_arena.self, topic, text);
}

struct publisher session_publisher(void *self) {
    llscope_session *session = self;
    return session_has_reader(session)
               ? (struct publisher){session,       number_unit, add_unit,           add_object,
                                    remove_object, note,        session->view.arena}
               : arena_publisher(session->view.arena);
}
