// Watches a whole program: each thread's stack peak, and the trace of a fatal signal.
#pragma once

#include "runtime/stack_range.h"

#include <stdbool.h>

// The recorder must have started. False, with errno set, on failure. The caller begins sampling its
// own thread, once its setting up is over.
bool watch_start(struct stack_range main_stack);
bool watch_is_on(void);
int watch_call_main(int (*main)(int, char **, char **), int argc, char **argv);
// For a process that is about to end. Signal-safe.
void watch_report_peaks(void);
