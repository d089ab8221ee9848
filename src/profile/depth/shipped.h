// llscope's own assumptions about newlib, picolibc and the start of firmware. They apply only to
// functions that the user has said nothing of, and each bound lists those that it rests on.
#pragma once

#include "profile/depth/assume.h"

struct shipped {
    ARRAY(index_array) targets;        // by rule
    struct map of_calls, of_recursion; // from a function to 1 + its rule
    struct map in_stdio;               // the functions that a shipped recursion may go through
};

llscope_error *shipped_match(struct db *db, uint32_t function_count, struct shipped *shipped);
void shipped_free(struct shipped *shipped);

// These yield the assumption's text, or NULL if there is none.

// The targets of a prebuilt function's indirect calls.
const char *shipped_targets(const struct shipped *shipped, uint32_t function,
                            const index_array **targets);
// How many calls of a prebuilt function are nested.
const char *shipped_recursion(const struct shipped *shipped, uint32_t function, uint32_t *limit);
// Why this cause of a gap adds nothing in firmware. `starts` says that reset leads straight to it.
const char *shipped_stack_switch(const char *symbol, const char *cause, bool starts);
