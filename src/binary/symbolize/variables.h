// Global and local variables, as the sanitizers ask about them.
#pragma once

#include "binary/symbolize/debug_info.h"
#include "llscope/symbolize.h"

struct globals {
    ARRAY(struct bridge_die) list;
    span_table at; // to 1 + an index of `list`
};

// Reads every unit of a linked file.
llscope_error *globals_read(struct debug_info *info, struct bridge_object_facts file,
                            struct globals *globals);
void globals_free(struct globals *globals);

void locals_list(struct debug_info *info, struct bridge_address address,
                 llscope_binary_local_callback callback, void *user);
