"""Real programs, against valgrind's tools on a native build."""

import collections
import json
import re
import sys

from needs import needs, needs_header, peer
from support import LEVELS, LLVM_BIN, ROOT, CommandTest, long

sys.path.insert(0, str(ROOT / "bench"))
import peers  # noqa: E402


@peer("valgrind")
class Peers(CommandTest):
    @needs_header("stb/stb_image.h")
    def test_calls_equal_callgrinds(self):
        source = ROOT / "bench" / "workloads" / "png.c"
        for level in LEVELS:
            with self.subTest(level=level):
                native = self.build_natively(level, "-gdwarf-4", source, "-lm")
                expected = self.execute("valgrind", "--tool=callgrind", "--compress-strings=no",
                                        "--callgrind-out-file=peer.out", native, "2", "60").stdout
                self.assertEqual(self.run_quietly(level, "--collect=calls", source, "--", "2", "60").stdout, expected)
                result = self.view("calls")
                recorded = {f["symbol"] for f in result["functions"] if f["recorded"]}
                ours = collections.Counter()
                for edge in result["edges"]:
                    ours[edge["caller"], edge["callee"]] += edge["count"]
                theirs = peers.read_callgrind((self.folder / "peer.out").read_text())
                ours, theirs = ({pair: n for pair, n in counts.items() if set(pair) <= recorded}
                                for counts in (ours, theirs))
                self.assertGreater(len(theirs), 8)
                self.assertEqual(ours, theirs)

    @needs_header("stb/stb_image.h")
    @needs("heaptrack")
    def test_paths_equal_callgrinds_and_heaptracks(self):
        for level in LEVELS:
            with self.subTest(level=level):
                build = [level, *peers.COMPILE_OPTIONS, ROOT / "bench" / "workloads" / "png.c", "-lm"]
                command = [self.build_natively(*build), "2", "60"]
                self.llscope("cc", "--collect=contexts,memory", *build, "-o", "built")
                self.llscope("record", "./built", *command[1:])
                self.execute("valgrind", "--tool=callgrind", *peers.CALLGRIND_OPTIONS, "--callgrind-out-file=peer.out", *command)
                by_heaptrack = peers.run_heaptrack(command, self.folder, LLVM_BIN / "llvm-symbolizer")
                for ours, theirs in (peers.edges_of_both(self.folder / "llscope.db", self.folder / "peer.out"),
                                     (peers.allocations_by_path(self.view("memory")), by_heaptrack)):
                    self.assertGreater(len(theirs), 8)
                    self.assertEqual(peers.differences(ours, theirs), {})

    @long
    def test_heap_bytes_equal_dhats(self):
        source = ROOT / "examples" / "matmul.c"
        for level in LEVELS:
            for method in ("naive", "tiled"):
                with self.subTest(level=level, method=method):
                    native = self.build_natively(level, "-gdwarf-4", source)
                    self.execute("valgrind", "--tool=dhat", "--dhat-out-file=peer.json", native, method, "70")
                    peer = json.loads((self.folder / "peer.json").read_text())
                    theirs = {}
                    for point in peer["pps"]:
                        line = re.search(r"main \(.*matmul\.c:(\d+)\)", peer["ftbl"][point["fs"][1]])
                        if line:
                            theirs[int(line[1])] = [point[key] for key in ("tbk", "tb", "rb", "wb")]
                    self.run_quietly(level, source, "--", method, "70")
                    ours = {o["line"]: [o[key] for key in ("allocations", "bytes", "bytes_read", "bytes_written")]
                            for o in self.view("memory")["objects"] if o["kind"] == "heap" and o["bytes_written"]}
                    self.assertEqual(len(theirs), 3)
                    self.assertEqual(ours, theirs)
