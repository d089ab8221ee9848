// Reads the encodings of unwind tables from bytes that are not trusted, with their fixups applied.
#pragma once

#include "machine/code_file.h"

// Reading past the end, or what is not known, sets `failed` and yields zeros.
struct unwind_cursor {
    const struct code_file *file;
    const struct code_section *section;
    uint64_t at, end; // offsets in the section
    bool failed;
};

enum { ENCODING_WORD = 0, ENCODING_FORMAT = 0x0f, ENCODING_OMITTED = 0xff };

struct unwind_cursor unwind_cursor_in(const struct code_file *file,
                                      const struct code_section *section, uint64_t offset);
struct unwind_cursor unwind_cursor_at(const struct code_file *file, uint64_t address);
// The next bytes, which `cursor` then skips.
struct unwind_cursor unwind_cursor_take(struct unwind_cursor *cursor, uint64_t bytes);

uint64_t unwind_read_number(struct unwind_cursor *cursor, unsigned bytes);
uint64_t unwind_read_unsigned(struct unwind_cursor *cursor); // these two are LEB128
int64_t unwind_read_signed(struct unwind_cursor *cursor);
// In one of the DW_EH_PE encodings. A null pointer stays so.
uint64_t unwind_read_pointer(struct unwind_cursor *cursor, unsigned encoding);
void unwind_skip_pointer(struct unwind_cursor *cursor, unsigned encoding);

static inline unsigned unwind_read_byte(struct unwind_cursor *cursor) {
    return (unsigned)unwind_read_number(cursor, 1);
}

static inline bool unwind_cursor_has_more(const struct unwind_cursor *cursor) {
    return !cursor->failed && cursor->at < cursor->end;
}

static inline uint64_t unwind_cursor_address(const struct unwind_cursor *cursor) {
    return cursor->section ? cursor->section->address + cursor->at : 0;
}
