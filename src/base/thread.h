#pragma once

#include <pthread.h>
#include <sched.h>
#include <signal.h>

// Starts a thread that takes none of the host's signals. Returns 0 or an errno value.
static inline int thread_start(pthread_t *thread, void *(*routine)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, routine, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static inline size_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

// Schedulers like to run a thread where its waker runs, and then a consumer and its producer take
// turns on one processor while others idle. This keeps the calling thread off the producer's.
struct affinity {
    cpu_set_t allowed;
    int avoided; // 1 + a processor
};

// A negative `processor` is none.
static inline void thread_avoid(struct affinity *affinity, int processor) {
    if (processor + 1 == affinity->avoided || processor >= CPU_SETSIZE ||
        (!CPU_COUNT(&affinity->allowed) &&
         sched_getaffinity(0, sizeof affinity->allowed, &affinity->allowed) != 0))
        return;
    affinity->avoided = processor + 1;
    cpu_set_t wanted = affinity->allowed;
    if (processor >= 0)
        CPU_CLR((size_t)processor, &wanted);
    (void)sched_setaffinity(0, sizeof wanted, CPU_COUNT(&wanted) ? &wanted : &affinity->allowed);
}
