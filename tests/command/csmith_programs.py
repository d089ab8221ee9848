"""csmith's programs, with calls through pointers added, since csmith makes none."""

import random
import re

OPTIONS = ("--no-argc", "--concise", "--max-funcs", "4", "--max-block-depth", "3", "--max-expr-complexity", "6",
           "--max-array-dim", "2", "--max-array-len-per-dim", "5")
COMPILE_OPTIONS = ("-I/usr/include/csmith", "-w")
OVER_BUDGET = 99

# The output avoids printf, whose assumed depth would hide any error in the program's own frames.
PRELUDE = r"""
#include "csmith.h"
#include <stdlib.h>
#include <unistd.h>

typedef void (*any)(void);
static volatile unsigned routed, turn;
static any volatile *heap;
__attribute__((constructor)) static void allocate(void) { heap = malloc(4 * sizeof *heap); }
__attribute__((noinline)) any choose(any f, any g) { return turn++ % 3 ? f : g; }

#define T(f) __typeof__(&f)
#define ROUTE(f, ...) ({ routed++; T(f) volatile target = ({ __VA_ARGS__; }); target; })
#define VARIABLE(f, g) ROUTE(f, static T(f) volatile p = f; T(f) old = p; p = g; old)
#define TABLE(f, g) ROUTE(f, static T(f) const table[] = {f, g}; table[turn++ % 2])
#define FIELD(f, g) ROUTE(f, struct { char c; T(f) a, b; } s = {0, g, f}, *volatile p = &s; turn++ % 2 ? p->a : p->b)
#define COPY(f, g) ROUTE(f, static struct { long pad[9]; T(f) p[2]; } from = {{0}, {f, g}}, to; \
                         memcpy(&to, &from, sizeof to - turn / ~0U); to.p[turn++ % 2])
#define UNION(f, g) ROUTE(f, volatile union { void *data; T(f) code; } u; u.data = turn++ % 2 ? f : g; u.code)
#define RESULT(f, g) ROUTE(f, (T(f))choose((any)f, (any)g))
#define HEAP(f, g) ROUTE(f, heap[1] = (any)f; heap[2] = (any)g; (T(f))heap[1 + turn++ % 2])

static int report(uint32_t checksum) {
    char digits[16];
    for (int i = 0; i < 16; i++)
        digits[i] = "0123456789abcdef"[((uint64_t)checksum << 32 | routed) >> (60 - 4 * i) & 15];
    return write(1, digits, 16) == 16 ? checksum % 64 : 64;
}
#define platform_main_end(checksum, verbose) return report(checksum)

#ifdef BUDGET
static int spend(void) { static long steps; if (++steps > BUDGET) _exit(99); return 0; }
#define for(...) for (__VA_ARGS__) if (spend()) {} else
#define goto if (spend()) {} else goto
#endif
"""

OWN_ROUTES = ("VARIABLE", "TABLE", "FIELD", "COPY", "UNION")
# These share their storage, so they would make csmith's functions seem recursive.
SHARED_ROUTES = ("RESULT", "HEAP")


def add_indirect_calls(source, seed):
    """The program prints its checksum, and then how many calls it made through pointers."""
    chance = random.Random(seed)

    def route(match):
        name = match[1]
        if name.startswith("func_"):
            return f"{chance.choice(OWN_ROUTES)}({name}, {name})(" if name == "func_1" or chance.random() < 0.7 else match[0]
        other = re.sub("^safe_(add|sub|mul|div|mod)", "safe_" + chance.choice(("add", "sub", "mul")), name)
        return f"{chance.choice(OWN_ROUTES + SHARED_ROUTES)}({name}, {other})(" if chance.random() < 0.3 else match[0]

    # Only statements are indented. A loop's own arithmetic may keep an index in range.
    lines = [re.sub(r"\b(func_\d+|safe_\w+) ?\(", route, line) if re.match(r" +(?! |for )", line) else line
             for line in source.splitlines()]
    return "\n".join(lines).replace('#include "csmith.h"', PRELUDE) + "\n"
