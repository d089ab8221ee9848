#include "machine/unwind_cursor.h"

enum {
    ENCODING_SIGNED = 0x08,
    ENCODING_LEB128 = 0x01,
    ENCODING_BASE = 0xf0,
    ENCODING_FROM_ITSELF = 0x10,
    ENCODING_ALIGNED = 0x50,
    ENCODING_INDIRECT = 0x80,
    ULEB128_BITS = 255,
};

struct unwind_cursor unwind_cursor_in(const struct code_file *file,
                                      const struct code_section *section, uint64_t offset) {
    if (!section || offset > section->bytes.length)
        return (struct unwind_cursor){file, .failed = true};
    return (struct unwind_cursor){file, section, offset, section->bytes.length};
}

struct unwind_cursor unwind_cursor_at(const struct code_file *file, uint64_t address) {
    const struct code_section *section = code_section_at(file, address);
    return unwind_cursor_in(file, section, section ? address - section->address : 0);
}

static bool has_room(struct unwind_cursor *cursor, uint64_t bytes) {
    cursor->failed |= bytes > cursor->end - cursor->at;
    return !cursor->failed;
}

struct unwind_cursor unwind_cursor_take(struct unwind_cursor *cursor, uint64_t bytes) {
    if (!has_room(cursor, bytes))
        return *cursor;
    struct unwind_cursor part = *cursor;
    part.end = cursor->at += bytes;
    return part;
}

static unsigned stored_byte(struct unwind_cursor *cursor) {
    return has_room(cursor, 1) ? (unsigned char)cursor->section->bytes.bytes[cursor->at++] : 0;
}

uint64_t unwind_read_number(struct unwind_cursor *cursor, unsigned bytes) {
    if (!has_room(cursor, bytes))
        return 0;
    struct code_word word = {0};
    if (!cursor->section->fixup_count) {
        for (unsigned i = 0; i < bytes; i++)
            word.value |= (uint64_t)stored_byte(cursor) << 8 * i;
        return word.value;
    }
    cursor->failed = !code_read_section(cursor->file, cursor->section,
                                        unwind_cursor_address(cursor), bytes, &word);
    cursor->at += bytes;
    return cursor->failed ? 0 : word.value;
}

static uint64_t stored_leb128(struct unwind_cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    unsigned byte = 0x80;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = stored_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    cursor->failed |= byte > 0x7f;
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

// Where linkers shorten code, the distance between two labels is left to a pair of fixups.
uint64_t unwind_read_unsigned(struct unwind_cursor *cursor) {
    uint64_t address = unwind_cursor_address(cursor);
    uint64_t value = stored_leb128(cursor, false);
    if (cursor->failed || !cursor->section->fixup_count)
        return cursor->failed ? 0 : value;
    uint32_t count = 0;
    const struct fixup *fixups = code_fixups(cursor->file, cursor->section, address, 1, &count);
    uint64_t subtracted = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct fixup_kind kind = fixups[i].kind;
        if (kind.bits == ULEB128_BITS && kind.role == FIXUP_ABSOLUTE)
            value = fixups[i].target;
        else if (kind.bits == ULEB128_BITS && kind.role == FIXUP_SUBTRACTED)
            subtracted += fixups[i].target;
        else if (kind.role != FIXUP_NONE)
            cursor->failed = true;
    }
    return cursor->failed ? 0 : value - subtracted;
}

int64_t unwind_read_signed(struct unwind_cursor *cursor) {
    uint64_t value = stored_leb128(cursor, true);
    return cursor->failed ? 0 : (int64_t)value;
}

// 0 for a LEB128.
static unsigned pointer_bytes(struct unwind_cursor *cursor, unsigned encoding) {
    unsigned format = encoding & ENCODING_FORMAT & ~(unsigned)ENCODING_SIGNED;
    cursor->failed |= format > 4;
    if (format == ENCODING_WORD)
        return cursor->file->word_bytes;
    return format == ENCODING_LEB128 || format > 4 ? 0 : 1U << (format - 1);
}

uint64_t unwind_read_pointer(struct unwind_cursor *cursor, unsigned encoding) {
    uint64_t address = unwind_cursor_address(cursor);
    unsigned bytes = pointer_bytes(cursor, encoding);
    bool is_signed = encoding & ENCODING_SIGNED;
    uint64_t value = bytes       ? unwind_read_number(cursor, bytes)
                     : is_signed ? (uint64_t)unwind_read_signed(cursor)
                                 : unwind_read_unsigned(cursor);
    if (is_signed && bytes && bytes < 8 && value >> (8 * bytes - 1))
        value |= UINT64_MAX << 8 * bytes;
    unsigned base = encoding & ENCODING_BASE;
    cursor->failed |= base && base != ENCODING_FROM_ITSELF;
    if (cursor->failed || !value)
        return 0;
    return (base ? value + address : value) & code_address_mask(cursor->file);
}

void unwind_skip_pointer(struct unwind_cursor *cursor, unsigned encoding) {
    cursor->failed |= (encoding & ENCODING_BASE & ~(unsigned)ENCODING_INDIRECT) == ENCODING_ALIGNED;
    unsigned bytes = pointer_bytes(cursor, encoding);
    if (bytes)
        unwind_cursor_take(cursor, bytes);
    else
        stored_leb128(cursor, false);
}
