// The encodings of call frame information.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Reading past `end` sets `failed` and yields zeros.
struct input {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint64_t read_fixed(struct input *in, size_t size) {
    uint64_t value = 0;
    in->failed |= (size_t)(in->end - in->at) < size;
    if (in->failed)
        return 0;
    memcpy(&value, in->at, size);
    in->at += size;
    return value;
}

static inline uint64_t read_leb(struct input *in, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_fixed(in, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift < 57 ? value | ~0ULL << (shift + 7) : value;
    }
    in->failed = true;
    return 0;
}

static inline struct input read_part(struct input *in, uint64_t size) {
    in->failed |= (size_t)(in->end - in->at) < size;
    struct input part = {in->at, in->failed ? in->at : in->at + size, in->failed};
    in->at = part.end;
    return part;
}
