"""docs/profile.md: its tables and figures are the profile's, and its queries give the views' answers."""

import re
import sqlite3

from support import ROOT, CommandTest

PAGE = (ROOT / "docs" / "profile.md").read_text()
QUERIES = dict(re.findall(r"```sql\n-- (.*)\n([^`]*)```", PAGE))


class ProfileDocs(CommandTest):
    def setUp(self):
        super().setUp()
        self.run_quietly(ROOT / "examples" / "shapes.c", "--", "crash", status=139)
        self.db = sqlite3.connect(self.folder / "llscope.db")
        self.addCleanup(self.db.close)

    def test_every_table_and_column_is_listed(self):
        listed = {name: re.findall(r"\w+", columns) for name, columns in re.findall(r"^\| `(\w+)` \| `([^`]*)` \|", PAGE, re.M)}
        tables = [name for name, in self.db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]
        self.assertEqual(listed, {name: [row[1] for row in self.db.execute(f"PRAGMA table_info({name})")] for name in tables})

    def test_every_fact_is_listed(self):
        self.assertEqual([key for key, in self.db.execute("SELECT key FROM facts") if f"`{key}`" not in PAGE], [])

    def test_the_figures_are_listed_and_load_as_plain_sql(self):
        listed = dict(re.findall(r"^\| `(\w+\.sql)` \| (.*)", PAGE, re.M))
        files = {path.name: path.read_text() for path in (ROOT / "src" / "profile" / "figures").iterdir()}
        self.assertEqual(listed.keys(), files.keys())
        for name, text in files.items():
            self.db.executescript(text)
            for view in re.findall(r"`(\w+)`", listed[name]):
                self.assertIn(f"EXISTS {view} AS", text)
        # SQLite's default, which some builds raise.
        self.db.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, 1000)
        self.db.execute(re.findall(r"`(UPDATE choices.*)`", PAGE)[0])
        for view, in self.db.execute("SELECT name FROM sqlite_temp_master WHERE type = 'view'").fetchall():
            self.db.execute(f"SELECT * FROM {view}").fetchall()
        self.assertEqual(self.db.execute("SELECT sum(misses) FROM function_touches").fetchone(),
                         self.db.execute("SELECT sum(count) FROM touches WHERE bin > 9").fetchone())

    def test_every_figure_of_a_function_is_explained(self):
        section = PAGE.split("## Figures")[1].split("##")[0]
        explained = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`[^|]*)\|", section, re.M)))
        headings = self.llscope("export", "--format=csv").stdout.splitlines()[0].split(",")
        self.assertEqual(set(headings) - set(explained), {"id", "name", "symbol", "file", "line", "recorded"})

    def test_queries(self):
        rows = {title: self.db.execute(sql).fetchall() for title, sql in QUERIES.items()}
        self.assertEqual(len(rows), PAGE.count("```sql"))
        calls, memory = self.view("calls"), self.view("memory", "--cache=32K")

        self.assertEqual(rows.pop("The most called functions")[:2], [("rectangle_area", 750), ("triangle_area", 250)])
        self.assertEqual([row[1:] for row in rows.pop("Where indirect calls went")],
                         [("rectangle_area", 750), ("triangle_area", 250)])
        self.assertEqual({name for name, _ in rows.pop("Functions that never ran")},
                         {f["name"] for f in calls["functions"] if f["calls"] == 0})
        self.assertEqual(dict(rows.pop("IR instructions executed")),
                         {f["name"]: f["instructions"] for f in calls["functions"] if f["instructions"]})
        called = {f["name"] for f in calls["functions"] if f["calls"]}
        self.assertEqual({(name, frame) for name, frame, _ in rows.pop("Large frames on busy functions")},
                         {(name, f["frame_bytes"]) for name, f in self.functions("stack").items()
                          if name in called})
        misses = rows.pop("Misses by source line, for 32 KiB of 64-byte lines")
        self.assertEqual(sum(count for _, count in misses), sum(site["misses"] for site in memory["sites"]))
        self.assertTrue(misses[0][0].endswith(f"shapes.c:{memory['sites'][0]['line']}"))
        self.assertEqual({row[1:] for row in rows.pop("Heap memory that was never freed")},
                         {(o["line"], o["unfreed_bytes"]) for o in memory["objects"]
                          if o["kind"] == "heap" and o["unfreed_bytes"]})
        self.assertEqual(rows.pop("The slowest passes on single functions")[0][2], self.view("passes")["pairs"][0]["self_ns"])
        self.assertEqual([row[2] for row in rows.pop("Every crash's frames")],
                         [frame["function"] for frame in self.view("backtrace")["frames"]])
        self.assertEqual(rows, {})
