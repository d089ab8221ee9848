#include "session/session.h"

#include "base/file.h"
#include "compiler/driver/clang.h"
#include "jit/expose.h"
#include "jit/hook_lists.h"
#include "runtime/recorder.h"
#include "runtime/sampler.h"
#include "runtime/watch.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

llscope_error *llscope_session_fork(llscope_session *session, pid_t *child) {
    REQUIRE(session && child && !session->reader_running);
    session->view.arena->has_reader = true;
    pid_t forked = fork();
    if (forked < 0)
        return error_from_errno("cannot start a child process");
    // Only the reader writes the trace, and the child's descriptors are its program's.
    if (!forked) {
        close_descriptor(&session->reader->tracer.file);
        session->reader->tracer.file = -1;
    }
    llscope_error *error = forked ? session_start_reader(session) : NULL;
    if (error) {
        kill(forked, SIGKILL);
        waitpid(forked, NULL, 0);
        return error;
    }
    *child = forked;
    return NULL;
}

// The loader splits its list at spaces and colons, so such a path is reached through a descriptor.
static llscope_error *name_runtime(const llscope_session *session, struct text *name) {
    TRY(private_file(LLSCOPE_RUNTIME_FILE, name));
    if (strpbrk(name->bytes, " :")) {
        text_clear(name);
        text_printf(name, "/proc/%d/fd/%d", session->reader_pid, session->runtime_file);
    }
    return text_check(name);
}

struct arena_locator session_locate_arena(const llscope_session *session) {
    struct arena_locator locator;
    snprintf(locator.text, sizeof locator.text, "%lx/proc/%d/fd/%d", session->settings.id,
             session->reader_pid, session->arena_file);
    return locator;
}

static llscope_error *prepare_jits(llscope_session *session) {
    struct arena *arena = session->view.arena;
    SCOPED_TEXT struct text names = {0};
    FOR_EACH (name, *session->settings.allocators)
        text_printf(&names, "%s\n", *name);
    TRY(text_check(&names));
    uint64_t offset = names.length ? arena_allocate(arena, names.length + 1, 8) : 0;
    if (offset)
        memcpy(arena_at(arena, offset), names.bytes, names.length);
    arena->jit_allocators = offset;
    // Julia registers its code only when it is told to.
    return (names.length && !offset) || setenv("ENABLE_GDBLISTENER", "1", false) != 0
               ? error_no_memory()
               : NULL;
}

llscope_error *llscope_session_prepare_exec(llscope_session *session) {
    REQUIRE(session && session->view.arena->of_builds);
    if (session->settings.expose & LLSCOPE_EXPOSE_PERF)
        TRY(perf_start());
    if (session->view.arena->jit_collect)
        TRY(prepare_jits(session));
    const char *others = getenv("LD_PRELOAD");
    // A program that the session has linked loads the runtime by itself, though not before those.
    if (session->reader->recording.of_one_program && !(others && *others))
        return NULL;
    SCOPED_TEXT struct text libraries = {0};
    TRY(name_runtime(session, &libraries));
    if (others && *others)
        text_printf(&libraries, ":%s", others);
    TRY(text_check(&libraries));
    if (setenv("LD_PRELOAD", libraries.bytes, true) != 0 ||
        setenv(ARENA_VARIABLE, session_locate_arena(session).text, true) != 0)
        return error_no_memory();
    return NULL;
}

llscope_error *llscope_session_child_ended(llscope_session *session, int wait_status) {
    REQUIRE(session && session_has_reader(session));
    session_stop_reader(session);
    session_lock(session);
    reader_round(session->reader, true);
    session->reader->recording.child_ended = true;
    session->reader->recording.wait_status = wait_status;
    session_unlock(session);
    return NULL;
}

uint64_t llscope_session_progress(const llscope_session *session) {
    return session
               ? session->reader->decoder.pipeline.touches * session->reader->recording.sample_lines
               : 0;
}

llscope_error *llscope_interpose(const char *symbol, void *definition) {
    REQUIRE(symbol && definition);
    return interpose(symbol, definition) ? NULL : error_from_errno("cannot rebind %s", symbol);
}

static llscope_error *install(const struct hook *hooks) {
    for (; hooks->name; hooks++)
        TRY(llscope_interpose(hooks->name, hooks->replacement));
    return NULL;
}

llscope_error *llscope_watch_process(llscope_session *session) {
    REQUIRE(session);
    if (session->settings.recorder)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "only a session that was the first to have code can watch the process");
    if (recorder_arena != session->view.arena || watch_is_on())
        return error_new(LLSCOPE_ERROR_ARGUMENT, "watch a process once, after attaching a JIT");
    // The stack has been used, and its limit may have changed since the process began.
    pthread_attr_t attributes;
    struct stack_range stack = {0};
    this_thread.muted = true;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        stack = stack_asked_for(&attributes);
        pthread_attr_destroy(&attributes);
    }
    this_thread.muted = false;
    recorder_in_launcher = true;
    if (!watch_start(stack))
        return error_from_errno("cannot watch the process");
    const struct hook *lists[MOST_HOOK_LISTS];
    for (size_t i = hook_lists_for(&session->settings, lists); i--;)
        TRY(install(lists[i]));
    sampler_begin_thread();
    return NULL;
}

llscope_error *llscope_call_main(llscope_session *session, llscope_main main, int argc, char **argv,
                                 int *status) {
    REQUIRE(session && main && argv && status && watch_is_on());
    *status = watch_call_main(main, argc, argv);
    return NULL;
}
