// Reads DWARF's encodings from bytes that are not trusted.
#pragma once

#include "bridge/api.h"

// Reading past the end sets `cut_short` and yields zeros.
struct cursor {
    const unsigned char *at, *end;
    bool cut_short;
};

static inline struct cursor cursor_of(struct slice bytes) {
    const unsigned char *start = (const unsigned char *)bytes.bytes;
    return (struct cursor){start, bytes.length ? start + bytes.length : start};
}

static inline unsigned cursor_byte(struct cursor *cursor) {
    cursor->cut_short |= cursor->at == cursor->end;
    return cursor->cut_short ? 0 : *cursor->at++;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t count) {
    cursor->cut_short |= count > (uint64_t)(cursor->end - cursor->at);
    if (count && !cursor->cut_short)
        cursor->at += count;
}

static inline uint64_t cursor_number(struct cursor *cursor, unsigned size, bool little_endian) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)cursor_byte(cursor) << 8 * (little_endian ? i : size - 1 - i);
    return value;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    unsigned byte = 0x80;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    cursor->cut_short |= byte > 0x7f;
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}
