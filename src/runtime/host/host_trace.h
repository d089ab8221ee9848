// The form of the traces that a host holds: this header, then addresses.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TRACE_CUT = 1 << 0, TRACE_INCOMPLETE = 1 << 1, TRACE_EPOCH_SHIFT = 2 };

// Starts in the caller of the function that has this frame address, unless there is a context.
size_t host_trace_capture(const void *context, const void *frame_address, uint64_t *words,
                          size_t capacity);
