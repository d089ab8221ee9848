// Which processors and features this LLVM knows. It prints a warning for any other, or aborts.
#pragma once

#include "bridge/api.h"

#include <llvm-c/TargetMachine.h>

// Any machine of the target will do.
BRIDGE_API bool bridge_knows_processor(LLVMTargetMachineRef machine, const char *name);
// `name` has no sign.
BRIDGE_API bool bridge_knows_feature(LLVMTargetMachineRef machine, struct slice name);
