#include "bridge/weights.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/ProfileData/InstrProf.h>
#include <llvm/ProfileData/ProfileCommon.h>

using namespace llvm;

void bridge_set_entry_count(LLVMValueRef function, uint64_t count) {
    unwrap<Function>(function)->setEntryCount(count);
}

void bridge_set_branch_weights(LLVMValueRef terminator, const uint32_t *weights, size_t count) {
    auto *branch = unwrap<Instruction>(terminator);
    branch->setMetadata(LLVMContext::MD_prof,
                        MDBuilder(branch->getContext()).createBranchWeights({weights, count}));
}

uint64_t bridge_target_hash(LLVMModuleRef module, const char *symbol) {
    const Function *function = unwrap(module)->getFunction(symbol);
    return IndexedInstrProf::ComputeHash(function ? getIRPGOFuncName(*function) : symbol);
}

void bridge_set_call_targets(LLVMValueRef call, const bridge_call_target *targets, size_t count,
                             uint64_t total) {
    SmallVector<InstrProfValueData> values;
    for (const bridge_call_target &target : ArrayRef(targets, count))
        values.push_back({target.hash, target.count});
    auto *instruction = unwrap<Instruction>(call);
    annotateValueSite(*instruction->getModule(), *instruction, values, total,
                      IPVK_IndirectCallTarget, static_cast<uint32_t>(count));
}

void bridge_set_count_summary(LLVMModuleRef module, const bridge_block_counts *functions,
                              size_t count) {
    InstrProfSummaryBuilder builder(ProfileSummaryBuilder::DefaultCutoffs.vec());
    for (const bridge_block_counts &function : ArrayRef(functions, count))
        builder.addRecord(InstrProfRecord(ArrayRef(function.counts, function.length).vec()));
    unwrap(module)->setProfileSummary(builder.getSummary()->getMD(unwrap(module)->getContext()),
                                      ProfileSummary::PSK_Instr);
}
