"""Frames, gaps, assumptions and budgets. Painted stacks are in test_stack_painting."""

import re

from support import BUILD, CLANG, LLVM_BIN, ROOT, CommandTest, only_on

EXAMPLE = ROOT / "examples" / "shapes.c"
THUMB = "--target=thumbv7em-none-eabi"
PRELUDE = "#define KEEP __attribute__((noinline))\nvolatile int sink;\n" \
          "#define USE(n) volatile char pad[n]; pad[sink] = 1\n"


class StackTest(CommandTest):
    def source(self, text, name="a.c"):
        self.write("prelude.h", PRELUDE)
        return "-w", "-include", "prelude.h", self.write(name, text)

    @staticmethod
    def reasons(function):
        return {(r["kind"], r["function"]) for r in function["reasons"]}


class Frames(StackTest):
    def test_llvm_bytes_is_what_clang_reports(self):
        for options in (["-O0"], ["-O2"], ["-Os", "-fno-omit-frame-pointer"], ["-O3"]):
            self.execute(CLANG, *options, "-fstack-usage", "-c", EXAMPLE)
            rows = [line.split("\t") for line in (self.folder / "shapes.su").read_text().splitlines()]
            theirs = {place.split(":")[-1]: int(size) for place, size, _ in rows}
            self.assertEqual({n: f["llvm_bytes"] for n, f in self.functions("stack", *options, EXAMPLE).items()},
                             theirs)
        # Recording makes frames larger, but the profile describes the plain code.
        self.run_quietly(*options, EXAMPLE)
        self.assertEqual({n: f["llvm_bytes"] for n, f in self.functions("stack").items() if not f["prebuilt"]}, theirs)

    def test_measuring_leaves_the_code_alone(self):
        def code(*options, env=None):
            self.execute("sh", "-c", '"$@" 3>/dev/null', "sh", CLANG, "-O2", "-c", EXAMPLE, *options, "-o", "a.o", env=env)
            self.execute(LLVM_BIN / "llvm-objcopy", "-O", "binary", "-j", ".text", "a.o", "text")
            return (self.folder / "a.o").read_bytes(), (self.folder / "text").read_bytes()

        (plugin,) = (BUILD / "lib" / "llscope").glob("llscope-plugin-*.so")
        measured = f"-fpass-plugin={plugin}"
        request = {"LLSCOPE_PLUGIN_REQUEST": "fp"}
        self.assertEqual(code(measured, env=request), code())
        self.assertEqual(code(measured, "-gline-tables-only", "-fdebug-info-for-profiling",
                              "-fno-discard-value-names", env={"LLSCOPE_PLUGIN_REQUEST": "fpn"})[1], code()[1])

    @only_on("x86_64")
    def test_breakdown(self):
        source = self.source("""
            void many(long, long, long, long, long, long, long, long, long, void *);
            void leaf(void) { volatile char small[100]; small[sink] = 1; }
            void caller(void) {
                _Alignas(64) char aligned[70];
                { char first[300]; many(0, 0, 0, 0, 0, 0, 0, 0, (long)first, aligned); }
                { char second[200]; many(0, 0, 0, 0, 0, 0, 0, 0, 0, second); }
            }""")
        functions = self.functions("stack", *source)
        leaf, caller = functions["leaf"], functions["caller"]
        self.assertEqual((leaf["llvm_bytes"], leaf["frame_bytes"], leaf["breakdown"]["red_zone"]), (0, 112, 104))
        self.assertEqual({v["name"]: (v["bytes"], v["offset"] is None) for v in caller["locals"]},
                         {"aligned": (70, False), "first": (300, False), "second": (200, True)})
        parts = caller["breakdown"]
        self.assertEqual((parts["outgoing_arguments"], parts["realignment"]), (32, 48))
        self.assertEqual(sum(parts.values()) - parts["red_zone"], caller["frame_bytes"])
        self.assertRegex(self.llscope("stack", "--frames", *source).stdout, r"70  local aligned")

    def test_su_agrees_with_gcc(self):
        source = self.source("""
            void use(void *);
            void fixed(void) { char a[1000]; use(a); }
            void open(int n) { char a[n]; use(a); }""")
        self.execute("gcc", "-O2", "-fstack-usage", "-c", *source)

        def rows(text):
            return [re.fullmatch(r"a\.c:(\d+):\d+:(\w+)\t(\d+)\t(.*)", line).groups() for line in text.splitlines()]

        ours, theirs = rows(self.llscope("stack", "--su", *source).stdout), rows((self.folder / "a.su").read_text())
        self.assertEqual([(r[0], r[1], r[3]) for r in ours], [(r[0], r[1], r[3]) for r in theirs])
        self.assertAlmostEqual(int(ours[0][2]), int(theirs[0][2]), delta=16)

    def figures(self, *inputs):
        return {n: (f["llvm_bytes"], f["frame_bytes"], f["worst_bytes"]) for n, f in self.functions("stack", *inputs).items()}

    def test_objects_built_without_llscope(self):
        source = self.source("KEEP static void f(void) { USE(1000); }\nvoid g(void) { USE(500); f(); sink = 1; }")
        for target in ("--target=x86_64-linux-gnu", THUMB, "--target=riscv32-unknown-elf"):
            expected = self.figures(target, *source)
            self.execute(CLANG, target, "-O2", "-fstack-size-section", "-ffunction-sections", "-c", *source)
            self.execute(LLVM_BIN / "llvm-ar", "rc", "a.a", "a.o")
            self.execute(LLVM_BIN / "ld.lld", "-e", "g", "--unresolved-symbols=ignore-all", "a.o", "-o", "linked")
            for binary in ("a.o", "a.a", "linked"):
                self.assertEqual(self.figures(binary), expected)
                self.assertEqual({f["prebuilt"] for f in self.functions("stack", binary).values()}, {True})
        self.execute(CLANG, target, "-O2", "-c", *source)
        self.assertEqual(self.figures("a.o"), {name: (None, *rest) for name, (_, *rest) in expected.items()})

    def test_a_target_that_is_not_decoded_is_not_proven(self):
        source = "-fno-stack-protector", *self.source("void f(void) { USE(100); }")
        for target in ("msp430", "arm64-apple-macos", "aarch64_be-none-elf"):
            (f,) = self.view("stack", f"--target={target}", *source)["functions"]
            self.assertEqual((f["worst_bytes"], [r["cause"] for r in f["reasons"]]), (None, ["not-decoded"]))
            self.assertIn(f["known_bytes"], range(100, 132))
        (f,) = self.view("stack", "--target=wasm32", *source)["functions"]
        self.assertEqual(f["worst_bytes"], 112)
        self.assertIn("not proven", f["assumptions"][0])

    def test_stack_maps(self):
        for name, size in (("one", 96), ("two", 4000)):
            self.execute(LLVM_BIN / "llc", "-filetype=obj", self.write(f"{name}.ll", f"""
                declare void @llvm.experimental.stackmap(i64, i32, ...)
                define void @{name}() {{
                  %a = alloca [{size} x i8]
                  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, ptr %a, i64 77777777777)
                  ret void
                }}"""))
        self.execute(LLVM_BIN / "ld.lld", "-e", "one", "one.o", "two.o", "-o", "linked")
        report = self.execute(LLVM_BIN / "llvm-readobj", "--stackmap", "one.o", "two.o").stdout
        expected = dict(zip(("one", "two"), map(int, re.findall(r"stack size: (\d+)", report))))
        for inputs in (["one.o", "two.o"], ["linked"]):
            self.assertEqual({n: f["llvm_bytes"] for n, f in self.functions("stack", *inputs).items()}, expected)

    def test_each_threads_peak_meets_its_bound(self):
        source = self.source("""
            #include <pthread.h>
            #define FILL(n) volatile char a[n]; for (int i = 0; i < n; i++) a[i] = 1
            KEEP void deep(void) { FILL(3000000); }
            void *small(void *p) { FILL(2000); return p; }
            void *large(void *p) { deep(); return (void *)(long)sink; }
            int main(void) {
                pthread_t t;
                pthread_create(&t, 0, large, 0), pthread_join(t, 0);
                pthread_create(&t, 0, small, 0), pthread_join(t, 0);
                deep();
                return sink;
            }""")
        self.run_quietly("--collect=none", *source)
        result = self.view("stack")
        bounds = {f["name"]: f["known_bytes"] for f in result["functions"]}
        self.assertEqual([t["function"] for t in result["threads"]], ["main", "large", "small"])
        for thread in result["threads"]:
            self.assertIn(bounds[thread["function"]] - thread["peak_bytes"], range(16))
        self.assertEqual((result["peak_bytes"], result["peak_instrumented"]), (result["threads"][0]["peak_bytes"], False))
        self.run_quietly(*source)
        self.assertTrue(self.view("stack")["peak_instrumented"])


class Depth(StackTest):
    def test_calls_that_the_back_end_adds(self):
        source = self.source("""
            struct big { char x[4000]; };
            extern _Thread_local int local;
            void copy(struct big *a, struct big *b) { *a = *b; }
            long long divide(long long a, long long b) { return a / b; }
            int tls(void) { return local; }""")
        self.assertEqual(self.reasons(self.functions("stack", "-fPIC", *source)["tls"]), {("external", "__tls_get_addr")})
        self.assertEqual(self.reasons(self.functions("stack", "-mcmodel=large", *source)["copy"]), {("external", "memcpy")})
        for options in ([], ["-mlong-calls"]):
            functions = self.functions("stack", THUMB, *options, *source)
            for name, helper in (("divide", "__aeabi_ldivmod"), ("copy", "__aeabi_memcpy")):
                self.assertIsNone(functions[name]["worst_bytes"])
                self.assertEqual(self.reasons(functions[name]), {("external", helper)})

    def test_tail_calls_aliases_and_weak_symbols(self):
        first = self.source("""
            KEEP void fallback(void) { USE(5000); }
            void hook(void) __attribute__((weak, alias("fallback")));
            void kept(void) __attribute__((weak, alias("fallback")));
            void odd(int);
            KEEP void even(int n) { sink = 1; if (n) odd(n - 1); }
            void calls_hook(void) { hook(); }
            void calls_kept(void) { kept(); }""")
        second = self.source("""
            void even(int);
            void hook(void) { USE(300); }
            KEEP void odd(int n) { if (n) even(n - 1); else hook(); }""", "b.c")
        functions = self.functions("stack", *first, second[-1])
        hook = functions["hook"]["frame_bytes"]
        self.assertEqual((functions["calls_hook"]["worst_bytes"], functions["calls_hook"]["worst_path"]),
                         (hook, ["calls_hook", "hook"]))
        self.assertEqual(functions["calls_kept"]["worst_path"], ["calls_kept", "fallback"])
        # A cycle of tail calls needs no stack, so it is no gap.
        self.assertEqual(functions["even"]["worst_bytes"], hook)

    def test_outlined_functions(self):
        body = "".join(f"use(sink * {n} + (sink ^ 3));" for n in range(3, 9))
        source = self.source("KEEP void use(int n) { USE(200); }\n" + "".join(
            f"void f{i}(void) {{ {body} sink = {i}; }}\n" for i in range(4)))
        functions = self.functions("stack", "--target=aarch64-linux-gnu", "-Oz", *source)
        self.assertIn("OUTLINED_FUNCTION", self.execute(CLANG, "--target=aarch64-linux-gnu", "-Oz", "-S", "-o-", *source).stdout)
        self.assertEqual(set(functions), {"use", "f0", "f1", "f2", "f3"})
        self.assertGreaterEqual(functions["f0"]["worst_bytes"], functions["f0"]["frame_bytes"] + 200)

    GAPS = """
        void unseen(void), use(void *) __attribute__((weak));
        KEEP void use(void *p) { sink = (long)p; }
        KEEP int recursive(int n) { USE(200); return n ? recursive(n - 1) + pad[0] : 0; } // recursion
        KEEP void variable(int n) { char a[n]; use(a); } // dynamic
        KEEP void looping(void) { while (sink) use(__builtin_alloca(8)); }
        KEEP void bounded(unsigned char n) { char a[n + 1]; use(a); }
        KEEP void guarded(unsigned n) { while (sink) if (n < 100) { char a[n]; use(a); } }
        KEEP void open(void (*f)(void)) { f(); sink = 1; } // indirect
        KEEP void outside(void) { unseen(); sink = 1; } // external
        #ifdef __x86_64__
        #define MOVES "xchg %rax, %rsp; xchg %rax, %rsp"
        #define HARMLESS "mfence; 1: pause; jz 1b"
        #else
        #define MOVES "mov x9, sp; mov sp, x0; mov sp, x9"
        #define HARMLESS "dmb ish; 1: yield; b.eq 1b"
        #endif
        KEEP void moves(void) { __asm__ volatile(MOVES); } // asm
        KEEP void harmless(void) { __asm__ volatile(HARMLESS ::: "memory"); }
        KEEP void target(void) { USE(900); }
        void all(void (*f)(void)) { recursive(sink); variable(sink); open(f); outside(); moves(); sink = 1; }"""

    def test_no_bound_is_invented(self):
        functions = self.functions("stack", *self.source(self.GAPS))
        reasons = {(r["kind"], r["function"], r["line"]) for r in functions["all"]["reasons"]}
        for kind, name in [("recursion", "recursive"), ("dynamic", "variable"), ("indirect", "open"),
                           ("external", "unseen"), ("asm", "moves")]:
            self.assertIn((kind, name, self.line_of("a.c", f"// {kind}")), reasons)
        self.assertEqual(self.reasons(functions["looping"]), {("dynamic", "looping")})
        self.assertEqual({name for name, f in functions.items() if f["worst_bytes"] is not None},
                         {"use", "bounded", "guarded", "harmless", "target"})
        self.assertEqual(functions["recursive"]["known_bytes"], functions["recursive"]["frame_bytes"])
        for name, most in (("bounded", 256), ("guarded", 112)):
            self.assertEqual(functions[name]["worst_bytes"], functions[name]["frame_bytes"] + most + 8)

    def test_assembly_on_a_microcontroller(self):
        understood = {"cpsid i": 0, "dsb; isb": 0, "wfi": 0, "mrs r0, psp": 0, "1: subs r0, #1; bne 1b": 0, "svc 0": 0,
                      "bic r0, r0, #1": 0, "push {r0, r1}; pop {r0, r1}": 8, ".inst 0xb084; add sp, #16": 16, "b f8": 16,
                      "push {r4, lr}; it ne; blne f8; pop {r4, lr}": 24, "str r0, [sp, #-40]": 40}
        gaps = {"sub sp, #8": "unbalanced", "push {r0}": "unbalanced", "msr psp, r0": "sets-process-stack",
                "mov r13, r0": "sets-stack", ".inst.w 0xffffffff": "undecodable", "push {r4}; bx r0": "branch"}
        functions = self.functions("stack", THUMB, *self.source("".join(
            f'void f{i}(void) {{ __asm__ volatile("{text}"); }}\n' for i, text in enumerate([*understood, *gaps]))))
        self.assertEqual({text: f["reasons"][0]["cause"] if f["reasons"] else f["worst_bytes"]
                          for i, text in enumerate([*understood, *gaps]) for f in [functions[f"f{i}"]]}, understood | gaps)

    def test_assumptions_close_the_gaps(self):
        source = self.source(self.GAPS)
        skeleton = self.llscope("stack", "--suggest-assumptions", *source).stdout
        self.assertIsNone(self.functions("stack", "--assume", self.write("none.txt", skeleton), *source)["all"]["worst_bytes"])
        filled = re.sub(r"^# (targets \S+) \?", r"\1 target", skeleton, flags=re.M)
        filled = re.sub(r"^# (\w+ \S+) \?", r"\1 10", filled, flags=re.M)
        self.write("a file.txt", b"\xef\xbb\xbf" + filled.replace("\n", "\r\n").encode())
        self.llscope("stack", *source, "-o", "saved.db")
        for inputs in (source, ["saved.db"]):
            functions = self.functions("stack", "--assume", "a file.txt", *inputs)
            frames = {name: f["frame_bytes"] for name, f in functions.items()}
            self.assertEqual({name: functions[name]["worst_bytes"] for name in ("recursive", "open", "outside", "moves")},
                             {"recursive": 10 * frames["recursive"], "open": frames["open"] + frames["target"],
                              "outside": frames["outside"] + 10, "moves": frames["moves"] + 10})
            self.assertEqual(len(functions["all"]["assumptions"]), 5)
            self.assertEqual(functions["outside"]["assumptions"], ["external unseen 10"])
            self.assertEqual(functions["target"]["assumptions"], [])
        functions = self.functions("stack", "saved.db", "--assume-external=64", "--assume-recursion", "recursive=1",
                                   f"--assume-targets=a.c:{self.line_of('a.c', '// indirect')}=target,outside")
        self.assertEqual([functions[name]["worst_bytes"] for name in ("outside", "recursive", "open")],
                         [frames["outside"] + 64, frames["recursive"], frames["open"] + frames["target"]])

    def test_bad_assumptions(self):
        self.llscope("stack", *self.source(self.GAPS), "-o", "llscope.db")
        for line, cause in [("external unseen ?", "in place of"), ("extern unseen 1", "'extern' is not one of"),
                            ("external unseen 1,024", "not a whole number"), ("recursion recursive 0", "from 1"),
                            ("targets open targte", "no function is called 'targte'"), ("task", "expected")]:
            self.assertRegex(self.llscope("stack", "--assume", self.write("b.txt", f"# one\n{line}"), status=2).stderr,
                             f"b.txt:2: .*{cause}")
        self.assertEqual(self.view("stack", "--assume-external=typo=8")["unused_assumptions"][0]["text"], "external typo 8")

    def test_targets_seen_in_a_run(self):
        source = self.source("""
            void small(void) { USE(200); }
            void large(void) { USE(9000); }
            void (*volatile table[])(void) = {small, large};
            int main(void) { table[sink](); return sink; }""")
        self.run_quietly(*source)
        self.assertEqual(self.functions("stack")["main"]["worst_path"], ["main", "large"])
        for inputs in ([], source):
            main = self.functions("stack", "--assume-observed=llscope.db", *inputs)["main"]
            self.assertEqual((main["worst_path"], main["assumptions"]), (["main", "small"], ["the targets seen in a run"]))

    def test_budgets(self):
        source = self.source("KEEP void inner(void) { USE(1000); }\nvoid outer(void) { USE(500); inner(); sink = 1; }")
        functions = self.functions("stack", *source)
        for option, size, words in (("--max-frame", functions["inner"]["frame_bytes"], "The frame of inner"),
                                    ("--max-depth", functions["outer"]["worst_bytes"], "outer → inner")):
            self.llscope("stack", option, size, *source)
            self.assertIn(words, self.llscope("stack", option, size - 1, *source, status=1).stderr)
        gaps = self.source(self.GAPS)
        self.assertIn("cannot be shown", self.llscope("stack", "--max-depth=1M", *gaps, status=1).stderr)
        self.assertIn("no proven size", self.llscope("stack", "--max-frame=1M", *gaps, status=1).stderr)
        self.llscope("stack", "--max-depth=1K", "--filter=^(bounded|target)$", *gaps)

    def test_tasks_and_interrupts(self):
        source = self.source("""
            int main(void) { USE(1000); for (;;); }
            void worker(void) { USE(2000); for (;;); }
            void uart(void) { USE(100); }
            void timer(void) { USE(200); }
            void fault(void) { USE(40); }""")
        self.write("board.txt", """
            task main budget 2K
            task worker process-stack
            interrupt uart priority 5
            interrupt timer priority 5 budget 400
            interrupt fault priority -1""")
        for options, frame, status in (["-mfloat-abi=soft"], 36, 0), (["-mfloat-abi=hard", "-mcpu=cortex-m4"], 108, 1):
            result = self.view("stack", THUMB, *options, "--assume=board.txt", *source, status=status)
            own = {f["name"]: f["worst_bytes"] for f in result["functions"]}
            fault = frame + own["fault"]
            self.assertEqual({t["name"]: t["total_bytes"] for t in result["tasks"]}, {
                "main": own["main"] + frame + own["timer"] + fault, "worker": own["worker"] + frame,
                "uart": frame + own["uart"] + fault, "timer": frame + own["timer"] + fault, "fault": fault})
        self.assertIn("exception-frame", self.llscope("stack", "--assume=board.txt", *source, status=2).stderr)

    def test_a_long_chain(self):
        count = 20000
        self.write("a.ll", "".join(f"define void @f{i}() {{\n call void @f{i + 1}()\n ret void\n}}\n" for i in range(count))
                   + f"define void @f{count}() {{\n ret void\n}}\n")
        (first,) = self.view("stack", "--top=1", "a.ll")["functions"]
        self.assertEqual((first["worst_bytes"], len(first["worst_path"])), (16 * count + 8, count + 1))
