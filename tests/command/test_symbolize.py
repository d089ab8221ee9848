"""`llscope symbolize`, against llvm-symbolizer and addr2line."""

import itertools
import json
import os
import random
import re
import select
import shutil
import subprocess
import unittest

from needs import needs, require
from support import BUILD, CLANG, LLSCOPE, LLVM_BIN, CommandTest, long

PEER = LLVM_BIN / "llvm-symbolizer"
LINK = BUILD / "bin" / "llvm-symbolizer-llscope"
LLD = f"--ld-path={LLVM_BIN / 'ld.lld'}"

HEADER = """
    static inline int clamp(int value, volatile int limit) { return value > limit ? limit : value; }
    static inline int sum(const int *values, int count) {
        int total = 0;
        for (int i = 0; i < count; i++)
            total += clamp(values[i], 9) ? clamp(values[i] * 3, 50) : -1;
        return total;
    }
    int other(int count);
    """

MAIN = """
    #include <stdio.h>
    #include <stdlib.h>
    #include "parts/sum.h"
    int table[40] = {1, 2, 3};
    static volatile long counter;
    __attribute__((noinline)) static int check(int value) {
        char text[24];
        if (__builtin_expect(value < 0, 0)) {
            fprintf(stderr, "%d\\n", sum(table, -value));
            abort();
        }
        snprintf(text, sizeof text, "%d", value);
        return puts(text) + counter++;
    }
    int main(int argc, char **argv) { return check(sum(table, argc)) + check(other(atoi(argv[0]))); }
    """

OTHER = """
    #include "sum.h"
    static int history[16];
    int other(int count) { history[count & 15]++; return sum(history, count); }
    """

CXX = """
    #include <algorithm>
    #include <map>
    #include <stdexcept>
    #include <vector>
    namespace shapes {
    struct Shape { virtual ~Shape() {} virtual int area() const = 0; };
    template <class T> struct Square : Shape { T side{3}; int area() const override { return side * side; } };
    std::map<int, std::vector<int>> by_area;
    }
    namespace { __attribute__((noinline)) int fail(int n) { if (n > 5) throw std::runtime_error("many"); return n; } }
    int main(int argc, char **) {
        shapes::Shape *shape = new shapes::Square<short>;
        auto &list = shapes::by_area[shape->area()];
        try { list.assign(fail(argc), argc); } catch (const std::exception &) { return 1; }
        std::sort(list.begin(), list.end(), [](int a, int b) { return a > b; });
        delete shape;
    }
    """

RUST = """
    use std::collections::BTreeMap;
    struct Wrap<T: std::fmt::Debug>(T);
    impl<T: std::fmt::Debug> Drop for Wrap<T> {
        #[inline(never)]
        fn drop(&mut self) { println!("{:?}", self.0) }
    }
    fn main() {
        let lengths: BTreeMap<_, _> = std::env::args().map(|a| (a.len(), a)).collect();
        let _kept = Wrap(lengths.keys().map(|n| n * 3).sum::<usize>());
    }
    """


class SymbolizeTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("parts/sum.h", HEADER)
        self.sources = [self.write("main.c", MAIN), self.write("parts/other.c", OTHER)]

    def build(self, compiler, *options, sources=None):
        self.execute(compiler, "-O2", *options, *(sources or self.sources), "-o", "prog")

    def instructions(self, binary="prog"):
        listing = self.execute(LLVM_BIN / "llvm-objdump", "-d", "--no-show-raw-insn", binary).stdout
        return [f"0x{address}" for address in re.findall(r"^ *([0-9a-f]+):", listing, re.M)]

    def ask(self, *options, requests, **how):
        return self.llscope("symbolize", *options, stdin="".join(f"{r}\n" for r in requests), **how).stdout

    def assert_same_text(self, ours, theirs):
        """A whole diff of such long texts would take minutes."""
        ours, theirs = ours.splitlines(), theirs.splitlines()
        for at, (our, their) in enumerate(zip(ours, theirs)):
            if our != their:
                self.assertEqual(ours[max(at - 6, 0):at + 2], theirs[max(at - 6, 0):at + 2])
        self.assertEqual(len(ours), len(theirs))

    def check(self, *options, binary="prog", requests=None, peer=PEER, own=()):
        requests = requests or self.instructions(binary)
        options = [*options, *(["-e", binary] if binary else [])]
        ours = self.ask(*own, *options, requests=requests)
        theirs = self.execute(peer, *options, stdin="".join(f"{r}\n" for r in requests), env={"DEBUGINFOD_URLS": ""})
        self.assert_same_text(ours, theirs.stdout)
        return ours

    def check_inlined(self, *options, **how):
        chain = r"clamp\n.*sum.h:1:\d+\nsum\n.*sum.h:5:\d+\nother\n.*other.c:3:"
        self.assertTrue(re.search(chain, self.check("-a", *options, **how)))


class Formats(SymbolizeTest):
    def test_clang(self):
        for options in (["-g"], ["-gdwarf-4", "-no-pie"], ["-gline-tables-only"], ["-gdwarf-4", "-gline-tables-only"],
                        ["-g", "-shared", "-fPIC"], ["-g", "-ffunction-sections", "-Wl,--gc-sections", LLD],
                        ["-g", "-gdwarf64"], ["-g", "-flto", LLD], ["-g", "-gz=zlib"],
                        ["-g", LLD, "-Wl,--compress-debug-sections=zstd"]):
            with self.subTest(options):
                self.build(CLANG, *options)
                self.check("-a") if "-flto" in options else self.check_inlined()
                self.check("--verbose")

    def test_gcc(self):
        for options in (["-gdwarf-5"], ["-gdwarf-4", "-no-pie"], ["-g1"], ["-g", "-shared", "-fPIC"], ["-g", "-gz"]):
            with self.subTest(options):
                self.build("gcc", *options)
                self.check_inlined()
                self.check("--verbose")
        self.build("gcc", "-g", "-flto")
        self.assertIn("\nclamp\n", self.check("-a"))

    def test_cxx(self):
        for compiler, *options in ([LLVM_BIN / "clang++", "-g"], [LLVM_BIN / "clang++", "-gline-tables-only"],
                                   ["g++", "-g"], ["g++", "-gdwarf-4", "-O0"]):
            with self.subTest((compiler, options)):
                self.build(compiler, *options, sources=[self.write("a.cpp", CXX)])
                self.assertIn("shapes::Square<short>::area() const\n", self.check("-a"))
                # In gcc's DWARF 5, llvm-symbolizer misses the files of some declarations.
                if (compiler, options) != ("g++", ["-g"]):
                    self.check("--verbose")

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    @long
    def test_rust(self):
        for mangling in ([], ["-Csymbol-mangling-version=v0"]):
            with self.subTest(mangling):
                self.execute("rustc", "-O", "-g", *mangling, self.write("a.rs", RUST), "-o", "prog")
                self.assertRegex(self.check("-a"), r"Wrap.*drop.*\n.*a.rs:5:")

    def test_split_dwarf(self):
        for compiler, version, packer in ((CLANG, 5, LLVM_BIN / "llvm-dwp"), (CLANG, 4, LLVM_BIN / "llvm-dwp"),
                                          ("gcc", 4, "dwp"), ("gcc", 5, None)):
            with self.subTest((compiler, version)):
                require(packer or compiler)
                self.execute(compiler, "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-c", *self.sources)
                self.build(compiler, sources=["main.o", "other.o"])
                self.check_inlined()
                self.check("--verbose")
                if packer:
                    self.execute(packer, "main.dwo", "other.dwo", "-o", "elsewhere.dwp")
                for part in self.folder.glob("*.dwo"):
                    part.unlink()
                self.assertNotIn("clamp", self.check("-a"))
                if packer:
                    self.check_inlined("--dwp=elsewhere.dwp")
                    (self.folder / "elsewhere.dwp").rename(self.folder / "prog.dwp")
                    self.check_inlined()
                    (self.folder / "prog.dwp").unlink()

    def separate(self, *options):
        self.build(CLANG, "-g", *options)
        self.execute("objcopy", "--only-keep-debug", "--compress-debug-sections", "prog", "prog.debug")
        self.execute("objcopy", "--strip-debug", "prog")
        return (self.folder / "prog.debug").read_bytes()

    def test_debug_link(self):
        debug = self.separate("-Wl,--build-id=none")
        self.execute("objcopy", "--add-gnu-debuglink=prog.debug", "prog")
        self.check_inlined()
        self.write("prog.debug", debug + b"changed")
        self.assertNotIn("clamp", self.check())
        self.write(".debug/prog.debug", debug)
        self.check_inlined()

    def test_build_id(self):
        path = "debug/.build-id/ab/cdef0123456789.debug"
        self.write(path, self.separate("-Wl,--build-id=0xabcdef0123456789"))
        self.check_inlined("--debug-file-directory=debug")
        self.write(path, self.separate("-Wl,--build-id=0xabcdef0123456780"))
        self.separate("-Wl,--build-id=0xabcdef0123456789")
        self.assertNotIn("clamp", self.ask("--debug-file-directory=debug", "-e", "prog", requests=self.instructions()))

    def test_the_system_libc(self):
        libc = self.execute("gcc", "-print-file-name=libc.so.6").stdout.strip()
        self.check("-a", binary=os.path.realpath(libc), requests=self.instructions(libc)[::37])

    def test_without_debug_info(self):
        for options in ([], ["-s", "-rdynamic"]):
            self.build(CLANG, *options)
            self.assertIn("main\n??:0:0\n", self.check("-a", requests=[*self.instructions(), 0, 2**40, "zebra"]))

    def test_objects_of_any_target(self):
        for target in ("x86_64-linux-gnu", "i386-linux-gnu", "aarch64_be-linux-gnu"):
            with self.subTest(target):
                self.build(CLANG, "-g", "-c", f"--target={target}", sources=self.sources[1:])
                self.check_inlined()

    def test_discarded_code_does_not_shadow_what_was_kept(self):
        unused = "volatile int v;\nvoid unused(void) {\n" + "v++;\n" * 2000 + "}\nint main(void) { return v; }\n"
        self.build(CLANG, "-g", "-ffunction-sections", "-Wl,--gc-sections", sources=[self.write("a.c", unused)])
        answers = self.ask("-se", "prog", requests=self.instructions())
        self.assertEqual(set(re.findall(r"(.*)\na.c:(\d+)", answers)), {("main", "2004")})

    def test_discarded_code_in_firmware_that_starts_at_zero(self):
        self.write("a.ld", "SECTIONS { .text 0 : { KEEP(*(.table)) *(.text*) } .bss 0x8000000 : { *(.bss*) }"
                           " /DISCARD/ : { *(.ARM.exidx*) } }")
        for table in ("", '__attribute__((section(".table"))) void (*const table[])(void) = {0, start, start};'):
            answers = []
            # Whatever the length and the unit of what is discarded, the answers are those of a program without it.
            for length, apart in ((0, False), *itertools.product((1, 2, 3, 8, 200), (False, True))):
                spare = "void spare(void) { %s }" % ("port++;" * length) if length else ""
                self.write("b.c", f"extern volatile int port; {spare if apart else ''}")
                self.write("a.c", f"""
                    volatile int port;
                    static inline void pulse(void) {{ port = 1; port = 0; }}
                    __attribute__((noinline)) void blink(void) {{ pulse(); port = 9; }}
                    void start(void) {{ blink(); pulse(); }}
                    {table}
                    {"" if apart else spare}""")
                self.build(CLANG, "--target=thumbv7em-none-eabi", "-g", "-ffunction-sections", "-nostdlib", LLD,
                           "-Wl,--gc-sections,-T,a.ld,-e,start", sources=["b.c", "a.c"])
                requests = range(0, 80, 2)
                answers.append(self.ask("-e", "prog", requests=requests) if length else self.check(requests=requests))
            self.assertRegex(answers[0], r"pulse\n.*a.c:2:\d+\nblink\n")
            for answer in answers:
                self.assert_same_text(answer, answers[0])

    @needs("dwz")
    def test_files_from_dwz(self):
        self.write("shared.h", CXX.replace("int main(", "inline int work("))
        self.write("a.cpp", '#include "shared.h"\nint more(int);\nint main(int n, char **v) { return work(n, v) + more(n); }')
        self.write("b.cpp", '#include "shared.h"\nint more(int n) { shapes::Square<int> all[3]; return all[n].area(); }')
        self.write("shared.h", (self.folder / "shared.h").read_text().replace("std::map<", "inline std::map<"))
        for version in (4, 5):
            self.build("g++", f"-gdwarf-{version}", "-std=c++17", sources=["a.cpp", "b.cpp"])
            code = self.instructions()[::3]
            data = re.findall(r"^(\w+) [uV] ", self.execute("nm", "prog").stdout, re.M)
            requests = [*code, *(f"FRAME {address}" for address in code[::5]), *(f"DATA 0x{address}" for address in data)]
            expected = self.ask("--verbose", "-e", "prog", requests=requests)

            def answers(*options, binary="one"):
                return self.ask("--verbose", *options, "-e", binary, requests=requests)

            for options in ([], ["-m", "common", "-M", self.folder / "common"], ["-5", "-m", "common", "-r"],
                            ["-m", "common", "-r"], ["-m", "common", "-M", "/usr/lib/debug/.dwz/llscope-test"]):
                with self.subTest((version, options)):
                    for name in ("one", "two"):
                        shutil.copy(self.folder / "prog", self.folder / name)
                    self.execute("dwz", *options, "one", "two")
                    self.write("debug/.dwz/llscope-test", (self.folder / ("common" if options else "one")).read_bytes())
                    self.assert_same_text(answers("--debug-file-directory=debug"), expected)
            # Now the link leads nowhere, then to another file, and at last the build id finds it.
            self.assertNotIn("Square<short>::Square", answers())
            self.write("debug/.dwz/llscope-test", (self.folder / "prog").read_bytes())
            self.assertEqual(answers("--debug-file-directory=debug"), answers())
            found = re.search(r"Build ID: (\w\w)(\w+)", self.execute("readelf", "-n", "common").stdout)
            self.write(f"debug/.build-id/{found[1]}/{found[2]}.debug", (self.folder / "common").read_bytes())
            self.execute("objcopy", "--only-keep-debug", "--compress-debug-sections", "one", "one.debug")
            self.execute("objcopy", "--strip-debug", "--keep-file-symbols", "--add-gnu-debuglink=one.debug", "one")
            self.assert_same_text(answers("--debug-file-directory=debug"), expected)
            shutil.rmtree(self.folder / "debug")


class Requests(SymbolizeTest):
    def test_flags(self):
        self.build(LLVM_BIN / "clang++", "-g", sources=[self.write("a.cpp", CXX)])
        for options in (["--no-inlines"], ["--no-demangle"], ["-apC"], ["--basenames", "--inlining=false"],
                        ["--relativenames"], ["--functions=short"], ["--functions=none", "-p"], ["--adjust-vma=0x10", "-a"],
                        ["--default-arch=x86_64", "--demangle", "--inlines"], ["-demangle=false", "--print-address"],
                        ["--verbose", "-a"], ["--verbose", "-ps", "--no-inlines"], ["--verbose", "--functions=none"],
                        ["--output-style=JSON"], ["--output-style=JSON", "-p", "--relativenames", "--adjust-vma=16"],
                        ["--output-style=JSON", "--functions=none", "--no-inlines"]):
            with self.subTest(options):
                self.check(*options)
        addresses = self.instructions()[100:110]
        expected = self.execute(PEER, "--obj=prog", *addresses).stdout
        for options in (["--obj=prog"], ["--exe", "prog"], ["-eprog"], ["-e=prog"], ["-fie", "prog", "--"]):
            self.assertEqual(self.llscope("symbolize", *options, *addresses).stdout, expected)

    def test_json(self):
        self.build(CLANG, "-g")
        table = re.search(r"(\w+) D table", self.execute("nm", "prog").stdout)[1]
        requests = [*(f"{kind} {address}" for address in self.instructions()[::15] for kind in ("CODE", "FRAME")),
                    f"DATA 0x{table}", "DATA 0", "0", "12z", "main+4", "nothing"]
        for options in (["--output-style=JSON"], ["--output-style=JSON", "-p"]):
            self.assertIn('"clamp"', self.check(*options, requests=requests))
            self.check(*options, binary=None, requests=[re.sub(r"\S+$", r"prog \g<0>", line) for line in requests] + ["", "prog"])
            self.assert_same_text(self.llscope("symbolize", *options, "-e", "prog", *requests).stdout,
                                  self.execute(PEER, *options, "-e", "prog", *requests).stdout)
        for line in self.ask("--output-style=JSON", requests=["missing 0x10", "missing main"], status=2).splitlines():
            self.assertIn("No such file", json.loads(line)["Error"]["Message"])

    def test_symbols_and_offsets(self):
        self.write("twin.c", "__attribute__((used)) static int check(int n) { return n * n * n + n / 7; }")
        self.build(CLANG, "-g", sources=[*self.sources, "twin.c"])
        requests = [f"{name}{offset}" for name in ("main", "other", "check", "table", "nothing", "_start")
                    for offset in ("", "+4", "+0xa", "+010", "+z")] + ["other+60", "+4"]
        for options in ([], ["-ap"], ["--verbose"], ["--output-style=JSON"], ["--adjust-vma=4", "--functions=short"]):
            answers = self.check(*options, requests=requests)
        self.assertRegex(answers, r"check\n.*main.c:\d+:\d+\ncheck\n.*twin.c:1:")
        start = {name: int(address, 16) for address, name in re.findall(r"(\w+) \w (\w+)", self.execute("nm", "prog").stdout)}
        # llvm-symbolizer answers these for another address.
        for named, address in (("main + 40", start["main"] + 40), ("DATA table+8", f"DATA {start['table']}"),
                               ("FRAME other", f"FRAME {start['other']}"),
                               (f"main+{start['other'] - start['main'] + 8}", start["other"] + 8)):
            self.assertEqual(self.ask("-e", "prog", requests=[named]), self.check("--no-inlines", requests=[address]))
        self.build(CLANG, "-gdwarf-4")
        self.check("-afi", requests=["main", "main+40", "other + 0x30", "nothing"], peer="addr2line", own=["--output-style=GNU"])

    def test_a_symbol_in_an_object_never_gets_another_sections_lines(self):
        self.build(CLANG, "-g", "-c", "-ffunction-sections", sources=self.sources[:1])
        self.assertRegex(self.ask("-e", "prog", requests=["main", "check"]), r"^main\n.*main.c:15:0\n\n\?\?\n")

    def test_lines_that_name_their_binary(self):
        self.build(CLANG, "-g")
        shutil.copy(self.folder / "prog", self.folder / "a b")
        forms = ('CODE "a b" {}', "prog {}", "FILE:prog  {}\r", "CODE 'a b' {} more")
        requests = [form.format(a) for a in self.instructions()[::9] for form in forms]
        self.assertIn("clamp", self.check(binary=None, requests=[*requests, f"prog {int(self.instructions()[90], 16)}"]))

    def test_data_and_frame(self):
        for compiler, *options in ([CLANG, "-g", "-O0"], [CLANG, "-gdwarf-4"], ["gcc", "-g"], [CLANG]):
            with self.subTest((compiler, options)):
                self.build(compiler, *options)
                symbols = re.findall(r"^(\w+) [bBdD] (?:table|counter|history)$", self.execute("nm", "prog").stdout, re.M)
                requests = [f"DATA {int(s, 16) + offset}" for s in symbols for offset in (0, 5)]
                # llvm-symbolizer misses some of gcc's variables.
                data = self.ask("-e", "prog", requests=requests) if compiler == "gcc" else self.check(requests=requests)
                self.assertRegex(data, r"table\n\d+ 160\n" + (".*main.c:4" if options else r"\?\?"))
                frames = self.check(requests=[f"FRAME {address}" for address in self.instructions()])
                if options:
                    self.assertRegex(frames, r"check\ntext\n.*main.c:7\n-?\d+ 24 ")

    def test_gnu_style(self):
        # addr2line misnames C++ functions that lack a mangled name, so this source has none.
        self.write("a.cpp", """
            template <class T> struct Box { T item; T get(int n) volatile { return n > 3 ? item : get(n + item); } };
            template <class T> __attribute__((noinline)) int open(Box<T> *, volatile Box<int> *box) { return box->get(1); }
            extern "C" int enter(Box<int> *box) { return open<Box<char>>(nullptr, box) + box->get(2); }""")
        for compiler, sources in (("gcc", None), (CLANG, None), ("g++", ["-shared", "-fPIC", "-nostdlib", "a.cpp"])):
            self.build(compiler, "-gdwarf-4", sources=sources)
            requests = [*self.instructions(), *(a[2:] for a in self.instructions()[::20]), "0", "ffffffffffffffff", ","]
            for options in (["-afi"], [], ["-fC"], ["-a", "-f", "-i", "-C", "-p"], ["-ips"]):
                with self.subTest((compiler, options)):
                    self.check(*options, requests=requests, peer="addr2line", own=["--output-style=GNU"])

    def test_each_line_is_answered_before_the_next_is_sent(self):
        self.build(CLANG, "-g")
        with subprocess.Popen([LLSCOPE, "symbolize", "-e", "prog"], cwd=self.folder, bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            for address in self.instructions()[::40]:
                server.stdin.write(f"{address}\n".encode())
                self.assertTrue(select.select([server.stdout], [], [], 60)[0])
                self.assertEqual(server.stdout.read(1 << 16).decode(), self.execute(PEER, "-e", "prog", address).stdout)

    def test_the_sanitizers_accept_it(self):
        self.build(CLANG, "-g", "-fsanitize=address", sources=[self.write("a.c", """
            #include <stdlib.h>
            static inline int load(volatile int *p) { return *p; }
            int main(void) { int *p = malloc(4); free(p); return load(p); }""")])

        def frames(symbolizer):
            report = self.execute("./prog", status=1, env={"ASAN_SYMBOLIZER_PATH": str(symbolizer)}).stderr
            self.assertNotIn("WARNING", report)
            return re.findall(r"#\d+ 0x\w+ (.*)", report)

        self.assertRegex("\n".join(frames(LINK)), r"^in load .*a.c:2:\d+\nin main .*a.c:3:\d+\n")
        self.assertEqual(frames(LINK), frames(PEER))
        (self.folder / "addr2line").symlink_to(LLSCOPE)
        self.assertRegex(frames(self.folder / "addr2line")[0], r"in load .*a.c:2")


class BadInput(SymbolizeTest):
    def test_errors_name_the_file_and_the_cause(self):
        self.build(CLANG, "-g")
        self.write("short", (self.folder / "prog").read_bytes()[:3000])
        os.mkfifo(self.folder / "pipe")
        for path, cause in (("missing", "No such file"), ("main.c", "not an ELF file"), ("short", "damaged"),
                            ("parts", "not a regular file"), ("pipe", "not a regular file")):
            self.assertRegex(self.llscope("symbolize", "-e", path, "0x10", status=2).stderr, f"{path}: .*{cause}")
        for arguments, cause in ((["--frobnicate"], "unknown option"), (["-e"], "needs a value"), (["0x10"], "-e BINARY"),
                                 (["--output-style=BSD"], "LLVM GNU"), (["main+4"], "-e BINARY"),
                                 (["--output-style=GNU", "--verbose"], "GNU style")):
            self.assertIn(cause, self.llscope("symbolize", *arguments, status=2).stderr)
        self.assertIn("Example:\n  llscope symbolize", self.llscope("help", "symbolize").stdout)

    def test_a_bad_line_does_not_end_the_conversation(self):
        self.build(CLANG, "-g")
        good = f"prog {self.instructions()[100]}"
        requests = ["missing 0x10", "prog zebra", "", f"prog {2**64}", good]
        self.assertEqual(self.ask(requests=requests, status=2), "??\n??:0:0\n\n" * 4 + self.check(binary=None, requests=[good]))

    @needs("dwz")
    def test_damaged_files_from_dwz(self):
        chance = random.Random(2)
        self.build("gcc", "-g")
        addresses = self.instructions()[::3]
        shutil.copy(self.folder / "prog", self.folder / "twin")
        self.execute("dwz", "-m", "common", "-r", "prog", "twin")
        sound = (self.folder / "common").read_bytes()
        requests = []
        for number in range(100 * int(os.environ.get("LLSCOPE_SEEDS", 1))):
            damaged = bytearray(sound)
            for _ in range(chance.choice((1, 3, 10))):
                damaged[chance.randrange(len(sound))] = chance.randrange(256)
            self.write(f"{number}/common", bytes(damaged))
            os.link(self.folder / "prog", self.folder / f"{number}/prog")
            requests += [f"{kind} {number}/prog {a}" for a in addresses for kind in ("CODE", "FRAME", "DATA")]
        self.assertIn("clamp", self.ask("--verbose", requests=requests))

    def test_damaged_files(self):
        chance = random.Random(1)
        for options in (["-g"], ["-gdwarf-4"], ["-g", "-gz"], ["-g", "-r"]):
            self.build(CLANG, *options)
            sound = (self.folder / "prog").read_bytes()
            addresses = self.instructions()[::3]
            listing = self.execute(LLVM_BIN / "llvm-readelf", "-S", "prog").stdout
            areas = [(int(start, 16), int(size, 16)) for start, size in
                     re.findall(r"\] \.(?:\S*debug\S*|symtab) +\w+ +\w+ (\w+) (\w+)", listing)]
            headers = int.from_bytes(sound[40:48], "little")
            areas += [(0, 64), *[(headers, len(sound) - headers)] * 3]
            for _ in range(int(os.environ.get("LLSCOPE_SEEDS", 1))):
                requests = []
                for number in range(100):
                    damaged = bytearray(sound)
                    start, size = chance.choice(areas)
                    for _ in range(chance.choice((1, 3, 10))):
                        damaged[start + chance.randrange(min(size, chance.choice((32, size))))] = chance.randrange(256)
                    name = self.write(f"damaged{number}", bytes(damaged))
                    requests += [f"{kind} {name} {a}" for a in addresses for kind in ("CODE", "FRAME")] + [f"DATA {name} 0x4040"]
                result = self.llscope("symbolize", stdin="\n".join(requests), status=None)
                self.assertIn(result.returncode, (0, 2), result.stderr[-2000:])
