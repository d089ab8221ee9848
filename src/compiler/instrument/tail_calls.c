// Tail calls, after which no probe can run.
#include "compiler/instrument/emit.h"

#include "compiler/describe/ir.h"

static bool returns_own_result(LLVMValueRef call) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call));
    LLVMValueRef result =
        LLVMIsAReturnInst(last) && LLVMGetNumOperands(last) ? LLVMGetOperand(last, 0) : NULL;
    return result && !LLVMIsUndef(result) &&
           (LLVMIsAConstant(result) || ir_type_kind(call) == LLVMVoidTypeKind);
}

LLVMValueRef tail_call_of(LLVMBasicBlockRef block) {
    LLVMValueRef call = block_tail_call(block);
    return call && !returns_own_result(call) ? call : NULL;
}

void tail_call_will_return(struct emitter *emitter, LLVMValueRef call) {
    if (block_tail_call(LLVMGetInstructionParent(call)) == call)
        emitter->unit->failed |= !!map_put(&emitter->returning_tail_calls, KEY(call), true);
}

bool is_returning_tail_call(const struct emitter *emitter, LLVMValueRef call) {
    return map_get(&emitter->returning_tail_calls, KEY(call)) && !returns_own_result(call);
}

// The instruction at the same place in the copy of a block, or else the value itself.
static LLVMValueRef counterpart(LLVMValueRef value, LLVMBasicBlockRef block,
                                LLVMBasicBlockRef copy) {
    LLVMValueRef other = ir_first_instruction(copy);
    FOR_INSTRUCTIONS (instruction, block) {
        if (instruction == value)
            return other;
        other = ir_next_instruction(other);
    }
    return value;
}

LLVMValueRef emit_ordinary_copy(struct emitter *emitter, LLVMValueRef call, LLVMValueRef outside) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    // Only a tail call can pass on a variadic function's arguments.
    if (LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail &&
        LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return NULL;
    LLVMBasicBlockRef kept = LLVMAppendBasicBlockInContext(emitter->context, function, "");
    LLVMBasicBlockRef copied = LLVMAppendBasicBlockInContext(emitter->context, function, "");
    LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
    for (LLVMValueRef at = call, next = NULL; at; at = next) {
        next = LLVMGetNextInstruction(at);
        LLVMValueRef copy = LLVMInstructionClone(at);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
            LLVMSetOperand(copy, i, counterpart(LLVMGetOperand(copy, i), kept, copied));
        LLVMInstructionRemoveFromParent(at);
        LLVMPositionBuilderAtEnd(emitter->builder, kept);
        LLVMInsertIntoBuilder(emitter->builder, at);
        LLVMPositionBuilderAtEnd(emitter->builder, copied);
        LLVMInsertIntoBuilder(emitter->builder, copy);
    }
    LLVMSetTailCallKind(LLVMGetFirstInstruction(copied), LLVMTailCallKindNone);
    LLVMPositionBuilderAtEnd(emitter->builder, block);
    LLVMBuildCondBr(emitter->builder, LLVMBuildIsNull(emitter->builder, outside, ""), kept, copied);
    return LLVMGetBasicBlockTerminator(copied);
}
