"""The Python package on conda-forge's Numba."""

import json
import re
import signal
import subprocess
import textwrap

from support import LLVM_MAJOR, CommandTest, conda, long
from test_python import WITH_PACKAGE

# A program records unless it is given the argument "alone".
START = """\
import sys, numpy as np, numba, llscope
from numba import njit, prange
def record(*arguments, **options):
    return None if "alone" in sys.argv else llscope.record_numba(*arguments, **options)
"""

COLUMNS = """
    @njit(cache="cache" in sys.argv)
    def walk(a):
        total = 0.0
        for i in range(a.shape[0]):
            for j in range(a.shape[1]):
                total += a[i, j]  # rows
        for j in range(a.shape[1]):
            for i in range(a.shape[0]):
                total += a[i, j]  # columns
        return total
    grid = np.ones((1024, 256))
"""
CELLS = 1024 * 256


@long
class Numba(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.python = conda("numba") / "bin" / "python"
        cls.llvm = int(subprocess.check_output([cls.python, "-c", "import llvmlite.binding as b; print(b.llvm_version_info[0])"]))

    def setUp(self):
        super().setUp()
        if self.llvm > LLVM_MAJOR:
            self.program("record()")
            self.assertIn(f"Build llscope with LLVM {self.llvm} or later", self.run_python(status=1).stderr)
            self.skipTest("Numba's LLVM is too new")

    def program(self, *parts):
        self.write("prog.py", START + "\n".join(map(textwrap.dedent, parts)))

    def run_python(self, *arguments, env=None, **options):
        return self.execute(self.python, "-B", "prog.py", *arguments,
                            env={**WITH_PACKAGE, "NUMBA_NUM_THREADS": "3", **(env or {})}, **options)

    def calls(self, *arguments):
        """By the name without its parameters."""
        counts = {}
        for function in self.view("calls", *arguments)["functions"]:
            name = function["name"].partition("(")[0]
            counts[name] = counts.get(name, 0) + (function["calls"] or 0)
        return counts

    def on_line(self, marker, key, file="prog.py"):
        line = self.line_of(file, marker)
        return sum(site[key] for site in self.view("memory", "--cache=32K")["sites"]
                   if (site["file"], site["line"]) == (file, line))

    def check_columns(self):
        """A line holds eight cells, and is gone from the cache by the next column."""
        self.assertEqual([self.on_line(marker, "count") for marker in ("# rows", "# columns")], [CELLS, CELLS])
        self.assertAlmostEqual(self.on_line("# rows", "misses"), CELLS / 8, delta=1)
        self.assertAlmostEqual(self.on_line("# columns", "misses"), CELLS, delta=16)

    def test_a_walk_by_columns_misses_on_its_line(self):
        self.program("record()", COLUMNS, "print(walk(grid))")
        result = self.run_python()
        self.assertEqual((result.stdout, result.stderr), (f"{2 * CELLS}.0\n", ""))
        self.check_columns()
        walk = self.functions("calls")["walk(float64[:, ::1])"]
        self.assertEqual((walk["file"], walk["line"], walk["calls"]), ("prog.py", self.line_of("prog.py", "def walk"), 1))
        self.assertIn("total += a[i, j]  # columns", self.llscope("show", "walk").stdout)

    def test_counts_are_those_that_the_program_keeps(self):
        self.write("helpers.py", """
            from numba import njit
            @njit(inline="always")
            def peek(a, i):
                return a[i]  # peek
        """)
        self.program("""
            record()
            from helpers import peek
            @njit
            def fib(n, tally):
                tally[0] += 1
                return n if n < 2 else fib(n - 1, tally) + fib(n - 2, tally)
            @njit
            def twice(n, tally):
                return fib(n, tally) + fib(n + 1, tally)
            @njit(parallel=True)
            def spread(sizes, tallies):
                for i in prange(len(tallies)):
                    fib(peek(sizes, i), tallies[i])
            tallies = np.zeros((40, 1), np.int64)
            for _ in range(3):
                twice(9, tallies[0])
                spread(np.arange(40) % 13, tallies)
            fib(5, tallies[0])
            print(tallies.sum())
        """)
        for layer in ("workqueue", "default"):
            total = int(self.run_python(env={"NUMBA_THREADING_LAYER": layer}).stdout)
            calls = self.calls()
            # LLVM may inline the outermost call.
            entered = self.on_line("tally[0] += 1", "count") // 2
            self.assertEqual((entered, calls["twice"], calls["spread"]), (total, 3, 3))
            self.assertIn(total - calls["fib"], (0, 6, 120, 126))
            self.assertEqual(self.on_line("# peek", "count", "helpers.py"), 120)
            self.assertGreater(calls["spread.parallel_loop.gufunc"], 3)
        self.assertEqual(int(self.run_python(env={"NUMBA_OPT": "0"}).stdout), self.calls()["fib"])

    def test_numba_optimises_and_computes_as_it_does_alone(self):
        self.program("""
            record()
            import re
            from numba.core.codegen import JITCodeLibrary
            from numba.experimental import jitclass
            def print_opcodes(library, finalize=JITCodeLibrary._finalize_final_module):
                print(*re.findall(r"^  (?:%\\S+ = )?(\\w+)", str(library._final_module), re.M))
                finalize(library)
            JITCodeLibrary._finalize_final_module = print_opcodes
            @njit(fastmath=True)
            def norm(a):
                return np.sqrt((a * a + 1).sum())
            @njit
            def squares(n):
                for i in range(n):
                    yield i * i
            @njit
            def mixed(a, n):
                names = {i: str(i) for i in squares(n)}
                try:
                    raise ValueError
                except Exception:
                    return norm(np.sin(a)), names[4], np.sort(a)[1]
            @numba.vectorize
            def blend(x, y):
                return x * 0.1 + y
            @numba.cfunc("f8(f8)")
            def cube(x):
                return x ** 3
            @jitclass([("n", numba.int64)])
            class Box:
                def __init__(self, n):
                    self.n = n
            @njit(parallel=True)
            def scale(a):
                return (a * 3 + 1).max()
            a = np.cos(np.arange(1000.0))
            print(mixed(a, 5), blend(a, a).sum(), cube.ctypes(1.1), Box(3).n, scale(a), list(squares(3)))
        """)
        alone = self.run_python("alone").stdout
        self.assertGreater(alone.count(" load "), 500)
        recorded = self.run_python()
        self.assertEqual((recorded.stdout, recorded.stderr), (alone, ""))
        calls = self.calls()
        self.assertEqual([calls[name] for name in ("mixed", "blend.ufunc", "cube.cfunc")], [1] * 3)

    def test_arrays_are_objects(self):
        self.program("""
            record()
            @njit
            def make(n):
                return np.ones(n)  # make
            @njit
            def total(a):
                return a.sum()
            @numba.vectorize
            def double(x):
                return 2 * x
            def main():
                for _ in range(5):
                    field = np.ones(3000)
                    total(field[::-2])  # pass
                    total(field)
                made = [make(1000) for _ in range(4)]
                total(made[0])
                del made[1:]
                heights = np.ones(700)
                double(heights)  # ufunc
                return made
            kept = main()
            class World:
                def step(self):
                    self.cells = np.ones(9)
                    total(self.cells)  # attribute
            World().step()
        """)
        self.run_python(env={"NUMBA_NRT_STATS": "1"})
        objects = {o["line"]: o for o in self.view("memory")["objects"] if o["kind"] == "heap"}
        field, made, heights = (objects[self.line_of("prog.py", marker)] for marker in ("# pass", "# make", "# ufunc"))
        self.assertEqual([field[key] for key in ("name", "allocations", "bytes", "peak_bytes", "unfreed_bytes", "bytes_read")],
                         ["field", 5, 5 * 24000, 24000, 0, 5 * 36000])
        self.assertEqual([made[key] for key in ("function", "allocations", "unfreed_allocations")], ["make(int64)", 4, 1])
        self.assertAlmostEqual(made["bytes_read"], 8000, delta=200)
        self.assertEqual((heights["name"], heights["bytes_read"]), ("heights", 5600))
        self.assertEqual(objects[self.line_of("prog.py", "# attribute")]["name"], "self.cells")

    def test_the_cache_serves_processes_with_and_without_llscope(self):
        self.program("record()", COLUMNS, """
            @njit(cache=True, parallel=True)
            def outer(a):
                return walk(a) + (a[0] * 2).sum()
            print(outer(grid), len(outer.stats.cache_hits))
        """)
        for order in (("alone", "on", "on", "alone"), ("on", "alone", "alone", "on")):
            cache = self.folder / order[0]
            for turn, how in enumerate(order):
                (self.folder / "llscope.db").unlink(missing_ok=True)
                result = self.run_python("cache", how, env={"NUMBA_CACHE_DIR": str(cache)})
                self.assertEqual((result.stdout, result.stderr), (f"{2 * CELLS + 512}.0 {int(turn > 1)}\n", ""))
                if how == "on":
                    self.check_columns()
            self.assertEqual([path for path in cache.rglob("*.nb?") if re.search(rb"llscope\.\w", path.read_bytes())], [])

    def test_code_from_before_is_admitted_or_compiled_again(self):
        self.program(COLUMNS, """
            @njit("i8(i8)")
            def eager(n):
                return n + 1
            walk(grid)
            with record(recompile="again" in sys.argv):
                print(walk(grid), eager(1.0))
        """)
        words = "compiled before recording began is not recorded: eager, walk"
        self.assertRegex(self.run_python().stderr, rf"prog.py:{self.line_of('prog.py', 'record_numba')}: .*{words}")
        self.assertIn(words, self.llscope("memory").stdout)
        result = self.run_python("again")
        self.assertEqual((result.stdout, result.stderr), (f"{2 * CELLS}.0 2\n", ""))
        self.check_columns()
        self.assertEqual(self.calls()["eager"], 1)

    def test_a_callee_from_before_is_recorded_in_its_new_callers(self):
        self.program("""
            @njit
            def fib(n, tally):
                tally[0] += 1
                return n if n < 2 else fib(n - 1, tally) + fib(n - 2, tally)
            tally = np.zeros(1, np.int64)
            fib(0, tally)
            record()
            for _ in range(2):
                njit(lambda n, tally: fib(n, tally))(10, tally)
            print(tally[0] - 1)
        """)
        self.assertEqual(int(self.run_python(env={"NUMBA_OPT": "0"}).stdout), self.calls()["fib"])

    def test_a_module_that_llscope_refuses_still_runs(self):
        self.program("""
            record()
            import llscope._numba.hooks
            llscope._numba.hooks._machine_settings = lambda generator: {"cpu": "z80"}
        """, COLUMNS, "print(walk(grid))")
        result = self.run_python()
        self.assertEqual(result.stdout, f"{2 * CELLS}.0\n")
        for text in (result.stderr, self.llscope("calls").stdout):
            self.assertRegex(text, "walk is not recorded: .* does not know the processor 'z80'")

    def test_only_what_runs_inside_blocks_counts(self):
        self.program("""
            import json, os
            step = njit(lambda n: n + 1)
            def steps(recording):
                return recording.profile().query("SELECT calls FROM function_calls JOIN functions ON id = function"
                                                 " WHERE name = 'lambda(int64)'")[0]["calls"]
            def refusal(**options):
                try:
                    record(**options)
                except llscope.Error as error:
                    return str(error)
            seen = [refusal(output="missing/out.db"), refusal(collect="cals")]
            with record(None, trace="calls") as first:
                step(1)
                seen += [steps(first), refusal(trace="calls")]
                if not os.fork():
                    step(1)
                    sys.exit()
                os.wait()
            step(1)
            with record("second.db", trace="calls") as second:
                step(1)
            print(json.dumps(seen + [steps(first), steps(second), refusal(), os.path.exists("llscope.db")]))
        """)
        missing, misspelt, early, nested, first, second, changed, saved = json.loads(self.run_python().stdout)
        self.assertEqual((early, first, second, saved, self.calls("second.db")["lambda"]), (1, 2, 3, False, 3))
        for message, words in ((missing, "missing"), (misspelt, "cannot collect 'cals'"), (nested, "recorded already"),
                               (changed, "other settings")):
            self.assertIn(words, message)
        self.assertIn("lambda", self.llscope("trace", "second.db").stdout)

    def test_a_crash_has_python_lines(self):
        self.program("""
            record()
            @njit
            def poke(a, i):
                a[i] = 1  # fault
            @njit(parallel="parallel" in sys.argv)
            def outer(a):
                for i in prange(len(a)):
                    poke(a, i << 37)  # call
            outer(np.zeros(9))
        """)
        fault, call = (self.line_of("prog.py", marker) for marker in ("# fault", "# call"))
        for how in ("serial", "parallel"):
            self.assertRegex(self.run_python(how, status=-signal.SIGSEGV).stderr,
                             rf"(?s)SIGSEGV.*poke.*prog.py:{fault}\b.*prog.py:{call}\b.*outer")

    def test_an_interrupt_is_not_lost_while_arrays_are_named(self):
        self.program("""
            import signal
            record()
            first = njit(lambda a: a[0])
            def spin():
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                for _ in range(10**5):
                    first(np.ones(3))
                sys.exit("lost")
            first(np.ones(3))
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            for _ in range(200):
                try:
                    spin()
                except KeyboardInterrupt:
                    pass
        """)
        self.assertEqual(self.run_python().stderr, "")
        self.assertEqual({o["unfreed_bytes"] for o in self.view("memory")["objects"] if o["name"] == "float64 array"}, {0})

    def test_a_notebooks_cell_keeps_its_source(self):
        self.program("""
            import linecache
            record()
            cell = "@njit\\ndef first(a):\\n    return a[0]  # in the cell\\n"
            linecache.cache["/nowhere/123.py"] = len(cell), None, cell.splitlines(True), "/nowhere/123.py"
            exec(compile(cell, "/nowhere/123.py", "exec"))
            first(np.ones(3))
        """)
        self.run_python()
        self.assertRegex(self.llscope("show", "first").stdout, "123.py:3 +return a.0.  # in the cell")

    def test_it_works_under_record(self):
        self.program("record()", COLUMNS, "print(walk(grid))")
        result = self.llscope("record", "-q", "-o", "outer.db", "--", self.python, "-B", "prog.py", env=WITH_PACKAGE)
        self.assertEqual(result.stdout, f"{2 * CELLS}.0\n")
        self.check_columns()
        self.llscope("stack", "outer.db")
