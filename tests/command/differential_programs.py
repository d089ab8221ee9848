"""Random C++ programs that use signals, timers, forks, threads, fibers and exceptions, and log what they do.

A program is a tree of functions, f0 to fN. Each logs its entry and its normal exit, with the functions that it is
called in. Whatever starts a thread or a process waits for it, so each task's log is the same in every run.
tests/programs/differential.h has the parts.
"""

import random
from dataclasses import dataclass, replace

from support import PROCESSOR

MOST_DEPTH = 6
RAW_FORKS = {"_Fork": "_Fork()", "SYS_fork": "syscall(SYS_fork)", "SYS_clone": "syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)"}
if PROCESSOR != "x86_64":
    del RAW_FORKS["SYS_fork"]
# With the status that a shell gives for each.
ENDINGS = [("return 3;", 3), ("exit(0);", 0), ("_exit(5);", 5), ("raise(SIGTERM);", 143), ("quick_exit(6);", 6)]


@dataclass(frozen=True)
class Place:
    """What the code in one function may do."""
    depth: int = 0
    throws: bool = False  # a catch lies further out on this stack
    jumps: bool = False
    yields: bool = False
    splits: bool = False  # a caller ends the children that return to it
    raw: bool = False  # only what is safe in the child of a fork that the C library has not prepared for
    concurrent: bool = False  # nothing that concerns the whole process
    on_alternate_stack: bool = False

    def closed(self, **changes):
        """For a callee that can only return."""
        return replace(self, **{"throws": False, "jumps": False, "yields": False, "splits": False, **changes})

    def apart(self, **changes):
        """For the start of a thread or a program."""
        return Place(self.depth, **changes)


def features(place, callee):
    """Each feature, whether it is possible here, and what makes its statement."""
    def helper(name, inner):
        return lambda: f"{name}({callee(inner)}, &me);"

    def child(call, raw):
        return lambda: f"if (split({call})) {callee(place.closed(raw=raw))}(&me), _exit(2);"

    def ends_children(raw):
        return lambda: (f"{{ pid_t before = getpid(); {callee(place.closed(splits=True, raw=raw))}(&me); "
                        "if (getpid() != before) _exit(1); }")

    alone = not place.concurrent
    free = alone and not place.raw
    yield "call", True, lambda: f"for (volatile int i = 0; i < 2; i = i + 1) {callee(place)}(&me);"
    yield "cleanup", True, lambda: f"{{ Cleanup last = {{{callee(place.closed())}, &me}}; {callee(place)}(&me); }}"
    yield "idle cleanup", True, lambda: f"{{ Cleanup last = {{{callee(place.closed())}, &me}}; if (never) throw_one(); }}"
    yield "catch", not place.raw, lambda: f"try {{ {callee(replace(place, throws=True))}(&me); }} catch (int) {{}}"
    yield "setjmp", True, lambda: ("{ sigjmp_buf out; Frame here = inside(&me); here.out = &out; "
                                   f"if (!sigsetjmp(out, 1)) {callee(replace(place, jumps=True))}(&here); }}")
    yield "fiber", True, lambda: (f"in_fiber({callee(replace(place, throws=False, yields=True, splits=False))}, "
                                  f"{callee(replace(place, depth=MOST_DEPTH))}, &me);")
    yield "signal", True, helper("in_handler", replace(place, throws=False))
    yield "alternate stack", not place.on_alternate_stack, helper(
        "on_alternate_stack", place.closed(on_alternate_stack=True, splits=place.splits))
    yield "timer signal", True, helper("by_timer_signal", place.closed())
    yield "ticks", True, helper("under_ticks", place.closed())
    yield "signal state", True, lambda: "note_signal_state();"
    for name in ("in_thread", "in_thread_on_own_stack", "in_c11_thread", "in_timer_thread"):
        yield name, free, helper(name, place.apart())
    yield "several threads", free, helper("in_several_threads", place.apart(concurrent=True))
    yield "fork", free, child("fork()", False)
    for name, call in RAW_FORKS.items():
        yield name, alone, child(call, True)
    yield "clone", alone, helper("in_clone", place.closed(raw=True))
    yield "vfork", alone, helper("in_vfork", place.closed(depth=MOST_DEPTH))
    yield "posix_spawn", free, lambda: f"in_new_program({callee(place.apart())[1:]});"
    yield "returning children", free, ends_children(False)
    yield "returning raw children", alone, ends_children(True)
    yield "closed descriptors", alone, lambda: "note_free_descriptors(); close(0); close_range(3, ~0U, 0);"


FEATURES = {name for name, _, _ in features(Place(), None)} | {"throw", "longjmp", "yield", "fork that returns"}


class Program:
    def __init__(self, seed, size):
        self.random = random.Random(seed)
        self.bodies = []
        self.used = set()
        self.size = size
        self.function(Place())
        ending, self.status = ENDINGS[seed % len(ENDINGS)]
        names = [f"f{i}" for i in range(len(self.bodies))]
        self.source = "\n".join([
            '#include "differential.h"',
            "volatile bool never;",
            "FUNCTION throw_one() { throw 1; }",
            *(f"FUNCTION {name}(const Frame *caller);" for name in names),
            *(f"FUNCTION f{i}(const Frame *caller) {{\n    const Frame me = inside(caller, {i});\n    log_frames(CALL, &me);\n"
              + "".join(f"    {statement}\n" for statement in body) + "    log_frames(RETURN, &me);\n}"
              for i, body in enumerate(self.bodies)),
            f"Function *const functions[] = {{{', '.join(names)}}};",
            "int main(int count, char **words) {",
            "    open_log(count == 1);",
            "    install_handlers();",
            "    if (count > 1) return functions[atoi(words[1])](nullptr), 8;",
            "    f0(nullptr);",
            "    print_log();",
            f"    {ending}",
            "}\n"])

    def maybe(self, body, name, possible, statement):
        if possible and self.random.random() < 0.4:
            self.used.add(name)
            body.append(statement)

    def function(self, place):
        number, body = len(self.bodies), []
        self.bodies.append(body)
        inner = replace(place, depth=place.depth + 1)
        # The first function goes on until the program has its size.
        turns = self.size if not number else self.random.randint(0, 2) if place.depth < MOST_DEPTH else 0
        for turn in range(turns + 1):
            self.maybe(body, "yield", place.yields, "yield(&me);")
            call = self.random.choice(list(RAW_FORKS.values())) if place.raw else "fork()"
            self.maybe(body, "fork that returns", place.splits and not turn, f"split({call});")
            if turn < turns and len(self.bodies) < self.size:
                possible = [(name, make) for name, can, make in features(inner, self.function) if can]
                # The first few only shape the control flow, and matter most inside each other.
                name, make = self.random.choice(possible[:7] if self.random.random() < 0.4 else possible)
                self.used.add(name)
                body.append(make())
        self.maybe(body, "throw", place.throws and not place.raw, "if (!never) throw_one();")
        self.maybe(body, "longjmp", place.jumps, "if (!never) siglongjmp(*me.out, 1);")
        return f"f{number}"
