// A host that shares only bytes with llscope, and has allocators of its own.
#include "jits.h"
#include "this_processor.h"

#include <llvm-c/BitWriter.h>

static const char program[] = "@cells = global [8 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6,"
                              " i64 7, i64 8]\n"
                              "@total = internal global i64 0\n"
                              "define internal i64 @leaf(ptr %hook, i64 %i) noinline {\n"
                              "  call void %hook()\n"
                              "  %cell = getelementptr i64, ptr @cells, i64 %i\n"
                              "  %n = load i64, ptr %cell\n"
                              "  store volatile i64 %n, ptr @total\n"
                              "  ret i64 %n\n"
                              "}\n"
                              "define i64 @run(ptr %hook) nounwind {\n"
                              "  %a = call i64 @leaf(ptr %hook, i64 2)\n"
                              "  %b = call i64 @leaf(ptr %hook, i64 7)\n"
                              "  %sum = add i64 %a, %b\n"
                              "  ret i64 %sum\n"
                              "}\n";

static llscope_error *generate(llscope_session *session, const char *ir,
                               llscope_bitcode_options options, llscope_code **code) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(parse(context, ir));
    options.size = sizeof options;
    llscope_error *error = llscope_code_generate(session, LLVMGetBufferStart(bitcode),
                                                 LLVMGetBufferSize(bitcode), &options, code);
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMContextDispose(context);
    return error;
}

static void load(llscope_session *session, struct jit jit, const char *ir,
                 llscope_bitcode_options options) {
    llscope_code *code = NULL;
    OK(generate(session, ir, options, &code));
    OK(jit_load_code(jit, code));
    llscope_code_destroy(code);
}

static void check_query(llscope_session *session, const char *sql, const char *expected) {
    llscope_profile *profile = NULL;
    llscope_rows *rows = NULL;
    OK(llscope_session_profile(session, &profile));
    OK(llscope_profile_query(profile, sql, NULL, &rows));
    llscope_profile_close(profile);
    SCOPED_TEXT struct text text = {0};
    for (size_t i = 0; i < rows->row_count * rows->column_count; i++) {
        const llscope_value *value = &rows->values[i];
        if (value->type == LLSCOPE_VALUE_INTEGER)
            text_printf(&text, "%ld ", value->integer);
        else
            text_printf(&text, "%s ", value->bytes ? (const char *)value->bytes : "?");
    }
    llscope_rows_destroy(rows);
    assert_string_equal(text_string(&text), expected);
}

static uint64_t trace[64];
static size_t trace_words;

static void capture(void) {
    trace_words = llscope_backtrace_capture(NULL, trace, LENGTH(trace));
}

TEST(an_object_is_recorded_wherever_its_sections_lie) {
    static const llscope_bitcode_options machines[] = {
        {.name = "jit"},
        {.name = "jit", .level = "3", .relocation = "static", .code_model = "large"},
        {.name = "jit", .level = "0", .relocation = "pic", .code_model = "small"},
    };
    for (size_t i = 0; i < 2 * LENGTH(machines); i++) {
        llscope_session *session = session_with((llscope_session_options){
            .collect = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_BACKTRACES | LLSCOPE_COLLECT_CALLS |
                       LLSCOPE_COLLECT_MEMORY});
        struct jit jit = jit_create(i % 2 ? WITH_JITLINK : WITH_RUNTIME_DYLD);
        load(session, jit, "define void @first() { ret void }", machines[i / 2]);
        load(session, jit, program, machines[i / 2]);
        for (int turn = 0; turn < 3; turn++)
            assert_int_equal(jit_find(jit, "run")(capture), 3 + 8);
        SCOPED_TEXT struct text names = {0};
        OK(llscope_backtrace_frames(session, trace, trace_words, add_jit_name, &names));
        assert_string_equal(text_string(&names), "leaf+ run+ ");
        check_query(session,
                    "SELECT f.name, m.name, calls FROM function_calls JOIN functions f"
                    " ON f.id = function JOIN modules m ON m.id = module ORDER BY 1",
                    "first jit 0 leaf jit 6 run jit 3 ");
        check_query(session,
                    "SELECT name, sum(count) FROM accesses JOIN objects ON id = object GROUP BY 1",
                    "cells 6 total 6 ");
        OK(llscope_object_removed(session, 1));
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

// A function, an instruction's bytes that it has only with a feature, and a CPU with that feature.
#ifdef __aarch64__
#define NEEDING "atomicrmw add ptr %p, i32 %n monotonic"
#define BYTES "\x21\xb8" // ldadd w1
#define FEATURE "lse"
#define CPU "neoverse-n1"
#else
#define NEEDING "call i32 @llvm.ctpop.i32(i32 %n)"
#define BYTES "\xf3\x0f\xb8"
#define FEATURE "popcnt"
#define CPU "nehalem"
#endif

static bool uses_feature(llscope_session *session, llscope_bitcode_options options) {
    llscope_code *code = NULL;
    OK(generate(session,
                "define i32 @bits(ptr %p, i32 %n) {\n"
                "  %count = " NEEDING "\n"
                "  ret i32 %count\n"
                "}\n"
                "declare i32 @llvm.ctpop.i32(i32)\n",
                options, &code));
    bool found = memmem(code->object, code->object_size, BYTES, strlen(BYTES));
    llscope_code_destroy(code);
    return found;
}

TEST(the_code_is_for_the_hosts_processor) {
    llscope_session *session = session_with((llscope_session_options){0});
    CHECK(!uses_feature(session, (llscope_bitcode_options){0}));
    CHECK(uses_feature(session, (llscope_bitcode_options){.cpu = CPU}));
    CHECK(uses_feature(session, (llscope_bitcode_options){.features = "-dropped,+" FEATURE ","}));
    CHECK(!uses_feature(session, (llscope_bitcode_options){.cpu = CPU, .features = "-" FEATURE}));
    llscope_session_destroy(session);
}

static void fails_saying(llscope_error *error, const char *words) {
    CHECK(error);
    if (!strstr(llscope_error_message(error), words))
        fail_msg("%s", llscope_error_message(error));
    llscope_error_destroy(error);
}

TEST(bad_input_is_named) {
    static const struct {
        const char *ir;
        llscope_bitcode_options options;
        const char *words;
    } cases[] = {
        {program,
         {.name = "mine", .cpu = "z80"},
         "mine: LLVM " LLSCOPE_LLVM_VERSION " does not know"},
        {program, {.features = "avx"}, "'avx' needs a + or a -"},
        {program, {.level = "s"}, "unknown level 's'"},
        {program, {.relocation = "pie"}, "unknown relocation 'pie'"},
        {program, {.code_model = "tiny"}, "unknown code model 'tiny'"},
        {"target triple = \"" OTHER_PROCESSOR "-linux-gnu\"", {0}, "it is for " OTHER_PROCESSOR},
        {"define void @f() { call void asm \"nonsense\", \"\"() ret void }", {0}, "nonsense"},
    };
    llscope_session *session = session_with((llscope_session_options){0});
    llscope_code *code = NULL;
    for (size_t i = 0; i < LENGTH(cases); i++)
        fails_saying(generate(session, cases[i].ir, cases[i].options, &code), cases[i].words);
    fails_saying(llscope_code_generate(session, "BC\xc0\xde....", 8, NULL, &code), "newer LLVM");
    CHECK(!code);
    OK(llscope_code_generate(session, program, strlen(program), NULL, &code));
    fails_saying(llscope_code_loaded(code, (const uint64_t[16]){0}, 1), "is not loaded");
    llscope_code_destroy(code);
    fails_saying(llscope_session_remove_allocation(session, &code), "does not collect memory");
    OK(llscope_session_add_note(session, "Twice."));
    OK(llscope_session_add_note(session, "Twice."));
    check_query(session, "SELECT topic, text FROM notes WHERE text GLOB 'Tw*'", "all Twice. ");
    llscope_session_destroy(session);
}

static const char allocating[] = "define i64 @read(ptr %given) {\n"
                                 "  %n = load volatile i64, ptr %given\n"
                                 "  ret i64 %n\n"
                                 "}\n"
                                 "define i64 @grow(ptr %allocator) {\n"
                                 "  %all = load [3 x ptr], ptr %allocator\n"
                                 "  %allocate = extractvalue [3 x ptr] %all, 0\n"
                                 "  %reallocate = extractvalue [3 x ptr] %all, 1\n"
                                 "  %small = call ptr %allocate(i64 16)\n"
                                 "  store volatile i64 7, ptr %small\n"
                                 "  %large = call ptr %reallocate(ptr %small, i64 4000)\n"
                                 "  %n = load volatile i64, ptr %large\n"
                                 "  %result = ptrtoint ptr %large to i64\n"
                                 "  ret i64 %result\n"
                                 "}\n";

TEST(a_hosts_own_memory_makes_objects) {
    llscope_session *session =
        session_with((llscope_session_options){.collect = LLSCOPE_COLLECT_MEMORY});
    struct jit jit = jit_create(WITH_RUNTIME_DYLD);
    load(session, jit, allocating, (llscope_bitcode_options){0});
    static _Alignas(64) long arrays[2][8];
    for (size_t i = 0; i < LENGTH(arrays); i++) {
        llscope_allocation array = {sizeof array, arrays[i], sizeof arrays[i], "grid", "setup",
                                    "/a.py",      12};
        OK(llscope_session_add_allocation(session, &array));
        jit_find(jit, "read")(&arrays[i][7]);
    }
    OK(llscope_session_remove_allocation(session, arrays[0]));
    jit_find(jit, "read")(arrays[0]);

    llscope_allocator allocator = {malloc, realloc, free};
    OK(llscope_wrap_allocator(&allocator));
    long *grown = (long *)jit_find(jit, "grow")(&allocator);
    assert_int_equal(*grown, 7);
    allocator.release(grown);
    fails_with(llscope_wrap_allocator(&allocator), LLSCOPE_ERROR_UNSUPPORTED);

    check_query(session,
                "SELECT name, function_name, file, line, allocations, o.bytes, unfreed_bytes,"
                " (SELECT sum(count) FROM accesses WHERE object = id) FROM objects o"
                " WHERE kind = 'heap' ORDER BY id",
                "grid setup /a.py 12 2 128 64 2 ? grow ? ? 2 4016 0 2 ");
    OK(llscope_object_removed(session, 1));
    jit_dispose(jit);
    llscope_session_destroy(session);
}

RUN_TESTS(cmocka_unit_test(an_object_is_recorded_wherever_its_sections_lie),
          cmocka_unit_test(the_code_is_for_the_hosts_processor),
          cmocka_unit_test(bad_input_is_named), cmocka_unit_test(a_hosts_own_memory_makes_objects))
