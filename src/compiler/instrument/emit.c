#include "compiler/instrument/emit.h"

#include <llvm-c/DebugInfo.h>

#include <stdarg.h>
#include <stdio.h>

struct piece spell_gate(const struct emitter *emitter, int gate, const char *base) {
    struct piece piece = {""};
    if (!emitter->thread)
        snprintf(piece.text, sizeof piece.text,
                 "movq " BUILT_LABEL "+%d(%%rip), %s\n testq %s, %s\n jz 9f\n", gate, base, base,
                 base);
    return piece;
}

struct piece spell_field(const struct emitter *emitter, int field, const char *base) {
    struct piece piece;
    if (emitter->thread)
        snprintf(piece.text, sizeof piece.text, "%%fs:%d", emitter->thread + field);
    else
        snprintf(piece.text, sizeof piece.text, "%%fs:%d(%s)", field, base);
    return piece;
}

struct piece spell_rebase(const struct emitter *emitter, int field, char suffix, const char *to) {
    struct piece piece = {""};
    if (!emitter->thread)
        snprintf(piece.text, sizeof piece.text, "add%c " BUILT_LABEL "+%d(%%rip), %s\n", suffix,
                 field, to);
    return piece;
}

LLVMValueRef emit_assembly(struct emitter *emitter, LLVMTypeRef result, const char *constraints,
                           LLVMValueRef argument, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return emit_assembly_text(emitter, result, constraints, &argument, argument != NULL, text);
}

LLVMValueRef emit_assembly_text(struct emitter *emitter, LLVMTypeRef result,
                                const char *constraints, LLVMValueRef *arguments, unsigned count,
                                const char *text) {
    LLVMTypeRef parameters[4];
    for (unsigned i = 0; i < count && i < LENGTH(parameters); i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(emitter->context),
                                        parameters, count, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true, false,
                         LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(emitter->builder, type, assembly, arguments, count, "");
}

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
