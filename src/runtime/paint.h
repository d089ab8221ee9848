// Measures how deep a stack was written, by filling it beforehand.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct painted_stack {
    uintptr_t limit;  // the stack's lowest address
    uintptr_t bottom; // the lowest painted address; below it the stack is zero
    uintptr_t top;    // the caller's stack pointer for the code being measured
};

// Prepares the unused stack between `limit` and `top`.
struct painted_stack stack_paint(uintptr_t limit, uintptr_t top, size_t most_bytes);
// The distance from `top` to the deepest byte written. Signal-safe.
uint64_t stack_peak(const struct painted_stack *stack);
