// The memory that a call of the C library touches. Its lengths are known only once it has returned,
// so instrument/library_lengths.c works them out from the rules here.
#pragma once

#include "compiler/describe/describe.h"

// How many characters an access has. A rule looks at the argument that is the access's `subject`.
// The limit is the argument that the signature marks so, and no rule reads beyond it.
enum length_rule {
    LENGTH_LIMIT = 1,
    LENGTH_OF_ITEMS,      // the result, times the size of an item
    LENGTH_COUNTED,       // the result counts all but the last character
    LENGTH_OF_LINE,       // the same, in the buffer that the argument points to
    LENGTH_OF_STRING,     // with its NUL, if that comes within the limit
    LENGTH_TERMINATED,    // with a NUL, even beyond the limit
    LENGTH_APPENDED_TO,   // what the first argument had, before the subject was appended
    LENGTH_APPENDED,      // as LENGTH_TERMINATED, from where the first argument's NUL was
    LENGTH_EQUAL_BYTES,   // the first two arguments, up to and with their first difference
    LENGTH_EQUAL_STRINGS, // or their NUL
    LENGTH_EQUAL_LETTERS, // in either case
    LENGTH_TO_RESULT,     // up to the result, or else the limit
    LENGTH_TO_BYTE,       // up to and with the result, or else the limit
    LENGTH_BACK_TO_BYTE,  // the same, from the end
    LENGTH_TO_CHARACTER,  // up to and with the result, or else the whole string
    LENGTH_TO_SUBSTRING,  // up to the end of the match, or else the whole string
    LENGTH_TO_PATTERN,    // up to the end of the match, or else the limit
    LENGTH_OF_PATTERN,
};

enum { LIBRARY_RESULT = 9 }; // in place of an argument's number

struct library_access {
    uint8_t kind; // an `enum site_kind`; 0 ends the list
    uint8_t pointer, rule, subject;
};

enum { MAX_LIBRARY_ACCESSES = 3, LIBRARY_FUNCTIONS = 256, WIDE_CHARACTER_BYTES = 4 };

struct library_call {
    const struct library_access *accesses;
    unsigned access_count;
    unsigned number; // of the function's name, below LIBRARY_FUNCTIONS
    unsigned character_bytes;
    LLVMValueRef limit, size; // the second is an item's or a pattern's. Either may be NULL
    bool can_fail;            // with a result that is null or negative, and then touches nothing
};

// False unless it calls a known function, which the module does not define, by its true signature.
bool library_call_of(LLVMTargetDataRef layout, LLVMValueRef call, struct library_call *found);
// As `number` above, or -1.
int library_function_number(const char *symbol);

// Adds the call's sites, if it has any. They are a segment by themselves.
void describe_library_accesses(struct description *description, LLVMValueRef call);

// Such a site has no extent until it is instrumented.
static inline bool is_library_site(const struct unit_site *site, const struct site_values *values) {
    return site->shape == SHAPE_RANGE && !values->extent;
}
