"""Random programs that call in every way, and their contexts as a naive reading of a trace gives them."""

import collections
import json
import random
import re

PRELUDE = r"""
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#define F extern "C" __attribute__((noinline))
struct state { long fuel, depth; jmp_buf *out; int catches; void (*handled)(long); long cells[700]; };
static __thread state *own;
static state states[3];
static void on_signal(int) { own->handled(1); }
static int compare(const void *a, const void *b);
"""


def statement(rng, count):
    callee, other = (f"f{rng.randrange(count)}" for _ in range(2))
    call = f"{callee}(x + {rng.randrange(9)})"
    return rng.choice([
        f"{call};", f"{call};", f"for (long i = x % 3; i > 0; i--) {call};",
        f"if (x % {rng.randint(2, 4)} == 0) return {call};",
        f"table[(x + own->fuel + 9000) % {count}](x + 1);",
        f"if (x % 2) return table[x % {count}](x + 3);",
        f"own->cells[(x * 37 + own->fuel * {rng.randint(1, 60)} + 70000) % 700] += x;",
        "{ long *volatile p = (long *)malloc(8 * (1 + x % 5)); *p = x; own->cells[0] += *p; free(p); }",
        f"{{ jmp_buf here; jmp_buf *volatile outer = own->out; volatile int catches = own->catches; own->catches = 0;"
        f" own->out = &here; if (!setjmp(here)) {call}; own->out = outer; own->catches = catches; }}",
        "if (own->out && own->fuel % 5 == 0) longjmp(*own->out, 1);",
        f"{{ jmp_buf *outer = own->out; int catches = own->catches; own->out = 0; own->catches = 1;"
        f" try {{ {call}; }} catch (int) {{ own->catches = 0; {other}(x); }} own->out = outer; own->catches = catches; }}",
        "if (own->catches && own->fuel % 5 == 0) throw 1;",
        f"if (x % 3 == 0) {{ void (*pair[])(long) = {{{callee}, {callee}, {callee}}}; guarded(qsort(pair, 3, 8, compare)); }}",
        f"if (x % 4 == 1) {{ own->handled = {callee}; guarded(raise(SIGUSR1)); }}",
    ])


def random_program(seed):
    rng = random.Random(seed)
    count = rng.randint(4, 9)
    lines = [PRELUDE, *(f"F void f{i}(long);" for i in range(count)),
             "#define guarded(call) do { jmp_buf *out = own->out; int catches = own->catches;"
             " own->out = 0, own->catches = 0; call; own->out = out, own->catches = catches; } while (0)",
             f"static void (*volatile table[])(long) = {{{', '.join(f'f{i}' for i in range(count))}}};",
             "static int compare(const void *a, const void *) { (*(void (**)(long))a)(2); return 0; }"]
    for i in range(count):
        lines += [f"F void f{i}(long x) {{", "    if (--own->fuel < 0 || own->fuel % 23 == 0 || x > 30) return;",
                  *("    " + statement(rng, count) for _ in range(rng.randint(1, 5))), "}"]
    lines.append(f"""
        static void *work(void *given) {{
            own = (state *)given;
            for (int round = 0; round < {2 * count}; round++) own->fuel = 40, table[round % {count}](round);
            return 0;
        }}
        int main() {{
            struct sigaction action = {{}};
            action.sa_handler = on_signal, action.sa_flags = SA_NODEFER;
            sigaction(SIGUSR1, &action, 0);
            pthread_t threads[2];
            for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, &states[i]);
            work(&states[2]);
            for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
        }}""")
    return "\n".join(lines)


def naive_contexts(trace, cache_lines):
    """By path: its calls, reads, writes, misses and allocations. A step of a path is a callee and a site."""
    costs = collections.defaultdict(collections.Counter)
    stacks, recent = collections.defaultdict(lambda: [()]), collections.defaultdict(list)
    for event in map(json.loads, trace.splitlines()):
        stack, lines = stacks[event["thread"]], recent[event["thread"]]
        if event["event"] == "call":
            names = [step[0] for step in stack[-1]]
            name = event["function"]
            stack.append(stack[-1][:names.index(name) + 1] if name in names
                         else (*stack[-1], (name, event["line"], event["column"])))
            costs[stack[-1]]["calls"] += 1
        elif event["event"] == "return":
            stack.pop()
        elif event["event"] == "alloc" and event["object_kind"] == "heap":
            # A JIT allocates for a thread's variables without a call.
            is_own = re.match(r"f\d|work|main", stack[-1][-1][0])
            costs[stack[-1 if is_own else -2]]["allocations"] += 1
        elif event["event"] in ("read", "write"):
            costs[stack[-1]][event["event"] + "s"] += 1
            address = int(event["address"], 16)
            for line in range(address // 64, (address + event["size"] - 1) // 64 + 1):
                costs[stack[-1]]["misses"] += line not in lines[-cache_lines:]
                lines[:] = [other for other in lines if other != line] + [line]
    return costs


def by_path(contexts, step=lambda context: context["name"]):
    """The rows of `calls --contexts`, each with its path. Parents come first."""
    paths = {None: ()}
    for context in contexts:
        paths[context["id"]] = (*paths[context["parent"]], step(context))
        yield paths[context["id"]], context
