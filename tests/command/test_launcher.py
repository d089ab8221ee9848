"""`llscope cc` builds itself in however the command is spelled, or says that it did not."""

import os
import select
import signal
import subprocess
import unittest

from support import CLANG, LLSCOPE, LLVM_BIN, CommandTest

PROGRAM = """
    #include <stdio.h>
    __attribute__((noinline)) void step(int n) { printf("%d\\n", n); }
    int main(void) { for (volatile int i = 0; i < 3; i++) step(i); }
"""
NOTHING = "llscope: warning: nothing of llscope's is built into"


class Launcher(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("a.c", PROGRAM)

    def check_records(self, built):
        self.assertEqual(built.stderr, "")
        self.assertEqual(self.llscope("record", "-q", "./a.out").stdout, "0\n1\n2\n")
        self.assertEqual(self.functions("calls")["step"]["calls"], 3)
        (self.folder / "a.out").unlink()

    def shell(self, line, **options):
        return self.execute("bash", "-c", line, LLSCOPE, **options)

    def test_lto_is_found_wherever_it_is_asked_for(self):
        self.write("lto.cfg", "-flto\n")
        self.write("outer", "@inner")
        self.write("inner", "-f'l'to")
        for options in (["-O2", "-flto", "-Xlinker", "-E"], ["-flto", "-Xlinker", "-S"], ["--config=./lto.cfg"],
                        ["--config", "./lto.cfg"], ["@outer"], ["-flto", "-fuse-ld=gold"], ["-flto", "-MD", "-MT", "-c"],
                        ["-flto", "-MD", "-MT", "--"], ["-flto", "-Wl,-rpath,a\"b\\c$d\ne"], ["-flto", "--"]):
            with self.subTest(options):
                self.check_records(self.llscope("cc", *options, "a.c"))
        self.check_records(self.llscope("cc", "a.c", env={"CCC_OVERRIDE_OPTIONS": "# +-flto"}))

    def test_bitcode_is_found_among_the_inputs(self):
        self.llscope("cc", "-O2", "-flto", "-c", "a.c")
        self.execute("gcc", "-c", self.write("other.c", "char odd[] = \"ab\";"))
        self.execute(LLVM_BIN / "llvm-ar", "rcs", "liba.a", "other.o", "a.o")
        for options in (["a.o"], ["liba.a"], ["-L.", "-la", "-fuse-ld=lld"], ["-L.", "-la", f"--ld-path={LLVM_BIN}/ld.lld"]):
            with self.subTest(options):
                self.check_records(self.llscope("cc", *options))

    def test_a_link_without_bitcode_keeps_its_linker(self):
        linker = self.folder / self.write("linker", '#!/bin/sh\necho mine\nexec ld "$@"\n')
        linker.chmod(0o755)
        built = self.llscope("cc", "-flto", "-fno-lto", f"--ld-path={linker}", "a.c")
        self.assertEqual(built.stdout, "mine\n")
        self.check_records(built)

    def test_an_options_value_is_not_llscopes(self):
        self.execute(CLANG, "-c", "a.c", "-o", "plain.o")
        self.write("last", "-Xlinker")
        for options in (["-Xlinker", "--trace"], ["--for-linker", "--trace"], ["@last", "--trace"]):
            with self.subTest(options):
                theirs = self.execute(CLANG, *options, "plain.o").stdout
                self.assertIn("plain.o", theirs)
                self.assertEqual(self.llscope("cc", *options, "--collect=calls", "plain.o").stdout, theirs)
        for name in ("--collect=x", "--exact-frames", "--only"):
            self.llscope("cc", "-c", "a.c", "-o", name)
            self.assertTrue((self.folder / name).exists())
        self.check_records(self.llscope("cc", "-fomit-frame-pointer", "--collect", "blocks,calls", "-I", "-Xlinker",
                                        "--trace", "calls", "a.c"))
        self.assertEqual(self.llscope("trace", "--json", "--function=step").stdout.count('"return"'), 3)

    def test_pipes_are_read_once(self):
        self.write("nested", "-flto @/dev/fd/7")
        for line in ('"$0" cc @<(echo -flto a.c)', 'echo -flto a.c | "$0" cc @/dev/stdin', '"$0" cc -flto -xc - <a.c',
                     '"$0" cc -flto -xc <(cat a.c)', 'mkfifo fifo; echo -flto >fifo & "$0" cc @fifo a.c',
                     '"$0" cc @nested a.c 7< <(echo -O1)', '"$0" cc @<(echo -flto) a.c <&- >&-',
                     'trap "" CHLD; exec "$0" cc -flto a.c'):
            with self.subTest(line):
                self.check_records(self.shell(line))

    def test_options_about_profiles_are_found_in_files(self):
        self.write("pgo.cfg", "-fprofile-generate\n")
        for options, is_added in (([], True), (["--config=./pgo.cfg"], False), (["@pgo.cfg"], False)):
            self.assertEqual("pgo-inline-deferral" in self.llscope("cc", "-###", "-c", "a.c", *options).stderr, is_added)

    def test_variables_are_followed_as_clang_would_wherever_there_may_be_some(self):
        self.execute(CLANG, "-g", "-S", "-emit-llvm", "a.c")
        self.write("debug", "-g")
        # Clang's default configuration, such as conda-forge's, may ask for debug info too.
        is_plain = "Configuration file:" not in self.execute(CLANG, "--version").stdout
        for options, has_none in ((["a.c"], is_plain), (["a.c", "-g"], False), (["a.c", "@debug"], False), (["a.ll"], False),
                                  (["a.c", "--collect=memory"], False)):
            job = self.llscope("cc", "-c", "-###", *options).stderr
            self.assertEqual("debug-variable-locations=false" in job, has_none, options)

    def test_a_link_with_nothing_built_in_says_so(self):
        self.execute("gcc", "-c", "a.c")
        self.write("drop.ld", "SECTIONS { /DISCARD/ : { *(.llscope) } } INSERT AFTER .text")
        self.write("start.c", "void _start(void) {}")
        for options in (["a.o"], ["a.o"], ["a.c", "-Wl,-T,drop.ld"], ["-shared", "-xc", "/dev/null", "-Wl,-T,drop.ld"]):
            self.assertIn(f"{NOTHING} a.out", self.llscope("cc", *options).stderr)
        self.assertIn(f"{NOTHING} other", self.llscope("cc", "a.o", "-Wl,-o,other").stderr)
        for target in ("thumbv7em-none-eabi", "aarch64_be-none-elf", "armeb-none-eabi"):
            bare = [f"--target={target}", "-nostdlib", "-fuse-ld=lld", "-fno-exceptions"]
            self.execute(CLANG, *bare, "-c", "start.c")
            self.assertIn(NOTHING, self.llscope("cc", "--collect=none", *bare, "start.o").stderr)
            self.assertEqual(self.llscope("cc", "--collect=none", *bare, "start.c").stderr, "")

    def test_the_checks_of_build_systems_hear_what_clang_says(self):
        self.execute("gcc", "-c", "a.c")
        self.execute("gcc", "a.o")
        for options in (["a.o", "-o", "conftest"], ["a.o", "-o", "/dev/null"], ["a.o", "-Wl,--version"], ["-v"], [],
                        ["a.o", "-lmissing"], ["a.o", "--nonsense"], ["a.o", "-o"], ["-print-prog-name=ld"], ["@missing"],
                        ["a.c", "-s"], ["a.c", "-Wl,--gc-sections"]):
            with self.subTest(options):
                theirs, ours = self.execute(CLANG, *options, status=None), self.llscope("cc", *options, status=None)
                self.assertEqual((ours.returncode, ours.stdout, ours.stderr), (theirs.returncode, theirs.stdout, theirs.stderr))
        self.assertNotIn(NOTHING, self.llscope("cc", "-###", "a.o", "-o", "conftest2").stderr)

    @unittest.skipUnless(hasattr(os, "pidfd_open"), "this Python lacks pidfd_open")
    def test_a_link_ends_with_the_launcher_and_the_launcher_with_it(self):
        linker = self.folder / self.write("linker", '#!/bin/sh\necho $PPID\nexec cat >/dev/null\n')
        linker.chmod(0o755)
        for ends_launcher in (True, False):
            with subprocess.Popen([LLSCOPE, "cc", f"--ld-path={linker}", "a.c"], cwd=self.folder, stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE) as launcher:
                clang = os.pidfd_open(int(launcher.stdout.readline()))
                self.addCleanup(os.close, clang)
                if ends_launcher:
                    launcher.kill()
                else:
                    signal.pidfd_send_signal(clang, signal.SIGKILL)
                self.assertEqual(launcher.wait(60), -signal.SIGKILL)
                self.assertTrue(select.select([clang], [], [], 60)[0])
