"""llscope as it is installed: from a moved prefix, and from its package."""

import os
import re
import shlex
import shutil

from needs import DEBIAN_LIBRARIES, needs
from support import BUILD, CLANG, LLVM_TARGET, CommandTest, long
from test_bridges import check_bridges

PROGRAM = """
    #include <llscope/annotate.h>
    #include <stdio.h>
    static char pool[64];
    int main(void) {
        LLSCOPE_POOL_ALLOCATED(pool, 48);
        puts("hello");
    }
"""


class Installed(CommandTest):
    def install(self):
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved é")

    def check_main_job(self, prefix):
        command = prefix / "bin" / "llscope"
        result = self.execute(command, "run", self.write("hello.c", PROGRAM), env={"LD_DEBUG": "files"})
        self.assertEqual(result.stdout, "hello\n")
        self.assertIn(f"{prefix}/lib/llscope/../libllscope.so", result.stderr)
        self.assertNotIn(str(BUILD), result.stderr)
        self.assertIn(("pool", 48), [(o["kind"], o["bytes"]) for o in self.view("memory")["objects"]])

    def test_the_command_runs_from_a_moved_prefix(self):
        self.check_main_job(self.install())

    def test_a_host_builds_through_pkg_config(self):
        prefix = self.install().rename(self.folder / "with space")
        flags = self.execute("pkgconf", "--cflags", "--libs", "llscope", env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
        self.execute(CLANG, "-std=c11", prefix / "share/doc/llscope/examples/hosts/stack.c", *shlex.split(flags.stdout))
        self.assertIn("entry needs at most", self.execute("./a.out", env={"LD_LIBRARY_PATH": f"{prefix}/lib"}).stdout)

    def test_the_examples_build_through_find_package_and_are_right(self):
        prefix = self.install()
        hosts = prefix / "share/doc/llscope/examples/hosts"
        self.execute("cmake", "-S", hosts, "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}",
                     f"-DCMAKE_C_COMPILER={CLANG}", "-DCMAKE_C_FLAGS=-g -Wall -Wextra -Werror")
        self.execute("cmake", "--build", "out")
        output = {name: self.execute(f"out/{name}").stdout for name in ("stack", "calls", "memory", "backtrace", "passes")}
        leaf, entry, worst = map(int, re.findall(r"\d+", output["stack"]))
        self.assertIn(leaf, range(8008, 8040))
        self.assertEqual(worst, leaf + entry + 64)
        # The Collatz sequence of 27 has 41 odd steps and 70 even ones.
        self.assertCountEqual(output["calls"].splitlines(), [
            "the host called step 111 times", "step called triple 41 times, indirectly",
            "step called halve 70 times, indirectly"])
        self.assertEqual(re.findall(r"\d+", output["memory"]), ["10240", "32", "10240", "64", "1024"])
        self.assertEqual(re.findall(r"^ +\d+  (\w+)", output["backtrace"], re.M)[:4], ["capture", "inner", "outer", "main"])
        self.assertRegex(output["passes"], r"^optimising took [1-9].*\ngenerating code took [1-9].*\n$")
        self.check_calculator(hosts)
        python = self.execute("python3", "-B", hosts / "host.py", prefix / "lib" / "libllscope.so").stdout
        self.assertIn("fib(20) is 6765\n", python)
        self.assertEqual(sum(map(int, re.findall(r"called fib (\d+)", python))), 2 * 10946 - 1)

    def check_calculator(self, hosts):
        shutil.copy(hosts / "calculator" / "fib.calc", self.folder)
        self.assertEqual(self.execute("out/calculator", "fib.calc", "0").stdout,
                         "error: a divisor must be positive\n  in mean at fib.calc:4:18\n  in main at fib.calc:5:11\n")
        self.assertEqual(self.execute("out/calculator", "fib.calc", "10").stdout, f"{143 // 10}\n")
        self.assertIn("recursion", [reason["kind"] for reason in self.functions("stack")["main"]["reasons"]])
        self.assertGreater(self.functions("calls")["fib"]["calls"], 10)
        (cells,) = [o for o in self.view("memory")["objects"] if o["name"] == "cells"]
        self.assertEqual(cells["bytes_written"], 9 * 8)
        passes = {(p["name"], p["phase"]) for p in self.view("passes")["passes"]}
        self.assertLessEqual({("parse", "host"), ("InstCombinePass", "optimize"),
                              (f"{LLVM_TARGET} Assembly Printer", "codegen")}, passes)

    @needs("groff")
    def test_the_man_page_has_every_option(self):
        result = self.execute("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                              self.install() / "share/man/man1/llscope.1")
        self.assertEqual(result.stderr, "")
        for command in ("run", "stack", "trace", "symbolize"):
            for option, meaning in re.findall(r"^  (--[\w-]+).*  (\S.*)$", self.llscope(command, "--help").stdout, re.M):
                self.assertRegex(result.stdout, rf"{option}.*\s+{re.escape(meaning.replace('`', ''))}")

    def test_bash_completes(self):
        prefix = self.install()
        for words, expected in (("st", "stack"), ("run --sample-l", "--sample-lines"), ("stack --sample-l", ""),
                                ("run --collect = calls,b", "calls,blocks"), ("stack --sort w", "worst"), ("run a.c -- --q", "")):
            result = self.execute("bash", "-c", """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                  _llscope; echo "${COMPREPLY[*]}" """,
                                  prefix / "share/bash-completion/completions/llscope", prefix / "bin" / "llscope",
                                  *words.split())
            self.assertEqual(result.stdout.strip(), expected, words)

    @long
    def test_the_package_installs_and_names_what_it_needs(self):
        if not shutil.which("dpkg"):
            self.skipTest("this system has no dpkg")
        self.execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages")
        (package,) = (self.folder / "packages").glob("llscope_*.deb")
        root = self.folder / "root"
        (root / "var/lib/dpkg").mkdir(parents=True)
        # Configuring would only run ldconfig, on the real system.
        self.execute("dpkg", f"--root={root}", "--log=dpkg.log", "--force-not-root", "--force-bad-path", "--unpack", package)
        self.check_main_job(root / "usr")
        check_bridges(self, root / "usr", BUILD)
        depends = self.execute("dpkg-deb", "--field", package, "Depends").stdout.strip()
        self.assertEqual(len(set(re.findall(r"libllvm\d+", depends))), 1, depends)
        self.execute("dpkg-checkbuilddeps", "-I", "-d", depends, "/dev/null")
        needed = re.findall(r"NEEDED +(\S+)", self.execute("objdump", "-p", root / "usr/lib/libllscope.so").stdout)
        for file in (*(f"*/{DEBIAN_LIBRARIES.name}/{name}" for name in needed), os.path.realpath(CLANG)):
            owners = re.findall(r"^[^:,]+", self.execute("dpkg", "--search", file).stdout, re.M)
            self.assertTrue(set(owners) & set(re.findall(r"[^\s,]+", depends)), f"{file} is in {owners}")
