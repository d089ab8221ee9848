// LLVM's own frame sizes, from binaries that were built without llscope.
#pragma once

#include "format/unit/unit.h"

// Appends a unit for each object in the file. The caller owns them, also after an error.
llscope_error *binary_read_sizes(const char *path, unit_list *units);
