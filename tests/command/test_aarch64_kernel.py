"""AArch64 under a real kernel, with pages of 16 KiB, on an emulated machine.

An emulator of single programs has its own signal frames, has no vDSO, and only pretends to have large pages.
"""

import json
import pathlib
import re
import shutil
import unittest

from needs import needs
from support import BUILD, HOST_BUILD, LLVM_BIN, ROOT, CommandTest, long, only_on
from test_aarch64 import EVERYTHING, PRELUDE, WORKLOAD, check_workload

# The handler asks for a stack of its own, so the kernel's frame is moved there. It returns once, and then faults.
SIGNALS = PRELUDE + r"""
    #include <arm_sve.h>
    #include <signal.h>
    #include <sys/time.h>
    #include <time.h>
    static char other_stack[1 << 17];
    static volatile int ticks, is_last, strays;
    KEEP void handle(int number) {
        char here;
        strays += (uintptr_t)&here - (uintptr_t)other_stack >= sizeof other_stack;
        ticks += is_last ? *nowhere : 1;
    }
    KEEP int spin(void) {
        svuint64_t sums = svindex_u64(0, 1);
        uint64_t turns = 0;
        for (; ticks < 50 || clock() < CLOCKS_PER_SEC / 2; turns++) sums = svadd_x(svptrue_b64(), sums, 1);
        return svlastb(svptrue_b64(), sums) == turns + svcntd() - 1;
    }
    KEEP void wait_for_last(void) { for (is_last = 1;;) continue; }
    KEEP void deep(void) { volatile char room[100000]; for (int i = 0; i < 100000; i += 1000) room[i] = 1; }
    int main(void) {
        deep();
        sigaltstack(&(stack_t){other_stack, 0, sizeof other_stack}, 0);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, 0);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, 0);
        printf("%ld %d %d\n", svcntb(), spin(), strays), fflush(stdout);
        wait_for_last();
    }"""

UNIT_TESTS = ("live_test", "sessions_test", "unwind_test")
SCRIPT = """
    export LD_LIBRARY_PATH=/lib PATH=/llscope/bin
    say() { printf '\\n<%s>' "$1"; shift; "$@"; printf '</>\\n'; }
    for test in /tests/*; do say "${test##*/}" "$test" 2>&1; done
    say page llscope record -q /workload
    for view in calls memory backtrace; do say "$view" llscope "$view" --json; done
    echo 256 >/proc/sys/abi/sve_default_vector_length
    say signals llscope record -q --collect=samples /signals
    say crash llscope backtrace --json
    say stack llscope stack --json
    say jit llscope record -q /bin/lli --jit-kind=mcjit /jitted.bc
    say jitted llscope calls --json
"""


@long
@only_on("aarch64")
@needs("qemu-system-aarch64", "cpio")
@unittest.skipUnless(HOST_BUILD, "only the emulator can be another machine")
class Kernel(CommandTest):
    def add(self, source, path):
        """Puts a program in the machine, with the libraries that it needs."""
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, self.folder / path)
        listing = self.execute(source, env={"QEMU_SET_ENV": "LD_TRACE_LOADED_OBJECTS=1"}).stdout
        for library in map(pathlib.Path, re.findall(r"(/\S+) \(0x", listing)):
            unpacked = BUILD / "root" / library.relative_to("/")
            if "libllscope" not in library.name:
                shutil.copy(unpacked if unpacked.exists() else library, self.folder / "lib" / library.name)

    def fill_machine(self):
        for name in ("proc", "dev", "tmp", "lib"):
            (self.folder / name).mkdir()
        shutil.copytree(BUILD / "lib", self.folder / "llscope/lib", symlinks=True, ignore=shutil.ignore_patterns("*.a"))
        for source, path in [(BUILD / "bin/llscope", "llscope/bin/llscope"), (BUILD / "path/sh", "bin/sh"),
                             (BUILD / "lib/llscope/llscope", "llscope/lib/llscope/llscope"), (LLVM_BIN / "lli", "bin/lli"),
                             *((BUILD / "tests" / name, f"tests/{name}") for name in UNIT_TESTS)]:
            self.add(source, path)
        self.execute(LLVM_BIN / "clang", ROOT / "tests/programs/first_process.c", "-o", "init")
        self.llscope("cc", "-O2", *EVERYTHING, self.write("a.c", WORKLOAD), "-o", "workload")
        self.llscope("cc", "-O2", "-march=armv8-a+sve", "-mbranch-protection=standard", *EVERYTHING,
                     self.write("b.c", SIGNALS), "-o", "signals")
        self.write("c.c", "int half(int n) { return n / 2; } int main(void) { for (int n = 64; n; n = half(n)); }")
        self.execute(LLVM_BIN / "clang", "-c", "-emit-llvm", "c.c", "-o", "jitted.bc")
        self.write("script", SCRIPT)
        self.execute("bash", "-c", "find . ! -name files | cpio --quiet -o -H newc >files")

    def test_it_records(self):
        self.execute(ROOT / "scripts/aarch64.sh", "kernel", BUILD)
        self.fill_machine()
        console = self.execute(
            "qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on", "-smp", "2", "-m", "3G", "-nographic",
            "-nic", "none", "-no-reboot", "-kernel", BUILD / "kernel", "-initrd", "files",
            "-append", "console=ttyAMA0 loglevel=0 panic=-1").stdout
        said = dict(re.findall(r"^<(\w+)>(.*?)</>$", console, re.S | re.M))
        self.assertIn("jitted", said, console[-3000:])
        for test in UNIT_TESTS:
            self.assertIn("PASSED", said[test])
            self.assertNotIn("FAILED", said[test])

        self.assertEqual(said["page"], "16384\n")
        check_workload(self, lambda name: json.loads(said[name]))

        self.assertEqual(said["signals"], "256 1 0\n")
        crash = json.loads(said["crash"])
        self.assertEqual([f["function"] for f in crash["frames"]], ["handle", "<signal frame>", "wait_for_last", "main"])
        self.assertIn(("spin", "main"), {tuple(f["function"] for f in sample["frames"]) for sample in crash["samples"]})
        self.assertIn(json.loads(said["stack"])["peak_bytes"], range(100000, 110000))

        self.assertEqual({f["name"]: f["calls"] for f in json.loads(said["jitted"])["functions"]}["half"], 7)
