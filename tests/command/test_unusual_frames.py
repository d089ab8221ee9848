"""Traces through hand-written code, signals and fibers, and through code that was merged."""

import shutil
import unittest

from needs import require
from support import CLANG, LLVM_BIN, CommandTest, long, only_on

LLD = f"--ld-path={LLVM_BIN / 'ld.lld'}"
SIGNAL = "<signal frame>"

PRELUDE = """
    #define _GNU_SOURCE
    #include <signal.h>
    #include <stdlib.h>
    #include <unistd.h>
    #define KEEP __attribute__((noinline))
    #define FOLD static inline __attribute__((always_inline))
    static volatile int zero;
    static int *volatile nowhere;
    """


class UnusualFrames(CommandTest):
    def record(self, source, *options, collect="none", status=139):
        self.write("prelude.h", PRELUDE)
        self.llscope("cc", "-O2", "-g", f"--collect={collect}", "-include", "prelude.h", self.write("a.c", source), *options,
                     "-o", "prog")
        self.llscope("record", "-q", *([f"--collect={collect}"] if collect == "samples" else []), "./prog", status=status)
        return self.view("backtrace")

    def own_frames(self, source, *options):
        """Those of the program, those that stand for something else, and gaps."""
        return [f for f in self.record(source, *options)["frames"]
                if f["function"] != "_start" and (not f["library"] or (f["function"] or "").startswith("<"))]

    def names(self, source, *options):
        return [f["function"] for f in self.own_frames(source, *options)]

    def test_samples_in_hand_written_code_reach_main(self):
        self.record("""
            #include <openssl/bn.h>
            #include <openssl/sha.h>
            #include <time.h>
            static unsigned char bytes[1 << 18];
            static int is_before(int ms) { return clock() < ms * (CLOCKS_PER_SEC / 1000); }
            int main(void) {
                struct timespec now;
                BN_CTX *scratch = BN_CTX_new();
                BIGNUM *base = BN_new(), *modulus = BN_new();
                BN_rand(modulus, 2560, 0, 1);
                BN_rand(base, 2500, 0, 1);
                while (is_before(150)) SHA512(bytes, sizeof bytes, bytes);
                while (is_before(300)) BN_mod_exp(base, base, modulus, modulus, scratch);
                while (is_before(450)) for (int i = 0; i < 9999; i++) clock_gettime(CLOCK_MONOTONIC, &now);
            }""", "-lcrypto", collect="samples", status=0)
        stacks = self.llscope("backtrace", "--folded").stdout.splitlines()

        def microseconds(part):
            return sum(int(stack.split()[-1]) for stack in stacks if part in stack)

        self.assertGreater(microseconds("main_[j]"), 0.95 * microseconds(""))
        for callee in ("SHA512", "BN_mod_exp", "clock_gettime"):
            self.assertTrue([stack for stack in stacks if "main_[j];" in stack and callee in stack], callee)

    def test_a_crash_while_a_symbol_is_bound(self):
        self.execute(CLANG, "-O2", "-shared", "-fPIC", "-o", "libchoice.so", self.write("choice.c", """
            static void *choose(void) { return *(void *volatile *)8; }
            int chosen(void) __attribute__((ifunc("choose")));"""))
        source = """
            int chosen(void);
            KEEP int call(void) { return chosen() + zero; }
            int main(void) { return call() + zero; }"""
        self.assertEqual(self.names(source, "./libchoice.so", "-Wl,-z,lazy"), ["call", "main"])

    def test_nested_signals(self):
        source = r"""
            #include <sys/syscall.h>
            void own_return(void);
            #ifdef __x86_64__
            __asm__(".text; nop; own_return: mov $15, %eax; syscall");
            #else
            __asm__(".text; nop; own_return: mov x8, #139; svc #0");
            #endif
            KEEP void second(int number) { *nowhere = 1; }
            KEEP void first(int number) { raise(SIGUSR2); zero++; }
            int main(void) {
                static char stack[1 << 16];
                sigaltstack(&(stack_t){stack, 0, sizeof stack}, 0);
                sigaction(SIGUSR1, &(struct sigaction){.sa_handler = first, .sa_flags = SA_ONSTACK}, 0);
                // The kernel's form of an action, with SA_RESTORER and a return that has no unwind table.
                syscall(SYS_rt_sigaction, SIGUSR2, (long[]){(long)second, 0x4000000, (long)own_return, 0}, 0, 8);
                return raise(SIGUSR1) + zero;
            }"""
        self.assertEqual(self.names(source), ["second", SIGNAL, "first", SIGNAL, "main"])

    def test_a_fiber_ends_at_its_base(self):
        self.assertEqual(self.names("""
            #include <ucontext.h>
            KEEP int fault(void) { return *nowhere; }
            KEEP void work(void) { zero = fault(); }
            int main(void) {
                ucontext_t fiber;
                getcontext(&fiber);
                fiber.uc_stack = (stack_t){malloc(1 << 16), 0, 1 << 16};
                makecontext(&fiber, work, 0);
                return setcontext(&fiber);
            }"""), ["fault", "work", "<base of a fiber>"])

    @only_on("x86_64")
    def test_a_stop_in_a_plt_that_has_no_unwind_table(self):
        # The trap flag stops the program one instruction after it is set: past the call.
        frames = self.record("""
            KEEP void step(void) {
                __asm__ volatile("pushf; orl $0x100, (%rsp); popf; call getppid@PLT");
                getppid();
            }
            int main(void) { return step(), zero; }""", LLD, "-O0", status=133)["frames"]
        self.assertEqual([f["function"] for f in frames[:3]], [None, "step", "main"])

    def test_folded_functions_are_both_named(self):
        source = """
            KEEP int width(int *p) { return *p * 3; }
            KEEP int height(int *p) { return *p * 3; }
            int main(int argc, char **argv) { zero = width(&argc); return height(nowhere) + zero; }"""
        for linker in (LLD, "-fuse-ld=gold"):
            with self.subTest(linker):
                if linker != LLD:
                    require("ld.gold")
                frame, caller = self.own_frames(source, "-ffunction-sections", linker, "-Wl,--icf=all")
                self.assertEqual(frame["line"], self.line_of("a.c", f"int {frame['function']}("))
                (other,) = {"width", "height"} - {frame["function"]}
                self.assertIn(f"may instead be {other},", frame["note"])
                self.assertIsNone(caller["note"])
        self.assertEqual([(f["function"], f["note"]) for f in self.own_frames(source)], [("height", None), ("main", None)])

    def test_merged_calls_have_a_note(self):
        for gap in ("\n", " "):
            source = """
                KEEP int fault(int n) { return *nowhere + n; }
                FOLD int left(void) { return fault(1); }
                FOLD int right(void) { return fault(2); }
                int main(void) { return (zero ? left() :%s right()) + zero; }""" % gap
            frames = self.own_frames(source)
            self.assertEqual([(f["function"], "merged" in (f["note"] or "")) for f in frames], [("fault", False), ("main", True)])
            self.assertEqual([(f["function"], f["note"]) for f in self.own_frames(source, "--exact-frames")],
                             [("fault", None), ("right", None), ("main", None)])
        self.assertEqual([f["note"] for f in self.own_frames(source, "--exact-frames", "-gno-column-info")], [None] * 3)

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    @long
    def test_panics_that_rustc_merged(self):
        result = self.run_quietly("--exact-frames", "--collect=none", self.write("a.rs", """
            #[inline(always)] fn rows(text: &str) -> u32 { text.parse().unwrap() }
            #[inline(always)] fn columns(text: &str) -> u32 { text.parse().unwrap() }
            #[inline(never)] fn size(tall: bool, text: &str) -> u32 {
                let own = text.to_owned();
                if tall { rows(&own) + 1 }
                else { columns(&own) * 5 }
            }
            fn main() { println!("{}", size(std::env::args().count() > 1, std::hint::black_box("many"))) }"""), status=None)
        if "newer than llscope's LLVM" in result.stderr:
            self.skipTest("rustc's LLVM is too new")
        self.assertEqual(result.returncode, 101, result.stderr)
        frames = self.view("backtrace")["frames"]
        (size,) = [f for f in frames if (f["function"] or "").endswith("::size")]
        self.assertTrue("merged" in (size["note"] or "") or "columns" in frames[frames.index(size) - 1]["function"], frames)
