// A JIT host that knows nothing of llscope, for any LLVM from 14 on. It is a library, so that a
// program can load it in the way that Python and PostgreSQL load theirs.
//
//     plain_host WORD... FILE...
//
// It runs each file's `run` and prints the result. The words are:
//
//     mcjit, rtdyld   MCJIT, or an LLJIT with RuntimeDyld, instead of the default LLJIT
//     gdb             registers the code with gdb, and prints how many objects gdb would see
//     early, late     optimises the first module before the JIT is made, or each one after
//     each            optimises the function `run` alone, if this LLVM can
//     remove          removes each module before it adds the next
//     foreign         makes the LLJIT for another processor, and only compiles
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct gdb_entry {
    struct gdb_entry *next;
};

extern struct {
    uint32_t version, action;
    struct gdb_entry *subject, *first;
} descriptor __asm__("__jit_debug_descriptor");

__attribute__((weak)) LLVMErrorRef
enable_debugger(LLVMOrcLLJITRef jit) __asm__("LLVMOrcLLJITEnableDebugSupport");

__attribute__((weak)) LLVMErrorRef
optimize_function(LLVMValueRef function, const char *pipeline, LLVMTargetMachineRef machine,
                  LLVMPassBuilderOptionsRef options) __asm__("LLVMRunPassesOnFunction");

static char **words;

static bool wants(const char *word) {
    for (char **given = words; *given; given++)
        if (strcmp(*given, word) == 0)
            return true;
    return false;
}

static void check(LLVMErrorRef error) {
    if (!error)
        return;
    printf("error: %s\n", LLVMGetErrorMessage(error));
    exit(1);
}

static LLVMModuleRef read_module(const char *path) {
    LLVMMemoryBufferRef text = NULL;
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &text, &message) ||
        LLVMParseIRInContext(LLVMContextCreate(), text, &module, &message))
        check(LLVMCreateStringError(message));
    return module;
}

static void optimize(LLVMModuleRef module) {
    const char *pipeline = getenv("PIPELINE");
    check(LLVMRunPasses(module, pipeline ? pipeline : "function(sroa,early-cse)", NULL,
                        LLVMCreatePassBuilderOptions()));
}

// The program has one that calls `make`. LLVM then returns to a file that does not link it, as it
// does after a tail call.
typedef LLVMErrorRef lljit_maker(LLVMOrcLLJITRef *jit, LLVMOrcLLJITBuilderRef builder);
typedef LLVMErrorRef go_between(lljit_maker *make, LLVMOrcLLJITRef *jit,
                                LLVMOrcLLJITBuilderRef builder);

static LLVMOrcObjectLayerRef make_loader(void *user, LLVMOrcExecutionSessionRef session,
                                         const char *triple) {
    (void)user, (void)triple;
    LLVMOrcObjectLayerRef layer =
        LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
    if (wants("gdb"))
        LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(
            layer, LLVMCreateGDBRegistrationListener());
    return layer;
}

static LLVMOrcJITTargetMachineBuilderRef foreign_machine(void) {
#ifdef __x86_64__
    static const char triple[] = "aarch64-unknown-linux-gnu";
#define INITIALIZE(part) LLVMInitializeAArch64##part()
#else
    static const char triple[] = "x86_64-unknown-linux-gnu";
#define INITIALIZE(part) LLVMInitializeX86##part()
#endif
    INITIALIZE(TargetInfo);
    INITIALIZE(Target);
    INITIALIZE(TargetMC);
    INITIALIZE(AsmPrinter);
    LLVMTargetRef target = NULL;
    LLVMGetTargetFromTriple(triple, &target, &(char *){NULL});
    return LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(LLVMCreateTargetMachine(
        target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall));
}

static LLVMOrcLLJITRef start_lljit(go_between *call) {
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    if (wants("rtdyld"))
        LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, make_loader, NULL);
    if (wants("foreign"))
        LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, foreign_machine());
    LLVMOrcLLJITRef jit = NULL;
    check(call(LLVMOrcCreateLLJIT, &jit, builder));
    if (wants("gdb") && !wants("rtdyld"))
        check(enable_debugger(jit));
    LLVMOrcDefinitionGeneratorRef process = NULL;
    check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, 0, NULL, NULL));
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), process);
    return jit;
}

static void run(uint64_t address) {
    if (!wants("foreign"))
        printf("%ld\n", ((long (*)(void))address)());
    int objects = 0;
    for (const struct gdb_entry *entry = descriptor.first; entry; entry = entry->next)
        objects++;
    if (wants("gdb"))
        printf("%d for gdb\n", objects);
}

static void run_in_lljit(LLVMOrcLLJITRef jit, LLVMModuleRef module) {
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    check(LLVMOrcLLJITAddLLVMIRModuleWithRT(
        jit, tracker,
        LLVMOrcCreateNewThreadSafeModule(module, LLVMOrcCreateNewThreadSafeContext())));
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit, &address, "run"));
    run(address);
    if (wants("remove"))
        check(LLVMOrcResourceTrackerRemove(tracker));
}

static void run_in_mcjit(LLVMModuleRef module) {
    LLVMExecutionEngineRef engine = NULL;
    char *message = NULL;
    LLVMLoadLibraryPermanently(NULL);
    if (LLVMCreateMCJITCompilerForModule(&engine, module, NULL, 0, &message))
        check(LLVMCreateStringError(message));
    run(LLVMGetFunctionAddress(engine, "run"));
    if (wants("remove"))
        LLVMDisposeExecutionEngine(engine);
}

void plain_host(char **arguments, go_between *call) {
    words = arguments;
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMOrcLLJITRef jit = NULL;
    for (char **path = arguments; *path; path++) {
        if (!strstr(*path, ".ll"))
            continue;
        LLVMModuleRef module = read_module(*path);
        if (wants("early") && !jit)
            optimize(module);
        if (!jit && !wants("mcjit"))
            jit = start_lljit(call);
        if (wants("late"))
            optimize(module);
        if (wants("each") && optimize_function)
            check(optimize_function(LLVMGetNamedFunction(module, "run"), "sroa", NULL,
                                    LLVMCreatePassBuilderOptions()));
        if (jit)
            run_in_lljit(jit, module);
        else
            run_in_mcjit(module);
    }
}
