// A round-robin scheduler for a Cortex-M3 or M4 under qemu. After some ticks it prints how much of
// each stack was used, and ends the run.
#pragma once

#if defined(__clang__) || defined(SPECIALISED)
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

// Writes every byte of a frame of this size.
#define FILL(bytes)                                                                                \
    volatile char filled[bytes];                                                                   \
    for (int i = 0; i < (bytes); i++)                                                              \
    filled[i] = 1

typedef void task_function(void *);

// Each program defines this, and creates its tasks in it.
void create_tasks(void);
void xTaskCreate(task_function *function, const char *name, unsigned words, void *argument);
// The same with other arguments, of which the last two are passed on the stack.
void spawn(const char *name, int, int, int, unsigned bytes, task_function *function);
