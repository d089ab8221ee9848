// The public API, as a JIT host uses it.
#include "check.h"
#include "this_processor.h"

#include "base/text.h"
#include "bridge/ir.h"
#include "llscope/llscope.h"

#include <llvm-c/Core.h>

static const char program[] = "define i32 @leaf(i32 %n) {\n"
                              "  %a = alloca [2000 x i8]\n"
                              "  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 2000, i1 1)\n"
                              "  ret i32 %n\n"
                              "}\n"
                              "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n"
                              "define i32 @root(i32 %n) {\n"
                              "  %a = call i32 @leaf(i32 %n)\n"
                              "  %b = call i32 @leaf(i32 %a)\n"
                              "  %c = add i32 %a, %b\n"
                              "  ret i32 %c\n"
                              "}\n";

struct host {
    llscope_session *session;
    LLVMOrcLLJITRef jit;
    uint64_t limit, leaf_bytes;
};

static int check_frame(void *user, const llscope_frame *frame) {
    struct host *host = user;
    if (equal(frame->symbol, "leaf"))
        host->leaf_bytes = frame->frame_bytes;
    return frame->frame_bytes > host->limit;
}

static void ignore_error(void *user, LLVMErrorRef error) {
    (void)user;
    LLVMConsumeError(error);
}

static void start(struct host *host, uint32_t collect) {
    llscope_session_options options = {sizeof options, collect};
    OK(llscope_session_create(&options, &host->session));
    OK(llscope_session_on_frame(host->session, check_frame, host));
    CHECK(!LLVMOrcCreateLLJIT(&host->jit, NULL));
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(host->jit),
                                            ignore_error, NULL);
    OK(llscope_attach_lljit(host->session, host->jit));
    char *message = NULL;
    LLVMModuleRef module = bridge_parse_ir(
        LLVMContextCreate(), (struct slice){program, strlen(program)}, "program", &message);
    CHECK(module && !LLVMOrcLLJITAddLLVMIRModule(host->jit, LLVMOrcLLJITGetMainJITDylib(host->jit),
                                                 bridge_thread_safe_module(module)));
}

static uint64_t look_up(const struct host *host, const char *symbol) {
    uint64_t address = 0;
    LLVMErrorRef error = LLVMOrcLLJITLookup(host->jit, &address, symbol);
    if (error)
        LLVMConsumeError(error);
    return address;
}

static void stop(const struct host *host) {
    CHECK(!LLVMOrcDisposeLLJIT(host->jit));
    llscope_session_destroy(host->session);
}

TEST(a_host_asks_by_name_and_address) {
    struct host host = {.limit = UINT64_MAX};
    start(&host, 0);
    uint64_t root = look_up(&host, "root");
    assert_in_range(host.leaf_bytes, 2008, 2032);
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(host.session, &profile));
    stop(&host);

    llscope_stack_info leaf = {sizeof leaf};
    llscope_stack_info info = {sizeof info};
    OK(llscope_profile_stack(profile, "leaf", &leaf));
    OK(llscope_profile_stack_at(profile, root + 1, &info));
    CHECK(leaf.frame_bytes == host.leaf_bytes && !leaf.instrumented);
    CHECK(info.worst_bytes == LLSCOPE_UNKNOWN_BYTES && info.gaps == LLSCOPE_GAP_EXTERNAL);
    assert_int_equal(info.known_bytes, info.frame_bytes + leaf.frame_bytes);

    llscope_assumptions *assumptions = NULL;
    OK(llscope_assumptions_create(&assumptions));
    OK(llscope_assumptions_add_external(assumptions, "memset", 100));
    OK(llscope_profile_assume(profile, assumptions));
    OK(llscope_profile_stack(profile, "root", &info));
    assert_int_equal(info.worst_bytes, info.frame_bytes + leaf.frame_bytes + 100);
    CHECK(!info.gaps && info.assumptions == 1);
    llscope_stack_budget budget = {sizeof budget, LLSCOPE_UNKNOWN_BYTES, info.worst_bytes - 1};
    uint64_t failures = 0;
    OK(llscope_profile_check_stack(profile, &budget, NULL, &failures));
    assert_int_equal(failures, 1);

    fails_with(llscope_profile_stack(profile, "absent", &info), LLSCOPE_ERROR_NOT_FOUND);
    fails_with(llscope_profile_stack_at(profile, 16, &info), LLSCOPE_ERROR_NOT_FOUND);
    llscope_assumptions_destroy(assumptions);
    llscope_profile_close(profile);
}

TEST(a_refused_function_never_runs) {
    struct host host = {.limit = 1000};
    start(&host, 0);
    assert_int_equal(look_up(&host, "root"), 0);
    CHECK(host.leaf_bytes > 2000);
    stop(&host);
}

static void check_view(llscope_profile *profile, llscope_view view, bool json, const char *words) {
    SCOPED_FREE char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    llscope_view_options options = {sizeof options, .json = json, .width = 60};
    OK(llscope_profile_print(profile, view, &options, stream));
    CHECK(fclose(stream) == 0);
    if (!strstr(text, words))
        fail_msg("no '%s' in:\n%s", words, text);
}

// Twice, because a second session must start from nothing.
TEST(a_host_records_in_its_own_process) {
    for (int round = 0; round < 2; round++) {
        struct host host = {.limit = UINT64_MAX};
        start(&host, LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_CALLS |
                         LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY);
        int (*root)(int) = (int (*)(int))look_up(&host, "root");
        CHECK(root);
        for (int i = 0; i < 50000; i++)
            assert_int_equal(root(i), 2 * i);
        llscope_profile *profile = NULL;
        OK(llscope_session_profile(host.session, &profile));
        stop(&host);
        check_view(profile, LLSCOPE_VIEW_CALLS, false, "100,000  66.7%  leaf");
        check_view(profile, LLSCOPE_VIEW_MEMORY, true, "\"bytes_written\": 200000000,");
        check_view(profile, LLSCOPE_VIEW_STACK, true, "\"instrumented\": true");
        check_view(profile, LLSCOPE_VIEW_PASSES, true, PRINTER_PASS);
        check_view(profile, LLSCOPE_VIEW_SUMMARY, false, "root → leaf");
        llscope_profile_close(profile);
    }
}

TEST(wrong_arguments_are_errors) {
    llscope_session *session = NULL;
    struct {
        llscope_session_options known;
        uint64_t from_a_later_version;
    } options = {{sizeof options}, 1};
    fails_with(llscope_session_create(&options.known, &session), LLSCOPE_ERROR_UNSUPPORTED);
    fails_with(llscope_session_create(&(llscope_session_options){0}, &session),
               LLSCOPE_ERROR_ARGUMENT);
    fails_with(llscope_session_create(NULL, NULL), LLSCOPE_ERROR_ARGUMENT);
    llscope_session_options summing = {sizeof summing, LLSCOPE_COLLECT_CONTEXTS,
                                       .sum_removed = true};
    fails_with(llscope_session_create(&summing, &session), LLSCOPE_ERROR_ARGUMENT);
    CHECK(!session);
    options.from_a_later_version = 0;
    OK(llscope_session_create(&options.known, &session));
    fails_with(llscope_attach_lljit(session, NULL), LLSCOPE_ERROR_ARGUMENT);
    fails_with(llscope_watch_process(session), LLSCOPE_ERROR_ARGUMENT);
    fails_with(llscope_profile_print(NULL, LLSCOPE_VIEW_STACK, NULL, stdout),
               LLSCOPE_ERROR_ARGUMENT);
    llscope_session_destroy(session);
}

RUN_TESTS(cmocka_unit_test(a_host_asks_by_name_and_address),
          cmocka_unit_test(a_refused_function_never_runs),
          cmocka_unit_test(a_host_records_in_its_own_process),
          cmocka_unit_test(wrong_arguments_are_errors))
