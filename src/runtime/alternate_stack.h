// In a watched thread, the kernel's alternate stack is always llscope's own, so that a sample never
// writes to the program's memory and an overflow has a trace. The program's alternate stack is only
// remembered, and the frame of a signal that belongs there is moved to it. All is signal-safe.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For the calling thread. Where the first fails, the thread has only what the program gives it.
void alternate_stack_add(void);
void alternate_stack_remove(void);

// Stands in for sigaltstack.
int alternate_stack_change(const stack_t *wanted, stack_t *old);

// Moves the frame of a signal, which starts at `frame`, to where the kernel would have put it
// without llscope, and says how far. False when there is no room for it there.
bool alternate_stack_move_frame(char *frame, ucontext_t *context, ptrdiff_t *distance);

// The top of llscope's stack, unless that is missing or the caller is on it: then 0.
uintptr_t alternate_stack_if_unused(void);
// For a handler that blocks all signals. Calls `handler` on llscope's stack, if there is one.
void alternate_stack_call(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *info,
                          void *context);
