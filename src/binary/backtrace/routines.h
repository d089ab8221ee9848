// A function's calls, and the jumps by which it can leave. They are read from its machine code,
// because clang's call-site debug info omits the calls to whatever it has no declaration of. The
// debug info tells a tail call through a pointer from a `switch`.
#pragma once

#include "binary/backtrace/image.h"
#include "binary/backtrace/links.h"

struct transfer {
    struct bridge_address start;
    uint64_t end;
    struct link link;
};

struct routine {
    struct image *image;
    struct bridge_die die; // may be absent
    name_id symbol;
    uint32_t unit;
    bool described; // the debug info lists its tail calls, or it was compiled to make none
    bool opaque;    // some of its code could not be read
    ARRAY(struct transfer) calls, jumps;
};

// Sets `*routine` to the function around the address, which belongs to the image, or to NULL when
// its extent is not known.
llscope_error *routine_at(struct located located, const struct routine **routine);
// The call whose last byte is at the address, or NULL.
const struct transfer *routine_call_ending(const struct routine *routine,
                                           struct bridge_address last);
// Accepts NULL.
void routines_destroy(struct routines *routines);
