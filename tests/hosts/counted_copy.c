// Runs main(1000) of the first argument's IR, and prints the second's with those counts.
#include "../../examples/hosts/plain_jit.h"

int main(int argc, char **argv) {
    if (argc != 3)
        fail("expected the IR of two modules");
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session_options options = {.size = sizeof options,
                                       .collect = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, jit));
    add_ir(jit, argv[1]);
    find(jit, "main")(1000);

    struct context context = create_context();
    LLVMModuleRef copy = parse_ir(context, argv[2]);
    llscope_applied_counts applied = {.size = sizeof applied};
    check(llscope_session_apply_counts(session, copy, &applied));
    fprintf(stderr, "%u counted, %u different, %u unseen\n", applied.counted, applied.different,
            applied.unseen);
    char *text = LLVMPrintModuleToString(copy);
    fputs(text, stdout);
    LLVMDisposeMessage(text);
    LLVMOrcDisposeThreadSafeContext(context.owner);
    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
