"""Less usual programs do what clang's build of them does."""

import collections
import json
import signal

from needs import needs
from support import CLANG, LEVELS, LLSCOPE, LLVM_BIN, CommandTest, InABuild, InAJit, only_on

EVERYTHING = ("--collect=calls,blocks,memory,samples", "--trace=calls,memory")

STEP = """
    #define _GNU_SOURCE 1
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/time.h>
    #include <sys/wait.h>
    #include <unistd.h>
    volatile long cells[1000];
    __attribute__((noinline)) long step(long i) { cells[i % 1000] = i; return i; }
"""

IFUNCS = STEP + r"""
    #ifdef __x86_64__
    __attribute__((target_clones("avx2", "sse4.2", "default")))
    #endif
    long cloned(long i) { return step(i) + 1; }
    static long chosen(long i) { return step(i) + 2; }
    static long other(long i) { return 0; }
    volatile int wanted = 1;
    __attribute__((noinline)) static int look(void) { return wanted; }
    static void *resolve(void) { return look() ? chosen : other; }
    long picked(long) __attribute__((ifunc("resolve")));
    int main(void) {
        long sum = 0, (*volatile pointer)(long) = picked;
        for (int i = 0; i < 100; i++)
            sum += cloned(i) + picked(i) + pointer(i);
        printf("%ld\n", sum);
    }"""


class FeatureTest(CommandTest):
    def same_as_native(self, *build, collect=EVERYTHING):
        """Yields the output at each level, for a look at the profile."""
        for level in LEVELS:
            native = self.execute(self.build_natively(level, "-w", *build), status=None)
            ours = self.run_quietly(level, *collect, *build, status=native.returncode)
            self.assertEqual((ours.stdout, ours.stderr), (native.stdout, native.stderr))
            yield ours.stdout

    def check_steps(self, count):
        """The counts, the accesses and the trace each have every call of `step`, and no more."""
        self.assertEqual([f["calls"] for f in self.view("calls")["functions"] if f["name"] in ("step", "step(long)")], [count])
        self.assertEqual([o["bytes_written"] for o in self.view("memory")["objects"] if o["name"] == "cells"], [8 * count])
        events = collections.Counter((event["event"], event["function"].split("(")[0]) for event in self.trace("--filter=^step"))
        self.assertEqual((events["call", "step"], events["return", "step"]), (count, count))

    def trace(self, *options):
        return [json.loads(line) for line in self.llscope("trace", "--json", *options).stdout.splitlines()]

    def notes(self):
        return " ".join(self.view("calls")["notes"])


class Features(FeatureTest):
    def test_openmp(self):
        # omp.h and libomp.so can be installed for only one LLVM version at a time.
        (self.folder / "libomp.so").symlink_to(self.execute(CLANG, "-print-file-name=libomp.so.5").stdout.strip())
        self.write("a.c", STEP + r"""
            int omp_get_num_threads(void);
            static int mine;
            #pragma omp threadprivate(mine)
            int main(void) {
                long sum = 0, team = 0;
                #pragma omp parallel for num_threads(4) schedule(static) reduction(+ : sum) reduction(max : team)
                for (int i = 0; i < 1000; i++)
                    sum += step(i), mine++, team = omp_get_num_threads();
                #pragma omp parallel num_threads(3)
                #pragma omp single
                for (int i = 0; i < 50; i++) {
                    #pragma omp task
                    step(i);
                }
                printf("%ld %d %ld\n", sum, mine, team);
            }""")
        for output in self.same_as_native("-fopenmp", "-L.", "a.c"):
            self.assertEqual(output, "499500 250 4\n")
            self.check_steps(1050)

    def test_coroutines(self):
        self.write("a.cpp", STEP + r"""
            #include <coroutine>
            #include <stdexcept>
            #include <pthread.h>
            struct Task {
                struct promise_type {
                    std::coroutine_handle<> waiter = std::noop_coroutine();
                    long value = -1;
                    struct Transfer : std::suspend_always {
                        auto await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().waiter; }
                    };
                    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
                    std::suspend_always initial_suspend() { return {}; }
                    Transfer final_suspend() noexcept { return {}; }
                    std::suspend_always yield_value(long v) { value = v; return {}; }
                    void return_value(long v) { value = v; }
                    void unhandled_exception() { value = 1000000; }
                };
                std::coroutine_handle<promise_type> handle;
                ~Task() { handle.destroy(); }
                bool await_ready() { return false; }
                auto await_suspend(std::coroutine_handle<> waiter) { handle.promise().waiter = waiter; return handle; }
                long await_resume() { return handle.promise().value; }
            };
            Task leaf(long i) { if (step(i) == 7) throw std::runtime_error("seven"); co_return i; }
            Task total(long count) {
                long sum = 0;
                for (long i = 0; i < count; i++) {
                    sum += co_await leaf(i);
                    if (i % 1000 == 0) co_yield sum;
                }
                co_return sum;
            }
            int main() {
                Task task = total(3000);
                // Each turn is on a new thread, whose stack has no room for transfers that are not tail calls.
                pthread_attr_t small;
                pthread_attr_init(&small);
                pthread_attr_setstacksize(&small, 32768);
                for (pthread_t thread; !task.handle.done(); printf("%ld\n", task.handle.promise().value)) {
                    pthread_create(&thread, &small, [](void *task) { return ((Task *)task)->handle.resume(), task; }, &task);
                    pthread_join(thread, nullptr);
                }
            }""")
        for output in self.same_as_native("-std=c++20", "a.cpp"):
            self.assertEqual(int(output.split()[-1]), sum(range(3000)) - 7 + 1000000)
            self.check_steps(3000)
            for site in self.view("calls")["indirect_sites"]:
                self.assertLessEqual({target["name"] for target in site["observed"]}, set(site["possible"]), site)

    def test_vfork(self):
        self.write("a.c", STEP + r"""
            __attribute__((noinline)) static void become(int i) {
                step(i);
                if (i % 3) execlp(i % 3 == 1 ? "false" : "./missing", "child", NULL);
                _exit(i);
            }
            __attribute__((noinline)) static int spawn(int i) {
                int status = 0;
                if (!vfork()) become(i);
                wait(&status);
                return WEXITSTATUS(status);
            }
            int main(void) {
                for (int i = 0; i < 12; i++)
                    printf("%d\n", spawn(i)), step(i);
                for (int i = 0; i < 5000; i++)
                    step(i);
            }""")
        for _ in self.same_as_native("a.c"):
            self.check_steps(5024)
            depths = collections.Counter(event["depth"] for event in self.trace("--function=step") if event["event"] == "call")
            self.assertEqual([depths[depth] for depth in sorted(depths)], [5012, 12])

    def test_a_programs_own_sigprof(self):
        self.write("a.c", STEP + r"""
            static volatile int ticks, foreign;
            static void tick(int number, siginfo_t *info, void *context) {
                foreign += info->si_code != SI_KERNEL;
                if (ticks < 20) step(ticks++);
            }
            int main(int argc, char **argv) {
                struct sigaction old;
                struct itimerval timer;
                sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = tick, .sa_flags = SA_SIGINFO}, &old);
                setitimer(ITIMER_PROF, &(struct itimerval){{0, 2000}, {0, 2000}}, &timer);
                while (ticks < 20)
                    for (int i = 0; i < 10000; i++) __asm__ volatile("");
                printf("%d %d %ld\n", foreign, old.sa_handler == SIG_DFL, timer.it_value.tv_sec + timer.it_value.tv_usec);
                fflush(stdout);
                if (argc > 1)
                    for (signal(SIGPROF, SIG_DFL);;) __asm__ volatile("");
                setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
            }""")
        for collect in ("--collect=calls", "--collect=calls,samples"):
            for output in self.same_as_native("a.c", collect=[collect]):
                self.assertEqual((output, self.functions("calls")["step"]["calls"]), ("0 1 0\n", 20))
        self.assertIn("main", [sample["frames"][0]["function"] for sample in self.view("backtrace")["samples"]])
        self.run_quietly(*EVERYTHING, "a.c", "--", "unhandled", status=128 + signal.SIGPROF)
        self.assertEqual((self.view("backtrace")["signal"], self.functions("calls")["step"]["calls"]), ("SIGPROF", 20))


class JitFeatures(InAJit, Features):
    test_openmp = None  # the host does not load its runtime


class LinkedFeatures(FeatureTest):
    @only_on("x86_64")
    def test_ifuncs_and_target_clones(self):
        self.write("a.c", IFUNCS)
        for linking in ([], ["-Wl,-z,now"], ["-no-pie"]):
            for _ in self.same_as_native("a.c", *linking):
                self.check_steps(300)
                calls = self.functions("calls")
                self.assertEqual((calls["chosen"]["calls"], calls["other"]["calls"]), (200, 0))
                self.assertEqual(sum(f["calls"] for name, f in calls.items() if name.startswith("cloned.") and f["recorded"]
                                     and "resolver" not in name and "ifunc" not in name), 100)
                self.assertIn("ifunc", self.notes())
        self.assertIsNone(self.functions("stack")["main"]["worst_bytes"])

    def test_sanitizers_under_run(self):
        self.write("a.c", STEP + "int main(int n, char **v) { char b[9]; return snprintf(b, 9, \"%d\", n * n) - step(1); }")
        for name in ("address", "undefined", "safe-stack"):
            with self.subTest(name):
                self.run_quietly(f"-fsanitize={name}", "a.c")
                self.assertEqual(self.functions("calls")["step"]["calls"], 1)
        self.execute(CLANG, "-fsanitize=address", "-S", "-emit-llvm", "a.c")
        self.assertIn("-fsanitize=", self.run_quietly("a.ll", status=125).stderr)
        self.run_quietly("-fsanitize=address", "a.ll")

    def test_openmp_in_ir_needs_the_option(self):
        self.write("a.c", STEP + "int main(void) {\n#pragma omp parallel num_threads(2)\nstep(1);\n}")
        self.execute(CLANG, "-fopenmp", "-S", "-emit-llvm", "a.c")
        self.assertIn("-fopenmp", self.run_quietly("a.ll", status=125).stderr)
        self.run_quietly("-fopenmp", "a.ll")
        self.assertEqual(self.functions("calls")["step"]["calls"], 2)


class BuiltFeatures(InABuild, FeatureTest):
    def test_strip(self):
        self.write("a.c", STEP + 'int main(void) { for (int i = 0; i < 77; i++) step(i); puts("done"); }')
        for _ in self.same_as_native("a.c", "-s"):
            self.assertEqual((self.functions("calls")["step"]["calls"], "is stripped" in self.notes()), (77, True))
        self.run_quietly(*EVERYTHING, "a.c")

        def frames(program):
            return {name: f["frame_bytes"] for name, f in self.functions("stack", program).items() if not f["prebuilt"]}

        for tool in (["strip"], ["strip", "--strip-debug"], ["strip", "--strip-unneeded"],
                     [LLVM_BIN / "llvm-strip", "--keep-section=.llscope"]):
            with self.subTest(tool):
                self.execute(*tool, "built", "-o", "bare")
                self.assertEqual(self.llscope("record", "-q", "./bare").stdout, "done\n")
                self.assertEqual(self.functions("calls")["step"]["calls"], 77)
                self.assertEqual(frames("bare"), frames("built"))

    def test_static_linking(self):
        self.write("a.c", IFUNCS)
        for linking in ("-static", "-static-pie"):
            with self.subTest(linking):
                # conda-forge's clang gives every program a run path, with which a static PIE cannot start.
                if self.execute(self.build_natively("-w", "a.c", linking), status=None).returncode < 0:
                    self.skipTest(f"what this clang links with {linking} crashes by itself")
                for _ in self.same_as_native("a.c", linking):
                    self.assertIn("statically linked", self.llscope("record", "./built").stderr)
                self.llscope("record", "sh", "-c", "./built; true")
                self.assertIn("dynamically linked", self.notes())
                self.assertEqual(self.functions("stack", "built")["step"]["worst_bytes"], 8)
        self.write("b.cpp", STEP + 'int main() { for (int i = 0; i < 9; i++) try { throw step(i); } catch (long) {} }')
        for _ in self.same_as_native("b.cpp", "-static-libstdc++", "-static-libgcc"):
            self.check_steps(9)

    def test_a_sanitizer_still_finds_faults(self):
        self.write("a.c", STEP + "int main(int n, char **v) { step(1); return ((volatile char *)malloc(8))[n + 7]; }")
        self.assertIn("heap-buffer-overflow", self.run_quietly(*EVERYTHING, "-fsanitize=address", "a.c", status=1).stderr)
        self.assertEqual(self.functions("calls")["step"]["calls"], 1)
        sources = [[f"-fsanitize={name}", "a.c"] for name in ("address", "safe-stack", "dataflow")]
        for inputs in (["llscope.db"], ["built"], *sources):
            self.assertIn("not those that ship", " ".join(self.llscope("stack", *inputs).stdout.split()))


@needs("ccache")
class Ccache(CommandTest):
    def build(self, *compiler):
        """Returns whether the object came from the cache."""
        (self.folder / "a.o").unlink(missing_ok=True)
        self.execute("ccache", *compiler, "-O2", "-c", "a.c", env={
            "CCACHE_DIR": str(self.folder / "cache"), "CCACHE_STATSLOG": str(self.folder / "log")})
        self.llscope("cc", "a.o", "-o", "built")
        self.llscope("record", "-q", "./built")
        return "cache_hit" in (self.folder / "log").read_text().split("#")[-1]

    def test_cached_objects_record_what_their_options_say(self):
        self.write("a.c", STEP + "int main(void) { for (int i = 0; i < 77; i++) step(i); }")
        for hit in (False, True):
            self.assertEqual(self.build(LLSCOPE, "cc"), hit)
            self.assertEqual((self.functions("calls")["step"]["calls"], self.view("memory")["writes"]), (77, None))
            self.assertEqual(self.functions("stack")["step"]["frame_bytes"], 8)
            self.assertEqual(self.build(LLSCOPE.with_name("llscope-cc"), "--collect=calls,memory"), hit)
            self.assertEqual((self.functions("calls")["step"]["calls"], self.view("memory")["writes"]), (77, 77))
        self.assertFalse(self.build(LLSCOPE, "cc", "--collect=memory", "--skip=step"))
        self.assertEqual(self.view("memory")["writes"], 0)
