// Runs `long root(long)` of some IR files in one of several kinds of JIT, and saves the profile.
//
//     embedding KIND [NAME=VALUE...] FILE...
//
// It prints each result and what its object cache was asked, and the traces that `show` takes.
#include <llscope/llscope.h>
#include <llscope/orc.hpp>

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/ExecutionEngine/MCJIT.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/ObjectTransformLayer.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include <fstream>
#include <map>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace llvm::orc;

namespace {

std::map<std::string, std::string> settings;
std::vector<std::string> files;
llscope_session *session; // null without `collect`
const ExitOnError require;

bool is_set(const char *name, const char *value) {
    return settings[name] == value;
}

uint32_t number(const char *name) {
    return static_cast<uint32_t>(std::strtoul(settings[name].c_str(), nullptr, 10));
}

void check(llscope_error *error) {
    if (error)
        require(createStringError(inconvertibleErrorCode(), llscope_error_message(error)));
}

template <typename... Parts> void attach(Parts &...parts) {
    if (session)
        check(llscope::attach(session, parts...));
}

// Keeps each object in a file that has its module's name.
class FileCache final : public ObjectCache {
    static std::string path_of(const Module *module) {
        return (is_set("key", "source") ? module->getSourceFileName()
                                        : module->getModuleIdentifier()) +
               ".o";
    }

    void notifyObjectCompiled(const Module *module, MemoryBufferRef object) override {
        puts("stored");
        std::ofstream(path_of(module)) << object.getBuffer().str();
    }

    std::unique_ptr<MemoryBuffer> getObject(const Module *module) override {
        auto found = MemoryBuffer::getFile(path_of(module));
        if (!found)
            return nullptr;
        puts("found");
        return MemoryBuffer::getMemBufferCopy((*found)->getBuffer());
    }
} cache;

// llscope cannot tell what this does.
class OwnCompiler final : public ConcurrentIRCompiler {
    using ConcurrentIRCompiler::ConcurrentIRCompiler;

    Expected<std::unique_ptr<MemoryBuffer>> operator()(Module &module) override {
        if (is_set("asks", "1"))
            setObjectCache(llscope_can_cache(wrap(&module)) ? &cache : nullptr);
        return ConcurrentIRCompiler::operator()(module);
    }
};

class OwnLayer final : public ObjectLayer {
public:
    explicit OwnLayer(ObjectLayer &below)
        : ObjectLayer(below.getExecutionSession()), below(below) {}

    void emit(std::unique_ptr<MaterializationResponsibility> work,
              std::unique_ptr<MemoryBuffer> object) override {
        below.emit(std::move(work), std::move(object));
    }

private:
    ObjectLayer &below;
};

std::unique_ptr<Module> parse(const std::string &file, LLVMContext &context) {
    SMDiagnostic problem;
    auto module = parseIRFile(file, problem, context);
    if (!module)
        require(createStringError(inconvertibleErrorCode(), problem.getMessage()));
    return module;
}

ThreadSafeModule parse(const std::string &file, const DataLayout &layout) {
    auto context = std::make_unique<LLVMContext>();
    auto module = parse(file, *context);
    module->setDataLayout(layout);
    return {std::move(module), std::move(context)};
}

std::unique_ptr<ObjectLayer> make_linker(ExecutionSession &execution) {
    if (is_set("linker", "rtdyld"))
        return std::make_unique<RTDyldObjectLinkingLayer>(
            execution, [](const auto &...) { return std::make_unique<SectionMemoryManager>(); });
    return std::make_unique<ObjectLinkingLayer>(execution,
                                                require(jitlink::InProcessMemoryManager::Create()));
}

JITTargetMachineBuilder host_machine() {
    auto machine = require(JITTargetMachineBuilder::detectHost());
    if (!is_set("linker", "rtdyld"))
        machine.setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
    return machine;
}

std::unique_ptr<IRCompileLayer::IRCompiler> make_compiler() {
    ObjectCache *given = is_set("cache", "before") ? &cache : nullptr;
    if (is_set("compiler", "simple"))
        return std::make_unique<TMOwningSimpleCompiler>(
            require(host_machine().createTargetMachine()), given);
    if (is_set("compiler", "own"))
        return std::make_unique<OwnCompiler>(host_machine(), given);
    return std::make_unique<ConcurrentIRCompiler>(host_machine(), given);
}

void set_cache_late(IRCompileLayer &layer) {
    if (!is_set("cache", "after"))
        return;
    if (is_set("compiler", "simple"))
        static_cast<SimpleCompiler &>(layer.getCompiler()).setObjectCache(&cache);
    else
        static_cast<ConcurrentIRCompiler &>(layer.getCompiler()).setObjectCache(&cache);
}

// Only the ELF file, as a transform that writes it anew would give.
Expected<std::unique_ptr<MemoryBuffer>> rewrite(std::unique_ptr<MemoryBuffer> object) {
    const auto *header = reinterpret_cast<const ELF::Elf64_Ehdr *>(object->getBufferStart());
    size_t size = header->e_shoff + header->e_shnum * sizeof(ELF::Elf64_Shdr);
    return MemoryBuffer::getMemBufferCopy(object->getBuffer().take_front(size));
}

uint64_t handed_over; // the address that the host looked up for `pointer=NAME`

void run(uint64_t root) {
    printf("result %ld\n", reinterpret_cast<long (*)(uint64_t)>(root)(handed_over));
}

// The files take turns between two compile layers, which share the rest.
void run_custom_stack() {
    ExecutionSession execution(require(SelfExecutorProcessControl::Create()));
    JITDylib &dylib = execution.createBareJITDylib("main");
    DataLayout layout = require(host_machine().getDefaultDataLayoutForTarget());
    auto linker = make_linker(execution);
    ObjectTransformLayer transforming(execution, *linker);
    if (is_set("between", "rewriting"))
        transforming.setTransform(rewrite);
    OwnLayer own(*linker);
    ObjectLayer &top = is_set("between", "")      ? *linker
                       : is_set("between", "own") ? static_cast<ObjectLayer &>(own)
                                                  : transforming;
    IRCompileLayer layers[] = {{execution, top, make_compiler()},
                               {execution, top, make_compiler()}};
    for (IRCompileLayer &layer : layers) {
        attach(layer, is_set("given", "linker") ? *linker : top);
        set_cache_late(layer);
    }
    if (is_set("detach", "first"))
        check(llscope_detach(session, &layers[0]));
    for (size_t i = 0; i < files.size(); i++)
        require(layers[i % 2].add(dylib, parse(files[i], layout)));
    run(require(execution.lookup({&dylib}, "root")).getAddress().getValue());
    require(execution.endSession());
}

void run_lazily() {
    LLLazyJITBuilder builder;
    builder.setJITTargetMachineBuilder(host_machine())
        .setObjectLinkingLayerCreator(
            [](ExecutionSession &execution, const auto &...) { return make_linker(execution); })
        .setNumCompileThreads(number("threads"));
    auto jit = require(builder.create());
    if (is_set("partition", "module"))
        jit->setPartitionFunction([](const auto &) { return std::nullopt; });
    attach(*jit);
    for (const std::string &file : files)
        require(jit->addLazyIRModule(parse(file, jit->getDataLayout())));
    if (!is_set("pointer", ""))
        handed_over = require(jit->lookup(settings["pointer"])).getValue();
    run(require(jit->lookup("root")).getValue());
}

void run_in_mcjit() {
    LLVMContext context;
    std::unique_ptr<ExecutionEngine> engine(EngineBuilder(parse(files[0], context)).create());
    if (is_set("cache", "before"))
        engine->setObjectCache(&cache);
    attach(*engine);
    if (is_set("cache", "after"))
        engine->setObjectCache(&cache);
    if (is_set("detach", "first"))
        check(llscope_detach(session, engine.get()));
    engine->InstallLazyFunctionCreator([](const std::string &) { return nullptr; });
    for (size_t i = 1; i < files.size(); i++)
        engine->addModule(parse(files[i], context));
    engine->finalizeObject();
    run(engine->getFunctionAddress("root"));
}

void start_session() {
    llscope_session_options options = {};
    options.size = sizeof options;
    options.collect = number("collect");
    options.trace = number("trace");
    check(llscope_session_create(&options, &session));
}

void save_profile() {
    llscope_profile *profile = nullptr;
    check(llscope_session_profile(session, &profile));
    check(llscope_profile_save(profile, "llscope.db"));
    llscope_profile_close(profile);
    llscope_session_destroy(session);
}

void print_frame(void *, const llscope_trace_frame *frame) {
    if (!frame->library)
        printf(" %s%s", frame->name ? frame->name : "?", frame->note ? "!" : "");
}

} // namespace

// A frame with a note has an exclamation mark.
extern "C" __attribute__((visibility("default"))) void show() {
    uint64_t words[64];
    size_t count = llscope_backtrace_capture(nullptr, words, std::size(words));
    printf("trace");
    check(llscope_backtrace_frames(session, words, count, print_frame, nullptr));
    puts("");
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        auto [name, value] = StringRef(argv[i]).split('=');
        if (value.empty())
            files.emplace_back(name);
        else
            settings[name.str()] = value;
    }
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    if (number("collect"))
        start_session();
    // With `fork`, the JIT is in a child, and its results reach this process through records.
    pid_t child = 0;
    if (is_set("fork", "1"))
        check(llscope_session_fork(session, &child));
    int status = 0;
    if (child) {
        waitpid(child, &status, 0);
        check(llscope_session_child_ended(session, status));
    } else {
        StringRef kind = argv[1];
        (kind == "mcjit" ? run_in_mcjit : kind == "lazy" ? run_lazily : run_custom_stack)();
    }
    if (session && (child || !is_set("fork", "1")))
        save_profile();
    return status != 0;
}
