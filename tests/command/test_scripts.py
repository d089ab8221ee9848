"""The scripts that decide what CI checks."""

import json
import sys

from needs import needs
from support import CLANG, ROOT, CommandTest


class Skips(CommandTest):
    def run_tests(self, build, output, ci, status, program="echo"):
        self.write(f"{build}/CTestTestfile.cmake", f'add_test(one {program} "{output}")')
        return self.execute(sys.executable, "-B", ROOT / "scripts/run_tests.py", build, env={"CI": ci}, status=status).stdout

    def test_a_skip_is_listed_and_fails_ci_unless_it_is_expected(self):
        reason = "there is no Rust whose bitcode this LLVM reads"
        self.assertIn(f"Skipped: a.b, because {reason}", self.run_tests("build-19", f"SKIPPED a.b: {reason}", "true", 0))
        self.assertIn(f"unexpectedly: a.b, because {reason}", self.run_tests("build", f"SKIPPED a.b: {reason}", "true", 1))
        self.assertIn("unexpectedly", self.run_tests("build-19", "SKIPPED a.b: it rains", "true", 1))
        self.assertIn("unexpectedly", self.run_tests("build", "SKIPPED a.b: it rains", "", 0))

    def test_a_failure_stays_one(self):
        self.run_tests("build", "", "", 8, program="false")

    def test_the_runner_reports_skips_and_leaves_out_long_tests(self):
        self.write("sample.py", """
            from support import CommandTest, long
            class Sample(CommandTest):
                def test_wet(self): self.skipTest("it rains")
                @long
                def test_slow(self): self.fail()""")
        for everything, status in (("", 0), ("1", 1)):
            result = self.execute(sys.executable, "-B", ROOT / "tests/command/run.py", "sample", status=status,
                                  env={"PYTHONPATH": str(self.folder), "LLSCOPE_ALL_TESTS": everything})
            self.assertIn("SKIPPED sample.Sample.test_wet: it rains\n", result.stdout)


@needs("clang-scan-deps-22")
class Lint(CommandTest):
    def test_what_changed_is_chosen_with_all_that_includes_it(self):
        sources = {"a.c": '#include "outer.h"\n', "b.c": "", "unbuilt.c": ""}
        for name, text in {**sources, "outer.h": '#include "inner.h"\n', "inner.h": "", ".clang-tidy": ""}.items():
            self.write(name, text)
        self.write("compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": name, "command": f"{CLANG} -c {name}"} for name in ("a.c", "b.c")]))
        self.execute("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test commit -qm start")

        def chosen(changed, commit="HEAD"):
            self.execute("git", "checkout", "-q", ".")
            self.write(changed, "// changed\n")
            script = ROOT / "scripts/changed_sources.py"
            return self.execute(sys.executable, script, ".", commit, *sources).stdout.split("\0")[:-1]

        self.assertEqual(chosen("notes.txt"), [])
        self.assertEqual(chosen("b.c"), ["b.c"])
        self.assertEqual(chosen("inner.h"), ["a.c", "unbuilt.c"])
        self.assertEqual(chosen(".clang-tidy"), list(sources))
        self.assertEqual(chosen("notes.txt", "unknown"), list(sources))
