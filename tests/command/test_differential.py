"""Random programs that do unusual things, against their native runs and their own logs.

LLSCOPE_SEEDS=10 tries ten times as many.
"""

import collections
import itertools
import json
import os
import re

import differential_programs
from support import LEVELS, ROOT, CommandTest

SEEDS = int(os.environ.get("LLSCOPE_SEEDS", "1"))
PROGRAMS, FUNCTIONS = 10, 60
CLOSED = [(), (0,), (2,), (0, 2)]


def read_log(output):
    """The number of ticks, and each task's steps. A call or a return has the functions that are open, its own last."""
    ticks, *lines = output.splitlines()
    tasks = collections.defaultdict(list)
    for task, step, *values in map(str.split, lines):
        tasks[task].append((step, *map(int, values)))
    return int(ticks), sorted(tasks.values())


def outline(steps):
    return [(step[0], step[-1]) for step in steps]


class Differential(CommandTest):
    def traced_threads(self):
        """Each thread's steps as the log has them, but with None before each function that is resumed."""
        stacks, threads = collections.defaultdict(list), collections.defaultdict(list)
        for event in map(json.loads, self.llscope("trace", "--json").stdout.splitlines()):
            stack = stacks[event["thread"]]
            logged = [int(number) for number in re.findall(r"^f(\d+)$", event["function"])]
            if event["event"] == "call":
                stack.append([None] * ("resumed" in event) + logged)
            if logged and "resumed" not in event and "filled" not in event:
                threads[event["thread"]].append((event["event"], *itertools.chain(*stack)))
            if event["event"] == "return":
                stack.pop()
        return list(threads.values())

    def check_nesting(self, tasks):
        def nests_alike(logged, traced):
            # The callers of a resumed function are left out until control comes back to them.
            pattern = "".join(r"(\d+ )*" if function is None else f"{function} " for function in traced[1:])
            return re.fullmatch(pattern, "".join(f"{function} " for function in logged[1:]))

        tasks = [steps for steps in ([step for step in task if step[0] != "note"] for task in tasks) if steps]
        threads = self.traced_threads()
        self.assertEqual(sorted(map(outline, threads)), sorted(map(outline, tasks)))
        for task in tasks:
            faults = [[pair for pair in zip(task, thread) if not nests_alike(*pair)]
                      for thread in threads if outline(thread) == outline(task)]
            self.assertEqual(min(faults, key=len), [])

    def check(self, seed, program):
        options = [LEVELS[seed % 2], "-fno-optimize-sibling-calls", "-w", "-I", ROOT / "tests/programs",
                   self.write("a.cpp", program.source)]

        def close_some():
            for descriptor in CLOSED[seed // 2 % len(CLOSED)]:
                os.close(descriptor)

        native = self.execute(self.build_natively(*options), status=None, preexec_fn=close_some)
        self.assertEqual(native.returncode if native.returncode >= 0 else 128 - native.returncode, program.status)
        recorded = self.run_quietly("--trace=calls", *options, status=program.status, preexec_fn=close_some)
        ticks, tasks = read_log(recorded.stdout)
        self.assertEqual(tasks, read_log(native.stdout)[1])
        expected = collections.Counter(f"f{step[-1]}" for task in tasks for step in task if step[0] == "call")
        calls = {name: function["calls"] for name, function in self.functions("calls").items()}
        names = [f"f{i}" for i in range(len(program.bodies))]
        self.assertEqual({name: calls.get(name, 0) for name in names}, {name: expected[name] for name in names})
        self.assertEqual(calls.get("tick", 0), ticks)
        self.check_nesting(tasks)
        self.assertNotRegex(" ".join(self.view("memory")["notes"]), "damaged|dropped")

    def test_programs_behave_as_natively_and_are_recorded_as_they_log(self):
        used = set()
        for seed in range(PROGRAMS * SEEDS):
            program = differential_programs.Program(seed, FUNCTIONS)
            used |= program.used
            with self.subTest(seed=seed):
                self.check(seed, program)
        self.assertEqual(used, differential_programs.FEATURES)
