#pragma once

#include "bridge/orc.h"
#include "compiler/describe/exact_frames.h"
#include "llscope/jit.h"
#include "llscope/llscope.h"
#include "reader/reader.h"
#include "runtime/hooks.h"

#include <llvm-c/Types.h>

#include <pthread.h>

struct llscope_session {
    uint32_t collect;
    uint32_t expose;
    uint64_t id; // random
    _Atomic uint64_t compilations;
    struct arena_view view;
    int arena_file, runtime_file; // negative unless builds are recorded
    pid_t reader_pid;             // the process that made the session, and alone reads it
    llscope_frame_callback on_frame;
    void *on_frame_user;
    uint32_t pass_details;
    llscope_pass_times_callback on_pass_times;
    void *on_pass_times_user;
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
    struct attachment *attachments;
    llscope_error *error; // the first that had nobody to be returned to
    struct map watched_threads;
    bool holder_was_muted;
    _Atomic bool stopping;
    _Atomic uint32_t lock_wanted;

    pthread_mutex_t code_lock; // guards the rest of this group
    struct map expected;       // objects that are compiled and not loaded yet
    struct map codes;          // loaded ones, by their keys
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

// In pass_times.c. Gives the host's callback, if any, the times of one compile.
llscope_error *session_offer_pass_times(const llscope_session *session, const struct unit *unit);

// In draft.c. Both need the lock, and the caller owns the draft that it takes, which may be NULL.
void session_start_draft(llscope_session *session);
struct profile_draft *session_take_draft(llscope_session *session);

// Whether the profile gets the sources, and the text of every instruction.
static inline bool session_keeps_text(const llscope_session *session) {
    return session->collect & (LLSCOPE_COLLECT_BLOCKS | COLLECT_CALL_TRACE);
}

// Gives the unit its place among the session's, and its sites their numbers.
llscope_error *session_number_unit(llscope_session *session, struct unit *unit);
// Describes the module in `unit`. With `to_run`, also adds the session's recording to it.
llscope_error *session_prepare_module(llscope_session *session, LLVMModuleRef module,
                                      struct unit *unit, bool to_run);
// The number of the unit that a module was prepared with, or 0.
uint32_t module_unit_number(LLVMModuleRef module);
llscope_error *session_publish_unit(llscope_session *session, const struct unit *unit);
// The same, but it takes `*unit` where that saves a copy.
llscope_error *session_give_unit(llscope_session *session, struct unit **unit);

// Makes this the session that the process's code records for.
llscope_error *session_start_recording(llscope_session *session);
// Consumes the error, which may be NULL.
void session_keep_error(llscope_session *session, llscope_error *error);
// The hooks that JIT code should be linked to. Returns how many lists there are.
enum { MOST_HOOK_LISTS = 9 };
size_t session_hooks(const llscope_session *session, const struct hook *lists[MOST_HOOK_LISTS]);

// In compilation.c. `redirects` says that the linker will bind hooks, and `tagged` may be NULL.
llscope_error *compilation_begin(llscope_session *session, LLVMModuleRef module, bool redirects,
                                 llscope_compilation **compilation);
llscope_error *compilation_end(llscope_compilation *compilation, struct slice object,
                               LLVMMemoryBufferRef *tagged);

// In loading.c. An object that could not be tagged is known by its address.
struct code_key {
    const void *owner;
    uint64_t value;
};
struct object_tag;
llscope_error *session_expect_object(llscope_session *session, const struct object_tag *tag,
                                     const void *untagged);
llscope_error *session_load(llscope_session *session, const struct bridge_linked_object *object,
                            struct code_key key);
llscope_error *session_load_sections(llscope_session *session, struct slice bytes,
                                     const uint64_t *addresses, size_t count, struct code_key key);
llscope_error *session_move_code(llscope_session *session, struct code_key key, uint64_t new_key);
void session_remove_code(llscope_session *session, struct code_key key);
void session_remove_all_code(llscope_session *session, const void *owner);

// In process.c. The value of ARENA_VARIABLE.
struct arena_locator {
    char text[64];
};
struct arena_locator session_locate_arena(const llscope_session *session);

// In attach.c and crash_handler.c.
void session_detach_all(llscope_session *session);
void session_remove_crash_handler(const llscope_session *session);
