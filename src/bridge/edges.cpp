#include "bridge/edges.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

LLVMValueRef bridge_split_normal_edge(LLVMValueRef invoke) {
    auto *call = unwrap<InvokeInst>(invoke);
    BasicBlock *from = call->getParent();
    BasicBlock *to = call->getNormalDest();
    BasicBlock *between =
        BasicBlock::Create(call->getContext(), "", from->getParent(), from->getNextNode());
    Instruction *jump = BranchInst::Create(to, between);
    jump->setDebugLoc(call->getDebugLoc());
    call->setNormalDest(between);
    to->replacePhiUsesWith(from, between);
    return wrap(jump);
}
