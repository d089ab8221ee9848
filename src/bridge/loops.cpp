#include "bridge/loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

struct bridge_loops {
    explicit bridge_loops(Function &function) : info(DominatorTree(function)) {}
    LoopInfo info;
};

bridge_loops *bridge_loops_create(LLVMValueRef function) {
    return new bridge_loops(*unwrap<Function>(function));
}

void bridge_loops_destroy(bridge_loops *loops) {
    delete loops;
}

static LLVMBasicBlockRef header_of(const Loop *loop) {
    return loop ? wrap(loop->getHeader()) : nullptr;
}

LLVMBasicBlockRef bridge_loop_of(const bridge_loops *loops, LLVMBasicBlockRef block) {
    return header_of(loops->info.getLoopFor(unwrap(block)));
}

LLVMBasicBlockRef bridge_loop_parent(const bridge_loops *loops, LLVMBasicBlockRef header) {
    return header_of(loops->info.getLoopFor(unwrap(header))->getParentLoop());
}

// Loop::getLoopID gives up when only some of the latches have the id.
LLVMMetadataRef bridge_loop_stated_start(const bridge_loops *loops, LLVMBasicBlockRef header) {
    SmallVector<BasicBlock *, 4> latches;
    loops->info.getLoopFor(unwrap(header))->getLoopLatches(latches);
    for (const BasicBlock *latch : latches)
        if (const MDNode *id = latch->getTerminator()->getMetadata(LLVMContext::MD_loop))
            for (const MDOperand &operand : id->operands())
                if (const auto *location = dyn_cast_or_null<DILocation>(operand.get()))
                    return wrap(location);
    return nullptr;
}

LLVMMetadataRef bridge_loop_start(const bridge_loops *loops, LLVMBasicBlockRef header) {
    LLVMMetadataRef stated = bridge_loop_stated_start(loops, header);
    return stated ? stated : wrap(loops->info.getLoopFor(unwrap(header))->getStartLoc().get());
}

LLVMMetadataRef bridge_loop_latch_place(const bridge_loops *loops, LLVMBasicBlockRef header) {
    const BasicBlock *latch = loops->info.getLoopFor(unwrap(header))->getLoopLatch();
    return latch ? wrap(latch->getTerminator()->getDebugLoc().get()) : nullptr;
}
