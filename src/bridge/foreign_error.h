#pragma once

#include "bridge/api.h"

#include <llvm-c/Error.h>

// An error whose message any copy of LLVM can read. Another copy finds none in a plain one.
BRIDGE_API LLVMErrorRef bridge_error_for_any_llvm(const char *message);
