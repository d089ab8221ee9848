"""The Python package: installing it, finding the library, and reading profiles."""

import gzip
import io
import json
import os
import re
import shutil
import sqlite3
import sys
from unittest import mock

from needs import needs_report
from support import BUILD, LLVM_BIN, PROCESSOR, ROOT, CommandTest

sys.path.insert(0, str(ROOT / "python"))
import llscope  # noqa: E402

# The one for which `make test` provides pip and setuptools.
PYTHON = sys.executable if os.environ.get("CONDA_PREFIX") else "/usr/bin/python3"
FIXTURES = ROOT / "tests" / "fixtures"
WITH_PACKAGE = {"PYTHONPATH": str(ROOT / "python"), "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}


class Profiles(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, WITH_PACKAGE))
        self.path = self.folder / "llscope.db"
        self.path.write_bytes(gzip.decompress((FIXTURES / "release-3" / "profile.db.gz").read_bytes()))

    def open(self):
        return self.enterContext(llscope.open(self.path))

    def test_tables_are_as_sqlite_reads_them(self):
        self.run_quietly("--trace=calls", ROOT / "examples" / "shapes.c", "--", "crash", status=139)
        profile, db = self.open(), sqlite3.connect(self.path)
        self.addCleanup(db.close)
        db.row_factory = sqlite3.Row
        stored = [row["name"] for row in db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]
        for name in stored:
            self.assertEqual(profile.table(name), [dict(row) for row in db.execute(f"SELECT * FROM {name}")], name)
        self.assertIsInstance(profile.table("event_blocks")[0]["data"], bytes)
        names = {row["id"]: row["name"] for row in profile.table("functions")}
        calls = {names[row["function"]]: row["calls"] for row in profile.table("function_calls")}
        self.assertEqual((calls["rectangle_area"], calls["triangle_area"]), (750, 250))
        executed = {names[row["function"]]: row["instructions"] for row in profile.table("function_instructions")}
        self.assertIsNone(executed["printf"])
        for name in set(profile.tables()) - set(stored):
            profile.table(name)

    def test_an_old_format_has_todays_tables(self):
        with llscope.open(FIXTURES / "format-1.db") as profile:
            self.assertEqual(profile.table("tasks"), [])
            self.assertEqual({row["prebuilt_in"] for row in profile.table("functions")}, {None})

    def test_views_are_the_commands(self):
        profile = self.open()
        for name, options, arguments in (
                ("stack", {}, ["stack"]), ("passes", {"by": "pass"}, ["passes", "--by=pass"]),
                ("calls", {"sort": "name", "top": 2, "filter": "a"}, ["calls", "--sort=name", "--top=2", "--filter=a"]),
                ("calls", {"callees_of": "main"}, ["calls", "--callees=main"]),
                ("tree", {"inside": "main", "depth": 1}, ["calls", "--from=main", "--depth=1"]),
                ("memory", {"cache_bytes": 128}, ["memory", "--cache=128"]),
                ("show", {"function": "main"}, ["show", "main"]), ("backtrace", {}, ["backtrace"])):
            with self.subTest(arguments):
                self.assertEqual(profile.view(name, **options), self.view(*arguments))
                self.assertEqual(profile.text(name, **options), self.llscope(*arguments).stdout)
        events = [json.loads(line) for line in self.llscope("trace", "--json", "--thread=0").stdout.splitlines()]
        self.assertEqual(profile.view("trace", thread=0)["events"], events)
        profile.print("calls", file=(printed := io.StringIO()))
        self.assertEqual(printed.getvalue(), self.llscope("calls").stdout)

    def test_a_view_leaves_none_of_its_figures_to_the_next(self):
        self.run_quietly(ROOT / "examples" / "shapes.c")
        profile = self.open()
        for name, options, command in (("memory", {"cache_bytes": 64}, ["memory", "--cache=64"]),
                                       ("show", {"function": "main"}, ["show", "main"]),
                                       ("memory", {"cache_bytes": 4096}, ["memory", "--cache=4K"]),
                                       ("calls", {"cache_bytes": 128}, ["calls", "--cache=128"])):
            self.assertEqual(profile.view(name, **options), self.view(*command), command)
        self.assertEqual([name for name in profile.tables() if name.startswith("kept")], [])

    def test_misses_are_those_of_the_chosen_cache(self):
        profile = self.open()
        misses = [profile.query("SELECT sum(misses) AS n FROM function_touches", cache_bytes=size)[0]["n"] for size in (64, 4096)]
        self.assertEqual(misses, [profile.query("SELECT sum(count) AS n FROM touches WHERE bin > ?", [last_hit])[0]["n"]
                                  for last_hit in (0, 6)])
        self.assertGreater(*misses)

    def test_values_come_back_as_they_went(self):
        profile = self.open()
        for value in (None, 0, -2**63, 2**63 - 1, 0.25, "", "é\0\udcff", b"", b"\0\xff"):
            (row,) = profile.query("SELECT ? AS value", [value])
            self.assertEqual((row["value"], type(row["value"])), (value, type(value)))
        self.assertRaises(OverflowError, profile.query, "SELECT ?", [2**63])

    def test_mistakes_are_named_and_change_nothing(self):
        profile = self.open()
        before = profile.view("calls")
        for sql, words in (
                ("SELECT * FROM absent", "no such table: absent"), ("SELECT ?", "has 1 parameter, not 0"),
                ("SELECT json('{')", "malformed JSON"), ("SELECT 1 AS a, 2 AS a", "two columns named a"),
                *((sql, "one SELECT") for sql in ("", "DELETE FROM choices RETURNING 1", "PRAGMA query_only = 1", "BEGIN",
                                                  "SELECT 1; SELECT 2", "ATTACH ':memory:' AS other"))):
            self.assertRaisesRegex(llscope.Error, words, profile.query, sql)
        self.assertRaisesRegex(llscope.Error, "no table 'function'", profile.table, "function")
        self.assertRaisesRegex(llscope.Error, "the views are", profile.view, "misses")
        self.assertRaisesRegex(llscope.Error, "no function 'mian'", profile.view, "show", function="mian")
        self.assertRaisesRegex(TypeError, "no option 'rows'", profile.view, "calls", rows=1)
        self.assertRaisesRegex(TypeError, "filter must be str", profile.view, "calls", filter=1)
        self.assertRaisesRegex(ValueError, "top cannot be -1", profile.view, "calls", top=-1)
        self.assertEqual(profile.view("calls"), before)
        profile.close()
        self.assertRaisesRegex(llscope.Error, "closed", profile.tables)

    def test_damage_is_an_error(self):
        self.assertRaisesRegex(llscope.Error, "not an llscope profile", llscope.open, __file__)
        self.assertRaisesRegex(llscope.Error, "No such file", llscope.open, self.folder / "missing.db")
        self.llscope("merge", "-o", "copy.db", self.path)
        contents = (self.folder / "copy.db").read_bytes()
        self.path.write_bytes(contents.replace(b"int main", b"int mein"))
        with self.assertRaisesRegex(llscope.Error, "damaged"):
            self.open().table("sources")

    def test_saving(self):
        profile = self.open()
        profile.save(self.folder / "copy.db")
        self.assertEqual(self.view("calls", "copy.db"), self.view("calls"))

    @needs_report
    def test_saving_a_report(self):
        self.open().save_report(self.folder / "page.html")
        self.assertIn("<html", (self.folder / "page.html").read_text())


class Installing(CommandTest):
    def failure_of(self, code, **env):
        return self.execute(PYTHON, "-B", "-c", f"import llscope; {code}", env={**WITH_PACKAGE, **env}, status=1).stderr

    def test_pip_installs_all_of_it(self):
        source = shutil.copytree(ROOT / "python", self.folder / "source", ignore=shutil.ignore_patterns("build", "*.egg-info"))
        wanted = {path.relative_to(source) for pattern in ("*.py", "py.typed") for path in source.rglob(pattern)}
        self.execute(PYTHON, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target=site", source)
        self.assertEqual({path for path in wanted if not (self.folder / "site" / path).exists()}, set())
        code = ("import importlib.metadata, llscope, sys\n"
                "print(importlib.metadata.version('llscope'), len(llscope.open(sys.argv[1]).table('modules')))")
        printed = self.execute(PYTHON, "-c", code, FIXTURES / "format-1.db", env={**WITH_PACKAGE, "PYTHONPATH": "site"})
        self.assertEqual(printed.stdout.split(), [re.search(r"[\d.]+", self.llscope("--version").stdout)[0], "1"])

    def test_a_missing_library_is_explained(self):
        self.assertIn("export PATH=", self.failure_of("llscope.open()", PATH=str(self.folder)))
        (self.folder / self.write("bin/llscope", "")).chmod(0o755)
        self.assertIn("there is no libllscope.so.0 in", self.failure_of("llscope.open()", PATH=str(self.folder / "bin")))
        (self.folder / "lib" / f"{PROCESSOR}-linux-gnu").mkdir(parents=True)
        old = self.build_natively("-shared", self.write("old.c", "int old;"))
        old.rename(self.folder / "lib" / f"{PROCESSOR}-linux-gnu" / "libllscope.so.0")
        self.assertIn("is older than this package", self.failure_of("llscope.open()", PATH=str(self.folder / "bin")))

    def test_a_numba_that_cannot_be_recorded_is_refused(self):
        own = int(self.execute(LLVM_BIN / "llvm-config", "--version").stdout.partition(".")[0])
        self.write("llvmlite/__init__.py", "__version__ = '0.99'")
        self.write("numba/__init__.py", "__version__ = '0.1'")
        for binding, words in (("import gone", "cannot import Numba"),
                               (f"llvm_version_info = {own + 1}, 1, 0", f"Build llscope with LLVM {own + 1} or later"),
                               (f"llvm_version_info = {own}, 1, 0", "Numba 0.1 has no numba.core.")):
            self.write("llvmlite/binding.py", binding)
            self.assertIn(words, self.failure_of("llscope.record_numba()"))
        self.assertFalse((self.folder / "llscope.db").exists())
