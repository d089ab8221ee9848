// Which passes took the compile time?
#include "plain_jit.h"

static const char ir[] = "define i64 @twice(i64 %n) {\n"
                         "  %slot = alloca i64\n"
                         "  store i64 %n, ptr %slot\n"
                         "  %same = load i64, ptr %slot\n"
                         "  %sum = add i64 %same, %n\n"
                         "  ret i64 %sum\n"
                         "}\n";

static void print_slowest(void *what, const llscope_pass_times *times) {
    const llscope_pass_time *slowest = NULL;
    for (size_t i = 0; i < times->pass_count; i++)
        if (!slowest || times->passes[i]->self_ns > slowest->self_ns)
            slowest = times->passes[i];
    if (slowest)
        printf("%s took %" PRIu64 " ns, and %s %" PRIu64 " of them\n", (const char *)what,
               times->wall_ns, slowest->pass, slowest->self_ns);
}

static void optimize(LLVMModuleRef module) {
    llscope_timer *timer = NULL;
    llscope_pass_times *times = NULL;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    check(llscope_timer_create(NULL, &timer));
    check_llvm(llscope_run_passes(timer, module, "default<O2>", NULL, options));
    check(llscope_timer_read(timer, &times));
    print_slowest("optimising", times);
    llscope_pass_times_destroy(times);
    llscope_timer_destroy(timer);
    LLVMDisposePassBuilderOptions(options);
}

int main(void) {
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session *session = NULL;
    check(llscope_session_create(NULL, &session));
    check(llscope_session_on_pass_times(session, print_slowest, "generating code"));
    check(llscope_attach_lljit(session, jit));

    struct context context = create_context();
    LLVMModuleRef module = parse_ir(context, ir);
    optimize(module);
    add_module(jit, context, module);
    find(jit, "twice");

    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
