"""Seeded programs that paint their own stacks, for any of the targets."""

import random

# Moves to another stack, calls a function there, and comes back. Then system calls.
TARGETS = {
    "x86_64-linux-gnu": (None, 16, """
        call_on: push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret
        put: mov %rsi, %rdx; mov %rdi, %rsi; mov $1, %edi; mov $1, %eax; syscall; ret
        _start: call measure_all; mov $60, %eax; xor %edi, %edi; syscall"""),
    "aarch64-linux-gnu": ("qemu-aarch64", 16, """
        call_on: stp x19, x30, [sp, #-16]!; mov x19, sp; mov sp, x1; blr x0; mov sp, x19
            ldp x19, x30, [sp], #16; ret
        put: mov x2, x1; mov x1, x0; mov x0, #1; mov x8, #64; svc #0; ret
        _start: bl measure_all; mov x0, #0; mov x8, #93; svc #0"""),
    "thumbv7em-none-eabi": ("qemu-arm", 8, """
        .syntax unified; .thumb; .type call_on, %function; .type put, %function; .type _start, %function
        call_on: push {r4, lr}; mov r4, sp; mov sp, r1; blx r0; mov sp, r4; pop {r4, pc}
        put: push {r7, lr}; mov r2, r1; mov r1, r0; movs r0, #1; movs r7, #4; svc #0; pop {r7, pc}
        _start: bl measure_all; movs r0, #0; movs r7, #1; svc #0"""),
    "riscv32-unknown-elf": ("qemu-riscv32", 16, """
        call_on: addi sp, sp, -16; sw ra, 0(sp); sw s1, 4(sp); mv s1, sp; mv sp, a1; jalr a0
            mv sp, s1; lw ra, 0(sp); lw s1, 4(sp); addi sp, sp, 16; ret
        put: mv a2, a1; mv a1, a0; li a0, 1; li a7, 64; ecall; ret
        _start: call measure_all; li a0, 0; li a7, 93; ecall"""),
}

LARGEST_ALIGNMENT = 256

# What the back end calls to copy a struct. They are in another file, and have frames to find.
HELPERS = """
typedef __SIZE_TYPE__ size_t;
void *memcpy(void *to, const void *from, size_t size) {
    volatile char through[24];
    for (size_t i = 0; i < 24; i++) through[i] = 1;
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}
#define ALIAS(name) void *name(void *, const void *, size_t) __attribute__((alias("memcpy")));
ALIAS(__aeabi_memcpy) ALIAS(__aeabi_memcpy4) ALIAS(__aeabi_memcpy8)
"""

HARNESS = """
void call_on(void (*)(void), char *), put(const void *, unsigned long);
extern void (*const entries[])(void);
static _Alignas(4096) volatile unsigned stack[1 << 15];
void measure_all(void) {
    for (void (*const *entry)(void) = entries; *entry; entry++) {
        unsigned deepest = 0, low = 0;
        for (unsigned shift = 0; shift < %d; shift += %d) {
            for (unsigned i = low; i < 1 << 15; i++) stack[i] = 0xa5a5a5a5;
            char *top = (char *)stack + sizeof stack - shift;
            call_on(*entry, top);
            low = low > 1024 ? low - 1024 : 0;
            while ((char *)&stack[low] < top && stack[low] == 0xa5a5a5a5) low++;
            volatile unsigned char *byte = (volatile unsigned char *)&stack[low];
            while ((char *)byte < top && *byte == 0xa5) byte++;
            if (top - (char *)byte > deepest) deepest = top - (char *)byte;
        }
        put(&deepest, sizeof deepest);
    }
}
"""


def harness(target):
    _, alignment, assembly = TARGETS[target]
    return HARNESS % (LARGEST_ALIGNMENT, alignment), ".globl call_on, put, _start\n" + assembly + "\n"


def generate(seed, count):
    """Returns C in which every call happens and every local is written, and each one's alignment.

    The entries are e0, e1 and so on. Each calls the function of its number.
    """
    generator = random.Random(seed)
    parts = ["#define KEEP __attribute__((noinline))\nvolatile int sink;\n"
             "#define FILL(a, n) for (unsigned i = 0; i < n; i++) ((volatile char *)a)[i] = 1\n"]
    arguments, heights, alignments = [], [], {}
    for index in range(count):
        parameters, passed, body = [], [], []
        for number in range(generator.choice([0, 0, 1, 3, 7, 12, 20])):
            parameters.append(f"long p{number}")
            passed.append("(long)sink")
            body.append(f"sink = p{number};")
        if generator.random() < 0.2:
            parts.append(f"struct s{index} {{ int x[{generator.choice([3, 10, 80])}]; }} v{index};")
            parameters.append(f"struct s{index} s")
            passed.append(f"v{index}")
            body.append("sink = s.x[sink & 1];")
        if parameters and parameters[-1].startswith("long") and generator.random() < 0.25:
            body.append(f"__builtin_va_list list; __builtin_va_start(list, p{len(parameters) - 1});"
                        " sink = __builtin_va_arg(list, int); FILL(&list, sizeof list);")
            parameters.append("...")
            passed += ["sink"] * generator.randint(1, 9) + ["1.0"]
        alignments[f"f{index}"] = 0
        for number in range(generator.choice([0, 1, 1, 2])):
            size = generator.choice([1, 7, 24, 100, 128, 129, 1000, 5000, 9000])
            alignment = generator.choice([1, 1, 1, 1, 8, 32, 64, LARGEST_ALIGNMENT])
            alignments[f"f{index}"] = max(alignment, alignments[f"f{index}"])
            body.append(f"_Alignas({alignment}) char a{number}[{size}]; FILL(a{number}, {size});")
        if generator.random() < 0.1:
            body.append("char *d = __builtin_alloca(sink != sink ? 8 : 96); FILL(d, 96);")
        candidates = [i for i in range(index) if heights[i] < 3]
        callees = generator.sample(candidates, min(len(candidates), generator.choice([0, 1, 1, 2])))
        for callee in callees:
            pointer = generator.random() < 0.2
            body.append(f"{'p' if pointer else ''}f{callee}({arguments[callee]});")
        if generator.random() < 0.6:  # otherwise the last call may be a tail call
            body.append("sink = 0;")
        arguments.append(", ".join(passed))
        heights.append(1 + max((heights[callee] for callee in callees), default=0))
        parts.append(f"KEEP void f{index}({', '.join(parameters) or 'void'}) {{ {' '.join(body)} }}\n"
                     f"__typeof__(f{index}) *volatile pf{index} = f{index};\n"
                     f"void e{index}(void) {{ f{index}({arguments[index]}); }}")
    parts.append(f"void (*const entries[])(void) = {{{''.join(f'e{i}, ' for i in range(count))}0}};")
    return "\n".join(parts), alignments
