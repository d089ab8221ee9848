"""What has ended keeps only its results, so a long run takes no more memory than a short one."""

import os
import subprocess

from support import LLSCOPE, CommandTest

FORKS = """
    #include <spawn.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    enum { BLOCKS = 200000 };
    static volatile char *blocks[BLOCKS];
    int main(int count, char **words) {
        for (int i = 0; i < BLOCKS; i++) blocks[i] = malloc(100);
        for (int i = atoi(words[1]); i--;) {
            pid_t child = fork();
            if (!child) {
                // A write to each page makes the child's owners its own.
                for (int j = 0; j < BLOCKS && words[2][0] != 'i'; j += 128) *blocks[j] = 1;
                *(volatile char *)malloc(16) = 1; // child
                if (words[2][0] == 'k') kill(getpid(), SIGKILL);
                if (words[2][0] == 'e') execle("/bin/true", "true", NULL, (char *[]){NULL});
                _exit(0);
            }
            // All but the idle ones are left as zombies.
            waitid(P_PID, child, &(siginfo_t){0}, WEXITED | (words[2][0] == 'i' ? 0 : WNOWAIT));
        }
    }"""

THREADS = """
    #include <pthread.h>
    #include <stdlib.h>
    volatile long cells[512];
    static void *work(void *unused) {
        for (int i = 0; i < 512; i += 8) (void)cells[i];
        void *volatile block = malloc(50); // thread
        free(block);
        return NULL;
    }
    int main(int count, char **words) {
        for (int i = atoi(words[1]); i > 0; i -= 10) {
            pthread_t threads[10];
            for (int j = 0; j < 10; j++) pthread_create(&threads[j], NULL, work, NULL);
            for (int j = 0; j < 10; j++) pthread_join(threads[j], NULL);
        }
    }"""


class Footprint(CommandTest):
    def peak(self, count, *arguments):
        """In MiB, for a run that must make `count` blocks on its marked line."""
        with subprocess.Popen([LLSCOPE, "record", "-q", "./built", str(count), *arguments], cwd=self.folder) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        made = {o["line"]: o["allocations"] for o in self.view("memory")["objects"] if o["kind"] == "heap"}
        self.assertEqual(made[self.line], count)
        return usage.ru_maxrss / 1024

    def build(self, program, marker):
        self.llscope("cc", "-O2", "--collect=calls,memory", self.write("a.c", program), "-o", "built")
        self.line = self.line_of("a.c", marker)

    def test_children_however_they_end(self):
        self.build(FORKS, "// child")
        few = self.peak(5, "idle")
        self.assertLess(self.peak(1000, "idle"), few + 50)
        # Each of these has 1.5 MiB of its own.
        for ending in ("zombie", "killed", "exec"):
            self.assertLess(self.peak(200, ending), few + 50, ending)

    def test_threads(self):
        self.build(THREADS, "// thread")
        self.assertLess(self.peak(10000), self.peak(1000) + 40)
