// LLVM's own frame sizes, where a file has them: in .stack_sizes and .llvm_stackmaps.
#pragma once

#include "machine/code_file.h"

// Maps 1 + each function's address, without its mode, to 1 + its size. A dynamic frame of a stack
// map is left out.
llscope_error *size_tables_read(const struct code_file *file, struct map *sizes);
