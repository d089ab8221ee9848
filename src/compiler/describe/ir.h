// Small conveniences over LLVM's C API.
#pragma once

#include "base/text.h"
#include "bridge/api.h"
#include "bridge/llvm_error.h"

#include <llvm-c/Core.h>

#define FOR_FUNCTIONS(function, module)                                                            \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                           \
         function = LLVMGetNextFunction(function))
#define FOR_GLOBALS(global, module)                                                                \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;                                 \
         global = LLVMGetNextGlobal(global))
#define FOR_ALIASES(alias, module)                                                                 \
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias;                              \
         alias = LLVMGetNextGlobalAlias(alias))
#define FOR_BLOCKS(block, function)                                                                \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                        \
         block = LLVMGetNextBasicBlock(block))
#define FOR_INSTRUCTIONS(instruction, block)                                                       \
    for (LLVMValueRef instruction = ir_first_instruction(block); instruction;                      \
         instruction = ir_next_instruction(instruction))
#define FOR_USES(use, value)                                                                       \
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

// LLVM 18 keeps the debug info of variables in calls, which make no code and so are passed over.
static inline LLVMValueRef ir_skip_debug_info(LLVMValueRef instruction) {
    while (instruction && LLVMIsADbgInfoIntrinsic(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

static inline LLVMValueRef ir_first_instruction(LLVMBasicBlockRef block) {
    return ir_skip_debug_info(LLVMGetFirstInstruction(block));
}

static inline LLVMValueRef ir_next_instruction(LLVMValueRef instruction) {
    return ir_skip_debug_info(LLVMGetNextInstruction(instruction));
}

// Names end in NUL.
static inline const char *ir_name(LLVMValueRef value) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

static inline bool ir_is_call(LLVMValueRef value) {
    return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value) || LLVMIsACallBrInst(value);
}

// The intrinsic's name after "llvm.", or NULL when the value is not a call of one.
static inline const char *ir_intrinsic(LLVMValueRef value) {
    LLVMValueRef callee = ir_is_call(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
    return callee && starts_with(ir_name(callee), "llvm.") ? ir_name(callee) + 5 : NULL;
}

static inline bool ir_calls_intrinsic(LLVMValueRef value, const char *prefix) {
    const char *name = ir_intrinsic(value);
    return name && starts_with(name, prefix);
}

static inline LLVMValueRef ir_last_argument(LLVMValueRef call) {
    return LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
}

static inline LLVMTypeKind ir_type_kind(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value));
}

// Whether the size may depend on the processor's vector length. LLVM aborts when asked for such a
// size. A struct that has a size is scalable in all its fields or in none.
static inline bool ir_is_scalable(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMScalableVectorTypeKind:
    case LLVMTargetExtTypeKind:
        return true;
    case LLVMArrayTypeKind:
        return ir_is_scalable(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type) &&
               (!LLVMTypeIsSized(type) || ir_is_scalable(LLVMStructGetTypeAtIndex(type, 0)));
    default:
        return false;
    }
}

static inline bool ir_is_local(LLVMValueRef global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

// Whether this module emits it.
static inline bool ir_is_defined(LLVMValueRef global) {
    return !LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage;
}

// Another definition of the same name may replace it.
static inline bool ir_is_weak(LLVMValueRef global) {
    return !ir_is_local(global) && LLVMGetLinkage(global) != LLVMExternalLinkage;
}

static inline unsigned ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static inline bool ir_has_attribute(LLVMValueRef function, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                                       ir_attribute_kind(name));
}

static inline void ir_add_attribute(LLVMValueRef function, const char *name, uint64_t value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, ir_attribute_kind(name), value));
}

// LLVM numbers the repeats of the name.
static inline void ir_name_unnamed(LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module)
        if (!*ir_name(function))
            LLVMSetValueName2(function, "unnamed", strlen("unnamed"));
    FOR_GLOBALS (global, module)
        if (!*ir_name(global))
            LLVMSetValueName2(global, "unnamed", strlen("unnamed"));
}

static inline LLVMValueRef ir_lifetime_start(LLVMValueRef variable) {
    FOR_USES (use, variable)
        if (ir_calls_intrinsic(LLVMGetUser(use), "lifetime.start"))
            return LLVMGetUser(use);
    return NULL;
}
