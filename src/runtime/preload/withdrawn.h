// Code that its JIT has taken off the lists. That does not mean that it is gone: Mesa destroys its
// engine at once, and keeps the code. It is gone when its memory is unmapped or put to another use.
// Both functions need the lock of registered_lock.h.
#pragma once

#include "runtime/jit_code.h"

// Takes `code`, which has derived rules, or is NULL.
void withdraw_code(uintptr_t start, uintptr_t end, struct jit_code *code);
// Whatever was withdrawn in this range is gone.
void withdrawn_end(uintptr_t start, uintptr_t end);
