// The libraries that a program links with, found as a linker would find them.
#pragma once

#include "cli/options.h"

struct libraries {
    ARRAY(void *) shared; // the user's, then the default ones
    uint32_t user_count;
    ARRAY(char *) archives;
};

// They stay loaded until the process ends.
llscope_error *libraries_load(struct libraries *libraries, const struct options *options);
// NULL when no shared library defines it.
void *libraries_find(const struct libraries *libraries, const char *symbol);

// Whether the path is that of a library, by its name.
bool is_library(const char *path);
