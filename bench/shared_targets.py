"""A C program in which many indirect calls share one large set of targets."""


def source(sites: int, targets: int) -> str:
    """Each site is in a function of its own, runs once, and may reach every target through one table."""
    lines = ["#define APART __attribute__((noinline))", "static volatile unsigned turn;"]
    lines += [f"APART static unsigned target{i}(unsigned x) {{ return x * {2 * i + 3} + {i}; }}" for i in range(targets)]
    lines.append(f"static unsigned (*const table[])(unsigned) = {{{', '.join(f'target{i}' for i in range(targets))}}};")
    lines += [f"APART static unsigned site{i}(unsigned x) {{ return table[turn++ % {targets}](x) + {i + 1}; }}"
              for i in range(sites)]
    # Short functions keep the time to compile in proportion too.
    starts = range(0, sites, 100)
    for start in starts:
        calls = " ".join(f"x = site{i}(x);" for i in range(start, min(start + 100, sites)))
        lines.append(f"APART static unsigned from{start}(unsigned x) {{ {calls} return x; }}")
    calls = " ".join(f"x = from{start}(x);" for start in starts)
    lines.append(f"int main(void) {{ unsigned x = turn; {calls} turn = x; return 0; }}")
    return "\n".join(lines) + "\n"
