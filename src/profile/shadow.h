// For each byte, the earliest access after some point in a trace, which is walked backwards.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "format/event.h"

// The pages whose hashes end in these bits. A zeroed share is all of them.
struct page_share {
    uint64_t value;
    unsigned bits;
};

// Zero it, then set the budget. Over budget, it gives up half of its share to `postponed`.
struct shadow {
    size_t budget, bytes;
    struct page_share share;
    ARRAY(struct page_share) postponed;
    struct map pages;
};

// Moves the point to before `event`. Sets `*next` to the earliest access, in the share's pages, of
// the event's bytes within their life, or to 0.
llscope_error *shadow_rewind(struct shadow *shadow, const struct event *event, uint64_t *next);
// Empties it and takes up a postponed share. False when there is none.
bool shadow_take_postponed(struct shadow *shadow);
void shadow_free(struct shadow *shadow);
