// Walks the stack through host and JIT code, with no lock, allocation or frame pointers.
#pragma once

#include "runtime/frame.h"

#include <ucontext.h>

struct unwind_cursor {
    uintptr_t pc, sp, fp;
    uintptr_t readable_low, readable_high;
    uintptr_t fault_address; // of the last signal
    uint32_t stack_changes;
    bool interrupted; // by a signal. Elsewhere `pc` is a return address.
    bool outermost;   // why there is no caller: the thread or the fiber starts here
    // Only the three registers above are followed. For the rare rule that needs more, the stack is
    // unwound again from this frame: the first, or the last that was interrupted or had such a
    // rule.
    struct frame_registers whole;
};

// The return address that makecontext puts at the base of a fiber's stack.
extern uintptr_t unwind_fiber_return;

// All of this is signal-safe.
void unwind_from_context(struct unwind_cursor *cursor, const ucontext_t *context);
// The second half of unwind_from_frame.
void unwind_start_in_caller(struct unwind_cursor *cursor, const void *frame_address);

// Starts in the caller of the function that has this frame address, and so a frame pointer. The
// cursor is good until the function that calls this returns.
__attribute__((always_inline)) static inline void unwind_from_frame(struct unwind_cursor *cursor,
                                                                    const void *frame_address) {
    cursor->whole.known = FRAME_LINKS | FRAME_CALLEE_SAVED;
    cursor->whole.interrupted = true;
    arch_store_registers(cursor->whole.values);
    unwind_start_in_caller(cursor, frame_address);
}

// Moves to the caller. False at the end, and where the stack is damaged or has no unwind table.
bool unwind_to_caller(struct unwind_cursor *cursor);

// Whether the word at the address can be read.
bool kernel_can_read(uintptr_t address);
