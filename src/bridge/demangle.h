// Each gives a copy of a symbol that it cannot read. Free it with free(); NULL when out of memory.
#pragma once

#include "bridge/api.h"

// As llvm-cxxfilt prints it, except that legacy Rust names lose their escapes and hash, and
// that those of D and of flang are read too.
BRIDGE_API char *bridge_demangle(const char *symbol);
BRIDGE_API char *bridge_demangle_as_llvm(const char *symbol);
BRIDGE_API char *bridge_demangle_as_gnu(const char *symbol);
