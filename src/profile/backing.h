// Keeps a database in memory or in a file that has no name, which SQLite cannot do by itself, and
// writes and checks its pages' checksums.
#pragma once

#include "base/text.h"

#include <sqlite3.h>
#include <stdbool.h>

struct backing {
    sqlite3_vfs vfs, *usual;
    char name[32];    // both the path and the VFS to open the database with
    int file;         // negative in memory
    struct text held; // the pages from `held_start` on that are not in the file yet
    int64_t held_start;
    int error; // errno after the first failure
    bool linkable;
};

// Takes the file, if there is one. Nothing else may write it.
llscope_error *backing_create(int file, bool linkable, struct backing **backing);
// After the database is closed. Accepts NULL.
void backing_destroy(struct backing *backing);
