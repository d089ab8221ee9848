// Samples each watched thread's stack at intervals of its CPU time.
#pragma once

#include <signal.h>
#include <stdbool.h>

// False, with errno set, on failure.
bool sampler_start(void);
// For the calling thread. Both do nothing unless the sampler has started.
void sampler_begin_thread(void);
void sampler_end_thread(void);
// Stands in for sigaction if this is the sampler's signal, and says whether it is.
bool sampler_keeps_action(int number, const struct sigaction *action, struct sigaction *old);
