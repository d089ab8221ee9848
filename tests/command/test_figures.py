"""Each figure has one definition, so every output gives the same answer, and the same unknowns."""

import csv
import gzip
import shutil
import sqlite3

from support import CLANG, ROOT, CommandTest

FIXTURES = ROOT / "tests" / "fixtures"


class Figures(CommandTest):
    def table(self, *arguments):
        """The CSV of functions by id, with None for an empty field."""
        rows = csv.DictReader(self.llscope("export", "--format=csv", *arguments).stdout.splitlines())
        return {row["id"]: {key: int(value) if value.isdigit() else value or None for key, value in row.items()}
                for row in rows}

    def test_counts_and_their_unknowns_are_the_same_everywhere(self):
        self.write("a.c", """
            int plain(int); volatile int cell;
            int counted(int n) { cell = n; return n; }
            int never(void) { return cell; }
            int main(void) { for (int i = 0; i < 7; i++) plain(counted(i)); return 0; }""")
        self.write("b.c", "int inner(int n) { return n; } int plain(int n) { return inner(n); }")
        self.llscope("cc", "-O1", "-fno-inline", "--collect=none", "-c", "b.c")
        self.llscope("cc", "-O1", "-fno-inline", "--collect=calls,blocks,memory", "a.c", "b.o", "-o", "program")
        self.llscope("record", "-q", "./program")
        table, listed = self.table(), self.functions("calls")
        # `counted` is a store and a return. Only `main` counted the calls of `plain`, and nothing those of `inner`.
        for name, expected in (("counted", (7, 14, 0, 7)), ("never", (0, 0, 0, 0)), ("plain", (7, None, None, None)),
                               ("inner", (None, None, None, None))):
            with self.subTest(name):
                for row in (table[name], self.view("show", name)):
                    self.assertEqual((row["calls"], row["instructions"], row["reads"], row["writes"]), expected)
                row = listed.get(name, {})
                self.assertEqual((row.get("calls"), row.get("instructions")), expected[:2])

    def test_a_function_has_the_compile_time_of_every_module_that_compiled_it(self):
        self.write("h.h", "__attribute__((noinline)) inline int both(int n) { return n * n; }")
        self.write("a.cpp", '#include "h.h"\nint other(int); int main(int n, char **) { return both(n) - other(n); }')
        self.write("b.cpp", '#include "h.h"\nint other(int n) { return both(n); }')
        self.run_quietly("a.cpp", "b.cpp")
        db = sqlite3.connect(self.folder / "llscope.db")
        self.addCleanup(db.close)
        times = [ns for ns, in db.execute("SELECT self_ns FROM pass_functions WHERE symbol = '_Z4bothi'")]
        self.assertEqual(len(times), 2)
        shown = self.view("show", "both")
        self.assertEqual({shown["compile_ns"], sum(row["self_ns"] for row in shown["passes"]),
                          self.table()["_Z4bothi"]["compile_ns"], self.functions("passes")["both(int)"]["self_ns"]},
                         {sum(times)})

    def test_two_programs_keep_the_compile_times_of_their_mains_apart(self):
        for name in "ab":
            self.llscope("cc", "--collect=calls", self.write(f"{name}.c", "int main(void) { return 0; }"), "-o", name)
        self.llscope("record", "-q", "sh", "-c", "./a; ./b")
        db = sqlite3.connect(self.folder / "llscope.db")
        self.addCleanup(db.close)
        times = dict(db.execute("SELECT m.name, self_ns FROM pass_functions JOIN modules m ON m.id = module"))
        mains = [row for row in self.table().values() if row["symbol"] == "main"]
        self.assertEqual({row["file"]: row["compile_ns"] for row in mains}, times)
        self.assertEqual({row["file"]: self.view("show", row["id"])["compile_ns"] for row in mains}, times)

    def test_formats_that_store_no_sums_have_compile_times(self):
        shutil.copy(FIXTURES / "format-1.db", self.folder / "1.db")
        self.write("2.db", gzip.decompress((FIXTURES / "release-2" / "profile.db.gz").read_bytes()))
        for name in ("1.db", "2.db"):
            db = sqlite3.connect(self.folder / name)
            self.addCleanup(db.close)
            sums = dict(db.execute("SELECT key, sum(self_ns) FROM pass_pairs JOIN pass_functions ON id = pass_function"
                                   " GROUP BY key"))
            table = self.table(name)
            self.assertGreater(table["main"]["compile_ns"], 0)
            self.assertEqual({key: row["compile_ns"] for key, row in table.items()}, {key: sums.get(key) for key in table})

    def test_a_depth_that_an_assumption_gives_is_known_in_text_as_in_json(self):
        self.execute(CLANG, "--target=msp430", "-O1", "-c", self.write("a.c", "int leaf(int n) { return n; }"))
        self.assertRegex(self.llscope("stack", "a.o").stdout, r"\? +\? +leaf")
        self.assertRegex(self.llscope("stack", "a.o", "--assume-external=leaf=96").stdout, r"\? +96 +leaf")
        self.assertEqual(self.functions("stack", "a.o", "--assume-external=leaf=96")["leaf"]["known_bytes"], 96)

    def test_instructions_without_blocks_are_unknown_in_a_diff_too(self):
        self.run_quietly(self.write("a.c", "int main(void) { return 0; }"), "-o", "old.db")
        shutil.copy(self.folder / "old.db", self.folder / "new.db")
        db = sqlite3.connect(self.folder / "new.db")
        db.executescript("DELETE FROM blocks; DELETE FROM block_counts")
        db.close()
        self.assertIsNone(self.functions("calls", "new.db")["main"]["instructions"])
        (row,) = self.view("diff", "old.db", "new.db")["instructions"]
        self.assertEqual((row["old"], row["new"], row["change"]), (1, None, None))
