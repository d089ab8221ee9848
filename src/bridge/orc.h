// Hooks in an existing JIT, around compiling and linking.
#pragma once

#include "bridge/api.h"

#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>

struct bridge_linked_symbol {
    struct slice name;
    uint64_t address, size;
    bool code, external; // both: a lazy JIT's stub for the object's function of that name
};

struct bridge_linked_object {
    struct slice bytes; // the relocatable object
    const struct bridge_linked_symbol *symbols;
    size_t symbol_count;
    uint64_t eh_frame, eh_frame_size;
};

enum bridge_cache {
    BRIDGE_NO_CACHE,
    BRIDGE_KNOWN_CACHE,   // the observer decides what is taken from it, and what it is given
    BRIDGE_UNKNOWN_CACHE, // the compiler is the host's own, and may have one
};

// One module on its way through a JIT's compiler.
struct bridge_compile {
    LLVMModuleRef module;
    enum bridge_cache cache;
    bool loads_original; // whatever `to_load` is
    // Where a lazy JIT sends the calls of the module's functions. A NUL follows each name.
    const struct bridge_linked_symbol *stubs;
    size_t stub_count;

    // The observer sets the rest. The buffers are optional, and the bridge frees them.
    void *state;
    LLVMMemoryBufferRef to_load, to_cache;
};

// An object that RuntimeDyld has placed.
struct bridge_loaded_object {
    struct slice bytes;
    const uint64_t *sections; // an address or 0 for each index
    size_t section_count;
    LLVMExecutionEngineRef engine; // which has yet to relocate it; NULL under ORC, which has
};

// Any of these may run on any thread. Each error fails the JIT's work on that module. An engine
// cannot fail one, and must be given none.
struct bridge_jit_observer {
    void *user;
    // The host's cache has an object for the module. False compiles the module all the same.
    bool (*cached)(void *user, struct bridge_compile *compile, struct slice object);
    // Runs after the host's own transforms.
    LLVMErrorRef (*compiling)(void *user, struct bridge_compile *compile);
    // `object` is empty when compiling failed.
    LLVMErrorRef (*compiled)(void *user, struct bridge_compile *compile, struct slice object);
    // The address to bind instead of one that an external symbol resolved to.
    uint64_t (*redirect)(void *user, uint64_t address);
    // The object has its final addresses and contents, and cannot have run yet.
    LLVMErrorRef (*linked)(void *user, const struct bridge_linked_object *object, uintptr_t key);
    // From RuntimeDyld, instead of the last two.
    void (*loaded)(void *user, const struct bridge_loaded_object *object, uintptr_t key);
    // The objects of resource `key` now belong to `new_key`, or are removed when that is 0.
    void (*moved)(void *user, uintptr_t key, uintptr_t new_key);
};

typedef struct bridge_attachment bridge_attachment;

// An llvm::orc::IRCompileLayer, which the C API has no type for.
BRIDGE_API void *bridge_compile_layer_of(LLVMOrcLLJITRef jit);
// The layer that links what this one is given, past any that transform it. NULL unless that is
// JITLink's or RuntimeDyld's.
BRIDGE_API LLVMOrcObjectLayerRef bridge_linking_layer(LLVMOrcObjectLayerRef layer);
BRIDGE_API bool bridge_uses_jitlink(LLVMOrcObjectLayerRef linking_layer);

BRIDGE_API bridge_attachment *bridge_observe_compiling(void *compile_layer,
                                                       struct bridge_jit_observer observer);
BRIDGE_API bridge_attachment *bridge_observe_linking(LLVMOrcObjectLayerRef linking_layer,
                                                     struct bridge_jit_observer observer);
// Observes both. NULL, with nothing changed, for an interpreter.
BRIDGE_API bridge_attachment *bridge_observe_engine(LLVMExecutionEngineRef engine,
                                                    struct bridge_jit_observer observer);
// Whether the engine or layer has hooks, which may be those of another copy of llscope.
BRIDGE_API bool bridge_has_hooks(const void *observed);
// False once what it observes has been destroyed.
BRIDGE_API bool bridge_is_attached(const bridge_attachment *attachment);
// Takes the hooks out of the JIT, if that is still there, and frees the attachment.
BRIDGE_API void bridge_detach(bridge_attachment *attachment);

// For the attachment of an engine or a linking layer. These compile nothing.
typedef void bridge_symbol_visitor(void *user, struct slice name, uint64_t address);
// Visits the exported symbols that the JIT has loaded.
BRIDGE_API void bridge_each_symbol(const bridge_attachment *attachment,
                                   bridge_symbol_visitor *visit, void *user);
// While code is being removed, whether such a symbol stays.
BRIDGE_API bool bridge_has_symbol(const bridge_attachment *attachment, const char *name,
                                  uint64_t address);

// What the host has bound the name to with addGlobalMapping, or 0.
BRIDGE_API uint64_t bridge_engine_mapping(LLVMExecutionEngineRef engine, const char *symbol);
