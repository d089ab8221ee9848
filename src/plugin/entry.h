// What the clang plugin's entry point calls. The plugin's C half defines these.
#pragma once

#include "bridge/passes.h"

// The optimiser is about to start. Returns the state for later calls, or NULL to stay out.
BRIDGE_API void *plugin_start(struct bridge_pass_observer *observer);
// The optimiser is about to run its first pass on the module.
BRIDGE_API void plugin_optimizing(void *state, LLVMModuleRef module);
// The module is about to be written as IR, which is the output.
BRIDGE_API void plugin_writing_ir(void *state, LLVMModuleRef module, bool for_thin_lto);
// The optimiser has finished with the module. Code generation comes next, unless IR is the output.
BRIDGE_API void plugin_optimized(void *state, LLVMModuleRef module, bool generates_code);
