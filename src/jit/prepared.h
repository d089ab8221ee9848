// Marks a module that has its unit before it reaches a JIT, as one that llscope compiled from a
// file does. A host may split it, or link it with others, and marks are copied along with its
// parts.
#pragma once

#include <llvm-c/Types.h>

#include <stdint.h>

void prepared_mark(LLVMModuleRef module, uint64_t session, uint32_t unit);
// The unit's number, or 0 unless all the module's functions are those of one unit of this session.
uint32_t prepared_unit(LLVMModuleRef module, uint64_t session);
