// Tells the reader where each thread has the thread-locals of the files that record memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Call this before any file can have been loaded with dlopen.
void thread_locals_start(void);
// Adds the file that holds the address. The loader's lock keeps two calls apart.
void thread_locals_add_file(uintptr_t address);
// Reports the calling thread's blocks of the files that came with the program. Signal-safe.
void thread_locals_announce(void);

// The loader makes the block of any other file when a thread first looks into it.
bool thread_locals_are_new(size_t module);
void thread_locals_announce_module(size_t module, uintptr_t block);
