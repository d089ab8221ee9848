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
