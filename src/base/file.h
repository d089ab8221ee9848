#pragma once

#include "base/text.h"

// Both append to `contents`, and leave naming the file to the caller.
llscope_error *file_read(const char *path, struct text *contents);
llscope_error *file_read_descriptor(int descriptor, struct text *contents);
// Appends a source file as UTF-8 with plain line ends. False when it cannot be read.
bool file_read_source(const char *path, struct text *text);

// False, with errno set, on failure.
bool file_write_all(int descriptor, const void *bytes, size_t length);

// TMPDIR or else /var/tmp, which is on a disk where /tmp may not be.
const char *temporary_folder(void);
// A new file there, for this user alone. It has no name.
llscope_error *file_temporary(int *descriptor);

// Closes a descriptor unless it is negative.
void close_descriptor(const int *descriptor);
#define SCOPED_DESCRIPTOR SCOPED(close_descriptor)

// Whether the path is one of the toolchain's headers.
bool path_is_system(const char *path);
// Appends the path without "./" and, when it is absolute, without "..".
void path_append_tidy(struct text *text, const char *path);
// Skips a UTF-8 byte-order mark.
const char *skip_byte_order_mark(const char *contents);
