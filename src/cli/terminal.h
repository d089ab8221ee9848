#pragma once

#include "llscope/llscope.h"

#include <stdbool.h>

// Keeps the number of a closed standard stream from going to one of the command's files. Using the
// stream still fails, and a program that the command runs still finds it closed.
void terminal_reserve_streams(void);

// Sets the colour and width that suit the stream.
void terminal_adapt(llscope_view_options *options, FILE *stream);

// Prints on standard error, with control characters made harmless.
void terminal_print(const char *text);
// Prints and destroys the error, and returns `status`.
int terminal_fail(llscope_error *error, int status);

// Both do nothing unless standard error is a terminal. Beside a running program, progress keeps
// to the right margin and leaves the cursor alone.
void progress_show(const char *text, bool beside_program);
void progress_clear(void);
