#include "compiler/instrument/emit.h"

#include <llvm-c/DebugInfo.h>

LLVMValueRef emit_first_place(LLVMBasicBlockRef block) {
    LLVMValueRef at = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(at) || LLVMIsALandingPadInst(at))
        at = LLVMGetNextInstruction(at);
    return at;
}

void emit_before(struct emitter *emitter, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(emitter->builder, instruction);
    LLVMSetCurrentDebugLocation2(emitter->builder, LLVMInstructionGetDebugLoc(instruction));
}
