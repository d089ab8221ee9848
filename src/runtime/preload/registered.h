// Follows the code that any JIT registers with gdb.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Starts to follow gdb's JIT interface in the loaded file at this address, if it has one.
void registered_watch(uintptr_t address);
// Whether that has been done. It takes no lock.
bool registered_is_watched(uintptr_t address);
