"""What is known of each allocation, in programs where it is known by design."""

import itertools
import sqlite3

from support import INLINE_FORK, LEVELS, ROOT, CommandTest, not_emulated


class Objects(CommandTest):
    def objects(self, source, *markers, keys):
        found = {o["line"]: o for o in self.view("memory")["objects"] if o["kind"] in ("heap", "mmap", "pool")}
        return [tuple(found[self.line_of(source, marker)][key] for key in keys) for marker in markers]

    def test_pools(self):
        source = self.write("a.c", """
            #include <llscope/annotate.h>
            #include <stdlib.h>
            static char *arena, *next;
            __attribute__((noinline)) static volatile char *take(int size) {
                char *block = next;
                next += size;
                LLSCOPE_POOL_ALLOCATED(block, size); // inside
                return block;
            }
            int main(void) {
                arena = malloc(1 << 16); // arena
                for (int round = 0; round < 3; round++) {
                    next = arena;
                    for (int i = 0; i < 10; i++) {
                        volatile char *small = take(5); // small
                        volatile char *large = take(300); // large
                        small[4] = large[299] = 1;
                        if (i < 4) (void)large[7];
                        LLSCOPE_POOL_FREED((char *)small);
                        small[0] = 2;
                    }
                }
                free(arena);
            }""")
        self.execute(self.build_natively(source, "-I", ROOT / "include"))
        keys = ("kind", "allocations", "bytes", "bytes_written", "bytes_read", "peak_bytes", "unfreed_bytes",
                "unread_allocations")
        for level in LEVELS:
            self.run_quietly(level, "--keep-wrappers", source)
            self.assertEqual(self.objects(source, "// inside", keys=keys), [("pool", 60, 9150, 60, 12, 3005, 0, 48)])
            for options in ([], ["--collect=memory", "--allocator", "take"]):
                self.run_quietly(level, *options, source)
                self.assertEqual(self.objects(source, "// small", "// large", "// arena", keys=keys), [
                    ("pool", 30, 150, 30, 0, 5, 0, 30), ("pool", 30, 9000, 30, 12, 3000, 0, 18),
                    ("heap", 1, 65536, 30, 0, 65536, 0, 0)])

    def test_named_allocators_are_seen_through(self):
        source = self.write("a.cpp", """
            #include <cstdlib>
            void *volatile kept;
            __attribute__((noinline)) static void *attempt(size_t size) { return malloc(size); }
            extern "C" __attribute__((noinline)) void *xmalloc(size_t size) { return attempt(size); }
            namespace memory { template <class T> inline T *make() { return (T *)calloc(1, sizeof(T)); } }
            __attribute__((noinline)) void *last() { return xmalloc(30); } // tail
            int main() {
                kept = xmalloc(10); // first
                kept = memory::make<double>(); // inlined
                kept = last();
                kept = attempt(40);
            }""")
        for level, only_named in itertools.product(LEVELS, ("--collect=memory", "--keep-wrappers")):
            self.run_quietly(level, only_named, "--allocator=xmalloc", "--allocator", "memory::make", "--allocator=typo", source)
            self.assertEqual(self.objects(source, "// first", "// inlined", "// tail", "*attempt", keys=["bytes"]),
                             [(10,), (8,), (30,), (40,)])
            self.assertEqual(self.view("memory")["notes"], ["The allocator 'typo' is not a function of the program."])

    @not_emulated("cannot map so much")
    def test_what_was_never_read(self):
        source = self.write("a.c", """
            #include <stdlib.h>
            #include <string.h>
            #include <sys/mman.h>
            #include <unistd.h>
            char *volatile block, copy[64];
            volatile char sum;
            int main(void) {
                for (int i = 0; i < 12; i++) {
                    block = malloc(100); // some
                    block[i] = 1;
                    if (i % 3 == 0) sum += block[99];
                    if (i == 1) memcpy(copy, block + 20, 64);
                    if (i % 2) free(block);
                }
                block = malloc(10); // moved
                block = realloc(block, 20 << 20); // large
                copy[1] = block[15 << 20];
                for (int i = 0; i < 3; i++) {
                    block = mmap(0, 1L << 36, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); // huge
                    if (i) block[1L << 35] = 1; else copy[2] = block[1L << 35];
                    if (i < 2) munmap(block, 1L << 36);
                }
            }""")
        for level in LEVELS:
            self.run_quietly(level, source)
            self.assertEqual(self.objects(source, "// some", "// moved", "// large", "// huge",
                                          keys=["unread_allocations", "unread_bytes", "unfreed_allocations"]),
                             [(7, 700, 6), (0, 0, 0), (0, 0, 1), (2, 2 << 36, 1)])

    def test_every_form_of_new_and_delete(self):
        source = self.write("a.cpp", """
            #include <new>
            struct alignas(128) Wide { char bytes[128]; };
            template <class T> T *keep(T *made) { T *volatile kept = made; return kept; }
            int main() {
                delete keep(new int); // one
                delete[] keep(new int[5]); // two
                delete keep(new (std::nothrow) long); // three
                delete[] keep(new (std::nothrow) long[3]); // four
                delete keep(new Wide); // five
                delete[] keep(new Wide[2]); // six
                delete keep(new (std::nothrow) Wide); // seven
                operator delete(keep(operator new(7)), std::nothrow); // eight
            }""")
        for level in LEVELS:
            self.run_quietly(level, "-std=c++17", source)
            self.assertEqual(self.objects(source, *"one two three four five six seven eight".split(),
                                          keys=["bytes", "unfreed_bytes"]),
                             [(size, 0) for size in (4, 20, 8, 24, 128, 256, 128, 7)])

    def test_what_libraries_keep_is_no_leak_of_the_calling_line(self):
        source = self.write("a.cpp", """
            #include <clocale>
            #include <cstdio>
            #include <cstring>
            #include <ctime>
            #include <dlfcn.h>
            #include <pthread.h>
            void *volatile kept;
            int main() {
                try { throw 1; } catch (int) {} // thrown
                puts("text");
                setlocale(LC_ALL, "C.UTF-8");
                time_t now = 0;
                kept = localtime(&now);
                kept = strerror(12345);
                kept = dlopen("libresolv.so.2", RTLD_NOW);
                pthread_t thread;
                pthread_create(&thread, 0, [](void *) -> void * { pthread_exit(0); }, 0);
                pthread_join(thread, 0);
                kept = fopen("a.cpp", "r"); // opened
                fgetc((FILE *)kept);
            }""")
        for level in LEVELS:
            self.run_quietly(level, source)
            self.assertEqual(sorted((o["line"], o["allocations"], o["unfreed_allocations"])
                                    for o in self.view("memory")["objects"] if o["kind"] == "heap" and o["line"]),
                             [(self.line_of(source, "// thrown"), 1, 0), (self.line_of(source, "// opened"), 1, 1)])

    def test_a_mapping_in_pieces_is_one_allocation(self):
        source = self.write("a.c", """
            #include <sys/mman.h>
            #define MAP() mmap(0, 9 * 4096 - 6, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
            static void cut(volatile char *start, int first) {
                for (int i = first; i < 9; i += 2) munmap((char *)start + i * 4096, 4096);
            }
            int main(void) {
                volatile char *left = MAP(); // left
                volatile char *read = MAP(); // read
                volatile char *gone = MAP(); // gone
                (void)read[3 * 4096];
                cut(left, 1), cut(read, 1), cut(gone, 1), cut(gone, 0);
            }""")
        self.run_quietly(source)
        size, rest = 9 * 4096 - 6, 5 * 4096 - 6
        keys = ["allocations", "peak_bytes", "unfreed_allocations", "unfreed_bytes", "unread_allocations", "unread_bytes"]
        self.assertEqual(self.objects(source, "// left", "// read", "// gone", keys=keys),
                         [(1, size, 1, rest, 1, size), (1, size, 1, rest, 0, 0), (1, size, 0, 0, 1, size)])

    def test_every_byte_that_may_be_used_has_its_object(self):
        source = self.write("a.c", """
            #define _GNU_SOURCE
            #include <malloc.h>
            #include <stdlib.h>
            #include <sys/mman.h>
            #include <sys/shm.h>
            #include <unistd.h>
            static char *use(void *start, long offset) { ((volatile char *)start)[offset] = 1; return start; }
            int main(void) {
                char *block = malloc(1); // slack
                free(use(block, malloc_usable_size(block) - 1));
                block = malloc(1 << 22); // large
                free(use(block, malloc_usable_size(block) - 1));
                free(use(reallocarray(0, 10, 11), 109)); // array
                free(use(pvalloc(10), 4095)); // pages
                block = mmap(0, 10, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // rounded
                munmap(use(block, 4095), 1);
                block = mmap(0, 8192, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // stays
                use(mremap(block, 8192, 8192, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0), 1); // moved
                use(block, 64);
                int id = shmget(IPC_PRIVATE, 5000, 0600);
                block = shmat(id, 0, 0); // shared
                shmctl(id, IPC_RMID, 0);
                shmdt(use(block, 8191));
                block = use(sbrk(100), 99); // first
                use(sbrk(50), 0); // second
                use(block, 0);
                brk(block + 100);
            }""")
        for level in LEVELS:
            self.run_quietly(level, source)
            markers = ["// " + word for word in "slack large array pages rounded stays moved shared first second".split()]
            self.assertEqual(self.objects(source, *markers, keys=["bytes", "bytes_written", "unfreed_bytes"]), [
                (1, 1, 0), (1 << 22, 1, 0), (110, 1, 0), (4096, 1, 0), (10, 1, 0), (8192, 1, 8192), (8192, 1, 8192),
                (5000, 1, 0), (100, 2, 100), (50, 1, 0)])

    def test_a_child_has_the_objects_of_the_moment_of_its_fork(self):
        source = self.write("a.c", """
            #include <llscope/annotate.h>
            #include <stdlib.h>
            #include <sys/wait.h>
            #include <unistd.h>
            char arena[64];
            int main(void) {
                int ends[2];
                volatile char *block = malloc(16); // before
                volatile char *other = malloc(16); // kept
                LLSCOPE_POOL_ALLOCATED(arena, 8); // pool
                if (pipe(ends)) return 1;
                if (!fork()) {
                    close(ends[1]);
                    if (read(ends[0], arena, 1)) _exit(1);
                    block[0] = block[1] = *(volatile char *)arena = 1;
                    free((char *)other);
                    LLSCOPE_POOL_FREED(arena);
                    other = malloc(16); // child
                    other[0] = 1;
                    _exit(0);
                }
                free((char *)block);
                block = malloc(16); // after
                close(ends[1]);
                wait(0);
                block[0] = other[0] = *(volatile char *)arena = 1;
            }""")
        self.run_quietly(source)
        self.assertEqual(self.objects(source, "// before", "// kept", "// pool", "// child", "// after",
                                      keys=["allocations", "bytes_written", "unfreed_allocations", "unread_allocations"]),
                         [(1, 2, 0, 1), (1, 1, 1, 1), (1, 2, 1, 1), (1, 1, 1, 1), (1, 1, 1, 1)])

    @not_emulated("does not wipe a page at a fork")
    def test_a_child_whose_fork_was_not_seen_has_its_parents_objects(self):
        source = self.write("a.c", """
            #include <stdlib.h>
            #include <sys/syscall.h>
            #include <sys/wait.h>
            #include <unistd.h>
            int main(void) {
                volatile char *block = malloc(16); // block
                if (!INLINE_FORK) block[0] = block[1] = 1, _exit(0);
                wait(0);
            }""".replace("INLINE_FORK", INLINE_FORK))
        self.run_quietly(source)
        self.assertEqual(self.objects(source, "// block", keys=["allocations", "bytes_written"]), [(1, 2)])

    def test_threads_own_stacks_and_set_up_are_not_shared(self):
        self.run_quietly(self.write("a.c", """
            #include <pthread.h>
            _Alignas(64) volatile long apart[3][8], together[8];
            static void *work(void *index) {
                volatile long local[100];
                for (int i = 0; i < 100; i++) local[i] = apart[(long)index][0] = together[(long)index] = i;
                return 0;
            }
            int main(void) {
                apart[0][1] = apart[1][1] = 1;
                for (long i = 0; i < 3; i++) {
                    pthread_t thread;
                    pthread_create(&thread, 0, work, (void *)i);
                    pthread_join(thread, 0);
                }
            }"""))
        with sqlite3.connect(self.folder / "llscope.db") as db:
            self.assertEqual(db.execute("SELECT writes, contended_writes, overlapping FROM shared_lines").fetchall(),
                             [(300, 200, 0)])
            self.assertEqual(db.execute("SELECT thread, writes, mask FROM shared_writers ORDER BY 1").fetchall(),
                             [(1, 100, 0xff), (2, 100, 0xff00), (3, 100, 0xff0000)])

    def test_sampled_lines_estimate_the_exact_curve(self):
        self.write("a.c", """
            #include <stdlib.h>
            #include <string.h>
            int main(void) {
                volatile long *cells = calloc(1 << 20, 8), hot = 0;
                for (unsigned i = 0, seed = 1; i < 1500000; i++) {
                    seed = seed * 1103515245 + 12345;
                    hot += cells[(seed >> 8) % (1 << (12 + i % 9))]++;
                    if (i % 999 == 0) memset((long *)cells + i % 5000, 0, i % 4096);
                }
            }""")
        results = []
        for lines in (1, 10, 64):
            self.run_quietly("a.c", f"--sample-lines={lines}")
            results.append(self.view("memory"))
        exact = results[0]
        touches = exact["cold"] + sum(part["count"] for part in exact["reuse"])
        for result in results[1:]:
            for key in ("reads", "writes", "bytes_read", "bytes_written"):
                self.assertEqual(result[key], exact[key])
            self.assertEqual({s["id"]: s["count"] for s in result["sites"]}, {s["id"]: s["count"] for s in exact["sites"]})
            curve = {point["cache_bytes"]: point["count"] for point in result["misses"]}
            for true in exact["misses"][9:]:
                self.assertAlmostEqual(curve[true["cache_bytes"]] / touches, true["count"] / touches, delta=0.02)
