// Samples each watched thread's stack at intervals of its CPU time.
#pragma once

#include <stdbool.h>

// False, with errno set, on failure.
bool sampler_start(void);
// Unless it has started, begins sparse samples of this thread and of all that start later.
void sampler_start_sparse(void);
// Reports the CPU time that no sample stands for.
void sampler_end_process(void);
// For the calling thread. Both do nothing unless the sampler has started.
void sampler_begin_thread(void);
void sampler_end_thread(void);
