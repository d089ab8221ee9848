// IR operations that LLVM's C API lacks, or spells differently between versions.
#pragma once

#include "bridge/api.h"

#include <llvm-c/Orc.h>

// Copies the bytes. On failure returns NULL and a message for LLVMDisposeMessage. Unlike LLVM's
// own readers it does not abort on invalid IR that has debug info; the caller verifies.
BRIDGE_API LLVMModuleRef bridge_parse_ir(LLVMContextRef context, struct slice contents,
                                         const char *name, char **message);

// For this LLVM's own bitcode, to be looked at but not compiled. It skips the verifier, which
// LLVM's reader runs on all that has debug info. The bytes must outlive the module. NULL on
// failure.
BRIDGE_API LLVMModuleRef bridge_read_own_bitcode(LLVMContextRef context, struct slice contents);

// A module's text. Printing one instruction takes time in proportion to the whole module, so this
// prints them all at once.
typedef struct bridge_listing bridge_listing;
BRIDGE_API bridge_listing *bridge_listing_create(LLVMModuleRef module);
BRIDGE_API void bridge_listing_destroy(bridge_listing *listing);
// The text lives as long as the listing.
BRIDGE_API struct slice bridge_listing_find(const bridge_listing *listing,
                                            LLVMValueRef instruction);

// The function around a debug scope: its linkage name, or else its plain name.
BRIDGE_API struct slice bridge_scope_function(LLVMMetadataRef scope);
// The folder in which the scope's file was compiled.
BRIDGE_API struct slice bridge_scope_directory(LLVMMetadataRef scope);
// What a sample profile knows a location by, beside its line.
struct bridge_sample_place {
    unsigned function_line, discriminator, copies;
};
BRIDGE_API struct bridge_sample_place bridge_location_sample_place(LLVMMetadataRef location);
// The source name and line that debug info gives a global or an alloca; empty without any.
BRIDGE_API struct slice bridge_variable_name(LLVMValueRef variable, unsigned *line);

BRIDGE_API void bridge_erase_named_metadata(LLVMModuleRef module, const char *name);

// Both texts are for LLVMDisposeMessage. The first keeps the order of each value's uses, on which
// passes depend. The second is quick, where LLVM's own call numbers all of the module's metadata.
BRIDGE_API char *bridge_print_exactly(LLVMModuleRef module);
BRIDGE_API char *bridge_print_function(LLVMValueRef function);

// Code generation then writes no debug info, and instructions keep their locations.
BRIDGE_API void bridge_forget_compile_units(LLVMModuleRef module);

// The largest unsigned value that LLVM can prove for an integer where `user` uses it.
BRIDGE_API uint64_t bridge_unsigned_maximum(LLVMValueRef value, LLVMValueRef user);

// Replaces the branch that ends `block` with a copy of the return that it leads to.
BRIDGE_API void bridge_fold_return(LLVMBasicBlockRef block);

// Replaces an alloca that is only loaded and stored with values.
BRIDGE_API void bridge_promote(LLVMValueRef variable);

// Takes the module and its context.
BRIDGE_API LLVMOrcThreadSafeModuleRef bridge_thread_safe_module(LLVMModuleRef module);

// Lists constructors in .init_array, as clang does. The C API's machines use .ctors, which lld
// leaves unrun.
BRIDGE_API void bridge_use_init_array(LLVMTargetMachineRef machine);

// Only reads the pointer, so the context may be that of another LLVM.
BRIDGE_API const void *bridge_diagnostic_handler(LLVMContextRef context);
