// Runs a whole program in an LLJIT, so that the tests of `llscope run` cover JIT code too.
//
//     jit_run [NAME=VALUE | -CLANG-OPTION | FILE]... -- ARG...
#include <llscope/llscope.h>

#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Constants.h>

#include <dlfcn.h>
#include <sys/wait.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

using namespace llvm::orc;

namespace {

const int cannot_run = 125;

struct Request {
    std::multimap<std::string, const char *> settings;
    std::vector<const char *> clang_arguments, files;
    char **arguments = nullptr;

    const char *text(const char *name) const {
        auto found = settings.find(name);
        return found == settings.end() ? nullptr : found->second;
    }

    uint32_t number(const char *name) const {
        return text(name) ? static_cast<uint32_t>(strtoul(text(name), nullptr, 10)) : 0;
    }
};

[[noreturn]] void fail(const char *message) {
    fprintf(stderr, "jit_run: %s\n", message);
    _exit(cannot_run);
}

void check(llscope_error *error) {
    if (error)
        fail(llscope_error_message(error));
}

void check(llvm::Error error) {
    if (error)
        fail(toString(std::move(error)).c_str());
}

template <class T> T check(llvm::Expected<T> value) {
    check(value.takeError());
    return std::move(*value);
}

Request parse(char **words) {
    Request request;
    for (; strcmp(*words, "--") != 0; words++) {
        const char *word = *words;
        const char *sign = strchr(word, '=');
        if (*word == '-')
            request.clang_arguments.push_back(word);
        else if (sign)
            request.settings.emplace(std::string(word, sign), sign + 1);
        else
            request.files.push_back(word);
    }
    request.arguments = words; // "--" stands for the program's name
    return request;
}

llscope_session *create_session(const Request &request) {
    llscope_session_options options = {sizeof options};
    options.collect = request.number("collect");
    options.trace = request.number("trace");
    options.line_bytes = request.number("line-bytes");
    options.sample_lines = request.number("sample-lines");
    options.sample_rate = request.number("sample-rate");
    options.trace_limit = request.number("trace-limit");
    options.keep_wrappers = request.number("keep-wrappers");
    options.exact_frames = request.number("exact-frames");
    options.expose = request.number("expose");
    options.simulate = request.text("simulate");
    options.profile_path = request.text("output");
    llscope_session *session = nullptr;
    check(llscope_session_create(&options, &session));
    for (const auto &[name, value] : request.settings) {
        if (name == "allocator")
            check(llscope_session_add_allocator(session, value));
        if (name == "entry")
            check(llscope_session_add_entry(session, value));
    }
    return session;
}

// A library of its own keeps LLJIT's versions of atexit and the like out of the program's profile.
JITDylib &create_library(LLJIT &jit) {
    JITDylib &library = jit.getExecutionSession().createBareJITDylib("program");
    library.addGenerator(check(DynamicLibrarySearchGenerator::GetForCurrentProcess('\0')));
    // The C library leaves these to each program's static part.
    SymbolMap symbols;
    auto define = [&](const char *name, auto *function) {
        symbols[jit.mangleAndIntern(name)] = {ExecutorAddr::fromPtr(function),
                                              llvm::JITSymbolFlags::Exported};
    };
    define("atexit", &atexit);
    define("pthread_atfork", &pthread_atfork);
    check(library.define(absoluteSymbols(symbols)));
    return library;
}

// They are looked up before the process is watched, or the JIT's own allocations would be recorded.
struct Initializers {
    std::multimap<unsigned, std::string> names; // by priority
    std::vector<void (*)()> functions;

    void add(llvm::iterator_range<CtorDtorIterator> list) {
        for (auto entry : list) {
            entry.Func->setLinkage(llvm::GlobalValue::ExternalLinkage);
            names.emplace(entry.Priority, entry.Func->getName());
        }
    }

    void look_up(LLJIT &jit, JITDylib &library) {
        for (const auto &[priority, name] : names)
            functions.push_back(check(jit.lookup(library, name)).toPtr<void (*)()>());
    }
};

void prepare(llvm::Module &module, Initializers &constructors, Initializers &destructors) {
    constructors.add(getConstructors(module));
    destructors.add(getDestructors(module));
    for (const char *name : {"llvm.global_ctors", "llvm.global_dtors"})
        if (auto *list = module.getNamedGlobal(name))
            list->eraseFromParent();
    if (auto *handle = module.getNamedGlobal("__dso_handle")) {
        handle->setInitializer(llvm::Constant::getNullValue(handle->getValueType()));
        handle->setLinkage(llvm::GlobalValue::PrivateLinkage);
    }
}

[[noreturn]] void run(llscope_session *session, const Request &request) {
    for (const auto &[name, value] : request.settings)
        if (name == "library" && !dlopen(value, RTLD_NOW | RTLD_GLOBAL))
            fail(dlerror());
    llscope_compile_options options = {sizeof options};
    options.level = request.text("level");
    options.pipeline = request.text("passes");
    options.clang_arguments = request.clang_arguments.data();
    options.clang_argument_count = request.clang_arguments.size();
    std::vector<LLVMOrcThreadSafeModuleRef> modules(request.files.size());
    check(llscope_compile_files(session, &options, request.files.data(), modules.size(),
                                modules.data()));
    LLJIT *jit = check(LLJITBuilder().create()).release();
    check(llscope_attach_lljit(session, reinterpret_cast<LLVMOrcLLJITRef>(jit)));
    JITDylib &library = create_library(*jit);
    Initializers constructors, destructors;
    for (auto *handle : modules) {
        auto &module = *reinterpret_cast<ThreadSafeModule *>(handle);
        module.withModuleDo(
            [&](llvm::Module &inside) { prepare(inside, constructors, destructors); });
        check(jit->addIRModule(library, std::move(module)));
    }
    auto entry = check(jit->lookup(library, "main")).toPtr<llscope_main>();
    constructors.look_up(*jit, library);
    destructors.look_up(*jit, library);
    check(llscope_watch_process(session));
    for (auto *destructor : destructors.functions)
        atexit(destructor);
    for (auto *constructor : constructors.functions)
        constructor();
    int count = 0;
    while (request.arguments[count])
        count++;
    int status = 0;
    check(llscope_call_main(session, entry, count, request.arguments, &status));
    exit(status);
}

} // namespace

int main(int, char **argv) {
    Request request = parse(argv + 1);
    llscope_session *session = create_session(request);
    pid_t child = 0;
    check(llscope_session_fork(session, &child));
    if (!child)
        run(session, request);
    int status = 0;
    waitpid(child, &status, 0);
    check(llscope_session_child_ended(session, status));
    llscope_profile *profile = nullptr;
    check(llscope_session_profile(session, &profile));
    check(llscope_profile_save(profile, request.text("output")));
    if (!request.text("quiet"))
        check(llscope_profile_print(profile, LLSCOPE_VIEW_SUMMARY, nullptr, stderr));
    llscope_profile_close(profile);
    llscope_session_destroy(session);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
