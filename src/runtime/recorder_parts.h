// What recorder.c, which keeps the process's recorders, and recorder_threads.c share.
#pragma once

#include "runtime/recorder.h"

// Traces leave out what these functions have called.
#define SLOW_PATH __attribute__((noinline, section("llscope_slow_paths")))

// In recorder.c. The kernel zeroes the word in a child, however that was made.
extern volatile uint32_t *recorder_is_same_process;
bool reader_is_gone(struct arena *arena);

// In recorder_threads.c. The first returns 0 or an errno value.
int threads_set_up(void);
// Takes every thread's slot away, as the recorder stops.
void threads_forget_all(unsigned recorder);
// In a child, gives the only thread a slot of its own.
void threads_begin_child(unsigned recorder);
// Gives the calling thread a slot unless it has one. The trampolines call it too.
void recorder_enter_in(unsigned recorder);
// Points the calling thread's probes at the trampolines that are wanted now.
void threads_choose_tracing(unsigned recorder);
