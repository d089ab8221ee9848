// Which function a JIT's call or a name means, and what the views say of a host's code.
#include "answers.h"

#include "runtime/jit_code.h"

enum { COUNTS = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_BACKTRACES | LLSCOPE_COLLECT_CALLS };

static char *printed(llscope_session *session, llscope_view view, llscope_view_options options) {
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    options.size = sizeof options;
    llscope_error *error = llscope_profile_print(profile, view, &options, stream);
    if (error)
        fputs(llscope_error_message(error), stream);
    llscope_error_destroy(error);
    CHECK(fclose(stream) == 0);
    llscope_profile_close(profile);
    return text;
}

static bool says(llscope_session *session, llscope_view view, llscope_view_options options,
                 const char *words) {
    SCOPED_FREE char *text = printed(session, view, options);
    return strstr(text, words);
}

static llscope_stack_info stack_of(llscope_session *session, const char *name) {
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    llscope_stack_info info = {sizeof info};
    OK(llscope_profile_stack(profile, name, &info));
    llscope_profile_close(profile);
    return info;
}

static const char *with_frame(const char *linkage, int bytes) {
    static char ir[200];
    snprintf(ir, sizeof ir,
             "define %s i64 @big(ptr %%p) {\n  %%b = alloca [%d x i8]\n"
             "  store volatile i8 0, ptr %%b\n  ret i64 0\n}\n",
             linkage, bytes);
    return ir;
}

static void bind(struct jit jit, const char *name, void *address) {
    if (jit.engine) {
        LLVMModuleRef module = parse(jit.context, "");
        LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(jit.context), NULL, 0, false);
        LLVMAddModule(jit.engine, module);
        LLVMAddGlobalMapping(jit.engine, LLVMAddFunction(module, name, type), address);
        return;
    }
    LLVMOrcCSymbolMapPair pair = {LLVMOrcLLJITMangleAndIntern(jit.orc, name),
                                  {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported}}};
    NO_ERROR(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit.orc),
                                   LLVMOrcAbsoluteSymbols(&pair, 1)));
}

static long helper(void) {
    return 1;
}

TEST(an_address_means_the_function_that_is_there) {
    for (enum jit_kind kind = 0; kind < JIT_KINDS; kind++) {
        llscope_session *session = session_with((llscope_session_options){.collect = COUNTS});
        struct jit jit = jit_attached(session, kind);
        jit_add(jit, with_frame("", 4000));
        jit_function *big = jit_find(jit, "big");
        bind(jit, "bound", (void *)big);
        char ir[500];
        snprintf(ir, sizeof ir,
                 "declare i64 @bound(ptr)\n"
                 "define i64 @constant(ptr %%p) {\n  call i64 inttoptr (i64 %lu to ptr)(ptr %%p)\n"
                 "  ret i64 0\n}\n"
                 "define i64 @named(ptr %%p) {\n  call i64 @bound(ptr %%p)\n  ret i64 0\n}\n"
                 "define i64 @outward(ptr %%p) {\n  call i64 inttoptr (i64 %lu to ptr)()\n"
                 "  ret i64 0\n}\n",
                 (uintptr_t)big, (uintptr_t)helper);
        jit_add(jit, ir);
        static const char *const callers[] = {"constant", "named", "outward"};
        for (size_t i = 0; i < LENGTH(callers); i++)
            jit_find(jit, callers[i])(NULL);
        check_query(session, CALLS_BY_NAME, "big:2 constant:1 helper:1 named:1 outward:1 ");
        check_query(session,
                    "SELECT name || open || contradicted FROM possible_targets"
                    " JOIN target_sets USING (site) JOIN functions ON id = function ORDER BY 1",
                    "big00 helper00 ");
        for (size_t i = 0; i < 2; i++)
            assert_in_range(stack_of(session, callers[i]).worst_bytes, 3900, 4200);
        assert_int_equal(stack_of(session, "outward").gaps, LLSCOPE_GAP_EXTERNAL);
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

TEST(a_name_means_the_function_that_is_not_removed) {
    for (int variant = 0; variant < 4; variant++) {
        llscope_session *session = session_with((llscope_session_options){.collect = COUNTS});
        struct jit jit = jit_attached(session, variant & 1 ? WITH_RUNTIME_DYLD : WITH_JITLINK);
        LLVMOrcResourceTrackerRef tracker = NULL;
        static const int sizes[] = {1000, 9000, 3000};
        for (size_t i = 0; i < LENGTH(sizes); i++) {
            if (tracker)
                jit_remove(tracker);
            tracker = jit_add_removable(jit, with_frame(variant & 2 ? "weak" : "", sizes[i]));
            for (size_t call = 0; call <= i; call++)
                jit_find(jit, "big")(NULL);
        }
        assert_in_range(stack_of(session, "big").frame_bytes, 2900, 3200);
        check_query(session,
                    "SELECT count FROM call_counts JOIN functions ON id = callee WHERE key = 'big'",
                    "3 ");
        llscope_view_options shown = {.function = "big", .json = true};
        CHECK(says(session, LLSCOPE_VIEW_FUNCTION, shown, "\"calls\": 3"));
        jit_remove(tracker);
        CHECK(says(session, LLSCOPE_VIEW_FUNCTION, shown, "3 functions are called 'big'"));
        CHECK(says(session, LLSCOPE_VIEW_FUNCTION, shown, "removed"));
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

TEST(the_text_says_what_was_instrumented_and_what_was_not_measured) {
    for (int records = 0; records < 2; records++) {
        llscope_session *session = session_with(
            (llscope_session_options){.collect = records ? COUNTS | LLSCOPE_COLLECT_PASSES : 0});
        struct jit jit = jit_attached(session, WITH_JITLINK);
        jit_add(jit, with_frame("", 100));
        jit_find(jit, "big");
        static const llscope_view views[] = {LLSCOPE_VIEW_SUMMARY, LLSCOPE_VIEW_STACK,
                                             LLSCOPE_VIEW_PASSES, LLSCOPE_VIEW_FUNCTION};
        for (size_t i = 0; i < LENGTH(views); i++) {
            llscope_view_options options = {.function =
                                                views[i] == LLSCOPE_VIEW_FUNCTION ? "big" : NULL};
            assert_int_equal(says(session, views[i], options, "instrumented"), records);
            CHECK(!says(session, views[i], options, " optimising and"));
        }
        llscope_view_options by_file = {.by = "file"};
        CHECK(says(session, LLSCOPE_VIEW_PASSES, by_file, "Optimising was not measured."));
        CHECK(says(session, LLSCOPE_VIEW_PASSES, by_file, "  not measured"));
        by_file.json = true;
        CHECK(says(session, LLSCOPE_VIEW_PASSES, by_file, "\"optimize_ns\": null"));
        CHECK(!says(session, LLSCOPE_VIEW_PASSES, by_file, "\"optimize_ns\": 0"));
        CHECK(!says(session, LLSCOPE_VIEW_PASSES, by_file, "\"wall_ns\": null"));
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

static uint64_t words[64];
static size_t word_count;

static long capture(void) {
    word_count = llscope_backtrace_capture(NULL, words, LENGTH(words));
    return 0;
}

static void add_name_and_note(void *user, const llscope_trace_frame *frame) {
    if (!frame->library && frame->kind != LLSCOPE_FRAME_GAP)
        text_printf(user, "%s%s ", frame->name ? frame->name : "?", frame->note ? "!" : "");
    if (frame->name && equal(frame->name, "main"))
        text_add(user, "main");
}

// The JIT's frames, with ! after each that has a note, and then `main` if the trace reaches that.
static void check_trace(llscope_session *session, const char *expected) {
    SCOPED_TEXT struct text text = {0};
    OK(llscope_backtrace_frames(session, words, word_count, add_name_and_note, &text));
    assert_string_equal(text_string(&text), expected);
}

#define CALLER(name, callee)                                                                       \
    "define i64 @" name "(ptr %host) uwtable {\n  call i64 " callee "(ptr %host)\n  ret i64 "      \
    "1\n}\n"

TEST(a_direct_call_has_no_note_on_tail_calls) {
    for (enum jit_kind kind = 0; kind < JIT_KINDS; kind++) {
        llscope_session *session = session_with((llscope_session_options){0});
        struct jit jit = jit_attached(session, kind);
        jit_add(jit, CALLER("inner", "%host"));
        jit_add(
            jit,
            "declare i64 @inner(ptr)\n" CALLER("near", "@inner") CALLER(
                "far", "@near") "define i64 @jumps(ptr %host) {\n"
                                "  %r = tail call i64 @inner(ptr %host)\n  ret i64 %r\n}\n" CALLER(
                                    "doubtful", "@jumps"));
        // Only the call through a pointer has one.
        jit_find(jit, "far")((void *)capture);
        check_trace(session, "inner! near far main");
        jit_find(jit, "doubtful")((void *)capture);
        check_trace(session, "inner! doubtful! main");
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

TEST(a_trace_goes_through_code_from_before_attaching) {
    for (enum jit_kind kind = 0; kind < JIT_KINDS; kind++) {
        llscope_session *session = session_with((llscope_session_options){.exact_frames = true});
        struct jit jit = jit_create(kind);
        const char *early = "define internal i64 @hidden(ptr %host) uwtable {\n"
                            "  call i64 %host()\n  ret i64 1\n}\n" CALLER("early", "@hidden");
        LLVMOrcResourceTrackerRef tracker = jit.orc ? jit_add_removable(jit, early) : NULL;
        if (!jit.orc)
            jit_add(jit, early);
        jit_find(jit, "early");
        OK(jit.orc ? llscope_attach_lljit(session, jit.orc)
                   : llscope_attach_mcjit(session, jit.engine));
        if (jit.orc) {
            LLVMOrcResourceTrackerRef other = jit_add_removable(jit, with_frame("", 8));
            jit_find(jit, "big");
            jit_remove(other);
        }
        jit_add(jit, "declare i64 @early(ptr)\n" CALLER("late", "@early"));
        jit_find(jit, "late")((void *)capture);
        check_trace(session, "?! early! late main");
        check_query(session, "SELECT count(*) FROM notes WHERE text LIKE '%before llscope%'", "1 ");
        // Its tables go with it, so they must not be searched again.
        uint64_t removals = jit_code_removals;
        if (tracker)
            jit_remove(tracker);
        assert_int_equal(jit_code_removals - removals, tracker != NULL);
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

TEST(a_librarys_function_is_not_the_jits_of_that_name) {
    llscope_session *session = session_with((llscope_session_options){.collect = COUNTS});
    struct jit jits[2] = {jit_attached(session, WITH_JITLINK), jit_attached(session, WITH_JITLINK)};
    jit_add(jits[0], "define i64 @getpid() {\n  ret i64 0\n}\n");
    jit_find(jits[0], "getpid");
    jit_add(jits[1], "declare i64 @getpid(ptr)\n" CALLER("caller", "@getpid"));
    jit_find(jits[1], "caller")(NULL);
    check_query(session,
                "SELECT name || (module ISNULL) FROM call_counts JOIN functions ON id = callee"
                " ORDER BY 1",
                "caller0 getpid1 ");
    jit_dispose(jits[0]);
    jit_dispose(jits[1]);
    llscope_session_destroy(session);
}

RUN_TESTS(cmocka_unit_test(a_librarys_function_is_not_the_jits_of_that_name),
          cmocka_unit_test(an_address_means_the_function_that_is_there),
          cmocka_unit_test(a_name_means_the_function_that_is_not_removed),
          cmocka_unit_test(the_text_says_what_was_instrumented_and_what_was_not_measured),
          cmocka_unit_test(a_direct_call_has_no_note_on_tail_calls),
          cmocka_unit_test(a_trace_goes_through_code_from_before_attaching))
