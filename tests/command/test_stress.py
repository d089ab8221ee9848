"""Traces from a timer signal, while other threads allocate, throw, and add and remove code."""

from support import ROOT, RUNS_ALL, CommandTest

TRACES = 1000000 if RUNS_ALL else 200000


class Stress(CommandTest):
    def test_traces_from_a_timer_signal(self):
        program = self.build_host(ROOT / "tests" / "hosts" / "stress.cpp", "-std=c++17", "-g")
        traces, through_jit, modules, wrong = map(int, self.execute(program, TRACES).stdout.split())
        self.assertGreaterEqual(traces, TRACES)
        self.assertGreater(through_jit, 100)
        self.assertGreater(modules, 20)
        self.assertEqual(wrong, 0)

    def test_a_lazy_jit_with_compile_threads(self):
        program = self.build_host(ROOT / "tests" / "hosts" / "lazy.cpp", "-std=c++17", "-g")
        self.assertEqual(self.execute(program).stdout.split(), ["leaf", "middle", "root"])
        self.assertEqual({name: f["calls"] for name, f in self.functions("calls").items() if f["recorded"]},
                         {"root": 4, "middle": 4, "leaf": 4})
        self.assertEqual({f["name"] for f in self.view("stack")["functions"] if f["frame_bytes"]}, {"root", "middle", "leaf"})
        self.assertEqual({f["name"] for f in self.view("passes")["functions"]}, {"root", "middle", "leaf"})
