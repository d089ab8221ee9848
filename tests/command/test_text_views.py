"""The text views as a reader meets them: their first screen, their width, and rows that differ."""

import random
import re

from support import CLANG, ROOT, CommandTest, matrix

APART = "#define APART __attribute__((noinline, disable_tail_calls))\n"


def section(text, title):
    (found,) = [part for part in text.replace("\r", "").split("\n\n") if part.startswith(title)]
    return found.splitlines()[1:]


class FirstScreen(CommandTest):
    def screen(self, *arguments):
        return self.on_terminal(*arguments, columns=80, NO_COLOR="1").replace("\r", "")

    def test_a_terminal_gets_the_answer_and_a_pipe_everything(self):
        self.run_quietly("-g", ROOT / "examples/shapes.c")
        for view, answer, rest in (("calls", "rectangle_area 75%", "Call tree"),
                                   ("memory", "sum += matrix[row * SIDE + column];", "Next use of a line")):
            screen = self.screen(view)
            self.assertLessEqual(len(screen.splitlines()), 45)
            self.assertLessEqual(max(map(len, screen.splitlines())), 80)
            self.assertIn(answer, screen)
            self.assertIn("--all", screen)
            for text, is_whole in ((screen, False), (self.llscope(view, "--brief").stdout, False),
                                   (self.llscope(view).stdout, True), (self.screen(view, "--all"), True),
                                   (self.screen(view, "--filter", "."), True)):
                self.assertEqual(rest in text, is_whole)
        self.assertIn("1,000 calls went through pointers, at 1 site.", self.screen("calls"))

    def test_a_long_function_starts_with_what_is_hot_and_what_misses(self):
        cold = "".join(f"if (n == {i}) sink = {i};\n" for i in range(200))
        self.run_quietly("-O0", self.write("a.c", f"""
            volatile long sink, cells[1 << 16];
            int main(int n, char **v) {{
                {cold}
                for (int i = 0; i < 4096; i++)
                    sink += cells[i * 16]; // misses
            }}"""))
        screen, whole = self.screen("show", "main"), self.llscope("show", "main").stdout
        self.assertLess(len(screen.splitlines()), 150)
        self.assertGreater(len(whole.splitlines()), 1000)
        for text in (screen, whole):
            excerpt = "\n".join(section(text, "The IR that ran most"))
            self.assertRegex(excerpt, r"4,096 reads, 4,09\d missed")
            self.assertNotIn("sink = 150", excerpt)
        self.assertIn("sink = 150", whole.split("IR, with the times")[1])

    def test_code_that_cannot_run_gets_no_advice_to_run_it(self):
        self.write("a.c", "int g; int f(void) { return g; }")
        for view in ("calls", "memory"):
            self.assertIn("llscope run", self.llscope(view, "a.c").stdout)
            self.assertNotIn("llscope run", self.llscope(view, "--target=thumbv7m-none-eabi", "a.c").stdout)


class Rows(CommandTest):
    def test_copies_of_a_line_are_one_row_unless_they_went_elsewhere(self):
        self.run_quietly("-O1", self.write("a.c", APART + """
            volatile int sink;
            APART void leaf(void) { sink++; }
            APART void other(void) { sink--; }
            void (*volatile first)(void) = leaf, (*volatile second)(void) = other;
            static inline void direct(void) { leaf(); }
            static inline void through(void (*f)(void)) { f(); }
            int main(void) { direct(); direct(); direct(); through(first); through(first); through(second); }"""))
        direct, through = (self.line_of("a.c", f"void {name}") for name in ("direct", "through"))
        text = self.llscope("calls").stdout
        self.assertEqual([row.split()[:6] for row in section(text, "Call sites")[1:3]],
                         [["3", "main", "leaf", f"a.c:{direct}", "(3", "sites)"],
                          ["2", "main", "leaf", f"a.c:{through}", "(2", "sites)"]])
        rows = section(text, "Indirect calls")
        self.assertRegex(rows[1], rf"2 +main +a.c:{through} \(2 sites\) +only leaf")
        self.assertRegex(rows[2], rf"1 +main +a.c:{through} +only other")
        self.assertRegex(section(self.llscope("show", "leaf").stdout, "Calls of leaf")[1], r"^ +3 .*\(3 sites\)")
        self.assertEqual(len(self.view("calls")["indirect_sites"]), 3)

    def test_paths_that_part_far_out_and_objects_of_one_line_are_told_apart(self):
        levels = "".join(f"APART void f{i}(void) {{ f{i - 1}(); }}\n" for i in range(1, 9))
        self.run_quietly("-O0", self.write("a.c", APART + f"""
            #include <stdlib.h>
            char *a, *b;
            void f0(void) {{ a = malloc(100), b = malloc(7); *a = *b = 1; }}
            {levels}
            void left(void) {{ f8(); }}
            void right(void) {{ f8(); f8(); }}
            int main(void) {{ left(); right(); }}"""))
        text = self.llscope("memory").stdout
        paths = [re.sub(r":\d+", "", row.strip()) for row in section(text, "Allocations by path") if "←" in row]
        self.assertEqual(set(paths), {f"f0 ← f1 ← f2 ← f3 ← … ← {side} ← …" for side in ("left", "right")})
        places = [row.split()[-1] for row in section(text, "Objects") if "heap" in row]
        self.assertEqual(len(set(places)), 2)

    def test_functions_of_one_name_and_place_have_numbers_that_show_takes(self):
        self.write("a.cpp", """
            struct Base { virtual ~Base(); };
            volatile int sink;
            Base::~Base() { sink++; }
            int main() { delete new Base; }""")
        self.run_quietly("-O0", "a.cpp")
        rows = dict(re.findall(r"(?m)^ +(\d+) .*(Base::~Base\(\)#\d)", self.llscope("stack").stdout))
        self.assertEqual(len(rows), 2)
        for frame, label in rows.items():
            self.assertEqual(self.view("show", label)["frame_bytes"], int(frame))

    def test_a_line_that_many_places_wrote_stays_narrow(self):
        fields = [f"a_field_with_the_number_{i}" for i in range(16)]
        self.run_quietly("-g", self.write("a.c", f"""
            #include <pthread.h>
            _Alignas(64) volatile struct {{ int {", ".join(fields)}; }} shared;
            void *work(void *unused) {{
                {chr(10).join(f"shared.{field}++;" for field in fields)}
                return 0;
            }}
            int main(void) {{
                pthread_t threads[8];
                for (int i = 0; i < 8; i++) pthread_create(&threads[i], 0, work, 0);
                for (int i = 0; i < 8; i++) pthread_join(threads[i], 0);
            }}"""))
        row = section(self.llscope("memory").stdout, "Lines that several")[1]
        self.assertRegex(row, r"shared\.a_field_\w+ and 15 more .* and 14 more$")
        self.assertLess(len(row), 150)

    def test_prebuilt_code_has_its_direct_calls(self):
        self.write("a.c", APART + "volatile int n; APART void leaf(void) { n++; } APART void top(void) { leaf(); leaf(); }")
        self.execute(CLANG, "-O2", "-c", "a.c")
        for function in ("top", "leaf"):
            self.assertRegex(self.llscope("show", function, "a.o").stdout, r"top +leaf +0x\w+")

    def test_system_headers_have_their_text_on_request(self):
        self.write("a.cpp", "#include <vector>\nint main(int n, char **) { std::vector<int> v; v.push_back(n); }")
        self.llscope("c++", "-O0", "--collect=blocks", "a.cpp", "-o", "a")
        for options, has_text in (([], False), (["--system-source"], True), (["--system-source", "--no-source"], False)):
            self.llscope("record", "-q", *options, "./a")
            text = self.llscope("show", "push_back").stdout
            self.assertEqual("_M_finish" in "".join(re.findall(r"; /.*", text)), has_text)
            self.assertEqual("--system-source" in text, not options)


class BlocksLeftEarly(CommandTest):
    """Each statement of a random block counts its own runs, in memory that outlives the program."""

    def check(self, statements, main, status):
        lines = [f"{statement} ran[{i}]++;" for i, statement in enumerate(statements)]
        self.write("a.c", APART + """
            #include <fcntl.h>
            #include <setjmp.h>
            #include <stdlib.h>
            #include <sys/mman.h>
            jmp_buf out;
            volatile int turn;
            APART void jump_if(int chosen) { if (turn % 5 == chosen) longjmp(out, 1); }
            APART void exit_if(int chosen) { if (turn == chosen) exit(0); }
            APART void crash_if(int chosen) { if (turn == chosen) *(volatile int *)8 = 0; }
            APART void body(volatile char *ran, volatile int *cell) {\n""" + "\n".join(lines) + f"""
            }}
            int main(void) {{
                volatile char *ran = mmap(0, 64, PROT_WRITE, MAP_SHARED, open("ran", O_RDWR), 0);
                for (turn = 0; turn < 20; turn++)
                    if (!setjmp(out)) {main};
            }}""")
        self.write("ran", bytes(64))
        self.run_quietly("-O1", "a.c", status=status)
        listing = self.llscope("show", "body").stdout.split("IR, with the times")[1]
        stores = [int(count) for count in re.findall(r"(?m)^ +(\d+) +store volatile i8", listing)]
        self.assertEqual(stores, list((self.folder / "ran").read_bytes()[:len(lines)]), statements)
        return listing

    def test_each_instruction_has_the_count_of_its_own_runs(self):
        for seed in matrix(range(16)):
            chance = random.Random(seed)
            jumps = [f"jump_if({chance.randrange(4)});" for _ in range(3)]
            for ending, status in (("exit_if(14);", 0), ("crash_if(14);", 139), ("(void)*cell;", 139)):
                statements = [*jumps, "", ending]
                chance.shuffle(statements)
                # Only a later call, or the trace of a crash, shows that a call did not return.
                statements.append("crash_if(99);")
                if status and seed % 4 < 2:
                    statements.append(statements.pop(statements.index(ending)))
                cell = "turn == 14 ? 0 : &turn" if "cell" in ending else "&turn"
                listing = self.check(statements, f"body(ran, {cell})", status)
                self.assertEqual("the program crashed here" in listing, "cell" in ending)
