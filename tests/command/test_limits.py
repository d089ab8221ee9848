"""Large programs work within the limits of docs/limits.md. Past each, llscope does what that page says, and needs no
more than a fixed amount of memory and time for it."""

import contextlib
import json
import re
import resource
import sqlite3

from object_copies import NAME, copies_of, write_archive
from support import BUILD, CLANG, LLVM_BIN, CommandTest, InABuild, InAJit, long

MIB, GIB = 1 << 20, 1 << 30

EVERYTHING = ("--collect=calls,blocks,memory,samples", "--trace=calls,memory")

THREADS = r"""
    #include <pthread.h>
    #include <stdlib.h>
    static pthread_barrier_t all;
    static pthread_t threads[AT_ONCE];
    volatile int cells[AT_ONCE];
    __attribute__((noinline)) void step(long i) { cells[i] = 1; }
    static void *work(void *i) { step((long)i); pthread_barrier_wait(&all); step((long)i); return NULL; }
    int main(void) {
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 32768);
        pthread_barrier_init(&all, NULL, AT_ONCE);
        for (int round = 0; round < ROUNDS; round++) {
            for (long i = 0; i < AT_ONCE; i++)
                if (pthread_create(&threads[i], &small, work, (void *)i)) exit(1);
            for (long i = 0; i < AT_ONCE; i++) pthread_join(threads[i], NULL);
        }
    }"""

RECURSION = r"""
    volatile int cell;
    __attribute__((noinline)) void descend(int left) {
        if (left > 1) descend(left - 1);
        else for (int i = 0; i < TURNS; i++) *(volatile int *)BOTTOM = 1;
        cell = left;
    }
    int main(void) { descend(DEPTH); return 7; }"""

# The reads are at random places, so that their trace cannot be compressed.
NOISE = r"""
    volatile char noise[1 << 22];
    __attribute__((noinline)) void last(void) { noise[0] = 1; }
    int main(void) {
        unsigned long state = 1;
        for (long i = 0; i < READS; i++) {
            state = state * 6364136223846793005 + 1;
            (void)noise[state >> 42];
        }
        last();
    }"""

# Threads take all that they can of the shared memory, and then each new target needs a little more.
TARGETS = r"""
    #include <pthread.h>
    #include <semaphore.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <unistd.h>
    static sem_t started;
    static void *stay(void *unused) { sem_post(&started); pause(); return unused; }
    int main(void) {
        char *returns = mmap(NULL, 500000, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memset(returns, 0xc3, 500000);
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 32768);
        sem_init(&started, 0, 0);
        for (int i = 0; i < 200; i++)
            if (pthread_create(&(pthread_t){0}, &small, stay, NULL) || sem_wait(&started)) return 1;
        #pragma nounroll
        for (int i = 0; i < 500000; i++) ((void (*)(void))(returns + i))();
    }"""

# Each copy's constructor is recorded. The rest of it only takes up numbers.
COPIED = r"""
    extern int started;
    __attribute__((constructor)) static void %s(void) { started++; }
    __attribute__((section(".text.bulk"))) void bulk(void (*pointer)(void), int *cell) { %s }"""
COPIES_MAIN = r"""
    #include <stdio.h>
    int started;
    int main(void) { printf("%d\n", started); return 7; }"""


class Capped(CommandTest):
    """The cap on data covers each process's heap and stacks, but not the shared memory, which shows in the resident size."""

    MOST_MEMORY = 3 * GIB
    MOST_SECONDS = 60

    def execute(self, *command, limits=None, **options):
        def set_limits():
            caps = {resource.RLIMIT_DATA: self.MOST_MEMORY, resource.RLIMIT_CPU: self.MOST_SECONDS, **(limits or {})}
            for kind, size in caps.items():
                resource.setrlimit(kind, (size, resource.getrlimit(kind)[1]))

        result = super().execute("timeout", "--signal=KILL", 5 * self.MOST_SECONDS, *command, preexec_fn=set_limits, **options)
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, self.MOST_MEMORY)
        return result

    def query(self, text):
        with contextlib.closing(sqlite3.connect(self.folder / "llscope.db")) as profile:
            return [value for (value,) in profile.execute(text)]

    def notes(self):
        return " ".join(self.query("SELECT text FROM notes"))


class Limits(Capped):
    def bytes_written(self, name):
        (found,) = [o for o in self.view("memory")["objects"] if o["name"] == name]
        return found["bytes_written"]

    def trace(self, *options):
        return [json.loads(line) for line in self.llscope("trace", "--json", *options).stdout.splitlines()]

    def check_threads(self, at_once, rounds):
        count = at_once * rounds
        self.run_quietly(*EVERYTHING, self.write("a.c", THREADS), f"-DAT_ONCE={at_once}", f"-DROUNDS={rounds}")
        self.assertEqual(self.functions("calls")["step"]["calls"], 2 * count)
        self.assertEqual(self.bytes_written("cells"), 8 * count)
        self.assertEqual(sum(thread["peak_bytes"] > 0 for thread in self.view("stack")["threads"]), 1 + count)
        self.assertEqual([event["event"] for event in self.trace(f"--thread={count}", "--function=step")],
                         2 * ["call", "write", "return"])

    def test_a_thousand_threads(self):
        self.check_threads(1000, 1)

    def test_ten_thousand_short_lived_threads(self):
        self.check_threads(4, 2500)

    def test_too_many_threads_are_counted(self):
        self.run_quietly("--collect=calls", self.write("a.c", THREADS), "-DAT_ONCE=4200", "-DROUNDS=1")
        self.assertEqual(self.functions("calls")["step"]["calls"], 2 * 4095)
        self.assertIn("105 threads were not recorded", " ".join(self.view("calls")["notes"]))

    def descend(self, depth, bottom, *options, turns=1, stack=512 * MIB, status):
        self.run_quietly(*options, self.write("a.c", RECURSION), f"-DDEPTH={depth}", f"-DBOTTOM={bottom}", f"-DTURNS={turns}",
                         status=status, limits={resource.RLIMIT_STACK: stack})

    def test_recursion_a_million_deep(self):
        self.descend(1000000, "&cell", *EVERYTHING, status=7)
        self.assertEqual(self.functions("calls")["descend"]["calls"], 1000000)
        self.assertEqual(self.bytes_written("cell"), 4 * 1000001)
        self.assertGreaterEqual(self.view("stack")["peak_bytes"], 16 * 1000000)
        self.assertEqual([event["depth"] for event in self.trace("--object=cell", "--top=2")], [1000001, 1000001])

    def test_recursion_past_the_stack(self):
        self.descend(1 << 30, "&cell", *EVERYTHING, stack=4 * MIB, status=139)
        crash = self.view("backtrace")
        self.assertEqual((crash["frames"][0]["function"], crash["frames"][-1]["function"]), ("descend", "main"))
        self.assertIn(self.view("stack")["peak_bytes"], range(4 * MIB - 256 * 1024, 4 * MIB + 1))
        self.assertGreater(self.functions("calls")["descend"]["calls"], 4 * MIB // 256)

    def test_a_long_crash_trace_keeps_both_ends(self):
        for depth, gaps in ((500, 0), (513, 1), (1000000, 1)):
            self.descend(depth, 8, "--collect=none", status=139)
            frames = self.view("backtrace")["frames"]
            self.assertEqual((frames[0]["line"], frames[-1]["function"]), (self.line_of("a.c", "BOTTOM"), "main"))
            left_out = [int(re.match(r"(\d+) frames are left out", f["note"])[1]) for f in frames if f["kind"] == "gap"]
            kept = sum(frame["function"] == "descend" for frame in frames)
            self.assertEqual((len(left_out), kept + sum(left_out)), (gaps, depth))
            self.assertIn(kept, range(500, 512))

    def test_a_long_sample_keeps_both_ends(self):
        self.descend(5000, "&cell", "--collect=samples", turns=500000000, status=7)
        stacks = [line.rsplit(" ", 1) for line in self.llscope("export", "--format=folded").stdout.splitlines()]
        frames = max(stacks, key=lambda stack: int(stack[1]))[0].split(";")
        self.assertEqual(frames, ["main", *255 * ["descend"], "…", *256 * ["descend"]])

    def check_trace_limit(self, limit, reads, *options):
        self.run_quietly("--collect=calls,memory", "--trace=calls,memory", *options, self.write("a.c", NOISE), f"-DREADS={reads}")
        self.assertIn(f"The trace ends early, at its limit of {limit} bytes", self.notes())
        self.assertIn((self.folder / "llscope.db").stat().st_size, range(limit * 3 // 4, limit + limit // 16 + MIB))
        self.assertEqual(self.view("memory")["reads"], reads)
        self.assertEqual(self.functions("calls")["last"]["calls"], 1)

    def test_a_trace_stops_at_its_limit(self):
        self.check_trace_limit(2 * MIB, 2000000, "--trace-limit=2M")
        self.assertEqual(self.trace("--function=last"), [])

    @long
    def test_a_trace_stops_at_the_default_limit(self):
        self.check_trace_limit(256 * MIB, 100000000)

    def test_threads_past_the_shared_memory_are_counted(self):
        self.run_quietly("--collect=calls,memory", self.write("a.c", THREADS), "-DAT_ONCE=200", "-DROUNDS=1",
                         limits={resource.RLIMIT_AS: 2 * GIB})
        lost = int(re.search(r"(\d+) threads were not recorded", self.notes())[1])
        self.assertIn(200 - lost, range(1, 2 * GIB // (26 * MIB)))
        self.assertEqual(self.functions("calls")["step"]["calls"], 2 * (200 - lost))
        self.assertEqual(self.bytes_written("cells"), 8 * (200 - lost))

    @long
    def test_call_targets_past_the_shared_memory_are_counted(self):
        self.run_quietly("--collect=calls", self.write("a.c", TARGETS), limits={resource.RLIMIT_AS: 2 * GIB})
        lost = int(re.search(r"(\d+) indirect calls were dropped for lack of room", self.notes())[1])
        (site,) = self.view("calls")["indirect_sites"]
        self.assertEqual(lost + sum(target["count"] for target in site["observed"]), 500000)


@long
class BuiltLimits(InABuild, Limits):
    pass


class TooMuchCode(Capped):
    def check(self, collect, bulk, count, cause):
        """The last of `count` objects is just too many."""
        self.write("copy.c", COPIED % (NAME.decode(), bulk))
        # Without pass times, which would be nearly all of a small object.
        (plugin,) = (BUILD / "lib/llscope").glob("llscope-plugin-*.so")
        self.execute(CLANG, f"-fpass-plugin={plugin}", "-c", "copy.c", env={"LLSCOPE_PLUGIN_REQUEST": f"{collect}Bf"})
        self.execute(LLVM_BIN / "ld.lld", "-r", "--gc-sections", "copy.o", "-o", "small.o")
        write_archive(self.folder / "copies.a", copies_of((self.folder / "small.o").read_bytes(), count))
        self.execute(LLVM_BIN / "ld.lld", "-r", "--whole-archive", "copies.a", "-o", "copies.o")
        self.write("main.c", COPIES_MAIN)

        refused = self.run_quietly("main.c", "copies.o", status=125)
        self.assertIn(cause, refused.stderr)
        self.assertEqual(refused.stdout, "")

        self.llscope("cc", "-fuse-ld=lld", "main.c", "copies.o", "-o", "large")
        self.assertEqual(self.llscope("record", "-q", "./large", status=7).stdout, f"{count}\n")
        calls = self.view("calls")
        self.assertRegex(" ".join(calls["notes"]), f"/large is not wholly recorded: [^.]*{cause}")
        self.assertEqual({f["name"]: f["calls"] for f in calls["functions"] if f["name"].startswith("copy_")},
                         {f"copy_{number:05}": 1 for number in range(count - 1)})

    def test_counters(self):
        self.check("c", "pointer();" * 4000, 2097152 // (6 * 4000) + 1, "over 2097152 counters")

    @long
    def test_runs_of_accesses(self):
        self.check("cm", '*cell = 0; __asm__("");' * 8000, 4194304 // 8000 + 1, "over 4194304 runs of accesses")

    @long
    def test_objects(self):
        self.check("c", "", 65536, "over 65536 objects")


class TooMuchCodeInAJit(InAJit, Capped):
    def test_counters(self):
        body = "call void %p()\n" * 1000
        functions = "".join(f"define void @f{i}(ptr %p) {{\n{body}ret void\n}}\n" for i in range(350))
        self.write("a.ll", functions + "define i32 @main() {\nret i32 0\n}\n")
        self.assertIn("the program needs over 2097152 counters", self.run_quietly("-O0", "a.ll", status=125).stderr)
