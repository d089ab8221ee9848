"""Bounds follow calls to where the linker and the loader send them, and on into prebuilt code.

The programs paint their own stacks, so each bound is held against the code that really ran.
"""

from support import CLANG, LLVM_BIN, CommandTest, only_on

LLD = f"--ld-path={LLVM_BIN / 'ld.lld'}"
LINKERS = ("-fuse-ld=bfd", LLD)
NOW = "-Wl,-z,now"

PRELUDE = """
    #define KEEP __attribute__((noinline))
    #define FILL(n) volatile char pad[n]; for (int i = 0; i < n; i++) pad[i] = 1
    #define STAY __asm__ volatile("")
    void entry(void);
    """

# Prints how much of a stack of its own `entry` has used.
MEASURE = r"""
    #include <stdio.h>
    #include <string.h>
    static _Alignas(64) char stack[1 << 16];
    void entry(void), call_on(void (*)(void), char *);
    #ifdef __x86_64__
    __asm__("call_on: push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret");
    #else
    __asm__("call_on: stp x29, x30, [sp, #-16]!; mov x29, sp; mov sp, x1; blr x0; mov sp, x29; ldp x29, x30, [sp], #16; ret");
    #endif
    int main(void) {
        unsigned low = 0;
        memset(stack, 0xa5, sizeof stack);
        call_on(entry, stack + sizeof stack);
        while (stack[low] == (char)0xa5) low++;
        printf("%zu", sizeof stack - low);
    }"""


class LinkingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("prelude.h", PRELUDE)
        self.execute(CLANG, "-O1", "-c", self.write("measure.c", MEASURE))

    def files(self, **sources):
        return ["-O2", "-w", "-include", "prelude.h", *(self.write(f"{name}.c", text) for name, text in sources.items())]

    def measured(self, *options, compiler=CLANG):
        self.execute(compiler, *options, "measure.o", NOW, "-o", "plain")
        return int(self.execute("./plain").stdout)

    def check(self, peak, *inputs, path=None, slack=32):
        entry = self.functions("stack", *inputs)["entry"]
        self.assertEqual(entry["reasons"], [])
        self.assertIn(entry["worst_bytes"] - peak, range(slack + 1))
        if path:
            self.assertEqual(entry["worst_path"], path)
        return entry

    def check_builds(self, *options, path=None):
        """As a stranger's program, and with llscope's units, with probes and without."""
        peak = self.measured(*options)
        self.check(peak, "plain", slack=160)
        for collect in ("none", "calls"):
            self.llscope("cc", f"--collect={collect}", *options, "measure.o", NOW, "-o", "built")
            self.check(peak, "built", path=path)
        return peak

    def recorded_edges(self):
        self.llscope("record", "-q", "./built")
        return {(e["caller"], e["callee"]) for e in self.view("calls")["edges"]}


class Bindings(LinkingTest):
    SEND = "KEEP void send(void) { FILL(200); }"
    WRAPPER = "void __real_send(void); void __wrap_send(void) { FILL(2000); __real_send(); STAY; }"
    CALLER = "void send(void); void entry(void) { send(); STAY; }"

    def test_a_wrapped_function(self):
        files = self.files(a=self.CALLER, b=self.SEND, c=self.WRAPPER)
        for linker in LINKERS:
            with self.subTest(linker):
                peak = self.check_builds(*files, linker, "-Wl,--wrap=send", path=["entry", "__wrap_send", "send"])
                self.assertEqual(self.recorded_edges(),
                                 {("<external>", "entry"), ("entry", "__wrap_send"), ("__wrap_send", "send")})
                self.check(peak)

    def test_only_lld_wraps_a_call_within_one_object(self):
        files = self.files(a=self.SEND + self.CALLER, c=self.WRAPPER)
        for linker, callee in zip(LINKERS, ("send", "__wrap_send")):
            with self.subTest(linker):
                self.check_builds(*files, "-fPIC", linker, "-Wl,--wrap=send")
                self.assertEqual({to for caller, to in self.recorded_edges() if caller == "entry"}, {callee})

    def test_a_wrapped_call_through_a_register(self):
        files = self.files(a=self.SEND + "KEEP void first(void) {} void entry(void) { first(); send(); STAY; }", c=self.WRAPPER)
        options = [*files, "-O0", "-mcmodel=large", "-fPIC", LLD, "-Wl,--wrap=send"]
        peak = self.measured(*options)
        for collect in ("none", "calls"):
            self.llscope("cc", f"--collect={collect}", *options, "measure.o", NOW, "-o", "built")
            self.check(peak, "built")

    def test_a_helper_that_is_called_through_a_register(self):
        helper = "void *memcpy(void *to, const void *from, unsigned long size) { FILL(3000); return to; }"
        for call in ("take", "pointer"):
            files = self.files(b=helper, a=f"""
                struct big {{ char bytes[1000]; }} one, two;
                KEEP void take(struct big *b) {{}}
                static void (*volatile pointer)(struct big *) = take;
                #define BOTH {call}(&one), one = two
                void entry(void) {{ take(0); BOTH; STAY; }}""")
            options = [*files, "-O0", "-mcmodel=large", "-fPIC"]
            peak = self.measured(*options)
            self.assertGreater(peak, 3000)
            self.check(peak, *options, "--entry=entry")
            for collect in ("none", "calls"):
                self.llscope("cc", f"--collect={collect}", *options, "measure.o", NOW, "-o", "built")
                self.check(peak, "built")

    def test_a_wrapper_that_is_not_used(self):
        self.check_builds(*self.files(a=self.CALLER, b=self.SEND, c="void __wrap_send(void) { FILL(2000); }"),
                          path=["entry", "send"])

    def test_a_name_that_the_link_defines(self):
        self.check_builds(*self.files(a=self.CALLER, b="void other(void) { FILL(900); }"), "-Wl,--defsym=send=other",
                          path=["entry", "other"])
        self.assertIn(("entry", "other"), self.recorded_edges())

    @only_on("x86_64")
    def test_assembly_overrides_a_weak_function(self):
        weak = "__attribute__((weak)) void hook(void) {} void (*volatile pointer)(void) = hook;"
        assembly = '__asm__(".globl hook; .type hook, @function; hook: sub $4000, %rsp; movb $1, (%rsp); add $4000, %rsp; ret");'
        for call in ("hook", "pointer"):
            files = self.files(a=f"{weak} void entry(void) {{ {call}(); STAY; }}", b=assembly)
            peak = self.check_builds(*files) if call == "hook" else self.measured(*files)
            self.check(peak, *files, "--entry=entry", path=["entry", "hook"])
        self.execute(CLANG, "-c", "b.c")
        self.execute(LLVM_BIN / "llvm-ar", "rc", "b.a", "b.o")
        for prebuilt in ("b.o", "b.a"):
            self.check(peak, *files[:-1], prebuilt, "--entry=entry")

    def test_folded_functions_keep_their_own_targets(self):
        files = self.files(a="""
            static void flat(void) { STAY; }
            static void deep(void) { FILL(3000); }
            KEEP void first(void (*f)(void)) { f(); STAY; }
            KEEP void second(void (*f)(void)) { f(); STAY; }
            void (*volatile one)(void) = flat, (*volatile two)(void) = deep;
            void other(void) { first(one); STAY; }
            void entry(void) { second(two); STAY; }""")
        options = [*files, "-ffunction-sections", LLD, "-Wl,--icf=all"]
        peak = self.measured(*options)
        self.llscope("cc", "--collect=none", *options, "measure.o", "-o", "built")
        addresses = dict(line.split()[::-2] for line in self.execute("nm", "--defined-only", "built").stdout.splitlines())
        self.assertEqual(addresses["first"], addresses["second"])
        self.check(peak, "built", "--entry=entry", "--entry=other", path=["entry", "second", "deep"])

    @only_on("x86_64")
    def test_thunks(self):
        files = self.files(a="""
            static void deep(void) { FILL(3000); }
            static void (*volatile pointer)(void) = deep;
            void entry(void) { pointer(); STAY; }""")
        for option in ("-mretpoline", "-mlvi-cfi", "-mcmodel=large"):
            with self.subTest(option):
                self.check(self.measured(*files, option), *files, option, path=["entry", "deep"])
                self.assertEqual(set(self.functions("stack", *files, option)), {"entry", "deep"})
        outside = self.functions("stack", *files, "-mretpoline-external-thunk", "--assume-external=8")["entry"]
        self.assertGreater(outside["worst_bytes"], 3000)

    def test_a_veneer(self):
        self.write("a.ld", "SECTIONS { . = 0x10000; .text : { *(.text*) } . = 0x20000000; .far : { *(.far) }"
                   " /DISCARD/ : { *(.ARM.exidx*) } }")
        files = self.files(a='KEEP __attribute__((section(".far"))) void far(void) { STAY; } void entry(void) { far(); STAY; }')
        self.llscope("cc", "--collect=none", "--target=thumbv6m-none-eabi", "-nostdlib", "-fuse-ld=lld", "-Wl,-T,a.ld,-e,entry",
                     *files, "-o", "image")
        pushes = self.execute(LLVM_BIN / "llvm-objdump", "-d", "image").stdout.count("push\t{r")
        self.assertEqual((pushes, self.functions("stack", "image")["entry"]["worst_bytes"]), (2, 16))


class Libraries(LinkingTest):
    def library(self, name, text, *options):
        self.execute("gcc", "-shared", "-fPIC", NOW, *self.files(**{name: text}), *options, "-o", f"lib{name}.so")

    def test_a_program_interposes_on_its_library(self):
        self.library("one", "KEEP void hook(void) { FILL(100); } void run(void) { FILL(500); hook(); STAY; }")
        files = self.files(a="void run(void); void hook(void) { FILL(3000); } void entry(void) { run(); STAY; }")
        peak = self.check_builds(*files, "-L.", "-lone", "-Wl,-rpath,$ORIGIN", path=["entry", "run", "hook"])
        self.recorded_edges()
        self.check(peak)
        self.assertEqual({n: f["prebuilt"] for n, f in self.functions("stack", "built").items() if n in ("run", "entry")},
                         {"run": True, "entry": False})

    def test_libraries_are_searched_breadth_first_and_by_version(self):
        self.library("inner", "void found(void) { FILL(100); }")
        self.library("one", "void first(void) {}", "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-linner")
        self.write("two.map", "OLD { global: found; }; NEW { global: found; } OLD;")
        self.library("two", """
            void old(void) { FILL(9000); }
            void new(void) { FILL(2000); }
            __asm__(".symver old, found@OLD; .symver new, found@@NEW");""", "-Wl,--version-script=two.map")
        files = self.files(a="void found(void); void entry(void) { found(); STAY; }")
        peak = self.measured(*files, "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lone", "-ltwo")
        self.assertIn(peak, range(2000, 2100))
        self.check(peak, "plain", slack=160)

    def test_an_ifunc_is_its_deepest_variant(self):
        text = """
            static void flat(void) { STAY; }
            static void deep(void) { FILL(3000); }
            static volatile int choice = 1;
            static void *choose(void) { return choice ? deep : flat; }
            void work(void) __attribute__((ifunc("choose")));"""
        caller = "void work(void); void entry(void) { work(); STAY; }"
        files = self.files(a=caller, b=text)
        self.check(self.check_builds(*files, path=["entry", "work", "deep"]), *files)
        self.library("one", text)
        self.check(self.measured(*self.files(a=caller), "./libone.so"), "plain", slack=160)

    def test_a_library_that_is_missing_or_not_given(self):
        self.library("one", "void run(void) { FILL(500); } void unused(void) {}")
        files = self.files(a="void run(void); void entry(void) { run(); STAY; }")
        self.assertEqual(self.functions("stack", *files)["entry"]["reasons"][0]["kind"], "external")
        self.check(self.measured(*files, "./libone.so"), *files, "libone.so", slack=160)
        self.assertNotIn("unused", self.functions("stack", *files, "libone.so"))
        self.assertIn("unused", self.functions("stack", "libone.so"))
        (self.folder / "libone.so").unlink()
        result = self.view("stack", "plain")
        self.assertIsNone(next(f for f in result["functions"] if f["name"] == "entry")["worst_bytes"])
        self.assertIn("libone.so was not found", result["notes"][0])

    def test_glibc(self):
        files = self.files(a="""
            #include <math.h>
            #include <string.h>
            char text[100] = "some text", copy[100];
            volatile double angle = 1e300;
            volatile int size = 50;
            void entry(void) { memcpy(copy, text, size); size = strlen(copy); angle = sin(angle); }""")
        entry = self.check(self.measured(*files, "-lm", compiler="gcc"), "plain", slack=400)
        self.assertEqual(entry["worst_path"][:2], ["entry", "sin"])
        self.execute("gcc", *files, "measure.o", "-lm", "-Wl,-z,lazy", "-o", "lazy")
        lazy = self.functions("stack", "lazy")["entry"]
        self.assertTrue([text for text in lazy["assumptions"] if "-z now" in text])

    def test_a_peak_over_the_bound_is_pointed_out(self):
        files = self.files(a='#include <string.h>\nint main(int count, char **words) { return strlen(*words) > 9999; }')
        for binding, is_over in (("-Wl,-z,lazy", True), (NOW, False)):
            self.run_quietly("--collect=none", *files, binding)
            result = self.view("stack")
            (main,) = [f for f in result["functions"] if f["name"] == "main"]
            text = self.llscope("stack").stdout
            self.assertEqual([result["peak_bytes"] > main["worst_bytes"], "over the bound of main" in text,
                              "if its assumptions hold" in text], [is_over] * 3)

    def test_prebuilt_code_has_lines(self):
        self.execute("gcc", "-g", "-c", *self.files(a="void entry(void) {\nextern void (*hook)(void);\nhook(); STAY; }"))
        entry = self.functions("stack", "a.o")["entry"]
        self.assertEqual((entry["file"], entry["line"], entry["reasons"][0]["kind"], entry["reasons"][0]["line"]),
                         ("a.c", 1, "indirect", 3))

    def test_a_set_is_open_only_if_prebuilt_code_can_change_it(self):
        files = self.files(a="""
            static void flat(void) { STAY; }
            void (*volatile hook)(void) = flat;
            void prepare(void);
            void entry(void) { hook(); STAY; }
            int main(void) { prepare(); entry(); }""")
        for body, is_bounded in (("", True), ("extern void (*hook)(void); hook = prepare;", False)):
            self.execute("gcc", "-O2", "-c", self.write("b.c", f"void prepare(void) {{ {body} }}"))
            self.llscope("cc", "--collect=none", *files, "b.o", "-o", "built")
            self.assertEqual(self.functions("stack", "built")["entry"]["worst_bytes"] is not None, is_bounded)
