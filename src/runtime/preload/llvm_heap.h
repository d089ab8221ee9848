// Leaves the compiler's own allocations out of the memory of a program that has a JIT. They would
// far outnumber those of its JIT code.
#pragma once

#include "runtime/preload/llvm_library.h"

// Call this once the agent is loaded.
void llvm_heap_leave_out(const struct llvm_library *llvm);
// For a program with built code that records memory, and may well use what LLVM allocates.
void llvm_heap_keep_all(void);
