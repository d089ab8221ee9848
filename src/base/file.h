#pragma once

#include "base/text.h"

// Both append to `contents`, and leave naming the file to the caller.
llscope_error *file_read(const char *path, struct text *contents);
llscope_error *file_read_descriptor(int descriptor, struct text *contents);
// Appends a source file with plain line ends, and U+FFFD for each byte that is not UTF-8. False
// when it cannot be read.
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

// Whether the path is in Rust's standard library, which often spells it from its own folder.
bool path_is_rusts_own(const char *path);
// Whether the path is one of the toolchain's headers.
bool path_is_system(const char *path);
// Appends the path without "./" and, when it is absolute, without "..".
void path_append_tidy(struct text *text, const char *path);
// Appends the absolute path, with no symbolic link among its folders if they exist.
void path_append_absolute(struct text *text, const char *path);
// What follows the last slash.
const char *path_last_part(const char *path);
// The length of the whole parts, and the slashes between them, that both paths end in.
size_t path_shared_end(const char *a, const char *b);
// Appends where `path` would be after the move of a folder that took `from` to `to`. False if it
// lies outside that folder.
bool path_append_moved(struct text *text, const char *path, const char *from, const char *to);
// Skips a UTF-8 byte-order mark.
const char *skip_byte_order_mark(const char *contents);
