// What a file's unwind tables add to its code: where functions lie when symbols do not say, where
// exceptions land, and a second opinion on each frame.
#pragma once

#include "machine/code_file.h"

// Fills `file->unwind_tables`, once. Damaged tables are no error, but tell less.
llscope_error *unwind_tables_read(struct code_file *file);
void unwind_tables_destroy(struct unwind_tables *tables);

struct unwind_entry {
    uint64_t start, end; // without a mode
    // The furthest that its rules put the stack pointer below the caller's, wherever they follow
    // the stack pointer. 0 when they never do.
    uint64_t deepest;
    // Its first rule is that of a function's entry, and not that of a part that is jumped to.
    bool starts_function;
    bool has_landing_pads;
};

// False when no entry covers the address.
bool unwind_entry_at(const struct code_file *file, uint64_t address, struct unwind_entry *entry);
// The start of the first entry at or after the address, be it one that only marks code that cannot
// be unwound. False when there is none.
bool unwind_next_start(const struct code_file *file, uint64_t address, uint64_t *start);

struct landing_pad {
    uint64_t address;        // without a mode; 0 when the call has none
    uint64_t argument_bytes; // that the unwinder pops first
    const void *padless;     // an entry that is known to have none, and need not be read again
};

// For the call that returns to `after`, which has no mode. False when the table cannot be read,
// which can be so where no entry covers the call. `pad` is zeroed, or the result of an earlier
// call.
bool unwind_landing_pad(const struct code_file *file, uint64_t after, struct landing_pad *pad);
