// Making text shorter for a terminal.
#pragma once

#include "base/text.h"

// As text_append_safe, without the folders that Rust's toolchain names with a hash.
void append_shown(struct text *out, const char *string);
// The width of the string if its paths lost all their folders.
size_t width_without_folders(const char *string);

enum shortening {
    KEEP_START,
    KEEP_GIST, // paths lose folders, then names lose scopes, then the middle or a list's end goes
};
void append_shortened(struct text *out, const char *string, size_t width, enum shortening way);
