// A session's answer for one function, against a whole profile and against a painted stack.
#include "jits.h"
#include "this_processor.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { MODULES = 6, PER_MODULE = 4, FUNCTIONS = MODULES * PER_MODULE };
enum { STACK_BYTES = 1 << 20, PAINT = 0xa5 };

static llscope_depth depth_of(llscope_session *session, const char *symbol) {
    llscope_depth depth = {sizeof depth};
    OK(llscope_session_depth(session, symbol, &depth));
    return depth;
}

static llscope_assumptions *assume(llscope_session *session, const char *lines) {
    llscope_assumptions *assumptions = NULL;
    OK(llscope_assumptions_create(&assumptions));
    OK(llscope_assumptions_add(assumptions, lines, "test"));
    OK(llscope_session_assume(session, assumptions));
    return assumptions;
}

static struct {
    jit_function *function;
    char *top;
} painted;

// The callee's return address lies just below this frame.
static __attribute__((noinline)) void run_painted(void) {
    __asm__ volatile(READ_STACK_POINTER : "=r"(painted.top));
    painted.function(NULL);
    __asm__ volatile("");
}

static uint64_t measure(jit_function *function) {
    static unsigned char stack[STACK_BYTES];
    memset(stack, PAINT, sizeof stack);
    ucontext_t back;
    ucontext_t there;
    CHECK(getcontext(&there) == 0);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &back;
    painted.function = function;
    makecontext(&there, run_painted, 0);
    CHECK(swapcontext(&back, &there) == 0);
    const unsigned char *lowest = stack;
    while (*lowest == PAINT)
        lowest++;
    return (uint64_t)(painted.top - (const char *)lowest);
}

// Every call is made, but for those that go to a later function, which may close a cycle.
static void add_statement(struct text *ir, uint64_t *seed, int number, int limit, int at) {
    int older = number ? (int)pick(seed, (uint64_t)number) : -1;
    switch (older < 0 ? 30 : pick(seed, 30)) {
    case 0:
        text_printf(ir,
                    "  br i1 %%given, label %%later%1$d, label %%after%1$d\nlater%1$d:\n"
                    "  call i64 @f%2$u(ptr %%p)\n  br label %%after%1$d\nafter%1$d:\n",
                    at, (uint32_t)number + pick(seed, (uint64_t)(limit - number)));
        break;
    case 1:
        text_printf(ir,
                    "  br i1 %%given, label %%later%1$d, label %%after%1$d\nlater%1$d:\n"
                    "  call i64 %%p(ptr null)\n  br label %%after%1$d\nafter%1$d:\n",
                    at);
        break;
    case 2:
        text_printf(
            ir,
            "  %%grown%1$d = alloca i8, i64 %%n\n  store volatile ptr %%grown%1$d, ptr %%array\n",
            at);
        break;
    case 3:
        text_add(ir, "  call i64 @labs(i64 1)\n");
        break;
    case 4:
    case 5:
        text_printf(ir,
                    "  %%either%1$d = select i1 %%given, ptr @f%2$u, ptr @f%3$d\n"
                    "  call i64 %%either%1$d(ptr %%p)\n",
                    at, pick(seed, (uint64_t)number), older);
        break;
    case 6:
    case 7:
        text_printf(ir,
                    "  %%loaded%1$d = load ptr, ptr @table%2$u\n  call i64 %%loaded%1$d(ptr %%p)\n",
                    at, pick(seed, (uint64_t)number / PER_MODULE + 1));
        break;
    case 30:
        break;
    default:
        text_printf(ir, "  call i64 @f%d(ptr %%p)\n", older);
    }
}

static void write_module(struct text *ir, uint64_t *seed, int module, int limit) {
    text_printf(ir,
                "declare i64 @labs(i64)\n@table%d = constant ptr @hidden\n"
                "define internal i64 @hidden(ptr %%p) {\n  %%array = alloca [%u x i8]\n"
                "  store volatile i8 0, ptr %%array\n  ret i64 0\n}\n",
                module, 1 + pick(seed, 3000));
    for (int other = 0; other < module; other++)
        text_printf(ir, "@table%d = external constant ptr\n", other);
    for (int number = 0; number < limit; number++) {
        if (number / PER_MODULE != module) {
            text_printf(ir, "declare i64 @f%d(ptr)\n", number);
            continue;
        }
        text_printf(ir,
                    "define i64 @f%d(ptr %%p) {\n  %%array = alloca [%u x i64]\n"
                    "  store volatile i64 0, ptr %%array\n  %%given = icmp ne ptr %%p, null\n"
                    "  %%n = ptrtoint ptr %%p to i64\n",
                    number, 1 + pick(seed, 300));
        for (int at = (int)pick(seed, 3); at--;)
            add_statement(ir, seed, number, limit, at);
        if (number && pick(seed, 4) == 0)
            text_printf(ir, "  %%r = tail call i64 @f%u(ptr %%p)\n  ret i64 %%r\n}\n",
                        pick(seed, (uint64_t)number));
        else
            text_add(ir, "  ret i64 0\n}\n");
    }
}

struct tally {
    unsigned proven, unproven, exact;
};

static void compare(llscope_session *session, struct jit jit,
                    const llscope_assumptions *assumptions, struct tally *tally) {
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    OK(assumptions ? llscope_profile_assume(profile, assumptions) : NULL);
    for (int number = 0; number < FUNCTIONS; number++) {
        char symbol[8];
        snprintf(symbol, sizeof symbol, "f%d", number);
        jit_function *function = jit_find(jit, symbol);
        llscope_stack_info whole = {sizeof whole};
        llscope_depth depth = {sizeof depth};
        OK(llscope_profile_stack(profile, symbol, &whole));
        OK(llscope_session_depth_at(session, (uintptr_t)function + (number % 2 != 0), &depth));
        assert_int_equal(depth.frame_bytes, whole.frame_bytes);
        assert_int_equal(depth.worst_bytes, whole.worst_bytes);
        assert_int_equal(!depth.gaps, !*depth.reason);
        // The profile lists all that an open call may reach, in any module.
        if (whole.gaps & LLSCOPE_GAP_INDIRECT) {
            CHECK(depth.gaps & LLSCOPE_GAP_INDIRECT);
        } else {
            assert_int_equal(depth.gaps, whole.gaps);
            assert_int_equal(depth.assumed, whole.assumptions > 0);
        }
        tally->unproven += depth.gaps != 0;
        if (depth.gaps)
            continue;
        uint64_t used = measure(function);
        CHECK(used <= depth.worst_bytes);
        tally->proven++;
        tally->exact += used + 128 > depth.worst_bytes;
    }
    llscope_profile_close(profile);
}

static void try_program(uint64_t seed, enum jit_kind kind, struct tally *tally) {
    llscope_session *session = session_with((llscope_session_options){0});
    struct jit jit = jit_attached(session, kind);
    // Modules come in pairs that may call each other, and some are asked about at once.
    for (int module = 0; module < MODULES; module++) {
        SCOPED_TEXT struct text ir = {0};
        write_module(&ir, &seed, module, ((module | 1) + 1) * PER_MODULE);
        jit_add(jit, ir.bytes);
        for (int loaded = module - 1; module % 2 && loaded <= module; loaded++) {
            char symbol[8];
            snprintf(symbol, sizeof symbol, "f%d", loaded * PER_MODULE);
            jit_find(jit, symbol);
            if (pick(&seed, 2))
                depth_of(session, symbol);
        }
    }
    compare(session, jit, NULL, tally);
    SCOPED_TEXT struct text lines = {0};
    text_add(&lines, seed % 2 ? "external labs 64\n" : "");
    for (int number = 0; number < FUNCTIONS; number++)
        text_printf(&lines, "dynamic f%1$d 100\nrecursion f%1$d 3\n", number);
    llscope_assumptions *assumptions = assume(session, lines.bytes);
    compare(session, jit, assumptions, tally);
    llscope_assumptions_destroy(assumptions);
    jit_dispose(jit);
    llscope_session_destroy(session);
}

TEST(depths_are_those_of_the_profile_and_hold_on_a_painted_stack) {
    const char *factor = getenv("LLSCOPE_SEEDS");
    struct tally tally = {0};
    for (uint64_t seed = 0; seed < 15 * (factor ? strtoul(factor, NULL, 10) : 1); seed++)
        try_program(seed, seed % JIT_KINDS, &tally);
    CHECK(tally.unproven > 50 && tally.proven > 200 && tally.exact > tally.proven / 2);
}

static const char gaps_ir[] = "declare i64 @labs(i64)\n"
                              "define i64 @walk(ptr %p) {\n"
                              "  call i64 @walk(ptr %p)\n  ret i64 0\n}\n"
                              "define i64 @apply(ptr %p) {\n"
                              "  call i64 %p(ptr null)\n  ret i64 0\n}\n"
                              "define i64 @leave(ptr %p) {\n"
                              "  call i64 @labs(i64 0)\n  ret i64 0\n}\n";
static const char big_ir[] = "define i64 @big(ptr %p) {\n  %array = alloca [5000 x i8]\n"
                             "  store volatile i8 0, ptr %array\n  ret i64 0\n}\n";

TEST(a_missing_bound_has_a_reason_that_an_assumption_can_answer) {
    llscope_session *session = session_with((llscope_session_options){0});
    struct jit jit = jit_attached(session, WITH_JITLINK);
    jit_add(jit, gaps_ir);
    jit_find(jit, "walk");
    assert_string_equal(depth_of(session, "walk").reason, "walk is recursive");
    assert_string_equal(depth_of(session, "leave").reason,
                        "labs is external, so its code is not known");
    jit_add(jit, "declare i64 @apply(ptr)\n"
                 "define i64 @outer(ptr %p) {\n  call i64 @apply(ptr %p)\n  ret i64 0\n}\n");
    jit_function *outer = jit_find(jit, "outer");
    llscope_depth depth = depth_of(session, "outer");
    assert_int_equal(depth.worst_bytes, LLSCOPE_UNKNOWN_BYTES);
    CHECK(depth.gaps & LLSCOPE_GAP_INDIRECT);
    assert_string_equal(depth.reason,
                        "apply makes an indirect call whose targets are not all known");

    llscope_assumptions_destroy(assume(session, "external * 1000\ntargets apply big\n"));
    assert_int_equal(depth_of(session, "leave").worst_bytes, 16 + 1000);
    assert_string_equal(depth_of(session, "outer").reason,
                        "big is assumed to be a target, and no loaded module exports it");
    LLVMOrcResourceTrackerRef tracker = jit_add_removable(jit, big_ir);
    jit_function *big = jit_find(jit, "big");
    depth = depth_of(session, "outer");
    CHECK(depth.assumed);
    assert_int_equal(depth.worst_bytes, 16 + 16 + depth_of(session, "big").frame_bytes);

    OK(llscope_session_depth_at(session, (uintptr_t)outer, &depth));
    jit_remove(tracker);
    fails_with(llscope_session_depth(session, "big", &depth), LLSCOPE_ERROR_NOT_FOUND);
    fails_with(llscope_session_depth_at(session, (uintptr_t)big, &depth), LLSCOPE_ERROR_NOT_FOUND);
    jit_dispose(jit);
    llscope_session_destroy(session);
}

TEST(namesakes_in_two_jits_are_told_apart) {
    llscope_session *session = session_with((llscope_session_options){0});
    struct jit jits[] = {jit_attached(session, WITH_JITLINK), jit_attached(session, WITH_JITLINK)};
    jit_add(jits[0], big_ir);
    jit_add(jits[1], "define i64 @big(ptr %p) {\n  ret i64 0\n}\n");
    for (int i = 0; i < 2; i++) {
        jit_add(jits[i], "declare i64 @big(ptr)\n"
                         "define i64 @top(ptr %p) {\n  call i64 @big(ptr %p)\n  ret i64 0\n}\n");
        jit_find(jits[i], "top");
    }
    llscope_depth depth = {sizeof depth};
    for (int i = 0; i < 2; i++) {
        jit_function *top = jit_find(jits[i], "top");
        OK(llscope_session_depth_at(session, (uintptr_t)top, &depth));
        assert_in_range(depth.worst_bytes, measure(top), measure(top) + 128);
    }
    fails_with(llscope_session_depth(session, "top", &depth), LLSCOPE_ERROR_ARGUMENT);
    jit_dispose(jits[0]);
    jit_dispose(jits[1]);
    llscope_session_destroy(session);
}

static long identity(long number) {
    return number;
}

TEST(a_call_of_a_constant_address_is_followed) {
    llscope_session *session = session_with((llscope_session_options){0});
    struct jit jit = jit_attached(session, WITH_JITLINK);
    jit_add(jit, big_ir);
    SCOPED_TEXT struct text ir = {0};
    text_printf(&ir,
                "define i64 @top(ptr %%p) {\n  call i64 inttoptr (i64 %lu to ptr)(ptr %%p)\n"
                "  call i64 inttoptr (i64 %lu to ptr)(i64 0)\n  ret i64 0\n}\n",
                (uintptr_t)jit_find(jit, "big"), (uintptr_t)identity);
    jit_add(jit, ir.bytes);
    jit_function *top = jit_find(jit, "top");
    assert_string_equal(depth_of(session, "top").reason,
                        "identity is external, so its code is not known");
    llscope_assumptions_destroy(assume(session, "external identity 64\n"));
    assert_in_range(depth_of(session, "top").worst_bytes, measure(top), measure(top) + 128);
    jit_dispose(jit);
    llscope_session_destroy(session);
}

// Between them, these have every probe that calls the runtime.
static const char probed_ir[] = "define i64 @big(ptr %p) {\n  %array = alloca [5000 x i8]\n"
                                "  store volatile i8 0, ptr %array\n  ret i64 0\n}\n"
                                "define i64 @small(ptr %p) {\n  ret i64 0\n}\n"
                                "define i64 @outer(ptr %p) {\n  %given = icmp ne ptr %p, null\n"
                                "  %either = select i1 %given, ptr @small, ptr @big\n"
                                "  call i64 %either(ptr %p)\n  call i64 @small(ptr %p)\n"
                                "  ret i64 0\n}\n";

TEST(a_probes_call_is_no_gap) {
    const uint32_t probes[] = {LLSCOPE_COLLECT_CALLS, LLSCOPE_COLLECT_MEMORY,
                               LLSCOPE_COLLECT_CONTEXTS,
                               LLSCOPE_COLLECT_CONTEXTS | LLSCOPE_COLLECT_BLOCKS};
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++) {
        llscope_session *session =
            session_with((llscope_session_options){.collect = LLSCOPE_COLLECT_FRAMES | probes[i]});
        struct jit jit = jit_attached(session, WITH_JITLINK);
        jit_add(jit, probed_ir);
        assert_int_equal(jit_find(jit, "outer")(NULL), 0);
        llscope_depth depth = depth_of(session, "outer");
        assert_string_equal(depth.reason, "");
        assert_in_range(depth.worst_bytes, 5000, 5500);
        CHECK(depth.assumed);
        jit_dispose(jit);
        llscope_session_destroy(session);
    }
}

RUN_TESTS(cmocka_unit_test(a_call_of_a_constant_address_is_followed),
          cmocka_unit_test(depths_are_those_of_the_profile_and_hold_on_a_painted_stack),
          cmocka_unit_test(a_missing_bound_has_a_reason_that_an_assumption_can_answer),
          cmocka_unit_test(namesakes_in_two_jits_are_told_apart),
          cmocka_unit_test(a_probes_call_is_no_gap))
