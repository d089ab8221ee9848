#pragma once

#include "llscope/llscope.h"
#include "session/reader.h"

#include <llvm-c/Types.h>

#include <pthread.h>

#define COLLECT_RECORDING (LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY)

struct llscope_session {
    uint32_t collect;
    bool traces_calls; // for the trace, or for the host's callback
    struct arena_view view;
    pid_t reader_pid; // the process that made the session, and alone reads it
    llscope_frame_callback on_frame;
    void *on_frame_user;
    llscope_call_callback on_call;
    void *on_call_user;
    pthread_key_t watched_key;

    pthread_mutex_t reader_lock; // guards the rest of this group
    struct reader *reader;
    pthread_t reader_thread;
    bool reader_running;
    struct profile_draft *draft;
    pthread_t draft_thread;
    bool draft_tried;
    struct map watched_threads;
    bool holder_was_muted;
    _Atomic bool stopping;
    _Atomic uint32_t lock_wanted;

    pthread_mutex_t objects_lock;
    struct map object_units; // from an object that is being linked to its unit's number
};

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

// Gives the unit its place among the session's, and its sites their numbers.
void session_number_unit(llscope_session *session, struct unit *unit);
// Describes the module in `unit`. With `to_run`, also adds the session's recording to it.
llscope_error *session_prepare_module(llscope_session *session, LLVMModuleRef module,
                                      struct unit *unit, bool to_run);
// The number of the unit that a module was prepared with, or 0.
uint32_t module_unit_number(LLVMModuleRef module);
llscope_error *session_publish_unit(llscope_session *session, const struct unit *unit);
