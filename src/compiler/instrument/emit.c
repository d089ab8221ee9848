#include "compiler/instrument/emit.h"

#include <llvm-c/DebugInfo.h>

#include <stdio.h>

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

void emit_count(struct emitter *emitter, uint32_t function, uint32_t counter) {
    LLVMValueRef variable =
        emitter->contexts.count ? emitter->contexts.items[function].counters : NULL;
    if (variable)
        emitter->probes->contexts->addition(
            emitter, LLVMBuildLoad2(emitter->builder, LLVMGetAllocatedType(variable), variable, ""),
            counter_offset(emitter, counter), 1);
    else
        emitter->probes->counts->count(emitter, counter_offset(emitter, counter));
}

LLVMValueRef emit_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef type,
                            LLVMValueRef argument) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(function), LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic), intrinsic, &argument,
                          argument != NULL, "");
}

LLVMValueRef emit_stack_address(struct emitter *emitter, const char *name) {
    return emit_intrinsic(emitter->builder, name, LLVMPointerTypeInContext(emitter->context, 0),
                          NULL);
}

static const char stub_attribute[] = "llscope.stub";

void instrument_tell_stub(LLVMModuleRef module, const char *symbol, uint64_t address) {
    LLVMValueRef function = LLVMGetNamedFunction(module, symbol);
    char text[24];
    snprintf(text, sizeof text, "%lx", address);
    if (function)
        LLVMAddTargetDependentFunctionAttr(function, stub_attribute, text);
}

LLVMValueRef emit_stub_of(const struct emitter *emitter, LLVMValueRef function) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, (unsigned)LLVMAttributeFunctionIndex, stub_attribute, strlen(stub_attribute));
    if (!attribute)
        return NULL;
    uint64_t address = strtoull(LLVMGetStringAttributeValue(attribute, &(unsigned){0}), NULL, 16);
    return LLVMConstInt(LLVMInt64TypeInContext(emitter->context), address, false);
}
