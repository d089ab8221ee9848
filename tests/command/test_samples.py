"""Stack samples, against programs that time themselves."""

import collections

from support import HOST_BUILD, LEVELS, CommandTest

PROGRAM = r"""
    #include <pthread.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/time.h>
    #include <sys/wait.h>
    #include <time.h>
    #include <unistd.h>
    #define KEEP __attribute__((noinline))
    static volatile long sink, ticks, own_signals;
    static long cpu_ms(void) {
        struct timespec now;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        return now.tv_sec * 1000 + now.tv_nsec / 1000000;
    }
    static inline __attribute__((always_inline)) void spin(long ms) {
        for (long end = cpu_ms() + ms; cpu_ms() < end;)
            for (int i = 0; i < 100000; i++) sink++;
    }
    KEEP static void short_job(void) { spin(100); }
    KEEP static void long_job(void) { spin(300); }
    KEEP static void forked_job(void) { spin(100); }
    KEEP static long deep_job(int n) { if (n) return deep_job(n - 1) + sink; spin(100); return 0; }
    static void *worker(void *unused) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, 0);
        long_job();
        return (void *)sink;
    }
    static void tick(int number) { number == SIGPROF ? ticks++ : own_signals++; }
    int main(void) {
        for (int number = 1; number <= LAST_SIGNAL; number++)
            signal(number, number == SIGPROF || number >= SIGRTMIN ? tick : SIG_DFL);
        setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, 0);
        for (int descriptor = 3; descriptor < 100; descriptor++) close(descriptor);
        pthread_t thread;
        pthread_create(&thread, 0, worker, 0);
        short_job();
        deep_job(2000);
        pthread_join(thread, 0);
        setitimer(ITIMER_PROF, &(struct itimerval){0}, 0);
        for (int number = SIGRTMIN; number <= LAST_SIGNAL; number++) raise(number);
        if (!fork()) forked_job(), _exit(0);
        wait(0);
        printf("%d %d %d\n", ticks > 0, own_signals == LAST_SIGNAL - SIGRTMIN + 1, usleep(100000));
    }"""


class Samples(CommandTest):
    def test_cpu_time_goes_to_its_stack(self):
        # An emulator keeps two signals for itself.
        self.write("a.c", PROGRAM.replace("LAST_SIGNAL", "(SIGRTMAX - 2)" if HOST_BUILD else "SIGRTMAX"))
        for level in LEVELS:
            self.assertEqual(self.run_quietly(level, "--collect=samples", "a.c").stdout, "1 1 0\n")
            milliseconds = collections.Counter()
            for sample in self.view("backtrace")["samples"]:
                names = [frame["function"] for frame in sample["frames"] if not frame["library"]]
                if "spin" in names:
                    at = names.index("spin")
                    self.assertEqual(next(f["kind"] for f in sample["frames"] if f["function"] == "spin"), "inlined")
                    self.assertEqual(names.count(None), names[at + 1] == "deep_job")
                    milliseconds[sample["thread"], names[at + 1], names[-1]] += sample["cpu_ns"] / 1e6
            expected = {(0, "short_job", "main"): 100, (0, "deep_job", "main"): 100, (1, "long_job", "worker"): 300,
                        (2, "forked_job", "main"): 100}
            self.assertEqual(set(milliseconds), set(expected))
            for key, value in expected.items():
                self.assertAlmostEqual(milliseconds[key], value, delta=value * 0.3)
        folded = [line.rsplit(" ", 1) for line in self.llscope("backtrace", "--folded").stdout.splitlines()]
        self.assertAlmostEqual(sum(int(weight) for stack, weight in folded
                                   if stack.startswith("worker_[j];long_job_[j];spin_[i]")) / 1000,
                               milliseconds[1, "long_job", "worker"], delta=1)
        self.assertRegex(self.llscope("backtrace").stdout, r"% +spin +a.c\n")

    def test_the_recorders_waiting_is_not_the_c_librarys_time(self):
        self.run_quietly("--collect=memory,samples", self.write("a.c", """
            volatile char cells[1 << 20];
            int main(void) { for (long i = 0; i < 60000000; i++) cells[i * 64 % sizeof cells]++; }"""))
        samples = self.view("backtrace")["samples"]
        self.assertGreater(sum(sample["count"] for sample in samples), 20)
        self.assertEqual({frame["function"] for sample in samples
                          if sample["frames"] and sample["frames"][-1]["function"] == "main"
                          for frame in sample["frames"]}, {"main"})

    def test_without_samples(self):
        self.run_quietly(self.write("a.c", "int main(void) { return 0; }"))
        self.assertIsNone(self.view("backtrace")["samples"])
        self.assertIn("--collect=samples", self.llscope("backtrace", "--folded", status=2).stderr)
        self.assertIn("needs samples", self.run_quietly("a.c", "--sample-rate=10", status=125).stderr)
