// Runs single instructions of AArch64 or RISC-V on Linux, without a C library. Each starts from the
// return of a signal handler, which sets every register, and ends in the next signal, since nothing
// around it can be run.
//
// It reads a `struct trial` for each, and writes one back.
typedef unsigned long word;
typedef unsigned long long wide;

enum { CODE = 0x40000800, DATA = 0x50000000, DATA_BYTES = 8192, PAGE = 4096 };

struct trial {
    wide instruction_or_signal, pc, flags;
    wide first_changed, last_changed; // addresses in the data, or 0
    wide registers[32];               // by the instruction set's numbers
};

#ifdef __aarch64__
#define ARGUMENT(n) "x" #n
#define NUMBER "x8"
#define TRAP "svc #0"
enum { REGISTERS = 32, CONTEXT_REGISTERS = 23, CONTEXT_PC = 55, CONTEXT_FLAGS = 56 };
#else
#define ARGUMENT(n) "a" #n
#define NUMBER "a7"
#define TRAP "ecall"
enum { REGISTERS = 31, CONTEXT_PC = sizeof(word) == 8 ? 22 : 40 };
enum { CONTEXT_REGISTERS = CONTEXT_PC + 1 };
#endif

enum { READ = 63, WRITE, EXIT = 93, SIGALTSTACK = 132, SIGACTION = 134, MMAP = 222 };

static word system_call(word number, word a, word b, word c, word d) {
    register word first __asm__(ARGUMENT(0)) = a, second __asm__(ARGUMENT(1)) = b,
                        third __asm__(ARGUMENT(2)) = c, fourth __asm__(ARGUMENT(3)) = d,
                        fifth __asm__(ARGUMENT(4)) = (word)-1, sixth __asm__(ARGUMENT(5)) = 0,
                        which __asm__(NUMBER) = number;
    __asm__ volatile(TRAP
                     : "+r"(first)
                     : "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth), "r"(which)
                     : "memory");
    return first;
}

static struct trial trial;
static volatile unsigned char *const data = (unsigned char *)DATA;
static _Alignas(16) union {
    unsigned char bytes[DATA_BYTES];
    word words[DATA_BYTES / sizeof(word)];
} pattern;

static void restore_data(void) {
    trial.first_changed = trial.last_changed = 0;
    for (word at = 0; at < DATA_BYTES; at += sizeof(word)) {
        if (*(volatile word *)&data[at] == pattern.words[at / sizeof(word)])
            continue;
        for (word i = at; i < at + sizeof(word); i++)
            if (data[i] != pattern.bytes[i]) {
                data[i] = pattern.bytes[i];
                trial.first_changed = trial.first_changed ? trial.first_changed : DATA + i;
                trial.last_changed = DATA + i;
            }
    }
}

static void next_trial(int signal, void *information, word *context) {
    (void)information;
    restore_data();
    for (int i = 0; i < REGISTERS; i++)
        trial.registers[i] = context[CONTEXT_REGISTERS + i];
#ifdef __aarch64__
    trial.flags = context[CONTEXT_FLAGS] >> 28 & 15;
#endif
    trial.instruction_or_signal = (wide)signal;
    if (trial.pc) {
        trial.pc = context[CONTEXT_PC];
        system_call(WRITE, 1, (word)&trial, sizeof trial, 0);
    }
    if (system_call(READ, 0, (word)&trial, sizeof trial, 0) != sizeof trial)
        system_call(EXIT, 0, 0, 0, 0);
    *(volatile unsigned *)CODE = (unsigned)trial.instruction_or_signal;
    context[CONTEXT_PC] = trial.pc = CODE;
    for (int i = 0; i < REGISTERS; i++)
        context[CONTEXT_REGISTERS + i] = (word)trial.registers[i];
#ifdef __aarch64__
    context[CONTEXT_FLAGS] = trial.flags << 28;
#endif
}

void _start(void) {
    enum {
        ALL_ACCESS = 7,
        READ_AND_WRITE = 3,
        FIXED_ANONYMOUS = 0x32,
        WITH_CONTEXT_ON_STACK = 0x8000004
    };
    static _Alignas(16) char handlers_stack[1 << 18];
    static const word stack[] = {(word)handlers_stack, 0, sizeof handlers_stack};
    static const word action[8] = {(word)next_trial, WITH_CONTEXT_ON_STACK};
    system_call(MMAP, (word)CODE / PAGE * PAGE, PAGE, ALL_ACCESS, FIXED_ANONYMOUS);
    system_call(MMAP, DATA, DATA_BYTES, READ_AND_WRITE, FIXED_ANONYMOUS);
    for (word i = 0; i < DATA_BYTES; i++)
        pattern.bytes[i] = (unsigned char)(i * 37 + i / 256 * 11);
    system_call(SIGALTSTACK, (word)stack, 0, 0, 0);
    for (word signal = 4; signal <= 11; signal++)
        system_call(SIGACTION, signal, (word)action, 0, 8);
    __builtin_trap();
}
