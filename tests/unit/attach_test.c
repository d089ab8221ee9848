// Attaching to each kind of JIT, removing code, and the steps one by one.
#include "answers.h"
#include "this_processor.h"

#include <llvm/Config/llvm-config.h>

#include <malloc.h>
#include <sys/mman.h>

enum {
    ALWAYS = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BACKTRACES,
    EVERYTHING = ALWAYS | LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY,
};

static const char inner_ir[] = "@cell = global i64 0\n"
                               "declare ptr @malloc(i64)\n"
                               "declare void @free(ptr)\n"
                               "define i64 @inner(ptr %host) nounwind {\n"
                               "  %block = call ptr @malloc(i64 24)\n"
                               "  %r = call i64 %host()\n"
                               "  store i64 %r, ptr %block\n"
                               "  store i64 %r, ptr @cell\n"
                               "  call void @free(ptr %block)\n"
                               "  ret i64 %r\n"
                               "}\n";
static const char outer_ir[] = "declare i64 @inner(ptr)\n"
                               "define i64 @outer(ptr %host) nounwind {\n"
                               "  %r = call i64 @inner(ptr %host)\n"
                               "  %s = add i64 %r, 1\n"
                               "  ret i64 %s\n"
                               "}\n";

struct held_trace {
    uint64_t words[64];
    size_t count;
};

static struct held_trace latest;

static long capture(void) {
    latest.count = llscope_backtrace_capture(NULL, latest.words, LENGTH(latest.words));
    return 41;
}

// The JIT's frames, with a + for each whose size is known.
static void check_trace(llscope_session *session, const struct held_trace *trace,
                        const char *names) {
    SCOPED_TEXT struct text text = {0};
    OK(llscope_backtrace_frames(session, trace->words, trace->count, add_jit_name, &text));
    assert_string_equal(text_string(&text), names);
}

#define CALLS                                                                                      \
    "SELECT symbol || coalesce('@' || module, '') || ':' || sum(count) FROM call_counts"           \
    " JOIN functions ON id = callee WHERE module GROUP BY id ORDER BY symbol, module"

TEST(every_jit_gives_all_five_answers) {
    for (enum jit_kind kind = 0; kind < JIT_KINDS; kind++) {
        llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
        struct jit jit = jit_attached(session, kind);
        jit_add(jit, inner_ir);
        jit_add(jit, outer_ir);
        for (int i = 0; i < 3; i++)
            assert_int_equal(jit_find(jit, "outer")((void *)capture), 42);
        check_trace(session, &latest, "inner+ outer+ ");
        check_query(session,
                    "SELECT name || sum(count) FROM call_counts JOIN functions ON id = callee "
                    "GROUP BY name",
                    "capture3 free3 inner3 malloc3 outer3 ");
        check_query(
            session,
            "SELECT kind || o.bytes || '/' || sum(a.bytes) || '/' || coalesce(unfreed_bytes, '')"
            " FROM objects o JOIN accesses a ON object = id GROUP BY id ORDER BY 1",
            "global8/24/ heap72/24/0 ");
        check_query(session,
                    "SELECT DISTINCT f.name FROM pass_pairs JOIN pass_functions f ON id = "
                    "pass_function ORDER BY 1",
                    "inner outer ");
        // Either may go first.
        if (kind == WITH_RUNTIME_DYLD)
            llscope_session_destroy(session);
        jit_dispose(jit);
        if (kind != WITH_RUNTIME_DYLD)
            llscope_session_destroy(session);
    }
}

TEST(detaching_leaves_the_jit_as_it_was) {
    for (enum jit_kind kind = 0; kind < JIT_KINDS; kind++) {
        llscope_session *session = session_with((llscope_session_options){0});
        struct jit jit = jit_attached(session, kind);
        const void *handle = jit.orc ? (void *)jit.orc : (void *)jit.engine;
        fails_with(jit.orc ? llscope_attach_lljit(session, jit.orc)
                           : llscope_attach_mcjit(session, jit.engine),
                   LLSCOPE_ERROR_ARGUMENT);
        jit_add(jit, inner_ir);
        jit_find(jit, "inner");
        OK(llscope_detach(session, handle));
        fails_with(llscope_detach(session, handle), LLSCOPE_ERROR_NOT_FOUND);
        jit_add(jit, outer_ir);
        assert_int_equal(jit_find(jit, "outer")((void *)capture), 42);
        check_query(session, "SELECT name FROM frames JOIN functions ON id = function", "inner ");
        llscope_session_destroy(session);
        jit_dispose(jit);
    }
}

static LLVMErrorRef rename_function(void *user, LLVMModuleRef module) {
    LLVMSetValueName2(LLVMGetNamedFunction(module, "hidden"), "renamed", strlen("renamed"));
    LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), *(LLVMDiagnosticHandler *)user,
                                    NULL);
    return NULL;
}

static LLVMErrorRef transform(void *user, LLVMOrcThreadSafeModuleRef *module,
                              LLVMOrcMaterializationResponsibilityRef work) {
    (void)work;
    return LLVMOrcThreadSafeModuleWithModuleDo(*module, rename_function, user);
}

static int warnings;

static void count_warning(LLVMDiagnosticInfoRef diagnostic, void *user) {
    (void)user;
    warnings += LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSWarning;
}

TEST(the_hosts_transform_and_handler_keep_working) {
    llscope_session *session = session_with((llscope_session_options){0});
    struct jit jit = jit_attached(session, WITH_JITLINK);
    LLVMDiagnosticHandler handler = count_warning;
    LLVMOrcIRTransformLayerSetTransform(LLVMOrcLLJITGetIRTransformLayer(jit.orc), transform,
                                        (void *)&handler);
    jit_add(jit,
            "define internal i64 @hidden(ptr %host) \"warn-stack-size\"=\"1\" {\n"
            "  %r = call i64 %host()\n  ret i64 %r\n}\n"
            "define i64 @root(ptr %host) {\n  %r = call i64 @hidden(ptr %host)\n  ret i64 %r\n}\n");
    jit_find(jit, "root")((void *)capture);
    check_trace(session, &latest, "renamed+ root+ ");
    assert_int_equal(warnings, 1);
    jit_dispose(jit);
    llscope_session_destroy(session);
}

TEST(two_jits_use_the_same_names) {
    llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
    struct jit jits[2];
    for (int i = 0; i < 2; i++) {
        jits[i] = jit_attached(session, WITH_JITLINK);
        jit_add(jits[i], inner_ir);
        jit_find(jits[i], "inner");
        jit_add(jits[i], outer_ir);
        jit_find(jits[i], "outer");
    }
    for (int i = 0; i < 5; i++)
        jit_find(jits[i % 2], "outer")((void *)capture);
    check_query(session, CALLS, "inner@1:3 inner@3:2 outer@2:3 outer@4:2 ");
    jit_dispose(jits[0]);
    jit_dispose(jits[1]);
    llscope_session_destroy(session);
}

static const char caller_ir[] = "define i64 @dispatch(ptr %target) {\n"
                                "  %r = call i64 %target(ptr %target)\n  ret i64 %r\n}\n";

static jit_function *add_numbered(struct jit jit, int number, LLVMOrcResourceTrackerRef *tracker) {
    char ir[256];
    snprintf(ir, sizeof ir,
             "define i64 @f%d(ptr %%unused) {\n  %%r = call i64 inttoptr (i64 %lu to ptr)()\n  ret "
             "i64 %%r\n}\n",
             number, (uintptr_t)capture);
    *tracker = jit_add_removable(jit, ir);
    snprintf(ir, sizeof ir, "f%d", number);
    return jit_find(jit, ir);
}

TEST(removed_code_is_never_taken_for_what_follows_it) {
    for (int variant = 0; variant < 4; variant++) {
        bool forgets = variant & 1;
        llscope_session *session =
            session_with((llscope_session_options){.collect = EVERYTHING,
                                                   .trace = forgets ? 0 : LLSCOPE_TRACE_CALLS,
                                                   .forget_removed = forgets});
        struct jit jit = jit_attached(session, variant & 2 ? WITH_RUNTIME_DYLD : WITH_JITLINK);
        jit_add(jit, caller_ir);
        jit_function *dispatch = jit_find(jit, "dispatch");
        struct held_trace traces[4];
        jit_function *addresses[4];
        for (int i = 0; i < 4; i++) {
            LLVMOrcResourceTrackerRef tracker = NULL;
            addresses[i] = add_numbered(jit, i, &tracker);
            for (int call = 0; call <= i; call++)
                dispatch((void *)addresses[i]);
            traces[i] = latest;
            if (i < 3)
                jit_remove(tracker);
            else
                LLVMOrcReleaseResourceTracker(tracker);
        }
        // Otherwise this tests nothing, but LLVM 18's JITLink never unmaps code.
        CHECK(addresses[2] == addresses[3] || (LLVM_VERSION_MAJOR == 18 && !(variant & 2)));
        check_trace(session, &traces[3], "f3+ dispatch+ ");
        check_trace(session, &traces[2], forgets ? "? dispatch+ " : "f2+ dispatch+ ");
        check_trace(session, &traces[3], "f3+ dispatch+ ");
        check_query(session, CALLS,
                    forgets ? "dispatch@1:10 f3@2:4 "
                            : "dispatch@1:10 f0@2:1 f1@3:2 f2@4:3 f3@5:4 ");
        check_query(session,
                    "SELECT name FROM event_edges JOIN functions f ON f.id = callee WHERE site AND "
                    "module ORDER BY 1",
                    forgets ? "" : "f0 f1 f2 f3 ");
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

static void check_named(llscope_session *session) {
    SCOPED_TEXT struct text text = {0};
    OK(llscope_backtrace_frames(session, latest.words, 3, add_jit_name, &text));
    CHECK(text_string(&text)[0] == 'f');
}

static long heap_growth(llscope_session *session) {
    struct jit jit = session ? jit_attached(session, WITH_JITLINK) : jit_create(WITH_JITLINK);
    long before = 0;
    for (int i = 0; i < 700; i++) {
        struct mallinfo2 heap = mallinfo2();
        before = i == 200 ? (long)(heap.uordblks + heap.hblkhd) : before;
        LLVMOrcResourceTrackerRef tracker = NULL;
        add_numbered(jit, i, &tracker)(NULL);
        if (session)
            check_named(session);
        jit_remove(tracker);
    }
    struct mallinfo2 heap = mallinfo2();
    jit_dispose(jit);
    llscope_session_destroy(session);
    return (long)(heap.uordblks + heap.hblkhd) - before;
}

TEST(forgetting_keeps_the_heap_flat) {
    if (!mallinfo2().uordblks)
        SKIP("a sanitizer has replaced the allocator");
    const uint32_t collect = ALWAYS | LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS;
    long alone = heap_growth(NULL);
    CHECK(heap_growth(session_with((llscope_session_options){
              .collect = collect, .forget_removed = true})) < alone + 20000);
    CHECK(heap_growth(session_with((llscope_session_options){.collect = collect})) >
          alone + 500000);
}

static LLVMTargetMachineRef machine_for(const char *triple) {
    LLVMTargetRef target = NULL;
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    CHECK(!LLVMGetTargetFromTriple(triple, &target, NULL));
    return LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

static LLVMMemoryBufferRef compile_by_steps(uint32_t collect) {
    llscope_session *session = session_with((llscope_session_options){.collect = collect});
    LLVMTargetMachineRef machine = machine_for(OWN_TRIPLE);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = parse(context, inner_ir);
    llscope_compilation *compilation = NULL;
    LLVMMemoryBufferRef object = NULL;
    LLVMMemoryBufferRef tagged = NULL;
    OK(llscope_compilation_begin(session, module, &compilation));
    CHECK(!LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, NULL, &object));
    OK(llscope_compilation_end(compilation, LLVMGetBufferStart(object), LLVMGetBufferSize(object),
                               &tagged));
    LLVMDisposeMemoryBuffer(object);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
    llscope_session_destroy(session);
    return tagged;
}

TEST(a_cached_object_keeps_its_frames_unless_it_records) {
    for (int records = 0; records < 2; records++) {
        LLVMMemoryBufferRef cached = compile_by_steps(records ? EVERYTHING : ALWAYS);
        llscope_session *session = session_with((llscope_session_options){0});
        struct jit jit = jit_attached(session, WITH_JITLINK);
        NO_ERROR(LLVMOrcLLJITAddObjectFile(jit.orc, LLVMOrcLLJITGetMainJITDylib(jit.orc), cached));
        uint64_t address = 0;
        ignore_error(NULL, records ? LLVMOrcLLJITLookup(jit.orc, &address, "inner")
                                   : LLVMCreateStringError(""));
        CHECK(!address);
        if (!records) {
            jit_find(jit, "inner")((void *)capture);
            check_trace(session, &latest, "inner+ ");
            check_query(session,
                        "SELECT name FROM frames JOIN functions ON id = function UNION SELECT "
                        "count(*) FROM passes",
                        "0 inner ");
        }
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

// A linker that llscope is not attached to.
static struct {
    uint64_t code, frames;
} sections;

static uint8_t *remember_code(void *user, uintptr_t size, unsigned alignment, unsigned id,
                              const char *name) {
    (void)size, (void)alignment, (void)id, (void)name;
    sections.code = (uintptr_t)user;
    return user;
}

static uint8_t *remember_data(void *user, uintptr_t size, unsigned alignment, unsigned id,
                              const char *name, LLVMBool constant) {
    (void)size, (void)alignment, (void)id, (void)constant;
    if (!equal(name, ".eh_frame"))
        return (uint8_t *)user + 3072;
    sections.frames = (uintptr_t)user + 2048;
    return (uint8_t *)sections.frames;
}

static uint64_t address_of(void *user, uint32_t index, const char *name) {
    (void)user, (void)index;
    return equal(name, ".eh_frame") ? sections.frames : equal(name, ".text") ? sections.code : 0;
}

static void *make_context(void *user) {
    return user;
}

static LLVMBool finalize(void *user, char **message) {
    (void)user, (void)message;
    return false;
}

static void leave_alone(void *user) {
    (void)user;
}

static LLVMOrcObjectLayerRef make_own_layer(void *user, LLVMOrcExecutionSessionRef session,
                                            const char *triple) {
    (void)triple;
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
        session, user, make_context, leave_alone, remember_code, remember_data, finalize,
        leave_alone);
}

TEST(a_custom_stack_takes_the_steps_itself) {
    llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
    LLVMTargetMachineRef machine = machine_for(OWN_TRIPLE);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = parse(context, caller_ir);
    llscope_compilation *compilation = NULL;
    LLVMMemoryBufferRef object = NULL;
    LLVMMemoryBufferRef tagged = NULL;
    OK(llscope_compilation_begin(session, module, &compilation));
    CHECK(!LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, NULL, &object));
    OK(llscope_compilation_end(compilation, LLVMGetBufferStart(object), LLVMGetBufferSize(object),
                               &tagged));

    const int anything = PROT_READ | PROT_WRITE | PROT_EXEC;
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): this linker is as simple as can be
    void *page = mmap(NULL, 4096, anything, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, make_own_layer, page);
    struct jit jit = {0};
    NO_ERROR(LLVMOrcCreateLLJIT(&jit.orc, builder));
    NO_ERROR(LLVMOrcLLJITAddObjectFile(jit.orc, LLVMOrcLLJITGetMainJITDylib(jit.orc), object));
    jit_function *dispatch = jit_find(jit, "dispatch");
    fails_with(llscope_object_loaded(session, "text", 4, address_of, NULL, 1), LLSCOPE_ERROR_INPUT);
    // A host's cache may keep an object at any address.
    char *odd = malloc(LLVMGetBufferSize(tagged) + 1);
    memcpy(odd + 1, LLVMGetBufferStart(tagged), LLVMGetBufferSize(tagged));
    OK(llscope_object_loaded(session, odd + 1, LLVMGetBufferSize(tagged), address_of, NULL, 1));
    free(odd);
    dispatch((void *)capture);
    CHECK(latest.count > 4);
    OK(llscope_object_removed(session, 1));
    check_trace(session, &latest, "dispatch+ ");
    check_query(session, CALLS, "dispatch@1:1 ");
    llscope_session_destroy(session);
    jit_dispose(jit);
    munmap(page, 4096);
    LLVMDisposeMemoryBuffer(tagged);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
}

TEST(emitting_measures_and_changes_nothing) {
    static const char *const triples[] = {OWN_TRIPLE, "thumbv7em-none-eabi"};
    for (size_t i = 0; i < LENGTH(triples); i++) {
        llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
        LLVMTargetMachineRef machine = machine_for(triples[i]);
        LLVMContextRef context = LLVMContextCreate();
        LLVMModuleRef plain = parse(context, inner_ir);
        LLVMSetTarget(plain, triples[i]);
        LLVMMemoryBufferRef theirs = NULL;
        LLVMMemoryBufferRef ours = NULL;
        CHECK(!LLVMTargetMachineEmitToMemoryBuffer(machine, plain, LLVMObjectFile, NULL, &theirs));
        OK(llscope_session_emit(session, machine, parse(context, inner_ir), LLVMObjectFile, &ours));
        assert_int_equal(LLVMGetBufferSize(ours), LLVMGetBufferSize(theirs));
        assert_memory_equal(LLVMGetBufferStart(ours), LLVMGetBufferStart(theirs),
                            LLVMGetBufferSize(ours));
        check_query(session,
                    "SELECT name FROM frames JOIN functions ON id = function WHERE frame_bytes > 8"
                    " AND (SELECT count(*) FROM passes) > 20",
                    "inner ");
        LLVMDisposeMemoryBuffer(ours);
        LLVMDisposeMemoryBuffer(theirs);
        LLVMContextDispose(context);
        LLVMDisposeTargetMachine(machine);
        llscope_session_destroy(session);
    }
}

RUN_TESTS(cmocka_unit_test(every_jit_gives_all_five_answers),
          cmocka_unit_test(detaching_leaves_the_jit_as_it_was),
          cmocka_unit_test(the_hosts_transform_and_handler_keep_working),
          cmocka_unit_test(two_jits_use_the_same_names),
          cmocka_unit_test(removed_code_is_never_taken_for_what_follows_it),
          cmocka_unit_test(forgetting_keeps_the_heap_flat),
          cmocka_unit_test(a_cached_object_keeps_its_frames_unless_it_records),
          cmocka_unit_test(a_custom_stack_takes_the_steps_itself),
          cmocka_unit_test(emitting_measures_and_changes_nothing))
