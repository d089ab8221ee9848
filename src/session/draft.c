// Writes what a profile says about the code while the program runs, to leave little for the end.
//
// The first draft starts when a program reaches `main`. If a recorded command then loads other
// code, that draft is of no use, and the next waits until the code has stayed the same for a while.
#include "session/session.h"

#include "base/clock.h"
#include "base/thread.h"
#include "reader/code/code.h"
#include "runtime/recorder.h"

// It doubles with each draft, so a command that runs many programs is drafted only a few times.
enum { FIRST_PATIENCE_NS = 250 * 1000 * 1000 };

static void *write_draft(void *draft) {
    this_thread.muted = true;
    draft_write(draft);
    draft_flush(draft);
    return NULL;
}

// Any failure here only means that the whole profile is written later.
static void start(llscope_session *session) {
    struct drafting *drafting = &session->drafting;
    struct recording *recording = &session->reader->recording;
    drafting->count++;
    drafting->drafted = drafting->seen = code_outline(recording);
    llscope_error_destroy(draft_create(recording, true, &recording->draft));
    if (recording->draft && thread_start(&drafting->thread, write_draft, recording->draft) != 0) {
        draft_destroy(recording->draft);
        recording->draft = NULL;
    }
}

// A JIT's code seldom stays the same, and a draft takes over the walks that were made of it.
static bool has_jit(const struct recording *recording) {
    FOR_EACH (process, recording->processes.list)
        if (process->has_jit)
            return true;
    return false;
}

static bool has_settled(struct drafting *drafting, const struct recording *recording) {
    uint64_t now = clock_ns();
    if (!recording->of_builds ||
        now - drafting->looked_ns < (uint64_t)FIRST_PATIENCE_NS << drafting->count >> 1)
        return false;
    uint64_t before = drafting->seen;
    drafting->looked_ns = now;
    drafting->seen = code_outline(recording);
    return drafting->seen == before && before != drafting->drafted && !has_jit(recording) &&
           (!recording->draft || draft_is_written(recording->draft));
}

void session_start_draft(llscope_session *session) {
    struct drafting *drafting = &session->drafting;
    struct recording *recording = &session->reader->recording;
    // A draft borrows units, which such a session may drop meanwhile.
    if (recording->removed_results != REMOVED_KEPT)
        return;
    if (!drafting->count && session->view.arena->code_is_final) {
        reader_round(session->reader, false);
        start(session);
    } else if (has_settled(drafting, recording)) {
        draft_destroy(session_take_draft(session));
        start(session);
    }
}

struct profile_draft *session_take_draft(llscope_session *session) {
    struct profile_draft *draft = session->reader->recording.draft;
    if (draft) {
        draft_help(draft);
        pthread_join(session->drafting.thread, NULL);
    }
    session->reader->recording.draft = NULL;
    return draft;
}
