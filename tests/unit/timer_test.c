// The pass timer, as a host uses it.
#include "check.h"
#include "this_processor.h"

#include "base/clock.h"
#include "bridge/ir.h"
#include "compiler/describe/ir.h"
#include "compiler/driver/ir_file.h"
#include "llscope/llscope.h"

#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

static const char program[] = "define internal i32 @_Z5twicei(i32 %n) {\n"
                              "  %a = alloca i32\n"
                              "  store i32 %n, ptr %a\n"
                              "  %b = load i32, ptr %a\n"
                              "  %c = add i32 %b, %b\n"
                              "  ret i32 %c\n"
                              "}\n"
                              "define i32 @_Z3sumPii(ptr %p, i32 %n) {\n"
                              "entry:\n"
                              "  br label %loop\n"
                              "loop:\n"
                              "  %i = phi i32 [0, %entry], [%next, %loop]\n"
                              "  %s = phi i32 [0, %entry], [%t, %loop]\n"
                              "  %q = getelementptr i32, ptr %p, i32 %i\n"
                              "  %v = load i32, ptr %q\n"
                              "  %w = call i32 @_Z5twicei(i32 %v)\n"
                              "  %t = add i32 %s, %w\n"
                              "  %next = add nsw i32 %i, 1\n"
                              "  %more = icmp slt i32 %next, %n\n"
                              "  br i1 %more, label %loop, label %done\n"
                              "done:\n"
                              "  ret i32 %t\n"
                              "}\n";

static const char selection[] = SELECTION_PASS;

struct host {
    llscope_timer *timer;
    LLVMTargetMachineRef machine;
    LLVMPassBuilderOptionsRef options;
    const char *ir;
    struct text object; // of the last compile
};

static void stop(struct host *host) {
    llscope_timer_destroy(host->timer);
    LLVMDisposeTargetMachine(host->machine);
    LLVMDisposePassBuilderOptions(host->options);
    text_free(&host->object);
}
#define HOST SCOPED(stop) struct host

static struct host start(uint32_t details, LLVMCodeGenOptLevel level) {
    llvm_initialize();
    struct host host = {.options = LLVMCreatePassBuilderOptions(), .ir = program};
    OK(llscope_timer_create(&(llscope_timer_options){sizeof(llscope_timer_options), details},
                            &host.timer));
    LLVMTargetRef target = NULL;
    CHECK(!LLVMGetTargetFromTriple(OWN_TRIPLE, &target, NULL));
    host.machine = LLVMCreateTargetMachine(target, OWN_TRIPLE, OWN_CPU, "", level, LLVMRelocPIC,
                                           LLVMCodeModelDefault);
    return host;
}

static LLVMModuleRef parse(const char *ir) {
    char *message = NULL;
    return bridge_parse_ir(LLVMContextCreate(), (struct slice){ir, strlen(ir)}, "sums", &message);
}

// Without a timer, this is LLVM alone. It makes no assertion, so that any thread can call it.
static bool compile(struct host *host, llscope_timer *timer, const char *pipeline) {
    LLVMModuleRef module = parse(host->ir);
    LLVMTargetMachineRef machine = host->machine;
    LLVMMemoryBufferRef object = NULL;
    char *message = NULL;
    bool failed = timer ? llscope_run_passes(timer, module, pipeline, machine, host->options) ||
                              llscope_emit_to_memory_buffer(timer, machine, module, LLVMObjectFile,
                                                            &message, &object)
                        : LLVMRunPasses(module, pipeline, machine, host->options) ||
                              LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile,
                                                                  &message, &object);
    text_clear(&host->object);
    if (!failed)
        text_append(&host->object, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    LLVMDisposeMemoryBuffer(object);
    ir_dispose(module);
    return !failed;
}

static void release_times(llscope_pass_times **times) {
    llscope_pass_times_destroy(*times);
}
#define TIMES SCOPED(release_times) llscope_pass_times *

static llscope_pass_times *take(llscope_timer *timer) {
    llscope_pass_times *times = NULL;
    OK(llscope_timer_read(timer, &times));
    OK(llscope_timer_reset(timer));
    return times;
}

// Either name may be NULL. A row that is not there is all zeros.
static llscope_pass_time row(const llscope_pass_times *times, const char *pass,
                             const char *function) {
    const llscope_pass_time *const *rows = !pass      ? times->functions
                                           : function ? times->pairs
                                                      : times->passes;
    size_t count = !pass ? times->function_count : function ? times->pair_count : times->pass_count;
    for (size_t i = 0; i < count; i++)
        if ((!pass || equal(rows[i]->pass, pass)) &&
            (!function || equal(rows[i]->function, function)))
            return *rows[i];
    return (llscope_pass_time){0};
}

static void check_sums(const llscope_pass_times *times) {
    uint64_t phases[4] = {0};
    for (size_t i = 0; i < times->pass_count; i++) {
        const llscope_pass_time *pass = times->passes[i];
        CHECK(pass->self_ns <= pass->total_ns && pass->total_ns <= times->wall_ns);
        CHECK(!strstr(pass->pass, "Pass Manager") && !strstr(pass->pass, "Adaptor"));
        phases[pass->phase] += pass->self_ns;
    }
    CHECK(phases[LLSCOPE_PHASE_OPTIMIZE] + phases[LLSCOPE_PHASE_ANALYSIS] <= times->optimize_ns);
    CHECK(phases[LLSCOPE_PHASE_CODEGEN] <= times->codegen_ns);
    assert_int_equal(phases[LLSCOPE_PHASE_HOST], times->host_ns);
    assert_int_equal(times->wall_ns, times->optimize_ns + times->codegen_ns + times->host_ns);
    CHECK(!times->incomplete);
}

static bool same_bytes(const struct text *a, const struct text *b) {
    return a->length && a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

TEST(the_code_is_the_same_under_each_option) {
    SCOPED_TEXT struct text before = {0};
    for (int variant = 0; variant < 3; variant++) {
        HOST host = start(variant ? LLSCOPE_PASSES_INSTRUCTIONS | LLSCOPE_PASSES_TIMELINE : 0,
                          LLVMCodeGenLevelDefault);
        LLVMPassBuilderOptionsSetLoopVectorization(host.options, variant == 0);
        LLVMPassBuilderOptionsSetLoopInterleaving(host.options, variant == 0);
        LLVMPassBuilderOptionsSetInlinerThreshold(host.options, variant == 2 ? 0 : -1);
        LLVMPassBuilderOptionsSetVerifyEach(host.options, variant == 2);
        const char *pipeline = variant == 2 ? "default<O0>" : "default<O2>";
        CHECK(compile(&host, NULL, pipeline) && !same_bytes(&host.object, &before));
        text_clear(&before);
        text_append(&before, host.object.bytes, host.object.length);
        CHECK(compile(&host, host.timer, pipeline) && same_bytes(&host.object, &before));
        TIMES times = take(host.timer);
        check_sums(times);
        assert_int_equal(row(times, "VerifierPass", NULL).runs, variant == 2);
    }
}

TEST(functions_are_charged_in_both_phases) {
    HOST host = start(0, LLVMCodeGenLevelDefault);
    CHECK(compile(&host, host.timer, "default<O2>"));
    TIMES times = take(host.timer);
    assert_string_equal(times->module, "sums");
    assert_int_equal(times->function_count, 2);
    assert_string_equal(row(times, NULL, "sum(int*, int)").symbol, "_Z3sumPii");
    static const char *const on_sum[] = {"InlinerPass", "LICMPass", "DominatorTreeAnalysis",
                                         selection, "Loop Strength Reduction"};
    for (size_t i = 0; i < LENGTH(on_sum); i++)
        CHECK(row(times, on_sum[i], "sum(int*, int)").runs);
    CHECK(row(times, "SROAPass", "twice(int)").self_ns &&
          !row(times, selection, "twice(int)").runs);
    assert_int_equal(row(times, "Pre-ISel Intrinsic Lowering", NULL).runs, 1);
    CHECK(!row(times, selection, NULL).has_changes &&
          !row(times, "SROAPass", NULL).has_instructions);
    assert_int_equal(times->timeline_count, 0);
}

TEST(timing_goes_on_and_off_and_on) {
    HOST host = start(0, LLVMCodeGenLevelDefault);
    for (int round = 0; round < 3; round++) {
        bool on = round != 1;
        OK(llscope_timer_enable(host.timer, on));
        OK(llscope_timer_begin_span(host.timer, "all", NULL));
        CHECK(compile(&host, host.timer, "sroa"));
        OK(llscope_timer_end_span(host.timer));
        TIMES times = take(host.timer);
        assert_int_equal(row(times, "SROAPass", NULL).runs, on ? 2 : 0);
        assert_int_equal(row(times, selection, NULL).runs, on ? 2 : 0);
        CHECK(on == (times->wall_ns > 0) && on == (times->pass_count > 0));
    }
}

TEST(two_pipelines_are_apart_until_they_are_summed) {
    HOST host = start(0, LLVMCodeGenLevelDefault);
    CHECK(compile(&host, host.timer, "sroa,sroa"));
    TIMES first = take(host.timer);
    CHECK(compile(&host, host.timer, "dce"));
    TIMES second = take(host.timer);
    CHECK(!row(first, "DCEPass", NULL).runs && !row(second, "SROAPass", NULL).runs);
    llscope_pass_time sroa = row(first, "SROAPass", NULL);
    CHECK(sroa.runs == 4 && sroa.has_changes && sroa.changed_runs == 1);
    CHECK(sroa.unchanged_ns > 0 && sroa.unchanged_ns < sroa.self_ns);
    assert_int_equal(row(second, "DCEPass", NULL).unchanged_ns,
                     row(second, "DCEPass", NULL).self_ns);

    OK(llscope_timer_add(host.timer, first));
    OK(llscope_timer_add(host.timer, second));
    TIMES sum = take(host.timer);
    check_sums(sum);
    assert_int_equal(sum->wall_ns, first->wall_ns + second->wall_ns);
    assert_int_equal(row(sum, "SROAPass", "twice(int)").changed_runs, 1);
    assert_int_equal(row(sum, selection, NULL).runs, 4);
    assert_int_equal(row(sum, NULL, "twice(int)").self_ns,
                     row(first, NULL, "twice(int)").self_ns +
                         row(second, NULL, "twice(int)").self_ns);
}

static int64_t count_instructions(LLVMModuleRef module) {
    int64_t count = 0;
    FOR_FUNCTIONS (function, module)
        FOR_BLOCKS (block, function)
            FOR_INSTRUCTIONS (instruction, block)
                count++;
    return count;
}

TEST(instruction_changes_add_up_to_the_modules) {
    // The inliner's manager, and no pass, would delete a static function.
    SCOPED_TEXT struct text ir = {0};
    text_printf(&ir, "define %s", strstr(program, "i32"));
    text_add(&ir, "define i32 @\"\\01raw\"(i32 %n) {\n %a = call i32 @_Z5twicei(i32 %n)\n"
                  " %b = call i32 @_Z5twicei(i32 %a)\n ret i32 %b\n}\n"
                  "define i32 @0(i32 %n) {\n %a = call i32 @_Z5twicei(i32 %n)\n ret i32 %a\n}\n"
                  "define internal void @dead() {\n ret void\n}\n");
    static const char *const pipelines[] = {"globaldce,cgscc(inline),function(sroa)",
                                            "default<O2>"};
    for (size_t i = 0; i < LENGTH(pipelines); i++) {
        HOST host = start(LLSCOPE_PASSES_INSTRUCTIONS, LLVMCodeGenLevelDefault);
        LLVMModuleRef module = parse(ir.bytes);
        int64_t count = count_instructions(module);
        CHECK(!llscope_run_passes(host.timer, module, pipelines[i], host.machine, host.options));
        TIMES times = take(host.timer);
        for (size_t pass = 0; pass < times->pass_count; pass++)
            count += times->passes[pass]->instructions;
        assert_int_equal(count, count_instructions(module));
        assert_int_equal(row(times, "SROAPass", "twice(int)").instructions, -3);
        CHECK(!row(times, "DominatorTreeAnalysis", NULL).has_instructions);
        ir_dispose(module);
    }
}

TEST(spans_nest_around_passes_and_themselves) {
    HOST host = start(LLSCOPE_PASSES_TIMELINE, LLVMCodeGenLevelDefault);
    OK(llscope_timer_begin_span(host.timer, "build", NULL));
    OK(llscope_timer_begin_span(host.timer, "parse", "_Z5twicei"));
    OK(llscope_timer_begin_span(host.timer, "parse", "_Z5twicei"));
    fails_with(llscope_timer_reset(host.timer), LLSCOPE_ERROR_ARGUMENT);
    OK(llscope_timer_end_span(host.timer));
    OK(llscope_timer_end_span(host.timer));
    CHECK(compile(&host, host.timer, "sroa"));
    OK(llscope_timer_end_span(host.timer));
    fails_with(llscope_timer_end_span(host.timer), LLSCOPE_ERROR_ARGUMENT);
    TIMES times = take(host.timer);
    check_sums(times);
    assert_int_equal(row(times, "build", NULL).total_ns, times->wall_ns);
    llscope_pass_time parse = row(times, "parse", "twice(int)");
    CHECK(parse.runs == 2 && parse.total_ns == parse.self_ns && parse.phase == LLSCOPE_PHASE_HOST);

    const llscope_pass_span *whole = times->timeline[times->timeline_count - 1];
    CHECK(equal(whole->pass, "build") && !whole->depth && whole->duration_ns == times->wall_ns);
    CHECK(times->timeline[0]->depth == 2 && equal(times->timeline[0]->function, "twice(int)"));
    uint64_t selecting_ns = 0;
    for (size_t i = 0; i + 1 < times->timeline_count; i++) {
        const llscope_pass_span *span = times->timeline[i];
        CHECK(span->depth && span->thread == (uint32_t)gettid() &&
              span->start_ns >= whole->start_ns);
        CHECK(span->start_ns + span->duration_ns <= whole->start_ns + whole->duration_ns);
        selecting_ns += equal(span->pass, selection) ? span->duration_ns : 0;
    }
    // The printer's last span has no function: it writes the object.
    const llscope_pass_span *writing = NULL;
    for (size_t i = 0; i < times->timeline_count; i++)
        writing = equal(times->timeline[i]->pass, PRINTER_PASS) ? times->timeline[i] : writing;
    CHECK(writing && !writing->symbol);
    assert_int_equal(selecting_ns, row(times, selection, NULL).total_ns);
}

enum { THREADS = 4, ROUNDS = 10 };
static const char *const own_passes[THREADS][2] = {
    {"sroa", "SROAPass"}, {"dce", "DCEPass"}, {"gvn", "GVNPass"}, {"sccp", "SCCPPass"}};

struct worker {
    struct host host;
    const char *pipeline;
    pthread_barrier_t *barrier;
    int compiled;
};

static void *work(void *user) {
    struct worker *worker = user;
    for (int i = 0; i < ROUNDS; i++) {
        pthread_barrier_wait(worker->barrier);
        worker->compiled += compile(&worker->host, worker->host.timer, worker->pipeline);
    }
    return NULL;
}

TEST(four_threads_are_timed_apart) {
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){start(0, LLVMCodeGenLevelDefault), own_passes[i][0], &barrier};
        CHECK(pthread_create(&threads[i], NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        TIMES times = take(workers[i].host.timer);
        check_sums(times);
        assert_int_equal(workers[i].compiled, ROUNDS);
        assert_int_equal(row(times, selection, NULL).runs, 2 * ROUNDS);
        for (int other = 0; other < THREADS; other++)
            assert_int_equal(row(times, own_passes[other][1], NULL).runs,
                             other == i ? 2 * ROUNDS : 0);
        stop(&workers[i].host);
    }
}

// Only a sanitized build has this, and there mallinfo2 sees nothing.
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static int64_t heap_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes)
        return (int64_t)__sanitizer_get_current_allocated_bytes();
    struct mallinfo2 info = mallinfo2();
    return (int64_t)(info.uordblks + info.hblkhd);
}

static int64_t growth_over(struct host *host, llscope_timer *timer, int compiles) {
    int64_t before = heap_bytes();
    for (int i = 0; i < compiles; i++) {
        CHECK(compile(host, timer, "dce"));
        // The first half is read one by one, and the rest adds up in the timer.
        if (timer && i < compiles / 2)
            llscope_pass_times_destroy(take(timer));
    }
    return heap_bytes() - before;
}

TEST(ten_thousand_compiles_keep_nothing) {
    enum { COMPILES = 10000, FEWER = 10, CACHED_BY_MALLOC = 2 * COMPILES };
    HOST host = start(0, LLVMCodeGenLevelNone);
    host.ir = "define void @f() {\n ret void\n}\n";
    growth_over(&host, host.timer, 200);
    int64_t untimed = growth_over(&host, NULL, COMPILES / FEWER);
    int64_t timed = growth_over(&host, host.timer, COMPILES);
    if (timed > MAX_OF(untimed, 0) * FEWER + CACHED_BY_MALLOC)
        fail_msg("the heap grew by %ld bytes, and by %ld over a tenth as many untimed", timed,
                 untimed);
    TIMES times = take(host.timer);
    assert_int_equal(row(times, "DCEPass", NULL).runs, COMPILES / 2);
}

static void keep_times(void *user, const llscope_pass_times *times) {
    llscope_error_destroy(llscope_timer_add(user, times));
}

static void print_view(llscope_profile *profile, struct text *out) {
    FILE *stream = open_memstream(&out->bytes, &out->length);
    llscope_view_options options = {sizeof options, .json = true};
    OK(llscope_profile_print(profile, LLSCOPE_VIEW_PASSES, &options, stream));
    CHECK(fclose(stream) == 0);
}

TEST(a_session_has_the_jits_times_and_the_hosts) {
    HOST host = start(0, LLVMCodeGenLevelDefault);
    llscope_session *session = NULL;
    LLVMOrcLLJITRef jit = NULL;
    OK(llscope_session_create(NULL, &session));
    OK(llscope_session_on_pass_times(session, keep_times, host.timer));
    OK(llscope_session_set_pass_details(session, LLSCOPE_PASSES_INSTRUCTIONS));
    CHECK(!LLVMOrcCreateLLJIT(&jit, NULL));
    OK(llscope_attach_lljit(session, jit));
    LLVMModuleRef module = parse(program);
    OK(llscope_timer_begin_span(host.timer, "lower", "_Z5twicei"));
    OK(llscope_timer_end_span(host.timer));
    CHECK(!llscope_run_passes(host.timer, module, "sroa", NULL, host.options));
    TIMES own = take(host.timer);
    OK(llscope_session_add_pass_times(session, own));
    // A bracket sees the same passes as the session does, and not the session's markers.
    HOST outer = start(0, LLVMCodeGenLevelDefault);
    OK(llscope_timer_begin_legacy(outer.timer, module, NULL, LLSCOPE_PHASE_CODEGEN));
    uint64_t address = 0;
    CHECK(!LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                       bridge_thread_safe_module(module)) &&
          !LLVMOrcLLJITLookup(jit, &address, "_Z3sumPii"));
    TIMES jits = take(host.timer);
    check_sums(jits);
    OK(llscope_timer_end_legacy(outer.timer));
    TIMES bracketed = take(outer.timer);
    check_sums(bracketed);
    assert_int_equal(bracketed->pass_count, jits->pass_count);
    for (size_t i = 0; i < jits->pass_count; i++)
        assert_int_equal(row(bracketed, jits->passes[i]->pass, NULL).runs, jits->passes[i]->runs);
    CHECK(!jits->optimize_ns && row(jits, selection, "twice(int)").instructions > 0);

    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    CHECK(!LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
    uint64_t wall_ns = 0;
    OK(llscope_profile_compile_time(profile, &wall_ns));
    assert_int_equal(wall_ns, own->wall_ns + jits->wall_ns);
    SCOPED_TEXT struct text json = {0};
    SCOPED_TEXT struct text wanted = {0};
    print_view(profile, &json);
    llscope_profile_close(profile);
    text_printf(&wanted, "\"symbol\": \"_Z5twicei\", \"self_ns\": %lu,",
                row(own, NULL, "twice(int)").self_ns + row(jits, NULL, "twice(int)").self_ns);
    CHECK(strstr(json.bytes, wanted.bytes) && strstr(json.bytes, "\"lower\", \"phase\": \"host\""));
}

TEST(errors_are_llvms_and_leave_the_timer_usable) {
    HOST host = start(0, LLVMCodeGenLevelDefault);
    LLVMModuleRef module = parse(program);
    llscope_error *ours =
        error_from_llvm(llscope_run_passes(host.timer, module, "nonsense", NULL, host.options));
    llscope_error *theirs = error_from_llvm(LLVMRunPasses(module, "nonsense", NULL, host.options));
    CHECK(ours && equal(llscope_error_message(ours), llscope_error_message(theirs)));
    llscope_error_destroy(ours);
    llscope_error_destroy(theirs);
    fails_with(error_from_llvm(llscope_run_passes(host.timer, NULL, "dce", NULL, host.options)),
               LLSCOPE_ERROR_INPUT);
    char *message = NULL;
    CHECK(llscope_emit_to_file(host.timer, host.machine, module, "/dev/null/a.o", LLVMObjectFile,
                               &message) &&
          strstr(message, "Not a directory"));
    LLVMDisposeMessage(message);
    fails_with(llscope_timer_end_legacy(host.timer), LLSCOPE_ERROR_ARGUMENT);
    fails_with(llscope_timer_begin_legacy(host.timer, module, NULL, LLSCOPE_PHASE_HOST),
               LLSCOPE_ERROR_ARGUMENT);
    fails_with(llscope_timer_add(host.timer, NULL), LLSCOPE_ERROR_ARGUMENT);
    llscope_timer *other = NULL;
    fails_with(
        llscope_timer_create(&(llscope_timer_options){sizeof(llscope_timer_options), 64}, &other),
        LLSCOPE_ERROR_ARGUMENT);
    OK(llscope_timer_reset(host.timer));

    // A bracket in which no pass runs says so, even when the context goes first.
    OK(llscope_timer_begin_legacy(host.timer, module, NULL, LLSCOPE_PHASE_CODEGEN));
    ir_dispose(module);
    OK(llscope_timer_end_legacy(host.timer));
    TIMES times = take(host.timer);
    CHECK(times->incomplete && !times->pass_count);
}

// Only bounds that hold at any speed.
TEST(time_asleep_is_told_from_time_running) {
    enum { NAP_NS = 20000000 };
    llscope_timer *timer = NULL;
    OK(llscope_timer_create(NULL, &timer));
    OK(llscope_timer_begin_span(timer, "both", NULL));
    usleep(NAP_NS / 1000);
    for (uint64_t start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
         clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start < NAP_NS;) {
    }
    OK(llscope_timer_end_span(timer));
    TIMES times = take(timer);
    CHECK(times->waited_ns > NAP_NS / 2 && times->wall_ns - times->waited_ns >= NAP_NS);
    llscope_timer_destroy(timer);
}

static struct unit *unit_with(uint64_t first_ns, uint64_t second_ns) {
    struct unit *unit = NULL;
    OK(unit_create(&unit));
    unit->header.optimize_ns = first_ns + second_ns;
    // Each compile numbers its names in its own way.
    names_intern(&unit->names, first_ns % 2 ? "odd" : "not odd");
    name_id function = names_intern(&unit->names, "f");
    OK(PUSH(unit->passes,
            {first_ns, .name = names_intern(&unit->names, "A"), .function = function}));
    if (second_ns)
        OK(PUSH(unit->passes,
                {second_ns, .name = names_intern(&unit->names, "B"), .function = function}));
    return unit;
}

TEST(repeats_give_medians_and_spreads) {
    SCOPED_UNIT struct unit *unit = unit_with(90, 0);
    struct unit *others[] = {unit_with(11, 8), unit_with(20, 50), unit_with(31, 4)};
    OK(unit_take_medians(unit, others, LENGTH(others)));
    // Pass A, the function as a whole, and pass B.
    static const uint64_t medians[] = {25, 52, 6}, spreads[] = {79, 71, 50};
    assert_int_equal(unit->spreads.count, 1 + LENGTH(spreads));
    FOR_ROWS (spread, unit->spreads) {
        assert_int_equal(unit->passes.items[spread->pass].self_ns, medians[spread->pass - 1]);
        assert_int_equal(spread->ns, spreads[spread->pass - 1]);
    }
    CHECK(unit->header.optimize_ns == 52 && unit->header.spread_ns == 71 &&
          unit->header.repeats == 4);
    for (size_t i = 0; i < LENGTH(others); i++)
        unit_destroy(others[i]);
}

RUN_TESTS(cmocka_unit_test(the_code_is_the_same_under_each_option),
          cmocka_unit_test(functions_are_charged_in_both_phases),
          cmocka_unit_test(timing_goes_on_and_off_and_on),
          cmocka_unit_test(two_pipelines_are_apart_until_they_are_summed),
          cmocka_unit_test(instruction_changes_add_up_to_the_modules),
          cmocka_unit_test(spans_nest_around_passes_and_themselves),
          cmocka_unit_test(four_threads_are_timed_apart),
          cmocka_unit_test(ten_thousand_compiles_keep_nothing),
          cmocka_unit_test(a_session_has_the_jits_times_and_the_hosts),
          cmocka_unit_test(errors_are_llvms_and_leave_the_timer_usable),
          cmocka_unit_test(time_asleep_is_told_from_time_running),
          cmocka_unit_test(repeats_give_medians_and_spreads))
