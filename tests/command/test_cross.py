"""`llscope cc` for each processor that can record, on whichever machine this is."""

import re

from support import LEVELS, LLVM_BIN, OTHER_PROCESSOR, CommandTest


class Cross(CommandTest):
    def instructions(self, level, source, *options):
        """Those of each function, as built for AArch64."""
        self.llscope("cc", "--target=aarch64-linux-gnu", level, *options, "-c", self.write("a.c", source))
        listing = self.execute(LLVM_BIN / "llvm-objdump", "-d", "--no-show-raw-insn", "--no-leading-addr", "a.o").stdout
        return {name: [line.split()[0] for line in body.splitlines()]
                for name, body in re.findall(r"<(\w+)>:\n((?:.+\n)+)", listing)}

    def test_aarch64s_probes_have_the_models_barriers(self):
        """No emulator would show that one is missing."""
        source = """
            long three(volatile long *p) { return p[0] + p[1] + p[2]; }
            void ranges(char *to, char *from, long n) { __builtin_memcpy(to, from, n); }
            void let_go(_Atomic long *p) { __c11_atomic_fetch_sub(p, 1, __ATOMIC_RELAXED); }"""
        ordering = {"ldxr", "stxr", "dmb", "stlr", "ldadd"}
        segment = ["ldxr", "stxr", "dmb", "stlr"]
        code = self.instructions("-O2", source, "--collect=memory", "-march=armv8.1-a")
        self.assertEqual({name: [word for word in words if word in ordering] for name, words in code.items()},
                         {"three": segment, "ranges": segment + ["stlr"], "let_go": segment + ["ldadd"]})
        # The header and two addresses are plain, and come before the word that is released.
        stores = [word for word in code["three"][code["three"].index("dmb"):] if word in ("str", "stp", "stlr")]
        self.assertEqual(stores, ["str", "str", "str", "stlr"])

    def test_every_probe_compiles_for_the_other_processor(self):
        source = self.write("a.c", """
            void *malloc(unsigned long); unsigned long strlen(const char *); int strcmp(const char *, const char *);
            int work(int (*callee)(void *), char *text) { return callee(malloc(strlen(text))) + strcmp(text, text + 1); }""")
        for level in LEVELS:
            self.llscope("cc", f"--target={OTHER_PROCESSOR}-linux-gnu", level, "--collect=calls,blocks,memory,contexts",
                         "--trace=calls,memory", "-c", source)
            self.assertIn("llscope_register_unit", self.execute(LLVM_BIN / "llvm-nm", "a.o").stdout)
            self.assertIn("work", self.functions("stack", "a.o"))

    def test_what_cannot_run_here_or_record_at_all_is_told_apart(self):
        source = self.write("a.c", "int main(void) { return 0; }")
        self.assertIn("`llscope cc` builds it to record on its own machine",
                      self.llscope("run", f"--target={OTHER_PROCESSOR}-linux-gnu", source, status=125).stderr)
        self.assertIn("only Linux code for x86-64 and AArch64 can record",
                      self.llscope("cc", "--target=riscv64-linux-gnu", "-c", source, status=1).stderr)
