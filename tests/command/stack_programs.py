"""Seeded programs that paint their own stacks, for any of the targets."""

import dataclasses
import random

LARGEST_ALIGNMENT = 256

# What the back end calls, and a function for the linker to wrap. They are in another file, and have frames to find.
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
void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = byte;
    return to;
}
#ifdef __arm__
#define FILLS(n) \\
    void __aeabi_memset##n(void *to, size_t size, int byte) { memset(to, byte, size); } \\
    void __aeabi_memclr##n(void *to, size_t size) { memset(to, 0, size); }
FILLS() FILLS(4) FILLS(8)
#endif
long __stack_chk_guard = 0x01020304;
__attribute__((no_stack_protector)) void __stack_chk_fail(void) { __builtin_trap(); }
#define DEEP(name, bytes) void name(void) { volatile char a[bytes]; for (int i = 0; i < bytes; i++) a[i] = 1; }
DEEP(wrapped, 40)
#ifdef WRAPS
DEEP(__wrap_wrapped, 1500)
#endif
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


PRELUDE = """
#define KEEP __attribute__((noinline))
#ifdef HAS_FAR
#define FAR __attribute__((section(".far")))
#else
#define FAR
#endif
#define FILL(a, n) _Pragma("GCC unroll 1") for (unsigned i = 0; i < n; i++) ((volatile char *)a)[i] = 1
volatile int sink;
void wrapped(void);
"""


def harness(target):
    return HARNESS % (LARGEST_ALIGNMENT, target.alignment), f".globl call_on, put, _start\n{target.start}\n"


@dataclasses.dataclass
class Program:
    source: str = ""
    alignments: dict[str, int] = dataclasses.field(default_factory=dict)  # the largest of each function's locals
    variadic: set[str] = dataclasses.field(default_factory=set)


class Extras:
    """Adds what only some programs have. It draws by itself, so a seed's frames are the same without it."""

    def __init__(self, seed, target, with_assembly, with_ir):
        self.generator = random.Random(f"extras {seed}")
        self.target, self.with_assembly, self.with_ir = target, with_assembly, with_ir

    def prelude(self):
        return f'__asm__(".pushsection .text; .p2align 2; .globl leaf; .hidden leaf; .type leaf, %function; ' \
               f'{self.target.leaf}; .size leaf, . - leaf; .popsection");' if self.with_assembly else ""

    def placement(self):
        return "FAR" if self.generator.random() < 0.3 else ""

    def pointer(self, callee):
        """Only the IR can tell what a variable holds. Machine code shows constants and constant tables."""
        if self.with_ir:
            return f"pf{callee}"
        if self.generator.random() < 0.5:
            return f'({{ __typeof__(f{callee}) *p = f{callee}; __asm__("" : "+r"(p)); p; }})'
        return (f"({{ static __typeof__(f{callee}) *const t[] = {{f{callee}, f{callee}, f{callee}, f{callee}}};"
                ' unsigned i = sink; __auto_type p = t; __asm__("" : "+r"(p)); p[i & 3]; })')

    def finish(self, body, calls):
        """The last `calls` statements of the body are calls."""
        draw, first_call = self.generator, len(body) - calls
        if calls and draw.random() < 0.15:
            cases = [*body[-calls:], *(f"sink = sink * {3 + i} + {i};" for i in range(draw.choice([4, 9])))]
            draw.shuffle(cases)
            body[-calls:] = [f"for (volatile int n = 0; n < {len(cases)}; n++) switch (n) {{",
                             *(f"case {i}: {case} break;" for i, case in enumerate(cases)), "}"]
        if draw.random() < 0.1:
            body.insert(first_call, "wrapped();")
        if self.with_assembly and draw.random() < 0.25:
            body.insert(first_call, f"__asm__ volatile({draw.choice(self.target.assembly)});")


def parameters_of(generator, index, parts, body):
    """Returns the parameters of a function, and the arguments to pass for them."""
    parameters, passed = [], []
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
    return parameters, passed


def generate(seed, count, extras=None):
    """Returns C in which every call happens and every local is written.

    The entries are e0, e1 and so on. Each calls the function of its number.
    """
    generator = random.Random(seed)
    program, parts = Program(), [PRELUDE, extras.prelude() if extras else ""]
    arguments, heights = [], []
    for index in range(count):
        name, body = f"f{index}", []
        parameters, passed = parameters_of(generator, index, parts, body)
        if "..." in parameters:
            program.variadic.add(name)
        for number in range(generator.choice([0, 1, 1, 2])):
            size = generator.choice([1, 7, 24, 100, 128, 129, 1000, 5000, 9000])
            alignment = generator.choice([1, 1, 1, 1, 8, 32, 64, LARGEST_ALIGNMENT])
            program.alignments[name] = max(alignment, program.alignments.get(name, 0))
            body.append(f"_Alignas({alignment}) char a{number}[{size}]; FILL(a{number}, {size});")
        if generator.random() < 0.1:
            size = "96" if extras and not extras.with_ir else "sink != sink ? 8 : 96"  # only the IR bounds a choice
            body.append(f"char *d = __builtin_alloca({size}); FILL(d, 96);")
        candidates = [i for i in range(index) if heights[i] < 3]
        callees = generator.sample(candidates, min(len(candidates), generator.choice([0, 1, 1, 2])))
        for callee in callees:
            called = f"f{callee}" if generator.random() >= 0.2 else extras.pointer(callee) if extras else f"pf{callee}"
            body.append(f"{called}({arguments[callee]});")
        if extras:
            extras.finish(body, len(callees))
        if generator.random() < 0.6:  # otherwise the last call may be a tail call
            body.append("sink = 0;")
        arguments.append(", ".join(passed))
        heights.append(1 + max((heights[callee] for callee in callees), default=0))
        # A linker must not fold two entries into one.
        mark, placement = (f"sink = {index};", extras.placement()) if extras else ("", "")
        parts.append(f"KEEP {placement} void {name}({', '.join(parameters) or 'void'}) {{ {' '.join(body)} }}\n"
                     f"__typeof__({name}) *volatile p{name} = {name};\n"
                     f"void e{index}(void) {{ {mark} {name}({arguments[index]}); }}")
    parts.append(f"void (*const entries[])(void) = {{{''.join(f'e{i}, ' for i in range(count))}0}};")
    program.source = "\n".join(parts)
    return program
