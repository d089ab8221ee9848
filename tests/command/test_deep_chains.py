"""What is written for a long chain of calls grows with its length, and says where it is cut."""

import re

from consumers import ExportTest
from needs import peer

DEEPEST = 400
CUT = "cut after 400 frames"


@peer("go", "callgrind_annotate")
class DeepChains(ExportTest):
    def run_chain(self, length):
        """main calls f1, which calls f2, and so on. Each allocates as many bytes as its number."""
        functions = [f"void f{i}(void) {{ kept = malloc({i}); {f'f{i + 1}();' if i < length else ''} }}\n"
                     for i in range(length, 0, -1)]
        self.write("a.c", "#include <stdlib.h>\nvoid *kept;\n" + "".join(functions) + "int main(void) { f1(); }\n")
        self.run_quietly("a.c", "-O0", "--collect=calls,memory,contexts")

    def pprof_stacks(self):
        """The depth of the stack of each amount that was allocated, and what is said beside them."""
        said = self.llscope("export", "--format=pprof", "--metric=allocated", "-o", "out.gz").stderr
        raw = self.consume("go", "tool", "pprof", "-raw", "out.gz")
        self.assertEqual(CUT in raw, CUT in said)
        return {int(amount): len(ids.split()) for amount, ids in re.findall(r"^ +(\d+): ([\d ]+)$", raw, re.M)}, said

    def test_a_short_chain_is_whole(self):
        self.run_chain(70)
        depths, said = self.pprof_stacks()
        self.assertEqual(depths, {i: i + 1 for i in range(1, 71)})
        self.assertNotIn(CUT, said)
        paths = {row["bytes"]: row["path"] for row in self.view("memory")["allocation_paths"]}
        self.assertEqual(paths[70], [f"f{i}" for i in range(70, 0, -1)] + ["main"])

    def test_no_stack_of_a_long_chain_is_longer_than_a_limit(self):
        length = 700
        self.run_chain(length)
        expected = {i: min(i + 1, DEEPEST + 1) for i in range(1, length + 1)}
        depths, said = self.pprof_stacks()
        self.assertEqual(depths, expected)
        self.assertIn(CUT, said)

        folded = self.llscope("export", "--format=folded", "--metric=allocated")
        stacks = {int(amount): frames.split(";") for frames, amount in map(str.split, folded.stdout.splitlines())}
        self.assertEqual({amount: len(frames) for amount, frames in stacks.items()}, expected)
        self.assertEqual((stacks[DEEPEST - 1][0], stacks[DEEPEST][0]), ("main", "…"))
        self.assertIn(CUT, folded.stderr)
        whole = self.callgrind(self.export("callgrind"), "allocated", "--inclusive=yes")[1]
        self.assertEqual(whole["a.c:main"], length * (length + 1) // 2)

        paths = {row["bytes"]: row for row in self.view("memory")["allocation_paths"]}
        self.assertEqual({amount: len(row["path"]) for amount, row in paths.items()}, expected)
        self.assertEqual({amount: len(row["places"]) for amount, row in paths.items()}, expected)
        self.assertEqual((paths[DEEPEST - 1]["path"][-1], paths[DEEPEST]["path"][-1]), ("main", "…"))
        self.assertIsNone(paths[length]["places"][-1]["line"])
        # The filter sees the frames that are cut off.
        below = self.view("memory", "--filter=^f9$")["allocation_paths"]
        self.assertEqual(sorted(row["bytes"] for row in below), list(range(9, length + 1)))
