"""`llscope cc` as a compiler: what it builds, and what the views read from that."""

import os
import re
import shutil

from support import BUILD, CLANG, LLVM_BIN, CommandTest

PATH = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}

MAIN = """
    #include <stdio.h>
    #include <stdlib.h>
    int scale(int), (*pick(int))(int);
    static int table[100];
    __attribute__((noinline)) static int helper(int n) { volatile char room[200]; return room[n % 200] = n; }
    int main(int argc, char **argv) {
        int *heap = calloc(50, sizeof *heap), sum = 0;
        for (volatile int i = 0; i < 50; i++)
            sum += heap[i] = table[i * argc] += pick(i)(i) + helper(i);
        printf("%d\\n", sum + heap[argc] + table[argc] + scale(1));
        free(heap);
    }
"""
UTIL = """
    static volatile int table[10];
    static int helper(int n) { return table[n % 10] += n; }
    int scale(int n) { volatile char room[3000]; return room[n] = 2 * n; }
    int (*pick(int n))(int) { return n % 5 ? helper : scale; }
    int unused(void) { return 7; }
"""
INLINE = """
    __attribute__((noinline)) inline int shared(int n) { volatile char room[ROOM]; return room[n] = n; }
"""
CONTAINERS = "#include <map>\n#include <string>\nint main(int, char **v) { std::map<std::string, int> m; return m[*v]; }"


class Compiler(CommandTest):
    def setUp(self):
        super().setUp()
        self.sources = [self.write("main.c", MAIN), self.write("util.c", UTIL)]

    def frames(self, *inputs):
        return {f["id"]: (f["llvm_bytes"], f["frame_bytes"]) for f in self.view("stack", *inputs)["functions"]
                if not f["prebuilt"]}

    def answers(self):
        memory = self.view("memory")
        return (sorted((e["caller_id"] or "", e["callee_id"], e["line"] or 0, e["count"]) for e in self.view("calls")["edges"]),
                sorted((s["function_id"], s["block"], s["instruction"], s["access"], s["count"]) for s in memory["sites"]),
                sorted((o["kind"], o["name"] or "", o["file"], o["bytes_read"], o["bytes_written"])
                       for o in memory["objects"] if o["file"]),
                self.frames())

    def record(self, *command):
        result = self.llscope("record", "-q", "--", *command)
        self.assertEqual(result.stdout, self.execute(*command).stdout)
        return {f["id"]: f["calls"] for f in self.view("calls")["functions"] if f["calls"]}

    def check_counts(self, *command):
        calls = self.record(*command)
        self.assertEqual([calls[name] for name in ("main", "main.c:helper", "util.c:helper", "scale", "pick")],
                         [1, 50, 40, 11, 50])

    def test_run_and_record_agree_however_it_is_linked(self):
        for level, *options in (["-O0"], ["-O2"], ["-O2", "-fuse-ld=lld"], ["-O2", "-fno-pie", "-no-pie"],
                                ["-O2", "-fno-pie", "-no-pie", "-fuse-ld=lld"], ["-O2", "-masm=intel", "-g", "-rdynamic"]):
            with self.subTest(options):
                same_code = [option for option in options if option == "-fno-pie"]
                self.run_quietly(level, *same_code, *self.sources)
                expected = self.answers()
                self.llscope("cc", "--collect=calls,blocks,memory", level, *options, *self.sources, "-o", "prog")
                self.check_counts("./prog")
                self.assertEqual(self.answers(), expected)

    def test_frames_are_clangs_without_running_or_side_files(self):
        self.execute(CLANG, "-O2", "-c", "-fstack-usage", *self.sources)
        theirs = sorted(int(size) for name in ("main.su", "util.su")
                        for size in re.findall(r"\t(\d+)\t", (self.folder / name).read_text()))
        for collect in ("none", "calls", "memory"):
            self.llscope("cc", "-O2", "-c", *self.sources, env={"LLSCOPE_COLLECT": collect})
            self.execute("ar", "rc", "util.a", "util.o")
            self.execute("gcc", "main.o", "util.a", "-o", "prog")
            for inputs in (["prog"], ["main.o", "util.a"], ["main.o", "util.c"]):
                self.assertEqual(sorted(llvm for llvm, _ in self.frames(*inputs).values()), theirs)
            (site,) = self.view("calls", "prog")["indirect_sites"]
            self.assertEqual((sorted(site["possible_ids"]), site["open"]), (["scale", "util.c:helper"], False))
            passes = self.view("passes", "prog")
            self.assertLessEqual({"optimize", "codegen"}, {p["phase"] for p in passes["passes"]})
            self.assertLessEqual(sum(p["self_ns"] for p in passes["passes"]), passes["wall_ns"])
            self.assertIn("volatile char room[3000]", self.llscope("show", "scale", "prog").stdout)

    def test_what_is_added_for_traces_leaves_inlining_alone(self):
        self.write("a.cpp", CONTAINERS)
        self.execute(CLANG, "-O2", "-c", "-fstack-usage", "a.cpp")
        theirs = dict(re.findall(r"(\w+)\t(\d+)\t", (self.folder / "a.su").read_text()))
        self.run_quietly("a.cpp")
        self.llscope("c++", "-O2", "-c", "a.cpp")
        for inputs in ([], ["a.o"]):
            self.assertEqual({f["symbol"]: str(f["llvm_bytes"]) for f in self.view("stack", *inputs)["functions"]
                              if not f["prebuilt"]}, theirs)

    def loaded_bytes(self, name):
        self.execute(LLVM_BIN / "llvm-objcopy", "-O", "binary", name, "loaded")
        return (self.folder / "loaded").read_bytes()

    def test_without_collectors_what_is_loaded_is_clangs(self):
        self.write("firmware.c", UTIL + "const char name[] = \"x\"; void _start(void) { for (;;) pick(table[1])(1); }")
        self.write("data.c", "int only_data[3] = {1, 2, 3};")
        self.write("a.cpp", CONTAINERS)
        bare = ["firmware.c", "data.c", "-nostdlib", "-fuse-ld=lld"]
        for options in (self.sources, ["--driver-mode=g++", "a.cpp"], ["-flto", "-fuse-ld=lld", *self.sources],
                        ["--target=thumbv7em-none-eabi", "-fno-exceptions", *bare], ["--target=riscv32", *bare]):
            with self.subTest(options):
                self.execute(CLANG, "-O2", "-Wl,--build-id=none", *options, "-o", "theirs")
                self.llscope("cc", "--collect=none", "-O2", "-Wl,--build-id=none", *options, "-o", "ours")
                self.assertEqual(self.loaded_bytes("ours"), self.loaded_bytes("theirs"))
                self.assertTrue(self.frames("ours"))
        self.assertIn("--collect=none", self.llscope("cc", "--target=riscv32", "-c", "firmware.c", status=1).stderr)

    def test_it_takes_what_clang_takes(self):
        for options in (["-E", "main.c"], ["-MM", "main.c"], ["-fsyntax-only", "-Werror", "main.c"], ["--version"],
                        ["-dumpmachine"]):
            self.assertEqual(self.llscope("cc", *options).stdout, self.execute(CLANG, *options).stdout)
        self.llscope("cc", "-O2", "-S", "-Werror", "main.c")
        self.llscope("cc", "-O2", "-c", "-Werror", "-MD", "-save-temps", "util.c")
        self.assertIn("scale", self.frames("util.o"))
        self.llscope("cc", "-O2", "-c", "-x", "c", "-", "-o", "util.o", stdin=UTIL)
        self.write("extra.S", '#define NAME extra\n.globl NAME\nNAME: ret\n.section .note.GNU-stack,"",@progbits\n')
        self.write("words é.txt", 'main.s "util.o"\r\nextra.S -o prog\r\n')
        self.llscope("cc", "-Werror", "@words é.txt")
        self.assertEqual(self.record("./prog")["main.c:helper"], 50)
        self.llscope("cc", "-emit-llvm", "-S", "main.c")
        self.assertNotIn("llscope", (self.folder / "main.ll").read_text())

    def test_unseen_code_in_the_link_opens_what_it_can_name(self):
        self.write("a.c", """
            static void quiet(void) {}
            static void (*volatile hook)(void) = quiet;
            void set_hook(void (*given)(void)) { hook = given; }
            int main(void) { hook(); }""")
        self.write("bare.s", '.globl bare\nbare: jmp set_hook\n.section .note.GNU-stack,"",@progbits\n')
        self.execute("gcc", "-c", self.write("other.c", "void other(void) {}"))
        self.execute("gcc", "-c", self.write("table.c", "void set_hook(); void (*table[])() = {0, set_hook};"))
        for more, is_open in (([], False), (["bare.s"], True), (["other.o"], False), (["table.o"], True), (["-rdynamic"], True)):
            self.llscope("cc", "-O2", "a.c", *more)
            self.assertEqual([site["open"] for site in self.view("calls", "a.out")["indirect_sites"]], [is_open], more)

    def test_errors_are_clangs_and_come_once(self):
        for source in ("int f(void) { return x; }", 'void f(void) { __asm__("nonsense"); }'):
            self.write("bad.c", source)
            self.assertEqual(self.llscope("cc", "-c", "bad.c", status=1).stderr.count("error:"), 1)
            self.assertFalse(list(self.folder.glob("bad*.o*")))
        for option, message in (("--collect=cals", "'cals' is not one of"), ("--only=(", "regular expression"),
                                ("--skip", "needs a value")):
            self.assertIn(message, self.llscope("cc", "main.c", option, status=2).stderr)

    def test_lto_is_measured_and_recorded_at_the_link(self):
        for lto in ("-flto", "-flto=thin"):
            self.llscope("cc", "-O2", lto, "-fno-inline", "-c", *self.sources)
            self.assertIn("LTO", self.llscope("stack", "main.o", status=2).stderr)
            self.llscope("cc", f"@{self.write('link', f'-O2 {lto} main.o util.o -o prog')}")
            calls = self.record("./prog")
            self.assertEqual(sorted(count for name, count in calls.items() if re.search("helper|scale", name)), [11, 40, 50])
            functions = self.functions("stack")
            self.assertGreater(functions["scale"]["frame_bytes"], 3000)
            self.assertNotIn("unused", functions)

    def test_the_linkers_choices_are_followed(self):
        self.write("small.cpp", "#define ROOM 100\n" + INLINE + "int from_small(int n) { return shared(n) + 1; }")
        self.write("large.cpp", "#define ROOM 5000\n" + INLINE + "int from_large(int n) { return shared(n) + 1; }")
        self.write("start.cpp", """
            int from_small(int), from_large(int), missing();
            int dead() { return missing(); }
            __attribute__((weak)) int hook() { volatile char room[900]; return room[1] = 0; }
            int main() { return from_small(1) + from_large(2) + hook() - 5; }""")
        self.llscope("c++", "-O2", "-ffunction-sections", "-c", "small.cpp", "large.cpp", "start.cpp")
        self.execute("g++", "-O2", "-c", "large.cpp", "-o", "foreign.o")
        self.execute("g++", "-O2", "-c", self.write("hook.cpp", "int hook() { return 0; }"))
        for linker in ("bfd", "lld"):
            for objects, room in ((["small.o", "large.o"], 100), (["large.o", "small.o"], 5000),
                                  (["foreign.o", "small.o"], None)):
                with self.subTest((linker, objects)):
                    self.llscope("c++", f"-fuse-ld={linker}", "-Wl,--gc-sections", "start.o", "hook.o", *objects, "-o", "prog")
                    calls = self.record("./prog")
                    frames = self.frames()
                    self.assertEqual(frames, self.frames("prog"))
                    self.assertFalse({"_Z4deadv", "_Z4hookv"} & set(frames))
                    if room:
                        self.assertIn(frames["_Z6sharedi"][1], range(room, room + 32))
                        self.assertEqual(calls["_Z6sharedi"], 2)
                    else:
                        self.assertNotIn("_Z6sharedi", frames)

    def test_only_and_skip(self):
        for options in (["--only", "^main\\.c$"], ["--skip=util"]):
            self.llscope("cc", "-O2", *options, *self.sources, "-o", "prog")
            self.check_counts("./prog")
        self.llscope("cc", "-O2", "--skip", "^main$", "--trace=calls", *self.sources, "-o", "prog")
        self.record("./prog")
        result = self.view("calls")
        self.assertEqual({(e["caller"], e["callee_id"]): e["count"] for e in result["edges"]}, {
            ("<external>", "main.c:helper"): 50, ("<external>", "util.c:helper"): 40, ("<external>", "scale"): 11,
            ("<external>", "pick"): 50})
        self.assertEqual(self.llscope("trace", "--json").stdout.count('"call"'), 151)
        self.assertIn("--skip", " ".join(result["notes"]))

    def test_what_was_built_without_probes_is_unknown(self):
        self.llscope("cc", "-O2", "-c", "--collect=calls,blocks,memory", "--skip=helper", "main.c")
        self.llscope("cc", "-O2", "main.o", "util.c", "-o", "prog")
        self.record("./prog")
        for name, is_known in (("main", True), ("main.c:helper", False), ("scale", False)):
            shown = self.view("show", name)
            figures = [shown["instructions"], shown["writes"], shown["blocks"][0]["count"]]
            self.assertEqual([figure is not None for figure in figures], [is_known] * 3, name)
        self.assertIsNone(self.functions("calls")["scale"]["instructions"])
        self.assertNotIn("never ran", self.llscope("passes", "--filter=scale").stdout)

    def test_make_and_cmake(self):
        self.write("Makefile", "prog: main.o util.o\n\t$(CC) $^ -o $@\n")
        self.execute("make", "-j2", "CC=llscope cc", "CFLAGS=-O2", env=PATH)
        self.check_counts("./prog")
        self.write("CMakeLists.txt", """
            cmake_minimum_required(VERSION 3.20)
            project(shapes C CXX)
            add_library(util SHARED util.c more.cpp)
            add_executable(prog main.c)
            target_link_libraries(prog util)""")
        self.write("more.cpp", "#include <string>\nstd::string greeting(40, 'x');")
        self.execute("cmake", "-B", "out", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
                     env={**PATH, "CC": "llscope-cc", "CXX": "llscope-c++"})
        self.execute("cmake", "--build", "out", env={**PATH, "LLSCOPE_COLLECT": "calls,memory"})
        calls = self.record("out/prog")
        self.assertEqual((calls["scale"], calls[f"{self.folder}/util.c:helper"]), (11, 40))
        self.assertIn(41, [o["bytes"] for o in self.view("memory")["objects"]])
        self.assertGreater(self.functions("stack", "out/prog")["main"]["known_bytes"], 3000)

    def test_stripped_and_damaged_files(self):
        self.llscope("cc", "-O2", *self.sources, "-o", "prog")
        for tool, note in (("strip", "is stripped"), (LLVM_BIN / "llvm-strip", "lost the .llscope section")):
            shutil.copy(self.folder / "prog", self.folder / "bare")
            self.execute(tool, "bare")
            self.assertIn(note, self.llscope("record", "./bare").stderr.replace("\n  ", " "))
        whole = (self.folder / "prog").read_bytes()
        at = whole.index(b"llscope\0", whole.index(b"clang version"))
        for offset, message in ((8, "another version"), (31, "damaged"), (200, "damaged")):
            (self.folder / "prog").write_bytes(whole[:at + offset] + bytes([whole[at + offset] ^ 64]) + whole[at + offset + 1:])
            self.assertIn(message, self.llscope("stack", "prog", status=2).stderr)
            self.assertIn(message, self.llscope("record", "./prog").stderr.replace("\n  ", " "))
