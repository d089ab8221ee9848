// What the reader needs in order to see through wrappers of allocators: which calls a function
// returns the result of, and which of its parameters their arguments are computed from.
#pragma once

#include "compiler/describe/describe.h"

static inline bool wants_wrappings(uint32_t collect) {
    return (collect & LLSCOPE_COLLECT_MEMORY) && (collect & LLSCOPE_COLLECT_CONTEXTS);
}

// Inlining destroys these facts, so this finds them before the optimiser runs, and leaves them in
// the module's metadata. If memory runs out, it leaves fewer.
void ir_note_wrappings(LLVMModuleRef module);
// Fills the unit's table, from that metadata and from the code as it is now.
llscope_error *describe_wrappings(struct description *description);
