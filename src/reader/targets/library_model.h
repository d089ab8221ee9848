// What well-known library functions do with the addresses that they are given.
#pragma once

#include <stdbool.h>

enum library_model {
    MODEL_UNKNOWN,   // may keep, call or overwrite anything that its arguments lead to
    MODEL_HARMLESS,  // moves no address; any address that it returns is its own
    MODEL_ALLOCATES, // returns a new object
    MODEL_REALLOCATES,
    MODEL_COPIES, // from its second argument to its first, which it returns
    MODEL_RETURNS_FIRST,
    MODEL_SEARCHES, // returns an address within its first argument
    MODEL_PARSES,   // stores an address within its first argument through its second
    MODEL_READS_INTO_FIRST,
    MODEL_READS_INTO_SECOND,
};

enum library_model library_model_of(const char *symbol);
bool library_is_allocator(const char *symbol);
