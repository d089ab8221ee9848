"""Programs behave under `run` as they do when clang builds them, which is the oracle."""

import os
import signal
import subprocess

from support import CLANG, LEVELS, LLSCOPE, LLVM_BIN, PROCESSOR, RETURN_BYTES, CommandTest, not_emulated, only_on


class Behaviour(CommandTest):
    def same_as_native(self, *build, arguments=(), levels=LEVELS, **options):
        for level in levels:
            with self.subTest(level=level):
                native = self.execute(self.build_natively(level, *build), *arguments, status=None,
                                      **options)
                self.assertTrue(native.stdout)
                status = native.returncode if native.returncode >= 0 else 128 - native.returncode
                ours = self.run_quietly(level, *build, "--", *arguments, status=status, **options)
                self.assertEqual((ours.stdout, ours.stderr), (native.stdout, native.stderr))

    def test_arguments_environment_input_and_status(self):
        self.same_as_native(self.write("a.c", r"""
            #include <errno.h>
            #include <fcntl.h>
            #include <signal.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <sys/wait.h>
            #include <unistd.h>
            extern char **environ;
            int main(int argc, char **argv, char **envp) {
                printf("errno %d\n", errno);
                for (int c; (c = getopt(argc, argv, "qO:")) != -1;) printf("option %c\n", c);
                for (int i = 1; i <= argc; i++) printf("[%s]\n", argv[i] ? argv[i] : "end");
                for (char **e = envp; *e; e++) puts(*e);
                for (int c; (c = getchar()) != EOF;) putchar(c);
                sigset_t blocked;
                sigprocmask(SIG_BLOCK, NULL, &blocked);
                printf("%d %d %d %d\n", envp == environ, open("/dev/null", O_RDONLY),
                       sigismember(&blocked, SIGINT), wait(NULL));
                fputs("to stderr\n", stderr);
                return 42;
            }"""), arguments=["-q", "-O3", "two words", "", "--"], stdin="in\nput", env={"GREETING": "hé"})

    def test_constructors_destructors_and_exit_handlers(self):
        first = self.write("a.cpp", r"""
            #include <cstdio>
            #include <cstdlib>
            struct Noisy {
                const char *name;
                Noisy(const char *name) : name(name) { printf("+%s\n", name); }
                ~Noisy() { printf("-%s\n", name); }
            } a("a");
            thread_local Noisy local("thread");
            __attribute__((constructor(300))) static void late() { puts("300"); }
            __attribute__((destructor)) static void last() { puts("destructor a"); }
            __attribute__((destructor(200))) static void very_last() { puts("destructor 200"); }
            int main(int argc, char **) {
                atexit([] { puts("first handler"); });
                static Noisy inner("inner");
                atexit([] { puts(local.name ? "second handler" : ""); });
                puts(local.name);
                if (argc > 1) exit(3);
            }""")
        second = self.write("b.cpp", r"""
            #include <cstdio>
            static int unused = puts("b");
            __attribute__((constructor(200))) static void early() { puts("200"); }
            __attribute__((destructor)) static void last() { puts("destructor b"); }""")
        self.same_as_native(first, second)
        self.same_as_native(second, first, arguments=["exit"], levels=["-O2"])

    def test_constructors_that_the_program_places_itself(self):
        self.same_as_native(self.write("a.c", """
            #include <stdio.h>
            static void early(int argc) { printf("early %d\\n", argc); }
            static void late(void) { puts("late"); }
            __attribute__((constructor(200))) static void usual(void) { puts("usual"); }
            __attribute__((used, section(".init_array.00150"))) static void (*first)(int) = early;
            __attribute__((used, section(".fini_array"))) static void (*last)(void) = late;
            int main(void) { puts("main"); }
        """))

    def test_exceptions_and_the_cxx_library(self):
        self.write("shape.h", """
            #include <stdexcept>
            struct Failure : std::runtime_error { using runtime_error::runtime_error; };
            inline int &shared() { static int value; return value; }
            void fail(int);""")
        other = self.write("b.cpp", """
            #include "shape.h"
            void fail(int n) { shared() += n; throw Failure("failed " + std::to_string(n)); }""")
        self.same_as_native(self.write("a.cpp", r"""
            #include "shape.h"
            #include <future>
            #include <iostream>
            #include <mutex>
            #include <vector>
            int main() {
                std::ios::sync_with_stdio(false);
                try { fail(3); } catch (const Failure &e) { std::cout << e.what() << '\n'; }
                try { (void)std::vector<int>().at(1); }
                catch (const std::exception &e) { std::cout << typeid(e).name() << '\n'; }
                std::once_flag once;
                for (int i = 0; i < 2; i++) std::call_once(once, [] { std::cout << "once\n"; });
                auto later = std::async(std::launch::async, [] { fail(4); });
                try { later.get(); } catch (const Failure &) { std::cout << shared() << '\n'; }
            }"""), other, "-pthread")

    def test_threads_and_thread_locals(self):
        other = self.write("b.c", "_Thread_local long shared = 5; _Thread_local char big[1000];")
        self.same_as_native(self.write("a.c", r"""
            #include <pthread.h>
            #include <stdio.h>
            extern _Thread_local long shared;
            extern _Thread_local char big[];
            static _Thread_local _Alignas(64) long own = 7;
            static void *work(void *n) {
                for (long i = 0; i < 1000; i++) shared += (long)n, own++, big[i]++;
                if ((long)n == 2) pthread_exit((void *)shared);
                return (void *)(shared + own + big[9] + (long)&own % 64);
            }
            int main(void) {
                pthread_t threads[4];
                pthread_attr_t small;
                pthread_attr_init(&small);
                pthread_attr_setstacksize(&small, 32768);
                for (long i = 0; i < 4; i++) pthread_create(&threads[i], &small, work, (void *)i);
                for (long i = 0, r; i < 4; i++)
                    pthread_join(threads[i], (void **)&r), printf("%ld\n", r);
                printf("%ld %ld\n", shared, own);
            }"""), other, "-pthread")

    def test_setjmp_signals_and_fork(self):
        self.same_as_native(self.write("a.c", r"""
            #include <setjmp.h>
            #include <signal.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <sys/wait.h>
            #include <unistd.h>
            static sigjmp_buf escape;
            static jmp_buf plain;
            static int *volatile nowhere;
            static void handle(int number) { siglongjmp(escape, number); }
            static void dive(int depth) { depth ? dive(depth - 1) : longjmp(plain, 9); }
            int main(void) {
                signal(SIGSEGV, handle), signal(SIGUSR1, handle);
                int got = sigsetjmp(escape, 1);
                printf("got %d\n", got);
                if (!got) *nowhere = 1;
                if (got == SIGSEGV) raise(SIGUSR1);
                if (!setjmp(plain)) dive(50);
                fflush(stdout);
                int status;
                if (!fork()) exit(6);
                wait(&status);
                printf("%d %d\n", WEXITSTATUS(status), system("exit 2"));
                fflush(stdout);
                raise(SIGTERM);
            }"""))

    def test_statics_weak_symbols_and_aliases(self):
        files = [self.write("a.c", r"""
            #include <stdio.h>
            __attribute__((noinline)) static int same(void) { static int n; return ++n; }
            __attribute__((weak)) int hook(void) { return 1; }
            __attribute__((weak)) int absent(void);
            int b(void), other_name(void);
            int main(void) { printf("%d %d %d %d\n", same(), b(), hook(), !absent + other_name()); }
            """), self.write("sub/a.c", """
            __attribute__((noinline)) static int same(void) { static int n = 10; return ++n; }
            int hook(void) { return 2; }
            int b(void) { return same(); }
            int other_name(void) __attribute__((alias("b")));""")]
        self.same_as_native(*files)
        calls = {f["id"]: f["calls"] for f in self.view("calls")["functions"]}
        self.assertEqual((calls["a.c:same"], calls["sub/a.c:same"], calls["b"]), (1, 2, 2))

    @only_on("x86_64")
    def test_top_level_assembly_and_processor_features(self):
        self.same_as_native(self.write("a.c", r"""
            #include <stdio.h>
            __asm__(".globl forty; forty: mov $40, %eax; ret");
            int forty(void);
            int main(void) {
                __builtin_cpu_init();
                printf("%d %d %d %d\n", forty(), !!__builtin_cpu_supports("sse2"),
                       !!__builtin_cpu_supports("vpclmulqdq"), !!__builtin_cpu_is("amd"));
            }"""))

    @not_emulated("leaves the arena too little room")
    def test_many_threads(self):
        self.same_as_native(self.write("a.c", r"""
            #include <pthread.h>
            #include <stdio.h>
            static pthread_barrier_t all;
            static void *work(void *waits) { return waits ? pthread_barrier_wait(&all), waits : 0; }
            int main(void) {
                static pthread_t threads[300];
                pthread_barrier_init(&all, NULL, 300);
                for (int i = 0; i < 300; i++) pthread_create(&threads[i], NULL, work, &all);
                for (int i = 0; i < 300; i++) pthread_join(threads[i], NULL);
                for (int i = 0; i < 5000; i++) pthread_create(threads, NULL, work, 0), pthread_join(*threads, 0);
                puts("done");
                pthread_exit(NULL);
            }"""), levels=["-O2"])
        self.assertEqual(self.functions("calls")["work"]["calls"], 5300)

    def test_libraries(self):
        self.write("shared.c", "int back(void); int shared(void) { return back() + 1; }")
        self.write("archived.c", "int archived(void) { return 30; }")
        self.execute(CLANG, "-shared", "-fPIC", "shared.c", "-o", "libshared.so")
        self.execute(CLANG, "-c", "archived.c")
        self.execute(LLVM_BIN / "llvm-ar", "rc", "libarchived.a", "archived.o")
        self.same_as_native(self.write("a.c", r"""
            #include <math.h>
            #include <sqlite3.h>
            #include <stdio.h>
            int shared(void), archived(void);
            int back(void) { return 7; }
            int main(int n, char **v) {
                printf("%f %s %d %d\n", cbrt(n + 7), sqlite3_libversion(), shared(), archived());
            }"""), "-L.", "-lshared", "-l", "archived", "-lm", "-lsqlite3", env={"LD_LIBRARY_PATH": "."})

    def test_the_c_library_uses_the_programs_allocator(self):
        self.same_as_native(self.write("a.c", r"""
            #include <stdio.h>
            #include <stdlib.h>
            #include <string.h>
            static _Alignas(16) char pool[1 << 20];
            static size_t used;
            void *malloc(size_t n) { return used += (n + 15) & ~15ul, pool + sizeof pool - used; }
            void *calloc(size_t a, size_t b) { return malloc(a * b); }
            void *realloc(void *p, size_t n) { return p ? memcpy(malloc(n), p, n) : malloc(n); }
            void free(void *p) { if (p && (size_t)((char *)p - pool) > sizeof pool) abort(); }
            int main(void) {
                char *copy = strdup("text");
                printf("%d\n", (size_t)(copy - pool) < sizeof pool);
                free(copy);
            }"""), "-fno-builtin")

    def test_tail_calls_stay_tail_calls(self):
        self.same_as_native(self.write("a.c", r"""
            #include <stdio.h>
            #define KEEP __attribute__((noinline))
            static volatile long steps;
            long odd(long), (*volatile next)(long) = odd;
            KEEP long even(long n) {
                volatile char scratch[8];
                scratch[n & 7] = 1;
                long result = 1;
                if (n & 1 << 30) result = 5, steps++; else if (n) result = next(n - 1);
                return result;
            }
            KEEP long odd(long n) { if (!n) return 0; __attribute__((musttail)) return even(n - 1); }
            int main(void) { printf("%ld\n", even(4000000)); }"""), levels=["-O2"])
        self.assertEqual(self.functions("calls")["even"]["calls"], 2000001)

    def test_without_probes_the_frames_are_clangs(self):
        self.write("a.c", r"""
            #include <stdio.h>
            #define KEEP __attribute__((noinline))
            static char *volatile deepest;
            KEEP long leaf(long x) { deepest = __builtin_frame_address(0); return x; }
            #define EITHER(x) (x ? leaf(x) : 1)
            KEEP long mix(long x) { return EITHER(x) + EITHER(x) + EITHER(x) + EITHER(x) + EITHER(x) + EITHER(x); }
            int main(int argc, char **argv) {
                long sum = mix(argc);
                printf("%ld %td\n", sum, (char *)__builtin_frame_address(0) - deepest);
            }""")
        for level in ("-O0", "-O1", "-O3"):
            self.assertEqual(self.run_quietly(level, "--collect=none", "a.c").stdout,
                             self.execute(self.build_natively(level, "a.c")).stdout)

    def test_ir_text_and_bitcode(self):
        self.write("a.c", 'int printf(const char *, ...), b(void);\n'
                          'int main(void) { printf("%d\\n", b()); }')
        self.write("b.c", "int b(void) { return 12; }")
        self.execute(CLANG, "-O1", "-S", "-emit-llvm", "a.c")
        self.execute(CLANG, "-O1", "-c", "-g", "-emit-llvm", "b.c")
        self.same_as_native("a.ll", "b.bc")
        self.assertEqual(self.run_quietly("--passes=mem2reg", "a.c", "b.bc").stdout, "12\n")

    def test_what_only_a_linker_and_a_loader_do(self):
        self.execute(CLANG, "-c", self.write("early.c", """
            _Thread_local int each = 4;
            int early;
            __attribute__((constructor)) static void set(void) { early = 9; }"""), self.write("own.c", """
            static char pool[1 << 16], *next = pool;
            void *malloc(unsigned long size) { return (next += (size + 31) & ~15ul) - ((size + 31) & ~15ul); }
            void free(void *block) {}
            int is_own(char *block) { return block >= pool && block < next; }"""))
        self.execute(LLVM_BIN / "llvm-ar", "rc", "libparts.a", "early.o", "own.o")
        forty = {"x86_64": "mov $40, %eax", "aarch64": "mov w0, #40"}[PROCESSOR]
        other = self.write("b.c", f'__asm__(".globl forty; forty: {forty}; ret");')
        self.same_as_native(self.write("a.c", r"""
            #define _GNU_SOURCE
            #include <dlfcn.h>
            #include <stdio.h>
            #include <string.h>
            #include <unistd.h>
            extern char etext, end, __executable_start;
            extern _Thread_local int each;
            extern int early;
            int forty(void), is_own(char *);
            static void first(int count) { printf("preinit %d\n", count); }
            __attribute__((used, section(".preinit_array"))) static void (*entry)(int) = first;
            pid_t getppid(void) { return ((pid_t (*)(void))dlsym(RTLD_NEXT, "getppid"))() > 0; }
            int main(void) {
                Dl_info info;
                dladdr(main, &info);
                printf("%d %d %d %d %s\n", early, each, forty(), getppid(), info.dli_sname);
                printf("%d %d\n", dlsym(RTLD_DEFAULT, "main") == main, is_own(strdup("text")));
                printf("%d %d\n", (char *)main > &__executable_start && (char *)main < &etext, (char *)&early < &end);
            }"""), other, "libparts.a", "-rdynamic")
        self.assertIn(".preinit_array", " ".join(self.view("calls")["notes"]))

    def test_ir_with_constructors_thread_locals_and_absolute_aliases(self):
        self.write("a.ll", """
            @tag = private alias ptr, inttoptr (i64 140000000000007 to ptr)
            @own = thread_local global i32 0
            @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @set, ptr null}]
            define internal void @set() {
              store i32 30, ptr @own
              ret void
            }
            define i32 @low(ptr %address) noinline {
              %number = ptrtoint ptr %address to i32
              ret i32 %number
            }
            define i32 @main() {
              %low = call i32 @low(ptr @tag)
              %own = load i32, ptr @own
              %sum = add i32 %low, %own
              ret i32 %sum
            }""")
        self.run_quietly("a.ll", status=(140000000000007 + 30) % 256)
        self.assertEqual(self.functions("stack", "a.ll")["low"]["worst_bytes"], RETURN_BYTES)

    def test_a_template_that_libstdcxx_has_too_opens_no_target_set(self):
        source = self.write("a.cpp", """
            #include <string>
            int one() { return 1; }
            int (*chosen)() = one;
            int call(int (*function)()) { return function(); }
            int main() { return ("a" + std::string("b") + "c").size() + ("d" + *new std::string).size() - call(chosen); }""")
        self.run_quietly("-O0", source, status=3)
        self.assertRegex(self.execute(LLVM_BIN / "llvm-nm", "-D", self.build_natively("-O0", "a.cpp")).stdout, r" W _ZSt")
        (site,) = [site for site in self.view("calls")["indirect_sites"] if site["possible"] == ["one()"]]
        self.assertFalse(site["open"])

    def test_files_are_compiled_at_the_same_time(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("there is one processor")
        # Each waits for its header, and the second one's is written first.
        for name in "ab":
            os.mkfifo(self.folder / f"{name}.h")
            self.write(f"{name}.c", f'#include "{name}.h"')
        with subprocess.Popen([LLSCOPE, "run", "-q", "--no-source", "a.c", "b.c"], cwd=self.folder) as process:
            self.addCleanup(process.kill)
            for name, text in (("b", "int answer = 6;"), ("a", "extern int answer; int main(void) { return answer; }")):
                subprocess.run(["tee", f"{name}.h"], cwd=self.folder, input=text.encode(), capture_output=True, timeout=60)
            self.assertEqual(process.wait(timeout=60), 6)

    def test_a_temporary_folder_that_forbids_programs(self):
        (self.folder / "strict").mkdir()
        mount = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o noexec none strict && exec "$@"', "-"]
        if self.execute(*mount, "true", status=None).returncode:
            self.skipTest("nothing can be mounted here")
        self.execute(*mount, LLSCOPE, "run", self.write("a.c", "int main(void) { return 4; }"), status=4,
                     env={"TMPDIR": str(self.folder / "strict")})
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["a.c", "llscope.db", "strict"])

    def test_a_preloaded_allocator_is_seen(self):
        self.execute(CLANG, "-shared", "-fPIC", "-o", "own.so", self.write("own.c", """
            void *__libc_malloc(unsigned long);
            int used;
            void *malloc(unsigned long size) { return used++, __libc_malloc(size); }"""))
        self.write("a.c", "void *malloc(unsigned long); int main(void) { *(volatile char *)malloc(777) = 1; }")
        self.run_quietly("a.c", env={"LD_PRELOAD": str(self.folder / "own.so")})
        self.assertIn(777, [o["bytes"] for o in self.view("memory")["objects"]])

    def test_files_as_people_save_them(self):
        source = b'int puts(const char *); /* caf\xe9 */\r\nint main(void) {\r\n puts("ok");\r\n}'
        self.run_quietly(self.write("a földer/-it's.c", b"\xef\xbb\xbf" + source))
        (edge,) = [e for e in self.view("calls")["edges"] if e["callee"] == "puts"]
        self.assertEqual((edge["file"], edge["line"]), ("a földer/-it's.c", 3))
        self.run_quietly(self.write("A.LL", b"\xef\xbb\xbfdefine i32 @main() {\r\n ret i32 4\r\n}"),
                         status=4)


class Endings(CommandTest):
    """However the program ends, the profile has all that it did."""

    SOURCE = r"""
        #include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        volatile int cells[1000];
        __attribute__((noinline)) void step(int i) { cells[i % 1000] = i; }
        int main(void) {
            for (int i = 0; i < 123456; i++) step(i);
            ENDING;
        }"""

    def check_profile(self, ended_by):
        self.assertEqual(self.functions("calls")["step"]["calls"], 123456)
        (cells,) = [o for o in self.view("memory")["objects"] if o["name"] == "cells"]
        self.assertEqual(cells["bytes_written"], 4 * 123456)
        self.assertEqual(self.view("backtrace")["signal"], ended_by)

    def test_endings(self):
        self.write("a.c", self.SOURCE)
        for ending, status, name in [
                ("_exit(7)", 7, None), ("abort()", 134, "SIGABRT"),
                ("raise(SIGKILL)", 137, "SIGKILL"), ("*(volatile int *)8 = 1", 139, "SIGSEGV"),
                ('execlp("false", "false", NULL)', 1, None)]:
            with self.subTest(ending):
                self.run_quietly("a.c", f"-DENDING={ending}", status=status)
                self.check_profile(name)

    def test_interrupt(self):
        self.write("a.c", self.SOURCE)
        with subprocess.Popen(
                [LLSCOPE, "run", "-q", "a.c", '-DENDING=puts(""), fflush(stdout), pause()'],
                cwd=self.folder, stdout=subprocess.PIPE,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(timeout=60), 130)
        self.check_profile("SIGINT")
