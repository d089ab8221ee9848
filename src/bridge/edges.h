// Room for code on an edge of the flow graph.
#pragma once

#include "bridge/api.h"

// Gives the invoke a new block to return to, which only jumps on. Returns that jump.
BRIDGE_API LLVMValueRef bridge_split_normal_edge(LLVMValueRef invoke);
