// New edges in a function's flow graph.
#pragma once

#include "bridge/api.h"

// Gives the invoke a new block to return to, which only jumps on. Returns that jump.
BRIDGE_API LLVMValueRef bridge_split_normal_edge(LLVMValueRef invoke);

// Moves what follows `condition` in its block, up to and with `last`, to a block that runs only if
// the condition holds. No other code may use those values.
BRIDGE_API void bridge_make_conditional(LLVMValueRef condition, LLVMValueRef last);
