"""Intrinsics that touch memory, against lanes that are known by design."""

import pathlib
import unittest

from support import LEVELS, PROCESSOR, CommandTest, only_on

FEATURES = pathlib.Path("/proc/cpuinfo").read_text().split()

# The masks and indexes are volatile, so that the optimiser keeps the intrinsics. Each element of
# `area` that a lane reaches lies in a line of its own, unless the lanes are adjacent.
PRELUDE = """
#include <immintrin.h>
_Alignas(64) char area[1 << 16];
#define MIDDLE (area + (1 << 15))
#define KEEP(value) { volatile __typeof__(value) kept = value; }
volatile __m256i signs32 = (__m256i)(__v8si){-1, 0, -5, 7, 0, 0, 0, -1}, signs64 = {0, -1, -1, 1};
volatile __m256i steps32 = (__m256i)(__v8si){-64, 64, 128, 192, 256, 320, 384, 448}, steps64 = {-64, 64, 128, 192};
volatile __m128i bytes = (__m128i)(__v16qi){-1, -1, 1, 0, 0, 0, 0, -128, 0, 0, 0, 0, 0, 0, 0, -1};
volatile unsigned short bits = 0x8106;
#define LOW _mm256_castsi256_si128
"""

# A statement, and the access to `area` that it makes: kind, bytes and distinct lines.
AVX2 = [
    ("KEEP(_mm256_maskload_ps((float *)(MIDDLE - 8), signs32))", "read", 12, 2),
    ("KEEP(_mm_maskload_epi64((long long *)MIDDLE, LOW(signs64)))", "read", 8, 1),
    ("_mm256_maskstore_pd((double *)(MIDDLE - 16), signs64, (__m256d){0})", "write", 16, 2),
    ("_mm256_maskstore_epi32((int *)MIDDLE, signs32, steps32)", "write", 12, 1),
    ("KEEP(_mm256_i32gather_epi32((int *)MIDDLE, steps32, 4))", "read", 32, 8),
    ("KEEP(_mm256_mask_i32gather_ps((__m256){0}, (float *)MIDDLE, steps32, (__m256)signs32, 1))", "read", 12, 3),
    ("KEEP(_mm_mask_i64gather_epi32(bytes, (int *)MIDDLE, LOW(steps64), LOW(signs32), 2))", "read", 4, 1),
    ("KEEP(_mm_i32gather_pd((double *)MIDDLE, LOW(steps32), 8))", "read", 16, 2),
    ("_mm_maskmoveu_si128(bytes, bytes, MIDDLE - 8)", "write", 4, 2),
    ("KEEP(_mm_lddqu_si128((__m128i *)(MIDDLE - 1)))", "read", 16, 2),
    ("KEEP(_mm256_lddqu_si256((__m256i *)MIDDLE))", "read", 32, 1),
]
AVX512 = [
    ("KEEP(_mm512_mask_i32gather_pd((__m512d){0}, bits, steps32, MIDDLE, 1))", "read", 16, 2),
    ("KEEP(_mm_mmask_i64gather_epi32(bytes, bits, LOW(steps64), MIDDLE, 2))", "read", 4, 1),
    ("_mm512_i32scatter_epi64(MIDDLE, steps32, (__m512i){0}, 4)", "write", 64, 8),
    ("_mm256_mask_i64scatter_ps(MIDDLE, bits, steps64, (__m128){0}, 8)", "write", 8, 2),
    ("_mm512_mask_cvtepi32_storeu_epi8(MIDDLE - 8, bits, (__m512i){0})", "write", 4, 2),
    ("_mm256_mask_cvtsepi64_storeu_epi16(MIDDLE, bits, steps64)", "write", 4, 1),
    ("_mm_mask_cvtusepi64_storeu_epi32(MIDDLE, bits, bytes)", "write", 4, 1),
]


class Intrinsics(CommandTest):
    def write_cases(self, cases):
        """Each case reaches a part of `area` of its own, so its lines are cold."""
        functions = "".join(f"void case{i}(void) {{ {statement.replace('MIDDLE', f'(area + {4096 * i + 1024})')}; }}\n"
                            for i, (statement, *_) in enumerate(cases))
        table = ", ".join(f"case{i}" for i in range(len(cases)))
        return self.write("a.c", f"{PRELUDE}{functions}void (*volatile cases[])(void) = {{{table}}};\n"
                                 f"int main(int argc, char **argv) {{\n"
                                 f"    for (int i = 0; argc > 1 && i < {len(cases)}; i++) cases[i]();\n}}")

    def intrinsic_sites(self, *arguments):
        result = self.view("memory", *arguments)
        self.assertEqual(result["notes"], [])
        return {site["function"]: site for site in result["sites"]
                if "@llvm.x86" in (site["ir"] or "") or "@llvm.masked" in (site["ir"] or "")}

    def check_run(self, cases, *options):
        for level in LEVELS:
            self.run_quietly(level, *options, self.write_cases(cases), "--", "go")
            sites = self.intrinsic_sites()
            self.assertEqual([(statement, *[sites[f"case{i}"][key] for key in ("access", "bytes", "cold")])
                              for i, (statement, *_) in enumerate(cases)], cases)
            (area,) = [o for o in self.view("memory")["objects"] if o["name"] == "area"]
            self.assertEqual(area["bytes_read"] + area["bytes_written"], sum(case[2] for case in cases))

    @only_on("x86_64")
    @unittest.skipUnless("avx2" in FEATURES, "the processor lacks AVX2")
    def test_avx2(self):
        self.check_run(AVX2, "-mavx2")

    @only_on("x86_64")
    @unittest.skipUnless("avx512vl" in FEATURES, "the processor lacks AVX-512")
    def test_avx512(self):
        self.check_run(AVX512, "-mavx512f", "-mavx512vl")

    @only_on("x86_64")
    def test_avx512_is_described_and_compiles_on_any_processor(self):
        source = self.write_cases(AVX512)
        wide = '#pragma clang attribute push(__attribute__((target("avx512f,avx512vl"))), apply_to = function)\nvoid case0'
        text = (self.folder / source).read_text().replace("void case0", wide, 1)
        self.write(source, text.replace("void (*volatile", "#pragma clang attribute pop\nvoid (*volatile"))
        for level in LEVELS:
            self.llscope("memory", level, source, "-o", "static.db")
            sites = self.intrinsic_sites("static.db")
            self.assertEqual([sites[f"case{i}"]["access"] for i in range(len(AVX512))], [case[1] for case in AVX512])
            self.run_quietly(level, source)

    def test_relative_tables_and_va_lists(self):
        self.run_quietly(self.write("a.ll", """
            @table = constant [32 x i32] zeroinitializer, align 64
            define void @variadic(...) {
              %first = alloca [32 x i8]
              %second = alloca [32 x i8]
              call void @llvm.va_start(ptr %first)
              call void @llvm.va_copy(ptr %second, ptr %first)
              call void @llvm.va_end(ptr %first)
              ret void
            }
            define i32 @main() {
              call ptr @llvm.load.relative.i32(ptr @table, i32 4)
              call ptr @llvm.load.relative.i32(ptr @table, i32 68)
              call void (...) @variadic()
              ret i32 0
            }
            declare ptr @llvm.load.relative.i32(ptr, i32)
            declare void @llvm.va_start(ptr)
            declare void @llvm.va_copy(ptr, ptr)
            declare void @llvm.va_end(ptr)"""))
        result = self.view("memory")
        size = {"x86_64": 24, "aarch64": 32}[PROCESSOR]
        self.assertEqual({o["name"]: (o["bytes_read"], o["bytes_written"]) for o in result["objects"]},
                         {"table": (8, 0), "first": (size, size), "second": (0, size)})
        self.assertEqual([s["cold"] for s in result["sites"] if s["function"] == "main"], [1, 1])
        self.assertEqual(result["notes"], [])

    @only_on("x86_64")
    def test_what_is_not_recorded_is_named(self):
        source = self.write("a.c", """
            #include <immintrin.h>
            _Alignas(16) char state[512];
            int main(void) { _mm_prefetch(state, _MM_HINT_T0); _mm_clflush(state); _fxsave(state); _fxsave(state); }""")
        self.assertIn("llvm.x86.fxsave", self.llscope("run", source).stderr)
        self.assertEqual(self.view("memory")["notes"],
                         ["a.c: the accesses of llvm.x86.fxsave are not recorded, as in main."])
