#pragma once

#include "bridge/api.h"

// LLVM crashes on a DWARF 5 line table whose header names an unknown form, so this is asked first.
bool line_header_is_sound(struct slice table, bool little_endian);
