#include "jit/prepared.h"

#include "compiler/describe/ir.h"

#include <stdio.h>

// The name of the module's metadata, and of an attribute of each function. Both have the same text.
static const char mark_name[] = "llscope.unit";

enum { MARK_BYTES = 32 };

void prepared_mark(LLVMModuleRef module, uint64_t session, uint32_t unit) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    char mark[MARK_BYTES];
    size_t length = (size_t)snprintf(mark, sizeof mark, "%lx.%u", session, unit);
    LLVMMetadataRef text = LLVMMDStringInContext2(context, mark, length);
    LLVMAddNamedMetadataOperand(
        module, mark_name, LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &text, 1)));
    FOR_FUNCTIONS (function, module)
        if (ir_is_defined(function))
            LLVMAddTargetDependentFunctionAttr(function, mark_name, mark);
}

// False unless the module has exactly one.
static bool read_mark(LLVMModuleRef module, char mark[MARK_BYTES]) {
    LLVMValueRef node = NULL;
    LLVMValueRef operand = NULL;
    if (LLVMGetNamedMetadataNumOperands(module, mark_name) == 1)
        LLVMGetNamedMetadataOperands(module, mark_name, &node);
    if (node && LLVMGetMDNodeNumOperands(node) == 1)
        LLVMGetMDNodeOperands(node, &operand);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return text && snprintf(mark, MARK_BYTES, "%.*s", (int)length, text) < MARK_BYTES;
}

static bool has_mark(LLVMValueRef function, const char *mark) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, (unsigned)LLVMAttributeFunctionIndex, mark_name, strlen(mark_name));
    unsigned length = 0;
    const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
    return length == strlen(mark) && memcmp(text, mark, length) == 0;
}

uint32_t prepared_unit(LLVMModuleRef module, uint64_t session) {
    char mark[MARK_BYTES];
    char *rest = NULL;
    if (!read_mark(module, mark) || strtoull(mark, &rest, 16) != session || *rest != '.')
        return 0;
    // LLJIT adds functions of its own, which call the module's constructors and destructors.
    FOR_FUNCTIONS (function, module)
        if (ir_is_defined(function) && !has_mark(function, mark) &&
            !starts_with(ir_name(function), "__orc_"))
            return 0;
    return (uint32_t)strtoul(rest + 1, NULL, 10);
}
