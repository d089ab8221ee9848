"""Runs that keep all of llscope's own threads busy at once, with counts that are known by design.

Those are the reader, the reuse engines' worker, the writer of the draft and the main thread. The
point is to run these under ThreadSanitizer.
"""

from support import CommandTest

THREADS, CELLS, ROUNDS = 3, 20000, 12
WORKERS = f"""
    #include <llscope/annotate.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    __attribute__((noinline)) void sweep(void) {{
        volatile long *cells = malloc({CELLS} * sizeof *cells);
        for (int i = 0; i < {CELLS}; i++)
            cells[i] = i;
        free((void *)cells);
    }}
    static void *work(void *unused) {{
        for (int i = 0; i < {ROUNDS}; i++)
            sweep();
        return unused;
    }}
    static void work_in_threads(void) {{
        pthread_t threads[{THREADS}];
        for (int i = 0; i < {THREADS}; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < {THREADS}; i++)
            pthread_join(threads[i], NULL);
    }}
"""


class ReaderThreads(CommandTest):
    def cells(self):
        (cells,) = [o for o in self.view("memory")["objects"] if o["kind"] == "heap" and o["bytes_written"]]
        return cells

    def check(self, batches):
        sweeps = batches * THREADS * ROUNDS
        self.assertEqual(self.functions("calls")["sweep"]["calls"], sweeps)
        self.assertEqual(self.cells()["bytes_written"], sweeps * CELLS * 8)

    def test_threads_and_a_fork(self):
        self.write("a.c", WORKERS + "int main(void) { int child = fork(); work_in_threads(); if (child) wait(NULL); }")
        for options in ([], ["--collect=calls,memory,samples", "--trace=calls,memory"]):
            with self.subTest(options):
                self.run_quietly(*options, "a.c")
                self.check(2)

    def test_pauses(self):
        self.run_quietly(self.write("a.c", WORKERS + """
            int main(void) {
                for (int i = 0; i < 2; i++) {
                    work_in_threads();
                    LLSCOPE_START();
                    work_in_threads();
                    LLSCOPE_STOP();
                }
            }"""))
        self.check(2)

    def test_a_profile_that_is_written_while_the_program_goes_on(self):
        self.llscope("cc", "-O2", "--collect=calls,memory", self.write("a.c", WORKERS + """
            int main(void) {
                alarm(120); // in case llscope dies without a profile
                work_in_threads();
                while (access("llscope.db", F_OK) != 0)
                    sweep();
            }"""))
        self.llscope("record", "-q", "--duration=1s", "./a.out")
        sweeps = self.functions("calls")["sweep"]["calls"]
        self.assertGreater(min(sweeps, self.cells()["allocations"]), 0)
