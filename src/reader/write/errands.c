#include "reader/write/errands.h"

#include "base/text.h"

void errand_offer(struct errands *errands, errand_work *work, void *user) {
    pthread_mutex_lock(&errands->lock);
    errands->offered = work;
    errands->user = user;
    pthread_cond_broadcast(&errands->changed);
    pthread_mutex_unlock(&errands->lock);
}

// Needs the lock, and lets go of it meanwhile.
static void do_offered(struct errands *errands) {
    errand_work *work = errands->offered;
    errands->offered = NULL;
    errands->is_taken = true;
    pthread_mutex_unlock(&errands->lock);
    size_t failures = text_failures();
    llscope_error *result = work(errands->user);
    error_keep_first(&result, text_check_since(failures));
    pthread_mutex_lock(&errands->lock);
    errands->result = result;
    errands->is_taken = false;
    pthread_cond_broadcast(&errands->changed);
}

llscope_error *errand_finish(struct errands *errands) {
    pthread_mutex_lock(&errands->lock);
    if (errands->offered)
        do_offered(errands);
    while (errands->is_taken)
        pthread_cond_wait(&errands->changed, &errands->lock);
    llscope_error *result = errands->result;
    errands->result = NULL;
    pthread_mutex_unlock(&errands->lock);
    return result;
}

void errands_close(struct errands *errands) {
    pthread_mutex_lock(&errands->lock);
    errands->is_closed = true;
    pthread_cond_broadcast(&errands->changed);
    pthread_mutex_unlock(&errands->lock);
}

void errands_serve(struct errands *errands) {
    pthread_mutex_lock(&errands->lock);
    while (!errands->is_closed) {
        if (errands->offered)
            do_offered(errands);
        else
            pthread_cond_wait(&errands->changed, &errands->lock);
    }
    pthread_mutex_unlock(&errands->lock);
}
