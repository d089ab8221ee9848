"""Frames and calls of code that qemu cannot run here: RISC-V's rarer extensions, and landing pads."""

import stack_programs
from support import CLANG, CommandTest

RISCV32 = "--target=riscv32-unknown-elf"


class InstructionSets(CommandTest):
    def prebuilt(self, source, *options):
        self.execute(CLANG, *options, "-w", "-c", source, "-o", "a.o")
        return self.functions("stack", "a.o")

    def test_frames_agree_with_llvm_where_encodings_are_shared(self):
        program = stack_programs.generate(5, 16)
        self.write("a.c", program.source + """
            double mix(double a, float b) { volatile float x[4] = {a, b}; sink = x[1] * a; wrapped(); return x[0] / b; }
            """)
        for options in (["-march=rv32ima_zca_zcmp"], ["-march=rv32imac_zdinx"], ["-march=rv32imafdc", "-mabi=ilp32d"],
                        ["-march=rv32ec", "-mabi=ilp32e"]):
            with self.subTest(options=options):
                functions = self.prebuilt("a.c", RISCV32, "-Os", "-fstack-usage", *options)
                lines = [line.split("\t") for line in (self.folder / "a.su").read_text().splitlines()]
                expected = {where.rpartition(":")[2]: int(size) for where, size, kind in lines if kind == "static"}
                expected = {name: size for name, size in expected.items() if program.alignments.get(name, 0) <= 4}
                self.assertGreater(len(expected), 20)
                self.assertEqual({name: functions[name]["frame_bytes"] for name in expected}, expected)
                self.assertEqual([gap for f in functions.values() for gap in f["reasons"] if gap["kind"] == "asm"], [])

    def test_an_encoding_is_not_guessed_without_the_extension(self):
        self.write("a.s", """
            .globl f; .type f, @function
            f: .insn 2, 0xb842; .insn 2, 0xbe42  # cm.push and cm.popret, or with doubles two stores
            .size f, 4
            """)
        self.assertEqual(self.prebuilt("a.s", RISCV32, "-march=rv32ima_zca_zcmp")["f"]["worst_bytes"], 16)
        (gap,) = self.prebuilt("a.s", RISCV32, "-march=rv32imac")["f"]["reasons"]
        self.assertEqual(gap["cause"], "undecodable")

    def test_routines_that_save_registers_dip_to_their_largest_frame(self):
        self.write("a.c", """
            __attribute__((noinline)) static int leaf(void) { static volatile int v; return v; }
            int f(void) { int a = leaf(), b = leaf(), c = leaf(), d = leaf(), e = leaf(); return a * b + c * d - e; }
            """)
        # Room for all thirteen registers, aligned to 16 bytes.
        for target, depth in ((RISCV32, 64), ("--target=riscv64-unknown-elf", 112)):
            self.assertEqual(self.prebuilt("a.c", target, "-Os", "-msave-restore")["f"]["worst_bytes"], depth)

    def test_a_call_that_only_a_landing_pad_makes(self):
        self.write("a.cpp", """
            extern "C" {
            void may_throw(int, int, int, int, int, int, int, int, int, int);
            __attribute__((noinline)) static void deep() { volatile char bytes[3000]; for (auto &byte : bytes) byte = 1; }
            void f() { try { may_throw(1, 2, 3, 4, 5, 6, 7, 8, 9, 10); } catch (...) { deep(); } }
            }""")
        # On x86 the arguments are pushed, and the unwinder pops them before it lands.
        for target in ("i686-linux-gnu", "x86_64-linux-gnu", "aarch64-linux-gnu", "thumbv7m-none-eabi", "riscv64-linux-gnu"):
            with self.subTest(target=target):
                functions = self.prebuilt("a.cpp", f"--target={target}", "-Os")
                self.assertGreater(functions["f"]["known_bytes"], 3000)
                self.assertEqual({gap["kind"] for gap in functions["f"]["reasons"]}, {"external"})
