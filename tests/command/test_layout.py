"""Layouts and findings, and types in the other commands."""

import csv
import shutil

from support import ROOT, CommandTest

ORDERS = ROOT / "examples" / "orders.c"
HEAD = "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\nvoid *volatile kept;\n"


class Layout(CommandTest):
    def test_fields_and_holes_are_where_the_compiler_says(self):
        name = self.write("a.c", """
            #include <stddef.h>
            #include <stdio.h>
            struct inner { short a; double b; };
            struct outer { char tag; struct inner in; int flag : 3, wide : 20; char name[70]; void *last; char end; };
            volatile struct outer one;
            volatile struct inner other;
            #define SHOW(f) printf(#f " %zu %zu\\n", offsetof(struct outer, f), sizeof one.f);
            int main(void) {
                SHOW(tag) SHOW(in.a) SHOW(in.b) SHOW(name) SHOW(last) SHOW(end)
                one.tag = 1;
                return one.in.b + one.wide + other.a;
            }
        """)
        printed = {field: (int(at), int(size)) for field, at, size in map(str.split, self.run_quietly(name).stdout.splitlines())}
        outer = self.view("layout", "struct outer")
        fields = {field["name"]: field for field in outer["fields"]}
        self.assertEqual({field: (fields[field]["offset"], fields[field]["bytes"]) for field in printed}, printed)
        self.assertEqual([fields["wide"][key] for key in ("offset", "bit_offset", "bits", "reads")], [24, 3, 20, 1])
        self.assertEqual([(hole["offset"], hole["bytes"]) for hole in outer["holes"]], [(1, 7), (10, 6), (97, 7), (113, 7)])
        self.assertEqual((outer["never_read"], outer["other_reads"]), (["tag", "in.a", "flag", "name", "last", "end"], 0))
        text = self.llscope("layout", "outer").stdout
        self.assertIn("120 bytes in 2 cache lines, with 27 in holes", text)
        self.assertIn("0  ░·······░░······████████", text)
        # What was read as a part of another type is not called unread.
        inner = self.view("layout", "inner")
        self.assertEqual((inner["never_read"], inner["reads"], inner["nested_accesses"]), ([], 2, 1))
        unrun = self.view("layout", "outer", name)
        self.assertEqual((unrun["holes"], unrun["fields"][0]["reads"], unrun["never_read"]), (outer["holes"], None, None))

    def test_a_read_without_a_type_puts_never_read_in_doubt(self):
        self.run_quietly("-O0", self.write("a.c", """
            struct pair { int a, b; } pair;
            int get(int *p) { return *p; }
            int main(void) { return pair.a + get(&pair.b); }
        """))
        self.assertEqual([self.view("layout", "pair")[key] for key in ("never_read", "other_reads")], [["b"], 1])
        self.assertIn("which may have been of them", self.llscope("layout", "pair").stdout)

    def test_names(self):
        self.run_quietly(self.write("a.cpp", """
            namespace one { struct Node { int a; }; template <class T> struct Box { T b; }; }
            namespace two { struct Node { int c; }; }
            volatile one::Node a; volatile one::Box<long> b; volatile two::Node c;
            int main() { return a.a + b.b + c.c; }
        """))
        self.assertEqual([self.view("layout", name)["name"] for name in ("Box", "two::Node")], ["one::Box<long>", "two::Node"])
        for name, words in (("Node", "fits 2 types: one::Node, two::Node"), ("box", "did you mean one::Box<long>?"),
                            ("%'", "`llscope memory --all` lists")):
            self.assertIn(words, self.llscope("layout", name, status=2).stderr)


class Findings(CommandTest):
    def found(self, source, *options):
        name = self.write("a.c", HEAD + source)
        self.summary = " ".join(self.llscope("run", "--collect=memory", "--cache=32K", "-pthread", *options, name).stderr.split())
        return self.view("memory", "--cache=32K")["findings"]

    def check(self, source, kind, *options, **expected):
        (finding,) = [one for one in self.found(source, *options) if one["kind"] == kind]
        self.assertEqual({key: finding[key] for key in ("line", *expected)}, {"line": self.line_of("a.c", "// here"), **expected})
        self.assertIn("totals.sent, totals.received" if kind == "false_sharing" else finding["text"], self.summary)
        return finding

    def test_hot_fields_in_different_lines_and_their_cure(self):
        self.run_quietly("--collect=memory", "-o", "before.db", ORDERS, "--", "5000", "20")
        (finding,) = self.view("memory", "--cache=32K", "before.db")["findings"]
        self.assertEqual((finding["kind"], finding["type"], finding["fields"]),
                         ("split_fields", "order", ["is_open", "quantity", "price"]))
        self.run_quietly("--collect=memory", "-DREARRANGED", ORDERS, "--", "5000", "20")
        self.assertNotIn("split_fields", [one["kind"] for one in self.view("memory", "--cache=32K")["findings"]])
        changes = self.view("diff", "--cache=32K", "before.db", "llscope.db")
        self.assertLess(changes["types"][0]["percent"], -45)
        self.assertEqual(changes["types"][0]["change"], sum(field["change"] for field in changes["fields"]))

    def test_cold_fields(self):
        self.check("""
            struct body { float x, speed; char name[40]; long born, id; };
            int main(void) {
                struct body *all = kept = calloc(10000, sizeof *all);
                for (int round = 0; round < 9; round++)
                    for (int i = 0; i < 10000; i++) all[i].x += all[i].speed;  // here
            }""", "cold_fields", type="body", fields=["x", "speed"], cold_fields=["name", "born", "id"])

    def test_a_field_that_is_read_through_a_plain_pointer_is_not_cold(self):
        self.assertNotIn("cold_fields", [one["kind"] for one in self.found("""
            struct entry { long key, value; };
            __attribute__((noinline)) long get(long *p) { return *p; }
            int main(void) {
                struct entry *all = kept = calloc(100000, sizeof *all);
                long sum = 0;
                for (int i = 0; i < 100000; i++) { struct entry *e = &all[rand() % 100000]; sum += e->key + get(&e->value); }
                return sum;
            }""")])

    COLUMNS = """
        int main(int argc, char **argv) {
            double *grid = kept = calloc(ROWS * WIDTH, sizeof *grid), sum = 0;
            for (int column = 0; column < 200; column++)
                for (int row = 0; row < ROWS; row++) sum += grid[row * WIDTH + column];  // here
            return sum;
        }"""

    def test_a_stride(self):
        finding = self.check(self.COLUMNS, "stride", "-DROWS=1000", "-DWIDTH=250", stride_bytes=2000)
        self.assertAlmostEqual(finding["line_use"], 1 / 8)

    def test_conflicts_and_their_cure(self):
        self.check(self.COLUMNS, "conflict", "-DROWS=200", "-DWIDTH=512", "--simulate=32K:8", stride_bytes=4096, level=1)
        self.assertEqual(self.found(self.COLUMNS, "-DROWS=200", "-DWIDTH=520", "--simulate=32K:8"), [])

    def test_false_sharing(self):
        self.check("""
            _Alignas(64) volatile struct totals { long sent, received; } totals;
            void *send(void *unused) { for (int i = 0; i < 5000; i++) totals.sent++; return 0; }  // here
            void *receive(void *unused) { for (int i = 0; i < 6000; i++) totals.received++; return 0; }
            int main(void) {
                pthread_t a, b;
                pthread_create(&a, 0, send, 0), pthread_create(&b, 0, receive, 0);
                pthread_join(a, 0), pthread_join(b, 0);
            }""", "false_sharing", type="totals", fields=["sent", "received"], misses=5000)

    def test_an_object_that_is_never_read(self):
        self.check("""
            int main(int argc, char **argv) {
                long *log = kept = malloc(100000 * sizeof *log);
                for (int i = 0; i < 100000; i++) log[i] = i * argc;  // here
            }""", "unread_object")

    def test_fields_that_are_never_read(self):
        self.check("""
            struct sample { long value, stamp; };
            int main(int argc, char **argv) {
                volatile struct sample *all = kept = calloc(50000, sizeof *all);
                for (int i = 0; i < 50000; i++) all[i].stamp = all[i].value + i;  // here
            }""", "unread_fields", type="sample", fields=["stamp"])

    def test_none_where_there_is_nothing_to_gain(self):
        self.assertEqual(self.found("""
            struct point { double x, y, z; };
            struct link { struct link *next; long value; };
            int main(int argc, char **argv) {
                struct point *points = kept = calloc(50000, sizeof *points);
                struct link *links = kept = calloc(50000, sizeof *links), *at = links;
                int *table = kept = calloc(1 << 18, sizeof *table);
                double sum = 0;
                for (int i = 0; i < 50000; i++) links[i] = (struct link){&links[rand() % 50000], i};
                for (int i = 0; i < 50000; i++) sum += points[i].x * points[i].y + points[i].z;
                for (int i = 0; i < 50000; i++, at = &links[rand() % 50000]) sum += at->value + at->next->value;
                for (int i = 0; i < 50000; i++) sum += table[rand() % (1 << 18)]++;
                return sum < 0;
            }""", "--simulate=32K:8,1M:16"), [])


class Carried(CommandTest):
    def setUp(self):
        super().setUp()
        self.run_quietly("--collect=memory", "--simulate=4K:2", ORDERS, "--", "300", "2")
        self.memory = self.view("memory", "--cache=8K")
        (self.order,) = self.memory["types"]

    def test_merge(self):
        shutil.copy(self.folder / "llscope.db", self.folder / "copy.db")
        self.llscope("merge", "llscope.db", "copy.db", "-o", "sum.db")
        merged = self.view("memory", "--cache=8K", "sum.db")
        for once, twice in zip(self.order["fields"], merged["types"][0]["fields"], strict=True):
            self.assertEqual([twice[key] for key in ("reads", "writes")], [2 * once[key] for key in ("reads", "writes")])
        self.assertEqual((merged["types"][0]["misses"], merged["types"][0]["line_use"], merged["caches"][0]["misses"]),
                         (2 * self.order["misses"], self.order["line_use"], 2 * self.memory["caches"][0]["misses"]))
        self.run_quietly("--collect=memory", "--simulate=8K:2", "-o", "other.db", ORDERS, "--", "300", "2")
        self.llscope("merge", "llscope.db", "other.db", "-o", "sum.db")
        merged = self.view("memory", "sum.db")
        self.assertIsNone(merged["caches"])
        self.assertIn("the same --simulate", " ".join(merged["notes"]))

    def test_exports(self):
        def rows(table):
            text = self.llscope("export", "--format=csv", f"--table={table}", "--cache=8K").stdout
            return list(csv.DictReader(text.splitlines()))

        misses = {field["name"]: field["misses"] for field in self.order["fields"]}
        self.assertEqual({row["field"]: int(row["misses"]) for row in rows("fields")}, misses)
        self.assertEqual([(row["name"], int(row["misses"])) for row in rows("types")], [("order", self.order["misses"])])
        self.assertEqual(sum(int(row["count"]) for row in rows("sites") if (row["field"], row["access"]) == ("price", "read")),
                         599)
        folded = self.llscope("export", "--format=folded", "--table=fields", "--cache=8K").stdout.splitlines()
        self.assertEqual(set(folded), {f"order;{name} {count}" for name, count in misses.items() if count})

    def test_library(self):
        program = self.build_host(self.write("host.c", """
            #include <llscope/llscope.h>
            #include <string.h>
            int type(void *user, const llscope_type *t) { return printf("%s %lu\\n", t->id, t->misses) < 0; }
            int field(void *user, const llscope_field *f) { return printf("%s %lu\\n", f->name, f->misses) < 0; }
            int cache(void *user, const llscope_cache *c) { return printf("conflicts %lu\\n", c->conflict_misses) < 0; }
            int site(void *user, const llscope_memory_site *s) {
                *(long *)user += s->field && !strcmp(s->field, "price") && !s->writes ? s->count : 0;
                return 0;
            }
            int main(void) {
                llscope_profile *p;
                long reads = 0;
                uint64_t fewest;
                if (llscope_profile_open("llscope.db", &p) || llscope_profile_types(p, 8192, type, 0) ||
                    llscope_profile_fields(p, 8192, field, 0) || llscope_profile_caches(p, cache, 0) ||
                    llscope_profile_memory_sites(p, site, &reads))
                    return 1;
                printf("reads %ld\\n", reads);
                return llscope_error_get_code(llscope_profile_optimal_misses(p, 8192, &fewest)) != LLSCOPE_ERROR_NOT_FOUND ||
                       llscope_error_get_code(llscope_profile_types(p, 100, type, 0)) != LLSCOPE_ERROR_ARGUMENT;
            }
        """))
        self.assertEqual({name: int(count) for name, count in map(str.split, self.execute(program).stdout.splitlines())},
                         {"order": self.order["misses"], **{field["name"]: field["misses"] for field in self.order["fields"]},
                          "conflicts": self.memory["caches"][0]["conflict_misses"], "reads": 599})
