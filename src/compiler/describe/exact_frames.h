#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

// Forbids sibling calls, tail recursion and the merging of call sites. Inlining stays. False when
// the module has a musttail call, whose frame is lost all the same.
bool ir_keep_exact_frames(LLVMModuleRef module);
