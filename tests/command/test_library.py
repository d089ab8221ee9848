"""The shared library and its headers, as a host's build sees them."""

import re

from support import BUILD, CLANG, LLVM_BIN, ROOT, CommandTest

HEADERS = sorted((ROOT / "include" / "llscope").glob("*.h"))


class Library(CommandTest):
    def test_each_header_stands_alone_in_c11_and_cxx(self):
        include = self.execute(LLVM_BIN / "llvm-config", "--includedir").stdout.strip()
        for header in HEADERS:
            for language in (["-xc", "-std=c11"], ["-xc++", "-std=c++11"]):
                self.execute(CLANG, *language, "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only",
                             "-I", ROOT / "include", "-isystem", include, header)

    def test_it_exports_what_the_headers_declare_and_no_more(self):
        declared = set(re.findall(r"^(?:LLSCOPE_API|__attribute__\(\(weak.*\)\) )[^(;]*?(llscope_\w+)\(", "".join(h.read_text() for h in HEADERS), re.M))
        symbols = self.execute(LLVM_BIN / "llvm-nm", "-D", "--defined-only", BUILD / "lib" / "libllscope.so").stdout
        self.assertEqual(set(re.findall(r" [B-Za-z] (\w+)", symbols)), declared)
