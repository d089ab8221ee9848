// The levels of cache that are to be simulated.
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { MAX_CACHE_LEVELS = 4 };

struct cache_shapes {
    struct cache_shape {
        uint32_t sets, ways;
    } levels[MAX_CACHE_LEVELS];
    uint32_t count;
};

// From "SIZE:WAYS,..." or "host". NULL gives none.
llscope_error *cache_shapes_parse(const char *text, uint32_t line_bytes,
                                  struct cache_shapes *shapes);
