"""However a file was saved, the answers are those for the plain file."""

import re
import textwrap

from needs import peer
from support import CommandTest, InABuild, long

MARK = b"\xef\xbb\xbf"
SOURCE = textwrap.dedent("""\
    int puts(const char *); // REMARK
    static int cells[8];
    static void fill(int i) { cells[i] = i; }
    static void skip(int i) { volatile char pad[200]; pad[0] = (char)i; }
    static void (*const table[])(int) = {fill, skip};
    static void down(int n) { if (n) down(n - 1); }
    int main(void) {
        for (int i = 0; i < 8; i++)
            table[i % 4 == 3](i); // REMARK
        down(2);
        return puts("ok") < 0;
    }
""").encode()
ASSUMPTIONS = b'# REMARK\nexternal puts 1000 # REMARK\n\nrecursion down 100\ntargets "FILE:9" fill'


def as_saved(contents):
    """Each way alone, and then all of them together."""
    crlf = contents.replace(b"\n", b"\r\n")
    return [crlf, MARK + contents, contents.replace(b"REMARK", b"caf\xe9"), MARK + crlf.replace(b"REMARK", b"caf\xe9")]


class Sources(CommandTest):
    def answers(self, path, source=None):
        self.assertEqual(self.run_quietly("-O0", "-g", path).stdout, "ok\n")
        calls, memory = self.view("calls"), self.view("memory")
        places = calls["indirect_sites"] + memory["sites"]
        self.assertEqual({place["file"] for place in places} - {None}, {source or path})
        return {"edges": sorted((e["caller"], e["callee"], e["count"], e["line"], e["column"]) for e in calls["edges"]),
                "possible": [(s["line"], s["possible"], s["open"]) for s in calls["indirect_sites"]],
                "cells": [o["bytes_written"] for o in memory["objects"] if o["name"] == "cells"],
                "frames": {name: (f["line"], f["frame_bytes"]) for name, f in self.functions("stack").items()},
                "shown": re.findall(r"; .*:(\d+)  ([^/\n]*)", self.llscope("show", "main").stdout)}

    def plain_answers(self, path="a.c"):
        answers = self.answers(self.write(path, SOURCE))
        self.assertEqual((answers["cells"], len(answers["edges"])), ([24], 6))
        self.assertIn(("10", "down(2);"), answers["shown"])
        return answers

    def test_line_ends_marks_and_encodings(self):
        plain = self.plain_answers()
        for contents in as_saved(SOURCE):
            with self.subTest(contents[:40]):
                self.assertEqual(self.answers(self.write("a.c", contents)), plain)

    def test_spaces_and_accents_in_paths(self):
        self.assertEqual(self.answers(self.write("mes données/l'été 2.c", SOURCE)), self.plain_answers())

    def test_upper_case_extensions(self):
        plain = self.answers(self.write("a.cpp", b'extern "C" ' + SOURCE))
        for path in ("B.C", "C.CPP", "D.CC", "E.CXX"):
            with self.subTest(path):
                self.assertEqual(self.answers(self.write(path, b'extern "C" ' + SOURCE)), plain)

    @peer("clang-14")
    def test_ir_with_typed_pointers(self):
        plain = self.plain_answers()
        for path, form in (("old.ll", "-S"), ("old.bc", "-c")):
            with self.subTest(path):
                self.execute("clang-14", "-g", "-emit-llvm", form, "a.c", "-o", path)
                self.assertEqual(self.answers(path, "a.c"), plain)
        self.assertIn("void (i32)*", (self.folder / "old.ll").read_text())


@long
class BuiltSources(InABuild, Sources):
    pass


class OtherFiles(CommandTest):
    @peer("clang-14")
    def test_ir(self):
        self.execute("clang-14", "-g", "-emit-llvm", "-S", self.write("a.c", SOURCE), "-o", "l'été 2.LL")
        plain = self.view("stack", "l'été 2.LL")["functions"]
        self.assertEqual(len([f for f in plain if f["frame_bytes"]]), 4)
        for contents in as_saved(b"; REMARK\n" + (self.folder / "l'été 2.LL").read_bytes()):
            self.assertEqual(self.view("stack", self.write("l'été 2.LL", contents))["functions"], plain)

    def test_assumptions(self):
        path = self.write("mes données/l'été 2.c", SOURCE)
        self.llscope("stack", "-O0", path, "-o", "llscope.db")
        frames = {name: f["frame_bytes"] for name, f in self.functions("stack").items()}
        plain = ASSUMPTIONS.replace(b"FILE", path.encode())
        for contents in [plain] + as_saved(plain):
            main = self.functions("stack", "--assume", self.write("mes données/PILE É.TXT", contents))["main"]
            self.assertEqual(main["worst_bytes"], frames["main"] + 100 * frames["down"])
