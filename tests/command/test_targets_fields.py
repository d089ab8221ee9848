"""Target sets narrowed by struct fields and vtable slots. Programs that print their own targets are the oracle."""

import os
import random

from support import CLANG, LEVELS, LLSCOPE, CommandTest, long

PRELUDE = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #define KEEP __attribute__((noinline))
    typedef void (*fn)(void);
    #define TARGET(name) KEEP static void name(void) { puts(#name); }
    static volatile int zero;
    """
# Indexing by bytes leaves the fields of everything in the arena alike.
ARENA = """
    static _Alignas(16) char arena[1 << 16];
    static volatile size_t used;
    KEEP void *get(size_t size) { used += 128; return arena + used; }
    """


class FieldTest(CommandTest):
    def sets(self, *arguments):
        """From each caller to its possible targets, "open" and "assumed"."""
        found = {}
        for site in self.view("calls", *arguments)["indirect_sites"]:
            marks = ["open"] * site["open"] + ["assumed"] * bool(site["assumptions"])
            found.setdefault(site["caller"], set()).update(site["possible"], marks)
        return found


class Fields(FieldTest):
    TWO_STRUCTS = PRELUDE + ARENA + """
        TARGET(small) TARGET(other)
        KEEP static void big(void) { volatile char buffer[3000]; buffer[zero] = 1; }
        struct timer { fn fire, cancel; };
        typedef struct { fn run; int priority; } job;
        KEEP void fire(struct timer *timer) { timer->fire(); }
        KEEP void cancel(struct timer *timer) { timer->cancel(); }
        KEEP void run(job *job) { job->run(); }
        KEEP void set_fire(struct timer *timer, fn f) { timer->fire = f; }
        KEEP void set_cancel(struct timer *timer, fn f) { timer->cancel = f; }
        int main(void) {
            struct timer *timer = get(sizeof *timer);
            job *work = get(sizeof *work);
            set_fire(timer, small), set_cancel(timer, other), work->run = big;
            fire(timer), cancel(timer), run(work);
        }"""

    def test_fields_in_one_arena_are_told_apart_under_an_assumption(self):
        self.write("a.c", self.TWO_STRUCTS)
        for level in LEVELS:
            self.assertEqual(self.sets("a.c", level), {
                "fire": {"small", "assumed"}, "cancel": {"other", "assumed"}, "run": {"big", "assumed"}})
        self.assertRegex(self.llscope("calls", "a.c").stdout, r"closed\* +small\n(.*\n)*? *\* Assumes type safety")
        fire = self.functions("stack", "a.c", "--assume-external=100")["fire"]
        self.assertLess(fire["worst_bytes"], 3000)
        self.assertIn("type safety", str(fire["assumptions"]))

    def test_nothing_is_assumed_where_the_compiler_may_not_assume_it(self):
        self.write("a.c", self.TWO_STRUCTS)
        self.assertEqual(self.sets("a.c", "-fno-strict-aliasing")["fire"], {"small", "other", "big"})

    def test_a_struct_read_as_another_keeps_its_target(self):
        self.write("a.c", PRELUDE + ARENA + """
            TARGET(a) TARGET(b) TARGET(c)
            struct base { fn f; }; struct derived { fn f; int more; }; struct unrelated { fn f; };
            KEEP void in_arena(struct base *p) { p->f(); }
            KEEP void in_variable(struct base *p) { p->f(); }
            KEEP void as_itself(struct unrelated *p) { p->f(); }
            struct unrelated variable;
            int main(void) {
                struct derived *derived = get(16);
                struct base *base = get(8);
                derived->f = a, base->f = b, variable.f = c;
                in_arena(base), in_arena((struct base *)derived), in_variable((struct base *)&variable), as_itself(&variable);
            }""")
        self.assertEqual(self.sets("a.c"), {"in_arena": {"a", "b"}, "in_variable": {"c"}, "as_itself": {"c"}})

    def test_a_buffer_beside_a_callback(self):
        self.write("a.c", """
            void fill(char *); void copy_in(void *);
            struct port { char text[20]; unsigned at; void (*done)(void); } from_device, from_library;
            static void first(void) { __asm volatile("nop"); }
            static void second(void) { __asm volatile("nop"); }
            void (*volatile choice)(void) = first, (*volatile other)(void) = second;
            __attribute__((noinline)) void receive(void) {
                from_device.text[from_device.at++] = *(volatile unsigned *)0x4000;
                *(volatile unsigned *)0x4004 = from_device.text[0];
                from_device.done();
            }
            extern char theirs[];
            __attribute__((noinline)) void overwrite(void) {
                for (volatile unsigned i = 0; i < sizeof from_library; i++) ((char *)&from_library)[i] = theirs[i];
                from_library.done();
            }
            int main(void) { from_device.done = choice; receive(); overwrite(); }""")
        sets = self.sets("a.c", "--target=thumbv7m-none-eabi")
        self.assertEqual(sets["receive"], {"first", "assumed"})
        self.assertIn("open", sets["overwrite"])

    def test_vtable_slots_of_pooled_objects(self):
        many = "".join(f"all[{i}] = new {'AB'[i % 2]};" for i in range(60))
        self.write("a.cpp", PRELUDE + """
            struct Side { virtual void z() { puts("Side"); } };
            struct A { virtual void x() { puts("x"); } virtual void y() { puts("y"); } };
            struct B : Side, A { void y() override { puts("B"); } };
            A *all[60];
            KEEP void call_y(A *p) { p->y(); }
            int main() { MANY call_y(all[zero]); }""".replace("MANY", many))
        # B's own vtable has y in the same slot, after z.
        for rtti in ("-frtti", "-fno-rtti"):
            self.assertEqual(self.sets("a.cpp", rtti)["call_y(A*)"],
                             {"A::y()", "B::y()", "non-virtual thunk to B::y()", "assumed"})


class RandomPrograms(FieldTest):
    """Type-safe programs that move function pointers between the fields of several structs."""

    MOVES = [
        "to->X = from->Y;", "to->X = NEW;", "to->f = from->f, to->g = from->g;", "to->f = from->g, to->g = from->f;",
        "put(&to->X, from->Y);", "to->X = take(&from->Y);", "assign(&to->X, &from->Y);",
        "memcpy(&to->X, &from->Y, sizeof(fn));", "to->in = from->in;", "set_inner(&to->in, from->Y);",
        "set_inner(&to->u.in, from->Y); to->X = to->u.in.h;", "to->u.in.h = from->Y; to->X = get_inner(&to->u.in);",
        "if (zero) to->f = from->f; else to->g = from->g;", "*(zero ? &to->f : &to->g) = from->Y;",
        "volatile fn kept = from->Y; to->X = kept;", "to->data = (void *)from->Y; to->X = (fn)to->data;",
        "static const struct inner fixed = {1, NEW}; memcpy(&to->in, &fixed, zero + sizeof fixed);",
        "struct inner made = {1, NEW}; for (size_t i = 0; i < zero + sizeof made; i++)"
        " ((char *)&to->in)[i] = ((char *)&made)[i];",
        "to->X = __atomic_exchange_n(&from->Y, NEW, 5);", "to->X = last(2, from->f, from->Y);",
    ]
    FIELDS = ["f", "g", "in.h", "list[1]", "list[zero]"]
    HELPERS = """
        #include <stdarg.h>
        struct inner { int tag; fn h; };
        #define HELPER KEEP __attribute__((unused)) static
        HELPER void put(fn *to, fn f) { *to = f; }
        HELPER fn take(fn *from) { return *from; }
        HELPER void assign(fn *to, fn *from) { *to = *from; }
        HELPER void set_inner(struct inner *to, fn f) { to->h = f; }
        HELPER fn get_inner(struct inner *from) { return from->h; }
        HELPER fn last(int n, ...) { va_list l; fn f = 0; va_start(l, n); while (n--) f = va_arg(l, fn); return f; }
        """

    def make(self, generator):
        """A header, the calls with main, and the moves, which are C and C++ alike."""
        types, targets, calls, moves, steps = [], [], [], [], []

        def new_target():
            targets.append(f"t{len(targets)}")
            return targets[-1]

        for n in range(4):
            members = ["fn f, g;", "struct inner in;", "fn list[2];", "void *data;", "union { struct inner in; long l; } u;"]
            generator.shuffle(members)
            types.append(f"typedef struct {generator.choice(['', f'tag{n}', f'S{n}'])} {{ {' '.join(members)} }} S{n};")
        in_arena = generator.random() < 0.6
        for n in range(4):
            moves.append(f"KEEP void start{n}(S{n} *p) {{ "
                         + "".join(f"p->{field} = {new_target()}; BARRIER;" for field in self.FIELDS) + "}")
            steps.append(f"S{n} *o{n} = {'get(128)' if in_arena else f'pool[zero + {n}]'}; start{n}(o{n});")
            calls += [f'KEEP void call{n}_{k}(S{n} *p) {{ puts("call{n}_{k}"); p->{field}(); BARRIER; }}'
                      for k, field in enumerate(self.FIELDS)]
        for m in range(generator.choice([1, 1, 2, 4])):
            to, source = generator.randrange(4), generator.randrange(4)
            move = generator.choice(self.MOVES).replace("NEW", new_target())
            move = move.replace("X", generator.choice(self.FIELDS)).replace("Y", generator.choice(self.FIELDS))
            moves.append(f"KEEP void move{m}(S{to} *to, S{source} *from) {{ {move} }}")
            steps.append(f"move{m}(o{to}, o{source});")
            steps += [f"call{n}_{k}(o{n});" for n in range(4) for k in range(len(self.FIELDS))]
        pool = "static void *pool[60];" + "".join(f"pool[{i}] = malloc(128);" for i in range(60))
        header = [PRELUDE, '#define BARRIER __asm volatile("" ::: "memory")', self.HELPERS, *types,
                  *(move[:move.index("{")] + ";" for move in moves)]
        main = [ARENA, *calls, f"int main(void) {{ {'' if in_arena else pool} {''.join(steps)} }}"]
        return "\n".join(header), "\n".join(main), "\n".join([*(f"TARGET({name})" for name in targets), *moves])

    def check(self, seed):
        """Returns how many sets are closed and rest on type safety."""
        generator = random.Random(seed)
        header, main, moves = self.make(generator)
        self.write("main.c", header + "\n" + main)
        language = generator.choice(["c", "c", "cpp"])
        self.write("moves." + language, f'extern "C" {{\n{header}\n{moves}\n}}' if language == "cpp" else f"{header}\n{moves}")
        for source in ("main.c", "moves." + language):
            options = generator.choice([["-O0"]] * 2 + [["-O2"]] * 8 + [["-O3", "-fno-strict-aliasing"]])
            self.execute(LLSCOPE, "cc", "--collect=none", "-w", "-c", source, *options)
        self.execute(CLANG, "main.o", "moves.o", "-o", "program")
        words = self.execute("./program").stdout.split()
        sets = {caller: {name.removesuffix("()") for name in names} for caller, names in self.sets("main.o", "moves.o").items()}
        for caller, target in zip(words[::2], words[1::2]):
            self.assertTrue({target, "open"} & sets[caller], (caller, target, sets[caller], moves))
        return sum("assumed" in names for names in sets.values())

    def check_seeds(self, seeds):
        assumed = 0
        for seed in seeds:
            with self.subTest(seed=seed):
                assumed += self.check(seed)
        self.assertGreater(assumed, len(seeds), "too few sets were narrowed for the check to mean much")

    def test_closed_sets_hold_every_target(self):
        self.check_seeds(range(4))

    @long
    def test_many_more(self):
        self.check_seeds(range(4, 60 * int(os.environ.get("LLSCOPE_SEEDS", 1))))
