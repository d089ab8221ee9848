"""How calls nest in a trace where control does not simply return, in programs where that is known by design."""

import collections
import json
import re

from support import LEVELS, CommandTest, InAJit, only_on

PRELUDE = r"""
    #include <setjmp.h>
    #include <signal.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <ucontext.h>
    #include <unistd.h>
    #define F extern "C" __attribute__((noinline, disable_tail_calls))
    volatile int cell;
    ucontext_t home, away, other;
    char stacks[2][1 << 17];
    F void f_mark() { cell = cell + 1; }
    static void prepare(ucontext_t *context, void (*start)(), int stack) {
        getcontext(context);
        context->uc_stack = {stacks[stack], 0, sizeof stacks[stack]};
        context->uc_link = &home;
        makecontext(context, start, 0);
    }
"""


class Nesting(CommandTest):
    def check(self, program, expected, thread=0):
        """A tree has each f_ function, `~` before one that is resumed, and `!` after one whose return was not seen."""
        source = self.write("a.cpp", PRELUDE + program)
        for level in LEVELS:
            self.run_quietly(level, "--trace=calls", source)
            tree = ""
            for line in self.llscope("trace", "--json", f"--thread={thread}", "--filter=^f_|^main$").stdout.splitlines():
                name = re.search(r'"function": ?"(?:f_)?(\w+)"', line)[1]
                tree += (f" {'~' * ('resumed' in line)}{name}(" if '"call"' in line else ")" + "!" * ("filled" in line))
            self.assertEqual(tree.replace("( ", "(").replace("()", "").strip(), expected, level)

    def test_no_step_is_lost_where_a_chunk_ends(self):
        """Each callback reads the clock, and the plain calls between move that to every place in a chunk."""
        self.write("a.cpp", PRELUDE + """
            void (*volatile mark)() = f_mark;
            F int f_compare(const void *, const void *) { for (int i = cell % 7 % 3; i > 0; i--) mark(); f_mark(); return 0; }
            int main() { for (int i = 0, pair[2]; i < 20000; i++) qsort(pair, 2, sizeof *pair, f_compare); }""")
        self.run_quietly("-O2", "--trace=calls", "a.cpp")
        marks = 0
        for _ in range(20000):
            marks += marks % 7 % 3 + 1
        events = collections.Counter((event["event"], event["function"], event["depth"], "filled" in event)
                                     for event in map(json.loads, self.llscope("trace", "--json").stdout.splitlines()))
        self.assertEqual(dict(events), {
            (kind, name, depth, False): count for kind in ("call", "return")
            for depth, (name, count) in enumerate([("main", 1), ("qsort", 20000), ("f_compare", 20000), ("f_mark", marks)])})

    def test_a_cleanup_that_is_reached_without_a_call(self):
        self.check("""
            struct Guard { ~Guard() { f_mark(); } };
            F void f_log() { if (cell > 99) throw 1; }
            F void f_work(int verbose) { Guard guard; if (verbose == 1) f_log(); else if (verbose == 2) f_log(), f_log(); }
            int main(int count, char **) { for (int i = 0; i < 4; i++) f_work(i * count); }""",
                   "main(work(mark) work(log mark) work(log log mark) work(mark))")

    @only_on("x86_64")
    def test_a_builtin_jump(self):
        self.check("""
            void *buffer[5];
            F void f_leap() { __builtin_longjmp(buffer, 1); }
            F void f_hold() { if (!__builtin_setjmp(buffer)) f_leap(); f_mark(); }
            int main() { f_hold(); }""", "main(hold(leap! mark))")

    def test_exceptions_and_jumps_in_a_resumed_fiber(self):
        for leave, receive in [("throw 1", "try { f_middle(); } catch (int) {}"),
                               ("longjmp(out, 1)", "if (!setjmp(out)) f_middle();")]:
            self.check("""
                jmp_buf out;
                F void f_yield() { swapcontext(&away, &home); }
                F void f_leave() { %s; }
                F void f_middle() { f_yield(); f_leave(); }
                F void f_fiber() { %s f_mark(); }
                int main() { prepare(&away, f_fiber, 0); swapcontext(&home, &away); swapcontext(&home, &away); f_mark(); }
                """ % (leave, receive), "main(fiber(middle(yield!)!)! ~yield ~middle(leave!)! ~fiber(mark) mark)")

    def test_a_jump_out_of_a_fiber(self):
        self.check("""
            jmp_buf out;
            F void f_fiber() { swapcontext(&away, &home); longjmp(out, 1); }
            F void f_run() { swapcontext(&home, &away); }
            int main() { prepare(&away, f_fiber, 0); f_run(); if (!setjmp(out)) f_run(); f_mark(); }""",
                   "main(run(fiber!) run(~fiber!)! mark)")

    def test_fibers_that_never_return_give_their_stacks_to_others(self):
        self.check("""
            F void f_fiber() {
                if (cell == 3) setcontext(&home);
                f_mark();
                prepare(&away, f_fiber, cell % 2);
                setcontext(&away);
            }
            int main() { prepare(&away, f_fiber, 0); swapcontext(&home, &away); }""",
                   "main(fiber(mark fiber(mark)!)! fiber(mark fiber!)!)")

    def test_a_fiber_that_a_signal_handler_switches_from(self):
        self.check("""
            F void f_preempt(int) { swapcontext(&away, &home); }
            F void f_fiber() {
                // No call, so no return tells where control goes on.
                #ifdef __x86_64__
                long call = 62;
                asm volatile("syscall" : "+a"(call) : "D"(cell), "S"(SIGUSR1) : "rcx", "r11", "memory");
                #else
                asm volatile("mov x0, %0; mov x1, %1; mov x8, #129; svc #0" :: "r"((long)cell), "i"(SIGUSR1)
                             : "x0", "x1", "x8", "memory");
                #endif
                f_mark();
            }
            int main() {
                cell = getpid();
                signal(SIGUSR1, f_preempt);
                prepare(&away, f_fiber, 0);
                swapcontext(&home, &away);
                swapcontext(&home, &away);
            }""", "main(fiber(preempt!)! ~preempt ~fiber(mark))")

    def test_a_handler_on_an_alternate_stack(self):
        self.check("""
            sigjmp_buf out;
            F void f_handle(int) { f_mark(); if (cell == 2) siglongjmp(out, 1); }
            F void f_raise() { raise(SIGUSR1); }
            int main() {
                stack_t stack = {stacks[0], 0, sizeof stacks[0]};
                struct sigaction action = {};
                action.sa_handler = f_handle, action.sa_flags = SA_ONSTACK;
                sigaltstack(&stack, 0), sigaction(SIGUSR1, &action, 0);
                f_raise();
                if (!sigsetjmp(out, 1)) f_raise();
                f_raise();
            }""", "main(raise(handle(mark)) raise(handle(mark)!)! raise(handle(mark)))")

    def test_a_child_leaves_the_calls_that_it_was_forked_in(self):
        for leave, receive, inner in [("throw 1", "try { f_middle(); } catch (int) {}", "~fork(leave!)!"),
                                      ("longjmp(out, 1)", "if (!setjmp(out)) f_middle();", "~fork(leave!)!"),
                                      ("", "f_middle();", "~fork(leave) ~middle")]:
            self.check("""
                jmp_buf out;
                F void f_leave() { cell = 0; %s; }
                F void f_fork() { if (fork()) wait(0); else f_leave(); }
                F void f_middle() { f_fork(); }
                int main() { %s f_mark(); _exit(0); }""" % (leave, receive), inner + " ~main(mark)!", thread=1)


class NestingInAJit(InAJit, Nesting):
    pass
