"""What earlier releases stored, printed and were compiled against keeps working."""

import csv
import gzip
import json
import re
import shutil
import sqlite3

from support import CLANG, ROOT, CommandTest, only_on

FIXTURES = ROOT / "tests" / "fixtures"
RELEASE = FIXTURES / "release-3"


def changes(old, new, path=""):
    """The places where `new` lacks something of `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [change for key in old for change in changes(old[key], new.get(key, "missing"), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [change for i, item in enumerate(old) for change in changes(item, new[i], f"{path}[{i}]")]
    # SQLite writes 15 digits or 17, depending on its version.
    if isinstance(old, float) and isinstance(new, float):
        old, new = f"{old:.15g}", f"{new:.15g}"
    return [] if type(old) is type(new) and old == new else [f"{path}: {old!r:.80} became {new!r:.80}"]


def without_column(text, name):
    return [{key: value for key, value in row.items() if key != name} for row in csv.DictReader(text.splitlines())]


def csv_changes(old, new, ignored):
    """The same for CSV, which may gain columns only at its end."""
    headings = [text.splitlines()[0] + "," for text in (old, new)]
    moved = [] if headings[1].startswith(headings[0]) else [headings[1]]
    return moved + changes(without_column(old, ignored), without_column(new, ignored))


class Release(CommandTest):
    def export(self, arguments):
        """An export as text, without the version that wrote it."""
        self.llscope("export", *arguments.split(), "-o", "exported", "profile.db")
        written = (self.folder / "exported").read_bytes()
        text = gzip.decompress(written).decode("latin-1") if "pprof" in arguments else written.decode()
        return re.sub(r"(?m)^creator: llscope .*", "creator: llscope", text)

    def test_every_export_stays_as_it_was(self):
        for name, exports in json.loads(gzip.decompress((FIXTURES / "exports.json.gz").read_bytes())).items():
            stored = (FIXTURES / name).read_bytes()
            self.write("profile.db", gzip.decompress(stored) if name.endswith(".gz") else stored)
            # The pinned CSV of formats 1 and 2 lacks their compile times, which test_figures checks.
            ignored = "compile_ns" if name.startswith(("format-1", "release-2")) else None
            for arguments, old in exports.items():
                with self.subTest(profile=name, export=arguments):
                    if "--table=functions" in arguments:
                        self.assertEqual(csv_changes(old, self.export(arguments), ignored), [])
                    else:
                        self.assertEqual(self.export(arguments), old)

    def unpack(self, release):
        shutil.copy(release / "assumptions.txt", self.folder)
        self.write("profile.db", gzip.decompress((release / "profile.db.gz").read_bytes()))

    def test_every_key_of_every_view_keeps_its_value(self):
        for release in sorted(FIXTURES.glob("release-*")):
            self.unpack(release)
            for arguments, old in json.loads(gzip.decompress((release / "views.json.gz").read_bytes())).items():
                with self.subTest(release=release.name, view=arguments):
                    text = self.llscope(*arguments.split(), "profile.db").stdout
                    new = list(map(json.loads, text.splitlines())) if isinstance(old, list) else json.loads(text)
                    self.assertEqual(changes(old, new), [])

    def test_the_comparison_tells_growth_from_a_change(self):
        self.assertEqual(changes({"a": [{"b": None}]}, {"a": [{"b": None, "c": 1}], "d": 2}), [])
        for new in ({"a": [{"b": 0}]}, {"a": [{}]}, {"a": []}, {}):
            self.assertTrue(changes({"a": [{"b": None}]}, new))

    def test_the_profile_leaves_no_table_out(self):
        self.unpack(RELEASE)
        db = sqlite3.connect(self.folder / "profile.db")
        self.addCleanup(db.close)
        tables = [name for name, in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        # These two have rows only while assumptions apply, which one of the views covers.
        self.assertEqual([name for name in tables if not db.execute(f"SELECT 1 FROM {name}").fetchone()],
                         ["tasks", "unused_assumptions"])
        self.assertEqual(db.execute("PRAGMA user_version").fetchone(), (3,))

    @only_on("x86_64")
    def test_a_host_of_the_released_headers_runs(self):
        shutil.copy(RELEASE / "program.c", self.folder)
        edges = json.loads(self.execute(self.build_host(RELEASE / "host.o"), "program.c").stdout)["edges"]
        # work, inlined in main, calls fall(0) to fall(3), and those recurse 0 + 1 + 2 + 3 times.
        self.assertEqual({edge["caller"]: edge["count"] for edge in edges}, {"main": 4, "fall": 6})
        (neighbours,) = [o for o in self.view("memory", "host.db")["objects"] if o["name"] == "neighbours"]
        self.assertEqual(neighbours["bytes_written"], 8 * 8)

    @only_on("x86_64")
    def test_a_released_object_records_rightly_or_is_refused(self):
        self.execute(CLANG, RELEASE / "program.o", "-o", "program")
        summary = self.llscope("record", "./program").stderr
        calls = self.functions("calls").get("fall", {}).get("calls")
        if calls is None:
            self.assertIn("rebuild", summary)
            self.assertIn("rebuild", self.llscope("stack", "program", status=2).stderr)
        else:
            self.assertEqual(calls, 10)
