// Compiles with one way of timing passes, and prints a line with the CPU seconds.
//
//   timed MODE optimize BITCODE  runs default<O2>, and then prints the bitcode
//   timed MODE generate BITCODE  generates code, and then prints the object
//   timed MODE stream COUNT      JIT-compiles tiny modules as they are
//   timed MODE stream-O2 COUNT   the same, after default<O2>
//
// MODE is none, llscope, time-passes or time-trace, and each hands over its results. A JIT can also
// have frames and backtraces too: `attached` forgets removed code, and `keeping` does not.
#include "llscope/llscope.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm/Config/llvm-config.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The time trace has no C API. An llvm::Error is returned through memory, as this struct is.
struct string_ref {
    const char *bytes;
    size_t length;
};
struct llvm_error {
    void *payload, *unused[2];
};
void trace_start(unsigned granularity, struct string_ref process,
                 bool verbose) __asm__("_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefEb");
struct llvm_error trace_write(struct string_ref path, struct string_ref fallback) __asm__(
    "_ZN4llvm22timeTraceProfilerWriteENS_9StringRefES0_");
void trace_stop(void) __asm__("_ZN4llvm24timeTraceProfilerCleanupEv");

static llscope_timer *timer;
static bool traces, attaches, keeps;
static uint64_t rows_seen;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void see(void *user, const llscope_pass_times *times) {
    (void)user;
    rows_seen += times->pass_count;
}

static void begin(void) {
    if (traces)
        trace_start(0, (struct string_ref){"timed", 5}, false);
}

static void end(void) {
    struct string_ref nowhere = {"/dev/null", 9};
    if (traces) {
        require(!trace_write(nowhere, nowhere).payload, "write the trace");
        trace_stop();
    }
    llscope_pass_times *times = NULL;
    if (timer) {
        require(!llscope_timer_read(timer, &times) && !llscope_timer_reset(timer), "read times");
        see(NULL, times);
    }
    llscope_pass_times_destroy(times);
}

static void optimize(LLVMModuleRef module, LLVMTargetMachineRef machine) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    require(!llscope_run_passes(timer, module, "default<O2>", machine, options), "optimise");
    LLVMDisposePassBuilderOptions(options);
}

static void compile_file(const char *path, LLVMTargetMachineRef machine, bool generates) {
    LLVMMemoryBufferRef buffer = NULL;
    LLVMModuleRef module = NULL;
    char *message = NULL;
    require(!LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message) &&
                !LLVMParseBitcodeInContext2(LLVMContextCreate(), buffer, &module),
            "read the bitcode");
    double start = cpu_seconds();
    begin();
    if (generates)
        require(!llscope_emit_to_memory_buffer(timer, machine, module, LLVMObjectFile, &message,
                                               &buffer),
                "generate code");
    else
        optimize(module, machine);
    end();
    printf("%f\n", cpu_seconds() - start);
    buffer = generates ? buffer : LLVMWriteBitcodeToMemoryBuffer(module);
    fwrite(LLVMGetBufferStart(buffer), 1, LLVMGetBufferSize(buffer), stdout);
}

// int f(int x) { return x * x + number; }
static LLVMModuleRef tiny_module(LLVMContextRef context, unsigned number) {
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("tiny", context);
    LLVMTypeRef integer = LLVMInt32TypeInContext(context);
    LLVMValueRef function = LLVMAddFunction(module, "f", LLVMFunctionType(integer, &integer, 1, 0));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMValueRef x = LLVMGetParam(function, 0);
    LLVMBuildRet(builder, LLVMBuildAdd(builder, LLVMBuildMul(builder, x, x, ""),
                                       LLVMConstInt(integer, number, 0), ""));
    LLVMDisposeBuilder(builder);
    return module;
}

// `machine` is NULL when the module is not optimised.
static void run_tiny_module(LLVMOrcLLJITRef jit, LLVMTargetMachineRef machine, unsigned number) {
#if LLVM_VERSION_MAJOR >= 21
    LLVMContextRef context = LLVMContextCreate();
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#else
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContext();
    LLVMContextRef context = LLVMOrcThreadSafeContextGetContext(shared);
#endif
    LLVMModuleRef module = tiny_module(context, number);
    begin();
    if (machine)
        optimize(module, machine);
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    LLVMOrcExecutorAddress address = 0;
    require(!LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, tracker,
                                               LLVMOrcCreateNewThreadSafeModule(module, shared)) &&
                !LLVMOrcLLJITLookup(jit, &address, "f"),
            "compile");
    end();
    require(((unsigned (*)(unsigned))address)(3) == 9 + number, "get the right result");
    require(!LLVMOrcResourceTrackerRemove(tracker), "remove the module");
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcDisposeThreadSafeContext(shared);
}

static void compile_stream(unsigned count, LLVMTargetMachineRef machine) {
    LLVMOrcLLJITRef jit = NULL;
    require(!LLVMOrcCreateLLJIT(&jit, NULL), "make a JIT");
    llscope_session *session = NULL;
    llscope_session_options options = {sizeof options, attaches ? 0 : LLSCOPE_COLLECT_PASSES,
                                       .forget_removed = !keeps};
    require(!(timer || attaches) || (!llscope_session_create(&options, &session) &&
                                     !llscope_session_on_pass_times(session, see, NULL) &&
                                     !llscope_attach_lljit(session, jit)),
            "attach");
    double start = cpu_seconds();
    for (unsigned i = 1; i <= count; i++)
        run_tiny_module(jit, machine, i);
    printf("%f\n", cpu_seconds() - start);
    require(!LLVMOrcDisposeLLJIT(jit), "dispose of the JIT");
    llscope_session_destroy(session);
}

int main(int argc, char **argv) {
    require(argc == 4, "run without MODE, a job and its input");
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    keeps = strcmp(argv[1], "keeping") == 0;
    attaches = keeps || strcmp(argv[1], "attached") == 0;
    traces = strcmp(argv[1], "time-trace") == 0;
    if (strcmp(argv[1], "llscope") == 0)
        require(!llscope_timer_create(NULL, &timer), "make a timer");
    if (strcmp(argv[1], "time-passes") == 0)
        LLVMParseCommandLineOptions(
            3, (const char *[]){"timed", "-time-passes", "-info-output-file=/dev/null"}, NULL);
    char *triple = LLVMGetDefaultTargetTriple();
    LLVMTargetRef target = NULL;
    require(!LLVMGetTargetFromTriple(triple, &target, NULL), "find the target");
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, "x86-64", "", LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    bool generates = strcmp(argv[2], "generate") == 0;
    if (generates || strcmp(argv[2], "optimize") == 0)
        compile_file(argv[3], machine, generates);
    else
        compile_stream((unsigned)strtoul(argv[3], NULL, 10),
                       strcmp(argv[2], "stream-O2") == 0 ? machine : NULL);
    require(!(timer || attaches) || rows_seen, "see any times");
    return 0;
}
