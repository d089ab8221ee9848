// -mllvm, for what the command compiles in its own process.
#pragma once

#include "cli/command_line.h"

// Sets LLVM's process-wide options, unless clang compiles all of the files.
llscope_error *llvm_options_apply(const struct options *options, const string_list *files);
