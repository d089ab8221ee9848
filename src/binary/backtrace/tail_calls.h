#pragma once

#include "binary/backtrace/trace.h"

// Appends the frames that tail calls are certain to have removed between the function around
// `inner` and the call that returns to `return_address`, with a gap for those that cannot be named.
// Returns why there may have been more, or NULL when there were none.
const char *tail_calls_recover(struct trace *trace, struct images *images, uint64_t inner,
                               uint64_t return_address);
// The same, between the outermost frame and the function that its thread started in.
const char *tail_calls_from_start(struct trace *trace, struct images *images, uint64_t inner,
                                  uint64_t start);
// The same doubt, where the callee was entered through a pointer and by no call instruction.
const char *tail_calls_after_pointer(struct images *images, uint64_t inner);
