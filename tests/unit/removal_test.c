// What becomes of the counters and the results of code that is removed.
#include "jits.h"
#include "queries.h"

#include "session/session.h"

#include <malloc.h>
#include <sys/wait.h>

enum {
    COUNTS = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_CALLS |
             LLSCOPE_COLLECT_BLOCKS,
    NAMES = 6,
    // The other rows and columns of a table of calls.
    HELPER = NAMES,
    LIBRARY,
    OUTSIDE,
    ROWS,
};

static int seeds(int usual) {
    const char *factor = getenv("LLSCOPE_SEEDS");
    return usual * (factor ? (int)strtol(factor, NULL, 10) : 1);
}

TEST(returned_ranges_are_taken_lowest_first) {
    enum { GRANULES = 256 };
    uint64_t seed = 1;
    _Atomic uint64_t bits[GRANULES / 64] = {0};
    bool is_free[GRANULES] = {0};
    for (int step = 0; step < seeds(20000); step++) {
        uint32_t length = 1 + pick(&seed, step % 2 ? 5 : 150);
        uint32_t count = length * GRANULE_NUMBERS - pick(&seed, GRANULE_NUMBERS);
        if (pick(&seed, 3) == 0) {
            uint32_t start = pick(&seed, GRANULES - length + 1);
            returned_add(bits, start * GRANULE_NUMBERS, count);
            memset(is_free + start, true, length);
            continue;
        }
        uint32_t end = 0;
        uint32_t run = 0;
        while (end < GRANULES && run < length)
            run = is_free[end++] ? run + 1 : 0;
        uint32_t first = 0;
        assert_int_equal(returned_take(bits, GRANULES * GRANULE_NUMBERS, count, &first),
                         run == length);
        if (run == length) {
            assert_int_equal(first, (end - length) * GRANULE_NUMBERS);
            memset(is_free + end - length, false, length);
        }
    }
}

// Each function calls its module's helper, the C library, perhaps an older module's function, and
// the pointer that it is given, if any. The test works out what that comes to.
struct loaded {
    LLVMOrcResourceTrackerRef tracker;
    jit_function *function;
    int callee;    // or -1
    bool is_stale; // its callee is gone
};

struct world {
    struct jit jit;
    struct loaded modules[NAMES];
    uint64_t calls[ROWS][ROWS];
    uint64_t instructions;
    uint32_t largest_array[NAMES];
};

static void load(struct world *world, int name, int callee, uint32_t array_bytes) {
    SCOPED_TEXT struct text ir = {0};
    text_add(&ir, "declare i64 @labs(i64)\n"
                  "define internal void @helper() {\n  ret void\n}\n");
    if (callee >= 0)
        text_printf(&ir, "declare i64 @f%d(ptr)\n", callee);
    text_printf(&ir,
                "define i64 @f%d(ptr %%target) {\n"
                "  %%array = alloca [%u x i8]\n"
                "  store volatile i8 0, ptr %%array\n"
                "  call void @helper()\n"
                "  call i64 @labs(i64 1)\n",
                name, array_bytes);
    if (callee >= 0)
        text_printf(&ir, "  call i64 @f%d(ptr null)\n", callee);
    text_add(&ir, "  %none = icmp eq ptr %target, null\n"
                  "  br i1 %none, label %done, label %call\n"
                  "call:\n  call i64 %target(ptr null)\n  br label %done\n"
                  "done:\n  ret i64 0\n}\n");
    struct loaded *module = &world->modules[name];
    *module = (struct loaded){jit_add_removable(world->jit, ir.bytes), .callee = callee};
    module->function = jit_find(world->jit, (char[]){'f', (char)('0' + name), '\0'});
    world->largest_array[name] = MAX_OF(world->largest_array[name], array_bytes);
}

static bool can_run(const struct world *world, int name) {
    const struct loaded *module = &world->modules[name];
    return module->tracker && !module->is_stale &&
           (module->callee < 0 || can_run(world, module->callee));
}

static void unload(struct world *world, int name) {
    jit_remove(world->modules[name].tracker);
    world->modules[name].tracker = NULL;
    for (int other = 0; other < NAMES; other++)
        world->modules[other].is_stale |= world->modules[other].callee == name;
}

static void expect_call(struct world *world, int caller, int name) {
    int callee = world->modules[name].callee;
    world->calls[caller][name]++;
    world->calls[name][HELPER]++;
    world->calls[name][LIBRARY]++;
    world->instructions += 8U + (callee >= 0);
    if (callee >= 0)
        expect_call(world, name, callee);
}

static void *call_first_with_second(void *user) {
    jit_function **pair = user;
    pair[0]((void *)pair[1]);
    return NULL;
}

static void run(struct world *world, int name, int target, bool in_thread) {
    jit_function *pair[] = {world->modules[name].function, world->modules[target].function};
    pthread_t thread;
    if (in_thread)
        CHECK(!pthread_create(&thread, NULL, call_first_with_second, (void *)pair) &&
              !pthread_join(thread, NULL));
    else
        call_first_with_second((void *)pair);
    expect_call(world, OUTSIDE, name);
    expect_call(world, name, target);
    world->instructions += 2;
}

static int row_of(const char *symbol) {
    if (!symbol || !*symbol)
        return OUTSIDE;
    CHECK(is_one_of(symbol, "f0 f1 f2 f3 f4 f5 helper labs"));
    return *symbol == 'f' ? symbol[1] - '0' : *symbol == 'h' ? HELPER : LIBRARY;
}

static void add_edge(void *user, const llscope_edge *edge, uint64_t count) {
    CHECK(edge->callee);
    ((struct world *)user)
        ->calls[row_of(edge->site ? edge->site->symbol : NULL)][row_of(edge->callee)] += count;
}

static void add_block(void *user, const llscope_block *block, uint64_t count) {
    ((struct world *)user)->instructions += count * block->instructions;
}

static void check_counts(llscope_session *session, const struct world *world) {
    struct world live = {0};
    OK(llscope_session_counts(session, add_edge, &live));
    OK(llscope_session_block_counts(session, add_block, &live));
    assert_memory_equal(live.calls, world->calls, sizeof live.calls);
    assert_int_equal(live.instructions, world->instructions);

    struct world stored = {0};
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    struct db *db = profile_figures(profile);
    DB_FOR (
        row, db,
        "SELECT a.symbol, b.symbol, count, b.module ISNULL FROM call_edges"
        " LEFT JOIN functions a ON a.id = caller JOIN functions b ON b.id = callee WHERE count") {
        int callee = row_of(db_column_text(row, 1));
        stored.calls[row_of(db_column_text(row, 0))][callee] += db_column(row, 2);
        assert_int_equal(db_column(row, 3), callee == LIBRARY);
    }
    assert_memory_equal(stored.calls, world->calls, sizeof live.calls);
    assert_int_equal(DB_NUMBER(db, "SELECT sum(instructions) FROM function_instructions"),
                     world->instructions);
    DB_FOR (row, db,
            "SELECT symbol, max(frame_bytes) FROM frames JOIN functions ON id = function"
            " WHERE symbol GLOB 'f?' GROUP BY symbol") {
        uint32_t array_bytes = world->largest_array[row_of(db_column_text(row, 0))];
        assert_in_range(db_column(row, 1), array_bytes, array_bytes + 100);
    }
    assert_int_equal(DB_NUMBER(db, "SELECT count(*) FROM losses"), 0);
    OK(db_take_error(db));
    llscope_profile_close(profile);
}

static void take_step(struct world *world, uint64_t *seed) {
    int name = (int)pick(seed, NAMES);
    int other = (int)pick(seed, NAMES);
    if (!world->modules[name].tracker)
        load(world, name, can_run(world, other) ? other : -1, 256 * (1 + pick(seed, 12)));
    else if (!can_run(world, name) || pick(seed, 5) == 0)
        unload(world, name);
    else if (can_run(world, other))
        run(world, name, other, pick(seed, 4) == 0);
}

TEST(counts_are_exact_while_counters_are_used_again) {
    for (int round = 0; round < seeds(4); round++) {
        uint64_t seed = (uint64_t)round;
        llscope_session *session =
            session_with((llscope_session_options){.collect = COUNTS, .sum_removed = round & 1});
        // There is room for only the modules that are loaded at one time.
        session->view.arena->counters = MAX_COUNTERS - NAMES * 2 * GRANULE_NUMBERS;
        struct world world = {jit_attached(session, round & 2 ? WITH_RUNTIME_DYLD : WITH_JITLINK)};
        for (int step = 1; step <= 300; step++) {
            take_step(&world, &seed);
            if (step % 75 == 0)
                check_counts(session, &world);
            if (step == 200) {
                OK(llscope_session_reset_counts(session));
                memset(world.calls, 0, sizeof world.calls);
                world.instructions = 0;
            }
        }
        for (int name = 0; name < NAMES; name++)
            if (world.modules[name].tracker)
                unload(&world, name);
        check_counts(session, &world);
        jit_dispose(world.jit);
        llscope_session_destroy(session);
    }
}

static const char dispatch_ir[] = "define i64 @dispatch(ptr %target) {\n"
                                  "  %r = call i64 %target(ptr null)\n  ret i64 %r\n}\n";

// So many that the thread's list of new targets runs over.
TEST(calls_of_many_targets_keep_their_names) {
    enum { TARGETS = NEW_TARGET_RING / 16 + 1, SITES = 16 };
    llscope_session *session = session_with(
        (llscope_session_options){.collect = LLSCOPE_COLLECT_CALLS, .sum_removed = true});
    struct jit jit = jit_attached(session, WITH_JITLINK);
    SCOPED_TEXT struct text ir = {0};
    text_add(&ir, "define i64 @dispatch(ptr %target) {\n");
    for (int i = 0; i < SITES; i++)
        text_add(&ir, "  call i64 %target(ptr null)\n");
    text_add(&ir, "  ret i64 0\n}\n");
    jit_add(jit, ir.bytes);
    text_clear(&ir);
    for (int i = 0; i < TARGETS; i++)
        text_printf(&ir, "define i64 @t%d(ptr %%p) {\n  ret i64 0\n}\n", i);
    LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, ir.bytes);
    for (int i = 0; i < TARGETS; i++) {
        char symbol[16];
        snprintf(symbol, sizeof symbol, "t%d", i);
        jit_find(jit, "dispatch")((void *)jit_find(jit, symbol));
    }
    jit_remove(tracker);
    check_query(session,
                "SELECT count(*) || 'x' || count FROM call_edges JOIN functions ON id = callee"
                " WHERE caller AND removed GROUP BY count",
                "257x16 ");
    jit_dispose(jit);
    llscope_session_destroy(session);
}

static void add_runs(void *user, const llscope_pass_times *times) {
    for (size_t i = 0; i < times->pass_count; i++)
        *(uint64_t *)user += times->passes[i]->runs;
}

static const char query_ir[] = "@cell = global i64 0\n"
                               "define internal i64 @one(ptr %p) {\n  ret i64 1\n}\n"
                               "define internal i64 @two(ptr %p) {\n  ret i64 2\n}\n"
                               "declare i64 @dispatch(ptr)\n"
                               "define internal i64 @apply(ptr %f) {\n"
                               "  %r = call i64 %f(ptr null)\n  ret i64 %r\n}\n"
                               "define i64 @query(ptr %p) {\n"
                               "  %a = call i64 @apply(ptr @one)\n"
                               "  %b = call i64 @apply(ptr @two)\n"
                               "  %c = call i64 @dispatch(ptr @one)\n"
                               "  store volatile i64 %c, ptr @cell\n"
                               "  ret i64 %c\n}\n";

static void run_queries(struct jit jit, int count) {
    for (int i = 0; i < count; i++) {
        LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, query_ir);
        assert_int_equal(jit_find(jit, "query")(NULL), 1);
        jit_remove(tracker);
    }
}

static long heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

TEST(sums_take_flat_memory) {
    uint64_t runs = 0;
    llscope_session *session =
        session_with((llscope_session_options){.collect = COUNTS, .sum_removed = true});
    OK(llscope_session_on_pass_times(session, add_runs, &runs));
    // A site keeps each address that it has called, and LLVM 18's JITLink never uses one again.
    struct jit jit =
        jit_attached(session, LLVM_VERSION_MAJOR > 18 ? WITH_JITLINK : WITH_RUNTIME_DYLD);
    jit_add(jit, dispatch_ir);
    run_queries(jit, 50);
    long heap = heap_bytes();
    uint64_t arena = session->view.arena->used;
    run_queries(jit, 200);
    CHECK(heap_bytes() - heap < 10000);
    CHECK(session->view.arena->used - arena < 2000);
    check_query(session,
                "SELECT key || '=' || calls FROM function_calls JOIN functions ON id = function"
                " ORDER BY 1",
                "dispatch=250 removed code:apply=500 removed code:one=500 removed code:query=250 "
                "removed code:two=250 ");
    char expected[32];
    snprintf(expected, sizeof expected, "%lu ", runs);
    check_query(session, "SELECT sum(runs) FROM pass_times", expected);
    check_query(session,
                "SELECT name FROM function_compile_times JOIN functions ON id = function"
                " WHERE removed AND compile_ns ORDER BY 1",
                "apply one query two ");
    check_query(session,
                "SELECT name FROM bounds JOIN functions ON id = function WHERE worst_bytes", "");
    jit_dispose(jit);
    llscope_session_destroy(session);
}

enum { WORKERS = 3, QUERIES_EACH = 40 };

struct worker {
    llscope_session *session;
    struct jit jit;
    int number;
};

static void count_entries(void *user, const llscope_edge *edge, uint64_t count) {
    *(uint64_t *)user += *edge->callee == 'w' ? count : 0;
}

static void *work(void *user) {
    const struct worker *worker = user;
    char symbol[] = {'w', (char)('0' + worker->number), '\0'};
    char ir[80];
    snprintf(ir, sizeof ir, "define i64 @%s(ptr %%p) {\n  ret i64 1\n}\n", symbol);
    for (uint64_t done = 1; done <= QUERIES_EACH; done++) {
        LLVMOrcResourceTrackerRef tracker = jit_add_removable(worker->jit, ir);
        jit_find(worker->jit, "dispatch")((void *)jit_find(worker->jit, symbol));
        llscope_depth depth = {sizeof depth};
        uint64_t entries = 0;
        OK(llscope_session_depth(worker->session, symbol, &depth));
        OK(llscope_session_counts(worker->session, count_entries, &entries));
        CHECK(!depth.gaps && entries >= done);
        jit_remove(tracker);
    }
    return NULL;
}

TEST(threads_compile_ask_and_remove_at_once) {
    llscope_session *session =
        session_with((llscope_session_options){.collect = COUNTS, .sum_removed = true});
    struct worker workers[WORKERS];
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (struct worker){session, jit_attached(session, WITH_JITLINK), i};
        jit_add(workers[i].jit, dispatch_ir);
    }
    for (int i = 0; i < WORKERS; i++)
        CHECK(!pthread_create(&threads[i], NULL, work, &workers[i]));
    for (int i = 0; i < WORKERS; i++)
        CHECK(!pthread_join(threads[i], NULL));
    check_query(session,
                "SELECT name || '=' || count FROM call_edges JOIN functions ON id = callee"
                " WHERE caller ORDER BY 1",
                "w0=40 w1=40 w2=40 ");
    for (int i = 0; i < WORKERS; i++)
        jit_dispose(workers[i].jit);
    llscope_session_destroy(session);
}

TEST(names_without_end_are_summed_together) {
    struct removed_sums sums = {0};
    uint32_t row = 0;
    for (int i = 0; i < 2 * MOST_SUMMED_NAMES; i++) {
        char symbol[16];
        snprintf(symbol, sizeof symbol, "query_%d", i);
        OK(sums_find(&sums, symbol, false, &row));
        assert_string_equal(sums_symbol(&sums, row), i < MOST_SUMMED_NAMES ? symbol : SUMS_OTHERS);
    }
    OK(sums_find(&sums, "malloc", true, &row));
    assert_string_equal(sums_symbol(&sums, row), "malloc");
    sums_free(&sums);
}

TEST(segments_are_used_again) {
    for (uint32_t sample_lines = 1; sample_lines <= 2; sample_lines++) {
        llscope_session *session = session_with((llscope_session_options){
            .collect = LLSCOPE_COLLECT_MEMORY, .sample_lines = sample_lines});
        session->view.arena->segments = MAX_SEGMENTS - 2 * GRANULE_NUMBERS;
        struct jit jit = jit_attached(session, WITH_JITLINK);
        jit_add(jit, dispatch_ir);
        run_queries(jit, 3);
        check_query(session, "SELECT sum(count) FROM accesses WHERE site GROUP BY site", "1 1 1 ");
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

TEST(a_forked_child_keeps_counting_in_code_that_its_parent_removed) {
    llscope_session *session =
        session_with((llscope_session_options){.collect = COUNTS, .sum_removed = true});
    struct jit jit = jit_attached(session, WITH_JITLINK);
    LLVMOrcResourceTrackerRef tracker =
        jit_add_removable(jit, "define i64 @old(ptr %p) {\n  ret i64 0\n}\n");
    jit_function *old = jit_find(jit, "old");
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (!child)
        _exit((int)(read(ends[0], &(char){0}, 1) - 1 + old(NULL) + old(NULL)));
    jit_remove(tracker);
    jit_add(jit, "define i64 @new(ptr %p) {\n  ret i64 0\n}\n");
    jit_find(jit, "new")(NULL);
    CHECK(write(ends[1], "", 1) == 1 && waitpid(child, NULL, 0) == child);
    check_query(
        session,
        "SELECT name || calls FROM function_calls JOIN functions ON id = function ORDER BY 1",
        "new1 old2 ");
    close(ends[0]);
    close(ends[1]);
    jit_dispose(jit);
    llscope_session_destroy(session);
}

static void list_block(void *user, const llscope_block *block, uint64_t count) {
    text_printf(user, "%s.%s(%u)%s=%lu ", block->place->symbol, block->label ? block->label : "*",
                block->instructions, block->function ? "" : "-", count);
}

TEST(blocks_are_read_while_their_code_is_there_and_after) {
    static const char ir[] = "define i64 @sum(ptr %p) {\nentry:\n  br label %loop\n"
                             "loop:\n  %i = phi i64 [0, %entry], [%next, %loop]\n"
                             "  %next = add i64 %i, 1\n  %more = icmp ult i64 %next, 10\n"
                             "  br i1 %more, label %loop, label %done\n"
                             "never:\n  ret i64 0\ndone:\n  ret i64 %next\n}\n";
    static const char *const after[] = {"sum.entry(1)-=1 sum.loop(4)-=10 sum.done(1)-=1 ",
                                        "sum.*(1)-=42 ", ""};
    for (size_t mode = 0; mode < LENGTH(after); mode++) {
        llscope_session *session =
            session_with((llscope_session_options){.collect = LLSCOPE_COLLECT_BLOCKS,
                                                   .sum_removed = mode == 1,
                                                   .forget_removed = mode == 2});
        struct jit jit = jit_attached(session, WITH_JITLINK);
        LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, ir);
        jit_find(jit, "sum")(NULL);
        SCOPED_TEXT struct text text = {0};
        OK(llscope_session_block_counts(session, list_block, &text));
        assert_string_equal(text.bytes, "sum.entry(1)=1 sum.loop(4)=10 sum.done(1)=1 ");
        jit_remove(tracker);
        text_clear(&text);
        OK(llscope_session_block_counts(session, list_block, &text));
        assert_string_equal(text_string(&text), after[mode]);
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

RUN_TESTS(cmocka_unit_test(returned_ranges_are_taken_lowest_first),
          cmocka_unit_test(counts_are_exact_while_counters_are_used_again),
          cmocka_unit_test(calls_of_many_targets_keep_their_names),
          cmocka_unit_test(sums_take_flat_memory),
          cmocka_unit_test(threads_compile_ask_and_remove_at_once),
          cmocka_unit_test(names_without_end_are_summed_together),
          cmocka_unit_test(segments_are_used_again),
          cmocka_unit_test(a_forked_child_keeps_counting_in_code_that_its_parent_removed),
          cmocka_unit_test(blocks_are_read_while_their_code_is_there_and_after))
