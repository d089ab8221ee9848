// Runs single instructions on Arm Linux, each from a given state, and writes the states after them.
// A handler of signals sets up each one, and is entered again by the trap that follows it.
#include "arm_step.h"

enum { EXIT = 1, READ = 3, WRITE = 4, SIGACTION = 174, SIGALTSTACK = 186, MMAP = 192 };
enum { CLEAR_CACHE = 0xF0002, CONTEXT_REGISTERS = 8, FLAGS = 0xF0000000, IT_STATE = 0x0600FC00 };

static long call(long number, long a, long b, long c, long d) {
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
    register long r3 __asm__("r3") = d, r4 __asm__("r4") = -1, r5 __asm__("r5") = 0;
    register long r7 __asm__("r7") = number;
    __asm__ volatile("svc 0"
                     : "+r"(r0)
                     : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r7)
                     : "memory");
    return r0;
}

// A plain copy would call memcpy.
static void copy_state(struct step_state *to, const volatile struct step_state *from) {
    for (int reg = 0; reg < 16; reg++)
        to->registers[reg] = from->registers[reg];
    to->status = from->status;
}

static void report(const struct step_state *state, int started) {
    static struct step_result result;
    copy_state(&result.state, state);
    result.change_count = 0;
    for (uint32_t at = STEP_DATA; at < STEP_DATA + STEP_DATA_BYTES; at += 4) {
        uint32_t *word = (uint32_t *)at;
        if (*word == step_data(at))
            continue;
        if (result.change_count < MOST_CHANGES) {
            result.changes[result.change_count].address = at;
            result.changes[result.change_count++].value = *word;
        }
        *word = step_data(at);
    }
    if (started)
        call(WRITE, 1, (long)&result, sizeof result, 0);
}

static void on_trap(int signal, void *information, uint32_t *context) {
    (void)signal, (void)information;
    static struct step step;
    static int started;
    struct step_state *state = (struct step_state *)(context + CONTEXT_REGISTERS);
    report(state, started++);
    if (call(READ, 0, (long)&step, sizeof step, 0) != sizeof step)
        call(EXIT, 0, 0, 0, 0);
    uint32_t *code = (uint32_t *)STEP_CODE;
    uint32_t trap = step.state.status & STEP_THUMB ? STEP_THUMB_TRAP : STEP_TRAP;
    for (int at = 0; at < STEP_CODE_BYTES / 4; at++)
        if (code[at] != trap)
            code[at] = trap;
    for (int at = 0; at < 3; at++)
        ((uint32_t *)STEP_AT)[at] = step.code[at];
    call(CLEAR_CACHE, STEP_CODE, STEP_CODE + STEP_CODE_BYTES, 0, 0);
    step.state.status |= state->status & ~(FLAGS | IT_STATE | STEP_THUMB);
    copy_state(state, &step.state);
}

void _start(void) {
    enum { WITH_CONTEXT_ON_OWN_STACK = 0x08000004, FIXED_ANONYMOUS = 0x32 };
    static char stack[1 << 16];
    static long own_stack[] = {(long)stack, 0, sizeof stack};
    static long action[] = {(long)on_trap, WITH_CONTEXT_ON_OWN_STACK, 0, 0, 0};
    call(MMAP, STEP_CODE, STEP_CODE_BYTES, 7, FIXED_ANONYMOUS);
    call(MMAP, STEP_DATA, STEP_DATA_BYTES, 3, FIXED_ANONYMOUS);
    call(SIGALTSTACK, (long)own_stack, 0, 0, 0);
    for (int signal = 4; signal <= 11; signal++)
        call(SIGACTION, signal, (long)action, 0, 8);
    __builtin_trap();
}
