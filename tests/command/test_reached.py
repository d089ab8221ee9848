"""The deepest stack of a run, against the painted peak of the same program without probes."""

import random
import re

from support import LEVELS, CommandTest, InAJit

PRELUDE = """
    #define F __attribute__((noinline))
    #define ROOM(bytes) volatile char room[bytes]; for (int i = 0; i < bytes; i++) room[i] = 1
    volatile long sink;
"""


def recursive_program(seed):
    """Functions with frames of many sizes, which call each other as their argument says. Some calls are tail calls."""
    rng = random.Random(seed)
    count = rng.randint(2, 6)
    text = PRELUDE + "".join(f"F long f{i}(long depth, unsigned long x);\n" for i in range(count))
    for i in range(count):
        calls = [f"f{rng.randrange(count)}(depth - {rng.randint(1, 3)}, x * 6364136223846793005 + {rng.randrange(99)})"
                 for _ in range(3)]
        room = f"ROOM({rng.randint(1, 400)});" * (rng.random() < 0.7)
        text += f"""F long f{i}(long depth, unsigned long x) {{
            {room}
            if (depth <= 0) return 1;
            if (x >> 40 & 1) return {calls[0]};
            sink += {calls[1]};
            if (x >> 50 & 1 && depth < 12) sink += {calls[2]};
            return sink;
        }}\n"""
    return text + "int main(int count, char **words) { for (int i = 0; i < 40; i++) sink += f0(60 + i % 7, count + i); }"


class Reached(CommandTest):
    def compare(self, source, level):
        self.run_quietly(level, "--collect=none", source)
        painted = self.view("stack")["peak_bytes"]
        self.run_quietly(level, "--collect=contexts", source)
        result = self.view("stack")
        # A frame's last bytes may be padding, which nothing writes.
        self.assertIn(result["reached_bytes"] - painted, range(0, 32), (result["reached_bytes"], painted))
        self.assertTrue(result["reached_exact"])
        return result

    def test_random_recursion(self):
        for seed in range(6):
            with self.subTest(seed=seed):
                result = self.compare(self.write("a.c", recursive_program(seed)), LEVELS[seed % 2])
                self.assertGreater(len(result["reached_path"]), 15)

    def test_the_path_is_the_deepest_and_not_the_longest(self):
        source = self.write("a.c", PRELUDE + """
            F void big(void) { ROOM(16000); }
            F void fall(int n, int at) { ROOM(40); if (n == at) big(); if (n) fall(n - 1, at); sink++; }
            int main(void) { fall(70, -1); fall(30, 10); fall(50, 45); }""")
        for level in LEVELS:
            result = self.compare(source, level)
            self.assertEqual(result["reached_path"], ["main", *["fall"] * 21, "big"])
            self.assertRegex(self.llscope("stack").stdout,
                             r"Reached in this run: [\d,]+ bytes.*main → fall → 19 × fall → fall → big")

    def test_suggestions_have_the_depths_that_were_seen(self):
        self.run_quietly("-O1", self.write("a.c", PRELUDE + """
            F void inner(int n) { if (n) inner(n - 1); sink++; }
            F void outer(int n, int more) { if (n) outer(n - 1, more); else inner(more); sink++; }
            F void unused(int n) { if (n) unused(n - 1); sink++; }
            int main(int count, char **words) { outer(19, 2); outer(1, 7); if (count > 5) unused(count); }"""))
        text = self.llscope("stack", "--suggest-assumptions").stdout
        self.assertEqual(dict(re.findall(r"(?m)^# recursion (\w+) (\S+)", text)), {"inner": "8", "outer": "20", "unused": "?"})
        self.write("assumed.txt", re.sub(r"(?m)^# (?=recursion)", "", text).replace(" ? ", " 1 "))
        result = self.view("stack", "--assume=assumed.txt")
        (main,) = [f for f in result["functions"] if f["name"] == "main"]
        self.assertGreaterEqual(main["worst_bytes"], result["reached_bytes"])

    def test_a_fiber_has_a_stack_of_its_own(self):
        self.run_quietly("-O1", self.write("a.c", PRELUDE + """
            #include <ucontext.h>
            ucontext_t home, away;
            char stack[1 << 16];
            F void fiber(void) { ROOM(5000); }
            F void start(void) { ROOM(3000); swapcontext(&home, &away); sink++; }
            int main(void) {
                getcontext(&away);
                away.uc_stack = (stack_t){stack, 0, sizeof stack}, away.uc_link = &home;
                makecontext(&away, fiber, 0);
                start();
            }"""))
        self.assertEqual(self.view("stack")["reached_path"], ["fiber"])

    def test_a_frame_that_grows_makes_it_a_lower_bound(self):
        self.run_quietly("-O1", self.write("a.c", PRELUDE + """
            F void grow(int bytes) { ROOM(bytes); }
            int main(int count, char **words) { grow(5000 * count); }"""))
        self.assertIs(self.view("stack")["reached_exact"], False)
        self.assertIn("Reached in this run: at least", self.llscope("stack").stdout)

    def test_an_overflow_has_its_path(self):
        self.run_quietly("-O1", "--collect=contexts", self.write("a.c", PRELUDE + """
            F void fall(void) { ROOM(100); fall(); sink++; }
            int main(void) { fall(); }"""), status=None)
        result = self.view("stack")
        self.assertGreater(result["reached_bytes"], 1 << 20)
        self.assertEqual(set(result["reached_path"][1:]), {"fall"})


class WithoutPlainFrames(InAJit, CommandTest):
    def test_it_is_unknown_without_contexts(self):
        self.run_quietly("--collect=calls", self.write("a.c", "int main(void) { return 0; }"))
        self.assertEqual([self.view("stack")[key] for key in ("reached_bytes", "reached_path")], [None, None])
