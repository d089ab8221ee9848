// One use of one line.
#pragma once

#include "reader/locality/paths.h"

#include <stdint.h>

// Whatever its size, a line has this many parts. Only an address of 57 bits could have more bits in
// its line's number, and then only with lines of under 64 bytes.
enum { LINE_PARTS = 64, LINE_BITS = 51 };

// Above a site's number is this bit if the touch missed the first simulated cache, the next bit for
// the next, and so on.
#define SITE_MISSED (1U << 28)

// Lines are sampled by the low half of their number times this.
#define SAMPLE_MULTIPLIER 0x9e3779b1U

//     bit 63             58 57 56         51 50     0
//        | first - length  |  | length - 1 |  line  |
//
// The first part and the length are stored so, because the decoder then makes the word with one
// addition, from two that it has at hand.
struct touch {
    uint64_t place;
    uint32_t owner, site; // together, a tally's actor
};

HOT uint64_t touch_place(uint64_t line, uint64_t first_part, uint64_t length) {
    return (first_part - length) << 58 | (length - 1) << LINE_BITS | line % (1ULL << LINE_BITS);
}

// For the bytes from `first` to `last`, which are in one line.
HOT uint64_t place_of_bytes(uint64_t first, uint64_t last, unsigned line_shift) {
    uint64_t in_line = (1ULL << line_shift) - 1;
    uint64_t low = (first & in_line) * LINE_PARTS >> line_shift;
    uint64_t high = (((last & in_line) + 1) * LINE_PARTS - 1) >> line_shift;
    return touch_place(first >> line_shift, low, high + 1 - low);
}

HOT uint64_t touch_line(struct touch touch) {
    return touch.place % (1ULL << LINE_BITS);
}

HOT uint64_t touch_length(struct touch touch) {
    return (touch.place >> LINE_BITS) % LINE_PARTS + 1;
}

HOT uint64_t touch_first_part(struct touch touch) {
    return ((touch.place >> 58) + touch_length(touch)) % LINE_PARTS;
}

// A bit for each.
HOT uint64_t touch_parts(struct touch touch) {
    return UINT64_MAX >> (LINE_PARTS - touch_length(touch)) << touch_first_part(touch);
}
