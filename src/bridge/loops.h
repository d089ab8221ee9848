// The natural loops of a function, as it is now. A loop is known by its header.
#pragma once

#include "bridge/api.h"

typedef struct bridge_loops bridge_loops;

BRIDGE_API bridge_loops *bridge_loops_create(LLVMValueRef function);
BRIDGE_API void bridge_loops_destroy(bridge_loops *loops);

// Whether the function's blocks and edges are still the same. That is far quicker to tell than its
// loops.
BRIDGE_API bool bridge_loops_are_of(const bridge_loops *loops, LLVMValueRef function);

// The innermost loop that holds the block, and the loop around a loop. Either may be NULL.
BRIDGE_API LLVMBasicBlockRef bridge_loop_of(const bridge_loops *loops, LLVMBasicBlockRef block);
BRIDGE_API LLVMBasicBlockRef bridge_loop_parent(const bridge_loops *loops,
                                                LLVMBasicBlockRef header);

// Where the front end says that the loop starts, which most passes keep in its copies. May be NULL.
BRIDGE_API LLVMMetadataRef bridge_loop_stated_start(const bridge_loops *loops,
                                                    LLVMBasicBlockRef header);
// That, or else the place that LLVM's remarks give the loop. May be NULL.
BRIDGE_API LLVMMetadataRef bridge_loop_start(const bridge_loops *loops, LLVMBasicBlockRef header);
// Where it jumps back. May be NULL.
BRIDGE_API LLVMMetadataRef bridge_loop_latch_place(const bridge_loops *loops,
                                                   LLVMBasicBlockRef header);

// Without knowing the loops: the stated start of one that a jump to this block ends a turn of. That
// jump may also be the loop's exit. May be NULL.
BRIDGE_API LLVMMetadataRef bridge_loop_start_before(LLVMBasicBlockRef block);
