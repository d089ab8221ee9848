// A JIT for the language of compiler.h, with all five answers. Usage: calculator FILE NUMBER
#include "../plain_jit.h"
#include "compiler.h"

#include <setjmp.h>

static jmp_buf recovery;
static uint64_t trace[256];
static size_t trace_words;

static void on_fault(void) {
    trace_words = llscope_backtrace_capture(NULL, trace, sizeof trace / sizeof *trace);
    longjmp(recovery, 1);
}

// The language's users want to see their own functions, and not the host's.
static void print_frame(void *user, const llscope_trace_frame *frame) {
    (void)user;
    if (frame->kind != LLSCOPE_FRAME_GAP && !frame->library && frame->file)
        printf("  in %s at %s:%u:%u\n", frame->name, frame->file, frame->line, frame->column);
}

static char *read_file(const char *path) {
    char *text = NULL;
    size_t room = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &room, '\0', file) < 0)
        fail("the file is missing or empty");
    fclose(file);
    return text;
}

// The front end and the optimiser run outside the JIT, so they have a timer of their own.
static void add_program(LLVMOrcLLJITRef jit, llscope_session *session, const char *path) {
    llscope_timer *timer = NULL;
    check(llscope_timer_create(NULL, &timer));
    char *source = read_file(path);
    struct context context = create_context();

    check(llscope_timer_begin_span(timer, "parse", NULL));
    LLVMModuleRef module = compile(context.llvm, path, source, on_fault);
    check(llscope_timer_end_span(timer));

    check(llscope_keep_exact_frames(module));
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit));
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    check_llvm(llscope_run_passes(timer, module, "default<O2>", NULL, options));
    add_module(jit, context, module);

    llscope_pass_times *times = NULL;
    check(llscope_timer_read(timer, &times));
    check(llscope_session_add_pass_times(session, times));
    llscope_pass_times_destroy(times);
    LLVMDisposePassBuilderOptions(options);
    llscope_timer_destroy(timer);
    free(source);
}

static void run(llscope_session *session, jit_function *function, int64_t argument) {
    if (setjmp(recovery)) {
        puts("error: a divisor must be positive");
        check(llscope_backtrace_frames(session, trace, trace_words, print_frame, NULL));
        return;
    }
    printf("%" PRId64 "\n", function(argument));
}

int main(int argc, char **argv) {
    if (argc != 3)
        fail("usage: calculator FILE NUMBER");
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session_options options = {
        .size = sizeof options,
        .collect = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS |
                   LLSCOPE_COLLECT_MEMORY | LLSCOPE_COLLECT_BACKTRACES | LLSCOPE_COLLECT_PASSES,
        .exact_frames = 1};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, jit));

    add_program(jit, session, argv[1]);
    run(session, find(jit, "main"), strtoll(argv[2], NULL, 10));

    llscope_profile *profile = NULL;
    check(llscope_session_profile(session, &profile));
    check(llscope_profile_print(profile, LLSCOPE_VIEW_SUMMARY, NULL, stderr));
    check(llscope_profile_save(profile, "llscope.db"));
    llscope_profile_close(profile);
    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
