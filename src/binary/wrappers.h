// The functions that the user has named as wrappers of an allocator.
#pragma once

#include "base/array.h"
#include "base/text.h"

typedef ARRAY(char *) wrapper_list;

// The name is a symbol, or a demangled name with or without its types.
bool wrapper_is_named(const char *name, const char *symbol);
bool is_wrapper(const wrapper_list *wrappers, const char *symbol);
// Adds the names that are new, from one a line.
llscope_error *wrappers_add_lines(wrapper_list *wrappers, const char *lines);
void wrappers_free(wrapper_list *wrappers);
