"""The shared library and its headers, as a host's build sees them."""

import ctypes
import re

from needs import DEBIAN_LIBRARIES
from support import BUILD, CLANG, LLVM_BIN, LLVM_TARGET, ROOT, CommandTest

HEADERS = sorted((ROOT / "include" / "llscope").glob("*.h"))
DECLARATIONS = "".join(header.read_text() for header in HEADERS)
LIBRARY = BUILD / "lib" / "libllscope.so"
ARGUMENT_ERROR = 2


class Library(CommandTest):
    def test_each_header_stands_alone_in_c11_and_cxx(self):
        include = self.execute(LLVM_BIN / "llvm-config", "--includedir").stdout.strip()
        for language in ("c", "c++"):
            self.execute(CLANG, f"-x{language}", f"-std={language}11", "-Wall", "-Wextra", "-pedantic", "-Werror",
                         "-fsyntax-only",
                         "-I", ROOT / "include", "-isystem", include, *HEADERS)
        self.execute(CLANG, "-xc++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only",
                     "-I", ROOT / "include", "-isystem", include, *HEADERS[0].parent.glob("*.hpp"))

    def test_it_exports_what_the_headers_declare_and_no_more(self):
        declared = set(re.findall(r"^(?:LLSCOPE_API|__attribute__\(\(weak.*\)\) )[^(;]*?(llscope_\w+)\(", DECLARATIONS, re.M))
        symbols = self.execute(LLVM_BIN / "llvm-nm", "-D", "--defined-only", LIBRARY).stdout
        self.assertEqual(set(re.findall(r" [B-Za-z] (\w+)", symbols)), declared)

    def test_null_arguments_are_errors(self):
        library = ctypes.CDLL(str(LIBRARY))
        functions = re.findall(r"LLSCOPE_API ([^(;]*?)\s*(llscope_\w+)\(([^;]*\*[^;]*|[^;]*Ref [^;]*)\);", DECLARATIONS)
        self.assertGreater(len(functions), 70)
        for result, name, _ in functions:
            function = getattr(library, name)
            function.restype = ctypes.c_void_p
            returned = function(*[None] * 8)
            if result == "llscope_error *":
                self.assertEqual(library.llscope_error_get_code(ctypes.c_void_p(returned)), ARGUMENT_ERROR, name)

    def test_another_major_version_of_llvm_is_refused(self):
        own = int(self.execute(LLVM_BIN / "llvm-config", "--version").stdout.partition(".")[0])
        others = {int(re.search(r"\d+", path.name)[0]): path
                  for path in DEBIAN_LIBRARIES.glob("libLLVM-*.so")}
        others.pop(own, None)
        if not others:
            self.skipTest("only one LLVM is installed")
        self.write("host.c", """
            #include <dlfcn.h>
            #include <stdio.h>
            #define CALL(library, name, ...) ((void *(*)())dlsym(library, name))(__VA_ARGS__)
            int main(int argc, char **argv) {
                void *llvm = dlopen(argv[1], RTLD_NOW | (argc > 3 ? RTLD_GLOBAL : RTLD_LOCAL));
                void *llscope = dlopen(argv[2], RTLD_NOW), *session, *jit;
                void *error = CALL(llscope, "llscope_session_create", NULL, &session);
                if (argc == 3) {
                    CALL(llvm, "LLVMInitialize" TARGET "TargetInfo");
                    CALL(llvm, "LLVMInitialize" TARGET "Target");
                    CALL(llvm, "LLVMInitialize" TARGET "TargetMC");
                    if (error || CALL(llvm, "LLVMOrcCreateLLJIT", &jit, NULL))
                        return 1;
                    error = CALL(llscope, "llscope_attach_lljit", session, jit);
                }
                puts(CALL(llscope, "llscope_error_message", error));
            }
        """)
        host = self.build_natively("-std=c17", "-w", f'-DTARGET="{LLVM_TARGET}"', "host.c")
        # A library's private copy, such as a graphics driver's, matters only if the JIT is its own.
        for major, other in others.items():
            for scope in (["global"], []):
                self.assertRegex(self.execute(host, other, LIBRARY, *scope).stdout,
                                 f"built for LLVM {own}.* LLVM {major if major >= 16 else 'before 16'}")
