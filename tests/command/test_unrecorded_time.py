"""Whether the memory view owns up to time in code that is not recorded. Each program spends a set CPU time in one place."""

import re

from support import LLSCOPE, CommandTest, InABuild

SPIN = """
    #include <time.h>
    void NAME(int milliseconds) {
        static volatile long cells[4096];
        for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
            for (int i = 0; i < 1000000; i++) cells[i % 4096]++;
    }"""
SENTENCE = r"About (\d+)% of the CPU time was in code whose accesses are not recorded(?:, most of it in (.*?))?\. Recording"


class UnrecordedTime(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("prebuilt.c", SPIN.replace("NAME", "prebuilt"))
        self.write("own.c", SPIN.replace("NAME", "own"))
        self.build_natively("-shared", "-fPIC", "prebuilt.c").rename(self.folder / "libprebuilt.so")

    def run_main(self, body, *options):
        self.write("a.c", "#include <pthread.h>\n#include <string.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
                          "#include <time.h>\nvoid prebuilt(int), own(int);\n" + body)
        return self.llscope("run", "-O2", *options, "a.c", "own.c", "./libprebuilt.so")

    def said(self, text=None):
        """The share and the place, or None."""
        found = re.search(SENTENCE, " ".join((text or self.llscope("memory").stdout).split()))
        return found and (int(found[1]), found[2])

    def test_time_in_a_prebuilt_library(self):
        result = self.run_main("int main(void) { prebuilt(300); return 0; }")
        share, place = self.said()
        self.assertGreater(share, 50)
        self.assertEqual(place, "prebuilt (libprebuilt.so)")
        self.assertEqual(self.said(result.stdout + result.stderr), (share, place))
        view = self.view("memory")
        self.assertEqual((100 * view["unrecorded_cpu_ns"] // view["cpu_ns"], view["unrecorded_place"]), (share, place))
        self.assertFalse(self.view("backtrace")["samples"])

    def test_with_samples(self):
        self.run_main("int main(void) { prebuilt(200); return 0; }", "--collect=memory,samples")
        self.assertEqual(self.said()[1], "prebuilt (libprebuilt.so)")

    def test_time_in_recorded_code(self):
        self.run_main("int main(void) { own(300); usleep(100000); return 0; }")
        self.assertIsNone(self.said())
        self.assertGreater(self.view("memory")["cpu_ns"], 0)

    def test_calls_whose_bytes_are_counted(self):
        self.run_main("""
            char one[1 << 22], other[1 << 22];
            volatile size_t size = sizeof one, sum;
            int main(void) {
                while (clock() < CLOCKS_PER_SEC * 3 / 10)
                    memset(one, 0, size), memcpy(other, one, size), sum += memcmp(one, other, size);
            }""", "--sample-lines=64")
        self.assertIsNone(self.said())

    def test_threads_and_children(self):
        for start in ("pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0);",
                      "if (fork()) wait(0); else work(0);"):
            self.run_main(f"void *work(void *unused) {{ prebuilt(200); return 0; }}\nint main(void) {{ {start} }}")
            self.assertEqual(self.said()[1], "prebuilt (libprebuilt.so)", start)

    def test_threads_too_short_for_a_sample_still_take_time(self):
        self.run_main("""
            volatile long cell;
            void *work(void *unused) { for (int i = 0; i < 100000; i++) cell++; return 0; }
            int main(void) {
                prebuilt(60);
                for (pthread_t thread; clock() < CLOCKS_PER_SEC * 6 / 10; pthread_join(thread, 0))
                    pthread_create(&thread, 0, work, 0);
            }""")
        self.assertGreaterEqual(self.view("memory")["cpu_ns"], 600e6)

    def test_no_wait_is_interrupted(self):
        self.run_main("""
            #include <poll.h>
            int main(void) {
                static struct pollfd none[500];
                for (int i = 0; i < 500; i++) none[i].fd = -1;
                while (clock() < CLOCKS_PER_SEC / 10)
                    if (poll(none, 500, 0) || nanosleep(&(struct timespec){0, 1}, 0)) return 1;
            }""")


class InBuilds(InABuild, UnrecordedTime):
    def record(self, *linked):
        self.write("a.c", "void prebuilt(int), own(int); int main(int n, char **v) { (n > 1 ? own : prebuilt)(200); return 0; }")
        self.execute(LLSCOPE, "cc", "-O2", "--collect=memory", "a.c", "own.c", *linked, "-o", "built")
        self.execute(LLSCOPE, "record", "-q", "--", "./built")
        in_prebuilt = self.said()
        self.execute(LLSCOPE, "record", "-q", "--", "./built", "own")
        self.assertIsNone(self.said())
        return in_prebuilt and in_prebuilt[1]

    def test_an_object_without_memory_probes(self):
        self.execute(LLSCOPE, "cc", "-O2", "--collect=calls", "-c", "prebuilt.c")
        self.assertEqual(self.record("prebuilt.o"), "prebuilt")

    def test_an_object_of_another_compiler(self):
        self.build_natively("-c", "prebuilt.c").rename(self.folder / "prebuilt.o")
        self.assertEqual(self.record("prebuilt.o"), "prebuilt")

    def test_a_stripped_program(self):
        self.assertEqual(self.record("./libprebuilt.so", "-s"), "prebuilt (libprebuilt.so)")
