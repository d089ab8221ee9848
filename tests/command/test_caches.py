"""Simulated caches, the use of lines and the fewest misses, against naive ways over the run's own trace."""

import collections
import json
import re
import shutil
import unittest

from support import ROOT, CommandTest, InAJit, long

MIXED = """
    #include <stdlib.h>
    #include <string.h>
    struct cell { int key; char gap[57]; long value; } __attribute__((packed));
    int grid[32][256];
    int main(int argc, char **argv) {
        struct cell *cells = calloc(300, sizeof *cells);
        long sum = 0;
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 600; i++) {
                struct cell *cell = &cells[rand() % 300];
                sum += cell->value += cell->key + argc;
            }
            for (int column = 0; column < 20; column++)
                for (int row = 0; row < 32; row++)
                    sum += grid[row][column]++;
            memmove(cells + 5, cells, 700 * argc);
        }
        return sum == 1;
    }
"""


class NaiveCache:
    def __init__(self, size, ways, line_bytes):
        self.sets, self.ways = [[] for _ in range(size // ways // line_bytes)], ways

    def hits(self, line):
        held = self.sets[line % len(self.sets)]
        hit = line in held
        held[:] = [line, *(other for other in held if other != line)][:self.ways]
        return hit


class Caches(CommandTest):
    def touches(self, line_bytes):
        """Each is a source line, a cache line and the bytes of it."""
        for event in map(json.loads, self.llscope("trace", "--json").stdout.splitlines()):
            if event["event"] in ("read", "write"):
                first = int(event["address"], 16)
                for line in range(first // line_bytes, (first + event["size"] - 1) // line_bytes + 1):
                    yield event["line"], line, set(range(max(first, line * line_bytes),
                                                         min(first + event["size"], (line + 1) * line_bytes)))

    def test_levels_equal_naive_ones_by_line_object_and_field(self):
        self.run_quietly("--trace=memory", "--simulate=3K:4,8K:8", self.write("a.c", MIXED))
        shapes = [(3072, 4), (8192, 8)]
        levels = [(NaiveCache(size, ways, 64), NaiveCache(size, size // 64, 64)) for size, ways in shapes]
        expected = collections.Counter()
        for place, line, _ in self.touches(64):
            missed = True
            for level, (real, whole) in enumerate(levels):
                would_hit, missed = whole.hits(line), missed and not real.hits(line)
                expected.update({(place, level, "simulated_misses"): missed,
                                 (place, level, "conflict_misses"): missed and would_hit})
        result = self.view("memory")
        found = collections.Counter()
        for key in ("simulated_misses", "conflict_misses"):
            for site in result["sites"]:
                found.update({(site["line"], level, key): count for level, count in enumerate(site[key])})
            for level, cache in enumerate(result["caches"]):
                total = sum(count for (_, at, name), count in expected.items() if (at, name) == (level, key))
                self.assertEqual((cache["bytes"], cache["ways"], cache[key.replace("simulated_", "")]), (*shapes[level], total))
                self.assertEqual(sum(one[key][level] for one in result["objects"]), total)
                self.assertEqual(sum(field[key][level] for field in result["types"][0]["fields"]),
                                 sum(site[key][level] for site in result["sites"] if site["type"]))
        self.assertEqual(+found, +expected)
        self.assertGreater(result["caches"][0]["conflict_misses"], 1000)

    def test_line_use_equals_that_in_a_naive_cache(self):
        for line_bytes in (64, 32):
            self.run_quietly("--trace=memory", f"--line-bytes={line_bytes}", self.write("a.c", MIXED))
            cache, stays, stay_of = NaiveCache(4096, 4096 // line_bytes, line_bytes), collections.defaultdict(list), {}
            for place, line, used in self.touches(line_bytes):
                if not cache.hits(line):
                    stay_of[line] = set()
                    stays[place].append(stay_of[line])
                stay_of[line] |= used
            # Without a trace, most accesses take another way through the reader.
            for options in ((), ("-o", "untraced.db")):
                if options:
                    self.run_quietly(f"--line-bytes={line_bytes}", *options, "a.c")
                found = collections.Counter()
                for site in self.view("memory", "--cache=4K", *options[1:])["sites"]:
                    found[site["line"]] += (site["line_use"] or 0) * site["misses"] * line_bytes
                for place, used in stays.items():
                    # Memory may lie elsewhere in the second run.
                    total = sum(map(len, used))
                    self.assertAlmostEqual(found[place], total, delta=0.05 * total + 64 if options else 0.01)


class CachesInAJit(InAJit, Caches):
    pass


class Others(CommandTest):
    def test_the_fewest_misses(self):
        # A cycle through one line more than fit: LRU misses always, and the best policy once in four.
        name = self.write("a.c", """
            _Alignas(64) volatile char lines[5][64];
            int main(void) { for (int i = 0; i < 5 + 4 * 100; i++) lines[i % 5][0]; }
        """)
        self.run_quietly("--trace=memory", name)
        result = self.view("memory", "--optimal", "--cache=256")
        self.assertEqual((result["optimal_misses"], sum(site["misses"] for site in result["sites"])), (105, 405))
        self.assertIn("fewer than 105 misses", self.llscope("memory", "--optimal", "--cache=256").stdout)
        self.assertEqual([self.view("memory")[key] for key in ("optimal_misses", "caches")], [None, None])
        self.run_quietly(name)
        self.assertIn("--trace=memory", self.llscope("memory", "--optimal", status=2).stderr)
        self.run_quietly("--trace=memory", "--trace-limit=1K", ROOT / "examples" / "matmul.c", "--", "naive", "100")
        self.assertIn("--trace-limit", self.llscope("memory", "--optimal", status=2).stderr)

    def test_each_thread_has_its_own_caches(self):
        self.run_quietly("--simulate=32K:8", "-pthread", self.write("a.c", """
            #include <pthread.h>
            _Alignas(64) volatile char lines[100][64];
            void *work(void *unused) { for (int i = 0; i < 1000; i++) lines[i % 100][0]; return 0; }
            int main(void) {
                for (int i = 0; i < 3; i++) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }
            }
        """))
        self.assertEqual([one["simulated_misses"] for one in self.view("memory")["objects"] if one["name"] == "lines"], [[300]])

    def test_bad_shapes_are_refused(self):
        name = self.write("a.c", "int main(void) {}")
        for options, words in ((["--simulate=32K"], "SIZE:WAYS"), (["--simulate=32K:0"], "SIZE:WAYS"),
                               (["--simulate=32K:8,"], "SIZE:WAYS"), (["--simulate=32K:7"], "whole number of sets"),
                               (["--simulate=64G:8"], "at most"), (["--simulate=" + ",".join(["1K:2"] * 5)], "at most 4"),
                               (["--simulate=32K:8", "--sample-lines=8"], "every line"),
                               (["--simulate=32K:8", "--collect=calls"], "needs memory")):
            with self.subTest(options=options):
                self.assertIn(words, self.llscope("run", *options, name, status=125).stderr)

    def test_the_host_is_as_the_c_library_says(self):
        size, ways = (self.execute("getconf", name).stdout.strip() for name in ("LEVEL1_DCACHE_SIZE", "LEVEL1_DCACHE_ASSOC"))
        result = self.run_quietly("--simulate=host", self.write("a.c", "int main(void) {}"), status=None)
        if result.returncode:
            self.assertIn("give SIZE:WAYS", result.stderr)
        else:
            first = self.view("memory")["caches"][0]
            self.assertEqual((first["bytes"], first["ways"]), (int(size), int(ways)))

    @long
    @unittest.skipUnless(shutil.which("valgrind"), "valgrind is not installed")
    def test_matmul_is_as_in_cachegrind(self):
        source = ROOT / "examples" / "matmul.c"
        program = self.build_natively("-gdwarf-4", source)
        for size in ("200", "256"):
            peer = self.execute("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64", "--LL=262144,8,64",
                                program, "naive", size).stderr
            self.run_quietly("--collect=memory", "--simulate=32K:8,256K:8", source, "--", "naive", size)
            for cache, name in zip(self.view("memory")["caches"], ("D1 ", "LLd")):
                theirs = int(re.search(name + r" misses: +([\d,]+)", peer)[1].replace(",", ""))
                self.assertAlmostEqual(cache["misses"], theirs, delta=0.05 * theirs)
