"""`llscope record`: many processes, programs that were not rebuilt, and servers."""

import collections
import contextlib
import os
import signal
import sqlite3
import subprocess
import time

from support import BUILD, LLSCOPE, LOADER, CommandTest

PRELUDE = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <errno.h>
    #include <llscope/annotate.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #define KEEP __attribute__((noinline))
    static volatile long cell;
"""

# Does as many steps as each line of its input says, and answers it.
SERVER = """
    KEEP void step(void) { cell++; }
    int main(void) {
        puts("ready");
        for (int count; fflush(stdout), scanf("%d", &count) == 1; puts("done"))
            for (int left = count; left--;)
                step();
        return 3;
    }
"""


class Record(CommandTest):
    def build(self, name, source, *options):
        self.llscope("cc", "-O2", self.write(f"{name}.c", PRELUDE + source), "-o", name, *options)
        return f"./{name}"

    def calls(self):
        return {f["id"]: f["calls"] for f in self.view("calls")["functions"] if f["calls"]}

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "llscope.db")) as db:
            return db.execute(sql).fetchall()

    def test_alone_it_writes_nothing_and_needs_nothing(self):
        program = self.build("a", "int main(void) { return cell + errno; }", "--collect=calls,memory", "--trace=calls")
        self.execute(program)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["a", "a.c"])
        for file in (program, BUILD / "lib/llscope/llscope-runtime.so"):
            self.assertLessEqual({line.split()[1] for line in self.execute("objdump", "-p", file).stdout.splitlines()
                                  if "NEEDED" in line},
                                 {"libc.so.6", LOADER.rpartition("/")[2]})

    def test_processes_are_kept_apart_and_summed(self):
        self.build("common.o", "KEEP void step(int n) { while (n--) cell++; } void (*volatile stepper)(int) = step;", "-c",
                   "--collect=calls,memory")
        for name, times in (("one", 1), ("two", 20)):
            self.build(name, f"""
                extern void (*volatile stepper)(int);
                int main(int argc, char **argv) {{
                    for (int i = 0; i < {times}; i++)
                        stepper(10);
                    if (argc > 1 && fork() == 0)
                        stepper(10), execl(argv[1], argv[1], NULL);
                    wait(NULL);
                }}""", "common.o")
        self.write("Makefile", "check:\n\t./one\n\t./one ./two | cat\n\tcp two copy && ./copy && rm copy\n")
        self.llscope("record", "-q", "--", "make", "check")
        calls = self.calls()
        self.assertEqual((calls["step"], sorted(count for name, count in calls.items() if name.endswith("main"))), (43, [2, 2]))
        self.assertEqual(collections.Counter(self.query(
            "SELECT command, sum(count) FROM call_counts JOIN functions f ON f.id = callee JOIN threads t ON t.id = thread"
            " JOIN processes p ON p.id = process WHERE symbol = 'step' GROUP BY process")),
            {("./one", 1): 1, ("./one ./two", 1): 2, ("./two", 20): 1, ("./copy", 20): 1})
        self.assertEqual([o["bytes_written"] for o in self.view("memory")["objects"] if o["name"] == "cell"], [43 * 80])

    def test_a_copy_of_a_known_program_may_be_deleted_before_the_reader_runs(self):
        self.build("a", "int main(void) { cell++; }", "--collect=calls,memory")
        self.llscope("record", "-q", "--", "sh", "-c",
                     "./a; kill -STOP $PPID; (sleep 0.5; kill -CONT $PPID) & cp a copy; ./copy; rm copy; wait")
        self.assertEqual([o["bytes_written"] for o in self.view("memory")["objects"] if o["name"] == "cell"], [2 * 8])

    def test_plugins_come_and_go_at_the_same_address(self):
        for name in ("red", "blue"):
            self.build(f"{name}.so", f"KEEP static void {name}(void) {{ cell++; }}\n"
                       f"__attribute__((constructor)) static void init(void) {{ {name}(); }}\n"
                       f"void (*entry)(void) = {name};", "-shared", "-fPIC", "-Wl,-z,defs")
        host = self.build("host", """
            int main(int argc, char **argv) {
                for (int i = 1; i < argc; i++) {
                    void *plugin = dlopen(argv[i], RTLD_NOW);
                    for (int turn = 0; turn < i; turn++)
                        (*(void (**)(void))dlsym(plugin, "entry"))();
                    dlclose(plugin);
                }
            }""")
        self.llscope("record", "-q", host, "./red.so", "./blue.so", "./red.so")
        self.assertEqual({(e["caller"], e["callee"]): e["count"] for e in self.view("calls")["edges"]
                          if e["callee"] in ("red", "blue")},
                         {("init", "red"): 2, ("init", "blue"): 1, ("main", "red"): 4, ("main", "blue"): 2})

    def test_a_program_that_was_not_rebuilt(self):
        self.write("plain.c", """
            __attribute__((noinline)) int fault(int *p) { volatile char room[50000]; room[0] = 1; return *p + room[0]; }
            int main(int argc, char **argv) {
                for (volatile long i = 0; i < 100000000; i++) continue;
                return fault((int *)argv[1]) + 1;
            }""")
        self.execute("gcc", "-O2", "-g", "plain.c", "-o", "plain")
        summary = self.llscope("record", "--collect=samples", "--", "sh", "-c", "./plain || exit 9", status=9).stderr
        self.assertIn('CC="llscope cc"', " ".join(summary.split()))
        trace = self.view("backtrace")
        self.assertEqual((trace["signal"], [(f["function"], f["line"]) for f in trace["frames"]]),
                         ("SIGSEGV", [("fault", 1), ("main", 4)]))
        self.assertEqual(trace["samples"][0]["frames"][0]["function"], "main")
        stack = self.view("stack")
        self.assertIn(stack["peak_bytes"], range(50000, 50100))
        self.assertFalse(stack["peak_instrumented"])
        self.execute("gcc", "-static", "plain.c", "-o", "plain")
        self.assertIn("statically linked", self.llscope("record", "./plain", status=139).stderr)

    def test_programs_that_the_kernel_and_the_loader_see_differently(self):
        self.write("plain.c", "void fault(int *p) { *p = 1; }\nint main(void) { fault(0); }")
        gaps = "-Wl,-z,max-page-size=0x200000,-z,separate-code"
        for options, loader in (([gaps], []), ([gaps, "-no-pie"], []), ([], [LOADER])):
            self.execute("gcc", "-g", *options, "plain.c", "-o", "plain")
            self.llscope("record", *loader, "./plain", status=139)
            self.assertEqual([(f["function"], f["line"]) for f in self.view("backtrace")["frames"]],
                             [("fault", 1), ("main", 2)], (options, loader))

    def test_bad_commands_leave_the_last_profile(self):
        self.llscope("record", "-q", "true")
        before = (self.folder / "llscope.db").read_bytes()
        for arguments, message in (([], "give a command"), (["./missing"], "No such file"),
                                   (["--delay=soon", "true"], "not a time")):
            self.assertIn(message, self.llscope("record", *arguments, status=125).stderr)
        self.assertEqual((self.folder / "llscope.db").read_bytes(), before)

    def test_less_can_be_recorded_than_was_built(self):
        program = self.build("a", "int main(void) { return cell; }", "--collect=calls,blocks")
        self.assertIn("--collect=memory", self.llscope("record", "--collect=blocks,memory", program).stderr)
        self.assertEqual(self.query("SELECT (SELECT count(*) FROM call_counts), (SELECT sum(count) FROM block_counts)"), [(0, 1)])

    def test_a_program_with_its_own_malloc_and_no_descriptors(self):
        program = self.build("a", """
            static char heap[1 << 20];
            static size_t used, made;
            void *malloc(size_t size) { made++; return heap + (used += (size + 15) & ~15UL) - ((size + 15) & ~15UL); }
            void *calloc(size_t count, size_t size) { return malloc(count * size); }
            void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
            void free(void *block) {}
            KEEP void *work(void *unused) { errno = 77; for (int i = 0; i < 500000; i++) cell++; return (void *)(long)errno; }
            int main(void) {
                closefrom(3);
                pthread_t thread;
                void *result;
                pthread_create(&thread, NULL, work, NULL);
                pthread_join(thread, &result);
                printf("%ld %ld %zu %zu\\n", (long)result, (long)work(NULL), made, used > 0);
            }""", "--collect=calls,memory", "-fno-builtin")
        self.assertEqual(self.llscope("record", "-q", program).stdout, self.execute(program).stdout)
        self.assertEqual([o["bytes_written"] for o in self.view("memory")["objects"] if o["name"] == "cell"], [8000000])

    def test_sanitizers_work_or_are_named(self):
        source = """
            KEEP void *work(void *block) { cell++; free(block); return dlsym(RTLD_DEFAULT, "missing"); }
            int main(void) {
                pthread_t thread;
                pthread_create(&thread, NULL, work, malloc(9));
                pthread_join(thread, NULL);
                work(malloc(9));
                free(realloc(valloc(1), 100));
                puts(dlerror() ? "pending" : "lost");
            }"""
        for sanitizer, note in (("address", "sanitizer in it"), ("undefined", "sanitizer in it"), ("thread", "ThreadSanitizer")):
            with self.subTest(sanitizer):
                program = self.build("a", source, f"-fsanitize={sanitizer}", "--collect=calls,memory", "-fno-builtin")
                alone = self.execute(program, status=None)
                if alone.returncode:
                    self.skipTest("the sanitizer does not run here")
                self.assertEqual(self.llscope("record", "-q", program).stdout, alone.stdout)
                self.assertIn(note, " ".join(self.view("calls")["notes"]))
                self.assertEqual(self.calls().get("work"), None if sanitizer == "thread" else 2)

    def test_start_and_stop(self):
        source = """
            KEEP void step(int n) { while (n--) { long *volatile block = malloc(24); *block = cell++; free(block); } }
            int main(void) {
                long *volatile early = malloc(800);
                step(1000);
                LLSCOPE_START(); step(3); early[1] = 1; LLSCOPE_STOP();
                step(1000);
                LLSCOPE_START(); step(4); LLSCOPE_STOP();
                step(1000);
            }"""
        program = self.build("a", source, "--collect=calls,memory", "--trace=calls,memory")
        self.execute(program)
        for command in (["record", "-q", program], ["run", "-q", "--trace=calls,memory", "a.c"]):
            self.llscope(*command)
            calls = self.calls()
            self.assertEqual((calls["step"], calls["malloc"]), (2, 7))
            self.assertCountEqual([(o["allocations"], o["bytes"], o["bytes_written"]) for o in self.view("memory")["objects"]
                                   if o["kind"] == "heap" and o["line"]], [(7, 168, 56), (0, 0, 8)])
            self.assertEqual(self.llscope("trace", "--json", "--function=malloc").stdout.count('"call"'), 7)

    @contextlib.contextmanager
    def serving(self, *options):
        program = self.build("server", SERVER, "--collect=calls,memory")
        with subprocess.Popen([LLSCOPE, "record", "-q", *options, program], cwd=self.folder, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            self.assertEqual(server.stdout.readline(), "ready\n")
            yield server

    def ask(self, server, count):
        print(count, file=server.stdin, flush=True)
        self.assertEqual(server.stdout.readline(), "done\n")

    def test_a_window_is_written_while_the_server_goes_on(self):
        with self.serving("--delay=0.3s", "--duration=1s") as server:
            asked = 0
            while not (self.folder / "llscope.db").exists():
                self.ask(server, 1)
                asked += 1
                time.sleep(0.01)
            self.ask(server, 1000000)
        self.assertEqual(server.returncode, 3)
        calls = self.calls()
        self.assertNotIn("main", calls)
        self.assertIn(calls["step"], range(1, asked + 1))

    def test_a_killed_process_loses_nothing(self):
        with self.serving() as server:
            self.ask(server, 123456)
            with open(f"/proc/{server.pid}/task/{server.pid}/children") as children:
                os.kill(int(children.read()), signal.SIGKILL)
        self.assertEqual((server.returncode, self.calls()["step"], self.view("memory")["writes"]), (137, 123456, 123456))

    def test_the_program_outlives_the_recorder(self):
        with self.serving() as server:
            server.kill()
            server.wait()
            self.ask(server, 5000000)
        self.assertFalse((self.folder / "llscope.db").exists())
