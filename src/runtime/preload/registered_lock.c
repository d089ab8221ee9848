#include "runtime/preload/registered_lock.h"

#include "runtime/hooks.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool has_lock;

struct registering registering_begin(void) {
    struct registering registering = {errno, this_thread.muted};
    this_thread.muted = true;
    has_lock = true;
    pthread_mutex_lock(&lock);
    return registering;
}

void registering_end(const struct registering *registering) {
    pthread_mutex_unlock(&lock);
    has_lock = false;
    this_thread.muted = registering->was_muted;
    errno = registering->error;
}

bool registering_is_open(void) {
    return has_lock;
}

bool registering_is_wanted(void) {
    return recorder_arena && recorder_arena->jit_collect && !recorder_arena->closed;
}

int registering_compare(const void *a, const void *b) {
    uintptr_t x = *(const uintptr_t *)a;
    uintptr_t y = *(const uintptr_t *)b;
    return (x > y) - (x < y);
}

// A thread that held it has not come along.
static void unlock_in_child(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, unlock_in_child);
}
