// What is the true stack trace, through JIT code that has no frame pointers?
#include "plain_jit.h"

static const char ir[] = "define i64 @inner(ptr %host) nounwind {\n"
                         "  %result = tail call i64 %host()\n"
                         "  ret i64 %result\n"
                         "}\n"
                         "define i64 @outer(ptr %host) nounwind {\n"
                         "  %result = tail call i64 @inner(ptr %host)\n"
                         "  ret i64 %result\n"
                         "}\n";

static uint64_t trace[64];
static size_t trace_words;

// This would work in a signal handler too.
static int64_t capture(void) {
    trace_words = llscope_backtrace_capture(NULL, trace, sizeof trace / sizeof *trace);
    return 0;
}

int main(void) {
    LLVMOrcLLJITRef jit = create_jit();
    // Without debug info, nothing could bring back the frames of tail calls.
    llscope_session_options options = {.size = sizeof options, .exact_frames = 1};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, jit));

    add_ir(jit, ir);
    find(jit, "outer")((int64_t)capture);
    check(llscope_backtrace_print(session, trace, trace_words, stdout));

    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
