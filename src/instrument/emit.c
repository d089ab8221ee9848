#include "instrument/emit.h"

#include <llvm-c/DebugInfo.h>

#include <stdarg.h>
#include <stdio.h>

LLVMValueRef emit_assembly(struct emitter *emitter, LLVMTypeRef result, const char *constraints,
                           LLVMValueRef argument, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    LLVMTypeRef parameter = argument ? LLVMTypeOf(argument) : NULL;
    LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(emitter->context),
                                        &parameter, argument != NULL, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true, false,
                         LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(emitter->builder, type, assembly, &argument, argument != NULL, "");
}

void emit_before(struct emitter *emitter, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(emitter->builder, instruction);
    LLVMSetCurrentDebugLocation2(emitter->builder, LLVMInstructionGetDebugLoc(instruction));
}
