// Walks the stack through host and JIT code, with no lock, allocation or frame pointers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

struct unwind_cursor {
    uintptr_t pc, sp, bp;
    // All the registers, in a frame that a signal interrupted. Elsewhere `pc` is a return address.
    const greg_t *registers;
    uintptr_t readable_low, readable_high;
    bool outermost; // why the last step failed: the thread starts here
};

// All of this is signal-safe.
void unwind_from_context(struct unwind_cursor *cursor, const ucontext_t *context);
// Starts in the caller of the function that has this frame address, and so a frame pointer.
void unwind_from_frame(struct unwind_cursor *cursor, const void *frame_address);
// Moves to the caller. False at the end, and where the stack is damaged or has no unwind table.
bool unwind_step(struct unwind_cursor *cursor);

// Whether the word at the address can be read.
bool kernel_can_read(uintptr_t address);
