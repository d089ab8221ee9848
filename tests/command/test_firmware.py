"""Tasks and handlers found in images, against the stacks that qemu's Cortex-M boards really use."""

from needs import peer, require
from support import CLANG, ROOT, CommandTest, long

BOARD = ROOT / "tests" / "programs" / "firmware"
M3 = ["-mcpu=cortex-m3", "-mfloat-abi=soft"]
M4 = ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
BARE = ["--target=arm-none-eabi", "-nostdlib", "-ffreestanding", "-fuse-ld=lld"]
GCC = ["arm-none-eabi-gcc", "-mthumb", "-nostartfiles"]
OURS = "llscope's own: "

TASKS = """
    volatile float level = 1;
    APART static void inner(void) { FILL(300); for (int i = 0; i < 300; i++) level += filled[i]; }
    static void spin(void *p) { for (;;) { FILL(200); } }
    static void nested(void *p) { FILL(44); for (;;) inner(); }
    void create_tasks(void) { xTaskCreate(spin, "spin", 128, 0); xTaskCreate(nested, "nested", 256, 0); }"""


class FirmwareTest(CommandTest):
    def build(self, source, *options, compiler=(CLANG, *BARE)):
        require(compiler[0])
        self.write("tasks.c", '#include "scheduler.h"\n' + source)
        self.execute(*compiler, "-O2", "-w", "-I", BOARD, "-T", BOARD / "board.ld", "-Wl,--gc-sections",
                     "-ffunction-sections", BOARD / "scheduler.c", "tasks.c", *options, "-o", "image")

    def emulate(self, board, image="image"):
        require("qemu-system-arm")
        return self.execute("qemu-system-arm", "-M", board, "-nographic", "-monitor", "none", "-serial", "none",
                            "-nic", "none", "-semihosting", "-icount", "shift=3,sleep=off", "-kernel", image).stderr

    def measure(self, board="mps2-an385"):
        rows = [line.split() for line in self.emulate(board).splitlines()]
        return {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdigit()}

    def firmware(self, lines="", status=0):
        result = self.view("stack", "--firmware", "--assume", self.write("lines.txt", lines), "image", status=status)
        self.notes = "\n".join(result["notes"])
        self.rows = {f["name"]: f for f in result["functions"]}
        return {task["name"]: task for task in result["tasks"]}

    def check_cover(self, tasks, used, slack):
        self.assertEqual(used.keys(), {name for name, task in tasks.items() if task["kind"] == "task"})
        for name, bytes_used in used.items():
            self.assertIsNotNone(tasks[name]["total_bytes"], self.rows[name]["reasons"])
            self.assertGreaterEqual(tasks[name]["total_bytes"], bytes_used, name)
            if name != "reset":
                self.assertLessEqual(tasks[name]["total_bytes"], bytes_used + slack, name)


class Finding(FirmwareTest):
    INTEGERS = TASKS.replace("volatile float", "volatile int")

    @peer("qemu-system-arm")
    def test_every_stack_covers_what_qemu_uses_and_little_more(self):
        self.build(self.INTEGERS, *M3)
        tasks = self.firmware()
        self.assertEqual({name: (t["kind"], t["found_by"], t["budget_bytes"]) for name, t in tasks.items()}, {
            "reset": ("task", "entry", 4096), "spin": ("task", "xTaskCreate", 512),
            "nested": ("task", "xTaskCreate", 1024), "halt": ("interrupt", "vector-table", None),
            "switch_tasks": ("interrupt", "vector-table", None), "tick": ("interrupt", "vector-table", None)})
        self.check_cover(tasks, self.measure(), 4)
        # The saved registers lie on the task's stack, and on no handler's.
        self.assertEqual((tasks["spin"]["interrupt_bytes"], tasks["tick"]["exception_bytes"]), (36 + 36, 36))
        self.assertEqual(tasks["reset"]["interrupt_bytes"],
                         sum(36 + tasks[name]["worst_bytes"] for name in ("halt", "switch_tasks", "tick")))
        self.assertIn("switches tasks", self.rows["switch_tasks"]["assumptions"][0])
        self.assertIsNone(self.functions("stack", "image")["switch_tasks"]["worst_bytes"])

    @long
    def test_with_an_fpu_and_with_gcc(self):
        for compiler in ((CLANG, *BARE), (*GCC, "-nostdlib")):
            self.build(TASKS, *M4, compiler=compiler)
            tasks, used = self.firmware(), self.measure("mps2-an386")
            self.check_cover(tasks, used, 140)
            self.assertIn(tasks["nested"]["total_bytes"] - used["nested"], range(5))

    @long
    def test_a_specialised_creator_still_shows_its_tasks(self):
        self.build(self.INTEGERS, *M3, "-flto", "-Os", "-DSPECIALISED", compiler=(*GCC, "-nostdlib"))
        tasks = self.firmware()
        self.assertEqual([(tasks[name]["found_by"].split(".")[:2], tasks[name]["budget_bytes"]) for name in ("spin", "nested")],
                         [(["xTaskCreate", "constprop"], None)] * 2)

    def test_a_task_that_is_too_deep_fails(self):
        self.build(self.INTEGERS.replace('"spin", 128', '"spin", 64'), *M3)
        self.assertRegex(self.llscope("stack", "--firmware", "image", status=1).stderr, "task spin .* over its budget of 256")
        self.assertIn("over its budget", self.llscope(
            "stack", "--assume", self.write("a.txt", "task spin process-stack budget 256"), "image", status=1).stderr)

    def test_declarations_come_first_and_omissions_are_reported(self):
        self.build(self.INTEGERS, *M3)
        lines = "interrupt tick priority 1\ntask spin budget 300"
        tasks = self.firmware(lines)
        self.assertEqual([(tasks[name]["found_by"], tasks[name]["priority"], tasks[name]["budget_bytes"])
                          for name in ("tick", "spin")], [(None, 1, None), (None, None, 300)])
        self.assertTrue(tasks["spin"]["process_stack"])
        self.assertIn("switch_tasks is in the vector table, but is not declared", self.notes)
        self.assertNotIn("tick is", self.notes)
        self.llscope("stack", "image", "-o", "saved.db")
        self.assertRegex(self.llscope("stack", "--assume=lines.txt", "saved.db", status=None).stdout,
                         "switch_tasks is in the vector table.* leave it out")
        self.assertEqual(self.view("stack", "--firmware", "--assume=lines.txt", "saved.db")["tasks"], list(tasks.values()))

    def test_other_creators_and_arguments_that_are_not_constant(self):
        self.build("""
            static void one(void *p) { FILL(8); for (;;); }
            static void two(void *p) { FILL(16); for (;;); }
            static void three(void *p) { FILL(24); for (;;); }
            task_function *volatile chosen = three;
            volatile unsigned words = 100;
            APART static void late(void) { xTaskCreate(chosen, "three", 100, 0); }
            void create_tasks(void) {
                spawn("one", 0, 0, 0, 800, one);
                spawn("one", 0, 0, 0, 600, one);
                spawn("one", 0, 0, 0, 704, one);
                xTaskCreate(two, "two", words, 0);
                late();
            }""", *M3)
        self.assertEqual(self.firmware().keys() & {"one", "two", "three"}, {"two"})
        tasks = self.firmware("creator spawn entry 6 stack-bytes 5")
        self.assertEqual([(tasks[name]["found_by"], tasks[name]["budget_bytes"]) for name in ("one", "two")],
                         [("spawn", 600), ("xTaskCreate", None)])
        self.assertIn("late calls xTaskCreate with arguments that are not constant", self.notes)
        self.assertIn("stack of two is not a constant", self.notes)
        for line, cause in (("creator spawn", "entry N"), ("creator spawn entry 9", "from 1 to 8"),
                            ("creator spwan entry 1", "no function is called"), ("firmware now", "alone")):
            self.assertIn(cause, self.llscope("stack", "--assume", self.write("a.txt", line), "image", status=2).stderr)
        self.assertIn("linked image", self.llscope("stack", "--firmware", "-I", BOARD, "tasks.c", status=2).stderr)

    def test_a_task_on_risc_v_has_no_total_until_its_context_is_given(self):
        self.write("a.c", """
            void (*volatile made)(void);
            __attribute__((noinline)) void xTaskCreate(void (*task)(void), const char *name, int words) { made = task; }
            void work(void) { volatile char bytes[100]; for (;;) bytes[!made] = 1; }
            void _start(void) { xTaskCreate(work, "work", 64); for (;;); }""")
        self.execute(CLANG, "--target=riscv64-none-elf", "-nostdlib", "-fuse-ld=lld", "a.c", "-o", "image")
        for lines in ("", "task work budget 1K"):
            self.assertIsNone(self.firmware(lines, status=1)["work"]["total_bytes"])
        work = self.firmware("exception-frame 248")["work"]
        self.assertEqual((work["total_bytes"], work["budget_bytes"]), (work["worst_bytes"] + 248, 512))
        self.assertIn("No Cortex-M vector table", self.notes)

    def test_a_handler_of_several_vectors_may_interrupt_itself(self):
        self.write("a.c", """
            unsigned stack[256];
            void start(void) { for (;;); }
            void shared(void) { volatile char bytes[40]; bytes[stack[0]] = 1; }
            void uart(void) __attribute__((weak, alias("shared")));
            void fault(void) { volatile char bytes[16]; bytes[stack[0]] = 1; }
            __attribute__((section(".vectors"))) void *const table[] = {stack + 256, start, 0, fault, [16 ... 18] = shared};""")
        self.execute(CLANG, *BARE, *M3, "-O2", "-T", BOARD / "board.ld", "-Wl,-e,start", "a.c", "-o", "image")
        tasks = self.firmware()
        shared, fault = (36 + tasks[name]["worst_bytes"] for name in ("shared", "fault"))
        self.assertEqual({name: task["total_bytes"] for name, task in tasks.items()},
                         {"start": 3 * shared + fault, "shared": 3 * shared + fault, "fault": fault})
        self.assertEqual(self.firmware("interrupt uart priority 0")["start"]["total_bytes"], shared + fault)


class ExceptionFrames(FirmwareTest):
    def frame(self, *inputs):
        self.write("board.txt", "task main\ninterrupt handler")
        return self.view("stack", "--assume=board.txt", *inputs)["tasks"][1]["interrupt_bytes"]

    def test_the_code_decides(self):
        self.write("a.c", "volatile float v; void handler(void) { v *= 2.5f; } int main(void) { for (;;); }")
        self.write("a.ll", """
            target triple = "thumbv7em-unknown-none-eabi"
            define void @handler(ptr %p) #0 { %a = load float, ptr %p
              %b = fmul float %a, 2.5
              store float %b, ptr %p
              ret void }
            define void @main() #0 { ret void }
            attributes #0 = { nounwind "target-cpu"="cortex-m4" }""")
        self.assertEqual(self.frame("a.ll"), 108)
        m33 = ["--target=thumbv8m.main-none-eabi", "-mcpu=cortex-m33", "a.c"]
        self.assertEqual([self.frame(*m33, *options) for options in (
            ["-mfloat-abi=soft"], ["-mfloat-abi=soft", "-mcmse"], ["-mfloat-abi=hard", "-mcmse"])], [36, 76, 212])

    @long
    def test_trustzone_pushes_no_more(self):
        self.write("a.ld", "ENTRY(reset) SECTIONS { .text 0x10000000 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }"
                           " .data 0x38000000 : { *(.data*) *(.bss*) } }")
        # A non-secure interrupt has no handler here, so the core faults, with the frame already pushed.
        self.write("a.c", r"""
            #define R(address) (*(volatile unsigned *)(address))
            static unsigned long long stack[256];
            static volatile unsigned before;
            static void semihost(unsigned operation, const volatile void *argument) {
                register unsigned first __asm__("r0") = operation;
                register const volatile void *second __asm__("r1") = argument;
                __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
            }
            void report(unsigned after) {
                static volatile char text[] = "000\n";
                for (unsigned bytes = before - after, at = 3; at--; bytes /= 10) text[at] = '0' + bytes % 10;
                semihost(4, text);
                semihost(0x18, (void *)0x20026);
            }
            __attribute__((naked)) void taken(void) { __asm__("mov r0, sp\n b report"); }
            void reset(void) {
            #ifdef __ARM_FP
                R(0xe000ed88) = 15 << 20, R(0xe000ed8c) = 3 << 10, R(0xe000ef34) |= 1 << 26;
                __asm__ volatile("dsb\n isb\n vmov.f32 s0, #1.0");
            #endif
                R(0xe000e380) = R(0xe000e100) = 1;
                __asm__ volatile("mov %0, sp" : "=r"(before) : : "memory");
                R(0xe000e200) = 1;
                for (;;) __asm__ volatile("dsb\n isb");
            }
            __attribute__((section(".vectors"))) void *const table[] = {stack + 256, reset, [2 ... 16] = taken};""")
        for abi in ("soft", "hard"):
            self.execute(CLANG, *BARE, "-mcpu=cortex-m33", f"-mfloat-abi={abi}", "-O2", "-T", "a.ld", "a.c", "-o", "image")
            pushed = int(self.emulate("mps2-an505").split()[-1])
            self.assertEqual(self.firmware(status=None)["taken"]["exception_bytes"], pushed + 4)


@long
class Libraries(FirmwareTest):
    PROGRAM = """
        #include <stdio.h>
        #include <stdlib.h>
        #include <math.h>
        volatile double level = 1.5;
        volatile unsigned long long large = 123456789012345, small = 77;
        void _init(void) {}
        void _fini(void) {}
        void __libc_init_array(void);
        __attribute__((constructor)) static void prepare(void) { FILL(700); }
        APART static void send(char c) { FILL(260); }
        #ifdef PICOLIBC_STDIO_GLOBALS
        static int put(char c, FILE *stream) { send(c); return c; }
        static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
        FILE *const stdout = &console, *const stderr = &console;
        #else
        int _write(int file, const char *bytes, int count) { send(*bytes); %s; return count; }
        #endif
        static void format(void *p) {
            for (char line[80];;) snprintf(line, sizeof line, "%%f %%g %%llu", sin(level), level * 1e200, large / small);
        }
        static void print(void *p) { for (;;) { fprintf(stderr, "%%d %%f\\n", 1, level); puts("x"); fflush(stdout); } }
        void create_tasks(void) {
            __libc_init_array();
            xTaskCreate(%s, "%s", 2000, 0);
        }"""

    def source(self, task, in_write=""):
        return self.PROGRAM % (in_write, task, task)

    def test_stdio_needs_no_line_of_the_users(self):
        libraries = {"newlib": ["--specs=nosys.specs"], "picolibc": ["--specs=picolibc.specs"],
                     "nano": ["--specs=nosys.specs", "--specs=nano.specs", "-u", "_printf_float"]}
        for name, options in libraries.items():
            for task in ("format", "print"):
                with self.subTest(library=name, task=task):
                    self.build(self.source(task), *M3, *options, "-lm", compiler=GCC)
                    tasks = self.firmware()
                    self.check_cover(tasks, self.measure(), 4000)
                    self.assertGreater(tasks["reset"]["worst_bytes"], 700)
                    self.assertTrue(any(text.startswith(OURS) for text in self.rows[task]["assumptions"]))

    def test_source_is_followed_into_an_archive(self):
        archives = [self.execute(*GCC, *M3, f"-print-file-name={name}").stdout.strip()
                    for name in ("libc.a", "libnosys.a", "libgcc.a")]
        self.write("a.c", 'int printf(const char *, ...); int main(void) { return printf("%d", 1); }')
        main = self.functions("stack", "--target=thumbv7m-none-eabi", "a.c", *archives)["main"]
        self.assertIsNotNone(main["worst_bytes"], main["reasons"])
        self.assertIn(OURS + "newlib's streams have only the functions that newlib gave them", main["assumptions"])

    def test_the_users_own_recursion_and_handlers_stay_gaps(self):
        self.build(self.source("print", 'if (file == 9) printf("%d", count)'), *M3, "--specs=nosys.specs", compiler=GCC)
        self.assertIsNone(self.firmware(status=1)["print"]["total_bytes"])
        self.assertIn("recursion", {reason["kind"] for reason in self.rows["print"]["reasons"]})
        self.build("#include <signal.h>\n" + self.source("print", "signal(SIGABRT, (void *)send)"), *M3,
                   "--specs=nosys.specs", compiler=GCC)
        self.assertIsNone(self.firmware(status=1)["print"]["total_bytes"])
        self.assertEqual({(r["kind"], r["function"]) for r in self.rows["print"]["reasons"]}, {("indirect", "raise")})
