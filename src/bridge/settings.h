// LLVM's process-wide state. Only the command may call these.
#pragma once

#include "bridge/api.h"

#include <llvm-c/Error.h>

// Loads a plugin for good, so that its options exist.
BRIDGE_API LLVMErrorRef bridge_load_library(const char *path);
// Unlike LLVMParseCommandLineOptions, this reports what is wrong. The first is the program's name.
BRIDGE_API LLVMErrorRef bridge_set_options(const char *const *arguments, size_t count);
// Writes what passes have left in the buffer of llvm::outs().
BRIDGE_API void bridge_flush_output(void);
