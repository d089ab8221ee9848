"""Every way to start a thread or a process is recorded exactly, or named in a note."""

import json

from support import CLANG, INLINE_FORK, PROCESSOR, CommandTest, InAJit

STEPS = 100000  # several chunks of events

SOURCE = r"""
    #define _GNU_SOURCE 1
    #include <linux/sched.h>
    #include <pthread.h>
    #include <sched.h>
    #include <signal.h>
    #include <spawn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <threads.h>
    #include <unistd.h>
    volatile long cell;
    static _Alignas(64) char stack[1 << 16], block[1 << 12];
    #define TOP (stack + sizeof stack)
    long prebuilt_fork(void);
    __attribute__((noinline)) void step(void) { cell = 1; }
    __attribute__((noinline)) int work(void *unused) { for (int i = 0; i < STEPS; i++) step(); return 5; }
    static long inline_fork(void) { return INLINE_FORK; }
    static int spawn(char *path, char **environment) {
        pid_t pid;
        return posix_spawnp(&pid, path, NULL, NULL, (char *[]){path, "child", NULL}, environment) ? -1 : pid;
    }
    int main(int argc, char **argv) {
        if (argc > 1) return work(NULL);
        long child = START;
        if (!child) _exit(work(NULL));
        if (child < 0) return 99;
        int status = work(NULL);
        waitpid(child, &status, __WALL);
        printf("%d\n", WEXITSTATUS(status));
    }""".replace("STEPS", str(STEPS)).replace("INLINE_FORK", INLINE_FORK)

FORKS = ("fork()", "_Fork()", *["syscall(SYS_fork)"] * (PROCESSOR == "x86_64"),
         "syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)",
         "syscall(SYS_clone3, &(struct clone_args){.exit_signal = SIGCHLD}, sizeof(struct clone_args))",
         "inline_fork()", "clone(work, TOP, SIGCHLD, NULL)", "clone(work, TOP, CLONE_FILES | CLONE_FS, NULL)",
         "clone(work, TOP, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL)", "vfork()")


class ChildTest(CommandTest):
    def start(self, how, *options):
        self.write("a.c", SOURCE.replace("START", how))
        result = self.run_quietly("-w", "--collect=calls,blocks,memory,samples", "--trace=calls", "a.c", *options, status=None)
        if result.returncode == 99:
            self.skipTest(f"this system does not allow {how}")
        self.assertEqual((result.returncode, result.stdout), (0, "5\n"), result.stderr)

    def notes(self):
        return " ".join(self.view("calls")["notes"])

    def check_exact(self):
        self.assertEqual(self.functions("calls")["step"]["calls"], 2 * STEPS)
        self.assertEqual([o["bytes_written"] for o in self.view("memory")["objects"] if o["name"] == "cell"], [16 * STEPS])
        events = [json.loads(line) for line in self.llscope("trace", "--json", "--filter=^work").stdout.splitlines()]
        self.assertEqual([event["event"] for event in events if event["function"] == "work"], ["call", "return"] * 2)
        self.assertNotRegex(self.notes(), "not recorded|lost|damaged")


class Children(ChildTest):
    def test_forks(self):
        for how in FORKS:
            with self.subTest(how):
                self.start(how)
                self.check_exact()

    def test_a_child_with_process_ids_of_its_own(self):
        self.start("clone(work, TOP, CLONE_NEWPID | SIGCHLD, NULL)")
        self.check_exact()

    def test_a_task_that_shares_a_threads_state(self):
        self.start("clone(work, TOP, CLONE_VM | SIGCHLD, NULL)")
        self.assertIn("shares a thread's thread-locals", self.notes())
        self.assertNotRegex(self.notes(), "damaged|dropped")

    def test_a_fork_in_prebuilt_assembly(self):
        self.execute(CLANG, "-O2", "-shared", "-o", "libfork.so",
                     self.write("fork.c", f"long prebuilt_fork(void) {{ return {INLINE_FORK}; }}"))
        self.start("prebuilt_fork()", "libfork.so")
        self.assertIn("could not see", self.notes())

    def test_c11_threads_are_watched(self):
        self.run_quietly("--collect=calls,samples", self.write("a.c", """
            #include <threads.h>
            static int spin(void *unused) { for (long i = 0; i < 200000000; i++) __asm__ volatile(""); return -7; }
            int main(void) {
                thrd_t thread;
                int result;
                thrd_create(&thread, spin, 0), thrd_join(thread, &result);
                return result != -7;
            }"""))
        self.assertIn("spin", [sample["frames"][0]["function"] for sample in self.view("backtrace")["samples"]])
        self.assertEqual(len([thread for thread in self.view("stack")["threads"] if thread["peak_bytes"] is not None]), 2)


class ChildrenInAJit(InAJit, Children):
    pass


class Programs(ChildTest):
    def test_a_program_that_starts_itself(self):
        self.start('spawn("/proc/self/exe", (char *[]){NULL})')
        self.check_exact()

    def test_a_task_with_a_thread_pointer_of_its_own(self):
        self.start("clone(work, TOP, CLONE_VM | CLONE_SETTLS | SIGCHLD, NULL, NULL, block + 2048)")
        self.assertIn("thread pointer of its own", self.notes())

    def test_programs_that_are_not_recorded_are_named(self):
        self.write("a.c", r"""
            #define _GNU_SOURCE 1
            #include <fcntl.h>
            #include <spawn.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <sys/syscall.h>
            #include <sys/wait.h>
            #include <unistd.h>
            #define CHILD(call) if (!fork()) call, _exit(1); wait(NULL);
            int main(void) {
                char *words[] = {"echo", "by vector", NULL}, *nothing[] = {NULL};
                pid_t pid;
                CHILD(execl("/bin/echo", "echo", "1", "2", "3", "4", "5", "6", "7", NULL))
                CHILD(execlp("echo", "echo", "by path", NULL))
                CHILD(execle("/usr/bin/env", "env", NULL, (char *[]){"ONLY=this", NULL}))
                CHILD(execv("/bin/echo", words)) CHILD(execvp("echo", words)) CHILD(execvpe("echo", words, environ))
                CHILD(fexecve(open("/bin/echo", O_RDONLY), words, environ))
                CHILD(syscall(SYS_execve, "/bin/echo", words, environ))
                CHILD(execv("/missing", words))
                posix_spawn(&pid, "/missing", NULL, NULL, words, environ);
                posix_spawn(&pid, "/bin/true", NULL, NULL, words, nothing), wait(NULL);
                pclose(popen("echo opened", "w"));
                return system("exit 3") >> 8;
            }""")
        native = self.execute(self.build_natively("a.c"), status=3).stdout
        self.assertEqual(self.run_quietly("a.c", status=3).stdout, native)
        self.assertEqual(self.named(), {"echo (6)", "env (1)", "3 (1)", "true (1)", "sh (2)"})
        self.assertEqual(self.llscope("record", "-q", "./native", status=3).stdout, native)
        self.assertEqual(self.named(), {"env (1)", "true (1)"})

    def named(self):
        return set(self.notes().split("are not recorded: ")[1].split(". ")[0].split(", "))
