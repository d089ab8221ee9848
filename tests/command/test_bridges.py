"""The bridges that one installation holds, one for each LLVM that it was built with."""

import os
import pathlib

from support import BUILD, LLVM_BIN, CommandTest

COUNTING = """
    #include <stdio.h>
    long calls;
    int fib(int n) { calls++; return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    int main(void) { fib(15); printf("%ld", calls); }
"""


def check_bridges(test, prefix, build):
    """The installation counts the calls in the lli of each LLVM that the build has a bridge for."""
    for tools in map(pathlib.Path, (build / "bridged_llvms.txt").read_text().split(";")):
        with test.subTest(tools):
            test.execute(tools / "clang", "-c", "-emit-llvm", test.write("fib.c", COUNTING))
            calls = test.execute(prefix / "bin/llscope", "record", "-q", "--", tools / "lli", "fib.bc").stdout
            test.assertEqual(test.functions("calls")["fib"]["calls"], int(calls))


class Bridges(CommandTest):
    def test_one_installation_records_the_jit_of_each_llvm(self):
        prefix = self.folder / "prefix"
        self.execute("cmake", "--install", BUILD, "--prefix", prefix)
        # CI builds for two LLVMs anyway, and saves a third build by adding the bridge of one to the other.
        if other := os.environ.get("LLSCOPE_OTHER_BUILD"):
            self.execute("cmake", "--install", other, "--prefix", prefix, "--component", "bridges")
            check_bridges(self, prefix, pathlib.Path(other))
        check_bridges(self, prefix, BUILD)

    def test_nothing_needs_llvms_rtti(self):
        files = [BUILD / "lib/libllscope.so", *(BUILD / "lib/llscope").glob("llscope*")]
        needed = self.execute(LLVM_BIN / "llvm-nm", "-Duj", *files).stdout.split()
        self.assertTrue(any(name.startswith("_ZTVN4llvm") for name in needed))
        self.assertEqual([name for name in needed if name.startswith(("_ZTI", "__dynamic_cast"))], [])
