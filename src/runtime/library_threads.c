// Notices where the C library starts threads of its own, which no hook of pthread_create sees.
// Their code records when it is entered, but they are not watched.
#include "runtime/hooks.h"
#include "runtime/recorder.h"
#include "runtime/watch.h"

#include <aio.h>
#include <mqueue.h>
#include <netdb.h>
#include <signal.h>
#include <time.h>

static void admit_if(bool starts_thread) {
    if (starts_thread && watch_is_on())
        recorder_admit(BLIND_LIBRARY_THREADS);
}

static bool wants_thread(const struct sigevent *event) {
    return event && event->sigev_notify == SIGEV_THREAD;
}

static int hook_timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
    admit_if(wants_thread(event));
    return timer_create(clock, event, timer);
}

static int hook_mq_notify(mqd_t queue, const struct sigevent *event) {
    admit_if(wants_thread(event));
    return mq_notify(queue, event);
}

static int hook_aio_read(struct aiocb *request) {
    admit_if(true);
    return aio_read(request);
}

static int hook_aio_write(struct aiocb *request) {
    admit_if(true);
    return aio_write(request);
}

static int hook_aio_fsync(int operation, struct aiocb *request) {
    admit_if(true);
    return aio_fsync(operation, request);
}

static int hook_lio_listio(int mode, struct aiocb *const *list, int count, struct sigevent *event) {
    admit_if(true);
    return lio_listio(mode, list, count, event);
}

static int hook_getaddrinfo_a(int mode, struct gaicb **list, int count, struct sigevent *event) {
    admit_if(true);
    return getaddrinfo_a(mode, list, count, event);
}

#define HOOK(name) HOOK_AS(name, hook_##name)

const struct hook library_thread_hooks[] = {
    HOOK(timer_create),
    HOOK(mq_notify),
    HOOK(aio_read),
    HOOK(aio_write),
    HOOK(aio_fsync),
    HOOK(lio_listio),
    HOOK(getaddrinfo_a),
    HOOK_AS(aio_read64, hook_aio_read),
    HOOK_AS(aio_write64, hook_aio_write),
    HOOK_AS(aio_fsync64, hook_aio_fsync),
    HOOK_AS(lio_listio64, hook_lio_listio),
    {0},
};
