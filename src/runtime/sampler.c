// A CPU-time timer fires only at the kernel's tick, often 250 times a second. So where it is
// allowed, a performance event gives the rate, and the timer sees the time in system calls. Either
// way a sample weighs the CPU time since the one before.
#include "runtime/sampler.h"

#include "arch/arch.h"
#include "format/arena/arena.h"
#include "runtime/alternate_stack.h"
#include "runtime/arch.h"
#include "runtime/capture.h"
#include "runtime/hooks.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"
#include "runtime/shield.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// The C library keeps this signal for cancelling threads. None of its functions lets a program
// block, await or handle it, so every signal that a program can name stays the program's own.
enum { SAMPLE_SIGNAL = 32 };

enum { SECOND_NS = 1000000000 };

// A deep stack can take longer to unwind than the period, which would leave the program no time.
// So after a sample it runs at least this many times as long as the sample took.
enum { REST_RATIO = 4 };

struct sampled_thread {
    bool has_timer;
    timer_t timer;
    void *event; // its mapping, which keeps it alive without a descriptor
    uint64_t last_ns, rests_until_ns;
};

static THREAD_LOCAL struct sampled_thread sampled;
static uint64_t period_ns;
static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);

static uint64_t thread_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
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
            capture_stack(&stack, &cursor);
            count_sample(recorder_arena, &stack, now - sampled.last_ns);
            sampled.rests_until_ns = now + (1 + REST_RATIO) * (thread_cpu_ns() - now);
        }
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
    struct timespec period = {(time_t)(period_ns / SECOND_NS), (long)(period_ns % SECOND_NS)};
    sampled.has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &delivery, &sampled.timer) == 0;
    if (!sampled.has_timer) {
        recorder_arena->unsampled_threads++;
        return;
    }
    timer_settime(sampled.timer, 0, &(struct itimerspec){period, period}, NULL);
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

bool sampler_start(void) {
    uint32_t rate = recorder_arena->sample_rate;
    if (!rate)
        return true;
    if (!install_handler())
        return false;
    // A forked child has neither its parent's timer nor its event.
    recorder_in_child = sampler_begin_thread;
    period_ns = SECOND_NS / rate;
    return true;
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
