// How much stack does this function need?
#include "plain_jit.h"

static const char ir[] = "declare i64 @labs(i64)\n"
                         "define i64 @leaf(i64 %n) {\n"
                         "  %buffer = alloca [1000 x i64]\n"
                         "  store volatile i64 %n, ptr %buffer\n"
                         "  %size = call i64 @labs(i64 %n)\n"
                         "  ret i64 %size\n"
                         "}\n"
                         "define i64 @entry(i64 %n) {\n"
                         "  %size = call i64 @leaf(i64 %n)\n"
                         "  ret i64 %size\n"
                         "}\n";

// A nonzero result refuses the function, before it can run.
static int check_frame(void *user, const llscope_frame *frame) {
    (void)user;
    printf("%s has a frame of %" PRIu64 " bytes\n", frame->symbol, frame->frame_bytes);
    return frame->frame_bytes > 65536;
}

int main(void) {
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session *session = NULL;
    check(llscope_session_create(NULL, &session));
    check(llscope_session_on_frame(session, check_frame, NULL));
    check(llscope_attach_lljit(session, jit));

    add_ir(jit, ir);
    find(jit, "entry");

    // llscope does not see labs, so there is no bound until the host vouches for it.
    llscope_profile *profile = NULL;
    llscope_assumptions *assumptions = NULL;
    llscope_stack_info info = {.size = sizeof info};
    check(llscope_session_profile(session, &profile));
    check(llscope_assumptions_create(&assumptions));
    check(llscope_assumptions_add_external(assumptions, "labs", 64));
    check(llscope_profile_assume(profile, assumptions));
    check(llscope_profile_stack(profile, "entry", &info));
    printf("entry needs at most %" PRIu64 " bytes\n", info.worst_bytes);

    llscope_assumptions_destroy(assumptions);
    llscope_profile_close(profile);
    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
