// A file that gets its name only when it is whole, so that no failure or kill leaves a part of it.
#pragma once

#include "base/text.h"

struct new_file {
    int descriptor;      // negative when it is not open
    struct text partial; // a hidden name, for as long as it needs one
};

// All of these that can fail set errno, and return false or -1.

// A file in the folder of `path`, where the system has files without names.
int new_file_unnamed(const char *path);
// That, or else one with a hidden name. Discard it, also after a failure or naming it.
bool new_file_open(struct new_file *file, const char *path);
// Replaces whatever has the name, and takes its permissions. The caller has synced the file.
bool new_file_name(struct new_file *file, const char *path);
void new_file_discard(struct new_file *file);

// Whether a small file could be put at `path` now.
bool new_file_is_possible(const char *path);
