// A host that compiles a module for each query, as a database does.
//
//   serving MODE stream COUNT  runs and removes each module, and prints the CPU seconds
//   serving MODE grow COUNT    keeps that many loaded. For further ones it prints the microseconds
//                              of a compile, a first and a second question for a depth, and a
//                              removal
//
// MODE is none, or summing for a session that counts calls and sums the results of removed code.
#include "llscope/llscope.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MEASURED = 200 };

static const char runtime_ir[] = "define i64 @scale(i64 %n) {\n"
                                 "  %r = mul i64 %n, 3\n  ret i64 %r\n}\n";
static const char query_ir[] = "declare i64 @scale(i64)\n"
                               "define internal i64 @odd(i64 %%n) {\n  ret i64 1\n}\n"
                               "define internal i64 @even(i64 %%n) {\n  ret i64 0\n}\n"
                               "define i64 @%s(i64 %%n) {\n"
                               "  %%bit = trunc i64 %%n to i1\n"
                               "  %%test = select i1 %%bit, ptr @odd, ptr @even\n"
                               "  %%a = call i64 %%test(i64 %%n)\n"
                               "  %%b = call i64 @scale(i64 %%a)\n"
                               "  ret i64 %%b\n}\n";

static LLVMOrcLLJITRef jit;
static llscope_session *session;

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

static LLVMOrcResourceTrackerRef add(const char *ir) {
#if LLVM_VERSION_MAJOR >= 21
    LLVMContextRef context = LLVMContextCreate();
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#else
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContext();
    LLVMContextRef context = LLVMOrcThreadSafeContextGetContext(shared);
#endif
    LLVMModuleRef module = NULL;
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir, strlen(ir), "query");
    require(!LLVMParseIRInContext(context, text, &module, &(char *){NULL}), "parse");
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    require(!LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, tracker,
                                               LLVMOrcCreateNewThreadSafeModule(module, shared)),
            "add a module");
    LLVMOrcDisposeThreadSafeContext(shared);
    return tracker;
}

static LLVMOrcResourceTrackerRef run_query(const char *name, LLVMOrcExecutorAddress *address) {
    char ir[sizeof query_ir + 32];
    snprintf(ir, sizeof ir, query_ir, name);
    LLVMOrcResourceTrackerRef tracker = add(ir);
    require(!LLVMOrcLLJITLookup(jit, address, name), "compile");
    long (*query)(long) = (long (*)(long))*address;
    require(query(1) == 3 && query(2) == 0, "get the right result");
    return tracker;
}

static void drop(LLVMOrcResourceTrackerRef tracker) {
    require(!LLVMOrcResourceTrackerRemove(tracker), "remove a module");
    LLVMOrcReleaseResourceTracker(tracker);
}

static void add_calls(void *total, const llscope_edge *edge, uint64_t count) {
    (void)edge;
    *(uint64_t *)total += count;
}

static void stream(unsigned count) {
    double start = cpu_seconds();
    for (unsigned i = 0; i < count; i++)
        drop(run_query("query", &(LLVMOrcExecutorAddress){0}));
    printf("%f\n", cpu_seconds() - start);
    uint64_t calls = 0;
    require(!session ||
                (!llscope_session_counts(session, add_calls, &calls) && calls == 6UL * count),
            "find every call");
}

static double time_question(LLVMOrcExecutorAddress address) {
    llscope_depth depth = {sizeof depth};
    double start = cpu_seconds();
    require(!session || (!llscope_session_depth_at(session, address, &depth) && !depth.gaps),
            "get a bound");
    return cpu_seconds() - start;
}

// The newest module goes each time. To remove an older one, libgcc searches all later unwind
// tables.
static void grow(unsigned count) {
    double totals[4] = {0};
    for (unsigned i = 0; i <= count + MEASURED; i++) {
        char name[32];
        snprintf(name, sizeof name, "query%u", i);
        LLVMOrcExecutorAddress address = 0;
        double start = cpu_seconds();
        LLVMOrcResourceTrackerRef tracker = run_query(name, &address);
        if (i < count)
            continue;
        double times[] = {cpu_seconds() - start, time_question(address), time_question(address), 0};
        start = cpu_seconds();
        drop(tracker);
        times[3] = cpu_seconds() - start;
        // The first of each sets up what the others use.
        for (int which = 0; i > count && which < 4; which++)
            totals[which] += times[which] * 1e6 / MEASURED;
    }
    printf("%f %f %f %f\n", totals[0], totals[1], totals[2], totals[3]);
}

int main(int argc, char **argv) {
    require(argc == 4, "run without MODE, a job and a count");
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    require(!LLVMOrcCreateLLJIT(&jit, NULL), "make a JIT");
    llscope_session_options options = {sizeof options,
                                       LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES |
                                           LLSCOPE_COLLECT_BACKTRACES | LLSCOPE_COLLECT_CALLS,
                                       .sum_removed = true};
    require(strcmp(argv[1], "none") == 0 || (!llscope_session_create(&options, &session) &&
                                             !llscope_attach_lljit(session, jit)),
            "attach");
    add(runtime_ir);
    (strcmp(argv[2], "stream") == 0 ? stream : grow)((unsigned)strtoul(argv[3], NULL, 10));
    return 0;
}
