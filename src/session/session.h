#pragma once

#include "jit/jit.h"
#include "llscope/llscope.h"
#include "reader/reader.h"

#include <pthread.h>
#include <unistd.h>

struct drafting {
    pthread_t thread; // while the recording has a draft
    unsigned count;
    uint64_t drafted, seen; // outlines of the code: the last draft's, and that at the last look
    uint64_t looked_ns;
};

// A session joins the side that makes code, in jit/, to the side that reads what it did.
struct llscope_session {
    struct jit_settings settings;
    struct jit_state jit;
    struct arena_view view;
    int arena_file, runtime_file; // negative unless builds are recorded
    pid_t reader_pid;             // the process that made the session, and alone reads it
    llscope_call_callback on_call;
    void *on_call_user;
    pthread_key_t watched_key;

    pthread_mutex_t reader_lock; // guards the rest of this group
    struct reader *reader;
    pthread_t reader_thread;
    bool reader_running;
    struct drafting drafting;
    struct map watched_threads;
    bool holder_was_muted;
    _Atomic bool stopping;
    _Atomic uint32_t lock_wanted;
};

// A forked child has only a copy of the reader, perhaps from the middle of a change.
static inline bool session_has_reader(const llscope_session *session) {
    return getpid() == session->reader_pid;
}

// In reader_publisher.c. The publisher that suits the calling process.
struct publisher session_publisher(void *self);

// Starts analysing in the background, if this is the reader's process.
llscope_error *session_start_reader(llscope_session *session);
void session_stop_reader(llscope_session *session);
void session_lock(llscope_session *session);
void session_unlock(llscope_session *session);

// Takes the lock for the host, whose thread is not recorded meanwhile.
llscope_error *session_enter(llscope_session *session);
void session_leave(llscope_session *session);

// In live_calls.c.
void session_start_watching(llscope_session *session);
void session_stop_watching(llscope_session *session);

// In draft.c. Both need the lock, and the caller owns the draft that it takes, which may be NULL.
void session_start_draft(llscope_session *session);
struct profile_draft *session_take_draft(llscope_session *session);

// The first is enough for giving code probes, and the second lets that code run.
llscope_error *session_reserve_recorder(llscope_session *session);
llscope_error *session_start_recording(llscope_session *session);

// In process.c. The value of ARENA_VARIABLE.
struct arena_locator {
    char text[64];
};
struct arena_locator session_locate_arena(const llscope_session *session);

// In crash_handler.c.
void session_remove_crash_handler(const llscope_session *session);
