#include "bridge/passes.h"
#include "bridge/pass_units.hpp"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

static void report_begin(const bridge_pass_observer &observer, StringRef pass, bool analysis,
                         const Any &unit) {
    SmallVector<bridge_string, 4> functions;
    if (const auto *function = any_cast<const Function *>(&unit))
        functions.push_back(borrow((*function)->getName()));
    else if (const auto *loop = any_cast<const Loop *>(&unit))
        functions.push_back(borrow((*loop)->getHeader()->getParent()->getName()));
    else if (const auto *group = any_cast<const LazyCallGraph::SCC *>(&unit))
        for (const LazyCallGraph::Node &node : **group)
            functions.push_back(borrow(node.getFunction().getName()));
    observer.begin(observer.user, borrow(pass), analysis, functions.data(), functions.size());
}

void bridge_observe_passes(void *callbacks, bridge_pass_observer observer) {
    auto &hooks = *static_cast<PassInstrumentationCallbacks *>(callbacks);
    hooks.registerBeforeNonSkippedPassCallback(
        [=](StringRef pass, const Any &unit) { report_begin(observer, pass, false, unit); });
    hooks.registerBeforeAnalysisCallback(
        [=](StringRef pass, const Any &unit) { report_begin(observer, pass, true, unit); });
    hooks.registerAfterPassCallback([=](StringRef, const Any &, const PreservedAnalyses &kept) {
        observer.end(observer.user, !kept.areAllPreserved());
    });
    hooks.registerAfterPassInvalidatedCallback(
        [=](StringRef, const PreservedAnalyses &) { observer.end(observer.user, true); });
    hooks.registerAfterAnalysisCallback(
        [=](StringRef, const Any &) { observer.end(observer.user, false); });
}

LLVMErrorRef bridge_run_passes(LLVMModuleRef module, const char *pipeline,
                               LLVMTargetMachineRef machine, bool vectorize,
                               bridge_pass_observer observer) {
    PipelineTuningOptions tuning;
    tuning.LoopVectorization = vectorize;
    tuning.SLPVectorization = vectorize;
    PassInstrumentationCallbacks hooks;
    PassBuilder builder(reinterpret_cast<TargetMachine *>(machine), tuning, std::nullopt, &hooks);
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager groups;
    ModuleAnalysisManager modules;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(groups);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, groups, modules);
    OptNoneInstrumentation skip_optnone(false);
    skip_optnone.registerCallbacks(hooks);
    if (observer.begin)
        bridge_observe_passes(&hooks, observer);

    ModulePassManager passes;
    if (Error error = builder.parsePassPipeline(passes, pipeline))
        return wrap(std::move(error));
    passes.run(*unwrap(module), modules);
    return nullptr;
}
