// A target machine like a host's, from its description in words.
#pragma once

#include "llscope/bitcode.h"

#include <llvm-c/TargetMachine.h>

// Also gives the module the machine's data layout, and a triple if it has none. The caller owns
// `*machine`.
llscope_error *machine_create(LLVMModuleRef module, const llscope_bitcode_options *options,
                              LLVMTargetMachineRef *machine);
