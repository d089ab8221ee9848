#include "bridge/edges.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

LLVMValueRef bridge_split_normal_edge(LLVMValueRef invoke) {
    auto *call = unwrap<InvokeInst>(invoke);
    BasicBlock *from = call->getParent();
    BasicBlock *to = call->getNormalDest();
    BasicBlock *between =
        BasicBlock::Create(call->getContext(), "", from->getParent(), from->getNextNode());
    Instruction *jump = IRBuilder<>(between).CreateBr(to);
    jump->setDebugLoc(call->getDebugLoc());
    call->setNormalDest(between);
    to->replacePhiUsesWith(from, between);
    return wrap(jump);
}

void bridge_make_conditional(LLVMValueRef condition, LLVMValueRef last) {
    auto *test = unwrap<Instruction>(condition);
    BasicBlock *head = test->getParent();
    BasicBlock *rest = head->splitBasicBlock(unwrap<Instruction>(last)->getNextNode());
    BasicBlock *guarded = head->splitBasicBlock(test->getNextNode());
    head->getTerminator()->eraseFromParent();
    IRBuilder<> builder(head);
    builder.SetCurrentDebugLocation(test->getDebugLoc());
    builder.CreateCondBr(test, guarded, rest);
}
