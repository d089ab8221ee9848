"""Names, paths and source are the user's text, and stay text in every output."""

import json
import os
import re

from consumers import FLAMEGRAPH, ExportTest
from needs import peer

NAMES = [b"</script>", b'quo"te\'s', b"semi;colon", b"new\nfn=line", b"=1+1", b"@SUM(A1)", b"esc\x1b[31m\x07\r\t",
         b"bad\xff\xfe\xc3", b"c1\xc2\x9b2J", b"flip\xe2\x80\xae", b"back\\", b"a,b &amp; \\N", b"(1) ends 12", b"%s%n", b" ",
         "größe_関数".encode()]
FILE = b"=x\";</script>\n\x1b[2J\xc2\x9b\xff,&.c"
UNSAFE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\udc80-\udcff]")


def shown(name):
    """As text output spells it."""
    text = name.decode(errors="surrogateescape")
    return re.sub(UNSAFE.pattern + "|\n", lambda match: "".join(f"\\x{byte:02x}" for byte in os.fsencode(match[0])), text)


def program():
    """IR can give a function any name. The C file has the hostile path, source text and crash."""
    def ir_name(name):
        return '@"' + "".join(f"\\{byte:02X}" for byte in name) + '"'

    ir = f"{ir_name(b'=g' + FILE)} = global i32 0\ndeclare void @spin()\n"
    for name in NAMES:
        ir += f"define void {ir_name(name)}() {{\n store volatile i32 1, ptr {ir_name(b'=g' + FILE)}\n"
        ir += " call void @spin()\n ret void\n}\n"
    ir += "define void @each() {\n" + "".join(f" call void {ir_name(name)}()\n" for name in NAMES) + " ret void\n}\n"
    source = b"""#include <stdlib.h>
        void each(void);
        int *volatile heap;
        void (*volatile pointer)(void) = each;
        void spin(void) { for (int i = 0; i < 5000000; i++) __asm__(""); *heap = 1; /* \x1b[2J \xff \xc2\x9b */ }
        int main(void) { heap = malloc(4); pointer(); heap = 0; return *heap; /* \x1b]0;title\x07 */ }"""
    return ir, source


class HostileNames(ExportTest):
    def setUp(self):
        super().setUp()
        ir, source = program()
        self.files = [self.write(os.fsdecode(FILE), source), self.write(os.fsdecode(FILE[:-1] + b"ll"), ir)]
        self.summary = self.llscope("run", *self.files, "--collect=calls,blocks,memory,samples", "--sample-rate=10000",
                                    "--trace=calls,memory", "--timeline", status=139).stderr

    def assert_safe(self, text, about):
        match = UNSAFE.search(text)
        self.assertIsNone(match, (about, match and ascii(text[max(match.start() - 60, 0):match.end() + 20])))
        self.assertNotIn("\nfn=line", text, about)

    def test_terminal_and_json(self):
        self.assert_safe(self.summary, "run")
        self.llscope("stack", self.write("plain.c", "void f(void) {}"), "-o", "plain.db")
        self.llscope("merge", "llscope.db", "-o", os.fsdecode(FILE[:-1] + b"db"))
        views = [["stack"], ["calls"], ["calls", "--tree"], ["calls", "--callers=spin"], ["memory"], ["backtrace"], ["passes"],
                 ["passes", "--by=file"], ["show", "each"], ["show", "main"], ["show", "spin"], ["trace", "--bodies"],
                 ["trace", "--depth=3"], ["diff", "plain.db", "llscope.db", "--fail-on=frame=0"],
                 ["stack", "--max-frame=0", "--max-depth=0"], ["backtrace", os.fsdecode(FILE[:-1] + b"db")],
                 *(["show", os.fsdecode(name)] for name in NAMES)]
        for view in views + [["stack", "--frames"], ["stack", "--suggest-assumptions"], ["stack", "--su"],
                             ["backtrace", "--folded"]]:
            result = self.llscope(*view, "--top=200", status=None)
            self.assertIn(result.returncode, (0, 1), (view, result.stderr))
            self.assert_safe((result.stdout.replace("\t", " ") if "--su" in view else result.stdout) + result.stderr, view)
        for view in views:
            text = self.llscope(*view, "--json", "--top=200", status=None).stdout
            self.assert_safe(text, view)
            for document in text.split("\n")[:-1] if view[0] == "trace" else [text]:
                self.assertIsInstance(json.loads(document), dict)
        self.assertLessEqual({name.decode(errors="replace") for name in NAMES}, set(self.functions("calls")))
        text = self.llscope("stack", "--top=99").stdout
        for name in NAMES:
            self.assertIn(shown(name), text)
        self.assertEqual({line.count("\t") for line in self.llscope("stack", "--su").stdout.splitlines()}, {2})

    def test_errors(self):
        hostile = os.fsdecode(b"\x1b[2J\xc2\x9b\xff\xe2\x80\xae")
        self.write(hostile + ".ll", "define void @f() { oops }")
        for command in (["show", hostile], ["show", "esc"], ["show", "c1"], ["calls", hostile + ".db"],
                        ["stack", hostile + ".ll"], ["diff", hostile, hostile], ["merge", hostile, "-o", "m.db"],
                        ["export", "--format", hostile]):
            self.assert_safe(self.llscope(*command, status=2).stderr, command)

    @peer("go")
    def test_pprof(self):
        rows = self.pprof(self.export("pprof"), "calls")[1]
        self.assertEqual(sum(flat for flat, _ in rows.values()), 2 * len(NAMES) + 3)
        self.assertLessEqual({shown(name) for name in NAMES if name.strip()}, set(rows))
        self.assert_safe(self.consume("go", "tool", "pprof", "-raw", "out.pprof"), "pprof")

    @peer("callgrind_annotate")
    def test_callgrind(self):
        rows = self.callgrind(self.export("callgrind"), "calls")[1]
        module = shown(FILE[:-1] + b"ll")
        self.assertEqual([rows[f"{module}:{shown(name) if name.strip() else chr(92) + 'x20'}"] for name in NAMES],
                         [1] * len(NAMES))
        self.assert_safe((self.folder / "out.callgrind").read_text(), "callgrind")

    @peer(FLAMEGRAPH)
    def test_folded(self):
        total, boxes = self.flames(self.export("folded", "--metric=calls"))
        self.assertEqual(total, 2 * len(NAMES) + 3)
        self.assertEqual([amount for name, amount in boxes if name == "spin"], [1] * len(NAMES))
        self.assertLessEqual({("semi,colon", 2), ("=1+1", 2), ("(1) ends 12_", 2)}, set(boxes))
        for metric in ("cpu", "compile"):
            self.assertGreater(self.flames(self.export("folded", f"--metric={metric}"))[0], 0)
            self.assert_safe((self.folder / "out.folded").read_text(), metric)

    @peer("dot")
    def test_dot(self):
        nodes, arrows = self.graph(self.export("dot", "--top=99"))
        for name in NAMES:
            if name.strip():
                self.assertEqual(arrows["each", shown(name)], ["1"])
        self.assertEqual(len(nodes), len(NAMES) + 3)

    def test_csv(self):
        for table in ("functions", "edges", "sites", "objects", "passes"):
            rows = self.table(f"--table={table}")
            self.assertGreater(len(rows), 1)
            for cell in (cell for row in rows for cell in row.values()):
                self.assert_safe(cell, table)
                self.assertNotRegex(cell, r"^\s*[-=+@]|\n")
        self.assertLessEqual({"'" * (name[0] in b"=@") + shown(name) for name in NAMES}, {row["name"] for row in self.table()})

    def test_chrome(self):
        # Not the tree: DevTools' rounding can drop a call from it that ends at the same time as its caller.
        threads = dict(self.chrome(self.export("chrome"), "events"))
        self.assertLessEqual({name.decode(errors="replace") for name in NAMES}, set(threads["Thread 0"]))
        self.assert_safe((self.folder / "out.chrome").read_text(), "chrome")
