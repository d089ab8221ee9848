// Where a thread's stack lies. pthread_getattr_np would call the program's own malloc.
#pragma once

#include <pthread.h>
#include <stdint.h>

struct stack_range {
    uintptr_t low, high; // zero when unknown
};

// For the first thread, before its limit can have changed.
struct stack_range stack_of_new_program(void);
// Until the C library has chosen its address, `high` is zero and `low` is that far below.
struct stack_range stack_asked_for(const pthread_attr_t *attributes);
struct stack_range stack_of_new_thread(struct stack_range asked_for);
