// Lists of functions, each kept once, so that the work on a list is shared by all its calls.
#pragma once

#include "base/array.h"
#include "base/map.h"

// List 0 is the empty one. A zeroed table has no other.
struct function_lists {
    ARRAY(index_array) all; // from list 1 on
    struct map by_hash;
};

// Sorts the functions, and sets `*list` to the list that has them.
llscope_error *function_lists_add(struct function_lists *lists, index_array *functions,
                                  uint32_t *list);
void function_lists_free(struct function_lists *lists);

// It is borrowed, and stays valid when lists are added.
static inline index_array function_list(const struct function_lists *lists, uint32_t list) {
    return list ? lists->all.items[list - 1] : (index_array){0};
}
