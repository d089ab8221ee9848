// IR operations that LLVM's C API lacks, or spells differently between versions.
#pragma once

#include "bridge/api.h"

#include <llvm-c/Orc.h>

// Copies the bytes. On failure returns NULL and a message for LLVMDisposeMessage. Unlike LLVM's
// own readers it does not abort on invalid IR that has debug info; the caller verifies.
BRIDGE_API LLVMModuleRef bridge_parse_ir(LLVMContextRef context, struct bridge_string contents,
                                         const char *name, char **message);

// Prints instructions in linear time, where LLVMPrintValueToString renumbers the module for each.
typedef struct bridge_printer bridge_printer;
BRIDGE_API bridge_printer *bridge_printer_create(LLVMModuleRef module);
BRIDGE_API void bridge_printer_destroy(bridge_printer *printer);
// An instruction's text or a block's label, valid until the next call.
BRIDGE_API struct bridge_string bridge_print(bridge_printer *printer, LLVMValueRef value);

// The function around a debug scope: its linkage name, or else its plain name.
BRIDGE_API struct bridge_string bridge_scope_function(LLVMMetadataRef scope);
// The folder in which the scope's file was compiled.
BRIDGE_API struct bridge_string bridge_scope_directory(LLVMMetadataRef scope);
// The source name and line that debug info gives a global or an alloca; empty without any.
BRIDGE_API struct bridge_string bridge_variable_name(LLVMValueRef variable, unsigned *line);

// The largest unsigned value that LLVM can prove for an integer where `user` uses it.
BRIDGE_API uint64_t bridge_unsigned_maximum(LLVMValueRef value, LLVMValueRef user);

// Replaces the branch that ends `block` with a copy of the return that it leads to.
BRIDGE_API void bridge_fold_return(LLVMBasicBlockRef block);

// Takes the module and its context.
BRIDGE_API LLVMOrcThreadSafeModuleRef bridge_thread_safe_module(LLVMModuleRef module);
