"""Accesses, objects and reuse, against a naive LRU stack and against counts known by design."""

import collections
import random

from support import HOST_BUILD, LEVELS, CommandTest


class Memory(CommandTest):
    def objects(self):
        return {o["name"] or o["line"]: o for o in self.view("memory")["objects"]}

    def test_reuse_equals_a_naive_lru_stack(self):
        generator = random.Random(5)
        accesses = [(generator.choice(["short", "long", "wide"]), generator.random() < 0.3,
                     generator.randrange(generator.choice([200, 3000, 60000])))
                    for _ in range(600)]
        statements = "\n".join(f"{'' if write else '(void)'}*(volatile {kind}_t *)(area + {offset})"
                               f"{f' = ({kind}_t){{0}}' if write else ''};"
                               for kind, write, offset in accesses)
        self.write("a.c", "#define LOOSE __attribute__((aligned(1)))\n"
                          "typedef short short_t LOOSE; typedef long long_t LOOSE;"
                          "typedef char wide_t __attribute__((vector_size(16))) LOOSE;\n"
                          "_Alignas(4096) char area[65536];\n"
                          f"int main(void) {{ for (int i = 0; i < 40; i++) {{\n{statements}\n}} }}")
        for line_bytes in (64, 8):
            stack, last = [], {}
            bins, pairs = collections.Counter(), collections.defaultdict(list)
            time = 0
            for site, (kind, _, offset) in list(enumerate(accesses, 5)) * 40:
                size = {"short": 2, "long": 8, "wide": 16}[kind]
                for line in range(offset // line_bytes, (offset + size - 1) // line_bytes + 1):
                    if line in last:
                        distance = stack.index(line)
                        bins[site, (1 << distance.bit_length()) - 1] += 1
                        pairs[last[line][0], site].append(time - last[line][1] - 1)
                        del stack[distance]
                    stack.insert(0, line)
                    last[line] = site, time
                    time += 1
            self.run_quietly("a.c", f"--line-bytes={line_bytes}")
            result = self.view("memory")
            lines = {s["id"]: s["line"] for s in result["sites"]}
            self.assertEqual(result["cold"], len(stack))
            self.assertEqual(result["writes"], 40 * sum(write for _, write, _ in accesses))
            self.assertEqual({(s["line"], b["max"]): b["count"] for s in result["sites"]
                              for b in s["reuse"] if b["count"]}, bins)
            self.assertEqual({(lines[p["from"]], lines[p["to"]]): (p["count"], round(p["mean_gap"], 6))
                              for p in result["next_use"]},
                             {key: (len(gaps), round(sum(gaps) / len(gaps), 6))
                              for key, gaps in pairs.items()})
            for point in result["misses"]:
                self.assertEqual(point["count"], len(stack) + sum(
                    count for (_, most), count in bins.items()
                    if most >= point["cache_bytes"] // line_bytes))

    def test_objects(self):
        source = self.write("a.c", r"""
            #include <stdlib.h>
            #include <string.h>
            #include <sys/mman.h>
            #define KEEP __attribute__((noinline))
            char table[13], next_to_it[3];
            const char *volatile text = "twelve bytes";
            KEEP void fill(volatile char *p, int n) { while (n--) p[n] = 1; }
            int main(void) {
                static char counter[5];
                char buffer[21];
                fill(table, 13), fill(next_to_it, 3), fill(counter, 5), fill(buffer, 21);
                for (int i = 0; i < 10; i++) {
                    char *block = malloc(100); // ten
                    fill(block, 40);
                    block = realloc(block, 5000); // grown
                    fill(block, 4001);
                    if (i) free(block);
                }
                fill(strdup(text), 12); // copied
                fill(mmap(0, MAPPED, 3, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0), 9); // mapped
            }""")
        mapped = 1 << (33 if HOST_BUILD else 36)  # an emulator keeps a table of all pages
        expected = {"table": ("global", 1, 13, 13), "next_to_it": ("global", 1, 3, 3),
                    "counter": ("global", 1, 5, 5), "buffer": ("stack", 1, 21, 21),
                    self.line_of(source, "// ten"): ("heap", 10, 1000, 400),
                    self.line_of(source, "// grown"): ("heap", 10, 50000, 40010),
                    self.line_of(source, "// copied"): ("heap", 1, 13, 13 + 12),
                    self.line_of(source, "// mapped"): ("mmap", 1, mapped, 9)}
        for level in LEVELS:
            self.run_quietly(level, f"-DMAPPED={mapped}L", source)
            objects = self.objects()
            self.assertEqual({key: tuple(objects[key][field] for field in
                                         ("kind", "allocations", "bytes", "bytes_written"))
                              for key in expected}, expected)
            grown = objects[self.line_of(source, "// grown")]
            self.assertEqual((grown["peak_bytes"], grown["unfreed_bytes"]), (10000, 5000))

    def test_containers_belong_to_the_users_line(self):
        source = self.write("a.cpp", """
            #include <string>
            #include <vector>
            std::vector<long> numbers;
            std::string text;
            int main() {
                numbers.reserve(1000); // numbers
                for (int i = 0; i < 300; i++) numbers.push_back(i);
                text.reserve(999); // text
            }""")
        for level in LEVELS:
            self.run_quietly(level, source)
            objects = self.objects()
            numbers = objects[self.line_of(source, "// numbers")]
            self.assertEqual((numbers["bytes"], numbers["bytes_written"], numbers["unfreed_bytes"]),
                             (8000, 2400, 0))
            self.assertEqual(objects[self.line_of(source, "// text")]["bytes"], 1000)

    def test_copies_atomics_and_masks(self):
        self.run_quietly(self.write("a.ll", """
            @a = global [1024 x i8] zeroinitializer, align 64
            @b = global [1024 x i8] zeroinitializer, align 64
            @length = global i64 130
            @mask = global <8 x i1> <i1 1, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 1>
            declare ptr @memset(ptr, i32, i64)
            declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
            declare void @llvm.masked.store.v8i64.p0(<8 x i64>, ptr, i32, <8 x i1>)
            declare <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr>, i32, <8 x i1>, <8 x i32>)
            declare void @llvm.masked.compressstore.v8i64(<8 x i64>, ptr, <8 x i1>)
            define void @takes(ptr byval([40 x i8]) %copy) noinline { ret void }
            define i32 @main() {
              %n = load i64, ptr @length
              %m = load <8 x i1>, ptr @mask
              call void @llvm.memcpy.p0.p0.i64(ptr @b, ptr @a, i64 %n, i1 0)
              call ptr @memset(ptr @a, i32 1, i64 65)
              %zero = sub i64 %n, 130
              call void @llvm.memcpy.p0.p0.i64(ptr null, ptr null, i64 %zero, i1 0)
              atomicrmw add ptr @a, i32 1 seq_cst
              call void @llvm.masked.store.v8i64.p0(<8 x i64> zeroinitializer, ptr @b, i32 8, <8 x i1> %m)
              %each = getelementptr i8, ptr @a, <8 x i64> <i64 512, i64 0, i64 516, i64 0, i64 0, i64 0, i64 0, i64 900>
              call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> %each, i32 4, <8 x i1> %m, <8 x i32> poison)
              call void @llvm.masked.compressstore.v8i64(<8 x i64> zeroinitializer, ptr @b, <8 x i1> %m)
              call void @takes(ptr byval([40 x i8]) @a)
              ret i32 0
            }"""))  # noqa: E501
        sites = {(s["instruction"], s["access"]):
                 (s["count"], s["bytes"], s["cold"] + sum(b["count"] for b in s["reuse"]))
                 for s in self.view("memory")["sites"] if s["instruction"] > 1}
        self.assertEqual(sites, {
            (2, "read"): (1, 130, 3), (2, "write"): (1, 130, 3), (3, "write"): (1, 65, 2),
            (6, "read"): (1, 4, 1), (6, "write"): (1, 4, 1), (7, "write"): (1, 24, 1),
            (9, "read"): (1, 12, 2), (10, "write"): (1, 24, 1), (11, "read"): (1, 40, 1)})

    def test_a_fault_in_mid_block_loses_nothing_and_invents_nothing(self):
        source = self.write("a.c", """
            #include <setjmp.h>
            #include <signal.h>
            volatile int before, after, *volatile nowhere;
            static sigjmp_buf out;
            static void skip(int number) { siglongjmp(out, 1); }
            __attribute__((noinline)) void fault(void) { before = 1; *nowhere = 1; after = 1; }
            int main(void) {
                signal(SIGSEGV, skip);
                for (volatile int i = 0; i < 50000; i++) if (!sigsetjmp(out, 1)) fault();
                signal(SIGSEGV, SIG_DFL);
                fault();
            }""")
        for level in LEVELS:
            self.run_quietly(level, source, status=139)
            objects = self.objects()
            self.assertEqual((objects["before"]["bytes_written"], objects["after"]["bytes_written"]),
                             (4 * 50001, 0))
            self.assertNotIn(None, objects)

    def test_a_timer_signal_in_mid_block_loses_nothing(self):
        # The handler fills several chunks while the interrupted block has words to write.
        source = self.write("a.c", r"""
            #include <signal.h>
            #include <stdio.h>
            #include <sys/time.h>
            volatile long a, b, c, in_handler, ticks;
            static void arm(void) { setitimer(ITIMER_REAL, &(struct itimerval){{0}, {0, 100}}, 0); }
            static void tick(int number) {
                for (int i = ticks % 2 ? 40000 : 3; i--;) in_handler = i;
                if (++ticks < 300) arm();
            }
            int main(void) {
                long rounds = 0;
                signal(SIGALRM, tick);
                for (arm(); ticks < 300; rounds++) a = 1, b = 2, c = 3, a = 4;
                printf("%ld", rounds);
            }""")
        for level in LEVELS:
            rounds = int(self.run_quietly(level, source).stdout)
            objects = self.objects()
            self.assertEqual([objects[name]["bytes_written"] // 8 for name in ("a", "b", "c", "in_handler")],
                             [2 * rounds, rounds, rounds, 150 * 40003])
            self.assertEqual(self.view("memory")["notes"], [])

    def test_blocks_handed_between_threads_keep_their_object(self):
        source = self.write("a.c", """
            #include <pthread.h>
            #include <stdlib.h>
            #include <unistd.h>
            int ends[2];
            static void *consume(void *unused) {
                for (volatile long *p; read(ends[0], &p, 8) == 8; free((void *)p)) p[1] = p[0];
                return NULL;
            }
            int main(void) {
                pthread_t threads[2];
                if (pipe(ends)) return 1;
                for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, consume, NULL);
                for (int i = 0; i < 60000; i++) {
                    void *p = i % 3 ? malloc(16) // most
                                    : calloc(2, 8); // some
                    if (write(ends[1], &p, 8) != 8) return 1;
                }
                close(ends[1]);
                for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
            }""")
        self.run_quietly(source)
        objects = self.objects()
        for marker, count in (("most", 40000), ("some", 20000)):
            found = objects[self.line_of(source, marker)]
            self.assertEqual((found["bytes_read"], found["bytes_written"], found["unfreed_bytes"]),
                             (8 * count, 8 * count, 0))

    def test_no_accesses_and_no_run(self):
        self.run_quietly(self.write("a.c", "int main(void) { return 0; }"))
        result = self.view("memory")
        self.assertEqual((result["reads"], result["cold"], result["reuse"], result["sites"]), (0, 0, [], []))
        self.assertIn("0 reads", self.llscope("memory").stdout)
        self.write("b.c", "void *malloc(unsigned long);\nint *f(int *p) { *p += 1; return malloc(4); }")
        result = self.view("memory", "b.c")
        self.assertIsNone(result["reads"])
        self.assertEqual([(s["access"], s["count"]) for s in result["sites"]],
                         [("read", None), ("write", None), ("allocate", None)])
