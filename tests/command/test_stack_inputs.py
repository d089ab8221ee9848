"""Less usual inputs of `llscope stack`: relocated stack maps, scalable vectors, and the spellings of a size."""

import re

from support import CLANG, LLVM_BIN, CommandTest

SVE = ("--target=aarch64-none-elf", "-march=armv8.2-a+sve", "-ffreestanding")
RVV = ("--target=riscv64", "-march=rv64gcv", "-ffreestanding")


class StackMaps(CommandTest):
    def test_addresses_that_the_loader_fills_in(self):
        for name, linkage, size in (("one", "", 96), ("two", "hidden", 4000)):
            self.write(f"{name}.ll", f"""
                declare void @llvm.experimental.stackmap(i64, i32, ...)
                define {linkage} void @{name}() {{
                  %a = alloca [{size} x i8]
                  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, ptr %a)
                  ret void
                }}""")
        for target in ("x86_64-linux-gnu", "aarch64-linux-gnu"):
            for name in ("one", "two"):
                self.execute(LLVM_BIN / "llc", f"-mtriple={target}", "-relocation-model=pic", "-filetype=obj", f"{name}.ll")
            report = self.execute(LLVM_BIN / "llvm-readobj", "--stackmap", "one.o", "two.o").stdout
            expected = dict(zip(("one", "two"), map(int, re.findall(r"stack size: (\d+)", report))))
            for options in (["-pie"], ["-shared"], ["-shared", "-zrel"], ["-pie", "-zpack-relative-relocs"],
                            ["-pie", "--apply-dynamic-relocs"], ["-pie", "--emit-relocs"]):
                with self.subTest((target, options)):
                    self.execute(LLVM_BIN / "ld.lld", "-znotext", "-e", "one", *options, "one.o", "two.o", "-o", "linked")
                    self.assertEqual({n: f["llvm_bytes"] for n, f in self.functions("stack", "linked").items()}, expected)


class ScalableVectors(CommandTest):
    def check_unbounded(self, function):
        self.assertEqual((function["dynamic"], function["worst_bytes"]), (True, None))
        self.assertIn("dynamic", [reason["kind"] for reason in function["reasons"]])

    def vectors(self, name):
        """How many a function's assembly makes room for. One of SVE has at most 256 bytes."""
        body = self.execute(CLANG, *SVE, "-O0", "-S", "-o-", "sve.c").stdout.split(f"\n{name}:")[1]
        return int(re.search(r"addvl\s+sp, sp, #-(\d+)", body)[1])

    def test_a_frame_that_holds_one(self):
        self.write("sve.c", """
            #include <arm_sve.h>
            svint32_t tuple(const int *p) { svint32x3_t v = svld3(svptrue_b32(), p); return svget3(v, 2); }
            svbool_t mask(svbool_t m) { svbool_t copy = m; return copy; }
            int plain(int n) { return n; }""")
        self.write("rvv.c", """
            #include <riscv_vector.h>
            vint32m1_t tuple(const int *p) {
                vint32m1x2_t v = __riscv_vlseg2e32_v_i32m1x2(p, 4);
                return __riscv_vget_v_i32m1x2_i32m1(v, 1);
            }
            vint8m1_t mask(const signed char *p) { size_t n; vint8m1_t v = __riscv_vle8ff_v_i8m1(p, &n, 9); return v; }
            int plain(int n) { return n; }""")
        for source, target in (("sve.c", SVE), ("rvv.c", RVV)):
            self.execute(CLANG, *target, "-O0", "-c", "-fstack-usage", source, "-o", "theirs.o")
            theirs = {name: int(size) for name, size in re.findall(r"(\w+)\t(\d+)\t", (self.folder / "theirs.su").read_text())}
            self.llscope("cc", "--collect=none", *target, "-O0", "-c", source, "-o", "ours.o")
            for inputs in ([*target, "-O0", source], ["ours.o"]):
                with self.subTest(inputs):
                    functions = self.functions("stack", *inputs)
                    self.assertEqual(functions["plain"]["worst_bytes"], theirs["plain"])
                    for name in ("tuple", "mask"):
                        if target == SVE:
                            self.assertEqual(functions[name]["worst_bytes"], theirs[name] + self.vectors(name) * 256)
                        else:
                            self.check_unbounded(functions[name])
        fixed = self.functions("stack", *SVE, "-O0", "-msve-vector-bits=512", "sve.c")
        self.assertEqual(fixed["tuple"]["worst_bytes"], fixed["tuple"]["llvm_bytes"] + self.vectors("tuple") * 64)

    def test_a_bounded_alloca_does_not_hide_their_spills(self):
        self.write("a.c", """
            #include <arm_sve.h>
            __attribute__((noinline)) void use(char *p) { __asm__ volatile("" :: "r"(p) : "memory"); }
            void spills(int *p, unsigned char n) {
                svint32_t v = svld1(svptrue_b32(), p);
                use(__builtin_alloca(n));
                svst1(svptrue_b32(), p, v);
            }
            void bounded(unsigned char n) { use(__builtin_alloca(n)); }""")
        self.assertRegex(self.execute(CLANG, *SVE, "-O2", "-S", "-o-", "a.c").stdout, r"addvl\s+sp, sp, #-")
        functions = self.functions("stack", *SVE, "-O2", "a.c")
        self.assertGreaterEqual(functions["spills"]["worst_bytes"], functions["bounded"]["worst_bytes"] + 256)
        self.assertGreaterEqual(functions["bounded"]["worst_bytes"], 255)

    def test_an_address_stored_past_one_is_still_a_target(self):
        self.write("a.ll", """
            target triple = "aarch64-none-elf"
            %pair = type { <vscale x 4 x i32>, <vscale x 4 x i32> }
            @table = internal global [64 x ptr] zeroinitializer
            define internal void @target() { ret void }
            define void @caller() "target-features"="+sve" {
              %unused = alloca %pair
              %array = alloca [2 x <vscale x 4 x i32>]
              %next = getelementptr <vscale x 4 x i32>, ptr @table, i64 1
              store ptr @target, ptr %next
              %found = load volatile ptr, ptr getelementptr (i8, ptr @table, i64 32)
              call void %found()
              ret void
            }""")
        (site,) = self.view("calls", "-O0", "a.ll")["indirect_sites"]
        self.assertEqual(site["possible"], ["target"])


class Sizes(CommandTest):
    def test_options_and_assumptions_read_the_same_spellings(self):
        self.write("a.c", "void outside(void); void f(void) { outside(); }")
        self.llscope("cc", "-c", "a.c")
        frame = self.functions("stack", "a.o")["f"]["frame_bytes"]
        for text, size in (("2KB", 2048), ("2kb", 2048), ("2KiB", 2048), ("2k", 2048), ("3MB", 3 << 20), ("3MiB", 3 << 20),
                           ("1GB", 1 << 30), ("512B", 512), ("0x20K", 32768)):
            with self.subTest(text):
                self.write("assumed", f"external outside {text}\n")
                self.assertEqual(self.functions("stack", "a.o", "--assume", "assumed")["f"]["worst_bytes"], frame + size)
                for spare, status in ((0, 0), (1, 1)):
                    self.write("assumed", f"external outside {size - frame + spare}\n")
                    self.llscope("stack", "a.o", "--assume", "assumed", "--max-depth", text, status=status)
        for text in ("2iB", "2KK", "KB", "1.5KB", "-1K", "9000000000G"):
            self.write("assumed", f"external outside {text}\n")
            for options in (["--assume", "assumed"], [f"--max-depth={text}"]):
                self.assertIn("whole number", self.llscope("stack", "a.o", *options, status=2).stderr)
