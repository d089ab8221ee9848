#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

// Among the LLSCOPE_COLLECT_ flags that a compile is given.
#define COLLECT_EXACT_FRAMES (1U << 30)

// Forbids sibling calls, tail recursion and the merging of call sites. Inlining stays. False when
// the module has a musttail call, whose frame is lost all the same.
bool ir_keep_exact_frames(LLVMModuleRef module);
