"""A build on a system that has no npm."""

import os
import pathlib
import shutil
import sys

from support import BUILD, CLANG, LLVM_BIN, ROOT, CommandTest

UNSUPPORTED = 5
SAVE_REPORT = """
    import ctypes, sys
    library, profile = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
    library.llscope_profile_save_report.restype = ctypes.c_void_p
    assert not library.llscope_profile_open(b"llscope.db", ctypes.byref(profile))
    print(library.llscope_error_get_code(ctypes.c_void_p(library.llscope_profile_save_report(profile, None, b"page.html"))))"""


class WithoutNpm(CommandTest):
    def setUp(self):
        super().setUp()
        self.programs = self.folder / "programs"
        self.programs.mkdir()
        for folder in map(pathlib.Path, filter(os.path.isabs, os.get_exec_path())):
            for program in folder.glob("*"):
                if program.name not in ("node", "npm") and not os.path.lexists(self.programs / program.name):
                    (self.programs / program.name).symlink_to(program)

    def configure(self, *options, status=0):
        result = self.execute("cmake", "-S", ROOT, "-B", "out", "-G", "Ninja", f"-DLLSCOPE_LLVM={LLVM_BIN}/llvm-config", *options,
                              status=status, env={"PATH": str(self.programs), "CC": str(CLANG), "CXX": f"{CLANG}++"})
        return " ".join(result.stderr.split())

    def bundles(self):
        return "bundle.mjs" in self.execute("ninja", "-Cout", "-t", "commands", "all").stdout

    def provide(self, name, script):
        (self.folder / self.write(f"programs/{name}", f"#!/bin/sh\n{script}\n")).chmod(0o755)

    def link_library(self):
        """Compiling all of it would take minutes, so all but the page comes from the build that is being tested."""
        out, page = self.folder / "out", "CMakeFiles/folder_output.dir/src/output/view/report_page.S.o"
        self.execute("ninja", "-Cout", page, "CMakeFiles/llscope.dir/src/runtime/placeholder/empty.S.o")
        for archive in BUILD.glob("libfolder_*.a"):
            shutil.copy(archive, out)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, out / part, symlinks=True, dirs_exist_ok=True)
        self.execute(LLVM_BIN / "llvm-ar", "r", out / "libfolder_output.a", out / page)
        library = (out / "lib/libllscope.so").resolve().relative_to(out.resolve())
        self.execute("sh", "-c", "cd out && " + self.execute("ninja", "-Cout", "-t", "commands", "-s", library).stdout)
        return out / library

    def test_all_works_but_the_report_which_says_how_to_get_it(self):
        self.assertIn("All else is built without it", self.configure())
        self.assertFalse(self.bundles())
        library = self.link_library()
        self.execute("out/bin/llscope", "run", self.write("a.c", "int main(void) { return 0; }"))
        self.assertRegex(self.execute("out/bin/llscope", "calls").stdout, r"1 .*main")
        self.write("llscope.html", "earlier")
        for options in ([], ["-o", "-"]):
            result = self.execute("out/bin/llscope", "report", *options, status=2)
            self.assertRegex(" ".join(result.stderr.split()), "built without the report.*npm.*make REPORT=ON")
            self.assertEqual(result.stdout, "")
        self.assertEqual((self.folder / "llscope.html").read_text(), "earlier")
        self.assertEqual(self.execute(sys.executable, self.write("save.py", SAVE_REPORT), library).stdout, f"{UNSUPPORTED}\n")
        self.assertFalse((self.folder / "page.html").exists())

    def test_the_setting_and_the_system_decide(self):
        self.assertIn("needs Node.js 18 or later, with npm", self.configure("-DLLSCOPE_REPORT=ON", status=1))
        self.provide("npm", "exit 1")
        self.provide("node", "exit 0")
        for setting, bundles in (("OFF", False), ("AUTO", True)):
            self.configure(f"-DLLSCOPE_REPORT={setting}")
            self.assertEqual(self.bundles(), bundles)
