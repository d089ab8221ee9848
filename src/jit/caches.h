// Keeps code with probes apart from a host's object cache.
#pragma once

#include "base/slice.h"

#include <llvm-c/Types.h>

#include <stdbool.h>
#include <stdint.h>

// Whether compiling the module gives what the cached object has. A host that knows of a hit may
// leave out its module's functions, or their bodies.
bool cache_can_be_passed_over(LLVMModuleRef module, struct slice object);

// For a cache that llscope cannot reach, gives the module a name that no other will have. The mark
// of a bound module does the same for a cache that goes by the contents.
void cache_disguise(LLVMModuleRef module, uint64_t unique);
void cache_undisguise(LLVMModuleRef module);
