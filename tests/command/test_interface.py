"""Bad input, help, files and the terminal."""

import json
import re
import sqlite3
import struct

from needs import peer
from support import CLANG, LLVM_BIN, ROOT, CommandTest

GOOD = "int main(void) { return 0; }"
MAIN = "define i32 @main() {\n ret i32 0\n}\n"
VIEWS = ("stack", "calls", "memory", "backtrace", "passes")


class BadInput(CommandTest):
    def setUp(self):
        super().setUp()
        self.run_quietly(self.write("good.c", GOOD))

    def refused(self, arguments, *words):
        profile = (self.folder / "llscope.db").read_bytes()
        files = sorted(self.folder.iterdir())
        result = self.llscope("run", *arguments, status=125)
        for word in words:
            self.assertIn(word, result.stderr)
        self.assertEqual(result.stdout, "")
        self.assertEqual((self.folder / "llscope.db").read_bytes(), profile)
        self.assertEqual(sorted(self.folder.iterdir()), files)

    def test_sources(self):
        self.refused(["missing.c"], "missing.c", "No such file")
        self.refused([self.write("notes.txt", "")], "notes.txt", ".ll or .bc")
        self.refused(["good.c", self.write("bad.c", "int f(void) { return oops; }")],
                     "bad.c:1:22: error: use of undeclared identifier 'oops'")
        self.refused([self.write("lib.c", "int f(void) { return 1; }")], "lib.c", "no main")
        self.refused(["good.c", self.write("twice.c", GOOD)], "twice.c", "'main' is defined in good.c")
        self.refused(["good.c", "--target=aarch64-linux-gnu"], "good.c", "aarch64")
        self.refused(["good.c", "-lnowhere"], "-lnowhere")
        self.refused(["good.c", "-fsyntax-only"], "good.c", "no code")
        self.refused(["good.c", "--collect=call"], "--collect", "'call'")
        self.refused(["good.c", "--line-bytes=48"], "power of two")
        self.refused([], "give the files")

    def test_undefined_symbols(self):
        self.refused(["good.c", self.write("b.cpp", "void lost(int); void f() { lost(1); }")],
                     "b.cpp: undefined symbol 'lost(int)'")
        # llscope has loaded SQLite, but the program has not asked for it.
        self.refused([self.write("c.c", "int sqlite3_sleep(int); int main(void) { sqlite3_sleep(0); }")],
                     "c.c: undefined symbol 'sqlite3_sleep'")

    def test_the_linkers_other_errors_are_quoted(self):
        self.refused(["good.c", self.write("libcut.a", "!<arch>\ncut short")], "could not be linked", "libcut.a")
        self.refused(["good.c", "libmissing.so"], "libmissing.so", "No such file")

    def test_ir_that_this_llvm_cannot_parse(self):
        self.refused([self.write("wide.ll", MAIN.encode("utf-16"))], "wide.ll", "UTF-16")

    @peer("clang-14")
    def test_old_ir_that_only_bitcode_can_carry(self):
        self.write("old.c", "void maybe(void) __attribute__((weak)); int main(void) { if (maybe) maybe(); return 3; }")
        self.execute("clang-14", "-O1", "-S", "-emit-llvm", "old.c")
        self.refused(["old.ll"], "old.ll", "Give it as bitcode")
        self.execute("clang-14", "-O1", "-c", "-emit-llvm", "old.c")
        self.run_quietly("old.bc", status=3)

    def test_ir(self):
        self.refused([self.write("a.ll", "define i32 @main() { oops }")], "a.ll:1:22: error")
        invalid = "define i32 @main() {\n %a = add i32 %b, 1\n %b = add i32 %a, 1\n ret i32 %a\n}\n"
        self.refused([self.write("b.ll", invalid)], "b.ll", "does not dominate")
        self.refused([self.write("c.ll", invalid + '!llvm.module.flags = !{!0}\n'
                                                   '!0 = !{i32 2, !"Debug Info Version", i32 3}')],
                     "c.ll", "does not dominate")
        self.refused([self.write("d.ll", 'target triple = "riscv32-unknown-elf"\n' + MAIN)], "d.ll", "riscv32")
        self.refused([self.write("e.ll", MAIN), "--passes=sroa,nonsense"], "e.ll", "nonsense")
        self.refused([self.write("f.ll", MAIN.replace("ret", 'call void asm "oops", ""()\n ret'))],
                     "f.ll", "oops")

    def test_bitcode(self):
        self.execute(CLANG, "-c", "-emit-llvm", "good.c")
        bitcode = (self.folder / "good.bc").read_bytes()
        self.refused([self.write("cut.bc", bitcode[:len(bitcode) // 8 * 4])], "cut.bc", "bitcode")
        # The identification block ends with the epoch, which a later LLVM may raise.
        end = 12 + 4 * struct.unpack_from("<I", bitcode, 8)[0]
        for bit in range(8 * end - 1, 8 * (end - 8), -1):
            changed = bytearray(bitcode)
            changed[bit // 8] ^= 1 << bit % 8
            self.write("newer.bc", bytes(changed))
            if "epoch" in self.execute(LLVM_BIN / "llvm-dis", "newer.bc", "-o", "-", status=None).stderr:
                break
        self.refused(["newer.bc"], "newer.bc", "epoch", "newer LLVM")

    def test_llvm_giving_up(self):
        self.refused([self.write("a.ll", """
            declare void @llvm.aarch64.hint(i32)
            define i32 @main() {
              call void @llvm.aarch64.hint(i32 0)
              ret i32 0
            }""")], "a.ll", "LLVM", "Cannot select")
        self.refused([self.write("b.ll", MAIN), "--passes=trigger-crash-module"], "b.ll", "LLVM crashed")

    def test_output_path(self):
        self.refused(["good.c", "-o", "nowhere/out.db"], "nowhere/out.db", "No such file")
        self.refused(["good.c", "-o", "good.c"], "good.c", "not an llscope profile")
        first = (self.folder / "llscope.db").read_bytes()
        self.run_quietly("good.c", "-O0")
        self.assertEqual((self.folder / "llscope.db.old").read_bytes(), first)

    def test_profiles(self):
        profile = (self.folder / "llscope.db").read_bytes()
        self.write("future.db", profile)
        with sqlite3.connect(self.folder / "future.db") as db:
            db.execute("PRAGMA user_version = 99")
        for name, cause in [("missing.db", "No such file"), (self.write("text.db", "text"), "not an llscope"),
                            (self.write("cut.db", profile[:5000]), "malformed"), ("future.db", "format 99")]:
            self.assertRegex(self.llscope("calls", name, status=2).stderr, f"{name}: .*{cause}")
        self.assertIn("the keys are", self.llscope("stack", "--sort=size", status=2).stderr)
        self.assertIn("bad filter", self.llscope("stack", "--filter=(", status=2).stderr)
        self.assertIn("needs files", self.llscope("stack", "-O1", status=2).stderr)

    def test_optnone_gets_a_hint(self):
        self.execute(CLANG, "-O0", "-S", "-emit-llvm", "good.c")
        self.assertIn("optnone", self.llscope("run", "-O2", "good.ll").stderr)
        self.assertNotIn("optnone", self.llscope("run", "good.ll").stderr)


class Interface(CommandTest):
    def test_help_version_and_suggestions(self):
        for command in ("run", "show", "trace", *VIEWS):
            self.assertIn(f"Example:\n  llscope {command}", self.llscope(command, "--help").stdout)
            self.assertIn(f"  {command} ", self.llscope("--help").stdout)
        version = self.execute(LLVM_BIN / "llvm-config", "--version").stdout.strip()
        self.assertIn(f"LLVM {version}", self.llscope("--version").stdout)
        self.assertIn("did you mean 'stack'", self.llscope("stakc", status=2).stderr)
        self.assertIn("did you mean --json", self.llscope("calls", "--jsno", status=2).stderr)
        self.assertIn("llscope run a.c", self.llscope("a.c", status=2).stderr)
        self.assertIn("llscope run", self.llscope("calls", status=2).stderr)

    def test_summary_has_all_five_answers(self):
        summary = self.llscope("run", ROOT / "examples" / "shapes.c", "--", "crash", status=139).stderr
        for words in ("main → describe_last → describe", "rectangle_area 75%", "sum_by_columns",
                      "Compile time", "SIGSEGV", "width_of"):
            self.assertIn(words, summary)
        # Whether this note appears depends on what else the machine is doing.
        steady = re.sub(r"(?s)  The compiler was not running.*?\sthey\s+are\.\n", "", summary)
        self.assertLessEqual(len(steady.splitlines()), 44)
        self.assertEqual([f["name"] for f in self.view("calls", "--filter=_area$", "--sort=name")["functions"]],
                         ["rectangle_area", "total_area", "triangle_area"])
        self.assertEqual(len(self.view("stack", "--top=2")["functions"]), 2)

    def test_terminal(self):
        self.run_quietly(ROOT / "examples" / "shapes.c", "--", "crash", status=139)
        for view in VIEWS:
            self.assertIn("\033[1m", self.on_terminal(view))
            plain = self.on_terminal(view, columns=80, NO_COLOR="1")
            self.assertNotIn("\033", plain)
            self.assertLessEqual(max(map(len, plain.splitlines())), 80, plain)
            self.assertNotIn("\033", self.llscope(view).stdout)

    def test_progress(self):
        # The program waits until the test has had time to see the progress.
        self.write("a.c", "unsigned sleep(unsigned); int main(void) { sleep(4); }")
        self.assertRegex(self.on_terminal("run", "a.c"), r"\[llscope: \d s\]")

    def test_names_stay_text(self):
        self.run_quietly("--trace=calls", self.write("a.ll", r"""
            define void @"a\1B[2J\22\0A\FF'%s"() { ret void }
            define i32 @main() {
              call void @"a\1B[2J\22\0A\FF'%s"()
              ret i32 0
            }"""))
        for view in [*([name] for name in VIEWS), ["calls", "--tree"], ["show", "main"]]:
            self.assertIsNone(re.search("[\033\udcff]", self.llscope(*view).stdout))
            json.loads(self.llscope(*view, "--json").stdout.encode())
        self.assertIsNone(re.search("[\033\udcff]", self.llscope("trace", "--bodies").stdout))
        for line in self.llscope("trace", "--bodies", "--json").stdout.splitlines():
            json.loads(line.encode())
        self.assertNotIn("\033", self.llscope("show", "a\033[2J", status=2).stderr)
        self.assertIn("a\033[2J\"\n\ufffd'%s", self.functions("calls"))

    def test_files_can_be_saved_as_a_profile(self):
        self.llscope("stack", ROOT / "examples" / "shapes.c", "-o", "file:saved?.db")
        for view in VIEWS:
            self.llscope(view, "file:saved?.db")
        self.assertIsNone(self.functions("calls", "file:saved?.db")["main"]["calls"])
        self.assertGreater(self.view("passes", "file:saved?.db")["wall_ns"], 0)

    def test_a_profile_of_format_1_opens_in_every_view(self):
        # At -O0, main mallocs 400 bytes, stores 100 results of `twice`, called through a pointer, and frees.
        original = (ROOT / "tests" / "fixtures" / "format-1.db").read_bytes()
        self.write("llscope.db", original)
        for view in VIEWS:
            self.assertTrue(self.llscope(view).stdout)
        self.assertEqual({name: f["calls"] for name, f in self.functions("calls").items()},
                         {"twice": 100, "main": 1, "malloc": 1, "free": 1})
        (site,) = self.view("calls")["indirect_sites"]
        self.assertEqual((site["possible"], site["single_target"]), (["twice"], True))
        self.assertRegex(self.llscope("calls", "--tree").stdout, r"1  main\n +100    twice")
        memory = self.view("memory")
        (heap,) = [o for o in memory["objects"] if o["kind"] == "heap"]
        self.assertEqual([heap[key] for key in ("bytes", "bytes_written", "unfreed_bytes", "unread_bytes")], [400, 400, 0, None])
        self.assertEqual((memory["estimated"], memory["shared_line_count"]), (False, None))
        self.assertGreater(self.functions("stack")["main"]["known_bytes"], self.functions("stack")["twice"]["frame_bytes"])
        self.assertIsNone(self.view("backtrace")["signal"])
        self.assertIn("twice", self.functions("passes"))
        self.assertRegex(self.llscope("show", "twice").stdout, r"define @twice \{\n +100  entry:")
        twice = self.view("show", "twice")
        self.assertEqual((twice["calls"], twice["instructions"]), (100, 100 * len(twice["blocks"][0]["instructions"])))
        self.assertIn("no trace", self.llscope("trace", status=2).stderr)
        self.assertEqual((self.folder / "llscope.db").read_bytes(), original)
