#include "runtime/forks.h"

#include "runtime/alternate_stack.h"
#include "runtime/arch.h"
#include "runtime/hooks.h"
#include "runtime/memory_lock.h"
#include "runtime/programs.h"
#include "runtime/recorder.h"
#include "runtime/shield.h"
#include "runtime/unwind.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

void (*forks_close_gates)(void);

// A handler that ran in the child before it had begun would write to its parent's slot.
struct fork_in_progress {
    struct shield shield;
};

static struct fork_in_progress begin_fork(void) {
    struct shield shield = shield_up();
    recorder_prepare_fork();
    return (struct fork_in_progress){shield};
}

static void end_fork(struct fork_in_progress fork, bool in_child) {
    fork.shield.error = errno;
    if (in_child)
        recorder_begin_child(true);
    shield_down(&fork.shield);
}

static THREAD_LOCAL struct fork_in_progress library_fork;

static void before_library_fork(void) {
    library_fork = begin_fork();
}

static void in_parent(void) {
    end_fork(library_fork, false);
}

static void in_child(void) {
    end_fork(library_fork, true);
}

int forks_watch(void) {
    return pthread_atfork(before_library_fork, in_parent, in_child);
}

static pid_t hook_fork_without_handlers(void) {
    struct fork_in_progress fork = begin_fork();
    pid_t child = _Fork();
    end_fork(fork, child == 0);
    return child;
}

static bool any_has_code(void) {
    bool any = false;
    for (unsigned i = 0; i < THREAD_STATES; i++)
        any |= recorders[i].has_code;
    return any;
}

// Probes find a thread's state by its thread pointer. The child of a vfork may use its parent's,
// since the parent waits, but two tasks that run at once cannot.
static bool clone_is_fork(uint64_t flags) {
    if (flags & CLONE_SETTLS) {
        recorder_admit(BLIND_OWN_THREAD_POINTER);
        if (forks_close_gates)
            forks_close_gates();
        return false;
    }
    if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM && any_has_code()) {
        recorder_admit(BLIND_SHARED_THREAD_STATE);
        recorder_abandon_thread();
    }
    return !(flags & CLONE_VM);
}

struct clone_start {
    int (*routine)(void *);
    void *argument;
    struct fork_in_progress fork;
};

static int start_clone(void *user) {
    const struct clone_start *start = user;
    end_fork(start->fork, true);
    int status = start->routine(start->argument);
    recorder_end_process();
    return status;
}

static int hook_clone(int (*routine)(void *), void *stack, int flags, void *argument,
                      pid_t *parent_id, void *thread_pointer, pid_t *child_id) {
    if (!routine || !recorder_is_on() || !clone_is_fork((unsigned)flags))
        return clone(routine, stack, flags, argument, parent_id, thread_pointer, child_id);
    struct clone_start start = {routine, argument, begin_fork()};
    int child = clone(start_clone, stack, flags, &start, parent_id, thread_pointer, child_id);
    end_fork(start.fork, false);
    return child;
}

// The start of the kernel's struct clone_args.
struct clone_arguments {
    uint64_t flags, pid_file, child_id, parent_id, exit_signal, stack;
};

// Whether it makes a process that returns to the caller as that of `fork` does.
static bool call_is_fork(long number, long first, long second) {
    struct clone_arguments given = {(uint64_t)first, .stack = (uint64_t)second};
    if (number == SYS_clone3 && !kernel_can_read((uintptr_t)first))
        return false;
    if (number == SYS_clone3)
        given = *(const struct clone_arguments *)first;
    if (number == SYSTEM_CALL_FORK || !clone_is_fork(given.flags))
        return number == SYSTEM_CALL_FORK;
    if (given.stack)
        recorder_admit(BLIND_LATE_FORK);
    return !given.stack;
}

static long forking_call(long number, long a, long b, long c, long d, long e) {
    struct fork_in_progress fork = begin_fork();
    long child = syscall(number, a, b, c, d, e);
    end_fork(fork, child == 0);
    return child;
}

long syscall_of_seven(long, long, long, long, long, long, long) __asm__("syscall");

static long hook_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if ((number == SYSTEM_CALL_FORK || number == SYS_clone || number == SYS_clone3) &&
        recorder_is_on() && call_is_fork(number, a, b))
        return forking_call(number, a, b, c, d, e);
    if (number == SYS_sigaltstack)
        return alternate_stack_change((const stack_t *)a, (stack_t *)b);
    if (number == SYS_mlockall)
        return memory_lock_all((int)a);
    if (number == SYS_execve)
        return programs_execute((const char *)a, (char *const *)b, (char *const *)c);
    if (number == SYS_exit_group)
        recorder_end_process();
    // A child on another stack returns from there, so there must be no frame of this function.
    __attribute__((musttail)) return syscall_of_seven(number, a, b, c, d, e, f);
}

const struct hook fork_hooks[] = {
    HOOK_AS(_Fork, hook_fork_without_handlers),
    HOOK_AS(clone, hook_clone),
    HOOK_AS(syscall, hook_syscall),
    HOOK_AS(mlockall, memory_lock_all),
    {0},
};
