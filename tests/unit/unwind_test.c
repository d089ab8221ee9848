// The unwinder against glibc's, which reads the same tables with libgcc.
#include "check.h"

#include "runtime/capture.h"
#include "runtime/cfi_expression.h"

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
    size_t before = compared;
    while (at < count && (uintptr_t)theirs[at] != cursor.pc)
        at++;
    do {
        CHECK(at < count && (uintptr_t)theirs[at++] == cursor.pc);
        compared++;
    } while (unwind_to_caller(&cursor));
    CHECK(at == count && cursor.outermost);
    uint64_t quickly[MOST_FRAMES];
    unwind_from_frame(&cursor, __builtin_frame_address(0));
    struct captured captured = capture_addresses(&cursor, quickly, MOST_FRAMES);
    CHECK(captured.complete && captured.count == compared - before);
    for (size_t i = captured.count; i--;)
        CHECK((quickly[i] & ~ADDRESS_INTERRUPTED) == (uintptr_t)theirs[--at]);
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

// Each `through_` calls a function, while only a callee-saved register knows where the frame is.
#ifdef __aarch64__
#define KEPT_REGISTERS(X) X(x19) X(x20) X(x23) X(x27) X(x28)
#define CHANGE_SOME "mov x19, #1; mov x20, #1; mov x28, #1" :: : "x19", "x20", "x28"
// The return address is signed, on a machine that can.
#define BODY(name)                                                                                 \
    "hint #25; .cfi_negate_ra_state; stp x30, " name ", [sp, #-16]!; .cfi_def_cfa_offset 16\n"     \
    ".cfi_offset x30, -16; .cfi_offset " name ", -8; mov " name ", sp\n"                           \
    ".cfi_def_cfa_register " name "; sub x1, sp, #200; and sp, x1, #-64; blr x0\n"                 \
    "mov sp, " name "; ldp x30, " name ", [sp], #16; .cfi_def_cfa sp, 0; hint #29; ret\n"
#else
#define KEPT_REGISTERS(X) X(rbx) X(r12) X(r13) X(r14) X(r15)
#define CHANGE_SOME "mov $1, %%ebx; mov $1, %%r12d; mov $1, %%r15d" :: : "rbx", "r12", "r15"
#define BODY(name)                                                                                 \
    "push %" name "; .cfi_def_cfa_offset 16; .cfi_offset %" name ", -16\n"                         \
    "mov %rsp, %" name "; .cfi_def_cfa_register %" name "\n"                                       \
    "sub $200, %rsp; and $-64, %rsp; call *%rdi\n"                                                 \
    "mov %" name ", %rsp; pop %" name "; .cfi_def_cfa %rsp, 8; ret\n"
#endif

#define DEFINE_THROUGH(name)                                                                       \
    void through_##name(void (*callee)(void));                                                     \
    __asm__(".pushsection .text; through_" #name                                                   \
            ": .cfi_startproc\n" BODY(#name) ".cfi_endproc; .popsection");
#define LIST_THROUGH(name) through_##name,
KEPT_REGISTERS(DEFINE_THROUGH)

static uint64_t chain_seed = 3;
static int links_left;

static void extend_chain(void);

static void extend_in_handler(int number) {
    (void)number;
    extend_chain(); // NOLINT(bugprone-signal-handler)
}

static void change_registers(void (*callee)(void)) {
    __asm__ volatile(CHANGE_SOME);
    callee();
    __asm__ volatile("");
}

static void extend_chain(void) {
    static void (*const links[])(void (*)(void)) = {KEPT_REGISTERS(LIST_THROUGH) change_registers};
    if (!links_left--)
        compare_traces();
    else if (pick(&chain_seed, 8))
        links[pick(&chain_seed, LENGTH(links))](extend_chain);
    else
        raise(SIGUSR2);
    __asm__ volatile("");
}

TEST(frames_are_found_through_any_callee_saved_register) {
    struct sigaction action = {.sa_handler = extend_in_handler, .sa_flags = SA_NODEFER};
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0);
    compared = 0;
    for (int round = 0; round < 300; round++) {
        links_left = round % 12;
        extend_chain();
    }
    CHECK(compared > 3000);
}

static bool read_pattern(void *user, uintptr_t address, uintptr_t *value) {
    (void)user;
    *value = 0x8877665544332211;
    return address == 8;
}

#define BYTES(text) {(const uint8_t *)(text), sizeof(text) - 1}

// The results follow from DWARF 5, section 2.5.1. Each stack starts with 100.
TEST(expressions_have_their_specified_values) {
    static const struct {
        struct cfi_span bytes;
        int64_t value;
    } sound[] = {
        {BYTES(""), 100},
        {BYTES("\x08\xff\x09\xff\x22"), 254},                  // const1u, const1s, plus
        {BYTES("\x0b\x00\x80\x0c\0\0\0\x80\x22"), 0x7fff8000}, // const2s, const4u, plus
        {BYTES("\x0f\xfe\xff\xff\xff\xff\xff\xff\xff"), -2},   // const8s
        {BYTES("\x10\x81\x01\x11\x7e\x1e"), -258},             // constu, consts, mul
        {BYTES("\x31\x32\x17\x1c\x1c"), -97},                  // 100 1 2, rot, minus, minus
        {BYTES("\x31\x16\x1c"), -99},                          // 1, swap, minus
        {BYTES("\x31\x14\x15\x01\x13\x12\x22"), 200},          // 1, over, pick 1, drop, dup, plus
        {BYTES("\x1f\x37\x1b\x96"), -14},                      // neg, 7, div, nop
        {BYTES("\x1f\x19\x37\x1d"), 2},                        // neg, abs, 7, mod
        {BYTES("\x20\x32\x26"), -26},                          // not, 2, shra
        {BYTES("\x20\x08\x3c\x25\x31\x24"), 30},               // not, 60, shr, 1, shl
        {BYTES("\x35\x21\x33\x27\x3f\x1a"), 6},                // or 5, xor 3, and 15
        {BYTES("\x1f\x30\x2d\x31\x29\x31\x2c\x30\x2b\x31\x2a\x30\x2e"),
         1},                                                    // lt, eq, le, gt, ge, ne
        {BYTES("\x31\x1c\x12\x28\xfa\xff\x2f\x01\x00\x35"), 0}, // count down, then skip a 5
        {BYTES("\x92\x03\x7f\x06\x23\x01"), (int64_t)0x8877665544332212}, // bregx, deref, + 1
        {BYTES("\x73\x01\x94\x02"), 0x4433},                              // breg3, deref_size 2
    };
    static const struct cfi_span unsound[] = {
        BYTES("\x13"),     BYTES("\x22"),         BYTES("\x30\x1b"),        BYTES("\x70\x00"),
        BYTES("\x06"),     BYTES("\x2f\xfd\xff"), BYTES("\x2f\xfc\xff"),    BYTES("\x2f\x01\x00"),
        BYTES("\x0a\x01"), BYTES("\x31\x9c"),     BYTES("\x12\x2f\xfc\xff")};
    const struct frame_registers frame = {{[3] = 9}, FRAME_BIT(3)};
    const struct frame_memory memory = {read_pattern};
    const uintptr_t first = 100;
    uintptr_t value = 0;
    for (size_t i = 0; i < LENGTH(sound); i++) {
        CHECK(cfi_evaluate(sound[i].bytes, &frame, memory, &first, &value));
        assert_int_equal(value, sound[i].value);
    }
    for (size_t i = 0; i < LENGTH(unsound); i++)
        CHECK(!cfi_evaluate(unsound[i], &frame, memory, &first, &value));
}

TEST(a_damaged_stack_ends_the_trace) {
    uint64_t seed = 9;
    uintptr_t stack[256];
    ucontext_t context = {0};
    for (int round = 0; round < 5000; round++) {
        for (size_t i = 0; i < LENGTH(stack); i++) {
            uintptr_t choices[] = {
                (uintptr_t)qsort + pick(&seed, 9000), (uintptr_t)descend + pick(&seed, 99),
                (uintptr_t)&stack[pick(&seed, LENGTH(stack))], pick(&seed, 1 << 20) * 8UL};
            stack[i] = choices[pick(&seed, LENGTH(choices))];
        }
        for (size_t i = 0; i < DWARF_REGISTERS; i++)
            *(uintptr_t *)((char *)&context + arch_register_offset(i)) =
                i == DWARF_SP ? (uintptr_t)stack : stack[i];
        struct unwind_cursor cursor;
        unwind_from_context(&cursor, &context);
        size_t frames = 0;
        while (unwind_to_caller(&cursor))
            CHECK(++frames < 100000);
    }
}

RUN_TESTS(cmocka_unit_test(traces_equal_glibcs),
          cmocka_unit_test(frames_are_found_through_any_callee_saved_register),
          cmocka_unit_test(expressions_have_their_specified_values),
          cmocka_unit_test(a_damaged_stack_ends_the_trace))
