#include "compiler/describe/exact_frames.h"

#include "compiler/describe/ir.h"

bool ir_keep_exact_frames(LLVMModuleRef module) {
    static const char key[] = "disable-tail-calls";
    const unsigned whole = (unsigned)LLVMAttributeFunctionIndex;
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMAttributeRef apart = LLVMCreateEnumAttribute(context, ir_attribute_kind("nomerge"), 0);
    LLVMAttributeRef no_tail_calls =
        LLVMCreateStringAttribute(context, key, strlen(key), "true", 4);
    bool exact = true;
    FOR_FUNCTIONS (function, module) {
        if (!LLVMIsDeclaration(function))
            LLVMAddAttributeAtIndex(function, whole, no_tail_calls);
        FOR_BLOCKS (block, function) {
            FOR_INSTRUCTIONS (call, block) {
                const char *intrinsic = ir_intrinsic(call);
                if (!ir_is_call(call) || (intrinsic && !strstr(intrinsic, "trap")))
                    continue;
                LLVMAddCallSiteAttribute(call, whole, apart);
                LLVMTailCallKind kind =
                    LLVMIsACallInst(call) ? LLVMGetTailCallKind(call) : LLVMTailCallKindNone;
                exact &= kind != LLVMTailCallKindMustTail;
                // With these conventions, a call that is marked so must be a tail call.
                if (kind == LLVMTailCallKindTail &&
                    LLVMGetInstructionCallConv(call) > LLVMColdCallConv)
                    exact = false;
                else if (kind == LLVMTailCallKindTail)
                    LLVMSetTailCallKind(call, LLVMTailCallKindNone);
            }
        }
    }
    return exact;
}
