// What lies behind each llscope_binary_frame that a callback is given. Only `llscope symbolize`
// looks there, and only for the styles that need it.
#pragma once

#include "llscope/symbolize.h"

#include <stdbool.h>

// Where a frame's function is declared, and where this copy of it starts. Unknown parts are 0.
struct function_start {
    const char *file, *relative_file;
    uint32_t line;
    bool has_address;
    uint64_t address;
};

struct listed_frame {
    llscope_binary_frame frame;
    struct function_start (*find_start)(const struct listed_frame *);
    void *info;
    const void *entry;
};
