// The levels of cache that are to be simulated.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CACHE_LEVELS = 4 };

struct cache_shapes {
    struct cache_shape {
        uint32_t sets, ways;
    } levels[MAX_CACHE_LEVELS];
    uint32_t count;
};

static inline bool is_power_of_two(uint32_t number) {
    return !(number & (number - 1));
}

// A distance's bin tells whether it is less than a power of two. Other sizes need the distance.
static inline bool cache_shapes_need_distances(const struct cache_shapes *shapes) {
    bool any = false;
    for (uint32_t level = 0; level < shapes->count; level++)
        any |= !is_power_of_two(shapes->levels[level].sets * shapes->levels[level].ways);
    return any;
}

// From "SIZE:WAYS,..." or "host". NULL gives none.
llscope_error *cache_shapes_parse(const char *text, uint32_t line_bytes,
                                  struct cache_shapes *shapes);
