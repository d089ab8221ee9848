#include "bridge/jit_level.h"

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>

using namespace llvm;

void bridge_set_jit_level(LLVMOrcJITTargetMachineBuilderRef machine, LLVMCodeGenOptLevel level) {
    static_assert(int(CodeGenOptLevel::None) == LLVMCodeGenLevelNone &&
                  int(CodeGenOptLevel::Aggressive) == LLVMCodeGenLevelAggressive);
    reinterpret_cast<orc::JITTargetMachineBuilder *>(machine)->setCodeGenOptLevel(
        static_cast<CodeGenOptLevel>(level));
}
