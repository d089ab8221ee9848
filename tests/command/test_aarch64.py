"""What only AArch64 has. The answers are known by design, or are the program's own."""

import json
import pathlib
import unittest

from support import BUILD, HOST_BUILD, LEVELS, CommandTest, long, matrix, only_on

FEATURES = set(pathlib.Path("/proc/cpuinfo").read_text().split())
EVERYTHING = ("--collect=calls,blocks,memory,contexts", "--trace=calls")
PRELUDE = r"""
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    #define KEEP __attribute__((noinline))
    static volatile int zero;
    static int *volatile nowhere;
    """

# Threads come and go, so that slots are cleared and used again. It ends in a fault.
WORKLOAD = PRELUDE + r"""
    #include <pthread.h>
    KEEP void fill(volatile char *block, int n) { while (n--) block[n] = 1; }
    KEEP void twice(char *block) { fill(block, 20000); fill(block, 10000); zero; }
    void (*volatile chosen)(char *) = twice;
    KEEP void *work(void *unused) { char *block = malloc(20000); chosen(block); free(block); return 0; } // block
    KEEP int fall(void) { return *nowhere; }
    KEEP int leave(void) { return fall(); }
    int main(void) {
        for (int i = 0; i < 6; i++) {
            pthread_t thread;
            if (pthread_create(&thread, 0, work, 0) || pthread_join(thread, 0)) return 1;
            usleep(20000);
        }
        printf("%d\n", getpagesize()), fflush(stdout);
        return leave() + zero;
    }"""


def needs_feature(name):
    return unittest.skipUnless(HOST_BUILD or name in FEATURES, f"the processor lacks {name}")


def machine(options):
    """The environment in which the emulator is this machine. A real one stays as it is."""
    return {"QEMU_CPU": options}


def check_workload(test, view):
    """`view` gives the JSON of one."""
    calls = {f["name"]: f["calls"] for f in view("calls")["functions"]}
    test.assertEqual([calls[name] for name in ("main", "work", "twice", "fill")], [1, 6, 6, 12])
    (block,) = [o for o in view("memory")["objects"] if o["line"] == test.line_of("a.c", "// block") and o["kind"] == "heap"]
    test.assertEqual((block["allocations"], block["bytes_written"], block["unfreed_bytes"]), (6, 180000, 0))
    test.assertEqual([(f["function"], f["kind"]) for f in view("backtrace")["frames"]],
                     [("fall", "physical"), ("leave", "tail"), ("main", "physical")])


class AArch64Test(CommandTest):
    def objects(self):
        return {o["name"] or o["line"]: o for o in self.view("memory")["objects"]}

    def own_frames(self):
        return [f["function"] for f in self.view("backtrace")["frames"] if not f["library"]]


@only_on("aarch64")
class Extensions(AArch64Test):
    @needs_feature("paca")
    def test_signed_return_addresses(self):
        source = self.write("a.c", PRELUDE + r"""
            #include <ucontext.h>
            static ucontext_t home, away;
            KEEP void *allocate(void) { return strdup((char *volatile){"text"}) + zero; } // copied
            KEEP void in_fiber(void) { allocate(); }
            KEEP int leaf(void) {
                uintptr_t saved = ((uintptr_t *)__builtin_frame_address(0))[1];
                printf("%d", saved != (uintptr_t)__builtin_return_address(0)), fflush(stdout);
                return *nowhere + zero;
            }
            KEEP int middle(int n) { return n ? middle(n - 1) + zero : leaf() + zero; }
            int main(void) {
                static char stack[1 << 16];
                getcontext(&away), away.uc_stack = (stack_t){stack, 0, sizeof stack}, away.uc_link = &home;
                makecontext(&away, in_fiber, 0), swapcontext(&home, &away);
                return middle(2) + zero;
            }""")
        signed = ""
        for options in matrix([("-O1", "-mbranch-protection=standard"), ("-O0", "-mbranch-protection=pac-ret+leaf"),
                               ("-O1", "-mbranch-protection=pac-ret+b-key", "-fomit-frame-pointer"),
                               ("-O1", "-mbranch-protection=standard", "-march=armv8.5-a")]):
            signed += self.run_quietly(*options, source, status=139).stdout
            self.assertEqual(self.own_frames(), ["leaf", "middle", "middle", "middle", "main"])
            self.assertEqual(self.objects()[self.line_of(source, "// copied")]["bytes"], 5)
        # One signature in 128 is all zeros.
        self.assertIn("1", signed)

    def test_a_tag_is_no_part_of_an_address(self):
        source = self.write("a.c", PRELUDE + r"""
            #include <llscope/annotate.h>
            #define TAGGED(pointer, tag) ((char *)((uintptr_t)(pointer) | (uintptr_t)(tag) << 56))
            char table[256], pool[4096];
            int main(void) {
                char *block = malloc(256); // block
                for (int tag = 0; tag < 256; tag++) {
                    ((volatile char *)TAGGED(table, tag))[tag] = 1;
                    memset(TAGGED(block, tag), 0, 10 + zero);
                }
                char *part = TAGGED(pool, 0xc3);
                llscope_pool_allocated(part, 64); // part
                *(volatile long *)TAGGED(pool, 0x80) = 1;
                llscope_pool_freed(part);
                return strlen(TAGGED(block, 0xff)) + zero;
            }""")
        for level in LEVELS:
            self.run_quietly(level, *EVERYTHING, source)
            objects = self.objects()
            block, part = (objects[self.line_of(source, f"// {name}")] for name in ("block", "part"))
            self.assertEqual((objects["table"]["bytes_written"], block["bytes_written"], block["bytes_read"],
                              part["bytes_written"], part["unfreed_bytes"]), (256, 2560, 1, 8, 0))
            self.assertEqual(self.view("memory")["notes"], [])

    @needs_feature("mte")
    def test_a_heap_whose_tags_are_checked(self):
        source = self.write("a.c", PRELUDE + r"""
            int main(void) {
                uintptr_t tags = 0;
                for (int i = 0; i < 20; i++) {
                    char *first = malloc(16), *second = calloc(1, 16); // blocks
                    memset(first, 1, 16 + zero), second[11] = 1;
                    tags |= (uintptr_t)first >> 56;
                    zero = !memcmp(first + 11, second + 11, 5 + zero);
                    free(first), free(second);
                }
                return !tags;
            }""")
        self.llscope("cc", "-O1", "--collect=memory", source, "-o", "program")
        self.llscope("record", "./program", env={"GLIBC_TUNABLES": "glibc.mem.tagging=3"})
        blocks = [o for o in self.view("memory")["objects"] if o["kind"] == "heap"]
        self.assertEqual([sum(o[key] for o in blocks) for key in ("allocations", "bytes_written", "bytes_read", "unfreed_bytes")],
                         [40, 20 * 17, 20 * 4, 0])

    def test_neon_structures(self):
        cases = [("vld2q_u8(p)", 32, 0), ("vld3_u16(p)", 24, 0), ("vld4q_f64(p)", 64, 0), ("vld1q_u32_x3(p)", 48, 0),
                 ("vld2q_dup_u16(p)", 4, 0), ("vld4_lane_u32(p, (uint32x2x4_t){0}, 1)", 16, 0),
                 ("(vst2q_u8(p, (uint8x16x2_t){0}), 0)", 0, 32), ("(vst1_u8_x4(p, (uint8x8x4_t){0}), 0)", 0, 32),
                 ("(vst3q_lane_u64(p, (uint64x2x3_t){0}, 1), 0)", 0, 24)]
        source = self.write("a.c", "#include <arm_neon.h>\n" + "".join(
            f"_Alignas(64) char area{i}[64];\n"
            f"void case{i}(void) {{ void *volatile p = area{i}; volatile __auto_type kept = {call}; }}\n"
            for i, (call, *_) in enumerate(cases)) + f"int main(void) {{ {''.join(f'case{i}();' for i in range(len(cases)))} }}")
        for level in LEVELS:
            self.run_quietly(level, source)
            objects = self.objects()
            self.assertEqual([(call, objects[f"area{i}"]["bytes_read"], objects[f"area{i}"]["bytes_written"])
                              for i, (call, *_) in enumerate(cases)], cases)
            self.assertEqual(self.view("memory")["notes"], [])

    # Enough words are written to fill several chunks, while the sums stay in their registers.
    SUMS = PRELUDE + r"""
        #include <arm_sve.h>
        _Alignas(256) uint64_t source[32], result[32];
        KEEP MODE long add_up(void) {
            svuint64_t sums = svdup_u64(0);
            svbool_t odd = svzip1_b64(svpfalse(), svptrue_b64());
            for (int i = 0; i < 50000; i++) sums = svadd_m(odd, sums, *(volatile svuint64_t *)source);
            *(volatile svuint64_t *)result = sums;
            return svcntb();
        }
        int main(void) {
            for (int i = 0; i < 32; i++) source[i] = i;
            long bytes = add_up();
            for (int i = 0; i < bytes / 8; i++) if (result[i] != i % 2 * 50000 * i) return 1;
            printf("%ld", bytes);
        }"""

    def check_sums(self, options, *arguments):
        self.llscope("cc", "-O2", *EVERYTHING, *arguments, self.write("a.c", self.SUMS), "-o", "program")
        length = int(self.llscope("record", "-q", "./program", env=machine(options)).stdout)
        objects = self.objects()
        self.assertEqual((objects["source"]["bytes_read"], objects["result"]["bytes_written"]), (50000 * length, length))

    @needs_feature("sve")
    def test_scalable_vectors_are_recorded_and_kept(self):
        for bits in matrix([256, 128, 2048]):
            self.check_sums(f"max,sve-default-vector-length={bits // 8}", "-march=armv8-a+sve", "-DMODE=")

    @needs_feature("sme")
    def test_streaming_mode_is_kept(self):
        self.check_sums("max,sme_fa64=off", "-march=armv9-a+sme", "--rtlib=compiler-rt", "-DMODE=__arm_locally_streaming")

    @needs_feature("sve")
    def test_a_frame_of_scalable_size(self):
        source = self.write("a.c", PRELUDE + """
            #include <arm_sve.h>
            KEEP int leaf(volatile svint32_t *vector) { return *nowhere + svaddv(svptrue_b32(), *vector); }
            KEEP int middle(void) { volatile svint32_t vector = svdup_s32(zero); return leaf(&vector) + zero; }
            int main(void) { return middle() + zero; }""")
        self.run_quietly("-march=armv8-a+sve", "-fomit-frame-pointer", "--collect=calls", source, status=139,
                         env=machine("max,sme=off"))
        self.assertEqual(self.own_frames(), ["leaf", "middle", "main"])

    @needs_feature("sve")
    def test_a_masked_scalable_access_is_named(self):
        source = self.write("a.c", """
            #include <arm_sve.h>
            int numbers[64];
            int main(int count, char **words) { svst1(svwhilelt_b32(0, count), numbers, svdup_s32(count)); }""")
        self.run_quietly("-march=armv8-a+sve", source)
        (note,) = self.view("memory")["notes"]
        self.assertRegex(note, r"the accesses of llvm\.\S+ are not recorded, as in main")

    def test_no_probe_comes_between_exclusives(self):
        source = self.write("a.c", PRELUDE + """
            long total;
            KEEP static void after(void) { zero = 0; }
            KEEP void add(void) { while (__builtin_arm_strex(__builtin_arm_ldrex(&total) + 1, &total)); after(); }
            int main(void) { for (int i = 0; i < 5; i++) add(); return total != 5; }""")
        for level in LEVELS:
            self.assertIn("add does not record, because a probe", self.llscope("run", level, source).stderr)
            self.assertEqual([self.functions("calls")[name]["calls"] for name in ("main", "after")], [1, 5])


@only_on("aarch64")
@unittest.skipUnless(HOST_BUILD, "only the emulator can be another machine")
class Machines(AArch64Test):
    def run_workload(self, **environment):
        output = self.run_quietly(*EVERYTHING, self.write("a.c", WORKLOAD), status=139, env=environment).stdout
        check_workload(self, self.view)
        return int(output)

    def test_large_pages(self):
        self.assertEqual(self.run_workload(QEMU_PAGESIZE="16384"), 16384)

    def test_a_program_with_the_largest_pages(self):
        """The emulator cannot load LLVM with those, so the reader keeps the usual ones."""
        self.llscope("cc", "-O2", *EVERYTHING, self.write("a.c", WORKLOAD), "-o", "program")
        result = self.llscope("record", "--", "sh", "-c", "QEMU_PAGESIZE=65536 exec ./program", status=139)
        self.assertEqual(result.stdout, "65536\n")
        check_workload(self, self.view)

    def test_the_first_architecture(self):
        self.run_workload(**machine("cortex-a53"))

    @long
    def test_its_own_clang_loads_the_plugin(self):
        self.run_workload(LLSCOPE_EMULATE_CLANG="1")

    def test_another_processor_builds_the_program_and_opens_its_profile(self):
        other = HOST_BUILD / "bin" / "llscope"
        for options in matrix([("-O2",), ("-O2", "-flto=thin")]):
            self.execute(other, "cc", "--target=aarch64-linux-gnu", f"--sysroot={BUILD / 'root'}", "-fuse-ld=lld",
                         *options, *EVERYTHING, self.write("a.c", WORKLOAD), "-o", "program")
            self.assertEqual(self.execute("./program", status=None).stdout, "4096\n")
            self.llscope("record", "./program", status=139)
            check_workload(self, lambda name: json.loads(self.execute(other, name, "--json").stdout))
            for view in ("stack", "calls", "memory", "backtrace", "passes", "trace"):
                self.assertEqual(self.execute(other, view, "--json").stdout, self.llscope(view, "--json").stdout)

    def test_it_opens_the_profile_of_another_processor(self):
        self.execute(HOST_BUILD / "bin" / "llscope", "run", "-q", *EVERYTHING, self.write("a.c", WORKLOAD), status=139)
        check_workload(self, self.view)
