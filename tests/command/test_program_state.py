"""A program's signals, stacks, descriptors, locked memory and function addresses are its own."""

import ctypes
import os
import resource
import signal

from support import BUILD, CLANG, LLSCOPE, CommandTest, InAJit

EVERYTHING = ("--collect=calls,blocks,memory,samples", "--trace=calls")

PRELUDE = r"""
    #define _GNU_SOURCE 1
    #include <errno.h>
    #include <fcntl.h>
    #include <pthread.h>
    #include <setjmp.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <time.h>
    #include <unistd.h>
    #define KEEP __attribute__((noinline))
    static volatile long cells[64];
    // Long enough for samples, and for a chunk of accesses to fill.
    KEEP static void burn(void) {
        struct timespec start, now;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
        do {
            for (int i = 0; i < 30000; i++) cells[i & 63] = i;
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 25000000);
    }
    static unsigned long kernels_mask(void) {
        unsigned long mask;
        return syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, 8), mask;
    }
"""


class StateTest(CommandTest):
    def same_as_native(self, source, *build, status=0, **options):
        self.write("a.c", PRELUDE + source)
        native = self.execute(self.build_natively("-w", "a.c", *build), status=status, **options)
        self.assertTrue(native.stdout)
        ours = self.run_quietly("-w", *EVERYTHING, "a.c", *build, status=status if status >= 0 else 128 - status, **options)
        self.assertEqual(ours.stdout, native.stdout)
        return ours.stdout

    def sampled(self):
        return {frame["function"] for sample in self.view("backtrace")["samples"] for frame in sample["frames"]}


class Signals(StateTest):
    def test_every_name_for_an_action(self):
        self.same_as_native(r"""
            sighandler_t bsd_signal(int, sighandler_t), __sysv_signal(int, sighandler_t);
            int __sigaction(int, const struct sigaction *, struct sigaction *);
            static void one(int n) {}
            static void two(int n) { cells[1] = 0; }
            static const char *name(sighandler_t h) {
                return h == SIG_DFL ? "default" : h == SIG_IGN ? "ignored" : h == SIG_ERR ? "error" : h == SIG_HOLD ? "held"
                     : h == one ? "one" : h == two ? "two" : "FOREIGN";
            }
            static void show(int n) {
                struct sigaction now = {0};
                int failed = __sigaction(n, NULL, &now);
                printf("%d: %d %s %x %lx\n", n, failed, name(now.sa_handler), now.sa_flags, now.sa_mask.__val[0]);
            }
            int main(void) {
                sighandler_t (*setters[])(int, sighandler_t) = {signal, bsd_signal, ssignal, sysv_signal, __sysv_signal, sigset};
                for (int n = 0; n < 66; n++) {
                    show(n);
                    for (int i = 0; i < 6; i++) {
                        puts(name(setters[i](n, one))), show(n);
                        struct sigaction wanted = {.sa_handler = two, .sa_flags = SA_ONSTACK | SA_NODEFER};
                        sigaddset(&wanted.sa_mask, SIGUSR1);
                        sigaction(n, &wanted, NULL), show(n);
                        puts(name(setters[i](n, SIG_DFL))), show(n);
                    }
                }
                burn();
                fflush(stdout);
                *(volatile int *)8 = 1;
            }""", status=-signal.SIGSEGV)
        self.assertEqual(self.view("backtrace")["frames"][0]["function"], "main")
        self.assertIn("burn", self.sampled())

    def test_masks_and_waits(self):
        self.same_as_native(r"""
            static void *worker(void *unused) { burn(); printf("%lx\n", kernels_mask()); return NULL; }
            int main(void) {
                sigset_t all, pending;
                pthread_t thread;
                sigfillset(&all);
                sigprocmask(SIG_SETMASK, &all, NULL);
                raise(SIGSEGV);
                pthread_create(&thread, NULL, worker, NULL), pthread_join(thread, NULL);
                for (int n = SIGRTMIN; n <= SIGRTMAX; n++) raise(n);
                burn();
                sigpending(&pending);
                printf("%lx %lx\n", kernels_mask(), pending.__val[0]);
                for (int n; (n = sigtimedwait(&all, NULL, &(struct timespec){0})) > 0;) printf("%d ", n);
                syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(unsigned long){1UL << 32}, NULL, 8);
                burn();
                printf("%lx\n", kernels_mask());
            }""")
        self.assertIn("worker", self.sampled())

    def test_a_timer_that_calls_a_function_on_a_thread(self):
        self.same_as_native(r"""
            static _Atomic int ticks;
            KEEP static void counted(void) { cells[0] = 1; }
            static void tick(union sigval value) { if (ticks < 20) counted(), ticks++, timer_settime(*(timer_t *)value.sival_ptr, 0, &(struct itimerspec){{0}, {0, 1000000}}, NULL); }
            int main(void) {
                static timer_t timer;
                timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_value.sival_ptr = &timer, .sigev_notify = SIGEV_THREAD, .sigev_notify_function = tick}, &timer);
                timer_settime(timer, 0, &(struct itimerspec){{0}, {0, 1000000}}, NULL);
                while (ticks < 20) usleep(1000);
                puts("done");
            }""")  # noqa: E501
        self.assertEqual(self.functions("calls")["counted"]["calls"], 20)
        self.assertIn("threads of its own", " ".join(self.view("backtrace")["notes"]))

    def test_cancelling_threads(self):
        self.same_as_native(r"""
            static pthread_barrier_t started;
            static void clean(void *how) { printf("%s %lx\n", (char *)how, kernels_mask() & 0xffffff); }
            static void *worker(void *how) {
                pthread_cleanup_push(clean, how);
                pthread_barrier_wait(&started);
                if (*(char *)how == 's') for (pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);;) __asm__ volatile("");
                pause();
                pthread_cleanup_pop(0);
            }
            KEEP static void afterwards(void) { burn(), cells[0] = 0; }
            int main(void) {
                pthread_barrier_init(&started, NULL, 2);
                for (int i = 0; i < 4; i++) {
                    pthread_t thread;
                    void *result;
                    pthread_create(&thread, NULL, worker, i % 2 ? "spinning" : "waiting");
                    pthread_barrier_wait(&started), usleep(20000), pthread_cancel(thread), pthread_join(thread, &result);
                    printf("%d\n", result == PTHREAD_CANCELED);
                }
                afterwards();
            }""")
        self.assertIn("afterwards", self.sampled())

    def test_samples_never_touch_an_alternate_stack(self):
        self.same_as_native(r"""
            int main(void) {
                static char room[40000];
                for (int size = 2048; size <= 16384; size *= 2) {
                    memset(room, 7, sizeof room);
                    sigaltstack(&(stack_t){room + 20000, 0, size}, NULL);
                    burn();
                    int changed = 0;
                    for (int i = 0; i < sizeof room; i++) changed += ((volatile char *)room)[i] != 7;
                    printf("%d\n", changed);
                }
            }""")
        self.assertIn("burn", self.sampled())

    def test_handlers_run_where_the_program_says(self):
        output = self.same_as_native(r"""
            static char room[1 << 16];
            static char *near_main;
            static sigjmp_buf out;
            static void show(const char *when) {
                stack_t now;
                char *here = __builtin_frame_address(0);
                sigaltstack(NULL, &now);
                printf("%s: %d %zu %d, on %s\n", when, now.ss_sp == room, now.ss_size, now.ss_flags,
                       here > room && here < room + sizeof room ? "room"
                       : labs(near_main - here) < 1 << 20 ? "stack" : "FOREIGN");
            }
            static void inner(int number) { show("inner"); }
            static void outer(int number, siginfo_t *info, void *context) {
                show("outer");
                printf("%d %d %lx\n", info->si_signo, info->si_value.sival_int, kernels_mask());
                burn(), raise(SIGUSR2);
                stack_t now;
                sigaltstack(NULL, &now);
                if (now.ss_flags & SS_ONSTACK) printf("%d\n", sigaltstack(&(stack_t){room, 0, 9000}, NULL) ? errno : 0);
                sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGHUP);
                __asm__ volatile("pxor %%xmm9, %%xmm9" ::: "xmm9");
            }
            static void overflowed(int number) { show("overflow"), siglongjmp(out, 1); }
            KEEP static int dive(volatile char *above) { volatile char pad[4000]; pad[0] = *above; return dive(pad) + pad[0]; }
            static void provoke(void) {
                double kept;
                siginfo_t info = {.si_code = SI_QUEUE, .si_value.sival_int = 77};
                long number = SYS_rt_sigqueueinfo;
                __asm__ volatile("movq %2, %%xmm9; syscall; movq %%xmm9, %0" : "=r"(kept), "+a"(number)
                                 : "r"(1.5), "D"(getpid()), "S"(SIGUSR1), "d"(&info) : "rcx", "r11", "xmm9", "memory");
                printf("%g %lx\n", kept, kernels_mask()), show("after");
            }
            int main(void) {
                near_main = __builtin_frame_address(0);
                sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = outer, .sa_flags = SA_ONSTACK | SA_SIGINFO}, NULL);
                sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner, .sa_flags = SA_ONSTACK}, NULL);
                sigaction(SIGSEGV, &(struct sigaction){.sa_handler = overflowed, .sa_flags = SA_ONSTACK}, NULL);
                provoke();
                printf("%d\n", sigaltstack(&(stack_t){room, 0, 100}, NULL) ? errno : 0);
                printf("%d\n", sigaltstack(&(stack_t){room, 64, sizeof room}, NULL) ? errno : 0);
                sigaltstack(&(stack_t){room, 0, sizeof room}, NULL), provoke();
                if (!sigsetjmp(out, 1)) dive("");
                sigaltstack(&(stack_t){room, 1 << 31, sizeof room}, NULL), provoke();
                syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL), provoke();
                fflush(stdout);
                dive("");
            }""", status=-signal.SIGSEGV)
        self.assertIn("overflow: 1 65536 1, on room", output)
        self.assertIn("outer", self.sampled())
        self.assertIn("dive", [frame["function"] for frame in self.view("backtrace")["frames"]])


class Memory(StateTest):
    def test_a_stack_that_the_program_supplies(self):
        self.same_as_native(r"""
            static void *worker(void *unused) { burn(); return NULL; }
            int main(void) {
                char *room = mmap(NULL, 1 << 18, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                memset(room, 7, 1 << 18), mprotect(room, 4096, PROT_NONE);
                pthread_attr_t attributes;
                pthread_t thread;
                pthread_attr_init(&attributes), pthread_attr_setstack(&attributes, room, 1 << 18);
                pthread_create(&thread, &attributes, worker, NULL), pthread_join(thread, NULL);
                int changed = 0;
                for (int i = 4096; i < 240 << 10; i++) changed += room[i] != 7;
                printf("%d\n", changed);
            }""")
        self.assertIn("no measured peak", " ".join(self.view("stack")["notes"]))

    def test_guard_pages_inside_a_threads_stack(self):
        self.same_as_native(r"""
            static void *worker(void *access) {
                char *guard = (char *)((long)__builtin_frame_address(0) & -4096) - 65536;
                printf("%d\n", mprotect(guard, 8192, (long)access));
                return NULL;
            }
            int main(void) {
                // Each thread has the stack of the one before.
                for (long i = 0; i < 4; i++) {
                    pthread_t thread;
                    pthread_create(&thread, NULL, worker, (void *)(i % 2 ? PROT_READ : 0L)), pthread_join(thread, NULL);
                }
            }""")
        peaks = [thread["peak_bytes"] for thread in self.view("stack")["threads"][1:]]
        self.assertEqual([0 < peak < 30000 for peak in peaks], [True] * 4, peaks)

    def test_a_librarys_pointer_to_malloc_is_malloc(self):
        self.execute(CLANG, "-O2", "-shared", "-fPIC", "-o", "libheld.so", self.write("held.c", """
            #include <stdlib.h>
            void *(*take)(size_t) = malloc;
            void (*give)(void *) = free;
            int is_usual(void *(*theirs)(size_t)) { return take == malloc && take == theirs && give == free; }
            void drop(void *block) { give(block); }"""))
        output = self.same_as_native(r"""
            int is_usual(void *(*)(size_t));
            void drop(void *);
            int main(void) { drop(malloc(5000)); printf("%d\n", is_usual(malloc)); }""", self.folder / "libheld.so")
        self.assertEqual(output, "1\n")
        self.assertEqual([o["unfreed_bytes"] for o in self.view("memory")["objects"] if o["bytes"] == 5000], [0])


class SignalsInAJit(InAJit, Signals):
    pass


class MemoryInAJit(InAJit, Memory):
    pass


class Process(StateTest):
    def test_a_peak_whatever_is_written(self):
        self.write("a.c", "int main(void) { volatile char b[SIZE]; for (int i = 0; i < SIZE; i++) b[i] = FILL; }")
        for fill, size, slack in ((0xa5, 100000, 0), (0x9b, 100000, 1), (0, 100000, 0), (0, 3000000, 4096)):
            self.run_quietly("--collect=none", f"-DFILL={fill}", f"-DSIZE={size}", "a.c")
            self.assertAlmostEqual(self.view("stack")["threads"][0]["peak_bytes"], size + 16, delta=slack)

    def test_locking_all_memory(self):
        def as_a_user():
            drop_capability, lock_memory = 24, 14
            ctypes.CDLL(None).prctl(drop_capability, lock_memory, 0, 0, 0)
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (limit, limit))

        limit = min(8 << 20, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] % (1 << 64))
        self.same_as_native(r"""
            static char before[1 << 20];
            static int is_locked(char *page) { return madvise((void *)((long)page & -4096), 4096, MADV_DONTNEED) && errno == EINVAL; }
            static char *fresh(size_t size) { return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
            int main(void) {
                int choices[] = {MCL_CURRENT | MCL_FUTURE, MCL_CURRENT, MCL_FUTURE, MCL_CURRENT | MCL_ONFAULT, 0, 64};
                for (int i = 0; i < 6; i++) {
                    int error = mlockall(choices[i]) ? errno : 0;
                    printf("%d %d %d\n", error, is_locked(before + 9000), is_locked(fresh(4096)));
                    burn(), munlockall();
                }
                fresh(100 << 20);
                int error = mlockall(MCL_CURRENT) ? errno : 0;
                printf("%d %d\n", error, is_locked(before + 9000));
            }""", preexec_fn=as_a_user)  # noqa: E501

    def test_closed_standard_streams(self):
        self.write("a.c", PRELUDE + r"""
            static void *worker(void *unused) { burn(); return NULL; }
            int main(void) {
                int open_ones = 0;
                for (int i = 0; i < 100; i++) if (fcntl(i, F_GETFD) >= 0) open_ones |= i < 3 ? 1 << i : 8;
                pthread_t thread;
                pthread_create(&thread, NULL, worker, NULL), pthread_join(thread, NULL);
                for (int i = 0; i < 3; i++) write(i, "text that belongs in no profile", 31);
                return open_ones;
            }""")
        self.llscope("cc", "-w", "a.c", "-o", "built")
        for closed in range(8):
            for command in (["run", *EVERYTHING, "a.c"], ["record", "./built"]):
                with self.subTest(closed=closed, command=command[0]):
                    (self.folder / "llscope.db").unlink(missing_ok=True)
                    self.execute(LLSCOPE, *command, status=7 & ~closed,
                                 preexec_fn=lambda: [os.close(i) for i in range(3) if closed >> i & 1])
                    self.assertEqual(self.functions("calls")["burn"]["calls"], 1)
                    self.assertNotIn(b"Wrote llscope.db", (self.folder / "llscope.db").read_bytes())

    def test_a_host_with_closed_streams_keeps_its_profile(self):
        self.write("a.c", PRELUDE + """
            int main(void) {
                for (int i = 0; i < 100; i++) if (fcntl(i, F_GETFD) >= 0) abort();
                burn();
            }""")
        # It fails when it prints the summary, which is after saving.
        self.execute(BUILD / "tests" / "jit_run", "collect=15", "trace=1", "output=llscope.db", "-w", "a.c", "--",
                     status=125, preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual((self.functions("calls")["burn"]["calls"], self.view("backtrace")["signal"]), (1, None))
        self.assertIn("burn", self.llscope("trace", "--top=3").stdout)
