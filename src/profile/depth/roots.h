// The tasks and interrupt handlers: those that the user declares, and those that an image shows.
#pragma once

#include "profile/depth/assume.h"

struct root {
    uint32_t function;
    bool is_handler, process_stack;
    bool is_created; // by a call in the image
    bool has_priority;
    bool priority_is_fixed; // by the processor, above all that software can set
    int64_t priority;
    uint64_t budget;  // or LLSCOPE_UNKNOWN_BYTES
    uint32_t vectors; // so many calls of a handler may be nested
    name_id found_by; // 0 if it was declared
};

struct roots {
    ARRAY(struct root) list;
    struct names names;
};

// Also fills `task_notes`.
llscope_error *roots_find(struct db *db, const struct matched_assumptions *matched,
                          uint32_t function_count, struct roots *roots);
void roots_free(struct roots *roots);
