#pragma once

#include <stddef.h>
#include <stdint.h>

struct repeat {
    size_t period, times;
};

// The cycle of equal keys that starts at `keys` and covers the most of them. A key that begins none
// has a period of 1, once.
static inline struct repeat repeat_at(const uint64_t *keys, size_t count) {
    enum { LONGEST_PERIOD = 64 };
    struct repeat best = {1, 1};
    for (size_t period = 1; period <= LONGEST_PERIOD && 2 * period <= count; period++) {
        size_t end = period;
        while (end < count && keys[end] == keys[end - period])
            end++;
        if (end / period > 1 && end / period * period > best.period * best.times)
            best = (struct repeat){period, end / period};
    }
    return best;
}
