"""Accesses by type and field, against programs that count their own."""

import os
import unittest

from field_programs import random_program
from needs import peer
from support import LEVELS, PROCESSOR, CommandTest, InABuild, InAJit, matrix
from test_rust import HAS_RUST

SEEDS = int(os.environ.get("LLSCOPE_SEEDS", 1))


class TypesTest(CommandTest):
    def counted(self, *arguments):
        """The reads and writes of each field that had any."""
        return {(kind["name"], field["name"]): (field["reads"], field["writes"])
                for kind in self.view("memory", *arguments)["types"] for field in kind["fields"]
                if field["reads"] or field["writes"]}

    def check(self, name, source, expected, levels=LEVELS):
        for level in levels:
            with self.subTest(level=level):
                self.run_quietly("--collect=memory", level, self.write(name, source))
                self.assertEqual(self.counted(), expected)


class RandomPrograms(TypesTest):
    def test_every_field_has_the_programs_own_counts(self):
        for seed in range(2 * SEEDS):
            name = self.write("a.cpp" if seed % 2 else "a.c", random_program(seed, seed % 2))
            wide = ["-mavx2"] if PROCESSOR == "x86_64" else []
            for options in (["-O0"], ["-O2"], ["-O3", *wide], ["-O2", "-fno-strict-aliasing"])[:4 if SEEDS > 1 else 2]:
                with self.subTest(seed=seed, options=options):
                    printed = [line.split() for line in self.run_quietly("--collect=memory", *options, name).stdout.splitlines()]
                    self.assertEqual(self.counted(), {(kind, field): (int(reads), int(writes))
                                                      for kind, field, reads, writes in printed if reads + writes != "00"})


class Types(TypesTest):
    def test_two_tables_in_one_block(self):
        self.check("a.c", """
            #include <stdlib.h>
            struct tables { short head[4096], chain[4096]; int size; };
            struct tables *volatile kept;
            __attribute__((noinline)) void link(struct tables *t, int hash, int at) {
                t->chain[at - 1] = t->head[hash + 3];
            }
            int main(int argc, char **argv) {
                struct tables *t = kept = calloc(1, sizeof *t);
                for (int i = 1; i <= 100 * argc; i++) link(t, i * 7, i);
            }
        """, {("tables", "head"): (100, 0), ("tables", "chain"): (0, 100)})

    def test_a_cast_decides_and_the_declared_pointer_does_not(self):
        self.check("a.c", """
            #include <stddef.h>
            #include <stdlib.h>
            struct link { struct link *next, *previous; };
            typedef struct { long key, value; struct link link; } entry;
            struct header { long size, used; };
            struct other { union { long a; double b; } u; long c; };
            #define APART __attribute__((noinline))
            APART long key_of(struct link *l) { return ((entry *)((char *)l - offsetof(entry, link)))->key; }
            APART long as_other(struct header *h) { return ((struct other *)h)->u.a; }
            APART long after(struct header *h, int i) { return ((long *)(h + 1))[i] + *(long *)(h + 2); }
            int main(int argc, char **argv) {
                entry *e = calloc(4, sizeof *e);
                return key_of(&e->link) + as_other((void *)e) + after((void *)e, argc);
            }
        """, {("entry", "key"): (1, 0), ("other", "u.a"): (1, 0)})

    def test_a_pointer_that_is_cast_in_each_branch(self):
        self.check("a.c", """
            #include <stdlib.h>
            struct shape { int kind; };
            struct circle { struct shape shape; float radius; };
            struct square { struct shape shape; int side; };
            __attribute__((noinline)) float size(struct shape *s) {
                if (s->kind) { struct circle *c = (void *)s; return c->radius; }
                struct square *q = (void *)s;
                return q->side;
            }
            int main(int argc, char **argv) { return size(calloc(1, 8)) + size((void *)argv[0]) * 0 != 0 && argc > 1; }
        """, {("shape", "kind"): (2, 0), ("circle", "radius"): (1, 0), ("square", "side"): (1, 0)})

    def test_copies_flexible_arrays_and_pools(self):
        self.check("a.c", """
            #include <llscope/annotate.h>
            #include <string.h>
            struct pair { long a; int b, c; };
            struct text { int length; char bytes[]; };
            _Alignas(16) char pool[4096];
            #define APART __attribute__((noinline))
            APART void copy(struct pair *to, struct pair *from) { *to = *from; }
            APART void clear(struct pair *all, size_t n) { memset(all, 0, n * sizeof *all); }
            APART void fill(struct text *t, const char *from, size_t n) { memcpy(t->bytes, from, n); }
            APART int letter(struct text *t, int i) { return t->bytes[i]; }
            int main(int argc, char **argv) {
                LLSCOPE_POOL_ALLOCATED(pool, 1024);
                clear((void *)pool, 9 + argc);
                copy((void *)pool, (void *)(pool + 64));
                fill((void *)pool, argv[0], argc);
                return letter((void *)pool, 500 * argc);
            }
        """, {("pair", "a"): (1, 11), ("pair", "b"): (1, 11), ("pair", "c"): (1, 11), ("text", "bytes"): (1, 1)})

    def test_members_of_a_union_that_code_cannot_tell_apart_are_one_field(self):
        self.check("a.c", """
            struct value { int tag; union { void *object; char *text; double number; }; } v;
            __attribute__((noinline)) void set(struct value *v, char *text) { v->text = text; }
            __attribute__((noinline)) double get(struct value *v) { return v->number; }
            int main(int argc, char **argv) { set(&v, argv[0]); return get(&v) > 1; }
        """, {("value", "object|text"): (0, 1), ("value", "number"): (1, 0)})

    def test_a_copy_of_a_union_is_of_all_its_members_even_in_a_macro(self):
        self.check("a.c", """
            struct value { union { long whole; double real; } as; } a, b, c;
            #define MOVE(to, from, other) (to->as = from->as, other->as.real > 0)
            __attribute__((noinline)) int move(struct value *x, struct value *y, struct value *z) { return MOVE(x, y, z); }
            int main(void) { return move(&a, &b, &c); }
        """, {("value", "as.whole"): (1, 1), ("value", "as.real"): (2, 1)})

    def test_classes(self):
        self.check("a.cpp", """
            #define APART __attribute__((noinline))
            namespace geo {
            struct Named { int id; };
            struct Placed { long id; float x; };
            struct Both : Named, Placed { char flag; };
            template <class T> struct Box { T held; APART T get() { return held; } };
            struct Root { int count; };
            struct Leaf : virtual Root { int own; };
            }
            APART long sum(geo::Both &b) { return b.Named::id + b.Placed::id * b.flag; }
            APART float x_of(geo::Placed *p) { return p->x; }
            geo::Both both; geo::Box<int> ints; geo::Box<float> floats;
            int main() { return sum(both) + x_of(&both) + ints.get() + floats.get(); }
        """, {
            ("geo::Both", "id"): (1, 0), ("geo::Both", "Placed::id"): (1, 0), ("geo::Both", "flag"): (1, 0),
            ("geo::Placed", "x"): (1, 0), ("geo::Box<int>", "held"): (1, 0), ("geo::Box<float>", "held"): (1, 0)})

    def test_what_the_standard_library_holds_is_one_field_where_it_is_inlined(self):
        self.check("a.cpp", """
            #include <atomic>
            #include <cstdlib>
            #include <vector>
            struct Node { std::vector<int> items; std::atomic<Node *> next[4]; } node;
            __attribute__((noinline)) bool is_last(Node *n, int level) { return !n->next[level].load(); }
            __attribute__((noinline)) long size(Node *n) { return n->items.size(); }
            int main(int argc, char **) { _Exit(size(&node) + !is_last(&node, argc)); }
        """, {("Node", "next"): (1, 0), ("Node", "items"): (2, 3)}, ["-O2"])

    def test_the_totals_add_up_and_sites_name_their_fields(self):
        name = self.write("a.c", """
            #include <stdlib.h>
            struct node { long key; char name[120]; struct node *next; };
            int main(int argc, char **argv) {
                struct node *all = calloc(2000, sizeof *all);
                for (int i = 0; i < 2000; i++)
                    all[i].next = all + i * argc;  // link
                return all[argc].next == (void *)argv[0];
            }
        """)
        self.run_quietly("--collect=memory", "-fno-unroll-loops", name)
        result = self.view("memory")
        (node,) = result["types"]
        self.assertEqual([(f["name"], f["offset"], f["bytes"]) for f in node["fields"]],
                         [("key", 0, 8), ("name", 8, 120), ("next", 128, 8)])
        self.assertEqual((node["bytes"], node["reads"], node["writes"], result["untyped_accesses"]), (136, 1, 2000, 1))
        self.assertEqual(node["misses"], sum(site["misses"] for site in result["sites"] if site["type"]))
        self.assertEqual(node["misses"], sum(field["misses"] for field in node["fields"]))
        line = self.line_of(name, "link")
        self.assertEqual({(site["type"], site["field"]) for site in result["sites"] if site["line"] == line}, {("node", "next")})

    def test_without_full_debug_info_it_says_so(self):
        self.run_quietly("--collect=memory", "-gline-tables-only", self.write("a.c", """
            struct s { int a, b; } volatile v;
            int main(void) { return v.b; }
        """))
        result = self.view("memory")
        self.assertEqual((result["types"], result["untyped_accesses"]), ([], 1))
        self.assertIn("-g", self.llscope("memory").stdout)
        self.assertIn("-g", self.llscope("layout", "s", status=2).stderr)


class TypesInABuild(InABuild, Types):
    pass


class TypesInAJit(InAJit, Types):
    pass


class Elsewhere(TypesTest):
    def test_one_type_in_two_files_with_and_without_lto(self):
        self.write("shared.h", "struct shared { int a; long b; };\n")
        self.write("one.c", """
            #include "shared.h"
            struct own { int first; long second; };
            long one(volatile struct shared *s, void *o) { return s->b + ((volatile struct own *)o)->second; }
        """)
        self.write("main.c", """
            #include <stdlib.h>
            #include "shared.h"
            struct own { int x; long y; };
            long one(volatile struct shared *s, void *o);
            int main(void) {
                volatile struct shared *s = calloc(1, 16);
                volatile struct own *o = calloc(1, 16);
                return s->b + o->x + one(s, (void *)o);
            }
        """)
        for options in matrix([["-flto"], ["-flto=thin"], []]):
            with self.subTest(options=options):
                self.llscope("cc", "--collect=memory", "-O2", *options, "one.c", "main.c", "-o", "program")
                self.llscope("record", "-q", "./program")
                self.assertEqual(self.counted(), {("shared", "b"): (2, 0), ("own", "x"): (1, 0), ("own", "second"): (1, 0)})
                self.assertEqual({kind["id"] for kind in self.view("memory")["types"]}, {"shared", "own", "own~2"})

    @unittest.skipUnless(HAS_RUST, "there is no Rust whose bitcode this LLVM reads")
    @peer("cargo")
    def test_rust(self):
        name = self.write("a.rs", """
            use std::hint::black_box;
            #[derive(Clone, Default)]
            struct Point { x: f32, y: f32 }
            #[derive(Clone, Default)]
            struct Particle { alive: bool, at: Point, mass: u64, history: [u32; 16] }
            #[inline(never)]
            fn weigh(all: &[Particle]) -> u64 { all.iter().map(|p| p.mass).sum() }
            #[inline(never)]
            fn shift(all: &mut Vec<Particle>) { for p in all.iter_mut() { p.at.y += 1.0; } }
            #[inline(never)]
            fn past(p: &Particle, i: usize) -> u32 { p.history[i] }
            fn main() {
                let mut all = black_box(vec![Particle::default(); 101]);
                black_box(weigh(black_box(&all)));
                shift(black_box(&mut all));
                black_box(past(black_box(&all[7]), black_box(3)));
            }
        """)
        self.run_quietly("--collect=memory", name)
        counts = {}
        for site in self.view("memory", "--filter=weigh|shift|past")["sites"]:
            if site["type"] == "main::Particle":
                counts[site["field"], site["access"]] = counts.get((site["field"], site["access"]), 0) + site["count"]
        self.assertEqual(counts, {("mass", "read"): 101, ("at.y", "read"): 101, ("at.y", "write"): 101, ("history", "read"): 1})
