// Hooks in an existing LLJIT or MCJIT, around compiling and linking.
#pragma once

#include "bridge/api.h"

#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>

struct bridge_linked_symbol {
    struct slice name;
    uint64_t address, size;
    bool code, external;
};

struct bridge_linked_object {
    struct slice bytes; // the relocatable object
    const struct bridge_linked_symbol *symbols;
    size_t symbol_count;
    uint64_t eh_frame, eh_frame_size;
};

// Any of these may run on any thread. Each error fails the JIT's work on that module.
struct bridge_jit_observer {
    void *user;
    // Runs after the host's own transforms. `*state` is passed on to `compiled`.
    LLVMErrorRef (*compiling)(void *user, LLVMModuleRef module, void **state);
    // `object` is empty when compiling failed. `*tagged` replaces it, unless `tagged` is NULL.
    LLVMErrorRef (*compiled)(void *user, void *state, struct slice object,
                             LLVMMemoryBufferRef *tagged);
    // The address to bind instead of one that an external symbol resolved to.
    uint64_t (*redirect)(void *user, uint64_t address);
    // The object has its final addresses and contents, and cannot have run yet.
    LLVMErrorRef (*linked)(void *user, const struct bridge_linked_object *object, uintptr_t key);
    // From RuntimeDyld, instead of the last two. `sections` has an address or 0 for each index.
    void (*loaded)(void *user, struct slice object, const uint64_t *sections, size_t count,
                   uintptr_t key);
    // The objects of resource `key` now belong to `new_key`, or are removed when that is 0.
    void (*moved)(void *user, uintptr_t key, uintptr_t new_key);
    // Takes what the JIT has no way to be told, or NULL.
    void (*failed)(void *user, LLVMErrorRef error);
};

typedef struct bridge_attachment bridge_attachment;

BRIDGE_API bool bridge_uses_jitlink(LLVMOrcLLJITRef jit);
// NULL, with nothing changed, for a linking layer or an engine of another kind.
BRIDGE_API bridge_attachment *bridge_observe_jit(LLVMOrcLLJITRef jit,
                                                 struct bridge_jit_observer observer);
BRIDGE_API bridge_attachment *bridge_observe_engine(LLVMExecutionEngineRef engine,
                                                    struct bridge_jit_observer observer);
// False once the JIT has been disposed of.
BRIDGE_API bool bridge_is_attached(const bridge_attachment *attachment);
// Takes the hooks out of the JIT, if that is still there, and frees the attachment.
BRIDGE_API void bridge_detach(bridge_attachment *attachment);
