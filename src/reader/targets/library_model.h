// What well-known library functions do with the addresses that they are given.
#pragma once

#include <stdbool.h>

enum library_model {
    // These may keep or overwrite anything that their arguments lead to.
    MODEL_UNKNOWN,      // and may call it
    MODEL_COMPARES,     // calls only its last argument
    MODEL_DEFERS,       // calls nothing before it returns
    MODEL_RUNS_AT_EXIT, // the same, and a function of the next kind calls it
    MODEL_EXITS,
    MODEL_SCANS, // calls nothing, and reads addresses from text

    MODEL_HARMLESS,  // moves no address; any address that it returns is its own
    MODEL_ALLOCATES, // returns a new object
    MODEL_REALLOCATES,
    MODEL_COPIES, // from its second argument to its first, which it returns
    MODEL_RETURNS_FIRST,
    MODEL_SEARCHES, // returns an address within its first argument
    MODEL_PARSES,   // stores an address within its first argument through its second
    MODEL_READS_INTO_FIRST,
    MODEL_READS_INTO_SECOND,
    MODEL_WRITES_FIRST, // to where the program may read it back
    MODEL_WRITES_SECOND,
    MODEL_PRINTS,      // makes text of its arguments
    MODEL_PRINTS_LIST, // of those in the va_list that comes last
};

enum library_model library_model_of(const char *symbol);
bool library_is_allocator(const char *symbol);
// Whether it finds the program's functions and variables by name.
bool library_looks_up_symbols(const char *symbol);
