"""`record` on the JITs of packaged programs, which are used as they come."""

import pathlib
import shutil

import postgres
from needs import needs, needs_header
from support import BUILD, ROOT, CommandTest, long

JULIA = """
    @noinline function spin(n)
        x = 2
        for i in 1:n
            x = x * x % 1000003 + 1
        end
        x
    end
    @noinline boom(p) = unsafe_load(p) + 1 # boom
    @noinline middle(n) = spin(n) + (isempty(ARGS) ? 0 : boom(Ptr{Int}(8)))
    println(middle(200000000))"""

NUMBA = """
    import numba, numpy, sys
    @numba.njit
    def spin(n):
        x = 2
        for i in range(n):
            x = x * x % 1000003 + 1
        return x
    @numba.njit
    def boom(a, i):
        return a[i] + 1  # boom
    print(spin(300000000), flush=True)
    if sys.argv[1:]:
        boom(numpy.zeros(3), 1 << 50)"""

QUERY = "SELECT sum(a * a % 7 + a / 3), count(*) FILTER (WHERE a % 5 = 1) FROM generate_series(1::bigint, 1000000) a"


@long
class PackagedJits(CommandTest):
    def check_samples(self, least_jit_share):
        jit = {function["id"] for function in self.view("stack")["functions"] if function["jit"]}
        samples = self.view("backtrace")["samples"]
        total = sum(sample["cpu_ns"] for sample in samples)

        def share(has):
            return sum(sample["cpu_ns"] for sample in samples if has(sample["frames"])) / total

        def is_in_jit(frames):
            return any(frame["function_id"] in jit for frame in frames)

        self.assertLess(share(lambda frames: frames and not (frames[0]["function"] or frames[0]["library"])), 0.05)
        self.assertGreater(share(is_in_jit), least_jit_share)
        self.assertLess(share(lambda frames: is_in_jit(frames) and frames[-1]["kind"] == "gap"), 0.05)

    def check_crash(self, pattern):
        """Returns the innermost frame that is not inlined."""
        crash = self.view("backtrace")
        physical = [frame for frame in crash["frames"] if frame["kind"] != "inlined"]
        self.assertRegex(physical[0]["function"], pattern)
        self.assertIsNone(physical[0]["library"])
        self.assertEqual(physical[-1]["function"], "main")
        return physical[0]

    def check_program(self, *command, crashes_in, env=None):
        alone = self.execute(*command, env=env).stdout
        self.assertEqual(self.llscope("record", "--collect=samples", "--", *command, env=env).stdout, alone)
        self.check_samples(0.3)
        self.llscope("record", "--", *command, "crash", status=139, env=env)
        return self.check_crash(crashes_in)

    def conda(self, name):
        return pathlib.Path(self.execute(ROOT / "scripts/conda.sh", name).stdout.strip()) / "bin"

    def test_julia(self):
        frame = self.check_program(self.conda("julia") / "julia", self.write("a.jl", JULIA), crashes_in="boom")
        self.assertEqual(frame["line"], self.line_of("a.jl", "# boom"))

    def test_numba(self):
        command = self.conda("numba") / "python", self.write("a.py", NUMBA)
        self.check_program(*command, crashes_in="boom")
        self.llscope("record", "--", *command, "crash", status=139, env={"NUMBA_DEBUGINFO": "1"})
        self.assertEqual(self.check_crash("boom")["line"], self.line_of("a.py", "# boom"))

    @needs_header("GL/osmesa.h")
    def test_mesa(self):
        program = self.build_natively("-O2", ROOT / "tests/programs/render.c", "-lOSMesa")
        self.check_program(program, crashes_in="draw_llvm_vs", env={"XDG_CACHE_HOME": str(self.folder)})

    @needs(postgres.BIN)
    def test_postgresql(self):
        with postgres.cluster() as cluster:
            with cluster.serving():
                alone = cluster.query(QUERY)
            # The server's user may not be able to read the checkout.
            for part in ("bin", "lib"):
                shutil.copytree(BUILD / part, cluster.folder / part, symlinks=True)
            with cluster.serving(cluster.folder / "bin/llscope", "record", "--collect=samples"):
                self.assertEqual([cluster.query(QUERY, QUERY) for _ in range(2)], [alone * 2] * 2)
                # This takes a number for a pointer, in a function that the JIT inlines.
                cluster.query("CREATE FUNCTION bad(bigint) RETURNS time AS 'timetz_time' LANGUAGE internal STRICT",
                              "SET jit_inline_above_cost = 0", "SET jit_optimize_above_cost = 0",
                              "SELECT bad(a) FROM generate_series(1::bigint, 2) a", check=False)
            shutil.copy(cluster.folder / "llscope.db", self.folder)
        self.check_samples(0.1)
        self.check_crash("evalexpr")
        self.assertTrue(any(function["removed"] for function in self.view("stack")["functions"]))
