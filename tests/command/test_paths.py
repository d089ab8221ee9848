"""A file is its absolute path, and has the shortest name that tells it apart."""

import contextlib
import gzip
import os
import random
import shutil
import sqlite3

from needs import peer
from support import LLSCOPE, ROOT, CommandTest
from test_rust import major_of

UTIL = """
    #include "%(header)s"
    static volatile int table[64];
    __attribute__((noinline)) static int helper(int i) { return table[i %% 64] + %(turns)d; }
    int %(name)s(int (*call)(int)) {
        volatile int *block = malloc(%(turns)d), sum = 0;
        for (int i = 0; i < %(turns)d; i++) sum += helper(i); /* %(name)s */
        *block = shared(sum);
        return call(*block);
    }
"""
MAIN = """
    int net(int (*)(int)), gfx(int (*)(int));
    static int same(int x) { return x; }
    int main(void) { net(same); gfx(same); }
"""
HEADER = "#include <stdlib.h>\n__attribute__((noinline)) static int shared(int x) { return x * 3; }\n"
TURNS = {"net": 1000, "gfx": 30}
COLLECT = "--collect=calls,blocks,memory"


class PathsTest(CommandTest):
    def cc(self, folder, *arguments):
        self.execute("env", "-C", folder, f"PWD={self.folder / folder}", LLSCOPE, "cc", "-O1", COLLECT, *arguments)

    def query(self, sql, profile="llscope.db"):
        with contextlib.closing(sqlite3.connect(self.folder / profile)) as db:
            return db.execute(sql).fetchall()

    def sources(self, profile="llscope.db"):
        return {(row["file"], row["line"]): row["source"] for row in self.view("calls", profile)["lines"] if row["line"]}

    def ids(self, profile):
        return {f["id"]: f["calls"] for f in self.view("calls", profile)["functions"]}


class SameName(PathsTest):
    def build(self, root, options=lambda folder: (), absolute=False, turns=TURNS):
        """Compiles each util.c in its own folder, and records the program as ROOT.db."""
        self.write(f"{root}/include/shared.h", HEADER)
        self.write(f"{root}/main.c", MAIN)
        for name, header in (("net", "../include/shared.h"), ("gfx", "../gfx/../include/shared.h")):
            self.write(f"{root}/{name}/util.c", UTIL % {"name": name, "turns": turns[name], "header": header})
            folder = self.folder / root / name
            self.cc(f"{root}/{name}", "-c", folder / "util.c" if absolute else "util.c", *options(folder))
        self.cc(root, "main.c", "net/util.o", "gfx/util.o", "-o", "program", *options(self.folder / root))
        self.llscope("record", "-q", "-o", f"{root}.db", f"{root}/program")
        return f"{root}.db"

    def check_apart(self, profile, runs=1):
        sources, ids = self.sources(profile), self.ids(profile)
        objects = {(o["kind"], o["file"]): o for o in self.view("memory", profile)["objects"]}
        for name, turns in TURNS.items():
            file = f"{name}/util.c"
            self.assertIn(f"/* {name} */", sources[file, 6])
            self.assertEqual(ids[f"{file}:helper"], turns * runs)
            self.assertEqual(objects["global", file]["bytes_read"], 4 * turns * runs)
            self.assertEqual(objects["heap", file]["bytes"], turns * runs)
        (header,) = {file for file, _ in sources if file.endswith("shared.h")}
        self.assertIn("x * 3", sources[header, 2])
        self.assertEqual({name for name, in self.query("SELECT name FROM modules", profile)},
                         {"main.c", "net/util.c", "gfx/util.c"})

    def test_lines_objects_and_text_stay_apart(self):
        profile = self.build("a")
        self.check_apart(profile)
        paths = dict(self.query("SELECT name, path FROM files", profile))
        for name, path in (("main.c", "main.c"), ("net/util.c", "net/util.c"), ("../include/shared.h", "include/shared.h")):
            self.assertEqual(paths[name], os.path.realpath(self.folder / "a" / path))
        self.assertEqual({f["id"] for f in self.view("calls", profile, "--filter", "^net/")["functions"]},
                         {"net", "net/util.c:helper"})
        exported = self.llscope("export", "--format=callgrind", profile).stdout
        self.assertTrue(" net/util.c\n" in exported and " gfx/util.c\n" in exported)

    def test_a_profile_of_format_4_opens(self):
        self.write("old.db", gzip.decompress((ROOT / "tests/fixtures/format-4.db.gz").read_bytes()))
        self.assertEqual(self.query("PRAGMA user_version", "old.db"), [(4,)])
        self.check_apart("old.db")
        self.assertEqual(self.query("SELECT DISTINCT cause FROM losses", "old.db"),
                         [("recording was paused for part of the run",)])

    def test_options_that_change_paths_in_debug_info(self):
        for root, options in (("dot", lambda folder: [f"-ffile-prefix-map={folder}=."]),
                              ("fixed", lambda folder: [f"-ffile-prefix-map={folder}=/nowhere"]),
                              ("folder", lambda folder: ["-fdebug-compilation-dir=."])):
            with self.subTest(root):
                self.check_apart(self.build(root, options))
        self.check_apart(self.build("whole", lambda _: [f"-ffile-prefix-map={self.folder}/whole=."], absolute=True))

    def test_link_time_optimisation(self):
        for root, kind in (("thin", "-flto=thin"), ("full", "-flto")):
            with self.subTest(kind):
                profile = self.build(root, lambda _, kind=kind: [kind, "-g", "-fuse-ld=lld"])
                sources = self.sources(profile)
                tables = {o["file"]: o["bytes_read"] for o in self.view("memory", profile)["objects"] if o["name"] == "table"}
                self.assertEqual(tables, {f"{name}/util.c": 4 * turns for name, turns in TURNS.items()})
                for name in TURNS:
                    self.assertIn(f"/* {name} */", sources[f"{name}/util.c", 6])

    def test_two_checkouts(self):
        first, second = self.build("one"), self.build("elsewhere")
        self.assertEqual(self.ids(first), self.ids(second))
        self.llscope("merge", first, second, "-o", "sum.db")
        self.check_apart("sum.db", runs=2)
        changed = self.build("changed", turns={**TURNS, "gfx": 31})
        self.assertIn("in util.c has other source", self.llscope("merge", first, changed, "-o", "bad.db", status=2).stderr)

    def test_two_checkouts_with_absolute_names(self):
        first, second = self.build("one", absolute=True), self.build("two", absolute=True)
        self.llscope("merge", first, second, "-o", "sum.db")
        self.assertEqual(self.ids("sum.db"), {key: 2 * calls for key, calls in self.ids(first).items()})
        changed = self.build("changed", absolute=True, turns={**TURNS, "gfx": 31})
        self.assertEqual([(row["id"], row["status"], row["change"]) for row in self.view("diff", first, changed)["calls"]],
                         [(f"{self.folder}/changed/gfx/util.c:helper", "kept", 1)])

    def test_runs_that_each_have_one_of_the_files(self):
        whole = self.build("a")
        self.write("a/one.c", "int part(int (*)(int));\nstatic int same(int x) { return x; }\nint main(void) { part(same); }")
        self.cc("a", "-c", "one.c")
        for name in TURNS:
            self.cc(f"a/{name}", "-c", f"-D{name}=part", "util.c", "-o", "part.o")
            self.cc("a", "one.o", f"{name}/part.o", "-o", "part")
            self.llscope("record", "-q", "-o", f"{name}.db", "a/part")
            self.assertEqual(self.ids(f"{name}.db")["util.c:helper"], TURNS[name])
        self.llscope("merge", "net.db", "gfx.db", "-o", "sum.db")
        for name, turns in TURNS.items():
            self.assertEqual(self.ids("sum.db")[f"{name}/util.c:helper"], turns)
            self.assertIn(f"/* {name} */", self.sources("sum.db")[f"{name}/util.c", 6])
        helpers = [(row["id"], row["status"]) for row in self.view("diff", "net.db", whole)["calls"] if row["name"] == "helper"]
        self.assertEqual(helpers, [("gfx/util.c:helper", "added")])

    def test_naming_an_object_or_a_site(self):
        profile = self.build("a", lambda _: ["--trace=memory"])
        for typed in ("gfx/util.c:5", "a/gfx/util.c:5", f"{os.path.realpath(self.folder)}/a/gfx/util.c:5"):
            trace = self.llscope("trace", profile, "--object", typed).stdout
            self.assertTrue("gfx/util.c" in trace and "net/util.c" not in trace, trace)
        for site in ("gfx/util.c:8", "a/gfx/util.c:8"):
            self.write("assume.txt", f"targets {site} main.c:same gfx/util.c:helper\n")
            stack = self.functions("stack", profile, "--assume", "assume.txt")
            assumed = {name: any(site in text for text in stack[name]["assumptions"]) for name in TURNS}
            self.assertEqual(assumed, {"gfx": True, "net": False})

    def test_a_crash_shows_the_right_file(self):
        self.write("util.c", "void inner(void);\nint main(void) { inner(); return 1; } /* outer */\n")
        self.write("net/util.c", "static void poke(void) {\n*(volatile int *)0 = 1; /* inner */\n}\n"
                   "void inner(void) { poke(); }\n")
        for options in ((), ("-fdebug-compilation-dir=.",)):
            self.cc("net", "-c", "util.c", *options)
            self.cc(".", "util.c", "net/util.o", "-o", "program", *options)
            self.llscope("record", "-q", "./program", status=139)
            self.assertEqual([frame["file"] for frame in self.view("backtrace")["frames"][:3]],
                             ["net/util.c", "net/util.c", "util.c"])
            self.assertIn("/* inner */", self.llscope("backtrace").stdout)

    def test_random_trees(self):
        draw = random.Random(15)
        folders = sorted({"/".join(draw.choices("ab", k=draw.randint(0, 3))) for _ in range(14)})
        names = []
        for root in ("first", "second/deeper"):
            objects = []
            for folder in folders if root == "first" else folders[::-1]:
                number = folders.index(folder)
                self.write(f"{root}/{folder}/x.c", f"int f{number}(void) {{ return {number}; }}\n")
                parts = [*filter(None, folder.split("/")), "x.c"]
                depth = random.Random(number).randrange(len(parts))
                objects.append(self.folder / root / f"{number}.o")
                self.cc("/".join([root, *parts[:depth]]), "-c", "/".join(parts[depth:]), "-o", objects[-1])
            self.llscope("stack", *objects, "-o", "tree.db")
            names.append({name: f["file"] for name, f in self.functions("stack", "tree.db").items()})
        self.assertEqual(names[0], names[1])
        self.assertEqual(len(set(names[0].values())), len(folders))
        for number, folder in enumerate(folders):
            self.assertTrue(f"/{folder}/x.c".endswith("/" + names[0][f"f{number}"]), (folder, names[0]))


class Spelling(PathsTest):
    def test_a_name_that_is_alone_stays_as_it_was_given(self):
        self.write("src/a.c", "static volatile int v;\nint main(void) { return v; }\n")
        for given in ("src/a.c", "src/../src/a.c", str(self.folder / "src/a.c")):
            self.run_quietly(given)
            self.assertEqual(self.functions("calls")["main"]["file"], given)
            self.assertEqual(self.sources(), {(given, 2): "int main(void) { return v; }"})
            self.assertEqual([o["file"] for o in self.view("memory")["objects"] if o["name"] == "v"], [given])

    def test_a_header_behind_a_link_is_one_file(self):
        self.write("include/shared.h", HEADER)
        (self.folder / "link").symlink_to("include")
        self.write("a.c", '#include "include/shared.h"\nint a(int x) { return shared(x); }\n')
        self.write("b.c", '#include "link/shared.h"\nint a(int);\nint main(int n) { return a(n) - shared(n); }\n')
        self.run_quietly("-w", "a.c", "b.c")
        self.assertEqual({f["file"] for f in self.view("calls")["functions"] if f["name"] == "shared"}, {"link/shared.h"})

    @peer("cargo")
    def test_two_crates(self):
        if not shutil.which("cargo") or major_of("rustc", "-vV") > major_of(LLSCOPE, "--version"):
            self.skipTest("there is no Rust whose bitcode this LLVM reads")
        for name in TURNS:
            self.write(f"{name}/Cargo.toml", f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n')
            self.write(f"{name}/src/lib.rs", f"#[inline(never)]\npub fn work(x: u32) -> u32 {{ x ^ {TURNS[name]} }} // {name}\n")
        self.write("app/Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
                   '[dependencies]\nnet = { path = "../net" }\ngfx = { path = "../gfx" }\n')
        self.write("app/src/main.rs", "fn main() { std::hint::black_box(net::work(1) + gfx::work(2)); }\n")
        self.execute("env", "-C", "app", LLSCOPE, "cargo", "--collect=calls,blocks", "build", "--offline")
        self.llscope("record", "-q", "app/target/debug/app")
        found = {file.split("/")[-3]: text.split()[-1]
                 for (file, _), text in self.sources().items() if file.endswith("src/lib.rs")}
        self.assertEqual(found, {name: name for name in TURNS})


class LineDirectives(PathsTest):
    def shown(self, text):
        self.write("made.c", text)
        self.run_quietly("-O0", "made.c")
        return self.sources()

    def test_each_line_has_its_own_text(self):
        self.write("real.y", "first\nsecond: { $$ = 2; }\n")
        self.assertEqual(self.shown("""
            int a(void) { return 0; }
            #line 100 "gone.y"
            int b(void) { return 0; }
            #line 2 "real.y"
            int c(void) { return 0; }
            /*
            #line 7 "comment.y"
            */
            # 500 "made.c"
            int d(void) { return 0; }
            #line 3
            int main(void) { return a() + b() + c() + d(); }
        """), {
            ("made.c", 1): "int a(void) { return 0; }",
            ("gone.y", 100): "int b(void) { return 0; }",
            ("real.y", 2): "second: { $$ = 2; }",
            ("made.c", 500): "int d(void) { return 0; }",
            ("made.c", 3): "int main(void) { return a() + b() + c() + d(); }"})

    def test_a_directive_that_is_not_obeyed(self):
        self.assertEqual(self.shown("#if 0\n#line 50\n#endif\nint main(void) { return 0; }\n"),
                         {("made.c", 4): "int main(void) { return 0; }"})

    def test_a_number_that_two_lines_have_shows_neither(self):
        self.assertEqual(self.shown("int a(void) { return 0; }\n#line 1\nint main(void) { return a(); }\n"), {("made.c", 1): ""})

    def test_a_huge_number(self):
        self.assertEqual(self.shown("#line 2000000000\nint main(void) { return 0; }\n"), {("made.c", 2000000000): None})
