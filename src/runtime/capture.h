// Whole stacks as arrays of addresses. All of this is signal-safe.
#pragma once

#include "format/arena/layout.h"
#include "runtime/hooks.h"
#include "runtime/unwind.h"

struct captured {
    size_t count;
    bool complete; // it reached the start of the thread, or of what is watched
    bool cut;      // there was no room for more
};

// Moves the cursor past the frames that it stores.
struct captured capture_addresses(struct unwind_cursor *cursor, uint64_t *addresses,
                                  size_t capacity);

// Goes on to the end of a stack that is too long, and keeps both ends.
void capture_stack(struct stack_record *stack, struct unwind_cursor *cursor);

// What call_on_stack has called on this thread. It ends a recorded program's whole stacks, since it
// may have left by a tail call.
extern THREAD_LOCAL uintptr_t capture_start_routine;
