"""`passes --changes`: the diffs are applied by patch, and the result is held against clang's and opt's own."""

import re

from support import CLANG, LLVM_BIN, LLVM_MAJOR, CommandTest

SOURCE = """
    struct pair { int a, b; };
    __attribute__((noinline)) static int first(const struct pair *p) { return p->a * 7; }
    static int twice(int x) { return 2 * x; }
    int sum(const struct pair *pairs, int *out, int n, int k) {
        int total = 0;
        for (int i = 0; i < n; i++)
            total += first(&pairs[i]) + k * n;
        for (int i = 0; i < n; i++)
            out[i] = twice(out[i]);
        switch (total) { case 1: return 9; case 4: return out[3]; }
        return total;
    }
"""


def body(module, name):
    """The function's lines, without what refers to the rest of the module by number."""
    (text,) = re.findall(rf"^define [^\n]*@{name}\(.*?^}}\n", module, re.M | re.S)
    lines = [line for line in text.splitlines() if line and not re.search("#dbg_|@llvm.dbg.|uselistorder", line)]
    return [re.sub(r",? ![a-z][\w.]* !\d+| #\d+| *; preds.*|(?<=!)\d+", "", line) for line in lines]


def nameless(lines):
    """A pass adds numbers to names, and which it adds depends on the passes before it."""
    numbers = {}
    return [re.sub(r"%([\w.]+)|^([\w.]+)(?=:)", lambda name: str(numbers.setdefault(name[1] or name[2], len(numbers))), line)
            for line in lines]


class Changes(CommandTest):
    def patched(self, found):
        self.write("function.ll", found["initial_ir"].encode())
        for change in found["changes"]:
            self.assertEqual(self.execute("patch", "--fuzz=0", "function.ll", stdin=change["diff"]).stdout,
                             "patching file function.ll\n")
        self.assertEqual((self.folder / "function.ll").read_text(), found["final_ir"])
        return found["final_ir"]

    def clang_ir(self, *options):
        return self.execute(CLANG, "-O2", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-", *options).stdout

    def test_the_diffs_lead_from_the_front_ends_ir_to_the_optimisers(self):
        self.write("a.c", SOURCE)
        for options in ([], ["-g", "-fno-vectorize"]):
            found = self.view("passes", "--changes", "sum", "a.c", *options)
            self.assertEqual(body(found["initial_ir"], "sum"),
                             body(self.clang_ir("a.c", "-Xclang", "-disable-llvm-passes", *options), "sum"))
            self.assertEqual(body(self.patched(found), "sum"), body(self.clang_ir("a.c", *options), "sum"))
            passes = [change["pass"] for change in found["changes"]]
            self.assertLessEqual({"SROAPass", "InlinerPass", "LICMPass"}, set(passes))
            self.assertLessEqual(set(passes), {row["name"] for row in found["passes"]})
            self.assertTrue(all(0 < change["total_ns"] < found["optimize_ns"] for change in found["changes"]))

    def test_a_pass_on_a_callee_is_charged_with_what_it_does_to_the_call(self):
        changes = self.view("passes", "-O3", "--changes", "sum", self.write("a.c", SOURCE))["changes"]
        (promotion,) = [change for change in changes if change["pass"] == "ArgumentPromotionPass"]
        self.assertIsNone(promotion["run"])
        self.assertRegex(promotion["diff"], r"\n-.*@first\(ptr(.|\n)*\n\+.*@first\(i32")

    def test_ir_with_a_pipeline_and_a_function_that_disappears(self):
        self.write("a.ll", self.clang_ir(self.write("a.c", SOURCE), "-Xclang", "-disable-llvm-passes").encode())
        pipeline = "function(sroa,early-cse,sroa)"
        found = self.view("passes", "--changes", "sum", f"--passes={pipeline}", "a.ll")
        self.assertEqual([(change["pass"], change["run"]) for change in found["changes"]], [("SROAPass", 1), ("EarlyCSEPass", 1)])
        self.assertEqual(body(self.patched(found), "sum"),
                         body(self.execute(LLVM_BIN / "opt", "-S", f"-passes={pipeline}", "a.ll").stdout, "sum"))
        self.assertEqual(self.patched(self.view("passes", "--changes", "twice", "a.ll")), "")
        self.assertRegex(self.llscope("passes", "--changes", "twice", "a.ll").stdout, r"to none(.|\n)*SROAPass:1 took .*\n  @@")

    def test_the_reproducers_command_repeats_the_run(self):
        changes = self.view("passes", "--changes", "sum", self.write("a.c", SOURCE))
        last = {change["pass"]: i for i, change in enumerate(changes["changes"])}
        for name in ("SROAPass", "SimplifyCFGPass", "InstCombinePass", "EarlyCSEPass"):
            with self.subTest(name):
                change = changes["changes"][last[name]]
                asked = ["passes", "--changes", "sum", "--reproduce", f"{name}:{change['run']}", "--reproducer", "it's.ll", "a.c"]
                if LLVM_MAJOR < 19:
                    self.assertIn("does not tell what opt calls", self.llscope(*asked, status=2).stderr)
                    continue
                reproducer = self.view(*asked)["reproducer"]
                self.assertIs(reproducer["exact"], True)
                module = (self.folder / "it's.ll").read_text()
                self.assertIn(reproducer["command"], module.splitlines()[0])
                self.write("function.ll", changes["initial_ir"].encode())
                for earlier in changes["changes"][:last[name]]:
                    self.execute("patch", "function.ll", stdin=earlier["diff"])
                self.assertEqual(body(module, "sum"), body((self.folder / "function.ll").read_text(), "sum"))
                self.execute("patch", "function.ll", stdin=change["diff"])
                self.assertEqual(nameless(body(self.execute("sh", "-c", reproducer["command"]).stdout, "sum")),
                                 nameless(body((self.folder / "function.ll").read_text(), "sum")))

    def test_a_command_that_does_more_than_the_run_says_so(self):
        self.write("a.c", "void two(int *a, int *b, int n) { for (int i = 0; i < n; i++) a[i] = i; while (n--) b[n] = 7 * n; }")
        result = self.llscope("passes", "--changes", "two", "--reproduce", "LoopRotatePass:1", "a.c", status=None)
        self.assertIn("gives another function" if LLVM_MAJOR >= 19 else "does not tell", result.stdout + result.stderr)

    def test_names_and_refusals(self):
        self.write("a.cpp", "namespace n { int f(int x) { return x + 1; } int f(long x) { return x; } int g() { return 1; } }\n")
        for name in ("g", "n::g", "n::g()", "_ZN1n1gEv"):
            self.assertEqual(self.view("passes", "--changes", name, "a.cpp")["changed_function"], "n::g()")
        self.write("b.cpp", "int g() { return 2; }\n")
        self.llscope("passes", "a.cpp", "-o", "a.db")
        for arguments, words in (("--changes f a.cpp", "_ZN1n1fEl  n::f(long)"), ("--changes h a.cpp", "met no function 'h'"),
                                 ("--changes g a.cpp b.cpp", "both a.cpp and b.cpp"), ("--changes g a.db", "needs files"),
                                 ("--reproduce SROAPass a.cpp", "needs a function"),
                                 ("--changes g --reproduce SROAPass:0 a.cpp", "expected PASS or PASS:N"),
                                 ("--changes g --reproduce SROAPass:99 a.cpp", "had no run"),
                                 ("--changes g --reproduce SROAPass --reproducer b.cpp a.cpp", "will not write over"),
                                 ("--changes g --reproduce SROAPass --reproducer no/r.ll a.cpp", "cannot write no/r.ll")):
            self.assertIn(words, self.llscope("passes", *arguments.split(), status=2).stderr)
        self.assertEqual((self.folder / "b.cpp").read_text(), "int g() { return 2; }\n")
