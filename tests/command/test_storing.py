"""The views that stand in for tables, shared lists of targets, and profiles that are drafted during the run."""

import contextlib
import json
import sqlite3
import sys

from support import CLANG, ROOT, CommandTest

sys.path.append(str(ROOT / "bench"))
import shared_targets  # noqa: E402

STAND_INS = {"locations": "line", "blocks": "name", "sites": "ir", "pass_functions": "name", "pass_pairs": "self_ns",
             "path_frames": "file", "possible_targets": "function"}


class Storing(CommandTest):
    def connect(self, name="llscope.db"):
        return self.enterContext(contextlib.closing(sqlite3.connect(self.folder / name)))

    def record(self, source, *options):
        self.llscope("cc", "-O1", "--collect=calls", self.write("a.c", source), "-o", "program")
        self.llscope("record", "-q", *options, "./program")

    def test_a_view_changes_as_a_table_does(self):
        self.run_quietly(ROOT / "examples" / "shapes.c")
        db = self.connect()
        self.assertEqual(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
        for view, column in STAND_INS.items():
            db.execute(f"CREATE TEMP TABLE plain_{view} AS SELECT * FROM {view}")
            last, = db.execute(f"SELECT max({column}) FROM {view}").fetchone()
            self.assertIsNotNone(last, view)
            new = 100000 if isinstance(last, int) else "'new'"
            for change in (f"UPDATE {{}} SET {{}} = {new} WHERE {{}} = ?", "DELETE FROM {} WHERE {} < ?",
                           "DELETE FROM {} WHERE ? NOTNULL"):
                for table in (view, f"plain_{view}"):
                    db.execute(change.format(table, column, column), [last])
                self.assertCountEqual(db.execute(f"SELECT * FROM {view}"), db.execute(f"SELECT * FROM plain_{view}"), change)
            db.rollback()
            db.execute(f"DELETE FROM {view}")
            db.execute(f"INSERT INTO {view} SELECT * FROM plain_{view}")
            rows = db.execute(f"SELECT * FROM {view}").fetchall()
            self.assertTrue(rows)
            self.assertCountEqual(rows, db.execute(f"SELECT * FROM plain_{view}"), view)
            db.commit()

    def test_long_names_take_little_room_in_a_run_and_in_a_merge(self):
        self.run_quietly(self.write("a.cpp", """
            #include <map>
            #include <string>
            int main(int argc, char **argv) {
                std::map<std::string, std::map<std::string, int>> counts;
                return counts[argv[0]][argv[argc - 1]]++;
            }"""))
        self.llscope("merge", "-o", "sum.db", "llscope.db")
        for db in (self.connect(), self.connect("sum.db")):
            shown, = db.execute("SELECT sum(length(function_name)) FROM locations").fetchone()
            stored, = db.execute("SELECT sum(length(text)) FROM stored_texts"
                                 " WHERE id IN (SELECT function_name FROM stored_locations)").fetchone()
            self.assertLess(stored, shown / 10)

    def sizes(self, sites, targets, table):
        self.record(shared_targets.source(sites, targets).replace("*const table", table))
        db = self.connect()
        rows = sum(db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("target_lists", "machine_calls"))
        self.assertEqual(db.execute("SELECT count(*) FROM possible_targets").fetchone(), (sites * targets,))
        # A site's function goes as deep as its frame and any target's, all of which are alike.
        stack = self.functions("stack")
        self.assertEqual({stack[f"site{i}"]["worst_bytes"] - stack[f"site{i}"]["frame_bytes"] for i in range(sites)},
                         {stack["target0"]["frame_bytes"]})
        return rows, len(self.llscope("calls", "--json", "--target-lists").stdout)

    def test_many_sites_share_one_list(self):
        small, large = (self.sizes(size, size, "*volatile table") for size in (40, 400))
        self.assertLess(large[0], small[0] * 11)
        self.assertLess(large[1], small[1] * 11)

    def test_many_calls_through_a_constant_table_share_one_list(self):
        rows, _ = self.sizes(500, 500, "*const table")
        self.assertLess(rows, 70000)

    def test_recursion_through_a_shared_list(self):
        source = shared_targets.source(200, 400).replace("*const table", "*volatile table")
        source = source.replace("return x * 3 + 0;", "return turn > 9999 ? site199(x) + 1 : x;")
        self.record("static unsigned site199(unsigned);\n" + source)
        stack = self.functions("stack")
        self.assertEqual([stack[name]["worst_bytes"] for name in ("site0", "site198", "site199", "target0")], [None] * 4)
        self.assertEqual({(reason["kind"], reason["function"]) for reason in stack["site198"]["reasons"]},
                         {("recursion", "site199"), ("recursion", "target0")})
        self.assertEqual(stack["target1"]["worst_bytes"], stack["target1"]["frame_bytes"])

    def test_lists_in_json_are_the_sites_targets(self):
        self.run_quietly("--collect=calls", self.write("a.c", """
            static int one(void) { return 0; }
            static int two(void) { return 0; }
            int (*volatile either)(void) = one, (*volatile only)(void) = two, (*volatile never)(void);
            int main(int argc, char **argv) {
                if (argc > 1)
                    either = two;
                return either() + either() + only() + (never ? never() : 0);
            }"""))
        listed = self.view("calls", "--target-lists")
        lists = {row.pop("id"): row for row in listed["target_lists"]}
        self.assertCountEqual([row["possible"] for row in lists.values()], [[], ["one", "two"], ["two"]])
        self.assertEqual([lists[site.pop("target_list")] | site for site in listed["indirect_sites"]],
                         self.view("calls")["indirect_sites"])

    def test_a_merge_unites_a_sites_targets(self):
        self.llscope("cc", "-O1", "-c", self.write("call.c", """
            int (*volatile hook)(void), (*volatile other)(void);
            int call(void) { return hook() + 1; }
            int call_other(void) { return other ? other() + 1 : 0; }"""))
        for name, more in (("one", ""), ("two", "other = two;")):
            self.llscope("cc", "-O1", "call.o", "-o", name, self.write(f"{name}.c", f"""
                extern int (*volatile hook)(void), (*volatile other)(void), call(void), call_other(void);
                static int {name}(void) {{ return -1; }}
                int main(void) {{ hook = {name}; {more} return call() + call_other(); }}"""))
            self.llscope("record", "-q", "-o", f"{name}.db", f"./{name}")
        for order in (("one.db", "two.db"), ("two.db", "one.db")):
            self.llscope("merge", "-o", "sum.db", *order)
            self.assertEqual({site["caller"]: site["possible"] for site in self.view("calls", "sum.db")["indirect_sites"]},
                             {"call": ["one", "two"], "call_other": ["two"]})

    def test_code_that_comes_after_main_is_in_the_profile(self):
        self.llscope("cc", "-O1", "-shared", "-fPIC", "-o", "late.so", self.write("late.c", "int late(void) { return 0; }"))
        for rest_ms in (0, 1500):
            self.record(f"""
                #include <dlfcn.h>
                #include <unistd.h>
                int main(void) {{
                    usleep(50000);
                    int status = ((int (*)(void))dlsym(dlopen("./late.so", RTLD_NOW), "late"))();
                    usleep({rest_ms}000);
                    return status;
                }}""")
            calls = self.functions("calls")
            self.assertEqual([(calls[name]["calls"], calls[name]["recorded"]) for name in ("main", "late")], [(1, True)] * 2)

    def test_a_second_program_of_the_same_objects_is_in_the_profile(self):
        self.llscope("cc", "-O1", "-c", "-ffunction-sections", self.write("a.c", """
            __attribute__((noinline)) int unused(int x) { return x * x; }
            int main(void) { return 0; }"""))
        self.llscope("cc", "a.o", "-Wl,--gc-sections", "-o", "small")
        self.execute(CLANG, "a.o", "-o", "whole")
        self.llscope("record", "-q", "sh", "-c", "./small && sleep 0.1 && ./whole")
        calls = json.loads(self.llscope("calls", "--json").stdout)["functions"]
        self.assertEqual({f["name"]: f["calls"] for f in calls if f["recorded"]}, {"main": 2, "unused": 0})
