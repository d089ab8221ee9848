#pragma once

#include "profile/db.h"

uint64_t memory_fact(struct db *db, const char *key);
// An error unless the profile has accesses.
llscope_error *memory_check_recorded(struct db *db);

// Sampling one line in N cannot tell distances below N apart. This is the first bin above them all,
// or 0 without sampling.
static inline unsigned first_resolved_bin(uint64_t sample_lines) {
    return sample_lines > 1 ? 65U - (unsigned)__builtin_clzll((uint32_t)(sample_lines - 1) | 1ULL)
                            : 0;
}
