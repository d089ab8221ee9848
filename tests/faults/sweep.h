// Runs a path once for each operation in it, with that one failing.
#pragma once

#include "inject.h"

#include "llscope/profile.h"

// It says what it found on `out`, and frees all that it took.
typedef llscope_error *swept_path(FILE *out, int variant);

// The oracle is the path's answer without a fault. With one it must give the same answer or an
// error that names the cause, and hold nothing afterwards. Returns how often it did not.
//
// SQLite allocates too often for every test run, so only a seeded sample of its allocations fails
// (LLSCOPE_SEEDS multiplies it) unless LLSCOPE_EVERY_FAULT is set.
unsigned sweep(const char *name, swept_path *path, int variant);

// Prints all of a profile but its times and addresses, without faults.
void print_tables(llscope_profile *profile, FILE *out);
