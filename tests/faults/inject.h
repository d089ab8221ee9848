// Makes the library's Nth allocation or write fail, and keeps track of what it has not freed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum fault_kind { NO_FAULT, OWN_MEMORY, SQLITE_MEMORY, WRITES };

// Before SQLite is first used.
void inject_install(void);

// The first operation is number 0. A lasting fault fails all later ones too.
void inject_start(enum fault_kind kind, long number, bool lasting);
// How many operations there are still to go before it.
long inject_remaining(void);
// Whether the fault happened.
bool inject_stop(void);
// Prints where it first did, for addr2line.
void inject_print_place(void);

// While this is set, nothing fails on this thread.
extern _Thread_local bool inject_spares;

// The blocks and descriptors that are held now, apart from SQLite's blocks.
size_t inject_held(void);

// A stream into a `struct text`, each of whose small writes can fail. One is open at a time.
FILE *inject_stream(void *text);
