// The unwinder against glibc's, which reads the same tables with libgcc.
#include "check.h"

#include "runtime/unwind.h"

#include <execinfo.h>
#include <signal.h>

enum { MOST_FRAMES = 128 };

static size_t compared;

__attribute__((noinline)) static void compare_traces(void) {
    void *theirs[MOST_FRAMES];
    int count = backtrace(theirs, MOST_FRAMES);
    struct unwind_cursor cursor;
    unwind_from_frame(&cursor, __builtin_frame_address(0));
    // Theirs starts further in: here, and in any interceptor.
    int at = 0;
    while (at < count && (uintptr_t)theirs[at] != cursor.pc)
        at++;
    do {
        CHECK(at < count && (uintptr_t)theirs[at++] == cursor.pc);
        compared++;
    } while (unwind_step(&cursor));
    CHECK(at == count && cursor.outermost);
}

static int compare_in_libc(const void *a, const void *b) {
    compare_traces();
    return a < b;
}

static void on_signal(int number) {
    int values[2] = {number, 0};
    qsort(values, 2, sizeof *values, compare_in_libc); // NOLINT(bugprone-signal-handler)
}

__attribute__((noinline)) static int descend(int depth) {
    _Alignas(64) volatile char aligned[64];
    volatile char *sized = __builtin_alloca((size_t)depth * 100 + 1);
    aligned[0] = sized[0] = 1;
    return (depth ? descend(depth - 1) : raise(SIGUSR1)) + aligned[0];
}

TEST(traces_equal_glibcs) {
    void *warm[1];
    backtrace(warm, 1);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    // The second time, the rules come from the cache.
    descend(5);
    descend(5);
    CHECK(compared > 24);
}

TEST(a_damaged_stack_ends_the_trace) {
    uint64_t seed = 9;
    uintptr_t stack[256];
    ucontext_t context;
    for (int round = 0; round < 5000; round++) {
        for (size_t i = 0; i < LENGTH(stack); i++) {
            uintptr_t choices[] = {
                (uintptr_t)qsort + pick(&seed, 9000), (uintptr_t)descend + pick(&seed, 99),
                (uintptr_t)&stack[pick(&seed, LENGTH(stack))], pick(&seed, 1 << 20) * 8UL};
            stack[i] = choices[pick(&seed, LENGTH(choices))];
        }
        for (size_t i = 0; i < NGREG; i++)
            context.uc_mcontext.gregs[i] = (greg_t)stack[i];
        context.uc_mcontext.gregs[REG_RSP] = (greg_t)stack;
        struct unwind_cursor cursor;
        unwind_from_context(&cursor, &context);
        size_t steps = 0;
        while (unwind_step(&cursor))
            CHECK(++steps < 100000);
    }
}

RUN_TESTS(cmocka_unit_test(traces_equal_glibcs), cmocka_unit_test(a_damaged_stack_ends_the_trace))
