"""The optimiser's remarks, against -fsave-optimization-record and against counts that the sources fix."""

import collections
import json
import re
import sqlite3

from support import CLANG, LLVM_BIN, ROOT, CommandTest

SCAN = """
    #include <stdlib.h>
    int table[1024], other[1024];
    __attribute__((noinline)) int helper(int x) { return x * rand(); }
    static int small(int x) { return x + 3; }
    __attribute__((noinline)) void scan(int n) {
        #pragma clang loop unroll(disable)
        for (int i = 1; i < n; i++) // hot
            table[i] = table[i - 1] * 3 + table[other[i]];
    }
    __attribute__((noinline)) void add(int n) {
        int i = 0;
        do // vector
            other[i] = small(other[i]) & 511;
        while (++i < n);
    }
    int main(int argc, char **argv) {
        int sum = 0;
        for (int round = 0; round < 500 * argc; round++) { // outer
            scan(1000 * argc);
            if (round % 50 == 0)
                add(1024 * argc);
            sum += helper(round); // call
            if (argc > 5)
                sum += helper(sum + 1); // never
        }
        return sum == 12345;
    }
"""

CONTAINERS = """
    #include <algorithm>
    #include <cstdio>
    #include <map>
    #include <vector>
    __attribute__((noinline)) long locate(const std::vector<int> &all, int wanted) {
        return std::count_if(all.begin(), all.end(), [&](int x) { return x == wanted && std::puts("") > 9; }); // search
    }
    int main(int argc, char **) {
        std::vector<int> all(900 * argc);
        std::map<int, long> found;
        for (int i = 1; i < 100; i++)
            found[i % 7] += locate(all, i);
        return found.size() != 7;
    }
"""

# These come from generating code.
CODEGEN_PASSES = {"asm-printer", "prologepilog", "regalloc", "sdagisel", "stack-frame-layout", "size-info"}


def scalar(text):
    text = text.strip()
    return text[1:-1].replace("''", "'") if text.startswith("'") else json.loads(text) if text.startswith('"') else text


def recorded(path):
    """How often the record has each remark of the optimiser."""
    counts = collections.Counter()
    for kind, body in re.findall(r"^--- !(\w+)\n(.*?)^\.\.\.$", path.read_text(), re.M | re.S):
        head, _, arguments = body.partition("Args:")
        fields = dict(re.findall(r"^(Pass|Name|Function): +(.*)", head, re.M))
        place = re.search(r"Line: (\d+),\s+Column: (\d+)", head)
        parts = re.findall(r"^  - \w+: +('(?:[^']|'')*'|.*)", arguments, re.M)
        if scalar(fields["Pass"]) not in CODEGEN_PASSES:
            counts[re.sub("analysis.*", "analysis", kind.lower()), *(scalar(fields[key]) for key in ("Pass", "Name", "Function")),
                   *(int(number) for number in (place.groups() if place else "00")),
                   " ".join("".join(map(scalar, parts)).split())] += 1
    return counts


class RemarksTest(CommandTest):
    def remarks(self, *arguments):
        return self.view("remarks", *arguments)["remarks"]

    def only(self, rows, **wanted):
        (row,) = [row for row in rows if wanted.items() <= row.items()]
        return row

    def loop_instructions(self, function, *labels):
        blocks = self.view("show", function)["blocks"]
        return sum(block["count"] * len(block["instructions"]) for block in blocks if block["name"].startswith(labels))


class AgainstTheRecord(RemarksTest):
    def stored(self, profile):
        db = sqlite3.connect(self.folder / profile)
        self.addCleanup(db.close)
        counts = collections.Counter()
        for *row, message, count in db.execute("SELECT kind, pass_name, name, symbol, coalesce(line, 0), coalesce(col, 0),"
                                               " message, count FROM remarks"):
            counts[*row, " ".join(message.split())] += count
        return counts

    def test_each_remark_is_there_as_often_and_the_code_is_the_same(self):
        for source, level in ((self.write("a.c", SCAN), "-O2"), (self.write("b.cpp", CONTAINERS), "-O3")):
            with self.subTest(source):
                options = ["-c", level, source, "-gline-tables-only", "-fdebug-info-for-profiling", "-mllvm",
                           "-enable-npm-pgo-inline-deferral=false"]
                self.execute(CLANG, *options, "-fsave-optimization-record", "-o", "recorded.o")
                self.execute(CLANG, "-c", level, source, "-o", "plain.o")
                built = self.llscope("cc", "--collect=none", "--remarks", *options, "-o", "ours.o")
                self.assertEqual(built.stderr, "")
                self.llscope("remarks", "ours.o", "-o", "ours.db")
                expected = recorded(self.folder / "recorded.opt.yaml")
                self.assertLessEqual({"inline", "loop-vectorize", "licm"}, {row[1] for row in expected})
                self.assertEqual(self.stored("ours.db"), expected)
                plain, ours = (self.execute("objdump", "-dr", name).stdout.split("\n", 3)[3] for name in ("plain.o", "ours.o"))
                self.assertEqual(ours, plain)

    def test_ir_has_the_remarks_of_opt(self):
        self.execute(CLANG, "-O2", "-gline-tables-only", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm",
                     self.write("a.c", SCAN))
        self.execute(LLVM_BIN / "opt", "-O2", "a.ll", "-o", "a.bc", "-pass-remarks-output=a.yaml")
        self.llscope("remarks", "a.ll", "-o", "ours.db")
        self.assertEqual(self.stored("ours.db"), recorded(self.folder / "a.yaml"))

    def test_the_users_own_remarks_are_printed_as_without_llscope(self):
        options = ["-O2", "-c", self.write("a.c", SCAN), "-Rpass=loop-vectorize", "-Rpass-missed=licm"]
        expected = self.execute(CLANG, *options).stderr
        self.assertIn("vectorized loop", expected)
        self.assertEqual(self.llscope("cc", "--collect=none", "--remarks", *options).stderr, expected)


class Ranking(RemarksTest):
    def check_scan(self):
        rows = self.remarks()
        self.assertEqual({row["line"] for row in rows if row["executed"] is None} - {None}, set())
        executed = [-1 if row["executed"] is None else row["executed"] for row in rows]
        self.assertEqual(executed, sorted(executed, reverse=True))
        first = rows[0]
        self.assertEqual((first["kind"], first["pass"], first["function"], first["file"], first["line"]),
                         ("missed", "loop-vectorize", "scan", "a.c", self.line_of("a.c", "// hot")))
        (body,) = [block for block in self.view("show", "scan")["blocks"] if block["count"] == 500 * 999]
        self.assertEqual(first["executed"], 500 * 999 * len(body["instructions"]))
        self.assertIn(first["executed"], [row["executed"] for row in rows if row["kind"] == "analysis"])
        return rows

    def test_a_loop_counts_whole_and_anything_else_by_its_line(self):
        self.run_quietly("--remarks", self.write("a.c", SCAN))
        rows = self.check_scan()
        vector = self.only(rows, name="Vectorized", function="add")
        self.assertEqual(vector["executed"], self.loop_instructions("add", "vector.body", "vec.epilog.vector.body", "do.body"))
        self.assertGreater(vector["executed"], 10 * 1024 // 16)
        lines = {row["line"]: row["instructions"] for row in self.view("calls")["lines"]}
        call = self.line_of("a.c", "// call")
        self.assertEqual(self.only(rows, kind="missed", callee="helper", line=call)["executed"], lines[call])
        self.assertEqual(self.only(rows, kind="missed", callee="helper", line=self.line_of("a.c", "// never"))["executed"], 0)
        keys = [tuple(row[key] for key in ("kind", "pass", "name", "function", "line", "column", "message")) for row in rows]
        self.assertEqual(len(keys), len(set(keys)))

        text = self.llscope("remarks", "--top", "50").stdout
        self.assertRegex(text, r"executed\n +[\d,]+ +9\d\.\d%  loop not vectorised at a\.c:7, in scan\n +for \(int i = 1")
        self.assertRegex(text, r"helper not inlined at a\.c:22, in main\n.*\n +it should never be inlined.*; 500 calls")
        self.assertNotIn("a.c:24", text)
        self.assertRegex(self.llscope("show", "scan").stdout, r"; a\.c:7 .*\n +; ◆ line 7: loop not vectorised: \w")
        self.assertEqual({row["function"] for row in self.view("show", "scan")["remarks"]}, {"scan"})

    def test_a_build_with_each_kind_of_lto(self):
        self.write("a.c", SCAN)
        for lto in ("-fno-lto", "-flto", "-flto=thin"):
            with self.subTest(lto):
                self.llscope("cc", "--remarks", "--collect=blocks", "-O2", lto, "a.c", "-o", "program")
                self.llscope("record", "-q", "./program")
                self.assertEqual(self.only(self.check_scan(), callee="small")["kind"], "passed")

    def test_what_the_link_inlines_is_no_longer_missed(self):
        self.write("a.c", "int twice(int x) { return 2 * x; }\n"
                          "static int inner(int x) { return x + 1; }\nint outer(int x) { return inner(x); }\n")
        self.write("b.c", "int twice(int);\nvolatile int v;\nint main(void) { for (int i = 0; i < 99; i++) v = twice(v); }\n")
        for lto in ("-flto", "-flto=thin"):
            with self.subTest(lto):
                self.llscope("cc", "--remarks", "-O2", lto, "-c", "a.c", "b.c")
                self.llscope("cc", "--collect=blocks", "-O2", lto, "a.o", "b.o", "-o", "program")
                self.llscope("record", "-q", "./program")
                rows = self.remarks()
                missed, done = (self.only(rows, callee="twice", kind=kind) for kind in ("missed", "passed"))
                self.assertEqual((missed["outdated"], missed["executed"], done["outdated"]), (True, 0, False))
                # ThinLTO copies a.c's metadata into b.c's module.
                self.assertEqual(self.only(rows, callee="inner")["count"], 1)
                self.assertNotIn("not inlined", self.llscope("remarks").stdout)

    def test_a_loop_of_the_standard_library_stands_at_the_users_line(self):
        self.run_quietly("--remarks", "--collect=blocks", self.write("a.cpp", CONTAINERS))
        first = self.remarks()[0]
        self.assertEqual((first["pass"], first["user_file"], first["user_line"]),
                         ("loop-vectorize", "a.cpp", self.line_of("a.cpp", "// search")))
        self.assertTrue(first["function"].startswith("locate(std::vector<int") and "/include/c++/" in first["file"])
        self.assertEqual(first["executed"] % (99 * 900), 0)

    def test_each_copy_of_an_inlined_loop_counts_for_the_function_that_decided_last(self):
        self.run_quietly("--remarks", self.write("a.c", """
            volatile int v;
            void spin(int n) {
                #pragma clang loop unroll(disable)
                for (int i = 0; i < n; i++) v += i;
            }
            void (*pointer)(int) = spin;
            int main(int argc, char **argv) { spin(1000 * argc); pointer(10); }
        """))
        own, inlined = (self.only(self.remarks(), name="MissedDetails", function=name)["executed"] for name in ("spin", "main"))
        self.assertEqual((own > 0, inlined), (True, 100 * own))

    def test_ir_without_debug_info_has_only_its_loops(self):
        self.execute(CLANG, "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", self.write("a.c", SCAN))
        self.run_quietly("--remarks", "-O2", "a.ll")
        rows = self.remarks()
        self.assertEqual((rows[0]["function"], rows[0]["line"], rows[0]["executed"] % (500 * 999)), ("scan", None, 0))
        self.assertGreater(rows[0]["executed"], 0)
        self.assertEqual({row["executed"] for row in rows if row["pass"] == "inline" or row["name"] == "Vectorized"}, {None})

    def test_what_was_not_asked_for_or_counted_is_null(self):
        self.run_quietly(self.write("a.c", SCAN))
        self.assertIsNone(self.remarks())
        self.assertIn("--remarks", self.llscope("remarks").stdout)
        self.assertEqual({row["executed"] for row in self.remarks("a.c")}, {None})
        self.assertIn("not ranked", self.llscope("remarks", "a.c").stdout)
        self.llscope("cc", "-O2", "-c", "--remarks", "a.c")
        self.llscope("cc", "-O2", "-c", self.write("b.c", "int b(void) { return 1; }"))
        self.assertTrue(self.view("remarks", "a.o", "b.o")["partial"])

    def test_a_merge_sums_the_counts_and_not_the_remarks(self):
        self.llscope("cc", "--remarks", "--frontend", "--collect=blocks", "-O2", self.write("a.c", SCAN), "-o", "program")
        for name in ("1.db", "2.db"):
            self.llscope("record", "-q", "-o", name, "./program")
        self.llscope("merge", "1.db", "2.db")
        self.assertEqual(self.remarks(), [{**row, "executed": row["executed"] and 2 * row["executed"]}
                                          for row in self.remarks("1.db")])
        self.assertEqual(self.view("passes")["headers"], self.view("passes", "1.db")["headers"])

    def test_a_host_listens_to_its_own_optimiser(self):
        self.execute(CLANG, "-O2", "-gline-tables-only", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm",
                     self.write("a.c", SCAN))
        host = self.build_host(ROOT / "tests/hosts/listening.c")
        self.assertEqual(self.execute(host, stdin=(self.folder / "a.ll").read_text()).stderr, "")
        self.check_scan()

    def test_the_manuals_walk_through(self):
        source = ROOT / "examples/brighten.c"
        before = self.run_quietly("--remarks", "--collect=blocks", source, "--", "3").stdout
        first = self.remarks()[0]
        self.assertEqual((first["kind"], first["pass"], first["function"]), ("missed", "loop-vectorize", "brighten"))
        self.assertEqual(self.run_quietly("--remarks", "--collect=blocks", "-DMENDED", source, "--", "3").stdout, before)
        self.assertRegex(self.llscope("diff", "llscope.db.old", "llscope.db").stdout, "loop now vectorised +brighten")


class Diff(RemarksTest):
    def test_a_loop_and_a_call_are_found_again_after_an_edit(self):
        self.llscope("remarks", self.write("a.c", SCAN), "-o", "old.db")
        edited = "\n\n" + SCAN.replace("static int small", "__attribute__((noinline)) static int small")
        self.llscope("remarks", self.write("a.c", edited.replace("\n\n", "\n    // Lines\n    // move.\n", 1)), "-o", "new.db")
        rows = self.view("diff", "old.db", "new.db")["remarks"]
        self.assertEqual({(row["change"], row["function"], row["callee"], row["line"]) for row in rows},
                         {("no longer vectorised", "add", None, self.line_of("a.c", "// vector")),
                          ("no longer inlined", "add", "small", self.line_of("a.c", "small(other"))})
        self.assertRegex(self.llscope("diff", "old.db", "new.db").stdout, "small no longer inlined +add +a.c:.*noinline")
        self.assertEqual({row["change"] for row in self.view("diff", "new.db", "old.db")["remarks"]},
                         {"now vectorised", "now inlined"})
        self.assertEqual(self.view("diff", "old.db", "old.db")["remarks"], [])

    def test_one_side_without_remarks_is_not_compared(self):
        self.llscope("remarks", self.write("a.c", SCAN), "-o", "old.db")
        self.llscope("passes", "a.c", "-o", "new.db")
        found = self.view("diff", "old.db", "new.db")
        self.assertIsNone(found["remarks"])
        self.assertIn("Only the old profile has remarks, so they are not compared.", found["notes"])
