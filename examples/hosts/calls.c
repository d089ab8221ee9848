// Who really called whom, and where did the indirect call go?
#include "plain_jit.h"

static const char ir[] = "define i64 @halve(i64 %n) {\n"
                         "  %half = lshr i64 %n, 1\n"
                         "  ret i64 %half\n"
                         "}\n"
                         "define i64 @triple(i64 %n) {\n"
                         "  %thrice = mul i64 %n, 3\n"
                         "  %next = add i64 %thrice, 1\n"
                         "  ret i64 %next\n"
                         "}\n"
                         "define i64 @step(i64 %n) {\n"
                         "  %odd = trunc i64 %n to i1\n"
                         "  %rule = select i1 %odd, ptr @triple, ptr @halve\n"
                         "  %next = call i64 %rule(i64 %n)\n"
                         "  ret i64 %next\n"
                         "}\n";

static void print_edge(void *user, const llscope_edge *edge, uint64_t count) {
    (void)user;
    printf("%s called %s %" PRIu64 " times%s\n", edge->site ? edge->site->symbol : "the host",
           edge->callee ? edge->callee : "unnamed code", count,
           edge->indirect ? ", indirectly" : "");
}

int main(void) {
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session_options options = {.size = sizeof options, .collect = LLSCOPE_COLLECT_CALLS};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, jit));

    add_ir(jit, ir);
    jit_function *step = find(jit, "step");
    for (int64_t n = 27; n != 1;)
        n = step(n);
    check(llscope_session_counts(session, print_edge, NULL));

    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
