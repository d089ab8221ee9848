// Prints the report's parts. Compressed and in Base64, none of the user's text can be read as
// markup. A thread compresses the parts while the next ones are made.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct report_parts;

// Only the calling thread writes to the stream.
llscope_error *report_parts_open(FILE *stream, struct report_parts **parts);
llscope_error *report_parts_put(struct report_parts *parts, const char *name, const char *json,
                                size_t length);
// Prints the parts that are left, and frees all.
llscope_error *report_parts_close(struct report_parts *parts);
