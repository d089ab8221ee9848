#include "runtime/watch.h"

#include "runtime/alternate_stack.h"
#include "runtime/arch.h"
#include "runtime/capture.h"
#include "runtime/crashes.h"
#include "runtime/hooks.h"
#include "runtime/libraries.h"
#include "runtime/paint.h"
#include "runtime/recorder.h"
#include "runtime/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

enum {
    MAIN_PAINT_BYTES = 1 << 20,
    THREAD_PAINT_BYTES = 128 << 10,
    // Room between a watched function's stack and ours, for the calls that paint and measure it.
    GAP_BYTES = 1024,
};

enum { WATCH_FREE, WATCH_BUSY, WATCH_RUNNING };

struct watched_thread {
    _Atomic uint32_t state;
    uint32_t number;
    pid_t pid;
    uintptr_t start_routine;
    struct painted_stack stack;
};

static struct watched_thread watched[MAX_THREADS];
static THREAD_LOCAL struct watched_thread *this_watched;
static pthread_key_t end_key;
static bool watching;

// Whoever takes a thread out of WATCH_RUNNING reports it. Its stack stays mapped meanwhile,
// because the thread itself waits for that before it ends.
static void report_peak(struct watched_thread *thread) {
    uint32_t running = WATCH_RUNNING;
    if (thread->state != running || thread->pid != getpid() ||
        !atomic_compare_exchange_strong(&thread->state, &running, WATCH_BUSY))
        return;
    uint64_t peak = stack_peak(&thread->stack);
    struct record *record = recorder_new_record(RECORD_THREAD, sizeof(struct thread_record));
    if (record) {
        *(struct thread_record *)record->bytes =
            (struct thread_record){thread->number, thread->pid, thread->start_routine, peak};
        library_note(thread->start_routine);
        arena_publish(recorder_arena, record);
    }
    thread->state = WATCH_FREE;
}

void watch_report_peaks(void) {
    for (size_t i = 0; i < MAX_THREADS; i++)
        report_peak(&watched[i]);
}

static void stop_watching_thread(void) {
    struct watched_thread *thread = this_watched;
    this_watched = NULL;
    if (!thread || thread->pid != getpid() || thread->number != recorder_thread_number())
        return;
    report_peak(thread);
    while (thread->state == WATCH_BUSY && thread->number == recorder_thread_number())
        sched_yield();
}

static struct watched_thread *claim_watch(void) {
    for (size_t i = 0; i < MAX_THREADS && this_thread.stack_low; i++) {
        uint32_t unused = WATCH_FREE;
        if (atomic_compare_exchange_strong(&watched[i].state, &unused, WATCH_BUSY))
            return &watched[i];
    }
    return NULL;
}

// `paint_bytes` is 0 for a stack that is not to be written to.
static void *call_watched(void *function, uintptr_t first, void *second, size_t paint_bytes) {
    bool is_main = paint_bytes == MAIN_PAINT_BYTES;
    uintptr_t top = ((uintptr_t)__builtin_frame_address(0) - GAP_BYTES) & ~(uintptr_t)15;
    struct watched_thread *thread = paint_bytes ? claim_watch() : NULL;
    if (thread) {
        thread->number = recorder_thread_number();
        thread->pid = getpid();
        thread->start_routine = is_main && recorder_in_launcher ? 0 : (uintptr_t)function;
        thread->stack = stack_paint(this_thread.stack_low, top, paint_bytes);
        thread->state = WATCH_RUNNING;
    }
    this_watched = thread;
    capture_start_routine = (uintptr_t)function;
    errno = 0;
    void *result = call_on_stack(first, second, (void *)environ, function, top);
    stop_watching_thread();
    return result;
}

int watch_call_main(int (*main)(int, char **, char **), int argc, char **argv) {
    return (int)(intptr_t)call_watched((void *)main, (uintptr_t)argc, (void *)argv,
                                       MAIN_PAINT_BYTES);
}

// After pthread_exit, this is still to do.
static void end_thread(void *unused) {
    (void)unused;
    stop_watching_thread();
    sampler_end_thread();
    alternate_stack_remove();
}

static void begin_thread(struct stack_range stack) {
    this_thread.stack_low = stack.low;
    this_thread.stack_high = stack.high;
    pthread_setspecific(end_key, &end_key);
    alternate_stack_add();
    recorder_enter();
}

struct thread_start {
    void *routine, *argument;
    uint32_t number;
    struct stack_range stack;
};

// A routine of C11's returns an int in the same register.
static void *start_thread(void *user) {
    struct thread_start start = *(struct thread_start *)user;
    free(user);
    if (!this_thread.number)
        this_thread.number = start.number;
    // Whatever is in a stack that the program supplies may be a guard, a canary or other data.
    bool is_supplied = start.stack.high;
    if (is_supplied)
        recorder_admit(BLIND_OWN_STACK);
    begin_thread(stack_of_new_thread(start.stack));
    sampler_begin_thread();
    return call_watched(start.routine, (uintptr_t)start.argument, NULL,
                        is_supplied ? 0 : THREAD_PAINT_BYTES);
}

static int start_c11_thread(void *user) {
    return (int)(intptr_t)start_thread(user);
}

// Threads are numbered here, so that they have the same numbers in every run.
static struct thread_start *prepare_thread(void *routine, void *argument,
                                           const pthread_attr_t *attributes) {
    recorder_notice_fork();
    struct thread_start *start = malloc(sizeof *start);
    if (start)
        *start = (struct thread_start){routine, argument, ++recorder_arena->threads,
                                       stack_asked_for(attributes)};
    return start;
}

static int hook_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*routine)(void *), void *argument) {
    if (!watching)
        return pthread_create(thread, attributes, routine, argument);
    struct thread_start *start = prepare_thread((void *)routine, argument, attributes);
    int error = start ? pthread_create(thread, attributes, start_thread, start) : EAGAIN;
    if (error)
        free(start);
    return error;
}

static int hook_thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    if (!watching)
        return thrd_create(thread, routine, argument);
    struct thread_start *start = prepare_thread((void *)routine, argument, NULL);
    int result = start ? thrd_create(thread, start_c11_thread, start) : thrd_nomem;
    if (result != thrd_success)
        free(start);
    return result;
}

static void end_process(int status, void *unused) {
    (void)status, (void)unused;
    watch_report_peaks();
    sampler_end_process();
    recorder_end_process();
}

static void hook_exit(int status) {
    end_process(status, NULL);
    _exit(status);
}

const struct hook process_hooks[] = {
    HOOK_AS(pthread_create, hook_pthread_create),
    HOOK_AS(thrd_create, hook_thrd_create),
    HOOK_AS(_exit, hook_exit),
    HOOK_AS(_Exit, hook_exit),
    {0},
};

bool watch_start(struct stack_range main_stack) {
    errno = pthread_key_create(&end_key, end_thread);
    // Unlike a library's atexit, on_exit comes after the destructors of all libraries.
    if (errno || atexit(watch_report_peaks) != 0 ||
        (recorder_arena->of_builds && on_exit(end_process, NULL) != 0) || !sampler_start())
        return false;
    // A chain of tail calls may pass through a library that has no frame on the stack.
    libraries_note_all();
    begin_thread(main_stack);
    watching = crashes_watch();
    return watching;
}

bool watch_is_on(void) {
    return watching;
}
