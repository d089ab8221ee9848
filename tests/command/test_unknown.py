"""What was not measured stays unknown in views, exports, sums and limits."""

import contextlib
import csv
import gzip
import io
import sqlite3

from support import CLANG, ROOT, CommandTest

MAIN = """
    #include <llscope/annotate.h>
    long work(void);
    volatile long out;
    int main(int argc, char **argv) {
        if (argc > 1) LLSCOPE_START();
        out = work();
    }
"""
WORK = """
    static volatile int big[1 << 18];
    __attribute__((noinline)) static int at(int i) { return big[i]; }
    int (*volatile hook)(int) = at;
    long work(void) {
        long sum = hook(0);
        for (int i = 16; i < 1 << 18; i += 16) sum += at(i);
        return sum;
    }
"""
SPIN = """
    #include <stdlib.h>
    #include <stdio.h>
    #include <time.h>
    __attribute__((noinline)) void spin(long ms) {
        for (struct timespec now = {0}; now.tv_sec * 1000 + now.tv_nsec / 1000000 < ms;) {
            for (volatile int i = 0; i < 200000; i++) {}
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        }
    }
    int main(int argc, char **argv) { spin(atol(argv[1])); return 0; }
"""
ALL = "--collect=calls,blocks,memory"
COUNTS = ("calls", "instructions", "accesses", "misses")


class Unknown(CommandTest):
    def record(self, name, *options):
        """Without options, b.c is built by clang alone."""
        self.write("a.c", MAIN.replace("if (argc > 1) LLSCOPE_START();", ""))
        self.write("b.c", WORK)
        if options:
            self.llscope("cc", "-O1", "-c", "b.c", *options)
        else:
            self.execute(CLANG, "-O1", "-c", "b.c")
        self.llscope("cc", "-O1", ALL, "a.c", "b.o", "-o", "program")
        self.llscope("record", "-q", "-o", name, "./program")
        return name

    def totals(self, old, new, *options):
        return {row["metric"]: row for row in self.view("diff", old, new, *options)["totals"]}

    def refused(self, old, new, metric, why):
        message = self.llscope("diff", old, new, f"--fail-on={metric}=1000000000", status=1).stderr
        self.assertIn("cannot be shown", message)
        self.assertIn(why, message)

    def test_an_object_without_some_collectors(self):
        whole, part = self.record("whole.db", ALL), self.record("part.db", "--collect=calls")
        self.llscope("diff", whole, whole, "--fail-on=" + ",".join(f"{metric}=0" for metric in COUNTS))
        self.llscope("diff", whole, part, "--fail-on=calls=0,allocated=0,frame=0")
        self.llscope("diff", whole, part, "--fail-on=instructions=0", "--filter=^a.c$")
        for metric in COUNTS[1:]:
            self.refused(whole, part, metric, "In the new profile, 2 functions (such as at) had no probes")
            self.refused(part, whole, metric, "In the old profile")
            total = self.totals(whole, part)[metric]
            self.assertEqual((total["old_exact"], total["new_exact"], total["change"], total["percent"]),
                             (True, False, None, None))
        changes = self.view("diff", whole, part)
        for section, name in (("misses", "at"), ("instructions", "work"), ("objects", "global big")):
            (row,) = [row for row in changes[section] if row["name"] == name]
            self.assertEqual((row["status"], row["new"], row["change"]), ("kept", None, None))
        self.assertEqual([self.view("memory", profile)["partial"] for profile in (whole, part)], [False, True])
        calls = self.view("calls", part)
        self.assertEqual((calls["calls_partial"], calls["instructions_partial"]), (False, True))
        self.assertIn("In the part that was recorded", self.llscope("memory", part).stdout)
        self.assertIn("their probes: instructions, accesses.", self.llscope("show", "work", part).stdout)

    def test_an_object_without_llscope(self):
        whole, part = self.record("whole.db", ALL), self.record("part.db")
        for metric in (*COUNTS, "frame", "compile"):
            limit = "1000s" if metric == "compile" else "1000000000"
            message = self.llscope("diff", whole, part, f"--fail-on={metric}={limit}", status=1).stderr
            self.assertIn("work was built without llscope", message)
        self.llscope("diff", part, part, "--fail-on=calls=0,misses=5%,frame=0")

    def test_functions_that_are_skipped(self):
        whole, part = self.record("whole.db", ALL), self.record("part.db", ALL, "--skip=b.c")
        self.refused(whole, part, "calls", "had no probes")
        self.assertIsNone(self.view("show", "at", part)["calls"])
        work = self.view("show", "work", part)
        self.assertEqual((work["calls"], work["recorded"]), (1, False))
        self.assertEqual([(edge["callee"], edge["count"]) for edge in work["callees"]], [("at", None)])
        self.assertEqual([site["count"] for site in self.view("calls", part)["indirect_sites"]], [None])
        rows = {row["name"]: row for row in csv.DictReader(io.StringIO(self.llscope("export", "--format=csv", part).stdout))}
        self.assertEqual([rows["at"][key] for key in ("calls", "instructions", "misses")], ["", "", ""])
        self.assertEqual((rows["work"]["calls"], rows["work"]["recorded"]), ("1", "0"))

    def test_exports_say_that_sums_are_lower_bounds(self):
        whole, part = self.record("whole.db", ALL), self.record("part.db", ALL, "--skip=^work$")
        for kind in ("pprof", "callgrind", "folded", "dot", "csv"):
            for profile in (whole, part):
                warnings = self.llscope("export", f"--format={kind}", profile, "-o", "out").stderr
                self.assertEqual("Sums of instructions are lower bounds" in warnings, profile == part, kind)
        self.assertIn('label="At least ', self.llscope("export", "--format=dot", part).stdout)
        counted = self.record("counted.db", "--collect=calls")
        self.assertNotIn("own 0", self.llscope("export", "--format=dot", counted).stdout)

    def test_a_task_that_is_not_recorded(self):
        self.write("task.c", """
            #define _GNU_SOURCE
            #include <sched.h>
            #include <sys/wait.h>
            static _Alignas(16) char stack[1 << 16];
            static int task(void *unused) { return 0; }
            int main(void) { return waitpid(clone(task, stack + sizeof stack, CLONE_VM | SIGCHLD, 0), 0, 0) < 0; }
        """)
        self.run_quietly("task.c")
        self.refused("llscope.db", "llscope.db", "calls", "some threads were not recorded")

    def test_pauses(self):
        whole = self.record("whole.db", ALL)
        self.write("a.c", MAIN)
        self.llscope("cc", "-O1", ALL, "a.c", "b.o", "-o", "program")
        self.llscope("record", "-q", "-o", "never.db", "./program")
        self.llscope("record", "-q", "-o", "part.db", "./program", "start")
        self.refused(whole, "never.db", "calls", "paused for the whole run")
        self.refused(whole, "part.db", "allocated", "paused for part of the run")
        self.llscope("diff", "part.db", "part.db", "--fail-on=calls=0,misses=0")
        self.llscope("merge", "part.db", "never.db", "-o", "sum.db")
        self.assertTrue(self.view("calls", "sum.db")["calls_partial"])

    def test_the_notes_of_an_older_profile_tell_its_losses(self):
        for name in ("old.db", "new.db"):
            self.write(name, gzip.decompress((ROOT / "tests/fixtures/release-2/profile.db.gz").read_bytes()))
        with contextlib.closing(sqlite3.connect(self.folder / "new.db")) as db, db:
            db.execute("INSERT INTO notes VALUES ('memory', 'Up to 16384 accesses were dropped for lack of room.')")
        self.llscope("diff", "old.db", "new.db", "--fail-on=calls=0")
        self.refused("old.db", "new.db", "accesses", "records were dropped")
        self.llscope("merge", "old.db", "new.db", "-o", "sum.db")
        self.assertTrue(self.view("memory", "sum.db")["partial"])

    def test_limits_on_a_profile_without_the_figure(self):
        self.write("b.c", WORK)
        self.llscope("passes", "b.c", "-o", "passes.db")
        self.execute(CLANG, "-O1", "-c", "-fstack-size-section", "b.c")
        self.llscope("stack", "b.o", "-o", "stack.db")
        with contextlib.closing(sqlite3.connect(self.folder / "passes.db")) as db:
            db.executescript("DELETE FROM frames; UPDATE facts SET value = 0 WHERE key = 'frames'")
        for command in (("stack", "passes.db", "--max-frame=1M"), ("stack", "passes.db", "--max-depth=1M"),
                        ("stack", "stack.db", "--max-depth=1M"), ("passes", "stack.db", "--max-time=9s"),
                        ("diff", "stack.db", "stack.db", "--fail-on=cpu=5%")):
            self.assertIn("cannot be shown", self.llscope(*command, status=1).stderr)


class Samples(CommandTest):
    """The program spins until its own CPU clock reads what it is given, whatever the machine's speed."""

    def test_cpu_time(self):
        self.write("spin.c", SPIN)
        for name, ms, collect in (("short", 50, "samples"), ("long", 500, "samples"), ("probed", 50, "samples,calls")):
            self.run_quietly("spin.c", f"--collect={collect}", "-o", f"{name}.db", "--", ms)
        changes = self.view("diff", "short.db", "long.db")
        (total,) = changes["sampled_totals"]
        for side, profile in (("old", "short.db"), ("new", "long.db")):
            self.assertEqual(total[side], sum(row["cpu_ns"] for row in self.view("backtrace", profile)["samples"]))
        self.assertAlmostEqual(total["change"], 450e6, delta=100e6)
        self.assertEqual((changes["cpu"][0]["id"], changes["cpu"][0]["noise"]), ("spin", False))
        self.assertAlmostEqual(changes["cpu"][0]["change"], 450e6, delta=150e6)
        over = self.llscope("diff", "short.db", "long.db", "--fail-on=cpu=50%", status=1)
        self.assertIn("Total CPU time went from", over.stderr)
        self.llscope("diff", "short.db", "long.db", "--fail-on=cpu=100ms", "--filter=^spin$", status=1)
        self.llscope("diff", "short.db", "long.db", "--fail-on=cpu=100ms", "--filter=^main$")
        self.llscope("diff", "short.db", "long.db", "--fail-on=cpu=2s")
        self.llscope("diff", "long.db", "short.db", "--fail-on=cpu=0")
        with contextlib.closing(sqlite3.connect(self.folder / "short.db")) as db:
            db.executescript("DELETE FROM samples")
        self.assertIn("cannot be shown", self.llscope("diff", "long.db", "short.db", "--fail-on=cpu=0", status=1).stderr)
        self.assertIn("different probes", self.llscope("diff", "long.db", "probed.db", "--fail-on=cpu=2s", status=1).stdout)
