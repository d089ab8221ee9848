// Passes of one's own, linked both as a plugin and as a host that owns its pass managers.
// The host takes a job and a file of IR, and writes its times to times.txt.
#include "llscope/passes.hpp"
#include "llscope/jit.h"

#include <llvm/Analysis/CallGraphSCCPass.h>
#include <llvm/Analysis/LoopPass.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/InitializePasses.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ManagedStatic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <mutex>
#include <unistd.h>

using namespace llvm;

static cl::opt<unsigned> copies("padding-copies", cl::init(1));
static cl::opt<bool> talks("padding-talks");

// Adds unused variables to each function.
struct PaddingPass : PassInfoMixin<PaddingPass> {
    PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
        if (talks)
            outs() << "padding " << function.getName() << "\n";
        for (unsigned i = 0; i < copies; i++)
            IRBuilder<>(&function.front().front())
                .CreateAlloca(Type::getInt8Ty(function.getContext()));
        return PreservedAnalyses::none();
    }
};

static void offer_padding(PassBuilder &builder) {
    builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager &passes, auto) {
        if (name == "padding")
            passes.addPass(PaddingPass());
        return name == "padding";
    });
    builder.registerPipelineStartEPCallback([](ModulePassManager &passes, OptimizationLevel) {
        passes.addPass(createModuleToFunctionPassAdaptor(PaddingPass()));
    });
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "padding", "1", offer_padding};
}

namespace {

template <typename Base> struct Legacy : Base {
    static inline char id;
    explicit Legacy(const char *name) : Base(id), name(name) {}
    StringRef getPassName() const override {
        return name;
    }
    const char *name;
};

struct OnModule : Legacy<ModulePass> {
    using Legacy::Legacy;
    bool runOnModule(Module &) override {
        return false;
    }
};

struct OnGroup : Legacy<CallGraphSCCPass> {
    using Legacy::Legacy;
    bool runOnSCC(CallGraphSCC &) override {
        return false;
    }
};

struct OnFunction : Legacy<FunctionPass> {
    using Legacy::Legacy;
    bool runOnFunction(Function &) override {
        return false;
    }
};

// After this, the manager runs nothing more on the loop.
struct OnLoop : Legacy<LoopPass> {
    using Legacy::Legacy;
    bool runOnLoop(Loop *loop, LPPassManager &manager) override {
        manager.markLoopAsDeleted(*loop);
        return false;
    }
};

ExitOnError must;
std::mutex output_lock;
FILE *output;

void check(const llscope_error *error) {
    if (error)
        must(createStringError(inconvertibleErrorCode(), llscope_error_message(error)));
}

// A line for each pass and pair: the module, thread, pass, function, phase and runs.
void write_times(void *, const llscope_pass_times *times) {
    std::scoped_lock hold(output_lock);
    for (auto rows :
         {ArrayRef(times->passes, times->pass_count), ArrayRef(times->pairs, times->pair_count)})
        for (const llscope_pass_time *row : rows)
            fprintf(output, "%s\t%s\t%s\t%s\t%u\t%lu\n", times->module,
                    gettid() == getpid() ? "main" : "other", row->pass,
                    row->function ? row->function : "", row->phase, row->runs);
}

void run_new_manager(llscope_timer *timer, Module &module) {
    PassInstrumentationCallbacks callbacks;
    check(llscope::time_passes(timer, callbacks));
    PassBuilder builder(nullptr, PipelineTuningOptions(), std::nullopt, &callbacks);
    offer_padding(builder);
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager groups;
    ModuleAnalysisManager modules;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(groups);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, groups, modules);
    ModulePassManager passes;
    must(builder.parsePassPipeline(passes, "function(padding,sroa)"));
    for (bool on : {true, false, true}) {
        check(llscope_timer_enable(timer, on));
        passes.run(module, modules);
    }
}

void run_legacy_managers(llscope_timer *timer, Module &module) {
    initializeAnalysis(*PassRegistry::getPassRegistry());
    initializeCore(*PassRegistry::getPassRegistry());
    legacy::PassManager passes;
    passes.add(new OnModule("first of the module"));
    passes.add(new OnModule("second of the module"));
    passes.add(new OnGroup("of the group"));
    passes.add(new OnFunction("of the function"));
    passes.add(new OnLoop("of the loop"));
    passes.add(new OnLoop("after the loop is gone"));
    passes.add(new OnModule("last of the module"));
    for (int round = 0; round < 2; round++) {
        passes.run(module);
        llscope::legacy_timing timing(timer, passes, module, LLSCOPE_PHASE_OPTIMIZE);
        check(timing.error());
        passes.run(module);
    }
    legacy::FunctionPassManager one_by_one(&module);
    one_by_one.add(new OnFunction("one by one"));
    llscope::legacy_timing timing(timer, one_by_one, module, LLSCOPE_PHASE_OPTIMIZE);
    one_by_one.doInitialization();
    one_by_one.run(*module.getFunction("main"));
    one_by_one.doFinalization();
}

void emit(llscope_timer *timer, Module &module, const char *path) {
    auto machine = must(must(orc::JITTargetMachineBuilder::detectHost()).createTargetMachine());
    std::error_code code;
    raw_fd_ostream stream(path, code);
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile);
    std::optional<llscope::legacy_timing> timing;
    if (timer)
        check(timing.emplace(timer, passes, module).error());
    passes.run(module);
}

void run_jit_threads() {
    llscope_session *session = nullptr;
    check(llscope_session_create(nullptr, &session));
    check(llscope_session_on_pass_times(session, write_times, nullptr));
    auto jit = must(orc::LLJITBuilder().setNumCompileThreads(4).create());
    check(llscope_attach_lljit(session, reinterpret_cast<LLVMOrcLLJITRef>(jit.get())));
    orc::SymbolLookupSet wanted;
    for (int i = 0; i < 16; i++) {
        auto context = std::make_unique<LLVMContext>();
        std::string name = "f" + std::to_string(i);
        std::string ir = "define void @" + name + "() {\n ret void\n}\n";
        SMDiagnostic problem;
        auto module = parseIR(MemoryBufferRef(ir, name), problem, *context);
        must(jit->addIRModule({std::move(module), std::move(context)}));
        wanted.add(jit->mangleAndIntern(name));
    }
    // The names are in the JIT's pool, so none may outlive it.
    must(jit->getExecutionSession().lookup(orc::makeJITDylibSearchOrder(&jit->getMainJITDylib()),
                                           std::move(wanted)));
    jit.reset();
    llscope_session_destroy(session);
}

// As a C host would.
void run_drop_ins(llscope_timer *timer, Module &module) {
    auto owned = must(must(orc::JITTargetMachineBuilder::detectHost()).createTargetMachine());
    auto *machine = reinterpret_cast<LLVMTargetMachineRef>(owned.get());
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    must(unwrap(llscope_run_passes(timer, wrap(&module), "default<O2>", machine, options)));
    if (llscope_emit_to_file(timer, machine, wrap(&module), "a.o", LLVMObjectFile, nullptr) ||
        llscope_emit_to_file(nullptr, machine, wrap(&module), "b.o", LLVMObjectFile, nullptr))
        exit(EXIT_FAILURE);
}

} // namespace

int main(int, char **argv) {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    output = fopen("times.txt", "w");
    LLVMContext context;
    // This hears of no remarks, unless timing forgets that it asked for none.
#if LLVM_VERSION_MAJOR >= 19
    auto hear = [](const DiagnosticInfo *, void *) { errs() << "heard"; };
#else
    auto hear = [](const DiagnosticInfo &, void *) { errs() << "heard"; };
#endif
    context.setDiagnosticHandlerCallBack(hear, nullptr, true);
    SMDiagnostic problem;
    std::unique_ptr<Module> module = parseIRFile(argv[2], problem, context);
    llscope_timer *timer = nullptr;
    check(llscope_timer_create(nullptr, &timer));
    StringRef job = argv[1];
    if (job == "new")
        run_new_manager(timer, *module);
    else if (job == "legacy")
        run_legacy_managers(timer, *module);
    else if (job == "jit")
        run_jit_threads();
    else if (job.ends_with("emit"))
        emit(job == "emit" ? timer : nullptr, *module, "a.o");
    else
        run_drop_ins(job == "drop-in" ? timer : nullptr, *module);
    llscope_pass_times *times = nullptr;
    check(llscope_timer_read(timer, &times));
    write_times(nullptr, times);
    llscope_pass_times_destroy(times);
    llscope_timer_destroy(timer);
    llvm_shutdown();
    return fclose(output);
}
