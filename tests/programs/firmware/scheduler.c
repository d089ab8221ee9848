#include "scheduler.h"

#define REGISTER(address) (*(volatile unsigned *)(address))

enum { PAINT = 0x5aa5c33c, TICKS = 3000, MAIN_WORDS = 1024 };

static struct task {
    unsigned *pointer, *bottom, *top;
    const char *name;
} tasks[8];
static unsigned task_count, current, ticks, pool_used;
static _Alignas(8) unsigned pool[8192], main_stack[MAIN_WORDS];

static void semihost(unsigned operation, const void *argument) {
    register unsigned first __asm__("r0") = operation;
    register const void *second __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
}

static void report(const char *name, const volatile unsigned *bottom, const unsigned *top) {
    static char digits[] = " 00000\n";
    while (*bottom == PAINT)
        bottom++;
    for (unsigned bytes = 4 * (top - bottom), at = 5; at; at--, bytes /= 10)
        digits[at] = '0' + bytes % 10;
    semihost(4, name);
    semihost(4, digits);
}

static inline __attribute__((always_inline)) void add(task_function *function, const char *name,
                                                      unsigned words, void *argument) {
    volatile unsigned *bottom = pool + pool_used;
    unsigned *top = pool + (pool_used += words);
    for (unsigned i = 0; i < words; i++)
        bottom[i] = i < words - 17 ? PAINT : 0;
    top[-1] = 1U << 24;
    top[-2] = (unsigned)function & ~1U;
    top[-8] = (unsigned)argument;
    top[-9] = 0xfffffffd;
    tasks[++task_count] = (struct task){top - 17, top - words, top, name};
}

APART void xTaskCreate(task_function *function, const char *name, unsigned words, void *argument) {
    add(function, name, words, argument);
}

APART void spawn(const char *name, int a, int b, int c, unsigned bytes, task_function *function) {
    add(function, name, bytes / 4, (void *)(a + b + c));
}

__attribute__((used)) unsigned *next_task(unsigned *pointer) {
    tasks[current].pointer = pointer;
    current = current % task_count + 1;
    return tasks[current].pointer;
}

#ifdef __ARM_FP
#define WITH_FLOATS(instruction) "tst lr, #16\n it eq\n" instruction " r0!, {s16-s31}\n"
#else
#define WITH_FLOATS(instruction) ""
#endif
#define SAVE WITH_FLOATS("vstmdbeq") "stmdb r0!, {r4-r11, lr}\n"
#define RESTORE "ldmia r0!, {r4-r11, lr}\n" WITH_FLOATS("vldmiaeq")

__attribute__((naked)) void switch_tasks(void) {
    __asm__("mrs r0, psp\n" SAVE "bl next_task\n" RESTORE "msr psp, r0\n bx lr");
}

void tick(void) {
    FILL(120);
    REGISTER(0xe000ed04) = 1U << 28; // asks for a switch
    if (++ticks < TICKS)
        return;
    for (unsigned i = 1; i <= task_count; i++)
        report(tasks[i].name, tasks[i].bottom, tasks[i].top);
    report("reset", main_stack, main_stack + MAIN_WORDS);
    semihost(0x18, (void *)0x20026);
}

void halt(void) {
    for (;;)
        continue;
}

void reset(void) {
    static unsigned first_context[64];
#ifdef __ARM_FP
    REGISTER(0xe000ed88) = 15U << 20;
    __asm__ volatile("dsb\n isb");
#endif
    for (volatile unsigned *word = main_stack; word < main_stack + MAIN_WORDS - 8; word++)
        *word = PAINT;
    create_tasks();
    __asm__ volatile("msr psp, %0" : : "r"(first_context + 64));
    REGISTER(0xe000ed20) = 0xffU << 16; // a tick can interrupt a switch
    REGISTER(0xe000e014) = 997;
    REGISTER(0xe000e010) = 7;
    for (;;)
        continue;
}

__attribute__((section(".vectors"), used)) void *const vectors[] = {
    main_stack + MAIN_WORDS, reset, halt, halt, [14] = switch_tasks, tick};
