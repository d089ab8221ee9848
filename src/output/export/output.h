// An export's destination: a file that gets its name only when it is whole, or a pipe or a device.
#pragma once

#include "base/new_file.h"

#include <stdio.h>

struct output {
    FILE *stream;
    struct text path;     // empty for a pipe or a device, which is written as it is
    struct new_file file; // only with a path
};

// Refuses to replace a profile. The caller discards the output, also after an error or keeping it.
llscope_error *output_open(struct output *output, const char *path);
llscope_error *output_keep(struct output *output);
void output_discard(struct output *output);
