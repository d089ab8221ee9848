// The C API can choose a JIT's level only through a target machine, which breaks thread-locals.
#pragma once

#include "bridge/api.h"

#include <llvm-c/Orc.h>

BRIDGE_API void bridge_set_jit_level(LLVMOrcJITTargetMachineBuilderRef machine,
                                     LLVMCodeGenOptLevel level);
