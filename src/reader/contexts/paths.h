// The path of calls behind an allocation, and the line on it that wanted the memory.
#pragma once

#include "binary/wrappers.h"
#include "reader/contexts/table.h"
#include "reader/locality/objects.h"

struct path_finder {
    const struct contexts *contexts;
    struct object_table *objects;
    const wrapper_list *named; // wrappers that the user has named
    bool keeps_wrappers;       // those that have no such name
    index_array callers;       // by context: 1 + the frame that called it, once that is known
};

// `*object` comes in as what the stack alone says, and goes out as the path's own entry.
llscope_error *paths_find(struct path_finder *finder, uint64_t origin, uint32_t *object);
