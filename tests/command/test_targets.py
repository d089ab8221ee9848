"""Possible targets of indirect calls. A run is the oracle for soundness."""

import random

from support import LEVELS, CommandTest

PRELUDE = """
    #include <stdarg.h>
    #include <stdint.h>
    #include <stdlib.h>
    #include <string.h>
    #define KEEP __attribute__((noinline))
    typedef void (*fn)(void);
    static volatile int sink, zero;
    #define DEFINE(name, n) KEEP static void name(void) { sink = n; }
    DEFINE(a, 1) DEFINE(b, 2) DEFINE(c, 3) DEFINE(d, 4)
    """


class Targets(CommandTest):
    def sites(self, name, source, *options, run=True):
        """From each caller to its possible targets, with "open" among them where the set is."""
        self.write("prelude.h", PRELUDE)
        arguments = ["-w", "-include", "prelude.h", self.write(name, source), *options]
        if run:
            self.run_quietly("--collect=calls", *arguments)
        found = {}
        for site in self.view("calls", *([] if run else arguments))["indirect_sites"]:
            if not site["open"]:
                self.assertLessEqual({t["id"] for t in site["observed"]}, set(site["possible_ids"]), site)
            found.setdefault(site["caller"], set()).update(site["possible"], ["open"] * site["open"])
        return found

    def test_addresses_are_followed(self):
        source = """
            struct pair { fn first, second; int (*other)(int); } pairs[] = {{a, b, abs}, {c, b, abs}};
            fn global = d, never;
            KEEP void by_global(void) { global(); }
            KEEP void by_field(void) { pairs[zero].first(); }
            KEEP void by_other_field(struct pair *p) { p->second(); }
            KEEP void by_argument(fn f) { f(); }
            KEEP fn pick(void) { return zero ? a : d; }
            KEEP void by_return(void) { pick()(); }
            KEEP void by_heap(struct pair *p) { p->first(); }
            KEEP void by_variadic(int n, ...) { va_list l; va_start(l, n); va_arg(l, fn)(); }
            KEEP void by_nothing(void) { if (never) never(); }
            KEEP int number(int n) { return n; }
            void *mixed[] = {a, number};
            KEEP void by_signature(void) { ((fn)mixed[zero])(); }
            KEEP int by_other_signature(void) { return ((int (*)(int))mixed[zero + 1])(1); }
            int main(void) {
                struct pair *heap = malloc(sizeof *heap), made = {d, c};
                memcpy(heap, &made, sizeof made);
                by_global(), by_field(), by_other_field(pairs + zero), by_argument(zero ? b : c);
                by_return(), by_heap(heap), by_variadic(1, b), by_nothing(), by_signature();
                free(heap);
                return by_other_signature() - 1;
            }"""
        for level in LEVELS:
            self.assertEqual(self.sites("a.c", source, level), {
                "by_global": {"d"}, "by_field": {"a", "c"}, "by_other_field": {"b"}, "by_argument": {"b", "c"},
                "by_return": {"a", "d"}, "by_heap": {"d"}, "by_variadic": {"b"}, "by_nothing": set(),
                "by_signature": {"a"}, "by_other_signature": {"number"}})

    def test_virtual_calls_keep_their_slot(self):
        source = """
            struct Base { virtual void x() { sink = 1; } virtual void y() { sink = 2; } };
            struct Side { virtual void z() = 0; };
            struct Both : Base, Side { void y() override { sink = 3; } void z() override { sink = 4; } };
            KEEP void call_x(Base *p) { p->x(); }
            KEEP void call_y(Base *p) { p->y(); }
            KEEP void call_z(Side *p) { p->z(); }
            int main() { Base base; Both *both = new Both; call_x(both), call_y(&base), call_y(both), call_z(both); }"""
        self.assertEqual(self.sites("a.cpp", source), {
            "call_x(Base*)": {"Base::x()"}, "call_y(Base*)": {"Base::y()", "Both::y()"},
            "call_z(Side*)": {"non-virtual thunk to Both::z()"}})

    def test_sets_are_open_where_unseen_code_reaches(self):
        library = """
            void give(fn *); fn take(void); extern fn theirs;
            fn exported = a;
            static fn given = b, kept = c;
            void change(void) { give(&given); kept = d; }
            KEEP void by_argument(fn f) { f(); }
            void caller(void) { by_argument(c); }
            void by_exported(void) { exported(); }
            void by_given(void) { given(); }
            void by_kept(void) { kept(); }
            void by_result(void) { take()(); }
            void by_theirs(void) { theirs(); }
            void by_number(void) { ((fn)0x8000)(); }
            void by_register(void) { (*(fn volatile *)4)(); }"""
        always = {"by_given", "by_result", "by_theirs", "by_number", "by_register"}
        sites = self.sites("a.c", library, "-O0", run=False)
        self.assertEqual({n for n, s in sites.items() if "open" in s}, always | {"by_argument", "by_exported"})
        self.assertEqual(sites["by_kept"], {"c", "d"})
        sites = self.sites("a.c", library, "-O0", "--entry=caller", run=False)
        self.assertEqual({n for n, s in sites.items() if "open" in s}, always)
        self.assertEqual((sites["by_argument"], sites["by_exported"]), ({"c"}, {"a"}))
        self.assertIn("'calller'", self.llscope("calls", "a.c", "-include", "prelude.h", "--entry=calller", status=2).stderr)

    def test_constructors_and_escaped_functions_are_entries(self):
        sites = self.sites("a.c", """
            #include <pthread.h>
            static fn early, table[] = {a, b};
            __attribute__((constructor)) static void start(void) { early = zero ? c : d; }
            static void *work(void *f) { ((fn)f)(); return 0; }
            static int compare(const void *x, const void *y) { (*(fn *)x)(); return 0; }
            int main(void) {
                pthread_t t;
                pthread_create(&t, 0, work, a), pthread_join(t, 0);
                qsort(table, 2, sizeof *table, compare);
                early();
            }""", "-O0")
        escaped = {"a", "b", "start", "open"}
        self.assertEqual(sites, {"main": {"c", "d"}, "work": escaped, "compare": escaped})

    MOVES = [
        "to->f[J] = from->f[I];", "*to = *from;", "to->next = from;", "to->f[J] = from->next->f[I];",
        "to->next->f[zero + J] = from->f[I];", "memcpy(&to->f[J], &from->f[I], zero + sizeof(fn));",
        "for (int i = 0; i < 8; i++) ((volatile char *)&to->f[J])[i] = ((char *)&from->f[I])[i];",
        "to->f[J] = (fn)((uintptr_t)from->f[I] + zero);", "for (fn *p = to->f; p < to->f + 3; p++) *p = from->f[I];",
        "to->f[J] = ((struct node *)((char *)&from->f[I] - 16 - 8 * I))->f[J];",
        "to->f[J] = __atomic_exchange_n(&from->f[I], to->f[J], 5);",
        "to->next = realloc(memcpy(malloc(sizeof *to), from, sizeof *to), 999);",
        "struct __attribute__((packed)) { char c; fn f; } x = {1, from->f[I]}, y; memcpy(&y, &x, 9); to->f[J] = y.f;",
    ]

    def test_random_programs_stay_within_their_sets(self):
        closed = 0
        for seed in range(12):
            generator = random.Random(seed)
            nodes = generator.choice([6, 12, 70])
            parts = ["struct node { long tag; struct node *next; fn f[3]; };"]
            for n in range(nodes):
                parts += [f"DEFINE(t{n}_{k}, {10 + 3 * n + k})" for k in range(3)]
                parts.append(f"struct node n{n} = {{0, &n{n}, {{t{n}_0, t{n}_1, t{n}_2}}}};")
                parts.append(f"KEEP void call{n}(void) {{ n{n}.f[{n % 3}](); n{n}.next->f[{n % 2}](); }}")
            steps = []
            for m in range(6):
                move = generator.choice(self.MOVES)
                for index in "IJ":
                    move = move.replace(index, str(generator.randrange(3)))
                parts.append(f"KEEP void move{m}(struct node *to, struct node *from) {{ {move} }}")
                steps += [f"move{m}(&n{generator.randrange(nodes)}, &n{generator.randrange(nodes)});"
                          for _ in range(generator.choice([1, nodes]))]
            generator.shuffle(steps)
            calls = "".join(f"call{n}();" for n in range(nodes))
            parts.append(f"int main(void) {{ for (int i = 0; i < 3; i++) {{ {''.join(steps)} {calls} }} }}")
            with self.subTest(seed=seed):
                sites = self.sites("a.c", "\n".join(parts), LEVELS[seed % 2])
                closed += sum("open" not in targets for targets in sites.values())
        self.assertGreater(closed, 100)
