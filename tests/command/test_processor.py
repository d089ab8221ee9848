"""All that knows a processor that llscope runs on lies in its own folder of src/arch/, or in the lists of arch/all/."""

import re
import unittest

from support import ROOT

SOURCES = ROOT / "src"

# Each kind of knowledge: its pattern, and a line that has it.
X86_64 = {
    "the processor's name": (r"(?i)x86|amd64|\bi[3-6]86\b", "case R_X86_64_PC32:"),
    "a register": (
        r"(?i)(?<![a-z0-9])(r[abcd]x|r[sd]i|[re][sbi]p|e[abcd]x|[xyz]mm\d+)(?![a-z0-9])|%(r\d+|[fg]s)\b",
        "uintptr_t sp = values[DWARF_RSP];"),
    "an extension": (r"(?i)(?<![a-z])(avx|sse\d|mmx|xsave|rdtsc|cpuid|retpoline)", "if (has_avx2())"),
    "an intrinsic": (r"intrin\.h|\b_mm\d*_|\b__m(64|128|256|512)|__builtin_(ia32|cpu)_", "#include <immintrin.h>"),
    "an attribute": (r"force_align_arg_pointer|\btarget\(\"", '__attribute__((target("bmi2")))'),
    "a system call that others lack": (r"\bSYS_(v?fork|arch_prctl|open|stat)\b", "number == SYS_fork"),
    "a probe's instruction": (r'\b(mov|add|sub|inc|cmp|test|xadd|lea)[qlb] +[$%{]', '"movq $0, (%s)"'),
}
AARCH64 = {
    # Its name may stand elsewhere, as a target whose files are read.
    "a relocation": (r"\bR_AARCH64_", "case R_AARCH64_CALL26:"),
    "a register": (r"\b(tpidr|cntvct)_el0\b|(?<![\\\w])[xw](1[5-9]|2\d|30)\b", '"mov x17, x16"'),
    "an intrinsic": (r"arm_(neon|sve|acle)\.h|\bu?int\d+x\d+_t\b|\bv(ld|st)[1-4]q?_", "uint8x16_t bytes;"),
}
EITHER = {
    "a signal's context": (r"\buc_mcontext\b|\bgreg_t\b|\bsa_restorer\b", "context->uc_mcontext.fpregs = 0;"),
    # A symbol's name and an empty statement are the same everywhere.
    "inline assembly": (r'asm(__)? *(volatile *\("[^"]|\("[^"]+" *:|\("[^" ]*[ ;%\\])',
                        '__asm__ volatile("pause");'),
}
# Each with the folders that may show it.
SIGNS = [(X86_64, {"x86_64", "all"}), (AARCH64, {"aarch64", "all"}), (EITHER, {"x86_64", "aarch64"})]


def signs_in(line, signs):
    return [name for name, (pattern, _) in signs.items() if re.search(pattern, line)]


class Processor(unittest.TestCase):
    maxDiff = None

    def test_no_other_source_knows_it(self):
        for signs, folders in SIGNS:
            files = [path for path in SOURCES.rglob("*")
                     if path.is_file() and not any(SOURCES / "arch" / folder in path.parents for folder in folders)]
            self.assertGreater(len(files), 100)
            found = [f"{path.relative_to(ROOT)}:{number}: {sign}: {line.strip()}"
                     for path in files
                     for number, line in enumerate(path.read_text().splitlines(), 1)
                     for sign in signs_in(line, signs)]
            self.assertEqual(found, [], "move this behind the folder's arch.h")

    def test_each_sign_is_noticed(self):
        for signs, _ in SIGNS:
            for name, (_, example) in signs.items():
                self.assertIn(name, signs_in(example, signs))
