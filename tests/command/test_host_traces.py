"""The library's stack traces, in programs that know their own lines."""

import os
import re
import signal

from needs import needs, require_library
from support import CLANG, LLSCOPE, CommandTest

PRELUDE = r"""
    #include <llscope/llscope.h>
    #include <llvm-c/IRReader.h>
    #include <llvm-c/Core.h>
    #include <pthread.h>
    #include <signal.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    #define KEEP __attribute__((noinline))
    #define FOLD static inline __attribute__((always_inline))
    #define AT(call) (printf("at %s %d\n", __func__, __LINE__), call)
    static volatile int zero;
    static int *volatile nowhere;
    static llscope_session *session;
    static uint64_t words[100];
    static size_t count;
    static void print_frame(void *user, const llscope_trace_frame *frame) {
        if (frame->file && strstr(frame->file, "a.c"))
            printf("frame %.*s %u\n", (int)strcspn(frame->name, "("), frame->name, frame->line);
    }
    static int print_frames(void) { return !!llscope_backtrace_frames(session, words, count, print_frame, 0); }
    """

JIT = r"""
    #include <llvm-c/BitReader.h>
    static void *jit_function(const char *name) {
        LLVMOrcLLJITRef jit;
        LLVMOrcThreadSafeModuleRef module;
        const char *path = getenv("JIT_SOURCE");
        uint64_t address = 0;
        if (llscope_compile_files(session, 0, &path, 1, &module) || LLVMOrcCreateLLJIT(&jit, 0) ||
            llscope_attach_lljit(session, jit) ||
            LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), module) ||
            LLVMOrcLLJITLookup(jit, &address, name))
            exit(99);
        return (void *)address;
    }
    """


class HostTraces(CommandTest):
    def host(self, name, source, *options):
        self.write("prelude.h", PRELUDE + JIT)
        return self.build_host("-include", "prelude.h", "-w", self.write(name, source), *options)

    def check_chain(self, program, **options):
        lines = [line.split() for line in self.execute(program, **options).stdout.splitlines()]
        self.assertGreater(len(lines), 2)
        self.assertEqual([line[1:] for line in lines if line[0] == "frame"],
                         [line[1:] for line in lines if line[0] == "at"][::-1])

    def test_line_chain_ahead_of_time(self):
        for options in (["-O0", "-g"], ["-O1", "-gline-tables-only", "-fno-optimize-sibling-calls"], ["-O2", "-g"],
                        ["-O3", "-gdwarf-4", "-no-pie"], ["-Os", "-g", "-gz"]):
            with self.subTest(options):
                self.check_chain(self.host("a.c", """
                    FOLD int capture(void) { return count = AT(llscope_backtrace_capture(0, words, 100)); }
                    KEEP int leaf(void) { return AT(capture()) + zero; }
                    KEEP int second(void) { return AT(leaf()); }
                    KEEP int first(void) { return AT(second()); }
                    KEEP int compare(const void *a, const void *b) { return AT(first()) + zero; }
                    int main(void) {
                        int values[2] = {0};
                        llscope_session_create(0, &session);
                        AT(qsort(values, 2, sizeof *values, compare));
                        return print_frames();
                    }""", *options))

    def test_from_a_signals_context_through_jit_code(self):
        self.write("jit/a.c", r"""
            #include <stdio.h>
            #define AT(call) (printf("at %s %d\n", __func__, __LINE__), call)
            static inline int inner(int (*host)(void)) { return AT(host()) + 1; }
            int outer(int (*host)(void)) { return AT(inner(host)) * 2; }""")
        self.check_chain(self.host("a.c", """
            static void handle(int number, siginfo_t *info, void *context) {
                count = llscope_backtrace_capture(context, words, 100);
                exit(print_frames());
            }
            KEEP int fault(void) { return AT(*nowhere); }
            int main(void) {
                llscope_session_create(0, &session);
                int (*outer)(int (*)(void)) = jit_function("outer");
                sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, 0);
                return AT(outer(fault)) + zero;
            }""", "-g"), env={"JIT_SOURCE": "jit/a.c"})

    def test_a_throw_is_printed_at_its_catch(self):
        self.write("jit/a.cpp", r"""
            #include <cstdio>
            extern "C" void thrower(int *cleaned) {
                struct Cleanup { int *flag; ~Cleanup() { try { throw 'x'; } catch (char) { *flag = 1; } } } guard{cleaned};
                printf("at thrower %d\n", __LINE__); throw 7;
            }""")
        program = self.host("a.cpp", """
            #include <exception>
            #include <vector>
            KEEP int library_throw() { return AT(std::vector<int>().at(zero)); }
            int main(int argc, char **) {
                llscope_session_create(0, &session);
                if (llscope_backtrace_watch_throws() || llscope_backtrace_of_throw(words, 100)) return 1;
                auto thrower = (void (*)(int *))jit_function("thrower");
                int cleaned = 0;
                std::exception_ptr kept;
                try {
                    if (argc > 1) zero = AT(library_throw());
                    else AT(thrower(&cleaned));
                } catch (...) { kept = std::current_exception(); }
                try { std::rethrow_exception(kept); } catch (...) { count = llscope_backtrace_of_throw(words, 100); }
                return print_frames();
            }""", "-g")
        self.check_chain(program, env={"JIT_SOURCE": "jit/a.cpp"})
        lines = self.execute(program, "library", env={"JIT_SOURCE": "jit/a.cpp"}).stdout.splitlines()
        self.assertEqual([line.replace("at", "frame", 1) for line in lines[1::-1]], lines[2:])

    def test_a_throw_under_either_cxx_library(self):
        # Only libc++abi's runtime is needed, so its two functions that rethrow are declared here.
        for options in (["-DRETHROW=throw"], ["-DRETHROW=throw", "-l:libc++abi.so.1"],
                        ["-DRETHROW=__cxa_rethrow_primary_exception(__cxa_current_primary_exception())", "-l:libc++abi.so.1"]):
            with self.subTest(options):
                if options[1:]:
                    require_library("libc++abi.so.1")
                self.check_chain(self.host("a.cpp", """
                    extern "C" void *__cxa_current_primary_exception(), __cxa_rethrow_primary_exception(void *);
                    KEEP void fail() { AT(throw 1); }
                    int main() {
                        llscope_session_create(0, &session);
                        if (llscope_backtrace_watch_throws()) return 1;
                        try {
                            try { AT(fail()); } catch (int) { RETHROW; }
                        } catch (int) { count = llscope_backtrace_of_throw(words, 100); }
                        return print_frames();
                    }""", "-g", *options))

    def test_an_exception_that_was_only_made_has_no_trace(self):
        self.assertEqual(self.execute(self.host("a.cpp", r"""
            #include <exception>
            int main() {
                if (llscope_backtrace_watch_throws()) return 1;
                const int *first = 0;
                try { throw 1; } catch (const int &thrown) { first = &thrown; }
                try { std::rethrow_exception(std::make_exception_ptr(2)); } catch (const int &made) {
                    printf("same address %d, words %zu", &made == first, llscope_backtrace_of_throw(words, 100));
                }
            }""")).stdout, "same address 1, words 0")

    def test_a_fibers_trace_is_whole(self):
        self.assertRegex(self.execute(self.host("a.c", """
            #include <ucontext.h>
            static void work(void) { count = llscope_backtrace_capture(0, words, 100); }
            int main(void) {
                static char stack[1 << 16];
                ucontext_t home, fiber;
                getcontext(&fiber);
                fiber.uc_stack = (stack_t){stack, 0, sizeof stack};
                fiber.uc_link = &home;
                makecontext(&fiber, work, 0);
                swapcontext(&home, &fiber);
                return llscope_session_create(0, &session) || llscope_backtrace_print(session, words, count, stdout);
            }""", "-g")).stdout, r"^ +0  work at .*\n.*\n +1  <base of a fiber> in libc.*\n$")

    def test_the_crash_handler(self):
        self.write("jit/a.c", "int load(int *place) { return *place; } // in the JIT")
        program = self.host("a.c", r"""
            #include <setjmp.h>
            static sigjmp_buf out;
            static void recover(int number) { siglongjmp(out, 1); }
            static void decline(int number) { write(2, "host\n", 5); signal(number, SIG_DFL); }
            KEEP static int dive(int n) { volatile char pad[100]; pad[0] = n; return dive(n + 1) + pad[0]; }
            static void *overflow(void *unused) { llscope_crash_handler_add_thread(); return (void *)(long)dive(0); }
            static void *idle(void *unused) { return unused; }
            static void stuck(void *user, const llscope_trace_frame *frame) { *nowhere = 1; }
            int main(int argc, char **argv) {
                char mode = argv[1][0];
                llscope_session_create(0, &session);
                int (*load)(int *) = jit_function("load");
                signal(SIGSEGV, mode == 'r' ? recover : mode == 'd' || mode == 'f' ? decline : SIG_DFL);
                llscope_crash_options options = {sizeof options, .host_first = mode == 'r' || mode == 'f'};
                if (llscope_install_crash_handler(session, &options)) return 98;
                pthread_t thread;
                if (mode == 'o') pthread_create(&thread, 0, overflow, 0), pthread_join(thread, 0);
                if (mode == 'h') {
                    char *volatile block = malloc(5000), *volatile next = malloc(5000);
                    free(block);
                    free(block); // twice
                }
                if (mode == 'l') llscope_backtrace_frames(session, words, llscope_backtrace_capture(0, words, 9), stuck, 0);
                if (mode == 'x') llscope_session_destroy(session), *nowhere = 1;
                return sigsetjmp(out, 1) ? 0 : load((int *)8) + zero; // the call
            }""", "-g")

        def crash(mode, status=-signal.SIGSEGV):
            return self.execute(program, mode, status=status, env={"JIT_SOURCE": "jit/a.c"}).stderr

        plain = crash("plain")
        self.assertRegex(plain, r"^Crashed with SIGSEGV at address 0x8\n +0  load at jit/a.c:1:\d+ \(frame of 8 B\)\n"
                                r".*// in the JIT\n +1  main at .*\n.*// the call\n")
        self.assertEqual(crash("decline"), plain + "host\n")
        self.assertEqual(crash("first"), "host\n" + plain)
        self.assertEqual(crash("recover", 0), "")
        self.assertEqual(crash("x"), "")
        overflow = crash("overflow")
        self.assertRegex(overflow, r"(?s)that frame, \d+ times.*frames are left out.*overflow at")
        self.assertLess(len(overflow.splitlines()), 25)
        self.assertRegex(crash("heap", -signal.SIGABRT), r"(?s)Crashed with SIGABRT\n.*// twice")
        self.assertRegex(crash("locked"), r"could not be named.*\n.*native 0x[0-9a-f]+\n")

    @needs("gdb")
    def test_gdb_sees_jit_frames(self):
        self.write("jit/a.c", """
            static int inner(int (*host)(void)) { volatile char pad[500]; return pad[7] = host(); }
            int outer(int (*host)(void)) { return inner(host) * 2; }""")
        program = self.host("a.c", """
            int fault(void) { return *nowhere; }
            int main(void) {
                llscope_session_options options = {sizeof options, .expose = LLSCOPE_EXPOSE_GDB};
                llscope_session_create(&options, &session);
                return ((int (*)(int (*)(void)))jit_function("outer"))(fault) + zero;
            }""", "-g")
        output = self.execute("gdb", "-nx", "-batch",
                              "-ex", "run", "-ex", "bt", program, env={"JIT_SOURCE": "jit/a.c"}, status=None)
        if "ptrace" in output.stderr:
            self.skipTest("gdb may not trace processes here")
        self.assertEqual(re.findall(r"^#\d.*?(\w+) \(.*a.c:(\d+)", output.stdout, re.M)[1:],
                         [("inner", "1"), ("outer", "2"), ("main", "5")], output)

    @needs("perf")
    def test_perf_names_and_unwinds_jit_frames(self):
        record = ["perf", "record", "-N", "-k", "1", "-e", "task-clock:u", "-F", "200", "--call-graph", "dwarf,2048"]
        if self.execute(*record, "-o", "probe", "true", status=None).returncode:
            self.skipTest("perf may not record here")
        self.execute(CLANG, "-O1", "-S", "-emit-llvm", self.write("a.c", """
            #define KEEP __attribute__((noinline))
            volatile long sink;
            KEEP void leaf(void) { volatile char pad[40]; for (long i = 0; i < 300000000; i++) pad[3] = sink; }
            KEEP void middle(void) { volatile char pad[200]; leaf(); pad[1] = 0; }
            int main(void) { middle(); return sink; }"""))
        home = {"HOME": str(self.folder)}
        self.execute(*record, "-o", "perf.data", LLSCOPE, "run", "-q", "--collect=none", "--expose=perf", "a.ll", env=home)
        (dump,) = self.folder.glob("jit-*.dump")
        self.addCleanup(os.unlink, f"/tmp/perf-{dump.stem[4:]}.map")
        self.assertIn("leaf", self.execute("perf", "script", "-i", "perf.data", "-G", "-F", "ip,sym", env=home).stdout)
        self.execute("perf", "inject", "--jit", "-i", "perf.data", "-o", "injected", env=home)
        stacks = self.execute("perf", "script", "-i", "injected", "--no-inline", "-F", "ip,sym", env=home).stdout
        self.assertRegex(stacks, r" leaf\n.* middle\n.* main\n")
