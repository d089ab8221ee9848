// Tells the host of each call and return, on the thread that makes it.
#include "session/session.h"

#include "runtime/jit_code.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"

#include <errno.h>

struct watched_thread {
    llscope_session *session;
    call_stack stack;
    // A copy of what this thread has needed of the session's places, to read without the lock.
    struct edge_table ids;
    ARRAY(const llscope_edge *) edges;
    uint64_t removals; // of code, after which a target may be another function
};

static void watched_thread_destroy(struct watched_thread *thread) {
    call_stack_free(&thread->stack);
    edge_table_free(&thread->ids);
    array_free(&thread->edges);
    free(thread);
}

static uint32_t find_edge(void *user, uint32_t counter, uint64_t target, bool resumed) {
    struct watched_thread *thread = user;
    llscope_session *session = thread->session;
    struct traced_edge taken = {counter, resumed, target};
    if (thread->removals != jit_code_removals) {
        thread->removals = jit_code_removals;
        map_free(&thread->ids.by_target);
    }
    uint32_t id = edge_table_find(&thread->ids, taken);
    if (!id || EXTEND(thread->edges, id + 1UL))
        return 0;
    if (thread->edges.items[id])
        return id;
    library_note_in(session->view.arena, target);
    session_lock(session);
    llscope_error_destroy(reader_take_records(session->reader));
    thread->edges.items[id] =
        places_edge(&session->reader->places, &session->reader->recording, taken);
    session_unlock(session);
    return thread->edges.items[id] ? id : 0;
}

static void report(void *user, enum event_kind kind, uint32_t flags, uint32_t edge) {
    static const llscope_edge unknown = {sizeof unknown}; // memory ran out
    const struct watched_thread *thread = user;
    thread->session->on_call(thread->session->on_call_user,
                             edge ? thread->edges.items[edge] : &unknown,
                             (kind == TRACED_RETURN ? LLSCOPE_CALL_RETURNS : 0U) |
                                 (flags & TRACED_TAIL ? LLSCOPE_CALL_TAIL : 0U) |
                                 (flags & TRACED_RESUMED ? LLSCOPE_CALL_RESUMED : 0U) |
                                 (flags & TRACED_FILLED ? LLSCOPE_CALL_FILLED : 0U),
                             thread->stack.count);
}

static void end_thread(void *user) {
    struct watched_thread *thread = user;
    struct thread_state *state = &thread_states[thread->session->settings.recorder];
    state->in_call_watcher = true;
    nesting_end(&thread->stack, &(struct nesting_sink){thread, find_edge, report});
    state->in_call_watcher = false;
    session_lock(thread->session);
    map_remove(&thread->session->watched_threads, KEY(thread));
    session_unlock(thread->session);
    watched_thread_destroy(thread);
}

static struct watched_thread *begin_thread(llscope_session *session) {
    struct watched_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->session = session;
    session_lock(session);
    llscope_error *error = map_put(&session->watched_threads, KEY(thread), true);
    session_unlock(session);
    if (error) {
        free(thread);
        return NULL;
    }
    return pthread_setspecific(session->watched_key, thread) == 0 ? thread : NULL;
}

static void watch(void *user, uint64_t step, uint64_t target) {
    llscope_session *session = user;
    struct watched_thread *thread = pthread_getspecific(session->watched_key);
    if (thread || (thread = begin_thread(session)))
        llscope_error_destroy(nesting_take(
            &thread->stack, &(struct nesting_sink){thread, find_edge, report}, step, target));
}

llscope_error *llscope_session_on_call(llscope_session *session, llscope_call_callback callback,
                                       void *user) {
    REQUIRE(session && callback && (session->settings.collect & LLSCOPE_COLLECT_CALLS));
    REQUIRE(!session->view.arena->units && !numbering_reuses(&session->reader->numbering));
    if (!session->on_call && (errno = pthread_key_create(&session->watched_key, end_thread)))
        return error_from_errno("cannot watch calls");
    session->on_call = callback;
    session->on_call_user = user;
    session->settings.collect |= COLLECT_CALL_TRACE;
    return NULL;
}

void session_start_watching(llscope_session *session) {
    struct recorder *recorder = &recorders[session->settings.recorder];
    recorder->call_watcher_user = session;
    recorder->call_watcher = session->on_call ? watch : NULL;
}

void session_stop_watching(llscope_session *session) {
    if (session->on_call)
        pthread_key_delete(session->watched_key);
    FOR_MAP (thread, &session->watched_threads)
        watched_thread_destroy((struct watched_thread *)(uintptr_t)thread->key);
    map_free(&session->watched_threads);
}
