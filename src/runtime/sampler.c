// A CPU-time timer fires only at the kernel's tick, often 250 times a second. So where it is
// allowed, a performance event gives the rate, and the timer sees the time in system calls. Either
// way a sample weighs the CPU time since the one before.
//
// Sparse samples are for a run that asked for none. They only have to tell how much of its time
// lies outside recorded code, so they are short, come from the timer alone, and grow ever rarer.
#include "runtime/sampler.h"

#include "arch/arch.h"
#include "format/arena/arena.h"
#include "runtime/alternate_stack.h"
#include "runtime/arch.h"
#include "runtime/capture.h"
#include "runtime/hooks.h"
#include "runtime/jit_code.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"
#include "runtime/shield.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

// The C library keeps this signal for cancelling threads. None of its functions lets a program
// block, await or handle it, so every signal that a program can name stays the program's own.
enum { SAMPLE_SIGNAL = 32 };

enum { SECOND_NS = 1000000000 };

// A deep stack can take longer to unwind than the period, which would leave the program no time.
// So after a sample it runs at least this many times as long as the sample took.
enum { REST_RATIO = 4 };

enum { SPARSE_PERIOD_NS = 4000000, SPARSE_FRAMES = 32, SPARSE_BATCH = 256 };

struct sampled_thread {
    bool has_timer;
    timer_t timer;
    void *event; // its mapping, which keeps it alive without a descriptor
    uint64_t period_ns, last_ns, rests_until_ns;
};

static THREAD_LOCAL struct sampled_thread sampled;
static uint64_t period_ns;
static bool is_sparse;
static pid_t sampled_process;
static _Atomic uint64_t weighed_ns; // how much of its CPU time the samples stand for
static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);

static uint64_t cpu_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static uint64_t thread_cpu_ns(void) {
    return cpu_ns(CLOCK_THREAD_CPUTIME_ID);
}

// The sparse samples of all processes grow as the cube root of their time, and so does their room.
static void set_timer(void) {
    uint64_t batches = is_sparse ? recorder_arena->sparse_samples / SPARSE_BATCH % (1 << 16) : 0;
    uint64_t wanted = period_ns * (1 + batches * batches);
    if (wanted == sampled.period_ns)
        return;
    sampled.period_ns = wanted;
    struct timespec period = {(time_t)(wanted / SECOND_NS), (long)(wanted % SECOND_NS)};
    timer_settime(sampled.timer, 0, &(struct itimerspec){period, period}, NULL);
}

static void capture_sparse(struct stack_record *stack, struct unwind_cursor *cursor) {
    stack->epoch = jit_code_epoch;
    stack->omitted = 0;
    struct captured part = capture_addresses(cursor, stack->frames, SPARSE_FRAMES);
    stack->frame_count = (uint32_t)part.count;
    stack->complete = part.complete;
    recorder_arena->sparse_samples++;
    set_timer();
}

static struct stack_node *descend(struct arena *arena, struct stack_node *node, uint64_t key) {
    if (!node)
        return NULL;
    uint64_t index = (uint64_t)((char *)node - (char *)arena) >> NODE_SHIFT;
    return (struct stack_node *)trie_find(arena, &node->callers, key, index, sizeof *node);
}

static void count_sample(struct arena *arena, const struct stack_record *stack, uint64_t weight) {
    uint32_t thread = recorder_thread_number();
    struct stack_node *node = descend(arena, &arena->samples, stack->epoch << 24 ^ thread);
    node = stack->complete ? node : descend(arena, node, SAMPLE_INCOMPLETE);
    for (size_t i = stack->frame_count; i--;) {
        node = descend(arena, node, stack->frames[i]);
        if (stack->omitted && i == STACK_FRAMES / 2)
            node = descend(arena, node, SAMPLE_OMITTED);
    }
    if (!node) {
        arena->lost_records++;
        return;
    }
    node->callers.value += weight;
    if (node->callers.key++)
        return;
    for (size_t i = 0; i < stack->frame_count; i++)
        library_note(stack->frames[i] & ~ADDRESS_MARKS);
    struct record *record = recorder_new_record(RECORD_SAMPLE, sizeof(struct sample_record));
    if (!record)
        return;
    *(struct sample_record *)record->bytes = (struct sample_record){
        thread, (uint32_t)((uint64_t)((char *)node - (char *)arena) >> NODE_SHIFT), stack->epoch};
    arena_publish_quietly(arena, record);
}

static void take_sample(int number, siginfo_t *info, void *context) {
    (void)number;
    int saved = errno;
    uint64_t now = thread_cpu_ns();
    bool redundant =
        sampled.event && info->si_code == SI_TIMER && now - sampled.last_ns < period_ns;
    if (recorder_arena && sampled.has_timer && !redundant && now >= sampled.rests_until_ns) {
        if (!recorder_arena->paused && !recorder_arena->closed) {
            struct stack_record stack;
            struct unwind_cursor cursor;
            unwind_from_context(&cursor, context);
            (is_sparse ? capture_sparse : capture_stack)(&stack, &cursor);
            count_sample(recorder_arena, &stack, now - sampled.last_ns);
            sampled.rests_until_ns = now + (1 + REST_RATIO) * (thread_cpu_ns() - now);
        }
        weighed_ns += now - sampled.last_ns;
        sampled.last_ns = now;
    }
    errno = saved;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER ? info->si_value.sival_ptr == &sampled : info->si_code > 0) {
        alternate_stack_call(take_sample, number, info, context);
    } else if (cancel_handler) {
        // It may not return, and the thread's clean-up then needs the thread's mask.
        change_signal_mask(SIG_SETMASK,
                           ((ucontext_t *)context)->uc_sigmask.__val[0] | SIGNAL_BIT(number));
        cancel_handler(number, info, context);
    }
}

static bool install_handler(void) {
    struct kernel_action ours = arch_kernel_action(on_signal, SA_SIGINFO | SA_ONSTACK | SA_RESTART);
    struct kernel_action found;
    if (syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &found, sizeof found.mask) != 0)
        return false;
    if (found.handler == on_signal)
        return true;
    cancel_handler = found.flags & SA_SIGINFO ? found.handler : NULL;
    return syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof ours.mask) == 0;
}

struct event_request {
    pid_t thread;
    void *mapping;
};

// It fires only in the program's own code, so it interrupts no system call.
static int open_event(void *user) {
    struct event_request *request = user;
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    int event = (int)syscall(SYS_perf_event_open, &attributes, request->thread, -1, -1,
                             PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return 0;
    bool signals =
        fcntl(event, F_SETSIG, SAMPLE_SIGNAL) == 0 &&
        fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, request->thread}) == 0 &&
        fcntl(event, F_SETFL, O_ASYNC) == 0;
    void *mapping = signals ? mmap(NULL, SYSTEM_PAGE, PROT_READ, MAP_SHARED, event, 0) : MAP_FAILED;
    close(event);
    request->mapping = mapping == MAP_FAILED ? NULL : mapping;
    return 0;
}

// Another thread may be counting on the number that the event's descriptor would take. So beside
// other threads it is opened by a task with a table of descriptors of its own, while this one
// waits.
static void *start_event(void) {
    struct event_request request = {gettid()};
    uintptr_t stack = alternate_stack_if_unused();
    if (request.thread == getpid())
        open_event(&request);
    else if (stack)
        clone(open_event, (void *)stack,
              CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, &request);
    return request.mapping;
}

void sampler_begin_thread(void) {
    if (!period_ns)
        return;
    SHIELDED;
    shield.signals &= ~SIGNAL_BIT(SAMPLE_SIGNAL);
    sampled = (struct sampled_thread){.last_ns = thread_cpu_ns()};
    struct sigevent delivery = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    delivery.sigev_value.sival_ptr = &sampled;
    delivery._sigev_un._tid = gettid();
    sampled.has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &delivery, &sampled.timer) == 0;
    if (!sampled.has_timer) {
        recorder_arena->unsampled_threads += !is_sparse;
        return;
    }
    set_timer();
    if (is_sparse)
        return;
    sampled.event = start_event();
    if (!sampled.event)
        recorder_arena->samples_at_ticks = true;
}

void sampler_end_thread(void) {
    struct sampled_thread ending = sampled;
    sampled = (struct sampled_thread){0};
    if (ending.has_timer)
        timer_delete(ending.timer);
    if (ending.event)
        munmap(ending.event, SYSTEM_PAGE);
}

// Threads that end between two samples, or have no timer, would otherwise seem to take no time.
void sampler_end_process(void) {
    if (!period_ns || sampled_process != getpid() || recorder_arena->paused)
        return;
    uint64_t whole = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t weighed = atomic_exchange(&weighed_ns, whole);
    recorder_arena->unrecorded.unsampled_cpu_ns += whole > weighed ? whole - weighed : 0;
}

// A forked child has neither its parent's timer nor its event.
static void begin_child(void) {
    sampled_process = getpid();
    weighed_ns = 0;
    sampler_begin_thread();
}

static bool start(uint64_t period) {
    if (!install_handler())
        return false;
    sampled_process = getpid();
    recorder_in_child = begin_child;
    period_ns = period;
    return true;
}

bool sampler_start(void) {
    return !recorder_arena->sample_rate || start(SECOND_NS / recorder_arena->sample_rate);
}

// From Linux 5.10 on, a CPU-time timer signals only on the way back to the program's own code.
static bool timers_spare_system_calls(void) {
    struct utsname system;
    if (uname(&system) != 0)
        return false;
    char *rest = NULL;
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest == '.' && strtol(rest + 1, NULL, 10) >= 10);
}

void sampler_start_sparse(void) {
    if (period_ns || !timers_spare_system_calls())
        return;
    is_sparse = true;
    // A thread that is not watched has no stack for the signal.
    if (start(SPARSE_PERIOD_NS) && alternate_stack_if_unused())
        sampler_begin_thread();
}

// The first call installs the C library's handler, which ignores samples.
static int hook_pthread_cancel(pthread_t thread) {
    int error = pthread_cancel(thread);
    if (period_ns)
        install_handler();
    return error;
}

const struct hook sampler_hooks[] = {
    HOOK_AS(pthread_cancel, hook_pthread_cancel),
    {0},
};
