// A JIT with two tiers. The first counts, and the second optimises the hot functions with those
// counts. For comparison, it also optimises them without.
#include "plain_jit.h"

#include <time.h>

// An interpreter whose program mostly adds, and mostly calls the same function.
static const char ir[] = "@program = global [8 x i8] c\"\\00\\01\\00\\01\\00\\01\\01\\02\"\n"
                         "@natives = global [2 x ptr] [ptr @mix, ptr @reset]\n"
                         "define i64 @mix(i64 %value) {\n"
                         "  %mixed = xor i64 %value, 85\n"
                         "  ret i64 %mixed\n"
                         "}\n"
                         "define i64 @reset(i64 %value) {\n"
                         "  %rest = urem i64 %value, 1000003\n"
                         "  ret i64 %rest\n"
                         "}\n"
                         "define i64 @interpret(i64 %steps) {\n"
                         "entry:\n"
                         "  br label %fetch\n"
                         "fetch:\n"
                         "  %step = phi i64 [0, %entry], [%next_step, %next]\n"
                         "  %value = phi i64 [1, %entry], [%result, %next]\n"
                         "  %counter = and i64 %step, 7\n"
                         "  %place = getelementptr i8, ptr @program, i64 %counter\n"
                         "  %opcode = load i8, ptr %place\n"
                         "  switch i8 %opcode, label %shift [i8 0, label %add i8 1, label %call]\n"
                         "add:\n"
                         "  %sum = add i64 %value, %step\n"
                         "  br label %next\n"
                         "call:\n"
                         "  %phase = and i64 %step, 4095\n"
                         "  %is_due = icmp eq i64 %phase, 1\n"
                         "  %index = zext i1 %is_due to i64\n"
                         "  %slot = getelementptr ptr, ptr @natives, i64 %index\n"
                         "  %native = load ptr, ptr %slot\n"
                         "  %answer = call i64 %native(i64 %value)\n"
                         "  br label %next\n"
                         "shift:\n"
                         "  %shifted = lshr i64 %value, 1\n"
                         "  br label %next\n"
                         "next:\n"
                         "  %result = phi i64 [%sum, %add], [%answer, %call], [%shifted, %shift]\n"
                         "  %next_step = add i64 %step, 1\n"
                         "  %is_done = icmp eq i64 %next_step, %steps\n"
                         "  br i1 %is_done, label %done, label %fetch\n"
                         "done:\n"
                         "  ret i64 %result\n"
                         "}\n";

enum { HOT_COUNT = 100000 };

static int64_t steps = 100000000;

static void run(const char *title, LLVMOrcLLJITRef jit) {
    jit_function *interpret = find(jit, "interpret");
    clock_t start = clock();
    int64_t result = interpret(steps);
    printf("%s: %" PRId64 " in %.3f s\n", title, result,
           (double)(clock() - start) / CLOCKS_PER_SEC);
}

static void keep_if_hot(void *module, const llscope_block *block, uint64_t count) {
    if (count >= HOT_COUNT)
        LLVMSetLinkage(LLVMGetNamedFunction(module, block->place->symbol), LLVMExternalLinkage);
}

// The other functions stay in the first tier, and the second calls them there.
static void choose_hot_functions(llscope_session *session, LLVMModuleRef module,
                                 LLVMOrcLLJITRef first, LLVMOrcLLJITRef second) {
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        LLVMSetLinkage(f, LLVMAvailableExternallyLinkage);
    check(llscope_session_block_counts(session, keep_if_hot, module));
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        const char *symbol = LLVMGetValueName2(f, &(size_t){0});
        if (LLVMGetLinkage(f) == LLVMExternalLinkage)
            continue;
        LLVMOrcCSymbolMapPair cold = {LLVMOrcLLJITMangleAndIntern(second, symbol),
                                      {(LLVMOrcExecutorAddress)find(first, symbol), {0, 0}}};
        check_llvm(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(second),
                                         LLVMOrcAbsoluteSymbols(&cold, 1)));
    }
}

// The second JIT is not attached to the session, so its code has no probes.
static void run_second_tier(const char *title, llscope_session *session, LLVMOrcLLJITRef first,
                            int uses_counts) {
    LLVMOrcLLJITRef second = create_jit();
    struct context context = create_context();
    LLVMModuleRef copy = parse_ir(context, ir);
    if (uses_counts)
        check(llscope_session_apply_counts(session, copy, NULL));
    choose_hot_functions(session, copy, first, second);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetCallGraphProfile(options, 0); // JITLink cannot load its section
    check_llvm(LLVMRunPasses(copy, "pgo-icall-prom,default<O2>", NULL, options));
    LLVMDisposePassBuilderOptions(options);
    add_module(second, context, copy);
    run(title, second);
    check_llvm(LLVMOrcDisposeLLJIT(second));
}

int main(int argc, char **argv) {
    if (argc > 1 && (steps = strtoll(argv[1], NULL, 10)) < HOT_COUNT)
        fail("give at least 100000 steps, or nothing is hot");
    LLVMOrcLLJITRef first = create_jit();
    llscope_session_options options = {.size = sizeof options,
                                       .collect = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, first));

    add_ir(first, ir);
    run("first tier", first);
    run_second_tier("second tier, without counts", session, first, 0);
    run_second_tier("second tier, with counts", session, first, 1);

    check_llvm(LLVMOrcDisposeLLJIT(first));
    llscope_session_destroy(session);
}
