// Making text shorter for a terminal.
#pragma once

#include "base/text.h"

// As text_append_safe, without the folders that Rust's toolchain names with a hash.
void append_shown(struct text *out, const char *string);
// The width of the string if its paths lost all their folders.
size_t width_without_folders(const char *string);

enum shortening { KEEP_START, KEEP_ENDS, DROP_FOLDERS }; // the last one then keeps the ends
void append_shortened(struct text *out, const char *string, size_t width, enum shortening way);
