"""Bounds through prebuilt code: what assumptions stand in for, what is shown, and recursion's figure."""

import re

from support import CLANG, CommandTest, only_on

PRELUDE = "#define KEEP __attribute__((noinline))\nextern volatile int sink;\n" \
          "#define USE(n) volatile char pad[n]; pad[sink] = 1\n"

LIBRARY = """
    volatile int sink;
    void (*volatile hook)(void);
    KEEP void deep(void) { USE(3000); }
    void proven(void) { USE(500); deep(); sink = 1; }
    KEEP void open_call(void) { USE(200); hook(); sink = 1; hook(); sink = 2; }
    void wrapper(void) { USE(300); open_call(); sink = 1; }
    void apply(void (*function)(void)) { function(); sink = 1; }
    void tangle(void) { deep(); hook(); hook(); hook(); hook(); hook(); hook(); hook(); hook(); hook(); sink = 1; }
    void unused(void) { USE(90000); }
    __attribute__((naked)) void moves(void) { __asm__("mov (%rdi), %rsp; ret"); }"""

PROGRAM = """
    void proven(void), wrapper(void), tangle(void), moves(void), apply(void (*)(void));
    static void callback(void) { USE(4000); }
    void calls_proven(void) { proven(); sink = 1; }
    void calls_wrapper(void) { wrapper(); sink = 1; }
    void calls_tangle(void) { tangle(); sink = 1; }
    void calls_moves(void) { moves(); sink = 1; }
    void calls_apply(void) { apply(callback); sink = 1; }"""


@only_on("x86_64")
class Prebuilt(CommandTest):
    def setUp(self):
        super().setUp()
        self.execute(CLANG, "-O2", "-c", self.write("library.c", PRELUDE + LIBRARY))
        self.llscope("stack", self.write("a.c", PRELUDE + PROGRAM), "library.o", "-o", "llscope.db")

    def assuming(self, lines):
        return self.functions("stack", "--assume", self.write("a.txt", lines))

    def test_rows_and_reasons(self):
        rows = self.functions("stack")
        self.assertEqual([(rows[name]["prebuilt"], rows[name]["breakdown"] is None) for name in ("deep", "callback")],
                         [(True, True), (False, False)])
        self.assertEqual(next(iter(rows)), "callback")
        (moves,) = rows["calls_moves"]["reasons"]
        self.assertEqual((moves["kind"], moves["function"], moves["cause"]), ("asm", "moves", "sets-stack"))
        listing = self.execute("objdump", "-d", "library.o").stdout
        self.assertRegex(listing, rf"\n +{moves['address'][2:]}:.*mov +\(%rdi\),%rsp")
        self.assertIn(f"at {moves['address']}", self.llscope("stack").stdout)
        self.assertIn("no proven size", self.llscope("stack", "--max-frame=1M", "--filter=^moves$", status=1).stderr)
        # A few gaps are the caller's reasons, and many are one.
        self.assertEqual(rows["calls_tangle"]["worst_path"], ["calls_tangle"])
        self.assertEqual([[(r["kind"], r["function"]) for r in rows[name]["reasons"]]
                          for name in ("calls_wrapper", "calls_tangle", "tangle")],
                         [[("indirect", "open_call")] * 2, [("external", "tangle")], [("indirect", "tangle")] * 9])

    def test_limits_and_text_are_about_the_users_functions(self):
        self.llscope("stack", "--max-frame=5000")
        self.llscope("stack", "--max-frame=5000", "--filter=unused", status=1)
        for arguments in (["stack"], ["stack", "--su"], ["stack", "--frames"], ["calls"], ["export", "--format=csv"],
                          ["diff", "--json", "llscope.db", "llscope.db"]):
            self.assertNotIn("unused", self.llscope(*arguments).stdout)
        self.assertIn("unused", self.llscope("stack", "--filter=unused").stdout)
        self.assertIn("Prebuilt", self.llscope("show", "deep").stdout)

    def test_external_stands_in_only_for_what_is_unproven(self):
        plain, rows = self.functions("stack"), self.assuming("external * 1000\nexternal deep 8")
        frame = plain["calls_wrapper"]["frame_bytes"]
        self.assertEqual((rows["calls_proven"]["worst_bytes"], rows["calls_proven"]["assumptions"]),
                         (plain["calls_proven"]["worst_bytes"], []))
        self.assertGreater(rows["calls_proven"]["worst_bytes"], 3500)
        self.assertEqual((rows["calls_wrapper"]["worst_bytes"], rows["calls_wrapper"]["assumptions"]),
                         (frame + 1000, ["external * 1000"]))
        self.assertIsNone(rows["open_call"]["worst_bytes"])
        self.assertEqual(self.assuming("external * 8")["calls_wrapper"]["worst_bytes"], frame + plain["wrapper"]["frame_bytes"])
        self.assertEqual(self.assuming("external * 8\nexternal open_call 1000")["calls_wrapper"]["worst_bytes"],
                         frame + plain["wrapper"]["frame_bytes"] + 1000)
        self.assertEqual(rows["calls_apply"]["worst_bytes"], frame + 1000 + plain["callback"]["frame_bytes"])

    def test_calls_without_a_site_are_named_by_function_or_address(self):
        (line,) = re.findall(r"^# targets open_call \?.*one of (.*)", self.llscope("stack", "--suggest-assumptions").stdout, re.M)
        first, second = (f"targets open_call@{address}" for address in line.split())
        self.assertEqual(len(self.assuming(f"{first} deep")["open_call"]["reasons"]), 1)
        for lines in (f"{first}\n{second} deep", "targets open_call deep", f"{second} deep\ntargets open_call"):
            rows = self.assuming(lines)
            self.assertEqual(rows["open_call"]["worst_bytes"], rows["open_call"]["frame_bytes"] + rows["deep"]["frame_bytes"])

    def test_a_merge_keeps_functions_of_one_name_apart(self):
        for name, size in (("one", 1000), ("two", 2000)):
            self.execute(CLANG, "-O2", "-fPIC", "-shared", "-o", f"lib{name}.so", self.write(
                f"{name}.c", PRELUDE + f"KEEP static void helper(void) {{ USE({size}); }}\nvoid {name}(void) {{ helper(); }}"))
        self.write("main.c", "volatile int sink; void one(void), two(void); int main(void) { one(); two(); }")
        self.llscope("cc", "main.c", "-L.", "-lone", "-ltwo", f"-Wl,-rpath,{self.folder}", "-o", "program")
        for profile in ("a.db", "b.db"):
            self.llscope("record", "-q", "-o", profile, "./program")
        self.llscope("merge", "-o", "sum.db", "a.db", "b.db")
        one, merged = ({f["id"]: f["worst_bytes"] for f in self.view("stack", name)["functions"]} for name in ("a.db", "sum.db"))
        self.assertEqual(merged, one)
        self.assertAlmostEqual(merged["libtwo.so:helper"] - merged["libone.so:helper"], 1000, delta=16)


class Unproven(CommandTest):
    def test_a_level_adds_what_the_stack_pointer_moves(self):
        source = self.write("a.c", PRELUDE + """
            #include <stdio.h>
            volatile int sink;
            char *seen[3];
            void odd(int n);
            KEEP void even(int n) { USE(100); seen[n] = __builtin_frame_address(0); if (n) odd(n); sink = pad[0]; }
            KEEP void odd(int n) { USE(300); even(n - 1); sink = pad[0]; }
            KEEP void grows(int n) { volatile char bytes[n]; bytes[0] = 1; if (n) grows(n - 1); sink = bytes[0]; }
            int main(void) { even(2); printf("%td", seen[1] - seen[0]); }""")
        moved = int(self.execute(self.build_natively(source)).stdout)
        self.assertEqual([(cycle["functions"], cycle["bytes_per_level"]) for cycle in self.view("stack", source)["cycles"]],
                         [(["even", "odd"], moved), (["grows"], None)])
        self.assertRegex(self.llscope("stack", source).stdout, rf"{moved}  even, odd")

    def test_only_a_direct_path_is_called_at_least(self):
        source = self.write("a.c", PRELUDE + """
            void unseen(void);
            KEEP void deep(void) { USE(3000); }
            void (*pointer)(void) = deep;
            void direct(void) { deep(); unseen(); }
            void through(void) { pointer(); sink = 1; }""")
        direct, through = (self.llscope("stack", f"--filter={name}", "--max-depth=1K", source, status=1)
                           for name in ("^direct", "through"))
        self.assertRegex(direct.stdout + direct.stderr, r"(?s)≥ 3,0.*at least 3,0.*at least 3,0")
        self.assertNotRegex(through.stdout + through.stderr, "≥|at least")
        self.assertIn("may be impossible: through → deep", through.stdout)

    def test_the_gaps_that_hold_up_most_come_first_in_their_cause(self):
        rare = "".join(f"void e{i}(void); void f{i}(void) {{ e{i}(); }}\n" for i in range(30))
        common = "void shared(void);\n" + "".join(f"void g{i}(void) {{ shared(); }}\n" for i in range(3))
        source = self.write("a.c", rare + common + "void h(void (*p)(void)) { p(); }")
        table = self.llscope("stack", source).stdout.split("Why bounds are unproven\n")[1]
        self.assertRegex(table, r"(?s)^[^\n]*\n  external +shared .* external shared BYTES\n"
                                r".*… and 24 more\n  indirect +h .* targets h@")
