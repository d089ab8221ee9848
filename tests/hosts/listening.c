// Optimises the IR on standard input with LLVM's own call, runs its main, and saves the profile.
#include "../../examples/hosts/plain_jit.h"

int main(void) {
    char *ir = NULL;
    if (getdelim(&ir, &(size_t){0}, '\0', stdin) < 0)
        fail("there is no IR");
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session_options options = {.size = sizeof options, .collect = LLSCOPE_COLLECT_BLOCKS};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, jit));

    struct context context = create_context();
    LLVMModuleRef module = parse_ir(context, ir);
    free(ir);
    llscope_listener *listener = NULL;
    check(llscope_remarks_begin(module, &listener));
    LLVMPassBuilderOptionsRef tuning = LLVMCreatePassBuilderOptions();
    check_llvm(LLVMRunPasses(module, "default<O2>", NULL, tuning));
    LLVMDisposePassBuilderOptions(tuning);
    check(llscope_remarks_end(listener));
    add_module(jit, context, module);
    find(jit, "main")(1);

    llscope_profile *profile = NULL;
    check(llscope_session_profile(session, &profile));
    check(llscope_profile_save(profile, "llscope.db"));
    llscope_profile_close(profile);
    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
