// Takes a JIT's probes out of a module. It needs no memory, so it also serves when that has run
// out.
#include "compiler/describe/ir.h"
#include "compiler/instrument/emit.h"

static const char probe_attribute[] = "llscope.probe";

void emit_mark_probe(const struct emitter *emitter, LLVMValueRef call) {
    LLVMAddCallSiteAttribute(call, (unsigned)LLVMAttributeFunctionIndex,
                             LLVMCreateStringAttribute(emitter->context, probe_attribute,
                                                       strlen(probe_attribute), "", 0));
}

static bool is_probe(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) &&
           LLVMGetCallSiteStringAttribute(instruction, (unsigned)LLVMAttributeFunctionIndex,
                                          probe_attribute, strlen(probe_attribute));
}

static void erase_if_unused(LLVMValueRef value) {
    if (!(LLVMIsACastInst(value) || LLVMIsABinaryOperator(value)) || LLVMGetFirstUse(value))
        return;
    LLVMValueRef operand = LLVMGetOperand(value, 0);
    LLVMInstructionEraseFromParent(value);
    erase_if_unused(operand);
}

static void erase_stores_through(LLVMValueRef pointer) {
    for (LLVMUseRef use = LLVMGetFirstUse(pointer), next = NULL; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == pointer) {
            LLVMValueRef stored = LLVMGetOperand(user, 0);
            LLVMInstructionEraseFromParent(user);
            erase_if_unused(stored);
        } else if (LLVMIsAGetElementPtrInst(user) || LLVMIsAExtractValueInst(user)) {
            erase_stores_through(user);
            if (!LLVMGetFirstUse(user))
                LLVMInstructionEraseFromParent(user);
        }
    }
}

// An optimiser may have merged a segment's stores with others, and those need somewhere to go.
static LLVMValueRef spare_segment(LLVMModuleRef module, LLVMTypeRef result) {
    LLVMTypeRef word = LLVMStructGetTypeAtIndex(result, 1);
    LLVMTypeRef words = LLVMArrayType2(word, MAX_SEGMENT_WORDS + 1);
    LLVMValueRef spare = LLVMAddGlobal(module, words, "llscope.spare");
    LLVMSetInitializer(spare, LLVMConstNull(words));
    LLVMSetLinkage(spare, LLVMPrivateLinkage);
    return LLVMConstStructInContext(LLVMGetModuleContext(module),
                                    (LLVMValueRef[]){spare, LLVMConstNull(word)}, 2, false);
}

// Returns the next instruction.
static LLVMValueRef erase_probe(LLVMModuleRef module, LLVMValueRef probe) {
    bool is_segment = ir_type_kind(probe) == LLVMStructTypeKind;
    if (is_segment)
        erase_stores_through(probe);
    if (LLVMGetFirstUse(probe))
        LLVMReplaceAllUsesWith(probe, is_segment ? spare_segment(module, LLVMTypeOf(probe))
                                                 : LLVMConstNull(LLVMTypeOf(probe)));
    LLVMValueRef next = LLVMGetNextInstruction(probe);
    LLVMInstructionEraseFromParent(probe);
    return next;
}

bool instrument_remove_probes(LLVMModuleRef module) {
    bool any = false;
    FOR_FUNCTIONS (function, module) {
        FOR_BLOCKS (block, function) {
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;) {
                bool goes = is_probe(at);
                at = goes ? erase_probe(module, at) : LLVMGetNextInstruction(at);
                any |= goes;
            }
        }
    }
    return any;
}
