// For each memory event of one thread's trace, the next access of any of its bytes. The answers
// wait in a temporary file, so the trace may be larger than memory.
#pragma once

#include "base/array.h"
#include "profile/db.h"

struct spooled_block {
    uint64_t first_seq, count;
    uint64_t offset, size; // in the file
};

struct next_uses {
    ARRAY(struct spooled_block) blocks;
    int file;
    unsigned passes;
    uint32_t loaded;      // the block that `gaps` is for
    ARRAY(uint64_t) gaps; // from each event to its next; 0 for none
    ARRAY(char) packed;
};

// Uses about `budget` bytes, and more passes over the trace when that is too little. Free `uses`
// after an error too.
llscope_error *next_uses_compute(struct next_uses *uses, struct db *db, uint32_t thread,
                                 size_t budget);
// Sets `*next` to a seq, or to 0 for none. `seq` must not be less than in the last call.
llscope_error *next_uses_get(struct next_uses *uses, uint64_t seq, uint64_t *next);
// Accepts a zeroed struct.
void next_uses_free(struct next_uses *uses);
