#include "session/session.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/thread.h"
#include "compiler/driver/clang.h"
#include "compiler/driver/ir_file.h"
#include "compiler/driver/llvm_version.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    IDLE_MILLISECONDS = 100,
    DEFAULT_TRACE_LIMIT = 256 << 20,
    DEFAULT_SAMPLE_RATE = 1000,
    MAX_SAMPLE_RATE = 20000,
    MAX_SAMPLE_LINES = 1 << 20,
};

const char *llscope_version(void) {
    return LLSCOPE_VERSION;
}

const char *llscope_llvm_version(void) {
    return LLSCOPE_LLVM_VERSION;
}

static llscope_error *check_options(const llscope_session_options *options) {
    if (options->collect & ~(uint32_t)(COLLECT_ALWAYS | COLLECT_OF_RUN))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown flags in collect: 0x%x",
                         options->collect);
    if (options->line_bytes & (options->line_bytes - 1) || options->line_bytes > 1U << 30)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "the line size must be a power of two up to 1 GiB, not %u",
                         options->line_bytes);
    if (options->trace & ~collectors_as_traces(~0U))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown flags in trace: 0x%x", options->trace);
    if (options->expose & ~(uint32_t)(LLSCOPE_EXPOSE_GDB | LLSCOPE_EXPOSE_PERF))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown flags in expose: 0x%x", options->expose);
    if (options->sample_rate > MAX_SAMPLE_RATE)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "at most %d samples a second can be taken",
                         MAX_SAMPLE_RATE);
    if (options->sample_rate && !(options->collect & LLSCOPE_COLLECT_SAMPLES))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a sample rate needs samples to be collected");
    REQUIRE(options->records_builds <= LLSCOPE_BUILDS_ALL_PROBES);
    REQUIRE(options->records_builds || !options->follows_jits);
    if (options->sum_removed && (options->forget_removed || options->records_builds))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "sum_removed cannot be combined with %s",
                         options->forget_removed ? "forget_removed" : "records_builds");
    if (options->forget_removed && options->follows_jits)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "forget_removed cannot be combined with follows_jits");
    if ((options->forget_removed || options->sum_removed) && options->trace)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a trace needs the code that was removed");
    if ((options->forget_removed || options->sum_removed) &&
        (options->collect & LLSCOPE_COLLECT_CONTEXTS))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "contexts need the code that was removed");
    if (options->sample_lines > MAX_SAMPLE_LINES)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "at least one line in %d must be sampled",
                         MAX_SAMPLE_LINES);
    if (options->sample_lines > 1 && (options->trace & LLSCOPE_TRACE_MEMORY))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "a memory trace has every access, so its lines cannot be sampled");
    if (options->sample_lines > 1 && !(options->collect & LLSCOPE_COLLECT_MEMORY) &&
        options->records_builds != LLSCOPE_BUILDS_ALL_PROBES)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "sampling lines needs memory to be collected");
    if (options->simulate && options->sample_lines > 1)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "a simulated cache needs every line, so lines cannot be sampled");
    if (options->simulate && !(options->collect & LLSCOPE_COLLECT_MEMORY) &&
        !(options->trace & LLSCOPE_TRACE_MEMORY) &&
        options->records_builds != LLSCOPE_BUILDS_ALL_PROBES)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "simulating caches needs memory to be collected");
    return NULL;
}

static void apply_defaults(llscope_session_options *options) {
    options->collect = options->collect ? options->collect : COLLECT_ALWAYS;
    options->collect =
        collectors_with_needs(options->collect | collectors_of_traces(options->trace));
    options->collect |= options->exact_frames ? COLLECT_EXACT_FRAMES : 0U;
    options->collect |= options->expose ? LLSCOPE_COLLECT_BACKTRACES : 0U;
    if (!options->sample_rate && (options->collect & LLSCOPE_COLLECT_SAMPLES))
        options->sample_rate = DEFAULT_SAMPLE_RATE;
    options->line_bytes = options->line_bytes ? options->line_bytes : 64;
    options->sample_lines = options->sample_lines ? options->sample_lines : 1;
    options->trace_limit = options->trace_limit ? options->trace_limit : DEFAULT_TRACE_LIMIT;
}

static llscope_error *set_up(llscope_session *session, const llscope_session_options *options) {
    SCOPED_TEXT struct text runtime = {0};
    if (options->records_builds) {
        TRY(private_file(LLSCOPE_RUNTIME_FILE, &runtime));
        session->runtime_file = descriptor_set_aside(open(runtime.bytes, O_RDONLY | O_CLOEXEC));
        if (session->runtime_file < 0)
            return error_from_errno("cannot use llscope's runtime %s", runtime.bytes);
        if ((session->arena_file = descriptor_set_aside(memfd_create("llscope", MFD_CLOEXEC))) < 0)
            return error_from_errno("cannot share memory with other programs");
    }
    if (!(session->view.arena = arena_create(session->arena_file, &session->view.size)))
        return error_from_errno("cannot reserve memory for recording");
    return reader_create(session->view, options, &session->reader);
}

llscope_error *llscope_session_create(const llscope_session_options *given,
                                      llscope_session **session) {
    REQUIRE(session);
    llscope_session_options options;
    TRY(options_read(given, &options, sizeof options));
    TRY(llvm_check_version());
    TRY(check_options(&options));
    apply_defaults(&options);
    llvm_initialize();
    llscope_session *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (llscope_session){.settings = {clock_ns(), options.collect, options.expose},
                              .reader_pid = getpid(),
                              .reader_lock = PTHREAD_MUTEX_INITIALIZER};
    (void)!getrandom(&made->settings.id, sizeof made->settings.id, GRND_NONBLOCK);
    jit_init(&made->jit, &made->settings, session_publisher, made);
    made->arena_file = made->runtime_file = -1;
    llscope_error *error = set_up(made, &options);
    if (error) {
        llscope_session_destroy(made);
        return error;
    }
    made->settings.allocators = &made->reader->recording.allocators;
    made->view.arena->id = made->settings.id |= 1;
    made->view.arena->traces_calls = !!(options.collect & COLLECT_CALL_TRACE);
    made->view.arena->sample_rate = options.sample_rate;
    made->view.arena->jit_collect = made->reader->recording.jit_collect;
    made->view.arena->jit_expose = options.expose;
    *session = made;
    return NULL;
}

void llscope_session_destroy(llscope_session *session) {
    if (!session)
        return;
    session_remove_crash_handler(session);
    jit_finish(&session->jit);
    recorder_stop(session->view.arena);
    if (session_has_reader(session)) {
        session_stop_reader(session);
        session_stop_watching(session);
        if (session->reader)
            draft_destroy(session_take_draft(session));
        reader_destroy(session->reader);
    }
    arena_destroy(session->view.arena, session->view.size);
    close_descriptor(&session->arena_file);
    close_descriptor(&session->runtime_file);
    free(session);
}

void session_lock(llscope_session *session) {
    session->lock_wanted++;
    pthread_mutex_lock(&session->reader_lock);
    session->lock_wanted--;
}

void session_unlock(llscope_session *session) {
    pthread_mutex_unlock(&session->reader_lock);
}

static void *read_until_stopped(void *user) {
    llscope_session *session = user;
    struct arena *arena = session->view.arena;
    this_thread.muted = true;
    struct affinity affinity = {0};
    bool has_spare = processor_count() > 2 || session->reader->decoder.sample_below;
    bool keeps_apart = true;
    while (!session->stopping) {
        if (keeps_apart)
            thread_avoid(&affinity, (int)(arena->writer_processor % CPU_SETSIZE) - 1);
        uint32_t rung = arena->doorbell;
        arena->rounds++;
        pthread_mutex_lock(&session->reader_lock);
        reader_round(session->reader, false);
        session_start_draft(session);
        while (arena->doorbell == rung && !session->lock_wanted &&
               ahead_walk_one(&session->reader->recording))
            continue;
        // With only two processors, the reuse engines' thread needs one to itself more.
        keeps_apart = has_spare || !(session->reader->recording.collect & LLSCOPE_COLLECT_MEMORY);
        pthread_mutex_unlock(&session->reader_lock);
        // A mutex is not fair, and a busy reader would take it straight back.
        while (session->lock_wanted)
            sched_yield();
        arena->reader_sleeps = true;
        if (!session->stopping)
            futex_sleep(&arena->doorbell, rung, IDLE_MILLISECONDS);
        arena->reader_sleeps = false;
    }
    return NULL;
}

llscope_error *session_start_reader(llscope_session *session) {
    if (!session_has_reader(session))
        return NULL;
    session_lock(session);
    int failure = 0;
    if (!session->reader_running) {
        failure = thread_start(&session->reader_thread, read_until_stopped, session);
        session->view.arena->has_reader = session->reader_running = !failure;
    }
    session_unlock(session);
    errno = failure;
    return failure ? error_from_errno("cannot start the analysis thread") : NULL;
}

void session_stop_reader(llscope_session *session) {
    if (session->view.arena)
        session->view.arena->closed = true;
    if (atomic_exchange(&session->stopping, true) || !session->reader_running)
        return;
    session->view.arena->doorbell++;
    futex_wake(&session->view.arena->doorbell);
    pthread_join(session->reader_thread, NULL);
}

llscope_error *session_enter(llscope_session *session) {
    if (!session_has_reader(session))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "only the process that made a session has its results");
    session_lock(session);
    session->holder_was_muted = this_thread.muted;
    this_thread.muted = true;
    return NULL;
}

void session_leave(llscope_session *session) {
    this_thread.muted = session->holder_was_muted;
    session_unlock(session);
}

llscope_error *llscope_session_profile(llscope_session *session, llscope_profile **profile) {
    REQUIRE(session && profile);
    TRY(session_enter(session));
    struct recording *recording = NULL;
    llscope_error *error = jit_copy_error(&session->jit);
    if (!error)
        error = reader_snapshot(session->reader, &recording);
    if (!error)
        error = profile_from_recording(recording, session_take_draft(session), profile);
    session_leave(session);
    return error;
}

llscope_error *llscope_session_add_entry(llscope_session *session, const char *name) {
    REQUIRE(session && name);
    char *copy = strdup(name);
    session_lock(session);
    llscope_error *error =
        copy ? PUSH(session->reader->recording.entries, copy) : error_no_memory();
    session_unlock(session);
    if (error)
        free(copy);
    return error;
}

llscope_error *llscope_session_add_allocator(llscope_session *session, const char *name) {
    REQUIRE(session && name && !session->view.arena->units);
    char *copy = strdup(name);
    llscope_error *error =
        copy ? PUSH(session->reader->recording.allocators, copy) : error_no_memory();
    if (error)
        free(copy);
    return error;
}

llscope_error *session_reserve_recorder(llscope_session *session) {
    bool has_probes = session->settings.collect & COLLECT_COUNTED;
    int index = recorder_reserve(session->view.arena, has_probes);
    if (index < 0)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "%d other sessions of this process have code %s probes, and no more can",
                         has_probes ? MAX_PROBED_RECORDERS : MAX_PLAIN_RECORDERS,
                         has_probes ? "with" : "without");
    // Other threads may be reading it, once it is set.
    if (session->settings.recorder != (uint32_t)index)
        session->settings.recorder = (uint32_t)index;
    return NULL;
}

llscope_error *session_start_recording(llscope_session *session) {
    REQUIRE(!session->view.arena->of_builds);
    TRY(session_reserve_recorder(session));
    if ((errno = recorder_start(session->view.arena)))
        return error_from_errno("cannot record in this process");
    struct recorder *recorder = &recorders[session->settings.recorder];
    recorder->has_code = true;
    recorder->has_memory = session->settings.collect & LLSCOPE_COLLECT_MEMORY;
    if (session_has_reader(session))
        session_start_watching(session);
    return session->settings.collect & COLLECT_COUNTED ? session_start_reader(session) : NULL;
}
