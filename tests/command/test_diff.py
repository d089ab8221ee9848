"""What changed between two profiles."""

import shutil
import sqlite3

from support import ROOT, CommandTest

PROGRAM = """
    #include <stdlib.h>
    #define APART __attribute__((noinline, disable_tail_calls))
    static volatile char table[1 << 20];
    APART static void work(int n) { volatile char local[BUFFER]; local[n] = 1; }
    APART static void same(void) { table[0] = 1; }
    APART static void NAME(void) { for (int i = 0; i < LINES; i++) table[64 * i + 64] = 1; }
    void *volatile kept;
    int main(int argc, char **argv) {
        for (int i = 0; i < ROUNDS; i++) work(argc);
        same();
        NAME();
    #ifdef HEAP
        kept = malloc(HEAP);
    #endif
    }"""
OLD = ["-DBUFFER=400", "-DROUNDS=100", "-DLINES=1000", "-DNAME=before"]
NEW = ["-DBUFFER=1424", "-DROUNDS=110", "-DLINES=3000", "-DNAME=after"]


class Diff(CommandTest):
    def record(self, name, *options, source=PROGRAM):
        self.run_quietly(self.write(f"{name}/a.c", source), "-O1", "-o", f"{name}.db", *options)

    def diff(self, *options):
        changes = self.view("diff", "old.db", "new.db", *options)
        changes["totals"] = {total["metric"]: total for total in changes["totals"]}
        return changes

    def fails(self, limits, *options):
        result = self.llscope("diff", "old.db", "new.db", "--fail-on", limits, *options, status=None)
        self.assertEqual(result.returncode, 1 if result.stderr else 0, result.stderr)
        return result.stderr

    def change(self, name, sql):
        with sqlite3.connect(self.folder / name) as db:
            db.executescript(sql)

    def test_changes_across_two_checkouts(self):
        self.record("old", *OLD)
        self.record("new", *NEW, source="\n    // moved\n" + PROGRAM)
        changes = self.diff()
        frame = changes["frames"][0]
        self.assertEqual((frame["name"], frame["status"], frame["change"]), ("work", "kept", 1024))
        self.assertEqual([(row["name"], row["change"]) for row in changes["depths"][:2]], [("main", 1024), ("work", 1024)])
        self.assertEqual({row["name"]: (row["status"], row["old"], row["new"]) for row in changes["calls"]},
                         {"work": ("kept", 100, 110), "before": ("removed", 1, None), "after": ("added", None, 1)})
        self.assertEqual((changes["calls"][0]["name"], changes["calls"][0]["percent"]), ("work", 10))
        self.assertEqual([(row["name"], row["change"]) for row in changes["misses"]], [("after", 3000), ("before", -1000)])
        self.assertEqual([(row["name"], row["change"]) for row in changes["objects"]], [("global table", 2000)])
        self.assertEqual([changes["totals"][name]["change"] for name in ("calls", "accesses", "misses")], [10, 2010, 2000])
        for side in ("old", "new"):
            passes = self.view("passes", f"{side}.db")
            self.assertEqual(changes["totals"]["compile"][side], passes["wall_ns"])
            self.assertEqual({row["name"]: row[side] for row in changes["compiled"] if row[side]},
                             {row["name"]: row["self_ns"] for row in passes["functions"]})
        sizes = [abs(row["change"]) for row in changes["passes"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertEqual({row["noise"] for row in changes["passes"]}, {None})
        self.assertEqual(self.diff("--filter=^work")["totals"]["calls"]["new"], 110)
        text = self.llscope("diff", "old.db", "new.db").stdout
        self.assertRegex(text, r"100 +110 +\+10 +\+10.0% +work +new/a.c:\d")
        self.assertRegex(text, r"1,000 +-1,000 +-100.0% +before .* removed")

    def test_a_profile_equals_itself(self):
        self.record("old", *OLD)
        for profile in (self.folder / "old.db", ROOT / "tests" / "fixtures" / "format-1.db"):
            changes = self.view("diff", profile, profile, "--fail-on=frame=0,known-depth=0%,calls=0,misses=0,compile=0")
            self.assertEqual({total["change"] for total in changes["totals"]}, {0})
            self.assertEqual([key for key, rows in changes.items() if rows and isinstance(rows, list)], ["totals", "notes"])

    def test_thresholds(self):
        self.record("old", *OLD)
        self.record("new", *NEW)
        self.assertEqual(self.fails("frame=1K,depth=1024,calls=10,calls=9.8%,misses=2000"), "")
        self.assertRegex(self.fails("frame=1023"), r"^The frame of work \(new/a.c:4\) went .* over the limit of \+1,023.\n$")
        self.assertIn("The depth of main", self.fails("depth=50%"))
        self.assertEqual(self.fails("calls=9.7%"), "Total calls went from 103 to 113, which is over the limit of +9.7%.\n")
        self.assertEqual(len(self.fails("misses=1999", "--fail-on=calls=0").splitlines()), 2)
        self.assertEqual(self.fails("frame=0,calls=0", "--filter=^same"), "")
        self.assertIn("after (new/a.c:6) is new", self.fails("frame=0"))
        self.llscope("diff", "new.db", "old.db", "--fail-on=calls=0,misses=0%")
        for bad in ("calls", "calls=", "calls=-1", "calls=nan%", "cals=1", "compile=1K", "frame=1,"):
            result = self.llscope("diff", "old.db", "new.db", "--fail-on", bad, status=2)
            self.assertEqual((result.stdout, result.stderr[:18]), ("", "llscope: --fail-on"))
        self.assertIn("two profiles", self.llscope("diff", "old.db", status=2).stderr)

    def test_an_unproven_depth_cannot_be_shown_to_hold(self):
        self.record("old", *OLD)
        self.record("new", *OLD, "-DHEAP=64")
        (depth,) = self.diff()["depths"]
        self.assertEqual((depth["name"], depth["old_exact"], depth["new_exact"]), ("main", True, False))
        self.assertEqual([(row["name"], row["new"]) for row in self.diff()["allocated"]], [("heap in main", 64)])
        for metric in ("depth", "known-depth"):
            self.assertRegex(self.fails(f"{metric}=1M"), "main .* to ≥ .*cannot be shown")
        shutil.copy(self.folder / "new.db", self.folder / "old.db")
        self.assertIn("cannot be shown", self.fails("depth=1M"))
        self.assertEqual(self.fails("known-depth=0"), "")

    def test_times_within_the_spread_are_noise(self):
        self.llscope("passes", self.write("a.c", PROGRAM), *OLD, "--repeat=3", "-o", "old.db")
        self.change("old.db", "UPDATE passes SET spread_ns = 1000; UPDATE pass_modules SET spread_ns = 5000")
        shutil.copy(self.folder / "old.db", self.folder / "new.db")
        self.change("new.db", """UPDATE passes SET self_ns = self_ns + 1000 WHERE name = 'SROAPass';
                                 UPDATE passes SET self_ns = self_ns + 1001 WHERE name = 'InstCombinePass';
                                 UPDATE modules SET optimize_ns = optimize_ns + 5000""")
        self.assertEqual([(row["name"], row["noise"]) for row in self.diff()["passes"]],
                         [("InstCombinePass", False), ("SROAPass", True)])
        self.assertRegex(self.llscope("diff", "old.db", "new.db").stdout, r"InstCombinePass\n.*SROAPass +noise\n")
        self.assertEqual(self.fails("compile=1us"), "")
        self.change("new.db", "UPDATE modules SET optimize_ns = optimize_ns + 1")
        self.assertIn("Total compile time", self.fails("compile=1us"))

    def test_what_cannot_be_compared_is_null_with_a_note(self):
        self.record("old", *OLD)
        for option, words in [("--collect=calls", "Only the old profile has memory"), ("--line-bytes=128", "64 and 128 bytes")]:
            self.record("new", *NEW, option)
            changes = self.diff()
            self.assertEqual((changes["misses"], changes["objects"], changes["totals"]["calls"]["change"]), (None, None, 10))
            self.assertIn(words, " ".join(changes["notes"]))
            self.assertIn("cannot be shown to hold", self.fails("misses=1M"))
        self.record("new", *NEW, "--sample-lines=4")
        self.assertTrue(self.diff()["estimated"])

    def test_static_functions_of_one_name_stay_apart(self):
        for side, counts in (("old", (1, 2)), ("new", (1, 5))):
            files = [self.write(f"{side}/{name}.c", f"static void step(void) {{}}\nvoid {name}(void) {{ {'step();' * count} }}")
                     for name, count in zip("ab", counts)]
            self.write(f"{side}/main.c", "void a(void), b(void); int main(void) { a(); b(); }")
            self.run_quietly("-O0", *files, f"{side}/main.c", "-o", f"{side}.db")
        self.assertEqual([(row["id"], row["old"], row["new"]) for row in self.diff()["calls"]], [("new/b.c:step", 2, 5)])
