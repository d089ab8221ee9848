#include "bridge/passes.h"
#include "bridge/pass_units.hpp"
#include "bridge/private_parts.hpp"

#include <llvm-c/Core.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Target/TargetMachine.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <mutex>

using namespace llvm;

namespace {

void report_begin(const bridge_pass_observer &observer, bridge_pass pass, const Any &unit) {
    SmallVector<LLVMValueRef, 4> functions;
    bridge_pass_input input = {};
    if (const auto *function = any_cast<const Function *>(&unit)) {
        // Analyses are asked about declarations too, which are not compiled.
        if (!(*function)->isDeclaration())
            functions.push_back(wrap(*function));
    } else if (const auto *loop = any_cast<const Loop *>(&unit)) {
        functions.push_back(wrap((*loop)->getHeader()->getParent()));
        input.is_loop = true;
    } else if (const auto *group = any_cast<const LazyCallGraph::SCC *>(&unit)) {
        for (const LazyCallGraph::Node &node : **group)
            functions.push_back(wrap(&node.getFunction()));
        input.replaceable = true;
    } else if (const auto *module = any_cast<const Module *>(&unit)) {
        input.module = wrap(*module);
    }
    if (!functions.empty())
        input.module = wrap(unwrap<Function>(functions.front())->getParent());
    input.functions = functions.data();
    input.function_count = functions.size();
    observer.begin(observer.user, &pass, &input, 0);
}

Error load_plugins(PassBuilder &builder, const bridge_pipeline &pipeline) {
    for (const char *path : ArrayRef(pipeline.plugins, pipeline.plugin_count)) {
        Expected<PassPlugin> plugin = PassPlugin::Load(path);
        if (!plugin)
            return plugin.takeError();
        plugin->registerPassBuilderCallbacks(builder);
    }
    return Error::success();
}

Error run(Module &module, const bridge_pipeline &pipeline, const bridge_pass_observer &observer) {
    PassBuilderOptions options = read_options(pipeline.options);
    if (!options.tuning)
        return createStringError(inconvertibleErrorCode(),
                                 "llscope cannot read this LLVM's pass builder options");
    PassInstrumentationCallbacks hooks;
    PassBuilder builder(reinterpret_cast<TargetMachine *>(pipeline.machine), *options.tuning,
                        std::nullopt, &hooks);
    if (Error error = load_plugins(builder, pipeline))
        return error;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager groups;
    ModuleAnalysisManager modules;
    // The first registration wins, so this comes before the builder's own.
    if (AAManager aliases; options.alias_pipeline) {
        if (Error error = builder.parseAAPipeline(aliases, options.alias_pipeline))
            return error;
        functions.registerPass([&] { return std::move(aliases); });
    }
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(groups);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, groups, modules);
    StandardInstrumentations standard(module.getContext(), options.logs, options.verifies);
    standard.registerCallbacks(hooks, &modules);
    if (observer.begin)
        bridge_observe_passes(&hooks, observer);

    auto run_on = [&](auto &code, auto passes, auto &analyses) -> Error {
        if (options.verifies)
            passes.addPass(VerifierPass());
        if (Error error = builder.parsePassPipeline(passes, pipeline.text))
            return error;
        passes.run(code, analyses);
        return Error::success();
    };
    if (pipeline.function)
        return run_on(*unwrap<Function>(pipeline.function), FunctionPassManager(), functions);
    return run_on(module, ModulePassManager(), modules);
}

// Callbacks cannot be listed, so those that have been hooked are kept in a set until they die.
bool is_new(PassInstrumentationCallbacks &hooks) {
    struct Known {
        std::mutex lock;
        DenseSet<const void *> set;
    };
    static Known &known = *new Known; // a host's own statics may outlive any of ours
    std::scoped_lock hold(known.lock);
    if (!known.set.insert(&hooks).second)
        return false;
    std::shared_ptr<const void> entry(&hooks, [](const void *dying) {
        std::scoped_lock hold(known.lock);
        known.set.erase(dying);
    });
    hooks.registerAnalysesClearedCallback([entry = std::move(entry)](StringRef) {});
    return true;
}

// The first registration wins, so the builder's own will change nothing.
template <typename Manager> void instrument(void *manager, PassInstrumentationCallbacks *hooks) {
    static_cast<Manager *>(manager)->registerPass(
        [=] { return PassInstrumentationAnalysis(hooks); });
}

} // namespace

// The ends go in front of other callbacks, whose work is no part of the pass.
void bridge_observe_passes(void *callbacks, bridge_pass_observer observer) {
    auto &hooks = *static_cast<PassInstrumentationCallbacks *>(callbacks);
    auto end = [user = observer.user, end = observer.end](bool changed) { end(user, changed, 0); };
    hooks.registerBeforeNonSkippedPassCallback([=](StringRef pass, const Any &unit) {
        report_begin(observer, {borrow(pass), BRIDGE_TRANSFORM, 0}, unit);
    });
    hooks.registerBeforeAnalysisCallback([=](StringRef pass, const Any &unit) {
        report_begin(observer, {borrow(pass), BRIDGE_ANALYSIS, 0}, unit);
    });
    hooks.registerAfterPassCallback(
        [=](StringRef, const Any &, const PreservedAnalyses &kept) {
            end(!kept.areAllPreserved());
        },
        true);
    hooks.registerAfterPassInvalidatedCallback(
        [=](StringRef, const PreservedAnalyses &) { end(true); }, true);
    hooks.registerAfterAnalysisCallback([=](StringRef, const Any &) { end(false); }, true);
}

void bridge_observe_builder(void *builder, void *manager, bridge_analysis_level level,
                            bridge_pass_observer observer) {
    if (auto *own = static_cast<PassBuilder *>(builder)->getPassInstrumentationCallbacks()) {
        if (is_new(*own))
            bridge_observe_passes(own, observer);
        return;
    }
    static PassInstrumentationCallbacks *const shared = [&] {
        auto *made = new PassInstrumentationCallbacks;
        bridge_observe_passes(made, observer);
        return made;
    }();
    switch (level) {
    case BRIDGE_OF_MODULES:
        return instrument<ModuleAnalysisManager>(manager, shared);
    case BRIDGE_OF_CALL_GRAPHS:
        return instrument<CGSCCAnalysisManager>(manager, shared);
    case BRIDGE_OF_FUNCTIONS:
        return instrument<FunctionAnalysisManager>(manager, shared);
    case BRIDGE_OF_LOOPS:
        return instrument<LoopAnalysisManager>(manager, shared);
    }
}

bool bridge_can_read_options(LLVMPassBuilderOptionsRef options) {
    return read_options(options).tuning;
}

LLVMErrorRef bridge_run_passes(LLVMModuleRef module, const bridge_pipeline *pipeline,
                               bridge_pass_observer observer) {
    return wrap(run(*unwrap(module), *pipeline, observer));
}

LLVMErrorRef bridge_spell_pipeline(const bridge_pipeline *pipeline, const char *pass_class,
                                   char **text, char **name) {
    PassInstrumentationCallbacks hooks;
    PipelineTuningOptions tuning;
    tuning.SLPVectorization = true;
    PassBuilder builder(reinterpret_cast<TargetMachine *>(pipeline->machine), tuning, std::nullopt,
                        &hooks);
    ModulePassManager passes;
    if (Error error = load_plugins(builder, *pipeline))
        return wrap(std::move(error));
    if (Error error = builder.parsePassPipeline(passes, pipeline->text))
        return wrap(std::move(error));
    std::string spelled;
    raw_string_ostream stream(spelled);
    passes.printPipeline(stream,
                         [&](StringRef known) { return hooks.getPassNameForClassName(known); });
    *text = LLVMCreateMessage(spelled.c_str());
    *name = LLVMCreateMessage(hooks.getPassNameForClassName(pass_class).str().c_str());
    return nullptr;
}
