#pragma once

#include "backtrace/trace.h"

// Appends the frames that tail calls removed between the function around `inner` and the call
// that returns to `return_address`, or a gap where they cannot be told.
void tail_calls_recover(struct trace *trace, struct images *images, uint64_t inner,
                        uint64_t return_address);
