// Compiles each function on another thread when it is first called, prints the JIT frames of a
// trace, and saves the profile.
#include <llscope/llscope.h>
#include <llscope/orc.hpp>

#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/SourceMgr.h>

#include <thread>

namespace {

constexpr const char *program = R"(
    define void @leaf(ptr %host) { call void %host()
                                   ret void }
    define void @middle(ptr %host) { call void @leaf(ptr %host)
                                     ret void }
    define void @root(ptr %host) { call void @middle(ptr %host)
                                   ret void }
    define void @never_called() { ret void })";

thread_local uint64_t words[64];
thread_local size_t count;

void capture() {
    count = llscope_backtrace_capture(nullptr, words, std::size(words));
}

void print_name(void *, const llscope_trace_frame *frame) {
    if (!frame->library)
        puts(frame->name ? frame->name : "?");
}

} // namespace

int main() {
    llscope_session_options options = {};
    options.size = sizeof options;
    options.collect = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BACKTRACES |
                      LLSCOPE_COLLECT_CALLS;
    llscope_session *session = nullptr;
    if (llscope_session_create(&options, &session))
        return 1;
    auto jit = llvm::cantFail(llvm::orc::LLLazyJITBuilder().setNumCompileThreads(2).create());
    if (llscope::attach(session, *jit))
        return 1;
    auto context = std::make_unique<llvm::LLVMContext>();
    llvm::SMDiagnostic problem;
    auto module = llvm::parseAssemblyString(program, problem, *context);
    llvm::cantFail(jit->addLazyIRModule({std::move(module), std::move(context)}));
    auto *root = llvm::cantFail(jit->lookup("root")).toPtr<void (*)(void (*)())>();
    std::thread threads[] = {std::thread(root, capture), std::thread(root, capture),
                             std::thread(root, capture)};
    root(capture);
    for (std::thread &thread : threads)
        thread.join();
    llscope_profile *profile = nullptr;
    if (llscope_backtrace_frames(session, words, count, print_name, nullptr) ||
        llscope_session_profile(session, &profile) || llscope_profile_save(profile, "llscope.db"))
        return 1;
    llscope_profile_close(profile);
    jit.reset();
    llscope_session_destroy(session);
}
