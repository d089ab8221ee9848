// A CPU-time timer fires only at the kernel's tick, often 250 times a second. So where it is
// allowed, a performance event gives the rate, and the timer sees the time in system calls. Either
// way a sample weighs the CPU time since the one before.
#include "runtime/sampler.h"

#include "runtime/arena.h"
#include "runtime/capture.h"
#include "runtime/hooks.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Programs that use a real-time signal mostly take the first or the last.
#define SAMPLE_SIGNAL (SIGRTMAX - 5)

enum { SECOND_NS = 1000000000, PAGE = 4096 };

// A deep stack can take longer to unwind than the period, which would leave the program no time.
// So after a sample it runs at least this many times as long as the sample took.
enum { REST_RATIO = 4 };

struct sampled_thread {
    bool has_timer;
    timer_t timer;
    void *event; // its mapping, which keeps it alive without a descriptor
    uint64_t last_ns, rests_until_ns;
};

static _Thread_local struct sampled_thread sampled __attribute__((tls_model("initial-exec")));
static uint64_t period_ns;
static struct sigaction program_action; // for the same signal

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
        library_note(stack->frames[i] & ~ADDRESS_INTERRUPTED);
    struct record *record = recorder_new_record(RECORD_SAMPLE, sizeof(struct sample_record));
    if (!record)
        return;
    *(struct sample_record *)record->bytes = (struct sample_record){
        thread, (uint32_t)((uint64_t)((char *)node - (char *)arena) >> NODE_SHIFT), stack->epoch};
    arena_publish_quietly(arena, record);
}

static void on_sample(int number, siginfo_t *info, void *context) {
    bool is_ours =
        info->si_code == SI_TIMER ? info->si_value.sival_ptr == &sampled : info->si_code > 0;
    if (!is_ours && (program_action.sa_flags & SA_SIGINFO))
        program_action.sa_sigaction(number, info, context);
    else if (!is_ours && program_action.sa_handler != SIG_DFL &&
             program_action.sa_handler != SIG_IGN)
        program_action.sa_handler(number);
    if (!is_ours)
        return;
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

// It fires only in the program's own code, so it interrupts no system call.
static void *open_event(void) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return NULL;
    bool signals = fcntl(event, F_SETSIG, SAMPLE_SIGNAL) == 0 &&
                   fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) == 0 &&
                   fcntl(event, F_SETFL, O_ASYNC) == 0;
    void *mapping = signals ? mmap(NULL, PAGE, PROT_READ, MAP_SHARED, event, 0) : MAP_FAILED;
    close(event);
    return mapping == MAP_FAILED ? NULL : mapping;
}

void sampler_begin_thread(void) {
    if (!period_ns)
        return;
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
    sampled.event = open_event();
    if (!sampled.event)
        recorder_arena->samples_at_ticks = true;
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
}

void sampler_end_thread(void) {
    struct sampled_thread ending = sampled;
    sampled = (struct sampled_thread){0};
    if (ending.has_timer)
        timer_delete(ending.timer);
    if (ending.event)
        munmap(ending.event, PAGE);
}

bool sampler_start(void) {
    uint32_t rate = recorder_arena->sample_rate;
    if (!rate)
        return true;
    struct sigaction action = {.sa_sigaction = on_sample,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    // A forked child has neither its parent's timer nor its event.
    if (sigaction(SAMPLE_SIGNAL, &action, NULL) != 0 ||
        (errno = pthread_atfork(NULL, NULL, sampler_begin_thread)))
        return false;
    period_ns = SECOND_NS / rate;
    return true;
}

// A thread that blocks every signal would have its time charged to wherever it unblocks them.
static const sigset_t *without_samples(int how, const sigset_t *set, sigset_t *copy) {
    if (!set || !period_ns || how == SIG_UNBLOCK)
        return set;
    *copy = *set;
    sigdelset(copy, SAMPLE_SIGNAL);
    return copy;
}

static int hook_pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t copy;
    return pthread_sigmask(how, without_samples(how, set, &copy), old);
}

static int hook_sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t copy;
    return sigprocmask(how, without_samples(how, set, &copy), old);
}

// Resetting every signal, as daemons do, would let the next sample kill the program.
bool sampler_keeps_action(int number, const struct sigaction *action, struct sigaction *old) {
    if (number != SAMPLE_SIGNAL || !period_ns)
        return false;
    struct sigaction before = program_action;
    if (action)
        program_action = *action;
    if (old)
        *old = before;
    return true;
}

const struct hook sampler_hooks[] = {
    {"pthread_sigmask", (void *)pthread_sigmask, (void *)hook_pthread_sigmask},
    {"sigprocmask", (void *)sigprocmask, (void *)hook_sigprocmask},
    {0},
};
