// Exact reuse distance for one thread's touches of cache lines.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

// Bin 0 is distance 0, and bin b holds the distances from 2^(b-1) to 2^b - 1.
enum { BIN_COLD = 63, REUSE_BATCH = 512 };

struct touch {
    uint64_t line;
    uint32_t site, context;
};

struct reuse {
    uint64_t gap;  // touches between the line's last touch and this one
    uint32_t from; // the site of that touch
    uint32_t bin;
};

enum reuse_path { REUSE_BEST, REUSE_PORTABLE, REUSE_AVX2 };

struct reuse_engine;

bool reuse_path_works(enum reuse_path path);
// Stamps are renumbered after at least `min_stamps` touches; 0 picks the fastest number.
llscope_error *reuse_create(enum reuse_path path, uint32_t min_stamps,
                            struct reuse_engine **engine);
void reuse_destroy(struct reuse_engine *engine);

// Takes at most REUSE_BATCH touches.
llscope_error *reuse_measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                             struct reuse *results);
