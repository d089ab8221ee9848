"""How allocations, shared lines and estimates are shown, and the library's view of them."""

import json

from support import BUILD, CLANG, LEVELS, LLVM_BIN, ROOT, CommandTest

SHARING = """
    #include <pthread.h>
    _Alignas(256) volatile long apart[32];
    _Alignas(256) long together[32];
    static void *work(void *number) {
        for (int i = 0; i < 1000; i++) apart[2 * (long)number] = i; // apart
        for (int i = 0; i < 10; i++) __atomic_fetch_add(together, 1, __ATOMIC_RELAXED);
        return 0;
    }
    int main(void) {
        pthread_t threads[2];
        for (long i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, (void *)i);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
    }"""

# Four passes over 16,384 lines: each touch after the first pass is at distance 16,383.
SWEEP = """
    _Alignas(64) volatile char area[1 << 20];
    volatile char once;
    int main(void) {
        for (int pass = 0; pass < 4; pass++)
            for (int i = 0; i < sizeof area; i += 64) area[i] = 1;
        return once;
    }"""

HOST = r"""
    #include <llscope/llscope.h>
    static int site(void *user, const llscope_memory_site *s) {
        printf("[\"site\", %u, \"%s\", %u, %u, %lu, %lu, %lu, %lu]\n", s->id, s->function_id, s->line, s->writes, s->count,
               s->bytes, s->locality.cold, s->locality.misses[9]);
        return 0;
    }
    static int object(void *user, const llscope_memory_object *o) {
        printf("[\"object\", %u, \"%s\", %ld, %ld, %lu, %lu, %lu]\n", o->id, o->kind, o->bytes, o->peak_bytes, o->bytes_read,
               o->bytes_written, o->locality.misses[9]);
        return 0;
    }
    static int pair(void *user, const llscope_next_use *p) {
        printf("[\"pair\", %u, %u, %lu, %.3f]\n", p->from_site, p->to_site, p->count, p->mean_gap);
        return ++*(int *)user == 3;
    }
    int main(void) {
        llscope_profile *profile;
        llscope_memory_info info = {sizeof info};
        int pairs = 0;
        llscope_error *error = llscope_profile_open("llscope.db", &profile);
        if (error || (error = llscope_profile_memory(profile, &info)) ||
            (error = llscope_profile_next_uses(profile, pair, &pairs)) ||
            (error = llscope_profile_memory_sites(profile, site, NULL)) ||
            (error = llscope_profile_memory_objects(profile, object, NULL)))
            return llscope_error_get_code(error) == LLSCOPE_ERROR_NOT_FOUND ? 3 : 1;
        printf("[\"totals\", %lu, %lu, %lu, %lu, %u]\n", info.reads, info.writes, info.bytes_read, info.locality.cold,
               info.sample_lines);
        for (int k = 0; k <= 20; k++)
            if (info.locality.misses[k] != LLSCOPE_UNKNOWN_COUNT)
                printf("[\"misses\", %lu, %lu]\n", (unsigned long)info.line_bytes << k, info.locality.misses[k]);
        llscope_profile_close(profile);
    }"""


class MemoryViews(CommandTest):
    def test_allocations(self):
        source = self.write("a.c", """
            #include <stdlib.h>
            char *volatile blocks[5];
            int main(void) {
                for (volatile int i = 0; i < 5; i++) {
                    blocks[i] = calloc(100, 1);
                    if (i < 2) (void)*(volatile char *)blocks[i];
                    if (i % 4 == 0) free(blocks[i]);
                }
            }""")
        for level in LEVELS:
            self.run_quietly(level, source)
            self.assertRegex(self.llscope("memory").stdout, r"made +bytes +peak +never freed +never read.*\n"
                                                            r" +5 +500 B +400 B +300 B +300 B +heap +in main +a\.c:5\n")
            (heap,) = [o for o in self.view("memory")["objects"] if o["kind"] == "heap"]
            self.assertEqual((heap["unread_allocations"], heap["unread_bytes"]), (3, 300))

    def test_shared_lines(self):
        source = self.write("a.c", SHARING)
        for level, line_bytes in (("-O0", 64), ("-O2", 64), ("-O2", 32), ("-O2", 256)):
            summary = self.llscope("run", level, f"--line-bytes={line_bytes}", source).stderr
            self.assertRegex(summary, r"False sharing: .* of apart, at a\.c:5 \(2,000 writes\)")
            result = self.view("memory")
            apart, together = result["shared_lines"]
            self.assertEqual((apart["sharing"], apart["writes"], together["sharing"], together["writes"]),
                             ("false", 2000, "true", 20))
            self.assertEqual(sorted((t["bytes"], t["writes"]) for t in apart["threads"]), [([[0, 7]], 1000), ([[16, 23]], 1000)])
            self.assertEqual({(s["function"], s["line"]) for s in apart["sites"]}, {("work", self.line_of(source, "// apart"))})
            self.assertEqual([o["name"] for o in apart["objects"]], ["apart"])
            self.assertRegex(self.llscope("memory").stdout, r"2,000 +false +0x\w+ +1:(0-7 2:16-23|16-23 2:0-7) +apart +a\.c:5")
            self.assertEqual(self.view("memory", "--filter=^together$")["shared_lines"], [together])
        padded = self.write("b.c", SHARING.replace("2 * (long)", "16 * (long)"))
        self.assertNotIn("False sharing", self.llscope("run", padded).stderr)

    def test_estimates_say_so(self):
        source = self.write("a.c", SWEEP)
        self.assertNotIn("stimated", self.llscope("run", source).stderr + self.llscope("memory").stdout)
        self.assertIs(self.view("memory")["estimated"], False)
        self.assertIn("Estimated from one cache line in 64", self.llscope("run", "--sample-lines=64", source).stderr)
        result = self.view("memory")
        self.assertEqual((result["estimated"], result["sample_lines"], result["reads"], result["writes"]), (True, 64, 1, 65536))
        self.assertEqual(sum(site["count"] for site in result["sites"]), 65537)
        self.assertEqual([(part["min"], part["max"]) for part in result["reuse"][:2]], [(0, 63), (64, 127)])
        misses = {point["cache_bytes"]: point["count"] for point in result["misses"]}
        self.assertEqual(min(misses), 4096)
        self.assertAlmostEqual(misses[512 << 10] / 65536, 1, delta=0.05)
        self.assertAlmostEqual(misses[2 << 20] / 16384, 1, delta=0.05)
        self.assertRegex(self.llscope("memory").stdout, r"miss curve \(estimated\)\n.*\n +0–63 +[\d,]+ +4 KiB")
        self.assertIn("Estimated", self.llscope("show", "main").stdout)
        self.assertIs(self.view("show", "main")["estimated"], True)
        self.assertIn("smallest cache is 4096", self.llscope("memory", "--cache=1K", status=2).stderr)

    def test_the_library_gives_the_same_results(self):
        include = self.execute(LLVM_BIN / "llvm-config", "--includedir").stdout.strip()
        self.execute(CLANG, self.write("host.c", HOST), "-I", ROOT / "include", "-I", include, "-L", BUILD / "lib",
                     "-lllscope", f"-Wl,-rpath,{BUILD / 'lib'}", "-o", "host")
        for sample in (1, 16):
            self.run_quietly("-O0", f"--sample-lines={sample}", ROOT / "examples" / "matmul.c", "--", "naive", "80")
            rows = {}
            for kind, *row in map(json.loads, self.execute("./host").stdout.splitlines()):
                rows.setdefault(kind, []).append(row)
            view = self.view("memory", "--cache=32K")
            self.assertEqual(rows["totals"], [[view["reads"], view["writes"], view["bytes_read"], view["cold"], sample]])
            self.assertEqual(rows["misses"], [[point["cache_bytes"], point["count"]] for point in view["misses"]])
            self.assertEqual(rows["site"], sorted([s["id"], s["function_id"], s["line"] or 0, s["access"] == "write", s["count"],
                                                   s["bytes"], s["cold"], s["misses"]] for s in view["sites"]))
            self.assertEqual(rows["object"], sorted(
                [o["id"], o["kind"], *(-1 if o[key] is None else o[key] for key in ("bytes", "peak_bytes")),
                 o["bytes_read"], o["bytes_written"], o["misses"]] for o in view["objects"]))
            self.assertEqual(rows["pair"],
                             [[p["from"], p["to"], p["count"], round(p["mean_gap"], 3)] for p in view["next_use"][:3]])
        self.run_quietly("--collect=calls", ROOT / "examples" / "matmul.c", "--", "naive", "1")
        self.execute("./host", status=3)
