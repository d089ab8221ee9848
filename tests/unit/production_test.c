// A host that runs for long: modules that it links together, and what llscope can run out of.
#include "jits.h"
#include "queries.h"
#include "this_processor.h"

#include "session/session.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Linker.h>
#include <sys/wait.h>

enum {
    COUNTS = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_CALLS,
    EVERYTHING = COUNTS | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY,
};

#define CALLS                                                                                      \
    "SELECT name || ':' || coalesce(sum(calls), '?') || iif(min(exact), '', '+')"                  \
    " FROM function_calls JOIN functions ON id = function GROUP BY name"
#define ACCESSES                                                                                   \
    "SELECT kind || ':' || sum(count) FROM accesses JOIN objects ON id = object GROUP BY kind"

static const char runtime_ir[] = "declare ptr @malloc(i64)\n"
                                 "declare void @free(ptr)\n"
                                 "define linkonce_odr i64 @helper(ptr %unused) alwaysinline {\n"
                                 "  %block = call ptr @malloc(i64 8)\n"
                                 "  store volatile i64 41, ptr %block\n"
                                 "  %n = load volatile i64, ptr %block\n"
                                 "  call void @free(ptr %block)\n"
                                 "  ret i64 %n\n"
                                 "}\n";
static const char user_ir[] = "declare i64 @helper(ptr)\n"
                              "define i64 @user(ptr %unused) {\n"
                              "  %big = alloca [4000 x i8]\n"
                              "  %n = call i64 @helper(ptr %big)\n"
                              "  %r = add i64 %n, 1\n"
                              "  store volatile i8 0, ptr %big\n"
                              "  ret i64 %r\n"
                              "}\n";

TEST(a_compiled_module_can_be_linked_into_another) {
    for (int variant = 0; variant < 4; variant++) {
        bool inlines = variant & 1;
        llscope_session *session = session_with((llscope_session_options){
            .collect = EVERYTHING, .trace = variant & 2 ? LLSCOPE_TRACE_CALLS : 0});
        struct jit jit = jit_attached(session, WITH_MCJIT);
        LLVMModuleRef runtime = parse(jit.context, runtime_ir);
        LLVMAddModule(jit.engine, runtime);
        assert_int_equal(jit_find(jit, "helper")(NULL), 41);
        LLVMModuleRef user = parse(jit.context, user_ir);
        CHECK(!LLVMLinkModules2(user, LLVMCloneModule(runtime)));
        LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
        NO_ERROR(inlines ? LLVMRunPasses(user, "always-inline", NULL, options) : NULL);
        LLVMDisposePassBuilderOptions(options);
        LLVMAddModule(jit.engine, user);
        for (int i = 0; i < 3; i++)
            assert_int_equal(jit_find(jit, "user")(NULL), 42);
        CHECK(!LLVMVerifyModule(user, LLVMPrintMessageAction, NULL));
        check_query(session, CALLS,
                    inlines ? "free:4 helper:1 malloc:4 user:3 "
                            : "free:4 helper:4 malloc:4 user:3 ");
        check_query(session, ACCESSES, "heap:8 stack:3 ");
        check_query(
            session,
            "SELECT name FROM frames JOIN functions ON id = function WHERE frame_bytes > 4000",
            "user ");
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

static const char early_ir[] = "declare i64 @labs(i64)\n"
                               "define i64 @early(i64 %n) {\n"
                               "  %r = call i64 @labs(i64 %n)\n"
                               "  ret i64 %r\n"
                               "}\n";
static const char late_ir[] = "@cell = global i64 0\n"
                              "declare i64 @labs(i64)\n"
                              "declare i64 @early(i64)\n"
                              "define i64 @late(ptr %unused) {\n"
                              "  %a = call i64 @labs(i64 -40)\n"
                              "  %b = call i64 @early(i64 -2)\n"
                              "  %r = add i64 %a, %b\n"
                              "  store volatile i64 %r, ptr @cell\n"
                              "  ret i64 %r\n"
                              "}\n";

static void check_note(llscope_session *session, const char *words) {
    SCOPED_TEXT struct text sql = {0};
    text_printf(&sql, "SELECT count(*) FROM notes WHERE text LIKE '1 of the JIT%%%s%%'", words);
    check_query(session, sql.bytes, "1 ");
}

TEST(a_module_goes_without_what_has_run_out) {
    static const struct {
        size_t field;
        uint32_t limit;
        const char *note;
    } cases[] = {
        {offsetof(struct arena, counters), MAX_COUNTERS, "without probes%counters"},
        {offsetof(struct arena, segments), MAX_SEGMENTS, "without probes%runs of accesses"},
        {offsetof(struct arena, sites), 1 << 28, "not be followed%sites"},
        {offsetof(struct arena, units), (1 << 24) - 1, "not be followed%modules"},
    };
    for (size_t i = 0; i < LENGTH(cases) * JIT_KINDS; i++) {
        size_t which = i / JIT_KINDS;
        llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
        struct jit jit = jit_attached(session, i % JIT_KINDS);
        jit_add(jit, early_ir);
        jit_find(jit, "early");
        *(_Atomic uint32_t *)arena_at(session->view.arena, cases[which].field) = cases[which].limit;
        jit_add(jit, late_ir);
        for (int call = 0; call < 3; call++)
            assert_int_equal(jit_find(jit, "late")(NULL), 42);
        check_query(session, CALLS, "early:3 labs:3+ late:?+ ");
        check_query(session, ACCESSES, "");
        check_query(session,
                    "SELECT name || instructions FROM function_instructions"
                    " JOIN functions ON id = function WHERE instructions NOTNULL",
                    "early6 ");
        check_note(session, cases[which].note);
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

// A forked child publishes through the arena, as a recorded program does.
TEST(a_full_arena_fails_no_compile) {
    llscope_session *session = session_with((llscope_session_options){.collect = COUNTS});
    struct jit jit = jit_attached(session, WITH_JITLINK);
    jit_add(jit, early_ir);
    jit_find(jit, "early");
    session->view.arena->used = session->view.arena->size;
    pid_t child = fork();
    if (!child) {
        uint64_t late = 0;
        jit_add(jit, late_ir);
        _exit(LLVMOrcLLJITLookup(jit.orc, &late, "late") ? 1 : (int)((jit_function *)late)(NULL));
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 42);
    check_query(session, "SELECT count(*) FROM notes WHERE text LIKE '%only in part%no room%'",
                "1 ");
    jit_dispose(jit);
    llscope_session_destroy(session);
}

TEST(what_is_not_supported_leaves_the_module_as_it_was) {
    static const char *const modules[][2] = {
        {"target triple = \"" OTHER_PROCESSOR "-linux-gnu\"\ndefine void @f() {\n  ret void\n}\n",
         "not be followed%" OTHER_PROCESSOR},
        {"define void @f(ptr %p, <256 x ptr> %q, <256 x i1> %m) {\n"
         "  store i8 0, ptr %p\n"
         "  call void @llvm.masked.scatter.v256i8.v256p0(<256 x i8> zeroinitializer,"
         " <256 x ptr> %q, i32 1, <256 x i1> %m)\n  ret void\n}\n"
         "declare void @llvm.masked.scatter.v256i8.v256p0(<256 x i8>, <256 x ptr>, i32, <256 x "
         "i1>)\n",
         "without probes%256 lanes"},
    };
    for (size_t i = 0; i < LENGTH(modules); i++) {
        llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
        LLVMContextRef context = LLVMContextCreate();
        LLVMModuleRef module = parse(context, modules[i][0]);
        llscope_compilation *compilation = NULL;
        OK(llscope_compilation_begin(session, module, &compilation));
        char *text = LLVMPrintModuleToString(module);
        CHECK(!strstr(text, " asm "));
        LLVMDisposeMessage(text);
        OK(llscope_compilation_end(compilation, NULL, 0, NULL));
        check_note(session, modules[i][1]);
        LLVMContextDispose(context);
        llscope_session_destroy(session);
    }
}

static int refuse(void *user, const llscope_frame *frame) {
    (void)frame;
    return *(bool *)user;
}

TEST(the_hosts_refusal_fails_the_compile_and_costs_no_counters) {
    llscope_session *session = session_with((llscope_session_options){.collect = COUNTS});
    bool refuses = true;
    OK(llscope_session_on_frame(session, refuse, &refuses));
    session->view.arena->counters = MAX_COUNTERS - GRANULE_NUMBERS;
    struct jit jit = jit_attached(session, WITH_JITLINK);
    LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, early_ir);
    LLVMErrorRef failure = LLVMOrcLLJITLookup(jit.orc, &(uint64_t){0}, "early");
    CHECK(failure);
    LLVMConsumeError(failure);
    jit_remove(tracker);
    refuses = false;
    jit_add(jit, early_ir);
    jit_find(jit, "early")(NULL);
    check_query(session, CALLS, "early:1 labs:1 ");
    jit_dispose(jit);
    llscope_session_destroy(session);
}

TEST(blocks_from_new_and_strdup_are_heap_objects) {
    static const char ir[] = "@text = private constant [5 x i8] c\"text\\00\"\n"
                             "declare ptr @_Znwm(i64)\n"
                             "declare void @_ZdlPvm(ptr, i64)\n"
                             "declare ptr @_ZnamSt11align_val_t(i64, i64)\n"
                             "declare ptr @strdup(ptr)\n"
                             "declare ptr @reallocarray(ptr, i64, i64)\n"
                             "declare void @free(ptr)\n"
                             "define ptr @make(ptr %unused) {\n"
                             "  %one = call ptr @_Znwm(i64 24)\n"
                             "  store volatile i64 1, ptr %one\n"
                             "  call void @_ZdlPvm(ptr %one, i64 24)\n"
                             "  %copy = call ptr @strdup(ptr @text)\n"
                             "  store volatile i8 1, ptr %copy\n"
                             "  %grown = call ptr @reallocarray(ptr %copy, i64 10, i64 4)\n"
                             "  store volatile i32 1, ptr %grown\n"
                             "  call void @free(ptr %grown)\n"
                             "  %many = call ptr @_ZnamSt11align_val_t(i64 512, i64 256)\n"
                             "  store volatile i16 1, ptr %many\n"
                             "  ret ptr %many\n"
                             "}\n";
    void delete_aligned(void *block, size_t alignment) __asm__("_ZdaPvSt11align_val_t");
    for (enum jit_kind kind = 0; kind < JIT_KINDS; kind++) {
        llscope_session *session = session_with((llscope_session_options){.collect = EVERYTHING});
        struct jit jit = jit_attached(session, kind);
        jit_add(jit, ir);
        long many = jit_find(jit, "make")(NULL);
        assert_int_equal(many % 256, 0);
        check_query(session,
                    "SELECT kind || o.bytes || '/' || a.bytes || '/' || unfreed_bytes"
                    " FROM objects o JOIN accesses a ON object = id WHERE kind = 'heap'"
                    " ORDER BY o.bytes, a.bytes",
                    "heap5/1/0 heap5/5/0 heap24/8/0 heap40/4/0 heap512/2/512 ");
        delete_aligned((void *)many, 256);
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

RUN_TESTS(cmocka_unit_test(blocks_from_new_and_strdup_are_heap_objects),
          cmocka_unit_test(a_compiled_module_can_be_linked_into_another),
          cmocka_unit_test(a_module_goes_without_what_has_run_out),
          cmocka_unit_test(a_full_arena_fails_no_compile),
          cmocka_unit_test(what_is_not_supported_leaves_the_module_as_it_was),
          cmocka_unit_test(the_hosts_refusal_fails_the_compile_and_costs_no_counters))
