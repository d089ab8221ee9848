// Where a branch through a register leads, when the code has put a constant there. A JIT that
// cannot tell how far apart its code will lie makes every direct call in that way.
#pragma once

#include "binary/backtrace/image.h"
#include "binary/backtrace/links.h"
#include "machine/procedure.h"

// Of one JIT object. Zeroed, it has read nothing yet.
struct far_calls {
    struct decoders decoders;
    struct procedures_of_file procedures;
};

// Leaves `*link` alone unless the branch has one target, on every path from the function's start.
llscope_error *far_calls_follow(struct far_calls *calls, const struct image *image,
                                struct bridge_address function, struct bridge_address branch,
                                struct link *link);
void far_calls_free(struct far_calls *calls);
