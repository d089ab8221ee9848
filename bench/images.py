"""Stack bounds for a whole firmware image, from its machine code alone."""

import pathlib
import random

from harness import LONG, Bench

MEGABYTE = 1_000_000
FUNCTIONS = 200  # in each copy of the generated file
BLOCKS = (
    "for (int i = 0; i < n; i++) buffer[i & {mask}] = p[i] * {number} + n;",
    "if (p[{small}] > n) n = {callee}(buffer, n - {small});",
    "n += {callee}(p + {small}, n ^ {number});",
    "while (n & {number} && *p) n = (n >> 1) + *p++ / {small};",
    "switch (p[n]) {{ case 0: n += p[1]; break; case 1: n = {callee}(p, 3); break; case 2: n *= {number}; break;"
    " case 3: return n; case 4: p[2] = n; break; case 5: n -= p[{small}]; break; case 7: n <<= 3; }}",
    "state[{small}] += n * 0x{number}1234u;",
    "n = handlers[n & 1](buffer, n);",
)


def source() -> str:
    """Functions with loops, switches, literal pools and tables, which call those before them and the previous copy."""
    generator = random.Random(1)
    parts = ["int previous(int *, int); static volatile unsigned state[64];",
             "static int f0(int *p, int n) { return p[n]; } static int f1(int *p, int n) { return previous(p, n) + 1; }",
             "static int (*const handlers[])(int *, int) = {f0, f1};"]
    for index in range(2, FUNCTIONS):
        size = generator.choice([4, 8, 32, 256])
        blocks = [generator.choice(BLOCKS).format(mask=size - 1, number=generator.randrange(3, 999),
                                                  small=generator.randrange(3, 60), callee=f"f{generator.randrange(index)}")
                  for _ in range(generator.choice([1, 2, 4, 8, 16]))]
        parts.append(f"__attribute__((noinline, used)) static int f{index}(int *p, int n) {{"
                     f" int buffer[{size}]; {' '.join(blocks)} return f{index - 1}(buffer, n) + n; }}")
    return "\n".join([*parts, f"int next(int *p, int n) {{ return f{FUNCTIONS - 1}(p, n); }}\n"])


def link(bench: Bench, megabytes: int) -> pathlib.Path:
    """One object is linked many times over, under different names, which is quicker than compiling as much."""
    clang = [bench.clang, "--target=thumbv7m-none-eabi", "-Os", "-c"]
    (bench.folder / "part.c").write_text(source())
    (bench.folder / "first.c").write_text("int part0(int *p, int n) { return n; }\n")
    bench.execute([*clang, "part.c", "first.c"])
    code_bytes = int(bench.execute([f"llvm-size-{bench.llvm}", "-A", "part.o"]).stdout.split(".text")[1].split()[0])
    copies = range(1, -(-megabytes * MEGABYTE // code_bytes) + 1)
    for copy in copies:
        bench.execute([f"llvm-objcopy-{bench.llvm}", f"--redefine-sym=previous=part{copy - 1}",
                       f"--redefine-sym=next=part{copy}", "part.o", f"part{copy}.o"])
    image = bench.folder / f"image{megabytes}.elf"
    objects = ["first.o", *(f"part{copy}.o" for copy in copies)]
    bench.execute([f"ld.lld-{bench.llvm}", "-e", f"part{copies[-1]}", *objects, "-o", image])
    return image


def image(bench: Bench) -> None:
    costs = {}
    for size in bench.sizes:
        path = link(bench, size)
        ours, peer = bench.in_turns([bench.llscope, "stack", path], [f"llvm-objdump-{bench.llvm}", "-d", path], same_output=False)
        bench.table.bound("Stack analysis of a Thumb image", f"{size} MB of code", ours.wall, 1 if size == 1 else None,
                          "`llvm-objdump -d`", peer.wall)
        costs[size] = ours.figure(lambda run: run.cpu / size, "CPU s per MB")
    if len(costs) > 1:
        bench.table.compare("The same, in linear time", f"{LONG} MB of code", costs[LONG], "itself at 1 MB", costs[1], 1.10)
