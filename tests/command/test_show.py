"""One function's page, the call tree, and choosing a function."""

import re
import unicodedata

from support import CLANG, LEVELS, LLVM_BIN, CommandTest

PROGRAM = """
    #define KEEP __attribute__((noinline))
    _Alignas(64) volatile long cells[800];
    KEEP static void even(int i) { cells[i] = 1; }
    KEEP static void odd(int i) { cells[i] = 2; }
    KEEP void never(int i) { cells[0] = 3; }
    static void (*volatile steps[])(int) = {even, odd, odd, odd};
    static void (*volatile lonely[])(int) = {even, never};
    KEEP static void walk(int n) {
        for (int i = 0; i < n; i++)
            steps[i % 4](i); // both
        lonely[n < 0](0); // one
        cells[1] = 0;
    }
    KEEP static void descend(int n) { if (n) descend(n - 1); else walk(400); cells[2] = 0; }
    int main(int argc, char **argv) { descend(argc + 2); walk(argc * 40); return 0; }
    """

LOOP = """
    define i32 @main() {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %next = add i64 %i, 1
      %more = icmp ult i64 %next, 1234
      br i1 %more, label %loop, label %done
    unused:
      unreachable
    done:
      ret i32 0
    }"""


def terminal_width(text):
    return sum(0 if unicodedata.category(c) == "Mn" else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


class Show(CommandTest):
    def test_every_answer_stands_beside_the_ir(self):
        source = self.write("a.c", PROGRAM)
        for level in LEVELS:
            self.run_quietly(level, source, "-fno-unroll-loops")
            page = self.llscope("show", "walk").stdout
            self.assertRegex(page, r"a\.c:10  steps\[i % 4\]\(i\); // both\n(.*\n)*? +440 +(tail )?call void %.*\n"
                                   r" +↳ went to odd 330 \(75%\), even 110 \(25%\)\n +↳ 2 possible targets: even, odd")
            self.assertRegex(page, r"define internal .*@walk\(i32 .*\{\n +2  entry:")
            self.assertIn("Calls: 2.", page)
            self.assertRegex(self.llscope("show", "odd").stdout,
                             r"store volatile i64 2.*\n +↳ 330 writes, 0 missed \(0.0%\); in cells.*\n"
                             r" +↳ reuse distance: .*\n +↳ next use: ")
            result = self.view("show", "walk")
            stack = self.functions("stack")["walk"]
            for key in ("id", "frame_bytes", "llvm_bytes", "worst_bytes", "worst_path"):
                self.assertEqual(result[key], stack[key])
            self.assertEqual(result["compile_ns"], self.functions("passes")["walk"]["self_ns"])
            self.assertEqual({e["caller"]: e["count"] for e in result["callers"]}, {"descend": 1, "main": 1})
            self.assertEqual(sorted(e["count"] for e in result["callees"]), [2, 110, 330])
            self.assertEqual({site["function"] for site in result["sites"]}, {"walk"})

    def test_the_ir_is_clangs(self):
        source = self.write("a.c", PROGRAM)
        for level in LEVELS:
            self.run_quietly(level, source)
            module = self.execute(CLANG, level, "-S", "-emit-llvm", "-fno-discard-value-names", source, "-o", "-").stdout
            header, body = re.search(r"^(define [^\n]*@walk\([^\n]*) \{\n(.*?)^\}", module, re.M | re.S).groups()
            result = self.view("show", "walk")
            ours = [result["define"]] + [i["ir"] for block in result["blocks"] for i in block["instructions"]]
            theirs = [header] + [line.strip().split(", !")[0] for line in body.splitlines() if line.startswith(" ")]
            self.assertEqual(*([re.sub(r"#\d+", "#", line) for line in lines] for lines in (ours, theirs)))

    def test_instruction_counts(self):
        self.run_quietly(self.write("a.ll", LOOP), "--collect=blocks")
        self.assertEqual(self.functions("calls")["main"]["instructions"], 1 + 4 * 1234 + 1)
        self.assertEqual({b["name"]: b["count"] for b in self.view("show", "main")["blocks"]},
                         {"entry": 1, "loop": 1234, "unused": 0, "done": 1})
        self.assertRegex(self.llscope("show", "main").stdout, r"1,234 +%next = add")
        # debugify gives each instruction a line of its own.
        self.execute(LLVM_BIN / "opt", "-S", "-passes=debugify", "-debugify-level=locations", "a.ll", "-o", "lines.ll")
        self.run_quietly("lines.ll")
        self.assertEqual({row["line"]: row["instructions"] for row in self.view("calls")["lines"]},
                         {1: 1, 2: 1234, 3: 1234, 4: 1234, 5: 1234, 7: 1})
        self.run_quietly("a.ll", "--collect=calls")
        self.assertEqual((self.functions("calls")["main"]["instructions"], self.view("calls")["lines"]), (None, None))

    def test_a_system_headers_code_counts_for_the_users_line(self):
        source = self.write("a.cpp", """
            #include <algorithm>
            int values[5000];
            int main(int argc, char **) {
                return *std::max_element(values, values + 4000 + argc); // here
            }""")
        self.run_quietly(source)
        result = self.view("calls", "--sort=instructions")
        self.assertEqual((result["lines"][0]["file"], result["lines"][0]["line"]), ("a.cpp", 4))
        self.assertIn("// here", result["lines"][0]["source"])
        self.assertEqual(sum(row["instructions"] for row in result["lines"]), result["functions"][0]["instructions"])

    def test_sources_are_kept_with_any_line_ends(self):
        text = "int main(void) {\n\treturn 0; // café \x1b[2J\n}\n"
        for contents in (text.encode(), b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
                         text.replace("\n", "\r").encode()):
            self.run_quietly(self.write("a.c", contents))
            (self.folder / "a.c").unlink()
            self.assertIn("a.c:2  return 0; // café \\x1b[2J\n", self.llscope("show", "main").stdout)
            self.assertEqual(self.view("show", "main")["lines"][0]["source"], text.splitlines()[1])

    def test_bytes_that_are_not_utf8_harm_nothing_else(self):
        self.run_quietly(self.write("a.c", "int main(void) { return 0; } // naïve 漢 ".encode() + b"caf\xe9 \xff\n"))
        self.assertEqual(self.view("show", "main")["lines"][0]["source"],
                         "int main(void) { return 0; } // naïve 漢 caf\ufffd \ufffd")

    def test_columns_line_up_after_wide_and_combining_characters(self):
        names = ["plain", "漢字", "한글", "x\u0301", "x\u05d0\u05b4", "\U0001d465", "\U00020bb7"]
        self.write("a.c", "".join(f"void {name}(void) {{}}\n" for name in names))
        rows = [row for row in self.llscope("stack", "a.c").stdout.splitlines() if re.search(r"a\.c:\d+$", row)]
        self.assertEqual(len(rows), len(names))
        self.assertEqual(len({terminal_width(row[:row.index("a.c")]) for row in rows}), 1, rows)

    def test_the_source_is_the_one_that_was_compiled(self):
        self.run_quietly(self.write("a.c", '#include <stdio.h>\nint main(void) { return !fopen("a.c", "w"); }'))
        self.assertIn('a.c:2  int main(void) { return !fopen', self.llscope("show", "main").stdout)

    def test_without_ir_text_and_without_a_run(self):
        source = self.write("a.c", PROGRAM)
        self.run_quietly(source, "--collect=calls")
        page = self.llscope("show", "even").stdout
        self.assertIn("Calls: 112.", page)
        self.assertIn("--collect=blocks", page)
        self.assertNotIn(b"cells[i] = 1", (self.folder / "llscope.db").read_bytes())
        result = self.view("show", "even")
        self.assertEqual((result["blocks"], result["reads"], result["instructions"]), (None, None, None))
        self.assertIn("store volatile i64 1", self.llscope("show", "even", source).stdout)
        self.assertEqual({b["count"] for b in self.view("show", "even", source)["blocks"]}, {None})

    def test_names(self):
        self.write("b.cpp", "static int twin() { return 2; }\nint other() { return twin(); }")
        self.write("a.cpp", """
            namespace deep { struct Box { int get(int) const { return 0; } Box() {} }; }
            template <class T> T pick(T value) { return value; }
            int add(int) { return 0; }
            int add(double) { return 0; }
            static int twin() { return 0; }
            __attribute__((always_inline)) static inline int gone(int n) { return add(n); }
            int main() { return deep::Box().get(1) + pick(0) + pick('\\0') + add(0.0) + twin() + gone(1); }""")
        self.run_quietly("-O0", "a.cpp", "b.cpp")
        for typed, name in [("get", "deep::Box::get(int) const"), ("Box::get", "deep::Box::get(int) const"),
                            ("deep::Box::get", "deep::Box::get(int) const"), ("add(double)", "add(double)"),
                            ("_Z3addi", "add(int)"), ("pick<char>", "char pick<char>(char)"),
                            ("Box::Box", "deep::Box::Box()"), ("b.cpp:_ZL4twinv", "twin()"), ("add#2", "add(int)")]:
            self.assertEqual(self.view("show", typed)["name"], name)
        for typed, words in [("add", ["_Z3addd", "add(int)"]), ("twin", ["a.cpp:_ZL4twinv", "b.cpp:_ZL4twinv"]),
                             ("pick", ["2 functions"]), ("gone", ["inlined into main"]), ("mian", ["did you mean 'main'"]),
                             ("add#3", ["add#1  add(double)"]), ("zzz", ["no function 'zzz'"]), ("", ["no function"])]:
            for command in (["show", typed], ["calls", "--json", "--callers", typed]):
                result = self.llscope(*command, status=2)
                self.assertEqual(result.stdout, "")
                for word in words:
                    self.assertIn(word, result.stderr)
        self.assertIn("give a function", self.llscope("show", status=2).stderr)


class CallViews(CommandTest):
    def tree(self, *options):
        return [(row["depth"], row["name"], row["count"], row["recursive"])
                for row in self.view("calls", "--tree", *options)["tree"]]

    def test_callers_callees_and_single_targets(self):
        source = self.write("a.c", PROGRAM)
        both, one = self.line_of(source, "// both"), self.line_of(source, "// one")
        for level in LEVELS:
            self.run_quietly(level, source, "-fno-unroll-loops")
            self.assertEqual([(e["caller"], e["line"], e["count"]) for e in self.view("calls", "--callers=even")["edges"]],
                             [("walk", both, 110), ("walk", one, 2)])
            self.assertEqual([(e["callee"], e["count"]) for e in self.view("calls", "--callees=descend")["edges"]],
                             [("descend", 3), ("walk", 1)])
            self.assertRegex(self.llscope("calls", "--callers", "main").stdout, r"1 +[\d,]+ +100.0% +\d+ +<external> +main")
            self.assertEqual({s["line"]: s["single_target"] for s in self.view("calls")["indirect_sites"]},
                             {both: False, one: True})
            self.assertRegex(self.llscope("calls").stdout, r"only even +1 of 2 +even, never")
        self.assertEqual([s["line"] for s in self.view("calls", "--callers=never", source)["indirect_sites"]], [one])

    def test_tree(self):
        source = self.write("a.c", PROGRAM)
        for level in LEVELS:
            self.run_quietly(level, "--collect=calls,blocks", source)
            self.assertEqual(self.tree(), [
                (0, "main", 1, False), (1, "walk", 1, False), (2, "odd", 330, False), (2, "even", 112, False),
                (1, "descend", 1, False), (2, "descend", 3, True), (2, "walk", 1, False)])
            text = self.llscope("calls", "--tree").stdout
            for words in ("descend  (recursion)", "walk  (see above)", "Unfolded from counts"):
                self.assertIn(words, text)
            self.assertEqual([row[1] for row in self.tree("--top=3")], ["main", "walk", "odd"])
            self.assertEqual([row[1] for row in self.tree("--filter=^even")], ["main", "walk", "even"])
            self.assertEqual([row[:3] for row in self.tree("--from=descend", "--depth=2")],
                             [(0, "descend", 4), (1, "descend", 3), (1, "walk", 1)])
        self.assertIn((2, "never", None, False), self.tree(source))

    def test_a_deep_tree_stays_narrow(self):
        self.run_quietly("--collect=calls", self.write("a.ll", "".join(
            f"define i32 @{'main' if i == 0 else f'f{i}'}() {{\n call i32 @f{i + 1}()\n ret i32 0\n}}\n"
            for i in range(2000)) + "define i32 @f2000() {\n ret i32 0\n}\n"))
        self.assertEqual([row[0] for row in self.tree()], list(range(2001)))
        self.assertRegex(self.llscope("calls", "--tree").stdout, r"\n  1 {,70}\[2000\] f2000\n")
