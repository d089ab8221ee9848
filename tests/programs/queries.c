// A host that compiles, runs and removes a module for each query. With -DSUMS it has a session, and
// saves its profile.
//
//     queries MODULES SITES [keep]
//
// Query n has SITES indirect calls of a host function. It is run n times, through `dispatch`.
#include <llscope/llscope.h>

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

#include <stdlib.h>
#include <string.h>

static LLVMOrcLLJITRef jit;
static long ticks;

static void tick(void) {
    ticks++;
}

static void require(int holds) {
    if (!holds)
        abort();
}

static uint64_t compile(const char *ir, const char *name, LLVMOrcResourceTrackerRef *tracker) {
#if LLVM_VERSION_MAJOR >= 21
    LLVMContextRef context = LLVMContextCreate();
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#else
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContext();
    LLVMContextRef context = LLVMOrcThreadSafeContextGetContext(shared);
#endif
    LLVMModuleRef module = NULL;
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir, strlen(ir), name);
    require(!LLVMParseIRInContext(context, text, &module, &(char *){NULL}));
    *tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    require(!LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, *tracker,
                                               LLVMOrcCreateNewThreadSafeModule(module, shared)));
    LLVMOrcDisposeThreadSafeContext(shared);
    uint64_t address = 0;
    require(!LLVMOrcLLJITLookup(jit, &address, name));
    return address;
}

static void serve(long modules, long sites, int keeps) {
    LLVMOrcResourceTrackerRef tracker = NULL;
    void (*dispatch)(uint64_t, void (*)(void)) = (void (*)(uint64_t, void (*)(void)))compile(
        "define void @dispatch(ptr %query, ptr %host) {\n"
        "  call void %query(ptr %host)\n  ret void\n}\n",
        "dispatch", &tracker);
    char *ir = malloc(100 + 30 * (size_t)sites);
    require(ir != NULL);
    for (long n = 1; n <= modules; n++) {
        char name[32];
        snprintf(name, sizeof name, "query%ld", keeps ? n : n % 3);
        char *end = ir + sprintf(ir, "define void @%s(ptr %%host) noinline optnone {\n", name);
        for (long i = 0; i < sites; i++)
            end = stpcpy(end, "  call void %host()\n");
        stpcpy(end, "  ret void\n}\n");
        uint64_t query = compile(ir, name, &tracker);
        for (long run = 0; run < n; run++)
            dispatch(query, tick);
        require(keeps || !LLVMOrcResourceTrackerRemove(tracker));
    }
    free(ir);
}

int main(int argc, char **argv) {
    require(argc >= 3);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    require(!LLVMOrcCreateLLJIT(&jit, NULL));
#ifdef SUMS
    llscope_session_options options = {sizeof options,
                                       LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES |
                                           LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS |
                                           LLSCOPE_COLLECT_MEMORY,
                                       .sum_removed = 1};
    llscope_session *session = NULL;
    require(!llscope_session_create(&options, &session) && !llscope_attach_lljit(session, jit));
#endif
    serve(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10), argc > 3);
#ifdef SUMS
    llscope_profile *profile = NULL;
    require(!llscope_session_profile(session, &profile) &&
            !llscope_profile_save(profile, "llscope.db"));
#endif
    printf("%ld\n", ticks);
    return 0;
}
