"""Counts that go back into the compiler: what LLVM's own readers make of them."""

import gzip
import re

from support import CLANG, LLVM_BIN, ROOT, CommandTest

SOURCE = """
    volatile int sink;
    int data[1024];
    __attribute__((noinline)) static void common(int x) { sink = x; }
    __attribute__((noinline)) static void rare(int x) { sink = -x; }
    void (*handlers[])(int) = {common, rare};
    static inline void report(int x) {
        if (x % 10 == 0)
            rare(x);
    }
    __attribute__((noinline)) void fill(int n) {
        for (int i = 0; i < n; i++)
            data[i] += i;
    }
    __attribute__((noinline)) void work(int n) {
        for (int i = 0; i < n; i++) {
            handlers[i % 100 == 0](i);
            report(i);
            if (sink == 123456789)
                common(0);
        }
    }
    int main(int argc, char **argv) {
        for (int i = 0; i < 3; i++)
            work(1000 * argc), fill(1024 * argc);
    }
"""


class SampleProfile(CommandTest):
    def test_llvm_reads_the_counts_that_the_source_fixes(self):
        self.run_quietly("--collect=calls,blocks", self.write("a.c", SOURCE))
        self.assertEqual(self.llscope("export", "--format=sample-profile", "-o", "a.prof").stderr, "")
        shown = {name: self.execute(LLVM_BIN / "llvm-profdata", "show", "--sample", f"--function={name}", "a.prof").stdout
                 for name in ("work", "fill")}
        self.assertRegex(shown["work"], r"Function: work: \d+, 3, ")
        self.assertIn("2: 3000, calls: common:2970 rare:30\n", shown["work"])
        self.assertIn("5: 0\n", shown["work"])
        self.assertRegex(shown["work"], r"3: inlined callee: report:(.|\n)* 1: 3000\n +2: 300, calls: rare:300\n")
        # The loop is vectorised, and each turn of that stands for many.
        self.assertIn("2: 3072\n", shown["fill"])

        used = self.execute(CLANG, "-O2", "-fprofile-sample-use=a.prof", "-S", "-emit-llvm", "-o", "-", "a.c")
        self.assertEqual(used.stderr, "")
        self.assertRegex(used.stdout, r"icmp eq ptr %\d+, @common")

    def test_cxx_functions_go_by_their_symbols(self):
        self.run_quietly("--collect=blocks", self.write("a.cpp", """
            volatile int sink;
            template <class T> struct Box { static void put(T x) { sink = x; } };
            int main(int argc, char **) {
                for (int i = 0; i < 70 * argc; i++)
                    if (sink != -1)
                        Box<int>::put(i);
            }
        """))
        exported = self.llscope("export", "--format=sample-profile")
        self.assertRegex(exported.stdout, r"^main:\d+:1\n(.|\n)* 3: _ZN3BoxIiE3putEi:\d+\n  0: 70\n")
        self.assertIn("Indirect calls have no targets", exported.stderr)

    def test_profiles_that_cannot_give_one(self):
        self.run_quietly("--collect=calls", self.write("a.c", SOURCE))
        self.assertIn("--collect=blocks", self.llscope("export", "--format=sample-profile", status=2).stderr)
        self.execute(CLANG, "-S", "-emit-llvm", "a.c")
        self.run_quietly("a.ll")
        self.assertIn("source lines", self.llscope("export", "--format=sample-profile", status=2).stderr)
        self.write("old.db", gzip.decompress((ROOT / "tests/fixtures/release-9/profile.db.gz").read_bytes()))
        self.assertIn("record it again", self.llscope("export", "--format=sample-profile", "old.db", status=2).stderr)


def metadata(module, pattern):
    """The node that is attached to the one line that matches."""
    (number,) = re.findall(pattern + r".*!prof (!\d+)", module)
    return re.search(rf"^{number} = !{{(.*)}}$", module, re.M)[1]


IR = """
    define internal i64 @even(i64 %n) { ret i64 %n }
    define i64 @odd(i64 %n) { ret i64 1 }
    define i64 @unused(i64 %n) { ret i64 2 }
    define i64 @main(i64 %rounds) {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %latch]
      %kind = urem i64 %i, 10
      switch i64 %kind, label %latch [i64 0, label %call
                                      i64 1, label %call
                                      i64 2, label %other]
    call:
      %is_odd = icmp eq i64 %i, 1
      %target = select i1 %is_odd, ptr @odd, ptr @even
      %ignored = call i64 %target(i64 %i)
      br label %latch
    other:
      br label %latch
    latch:
      %next = add i64 %i, 1
      %done = icmp eq i64 %next, %rounds
      br i1 %done, label %exit, label %loop
    exit:
      ret i64 0
    }
"""


class InAJit(CommandTest):
    def test_a_fresh_copy_gets_the_counts(self):
        host = self.build_host(ROOT / "tests/hosts/counted_copy.c")
        result = self.execute(host, IR, IR + "define void @new() { ret void }")
        module = result.stdout
        self.assertEqual(result.stderr, "4 counted, 0 different, 1 unseen\n")
        for name, entries in {"main": 1, "even": 199, "odd": 1, "unused": 0}.items():
            self.assertEqual(metadata(module, f"define.*@{name}"), f'!"function_entry_count", i64 {entries}')
        self.assertEqual(metadata(module, "br i1 %done"), '!"branch_weights", i32 1, i32 999')
        self.assertEqual(metadata(module, r"\n  \]"), '!"branch_weights", i32 700, i32 100, i32 100, i32 100')
        self.assertRegex(metadata(module, "call i64 %target"), r'!"VP", i32 0, i64 200, i64 -?\d+, i64 199, i64 -?\d+, i64 1$')
        promoted = self.execute(LLVM_BIN / "opt", "-S", "-passes=pgo-icall-prom", stdin=module).stdout
        self.assertRegex(promoted, r"icmp eq ptr %target, @even")

        swapped = self.execute(host, IR, IR.replace("label %exit, label %loop", "label %loop, label %exit"))
        self.assertEqual(swapped.stderr, "3 counted, 1 different, 0 unseen\n")
        self.assertNotIn("branch_weights", swapped.stdout)
        for copy, words in (("define void @new() { ret void }", "counted none"),
                            ("define i64 @odd(i64 %n) { %m = add i64 %n, 1 ret i64 %m }", "after the passes")):
            self.assertIn(words, self.execute(host, IR, copy, status=1).stderr)

    def test_the_example_gives_one_answer_in_every_tier(self):
        lines = self.execute(self.build_host(ROOT / "examples/hosts/tiers.c"), "300000").stdout.splitlines()
        value = 1
        for step in range(300000):
            opcode = (0, 1, 0, 1, 0, 1, 1, 2)[step % 8]
            value = (value + step if opcode == 0 else value >> 1 if opcode == 2
                     else value % 1000003 if step % 4096 == 1 else value ^ 85)
        self.assertEqual([int(re.search(r": (\d+) in", line)[1]) for line in lines], [value] * 3)
