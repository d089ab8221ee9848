// Work that one thread offers to another, and does itself if no other has come by then.
//
// So a draft takes only one processor while the program runs, and two once it has ended.
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>

typedef llscope_error *errand_work(void *user);

// It has one errand at a time.
struct errands {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    errand_work *offered;
    void *user;
    llscope_error *result;
    bool is_taken, is_closed;
};

#define ERRANDS_START {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}

void errand_offer(struct errands *errands, errand_work *work, void *user);
// Returns the result of the last that was offered.
llscope_error *errand_finish(struct errands *errands);
void errands_close(struct errands *errands);

// Does the errands that are offered, until they are closed.
void errands_serve(struct errands *errands);
