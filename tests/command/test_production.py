"""A host that compiles and removes modules without end, with a session and under `record`."""

import collections

from needs import HAS_REPORT
from support import ROOT, CommandTest, long

# So many modules of so many indirect calls need more counters than there are.
MANY, SITES = 3500, 100


class Production(CommandTest):
    def host(self, *options):
        return self.build_host(ROOT / "tests/programs/queries.c", "-Wl,--as-needed", *options)

    def calls_by_name(self, *arguments):
        calls = collections.Counter()
        for function in self.view("calls", *arguments)["functions"]:
            calls[function["name"]] += function["calls"]
        return calls

    def expected(self, modules, ticks, times=1):
        calls = collections.Counter(tick=times * int(ticks))
        for n in range(1, modules + 1):
            calls.update({"dispatch": times * n, f"query{n % 3}": times * n})
        return calls

    def test_every_view_reads_the_sums(self):
        ticks = self.execute(self.host("-DSUMS"), 7, 2).stdout
        self.assertEqual(self.calls_by_name(), self.expected(7, ticks))
        summed = self.functions("calls")["query1"]
        self.assertEqual((summed["id"], summed["removed"], summed["instructions"]), ("removed code:query1", True, 12 * 3))
        stack = self.functions("stack")["query1"]
        self.assertGreater(stack["frame_bytes"], 8)
        self.assertIsNone(stack["worst_bytes"])
        for command in (["calls"], ["stack"], ["passes"], ["show", "query1"], *[["report", "-o", "page.html"]] * HAS_REPORT,
                        ["export", "--format=callgrind"], ["export", "--format=csv"], ["diff", "llscope.db", "llscope.db"]):
            self.llscope(*command)
        (self.folder / "llscope.db").rename(self.folder / "first.db")
        self.execute(self.folder / "native", 7, 2)
        self.llscope("merge", "-o", "twice.db", "first.db", "llscope.db")
        self.assertEqual(self.calls_by_name("twice.db"), self.expected(7, ticks, times=2))

    def check_removing(self, modules, sites):
        ticks = self.llscope("record", "-q", self.host(), modules, sites).stdout
        self.assertEqual(self.calls_by_name(), self.expected(modules, ticks))
        self.assertNotIn("without probes", " ".join(self.view("calls")["notes"]))

    def test_record_keeps_modules_apart_that_had_the_same_counters(self):
        self.check_removing(12, 2)

    @long
    def test_record_never_runs_out_while_modules_are_removed(self):
        self.check_removing(MANY, SITES)

    @long
    def test_record_lets_modules_go_without_probes(self):
        ticks = self.llscope("record", "-q", self.host(), MANY, SITES, "keep").stdout
        self.assertEqual(int(ticks), SITES * MANY * (MANY + 1) // 2)
        fitting = 2097152 // (6 * SITES + 8)
        calls = self.view("calls")
        self.assertRegex(" ".join(calls["notes"]), f"{MANY - fitting} of the JIT's modules went without probes.*counters")
        self.assertEqual({f["name"] for f in calls["functions"] if f["name"].startswith("query") and not f["recorded"]},
                         {f"query{n}" for n in range(fitting + 1, MANY + 1)})
