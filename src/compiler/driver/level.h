// The level of code generation that goes with -OLEVEL.
#pragma once

#include <llvm-c/TargetMachine.h>

static inline LLVMCodeGenOptLevel codegen_level(const char *level) {
    switch (level ? level[0] : '2') {
    case '0':
        return LLVMCodeGenLevelNone;
    case '1':
        return LLVMCodeGenLevelLess;
    case '3':
        return LLVMCodeGenLevelAggressive;
    default:
        return LLVMCodeGenLevelDefault;
    }
}
