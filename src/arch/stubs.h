// Small pieces of machine code that may have neither a symbol nor an unwind table.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum stub {
    STUB_NONE,
    STUB_SIGNAL_RETURN, // where a handler returns to
    STUB_FIBER_RETURN,  // where the function given to makecontext returns to
    STUB_JUMP,          // to somewhere else, with no frame, as an entry of a PLT does
};

enum { STUB_BYTES = 24 }; // enough to tell

// The stub that starts with these bytes. Signal-safe.
enum stub stub_of(const uint8_t *code, size_t size);
