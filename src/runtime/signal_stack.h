// What a handler of fatal signals needs.
#pragma once

#include "format/arena/layout.h"

#include <signal.h>

#define FATAL_SIGNALS {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS}

// Gives the calling thread a stack for handlers, so that they survive an overflow, unless it has
// one. It goes with the thread. False, with errno set, on failure.
bool signal_stack_add(void);

// Fills in all but the thread. Signal-safe.
void crash_describe(struct crash_record *crash, const siginfo_t *info, const ucontext_t *context);
