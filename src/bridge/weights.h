// The counts that LLVM's passes take from a module's metadata.
#pragma once

#include "bridge/api.h"

BRIDGE_API void bridge_set_entry_count(LLVMValueRef function, uint64_t count);
// There is one for each successor.
BRIDGE_API void bridge_set_branch_weights(LLVMValueRef terminator, const uint32_t *weights,
                                          size_t count);

struct bridge_call_target {
    uint64_t hash, count;
};

// What a value profile knows a function by. The module need not have it.
BRIDGE_API uint64_t bridge_target_hash(LLVMModuleRef module, const char *symbol);
// The commonest target comes first.
BRIDGE_API void bridge_set_call_targets(LLVMValueRef call, const struct bridge_call_target *targets,
                                        size_t count, uint64_t total);

// Passes take from the summary which counts are hot. It is made of each function's block counts.
struct bridge_block_counts {
    const uint64_t *counts; // that of the entry first
    size_t length;
};
BRIDGE_API void bridge_set_count_summary(LLVMModuleRef module,
                                         const struct bridge_block_counts *functions, size_t count);
