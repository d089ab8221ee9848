"""The runtime writes to a built program's code to turn its counting probes on."""

from needs import needs
from support import CommandTest, matrix, only_on

# It says on standard output how often it made each call, and then shows its mappings.
PROGRAM = """
    #include <stdio.h>
    #define KEEP __attribute__((noinline))
    static volatile long odds, evens, turns = 1000;
    KEEP void odd(void) { odds++; }
    KEEP static void even(void) { evens++; }
    static void (*volatile either[])(void) = {odd, even};
    int main(void) {
        for (long i = 0; i < turns; i++) {
            if (i % 7 == 3)
                odd();
            either[i % 3 == 0]();
        }
        printf("%ld %ld\\n", odds, evens);
        FILE *maps = fopen("/proc/self/maps", "r");
        for (int c; (c = getc(maps)) != EOF;)
            putchar(c);
    }
"""

# Runs a program that may make no memory both writable and executable, and with -DNOR_PWRITE may not call pwrite.
STRICT = """
    #include <errno.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <stddef.h>
    #include <sys/mman.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    #define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
    int main(int argc, char **argv) {
        struct sock_filter rules[] = {
            LOAD(nr),
    #ifdef NOR_PWRITE
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pwrite64, 4, 0),
    #endif
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
            LOAD(args[2]),
            BPF_STMT(BPF_ALU | BPF_AND | BPF_K, PROT_WRITE | PROT_EXEC),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROT_WRITE | PROT_EXEC, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
        return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) ||
               execv(argv[1], argv + 1);
    }
"""


class Arming(CommandTest):
    def build(self, source, *options):
        self.llscope("cc", "--collect=calls,blocks", "-O2", self.write("p.c", source), *options, "-o", "p")

    def calls(self, *names):
        functions = self.functions("calls")
        return [functions[name]["calls"] for name in names]

    def check_counts(self, *prefix):
        counts, _, maps = self.llscope("record", "-q", *prefix, "./p").stdout.partition("\n")
        self.assertEqual(self.calls("odd", "even"), [int(count) for count in counts.split()])
        self.assertEqual({line.split()[1] for line in maps.splitlines() if line.endswith("/p") and "x" in line.split()[1]},
                         {"r-xp"})

    @only_on("x86_64")
    def test_options_that_change_how_code_is_assembled_and_linked(self):
        for options in matrix(["-O0 -mrelax-all", "-no-pie -fno-pic", "-mbranches-within-32B-boundaries -mpad-max-prefix-size=5",
                               "-masm=intel", "-fno-integrated-as -gdwarf-4", "-mcmodel=large -fcf-protection",
                               "-ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--icf=all", "-Wl,-z,noseparate-code"]):
            with self.subTest(options):
                self.build(PROGRAM, *options.split())
                self.check_counts()

    def test_where_code_may_not_be_made_writable(self):
        self.build(PROGRAM)
        self.check_counts(self.build_natively(self.write("strict.c", STRICT)))

    @only_on("x86_64")
    def test_where_code_cannot_be_written_at_all(self):
        self.build(PROGRAM)
        result = self.llscope("record", self.build_natively(self.write("strict.c", STRICT), "-DNOR_PWRITE"), "./p")
        self.assertEqual(result.stdout.split()[:2], self.execute("./p").stdout.split()[:2])
        self.assertIn("did not let llscope write to the program's code", " ".join(result.stderr.split()))
        self.assertIn("Only part of the run was counted", self.llscope("calls").stdout)

    @needs("gdb")
    @only_on("x86_64")
    def test_a_breakpoint_that_is_set_before_the_probes_are_armed(self):
        self.build(PROGRAM)
        result = self.llscope("record", "gdb", "-batch", "-ex", "break *odd", "-ex", "ignore 1 1000", "-ex", "run", "./p")
        self.assertIn(self.execute("./p").stdout.splitlines()[0], result.stdout)
        self.assertIn("A breakpoint lay on a probe", " ".join(result.stderr.split()))

    @only_on("x86_64")
    def test_data_that_looks_like_a_probe_is_left_alone(self):
        self.build(r"""
            #include <stdio.h>
            #define PROBE(unit) ".byte 0xeb, 14, 0x0f, 0x1f, 0x05\n.long " unit "\n.byte 0x49, 0xff, 0x83\n.long 8\n"
            long variable[16] = {1};
            __asm__(".text\nlookalikes:\n" PROBE("variable-.-4") PROBE("0") PROBE("0x7ffffff0") PROBE("-0x7ffffff0"));
            extern const unsigned char lookalikes[64] __attribute__((visibility("hidden")));
            int main(void) {
                for (int i = 0; i < 64; i++)
                    printf("%02x", lookalikes[i]);
                printf(" %ld %ld\n", variable[8], variable[9]);
            }
        """)
        self.assertEqual(self.llscope("record", "-q", "./p").stdout, self.execute("./p").stdout)

    def test_a_thread_runs_the_code_while_it_is_armed(self):
        self.build_natively("-shared", "-fPIC", self.write("early.c", """
            #include <pthread.h>
            long all(long);
            volatile long rounds, wrong;
            static void *spin(void *none) {
                for (;; rounds++)
                    wrong += all(0) != 2000;
            }
            __attribute__((constructor)) static void start(void) {
                pthread_create(&(pthread_t){0}, 0, spin, 0);
                while (!rounds) {}
            }
        """))
        self.build("""
            extern volatile long rounds, wrong;
            static volatile long one = 1;
            __attribute__((noinline)) long step(long sum) { return sum + one; }
            long all(long sum) {""" + " sum = step(sum);" * 2000 + """ return sum; }
            int main(void) {
                for (long first = rounds; rounds < first + 50;) {}
                return wrong;
            }
        """, "./native")
        for _ in range(5):
            self.llscope("record", "-q", "./p")
            self.assertGreater(self.calls("step")[0], 48 * 2000)

    def test_a_fault_between_a_blocks_start_and_its_call(self):
        for fault, signal in (("*pointer", 11), ("100 / divisor", 8)):
            self.build(f"""
                static volatile long calls, turns = 10, cell;
                __attribute__((noinline)) void take(long value) {{ calls += value; }}
                __attribute__((noinline)) void pass(long i, volatile long *pointer, long divisor) {{
                    if (i % 2)
                        take({fault});
                    else
                        take(i * 3), cell++;
                }}
                int main(void) {{
                    for (long i = 0; i < turns; i++)
                        pass(i, i == 5 ? 0 : &cell, i - 5);
                }}
            """)
            self.llscope("record", "-q", "./p", status=128 + signal)
            self.assertEqual(self.calls("pass", "take"), [6, 5])
