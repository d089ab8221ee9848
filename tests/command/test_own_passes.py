"""Passes of one's own: in a C++ host's pass managers, and in a plugin."""

import pathlib
import subprocess
import tempfile

from support import BUILD, CLANG, LLVM_BIN, PROCESSOR, ROOT, CommandTest

SOURCE = """
    int sum(int *p, int n) { int s = 0; while (n--) s += *p++; return s; }
    int main(int argc, char **argv) { return sum(&argc, 1) - 1; }
    """
OPTIMIZE, ANALYSIS, CODEGEN = range(3)
SELECTION = {"x86_64": "X86 DAG->DAG Instruction Selection", "aarch64": "AArch64 Instruction Selection"}[PROCESSOR]


class OwnPasses(CommandTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.built = pathlib.Path(folder.name)

        def config(*options):
            return subprocess.check_output([LLVM_BIN / "llvm-config", *options], text=True).split()

        def clang(*arguments):
            subprocess.run([LLVM_BIN / "clang++", *arguments], cwd=cls.built, check=True)

        clang("-c", "-fPIC", *config("--cxxflags"), "-I", ROOT / "include", ROOT / "tests" / "hosts" / "passes.cpp")
        libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib:{config('--libdir')[0]}", "-lllscope",
                     *config("--ldflags", "--libs")]
        clang("passes.o", *libraries, "-o", "host")
        clang("passes.o", *libraries, "-shared", "-o", "padding.so")

    def setUp(self):
        super().setUp()
        self.execute(CLANG, "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", self.write("a.c", SOURCE), "-o", "a.ll")

    def host(self, job, path="a.ll"):
        result = self.execute(self.built / "host", job, path)
        self.assertEqual(result.stdout + result.stderr, "")
        return [line.split("\t") for line in (self.folder / "times.txt").read_text().splitlines()]

    def runs(self, job, path="a.ll"):
        return {(name, function): (int(phase), int(runs)) for _, _, name, function, phase, runs in self.host(job, path)}

    def test_a_new_pass_manager_timed_twice_of_three_times(self):
        runs = self.runs("new")
        self.assertEqual({key: count for key, (phase, count) in runs.items() if phase == OPTIMIZE}, {
            (name, function): 2 if function else 4
            for name in ("PaddingPass", "SROAPass") for function in ("", "sum", "main")})
        self.assertEqual(runs["DominatorTreeAnalysis", "sum"], (ANALYSIS, 2))

    def test_legacy_managers_timed_twice_of_four_times(self):
        runs = self.runs("legacy")
        self.assertEqual({phase for phase, _ in runs.values()}, {OPTIMIZE})
        own = {key: count for key, (_, count) in runs.items() if key[0][0].islower() and (key[1] or "module" in key[0])}
        self.assertEqual(own, {
            ("first of the module", ""): 2, ("second of the module", ""): 2, ("last of the module", ""): 2,
            ("of the group", "sum"): 2, ("of the group", "main"): 2, ("of the function", "sum"): 2,
            ("of the function", "main"): 2, ("of the loop", "sum"): 2, ("one by one", "main"): 1})

    def test_the_object_is_the_same_with_timing_off(self):
        self.execute(CLANG, "-O2", "-g", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", ROOT / "examples" / "shapes.c",
                     "-o", "shapes.bc")
        for job in ("emit", "drop-in"):
            self.assertEqual(self.runs(job, "shapes.bc")[SELECTION, "main"], (CODEGEN, 1))
            timed = (self.folder / "a.o").read_bytes()
            self.assertEqual(self.host("untimed-" + job, "shapes.bc"), [])
            self.assertEqual(timed, (self.folder / "a.o").read_bytes())

    def test_a_jits_compile_threads_each_report_their_own_module(self):
        rows = [row for row in self.host("jit") if row[3]]
        self.assertEqual({(module, function) for module, _, _, function, _, _ in rows}, {(f"f{i}", f"f{i}") for i in range(16)})
        self.assertEqual([(thread, runs) for _, thread, name, _, _, runs in rows if name == SELECTION], [("other", "1")] * 16)

    def test_a_plugin_and_its_options(self):
        (self.folder / "padding.so").symlink_to(self.built / "padding.so")
        for option in ("--load-pass-plugin=padding.so", "-fpass-plugin=./padding.so"):
            for inputs in (["a.c"], ["a.ll"], ["--passes=padding", "a.c"]):
                with self.subTest(option=option, inputs=inputs):
                    result = self.view("passes", option, "-mllvm", "-padding-copies=5", "-mllvm", "-padding-talks",
                                       "--count-instructions", *inputs)
                    self.assertEqual({(p["function"], p["runs"], p["changed_runs"], p["instructions"])
                                      for p in result["pairs"] if p["pass"] == "PaddingPass"},
                                     {("sum", 1, 1, 5), ("main", 1, 1, 5)})

    def test_what_a_plugin_prints_goes_to_standard_error(self):
        for source in ("a.c", "a.ll"):
            result = self.llscope("passes", "--load-pass-plugin", self.built / "padding.so", "-mllvm", "-padding-talks", source)
            self.assertEqual(result.stderr, "padding sum\npadding main\n")
