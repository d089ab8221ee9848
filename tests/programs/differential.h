// What the programs of differential_programs.py are made of. Each step of theirs is a line of a log
// that all their threads and processes share. The first prints it as it ends.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noinline)) void
#define MUST(condition) ((condition) ? (void)0 : _exit(__LINE__ % 100 + 10))

enum { STACK_BYTES = 1 << 19, LOG_LINES = 1 << 16, MOST_DEPTH = 24, CANARY = 0x5a };
enum Step { CALL, RETURN, NOTE };

// A call, with the calls that it lies in.
struct Frame {
    int id;
    const Frame *caller;
    sigjmp_buf *out;
    struct Fiber *fiber;
};

typedef void Function(const Frame *caller);

struct Line {
    int task, step, count, values[MOST_DEPTH];
};

static struct Log {
    long count, ticks;
    Line lines[LOG_LINES];
} *shared;

// The child of a vfork counts as the thread that waits for it.
static thread_local int borrowed_task;

static Line *add_line(Step step) {
    long place = __atomic_fetch_add(&shared->count, 1, __ATOMIC_SEQ_CST);
    MUST(place < LOG_LINES);
    Line *line = &shared->lines[place];
    line->task = borrowed_task ? borrowed_task : gettid();
    line->step = step;
    return line;
}

static void note(int value) {
    Line *line = add_line(NOTE);
    line->values[line->count++] = value;
}

static void log_frames(Step step, const Frame *frame) {
    for (Line *line = add_line(step); frame; frame = frame->caller) {
        MUST(line->count < MOST_DEPTH);
        if (frame->id >= 0)
            line->values[line->count++] = frame->id;
    }
}

static Frame inside(const Frame *caller, int id = -1) {
    return {id, caller, caller ? caller->out : nullptr, caller ? caller->fiber : nullptr};
}

static void open_log(bool is_first) {
    int file = open("log", O_RDWR | O_CREAT | (is_first ? O_TRUNC : 0), 0600);
    MUST(file >= 0 && ftruncate(file, sizeof *shared) == 0);
    shared = (Log *)mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    MUST(shared != MAP_FAILED);
    close(file);
}

static void print_log() {
    printf("%ld\n", shared->ticks);
    for (const Line *line = shared->lines; line < shared->lines + shared->count; line++) {
        printf("%d %s", line->task, (const char *[]){"call", "return", "note"}[line->step]);
        for (int i = line->count; i--;)
            printf(" %d", line->values[i]);
        puts("");
    }
    fflush(stdout);
}

static char *new_stack() {
    void *stack = mmap(0, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(stack != MAP_FAILED);
    return (char *)stack;
}

// Cleanups.

struct Cleanup {
    Function *function;
    const Frame *caller;
    ~Cleanup() {
        function(caller);
    }
};

// Signals.

static thread_local struct Pending {
    Function *function;
    const Frame *caller;
    bool has_run;
} *pending;

static void handle(int) {
    Pending *taken = pending;
    taken->has_run = true;
    taken->function(taken->caller);
}

FUNCTION tick(int) {
    __atomic_fetch_add(&shared->ticks, 1, __ATOMIC_SEQ_CST);
}

static void install(int number, void (*handler)(int), int flags) {
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = flags | SA_RESTART;
    MUST(sigaction(number, &action, 0) == 0);
}

static void install_handlers() {
    install(SIGUSR1, handle, SA_NODEFER);
    install(SIGUSR2, handle, SA_NODEFER | SA_ONSTACK);
    install(SIGALRM, handle, 0);
    install(SIGVTALRM, tick, 0);
}

static void note_signal_state() {
    unsigned long mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, &mask, sizeof mask);
    stack_t stack;
    struct sigaction crash;
    MUST(sigaltstack(0, &stack) == 0 && sigaction(SIGSEGV, 0, &crash) == 0);
    note((int)mask), note((int)(mask >> 32)), note(stack.ss_flags),
        note(crash.sa_handler == SIG_DFL);
}

// After a raw fork, `raise` could have the parent's id.
static void in_handler(Function *function, const Frame *caller, int number = SIGUSR1) {
    Pending now = {function, caller};
    pending = &now;
    syscall(SYS_tgkill, getpid(), gettid(), number);
    MUST(now.has_run);
}

static void on_alternate_stack(Function *function, const Frame *caller) {
    stack_t stack = {new_stack(), 0, STACK_BYTES}, before;
    MUST(sigaltstack(&stack, &before) == 0);
    in_handler(function, caller, SIGUSR2);
    MUST(sigaltstack(&before, 0) == 0);
}

// Timers.

static timer_t start_timer(sigevent event, long interval_ns) {
    timer_t timer;
    itimerspec when = {{0, interval_ns}, {0, 100000}};
    MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
         timer_settime(timer, 0, &when, 0) == 0);
    return timer;
}

static sigevent signal_here(int number) {
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = number;
    event._sigev_un._tid = gettid();
    return event;
}

static void by_timer_signal(Function *function, const Frame *caller) {
    sigset_t alarm, before, none;
    sigemptyset(&alarm), sigaddset(&alarm, SIGALRM), sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &alarm, &before);
    Pending now = {function, caller};
    pending = &now;
    timer_t timer = start_timer(signal_here(SIGALRM), 0);
    while (!now.has_run)
        sigsuspend(&none);
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &before, 0);
}

// These signals come anywhere, so they are only counted.
static void under_ticks(Function *function, const Frame *caller) {
    long before = shared->ticks;
    timer_t timer = start_timer(signal_here(SIGVTALRM), 300000);
    while (__atomic_load_n(&shared->ticks, __ATOMIC_SEQ_CST) == before)
        continue;
    function(caller);
    timer_delete(timer);
}

// Threads.

static void *start_thread(void *function) {
    ((Function *)function)(nullptr);
    return nullptr;
}

static void in_thread(Function *function, const Frame *) {
    pthread_t thread;
    MUST(!pthread_create(&thread, 0, start_thread, (void *)function) && !pthread_join(thread, 0));
}

static void in_several_threads(Function *function, const Frame *) {
    pthread_t threads[3];
    for (pthread_t &thread : threads)
        MUST(!pthread_create(&thread, 0, start_thread, (void *)function));
    for (pthread_t thread : threads)
        MUST(!pthread_join(thread, 0));
}

// The thread needs far less than half of its stack, and so must leave the rest as it is.
static void in_thread_on_own_stack(Function *function, const Frame *) {
    char *stack = (char *)memset(new_stack(), CANARY, STACK_BYTES);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack + STACK_BYTES / 2, STACK_BYTES / 2);
    pthread_t thread;
    MUST(!pthread_create(&thread, &attributes, start_thread, (void *)function) &&
         !pthread_join(thread, 0));
    note(stack[0] == CANARY && !memcmp(stack, stack + 1, STACK_BYTES * 3 / 4));
}

static void in_c11_thread(Function *function, const Frame *) {
    thrd_t thread;
    int result = 0;
    auto start = [](void *function) { return start_thread(function), 42; };
    MUST(thrd_create(&thread, start, (void *)function) == thrd_success &&
         thrd_join(thread, &result) == thrd_success);
    note(result);
}

static void in_timer_thread(Function *function, const Frame *) {
    struct Job {
        Function *function;
        sem_t done;
    } job = {function};
    sem_init(&job.done, 0, 0);
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD;
    event.sigev_value.sival_ptr = &job;
    event.sigev_notify_function = [](sigval value) {
        sigset_t none;
        sigemptyset(&none);
        pthread_sigmask(SIG_SETMASK, &none, 0);
        ((Job *)value.sival_ptr)->function(nullptr);
        sem_post(&((Job *)value.sival_ptr)->done);
    };
    timer_t timer = start_timer(event, 0);
    while (sem_wait(&job.done) != 0)
        continue;
    timer_delete(timer);
}

// Processes.

// True in the child.
static bool split(long child) {
    int status = 0;
    MUST(child >= 0 && (!child || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child));
    if (child)
        note(status);
    return !child;
}

static void in_vfork(Function *function, const Frame *caller) {
    borrowed_task = gettid();
    pid_t child = vfork();
    if (!child)
        function(caller), _exit(9);
    borrowed_task = 0;
    split(child);
}

static void in_clone(Function *function, const Frame *) {
    auto start = [](void *function) { return start_thread(function), 4; };
    split(clone(start, new_stack() + STACK_BYTES, SIGCHLD, (void *)function));
}

static void in_new_program(int id) {
    char number[16];
    snprintf(number, sizeof number, "%d", id);
    char *arguments[] = {number, number, nullptr};
    pid_t child;
    MUST(posix_spawn(&child, "/proc/self/exe", 0, 0, arguments, environ) == 0);
    split(child);
}

// Descriptors.

static void note_free_descriptors() {
    int files[3];
    for (int &file : files)
        note(file = open("/dev/null", O_RDONLY));
    for (int file : files)
        close(file);
}

// Fibers.

struct Fiber {
    ucontext_t own, home;
    Function *function;
    Frame base;
    bool has_ended;
};

static thread_local Fiber *starting;

static void yield(const Frame *frame) {
    swapcontext(&frame->fiber->own, &frame->fiber->home);
}

// Calls `between` each time that the fiber yields.
static void in_fiber(Function *function, Function *between, const Frame *caller) {
    Fiber fiber = {{}, {}, function, inside(caller)};
    fiber.base.fiber = starting = &fiber;
    getcontext(&fiber.own);
    fiber.own.uc_stack = {new_stack(), 0, STACK_BYTES};
    fiber.own.uc_link = &fiber.home;
    void (*start)() = [] {
        Fiber *fiber = starting;
        fiber->function(&fiber->base);
        fiber->has_ended = true;
    };
    makecontext(&fiber.own, start, 0);
    for (swapcontext(&fiber.home, &fiber.own); !fiber.has_ended;
         swapcontext(&fiber.home, &fiber.own))
        between(caller);
}
