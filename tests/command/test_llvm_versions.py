"""The build, given LLVMs of other versions and settings. A script stands in for their llvm-config."""

import json
import pathlib
import shutil

from support import CLANG, LLVM_BIN, LLVM_MAJOR, ROOT, CommandTest, long


class OtherLlvms(CommandTest):
    def llvm_config(self, **answers):
        """Answers as the real one does, but for the questions named here. None makes one fail."""
        cases = "".join(f"--{name.replace('_', '-')}) {'exit 1' if answer is None else f'echo {answer}'} ;;\n"
                        for name, answer in answers.items())
        path = self.folder / self.write("llvm-config", f'#!/bin/sh\ncase $1 in\n{cases}*) {LLVM_BIN}/llvm-config "$@" ;;\nesac\n')
        path.chmod(0o755)
        return path

    def configure(self, llvm, *options, status=0):
        result = self.execute("cmake", "-S", ROOT, "-B", "out", "-G", "Ninja", f"-DLLSCOPE_LLVM={llvm}", *options,
                              status=status, env={"CC": str(CLANG), "CXX": f"{CLANG}++"})
        return " ".join(result.stderr.split())

    def headers_with_checks(self):
        """A copy of LLVM's headers, as an LLVM with assertions would install them."""
        real = pathlib.Path(self.execute(LLVM_BIN / "llvm-config", "--includedir").stdout.strip())
        for part in ("llvm", "llvm-c"):
            shutil.copytree(real / part, self.folder / "include" / part)
        settings = self.folder / "include/llvm/Config/abi-breaking.h"
        settings.write_text(settings.read_text().replace("BREAKING_CHECKS 0", "BREAKING_CHECKS 1"))
        return self.folder / "include"

    def test_an_llvm_that_is_too_old_or_absent_is_refused(self):
        for llvm in ("17", self.llvm_config(version="17.0.6")):
            self.assertIn("needs LLVM 18 or later, and cannot be built for LLVM 17", self.configure(llvm, status=1))
        self.assertIn("needs LLVM 98 (or", self.configure("98", status=1))
        self.assertIn("needs /no/llvm-config to be a working llvm-config", self.configure("/no/llvm-config", status=1))

    def test_a_bare_new_llvm_with_assertions_configures_for_the_static_library_with_a_warning(self):
        if LLVM_MAJOR < 22:
            self.skipTest("this LLVM lacks a library that later ones have")
        llvm = self.llvm_config(version="99.0.0git", assertion_mode="ON", link_shared=None, bindir="/nowhere",
                                cxxflags="-O3 -DOF_LLVM=1")
        self.assertIn("Only `make static` does without it", self.configure(llvm, status=1))
        self.assertRegex(self.configure(llvm, "-DLLSCOPE_ONLY=static"), r"Warning .* tested .* not with LLVM 99")
        commands = json.loads((self.folder / "out/compile_commands.json").read_text())
        (words,) = [each["command"].split() for each in commands if each["file"].endswith("bridge/ir.cpp")]
        self.assertEqual([word for word in words if word.endswith("NDEBUG")][-1], "-UNDEBUG")
        self.assertEqual({"-DOF_LLVM=1", "-O3"} & set(words), {"-DOF_LLVM=1"})

    @long
    def test_the_bridge_compiles_for_an_llvm_with_assertions(self):
        llvm = self.llvm_config(assertion_mode="ON", includedir=self.headers_with_checks())
        self.configure(llvm, "-DLLSCOPE_WERROR=ON")
        self.assertRegex(self.execute("ninja", "-Cout", "-t", "query", "agent").stdout, r"llscope-agent-\S+-checked\.so")
        self.execute("ninja", "-Cout", "folder_bridge", "folder_plugin")
        needed = self.execute(LLVM_BIN / "llvm-nm", "-uj", "out/libfolder_bridge.a").stdout.split()
        self.assertLessEqual({"__assert_fail", "_ZN4llvm23EnableABIBreakingChecksE"}, set(needed))
        self.assertNotIn("_ZN4llvm24DisableABIBreakingChecksE", needed)
