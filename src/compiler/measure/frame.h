// What LLVM knows of a finished machine function's frame and calls, and its code does not show.
#pragma once

#include "bridge/machine.h"
#include "compiler/describe/source.h"

void frame_record(struct source_map *sources, const struct bridge_machine_function *function);
