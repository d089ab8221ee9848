#include "bridge/loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

static uint64_t digest_of_edges(const Function &function) {
    uint64_t digest = 0;
    auto add = [&](const void *part) {
        digest = (digest ^ digest >> 29 ^ reinterpret_cast<uintptr_t>(part)) * 0x9e3779b97f4a7c15;
    };
    for (const BasicBlock &block : function) {
        add(&block);
        for (const BasicBlock *next : successors(&block))
            add(next);
        add(nullptr);
    }
    return digest;
}

struct bridge_loops {
    explicit bridge_loops(Function &function)
        : info(DominatorTree(function)), edges(digest_of_edges(function)) {}
    LoopInfo info;
    uint64_t edges;
};

bool bridge_loops_are_of(const bridge_loops *loops, LLVMValueRef function) {
    return loops->edges == digest_of_edges(*unwrap<Function>(function));
}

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
template <typename Blocks> static LLVMMetadataRef start_stated_by(const Blocks &latches) {
    for (const BasicBlock *latch : latches)
        if (const MDNode *id = latch->getTerminator()->getMetadata(LLVMContext::MD_loop))
            for (const MDOperand &operand : id->operands())
                if (const auto *location = dyn_cast_or_null<DILocation>(operand.get()))
                    return wrap(location);
    return nullptr;
}

LLVMMetadataRef bridge_loop_stated_start(const bridge_loops *loops, LLVMBasicBlockRef header) {
    SmallVector<BasicBlock *, 4> latches;
    loops->info.getLoopFor(unwrap(header))->getLoopLatches(latches);
    return start_stated_by(latches);
}

LLVMMetadataRef bridge_loop_start_before(LLVMBasicBlockRef block) {
    return start_stated_by(predecessors(unwrap(block)));
}

LLVMMetadataRef bridge_loop_start(const bridge_loops *loops, LLVMBasicBlockRef header) {
    LLVMMetadataRef stated = bridge_loop_stated_start(loops, header);
    return stated ? stated : wrap(loops->info.getLoopFor(unwrap(header))->getStartLoc().get());
}

LLVMMetadataRef bridge_loop_latch_place(const bridge_loops *loops, LLVMBasicBlockRef header) {
    const BasicBlock *latch = loops->info.getLoopFor(unwrap(header))->getLoopLatch();
    return latch ? wrap(latch->getTerminator()->getDebugLoc().get()) : nullptr;
}
