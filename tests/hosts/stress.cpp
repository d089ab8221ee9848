// Prints how many traces it took, how many of those that it named went through JIT code, how many
// modules came and went, and how many traces had the wrong module's name.
#include <llscope/llscope.h>
#include <llscope/orc.hpp>

#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/SourceMgr.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <unistd.h>

namespace {

long wanted_traces;
constexpr size_t most_words = 64;

struct Kept {
    uint64_t words[most_words];
    size_t count;
    long module; // the one that its thread was running
};

llscope_session *session;
std::atomic<long> traces, through_jit, modules, wrong;
thread_local volatile long running = -1;
thread_local Kept kept;
thread_local volatile sig_atomic_t has_kept;

void on_timer(int, siginfo_t *, void *context) {
    uint64_t words[most_words];
    for (int i = 0; i < 3; i++)
        llscope_backtrace_capture(i ? context : nullptr, words, most_words);
    if (running >= 0 && !has_kept) {
        kept.count = llscope_backtrace_capture(nullptr, kept.words, most_words);
        kept.module = running;
        has_kept = 1;
    }
    traces += 3;
}

void repeat_under_timer(const std::function<void()> &work) {
    sigevent delivery = {};
    delivery.sigev_notify = SIGEV_THREAD_ID;
    delivery.sigev_signo = SIGRTMIN;
    delivery._sigev_un._tid = gettid();
    timer_t timer = {};
    const itimerspec period = {{0, 60000}, {0, 60000}};
    if (timer_create(CLOCK_MONOTONIC, &delivery, &timer) ||
        timer_settime(timer, 0, &period, nullptr))
        abort();
    while (traces < wanted_traces || through_jit <= 100)
        work();
    timer_delete(timer);
}

void allocate() {
    std::vector<std::string> strings;
    for (size_t length = 1; length < 3000; length += 37)
        strings.emplace_back(length, 'x');
}

[[noreturn]] void throw_deeply() {
    allocate();
    throw std::runtime_error("on purpose");
}

void call_and_catch(void (*function)(void (*)())) {
    try {
        function(throw_deeply);
    } catch (const std::runtime_error &) {
        return;
    }
    abort();
}

void check_name(void *, const llscope_trace_frame *frame) {
    if (frame->library || frame->kind == LLSCOPE_FRAME_GAP)
        return;
    through_jit++;
    wrong += !frame->name || frame->name != "f" + std::to_string(kept.module);
}

// Each trace is named only after the next module may have taken its code's place.
void churn(llvm::orc::LLJIT &jit) {
    long number = modules++;
    std::string name = "f" + std::to_string(number);
    auto context = std::make_unique<llvm::LLVMContext>();
    llvm::SMDiagnostic problem;
    auto module = llvm::parseAssemblyString(
        "define void @" + name + "(ptr %host) {\n %a = alloca [" + std::to_string(number % 9 * 40) +
            " x i8]\n call void %host(ptr %a)\n ret void\n}",
        problem, *context);
    auto tracker = jit.getMainJITDylib().createResourceTracker();
    llvm::cantFail(jit.addIRModule(tracker, {std::move(module), std::move(context)}));
    auto *function = llvm::cantFail(jit.lookup(name)).toPtr<void (*)(void (*)())>();
    if (has_kept && llscope_backtrace_frames(session, kept.words, kept.count, check_name, nullptr))
        abort();
    has_kept = 0;
    running = number;
    for (int i = 0; i < 20; i++)
        function(allocate);
    running = -1;
    call_and_catch(function);
    llvm::cantFail(tracker->remove());
}

} // namespace

int main(int, char **argv) {
    wanted_traces = std::strtol(argv[1], nullptr, 10);
    if (llscope_session_create(nullptr, &session) || llscope_backtrace_watch_throws())
        return 1;
    auto jit =
        llvm::cantFail(llvm::orc::LLJITBuilder().setSupportConcurrentCompilation(true).create());
    struct sigaction action = {};
    action.sa_sigaction = on_timer;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    if (llscope::attach(session, *jit) || sigaction(SIGRTMIN, &action, nullptr))
        return 1;
    std::thread threads[] = {
        std::thread(repeat_under_timer, allocate),
        std::thread(repeat_under_timer, [] { call_and_catch([](void (*host)()) { host(); }); }),
        std::thread(repeat_under_timer, [&] { churn(*jit); }),
        std::thread(repeat_under_timer, [&] { churn(*jit); }),
    };
    for (std::thread &thread : threads)
        thread.join();
    printf("%ld %ld %ld %ld\n", traces.load(), through_jit.load(), modules.load(), wrong.load());
    llscope_session_destroy(session);
}
