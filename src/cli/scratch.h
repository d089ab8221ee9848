// A temporary folder that is removed however the command ends.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct scratch {
    char *path; // absolute
    int janitor_pipe;
    pid_t janitor;
};

// Makes it in `parent`. With `stays`, it is not removed at all.
llscope_error *scratch_create(struct scratch *scratch, const char *parent, bool stays);
// Accepts a zeroed one.
void scratch_destroy(struct scratch *scratch);
