#include "plugin/entry.h"
#include "bridge/pass_units.hpp"

#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace {

// No extension point follows the last pass. The callbacks are destroyed just then, and this with
// them.
struct PipelineEnd {
    explicit PipelineEnd(void *state) : state(state) {}
    PipelineEnd(const PipelineEnd &) = delete;
    PipelineEnd &operator=(const PipelineEnd &) = delete;
    ~PipelineEnd() {
        if (module)
            plugin_optimized(state, wrap(module), !wrote_ir);
    }
    void *state;
    const Module *module = nullptr;
    bool wrote_ir = false;
};

void register_callbacks(PassBuilder &builder) {
    PassInstrumentationCallbacks *hooks = builder.getPassInstrumentationCallbacks();
    bridge_pass_observer observer = {};
    void *state = hooks ? plugin_start(&observer) : nullptr;
    if (!state)
        return;
    if (observer.begin)
        bridge_observe_passes(hooks, observer);
    hooks->registerBeforeNonSkippedPassCallback(
        [end = std::make_shared<PipelineEnd>(state)](StringRef pass, const Any &unit) {
            const auto *module = any_cast<const Module *>(&unit);
            if (module && !end->module)
                plugin_optimizing(end->state, wrap(*module));
            if (module && (pass.ends_with("BitcodeWriterPass") || pass == "PrintModulePass")) {
                plugin_writing_ir(end->state, wrap(*module), pass.starts_with("ThinLTO"));
                end->wrote_ir = true;
            }
            end->module = module ? *module : end->module;
        });
}

} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
    PassPluginLibraryInfo info = {};
    info.APIVersion = LLVM_PLUGIN_API_VERSION;
    info.PluginName = "llscope";
    info.PluginVersion = LLSCOPE_VERSION;
    info.RegisterPassBuilderCallbacks = register_callbacks;
    return info;
}
