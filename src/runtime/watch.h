// Watches a whole program: each thread's stack peak, and the trace of a fatal signal.
#pragma once

#include <stdbool.h>

// The recorder must have started. False, with errno set, on failure.
bool watch_start(void);
bool watch_is_on(void);
int watch_call_main(int (*main)(int, char **, char **), int argc, char **argv);
