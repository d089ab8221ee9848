"""Programs that count their own accesses of fields, and print them as "TYPE FIELD READS WRITES"."""

import random

SCALARS = ("char", "short", "int", "long", "float", "double")
# Code tells the members of a union apart only by their sizes and kinds.
UNION_MEMBERS = ("short", "int", "long", "float", "double")
ELEMENTS = 37


def random_members(rng, depth, prefix, names):
    """Returns declarations, and each leaf as (field, expression, whether it is an array of scalars)."""
    lines, leaves = [], []
    for _ in range(rng.randint(2, 5)):
        name = f"m{next(names)}"
        path = prefix + name
        shape = rng.choice(("scalar", "scalar", "array", "bits", "union") + (("struct", "structs") if depth < 2 else ()))
        if shape == "scalar":
            lines.append(f"{rng.choice(SCALARS)} {name};")
            leaves.append((path, path, False))
        elif shape == "array":
            lines.append(f"{rng.choice(SCALARS)} {name}[{ELEMENTS + 1}];")
            leaves.append((path, path, True))
        elif shape == "bits":
            for part in "abc":
                lines.append(f"{rng.choice(('unsigned', 'int'))} {name}{part} : {rng.randint(2, 9)};")
                leaves.append((path + part, path + part, False))
        elif shape == "union":
            members = rng.sample(UNION_MEMBERS, 3)
            lines.append("union { " + "".join(f"{kind} as_{kind}; " for kind in members) + f"}} {name};")
            leaves += [(f"{path}.as_{kind}", f"{path}.as_{kind}", False) for kind in members]
        elif shape == "struct":
            inner, inner_leaves = random_members(rng, depth + 1, path + ".", names)
            lines.append(f"struct {{ {' '.join(inner)} }} {name};")
            leaves += inner_leaves
        else:
            lines.append(f"struct {{ int x; double y; }} {name}[3];")
            leaves.append((path, f"{path}[(k + INDEX) % 3].{rng.choice('xy')}", False))
    return lines, leaves


def random_program(seed, cxx):
    """Each function touches one field, once or in a loop, so that the optimiser has no access to remove."""
    rng = random.Random(seed)
    names = iter(range(1000))
    lines = ["#include <stdio.h>", "#include <stdlib.h>", "#define APART __attribute__((noinline))",
             '#define BARRIER __asm__ volatile("" : : "r"(stack0), "r"(stack1), "r"(stack2), "r"(heap0), "r"(heap1), '
             '"r"(heap2) : "memory")',
             "double sink;", "volatile int n;"]
    calls, counters, inherited = [], [], []
    for number in range(3):
        kind = f"T{number}"
        members, leaves = random_members(rng, 0, "", names)
        derives = cxx and number > 0
        leaves += inherited if derives else []
        inherited = leaves
        lines.append(f"struct {kind} {f': T{number - 1} ' if derives else ''}{{ {' '.join(members)} }};")
        lines.append(f"struct {kind} global{number}[{ELEMENTS}];")
        for field, expression, is_array in leaves:
            count = len(counters)
            counters.append(f"{kind} {field}")
            element = expression + ("[k]" if is_array else "")
            forms = [(f"return p->{element};", 0, "1"), (f"p->{element} = k; return 0;", 1, "1"),
                     (f"return p[k].{element};", 0, "1"),
                     (f"long s = 0; for (int i = 0; i < n; i++) s += p[i].{element}; return s;", 0, "n"),
                     (f"for (int i = 0; i < n; i++) p[i].{element} = i; return 0;", 1, "n")]
            if is_array:
                forms += [(f"long s = 0; for (int i = 0; i < n; i++) s += p->{expression}[i]; return s;", 0, "n"),
                          (f"for (int i = 1; i <= n; i++) p->{expression}[i - 1] = i; return 0;", 1, "n"),
                          (f"for (int i = 0; i < n; i++) p->{expression}[i] = 0; return 0;", 1, "n")]
            for body, writes, times in rng.sample(forms, 3):
                function = f"f{len(calls)}"
                body = body.replace("INDEX", "i" if "int i" in body else "0")
                if rng.random() < 0.3:
                    lines.append(f"APART double {function}(void *raw, int k, int n) "
                                 f"{{ struct {kind} *p = (struct {kind} *)raw; {body} }}")
                else:
                    lines.append(f"APART double {function}(struct {kind} *p, int k, int n) {{ {body} }}")
                memory = rng.choice((f"heap{number}", f"global{number}", f"stack{number}"))
                calls.append(f"for (int k = 0; k < {rng.randint(1, 5)} * argc; k++) "
                             f"{{ BARRIER; sink += {function}({memory}, k, n); counts[{count}][{writes}] += {times}; }}")
    lines += [f"long counts[{len(counters)}][2];",
              "APART void clear(void *p, size_t n) { while (n) ((volatile char *)p)[--n] = 0; }",
              "int main(int argc, char **argv) {", f"n = {ELEMENTS - 1} + argc;"]
    for number in range(3):
        lines.append(f"struct T{number} *heap{number} = (struct T{number} *)calloc(n, sizeof *heap{number}), "
                     f"stack{number}[{ELEMENTS}]; clear(stack{number}, sizeof stack{number});")
    lines += calls
    lines += [f'printf("{name} %ld %ld\\n", counts[{i}][0], counts[{i}][1]);' for i, name in enumerate(counters)]
    return "\n".join([*lines, "BARRIER; }", ""])
