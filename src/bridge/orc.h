// Hooks in an existing LLJIT, around compiling and linking.
#pragma once

#include "bridge/api.h"

#include <llvm-c/LLJIT.h>

struct bridge_linked_symbol {
    struct bridge_string name;
    uint64_t address, size;
    bool code, external;
};

struct bridge_linked_object {
    struct bridge_string bytes; // the relocatable object
    const struct bridge_linked_symbol *symbols;
    size_t symbol_count;
    uint64_t eh_frame, eh_frame_size;
};

// Any of these may run on any thread. Each error fails the JIT's work on that module.
struct bridge_jit_observer {
    void *user;
    // Runs after the host's own transforms. `*state` is passed on to `compiled`.
    LLVMErrorRef (*compiling)(void *user, LLVMModuleRef module, void **state);
    // `object` is the start of the object's bytes, or NULL when compiling failed.
    LLVMErrorRef (*compiled)(void *user, void *state, const char *object);
    // The address to bind in place of one that an external symbol resolved to.
    uint64_t (*redirect)(void *user, uint64_t address);
    // The object has its final addresses and contents, and cannot have run yet.
    LLVMErrorRef (*linked)(void *user, const struct bridge_linked_object *object, uintptr_t key);
    // The objects of resource `key` now belong to `new_key`, or are removed when that is 0.
    void (*moved)(void *user, uintptr_t key, uintptr_t new_key);
};

// False, with nothing changed, when the JIT does not link with JITLink.
BRIDGE_API bool bridge_observe_jit(LLVMOrcLLJITRef jit, struct bridge_jit_observer observer);

// Lets the library take members from a static archive. LLVM 19 declares this but does not export
// it.
BRIDGE_API LLVMErrorRef bridge_add_archive(LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library,
                                           const char *path);
// Lets an object define symbols that its IR does not show, as top-level assembly does.
BRIDGE_API void bridge_accept_extra_symbols(LLVMOrcLLJITRef jit);
