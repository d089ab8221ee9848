"""What target sets make of code and data flows that llscope cannot follow."""

import contextlib
import gzip
import sqlite3
import unittest

from needs import peer
from support import CLANG, LEVELS, ROOT, CommandTest, only_on
from test_rust import HAS_RUST

PRELUDE = """
    #include <stdint.h>
    #define KEEP __attribute__((noinline))
    typedef void (*fn)(void);
    struct job { fn run; };
    static volatile int zero, reached;
    KEEP static void small(void) { reached = 0; }
    KEEP static void big(void) { volatile char buffer[3000]; buffer[zero] = 1; reached = 1; }
    """
HOSTED = "".join(f"#include <{name}.h>\n" for name in ("stdarg", "stdio", "stdlib", "string", "unistd"))


class UnseenTest(CommandTest):
    def site(self, caller, *arguments):
        (site,) = [site for site in self.view("calls", *arguments)["indirect_sites"] if site["caller"] == caller]
        return site

    def assert_allows(self, target, site):
        self.assertTrue(site["open"] or target in site["possible"], site)


class Escapes(UnseenTest):
    DETOURS = {
        "a pipe": """int ends[2]; struct job *sent = &job, *got;
            if (pipe(ends) || write(ends[1], &sent, sizeof sent) < 0 || read(ends[0], &got, sizeof got) < 0) return 2;
            got->run = big;""",
        "a file": """FILE *file = tmpfile(); struct job *sent = &job, *got;
            fwrite(&sent, sizeof sent, 1, file), rewind(file), fread(&got, sizeof got, 1, file);
            got->run = big;""",
        "scanf": """char text[40]; struct job *got;
            sprintf(text, "%p", &job), sscanf(text, "%p", &got);
            got->run = big;""",
        "strtoul": """char text[40]; format(text, "%lx", (uintptr_t)&job);
            ((struct job *)strtoul(text, 0, 16))->run = big;""",
        "a table": """fn in = big; static unsigned char same[256];
            for (int i = 0; i < 256; i++) same[i] = i + zero;
            for (int i = 0; i < 8 + zero; i++) ((unsigned char *)&job)[i] = same[((unsigned char *)&in)[i]];""",
        "branches": """union { uintptr_t number; struct job *pointer; } volatile got = {0};
            for (int i = 0; i < 64; i++) if ((uintptr_t)&job >> i & 1) got.number |= 1UL << i;
            got.pointer->run = big;""",
        "narrow results": """union { uint32_t halves[2]; fn whole; } volatile got;
            got.halves[0] = half(big, 0), got.halves[1] = half(big, 32);
            job.run = got.whole;""",
    }

    def test_an_address_that_takes_a_detour(self):
        for number, (name, detour) in enumerate(self.DETOURS.items()):
            self.write("a.c", HOSTED + PRELUDE + """
                struct job job = {small};
                KEEP uint32_t half(fn f, int shift) { return (uintptr_t)f >> shift; }
                KEEP void format(char *to, const char *how, ...) { va_list l; va_start(l, how); vsprintf(to, how, l); }
                KEEP void call(void) { job.run(); }
                int main(void) { """ + detour + " call(); return !reached; }")
            with self.subTest(name):
                self.run_quietly("--collect=calls", "-w", "a.c", LEVELS[number % 2])
                site = self.site("call")
                self.assertEqual(([target["name"] for target in site["observed"]], site["contradicted"]), (["big"], False))
                self.assert_allows("big", site)

    def test_printing_a_name_lets_nothing_escape(self):
        self.write("a.c", HOSTED + PRELUDE + """
            struct { char name[8]; fn run; } named = {"job", small};
            int main(int count, char **words) { printf("%s\\n", named.name); sscanf(words[0], "%d", &count); named.run(); }""")
        site = self.site("main", "a.c")
        self.assertEqual((site["possible"], site["open"]), (["small"], False))

    def test_intrinsics_that_store(self):
        for target, store in [
                ("thumbv7m-none-eabi", "while (__builtin_arm_strex(big, &slot));"),
                ("aarch64-none-elf", "while (__builtin_arm_stlex(big, &slot));"),
                ("x86_64-none-elf", "__builtin_ia32_directstore_u64((void *)&slot, (uintptr_t)big);"),
                ("x86_64-none-elf", "fn from[8] = {big}; __builtin_ia32_movdir64b(&slot, from);")]:
            self.write("a.c", PRELUDE + f"_Alignas(64) fn slot = small; int main(void) {{ {store} slot(); }}")
            options = ["-mmovdiri", "-mmovdir64b"] * target.startswith("x86")
            with self.subTest(store):
                self.assert_allows("big", self.site("main", "a.c", "-ffreestanding", "--target=" + target, *options))

    def test_a_local_keeps_its_fields_apart(self):
        self.write("a.c", PRELUDE + """
            KEEP void call(struct job *jobs) { jobs[1].run(); }
            int main(void) { struct job jobs[2] = {{big}, {small}}; call(jobs); }""")
        site = self.site("call", "a.c")
        self.assertEqual((site["possible"], site["assumptions"]), (["small"], []))


class Names(UnseenTest):
    def test_only_a_lookup_makes_a_target_of_a_function_whose_address_is_not_taken(self):
        source = PRELUDE + """
            fn find(void *, const char *);
            KEEP void exported(void) { big(); }
            KEEP void call(void) { find(0, "exported")(); }
            """
        self.assertEqual(self.site("call", self.write("library.c", source))["possible"], [])
        self.write("a.c", source.replace("find", "dlsym") + "int main(void) { call(); }")
        site = self.site("call", "a.c", "-w")
        self.assertEqual((site["possible"], site["open"]), (["call", "exported"], True))

    def test_prebuilt_code_reaches_what_it_names(self):
        self.write("a.c", PRELUDE + """
            fn ours = small, theirs = small;
            void install(void);
            KEEP void handler(void) { big(); }
            KEEP void only_called(void) { big(); }
            KEEP void by_ours(void) { ours(); }
            KEEP void by_theirs(void) { theirs(); }
            int main(void) { install(), only_called(), by_ours(), by_theirs(); return !reached; }""")
        self.write("b.c", "extern void (*theirs)(void); void handler(void); void install(void) { theirs = handler; }")
        self.execute(CLANG, "-O2", "-c", "b.c")
        self.llscope("cc", "-O2", "a.c", "b.o", "-o", "program")
        sites = {site["caller"]: site for site in self.view("calls", "program")["indirect_sites"]}
        self.assertEqual((sites["by_ours"]["possible"], sites["by_ours"]["open"]), (["small"], False))
        self.assertEqual((sites["by_theirs"]["possible"], sites["by_theirs"]["open"]), (["handler", "small"], True))

    @only_on("x86_64")
    def test_assembly_reaches_what_it_names(self):
        self.write("a.c", PRELUDE + """
            fn hook = small, pop = small;
            static fn given = small;
            __attribute__((naked, noinline)) static void change(fn *slot) { __asm("movq $0, (%rdi); ret"); }
            void handler(fn f) { f(); }
            KEEP void by_hook(void) { hook(); }
            KEEP void by_given(void) { given(); }
            KEEP void by_mnemonic(void) { pop(); }
            int main(void) { change(&given), by_hook(), by_given(), by_mnemonic(); }""")
        self.write("b.c", r'__asm(".data; .quad handler\n.text\nset: movq %rdi, hook(%rip); pop %rax");')
        sites = self.view("calls", "a.c", "b.c")["indirect_sites"]
        self.assertEqual({site["caller"]: site["open"] for site in sites},
                         {"handler": True, "by_hook": True, "by_given": True, "by_mnemonic": False})

    def test_pointers_to_members(self):
        self.write("a.cpp", """
            struct A { virtual int f() { return 1; } int plain() { return 3; } };
            struct B : A { int f() override { return 2; } };
            typedef int (A::*member)();
            member theirs();
            __attribute__((noinline)) int ours(A *a, member m) { return (a->*m)() + 1; }
            __attribute__((noinline)) int given(A *a) { return (a->*theirs())() + 1; }
            int main(int count, char **) {
                B b; A other;
                member volatile m = count ? &A::f : &A::plain;
                return ours(&b, m) + given(&other);
            }""")
        for options in (["-O0"], ["-O2"], ["-O2", "--target=thumbv7m-none-eabi"]):
            ours, given = sorted(self.view("calls", "a.cpp", *options)["indirect_sites"], key=lambda site: site["line"])
            self.assertLessEqual({"A::plain()", "B::f()"}, set(ours["possible"]))
            self.assertEqual((ours["open"], given["open"]), (False, True))

    @unittest.skipUnless(HAS_RUST, "needs a rustc whose LLVM is not newer")
    @peer("cargo")
    def test_rusts_formatting_has_a_bound(self):
        self.write("print.rs", """
            #![no_std]
            use core::fmt::Write;
            struct Port;
            impl Write for Port {
                fn write_str(&mut self, text: &str) -> core::fmt::Result {
                    text.bytes().for_each(|byte| unsafe { (0x4000 as *mut u8).write_volatile(byte) });
                    Ok(())
                }
            }
            #[no_mangle] pub fn entry(n: u32) { let _ = write!(Port, "n={n}"); }
            #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }""")
        self.execute("rustc", "--edition=2021", "-O", "-Cpanic=abort", "-Clto=fat", "--crate-type=staticlib",
                     "--emit=llvm-bc,link", "print.rs")
        self.assertIsNotNone(self.functions("stack", "--entry=entry", "print.bc")["entry"]["worst_bytes"])


class Callbacks(UnseenTest):
    def test_an_assumed_external_may_call_what_it_is_given(self):
        self.write("a.c", HOSTED + PRELUDE + """
            #include <pthread.h>
            struct handle *open_with(struct job *); void use(struct handle *); void log_text(char *); void tick(int);
            static int compare(const void *a, const void *b) { big(); return 0; }
            static void *thread(void *unused) { big(); return 0; }
            static void event(void) { big(); use(open_with(0)); }
            static void last(void) { big(); }
            struct handle *handle; struct job jobs[4] = {{event}};
            KEEP void as_argument(int *numbers) { qsort(numbers, 9, 4, compare); }
            KEEP void in_struct(void) { struct job job = {event}; handle = open_with(&job); }
            KEEP void behind_handle(void) { use(handle); }
            KEEP void at_exit(void) { exit(0); }
            KEEP void not_for_exit(void) { atexit(last); }
            KEEP void not_for_thread(void) { pthread_t id; pthread_create(&id, 0, thread, 0); }
            KEEP void not_given(void) { char text[9] = "text"; log_text(text), tick(zero); }
            KEEP void not_sorted(void) { qsort(jobs, 4, sizeof *jobs, (void *)strcmp); }
            int main(void) {
                int numbers[9];
                as_argument(numbers), in_struct(), behind_handle(), not_for_exit(), not_for_thread(), not_given();
                not_sorted(), at_exit();
            }""")
        for level in LEVELS:
            functions = self.functions("stack", "--assume-external=500", "a.c", level)
            for name in ("as_argument", "in_struct", "behind_handle", "at_exit"):
                self.assertGreater(functions[name]["worst_bytes"], 3500, name)
            for name in ("not_for_exit", "not_for_thread", "not_given", "not_sorted"):
                self.assertLess(functions[name]["worst_bytes"], 1000, name)


class Contradictions(UnseenTest):
    # It writes past one object into another, which no analysis of defined behaviour allows for.
    WILD = PRELUDE + """
        struct job job = {small}, decoy;
        KEEP void call(void) { job.run(); }
        int main(int count, char **words) {
            volatile long distance = (char *)&job - (char *)&decoy;
            if (count > 1) ((struct job volatile *)((char *)&decoy + distance))->run = big;
            call();
        }"""

    def assert_withdrawn(self, profile):
        site = self.site("call", profile)
        self.assertEqual((site["open"], site["contradicted"], site["possible"]), (True, True, ["big", "small"]))
        main = self.functions("stack", profile)["main"]
        self.assertIsNone(main["worst_bytes"])
        self.assertGreater(main["known_bytes"], 3000)
        self.assertIn("reached big", self.llscope("stack", "--max-depth=1M", profile, status=1).stdout)

    def test_a_run_outside_a_closed_set_withdraws_the_bound(self):
        self.write("a.c", self.WILD)
        self.run_quietly("--collect=calls", "-o", "tame.db", "a.c")
        self.assertFalse(self.site("call", "tame.db")["open"])
        self.assertLess(self.functions("stack", "tame.db")["main"]["worst_bytes"], 1000)
        summary = self.llscope("run", "--collect=calls", "-o", "wild.db", "a.c", "--", "wild").stderr
        self.assertIn("reached big", summary)
        for view in ("calls", "passes"):
            self.assertIn("reached big", self.llscope(view, "wild.db").stdout)
        self.assert_withdrawn("wild.db")
        self.llscope("merge", "-o", "sum.db", "tame.db", "wild.db")
        self.assert_withdrawn("sum.db")

    @only_on("x86_64")
    def test_another_name_for_a_target_is_no_contradiction(self):
        self.write("a.c", HOSTED + """
            __attribute__((target_clones("avx2", "default"))) int cloned(void) { return 0; }
            int main(void) {
                int (*volatile ours)(void) = cloned;
                size_t (*volatile theirs)(const char *) = strlen;
                return ours() + theirs("");
            }""")
        self.run_quietly("--collect=calls", "a.c")
        self.assertEqual([(site["count"], site["open"]) for site in self.view("calls")["indirect_sites"]], [(1, False)] * 2)

    def test_an_older_profile_is_checked_when_it_is_opened_or_merged(self):
        self.write("old.db", gzip.decompress((ROOT / "tests/fixtures/release-3/profile.db.gz").read_bytes()))
        with contextlib.closing(sqlite3.connect(self.folder / "old.db")) as old, old:
            old.execute("DELETE FROM possible_targets WHERE function = (SELECT id FROM functions WHERE name = 'twice')")
        self.llscope("merge", "-o", "sum.db", "old.db")
        for profile in ("old.db", "sum.db"):
            calls = self.view("calls", profile)
            self.assertEqual([(site["caller"], site["open"]) for site in calls["indirect_sites"] if site["contradicted"]],
                             [("work", True)])
            self.assertIn("reached twice", str(calls["notes"]))
            self.assertIn("indirect", [reason["kind"] for reason in self.functions("stack", profile)["work"]["reasons"]])
