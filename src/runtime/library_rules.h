// The unwind tables of the program and its shared libraries.
#pragma once

#include "runtime/cfi.h"

// Signal-safe. It also puts the rule in the cache, unless the library can be unloaded.
bool library_rule_at(uintptr_t address, struct frame_rule *rule);
