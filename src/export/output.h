// A file that gets its name only when it is whole.
#pragma once

#include "base/text.h"

#include <stdio.h>

struct output {
    FILE *stream;
    struct text path, partial; // both empty for a pipe or a device, which is written as it is
};

// Refuses to replace a profile. The caller discards the output, also after an error or keeping it.
llscope_error *output_open(struct output *output, const char *path);
llscope_error *output_keep(struct output *output);
void output_discard(struct output *output);
