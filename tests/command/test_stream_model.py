"""The event stream's protocol holds under weak ordering, and needs each of its rules. spin searches tests/models/."""

import re
import shutil

from needs import needs
from support import CLANG, ROOT, RUNS_ALL, CommandTest

SCENARIOS = ["ATOMIC_ACCESS", "SEGMENTS", "STEPS", "SIGNAL", "COUNTER", "HOLE", "LATE_STEP", "SEAL", "REUSE", "HELD_CHUNK",
             "ALLOCATION", "ALLOCATION FIRST=1", "FREE", "FREE FIRST=1"]

# A scenario, what is removed, and the property that then fails.
WITHOUT_A_RULE = [
    ("ATOMIC_ACCESS", "WITHOUT_ATOMIC_RECORDED_FIRST", "in_order"),
    ("SIGNAL", "WITHOUT_EXCLUSIVE_RESERVE", "nothing_is_lost"),
    ("COUNTER", "WITHOUT_EXCLUSIVE_RESERVE", "count_is_right"),
    ("ALLOCATION", "WITHOUT_TICKET_AFTER_LOADS", "in_order"),
    ("SEGMENTS", "WITHOUT_LAST_WORD_RELEASED", "word_is_right"),
    ("HOLE", "WITHOUT_SITE_RELEASED", "word_is_right"),
    ("STEPS", "WITHOUT_STEP_RELEASED", "nothing_is_lost"),
    ("SEAL", "WITHOUT_SEAL_RELEASED", "in_order"),
    ("REUSE", "WITHOUT_CLEAR_RELEASED", "nothing_is_lost"),
    ("ALLOCATION", "WITHOUT_LIMIT_FENCED", "in_order"),
    ("SEGMENTS", "WITHOUT_READER_ACQUIRES", "word_is_right"),
]
WITHOUT_A_PART = [
    ("STEPS", "LONG_STEP_STORE=PLAIN", "word_is_right"),
    ("STEPS", "CLOCK_STORE=PLAIN", "nothing_is_lost"),
    ("SEAL", "OPENED_STORE=PLAIN", "in_order"),
    ("SEAL", "OPENED_LOAD=PLAIN", "in_order"),
    ("REUSE", "CONSUMED_STORE=PLAIN", "nothing_is_lost"),
    ("HELD_CHUNK", "CONSUMED_LOAD=PLAIN", "nothing_is_lost"),
    ("STEPS", "HEADER_LOAD=PLAIN", "nothing_is_lost"),
    ("SEGMENTS", "LAST_WORD_LOAD=PLAIN", "word_is_right"),
    ("HOLE", "SITE_LOAD=PLAIN", "word_is_right"),
    ("LATE_STEP", "HOLE_LOAD=PLAIN", "nothing_is_lost"),
]

# The instructions of the litmus tests. Each stores 1 or adds 1, and each load's value is a digit of the outcome.
INSTRUCTIONS = {
    "str": "store({word}, 1, PLAIN)",
    "stlr": "store({word}, 1, RELEASE)",
    "ldr": "load({word}, PLAIN)",
    "ldapr": "load({word}, ACQUIRE)",
    "ldar": "load({word}, LDAR)",
    "ldr_dependent": "load_dependent({word}, PLAIN, {previous})",
    "ldr_if_set": "if :: loaded -> load({word}, PLAIN) :: else fi",
    "ldaxr_stlxr": "fetch_add({word}, 1, ACQUIRE_RELEASE)",
    "dmb_ishld": "dmb_ishld()",
    "dmb_ish": "dmb_ish()",
}

# Each test's threads, and all the outcomes that cannot happen on Armv8, of those in which each load gives 0 or 1.
LITMUS = {
    "MP": ("str X, str Y | ldr Y, ldr X", ""),
    "MP, only the writer orders": ("str X, stlr Y | ldr Y, ldr X", ""),
    "MP, only the reader orders": ("str X, str Y | ldar Y, ldr X", ""),
    "MP, release and acquire": ("str X, stlr Y | ldapr Y, ldr X", "10"),
    "MP, barriers": ("str X, dmb_ish, str Y | ldr Y, dmb_ishld, ldr X", "10"),
    "MP, a load barrier between stores": ("str X, dmb_ishld, str Y | ldar Y, ldr X", ""),
    "MP, an address dependency": ("str X, stlr Y | ldr Y, ldr_dependent X", "10"),
    "MP, a load after the dependent one": ("str X, stlr Y | ldr Y, ldr_dependent Z, ldr X", "010 011 110 111"),
    "MP, a control dependency": ("str X, stlr Y | ldr Y, ldr_if_set X", "01"),
    "MP, a store overtakes a release": ("stlr X, str Y | ldar Y, ldr X", ""),
    "MP, an acquire overtakes a load": ("str X, stlr Y | ldr Y, ldar X", ""),
    "MP, an unrelated acquire": ("str X, stlr Y | ldr Y, ldar Z, ldr X", "010 011 110 111"),
    "SB": ("str X, ldr Y | str Y, ldr X", ""),
    "SB, one barrier": ("str X, dmb_ish, ldr Y | str Y, ldr X", ""),
    "SB, barriers": ("str X, dmb_ish, ldr Y | str Y, dmb_ish, ldr X", "00"),
    "SB, load barriers": ("str X, dmb_ishld, ldr Y | str Y, dmb_ishld, ldr X", ""),
    "SB, stlr and ldapr": ("stlr X, ldapr Y | stlr Y, ldapr X", ""),
    "SB, stlr and ldar": ("stlr X, ldar Y | stlr Y, ldar X", "00"),
    "SB, exclusives": ("ldaxr_stlxr X, ldr Y | str Y, dmb_ish, ldr X", "100 101 110 111"),
    "SB, forwarding": ("str X, ldapr X, ldr Y | str Y, dmb_ish, ldr X", "000 001 010 011"),
    "CoRR": ("str X | ldr X, ldr X", "10"),
    "two additions": ("ldaxr_stlxr X | ldaxr_stlxr X", "00 11"),
    "WRC": ("str X | ldr X, stlr Y | ldr Y, ldr X", ""),
    "WRC, ordered": ("str X | ldr X, dmb_ishld, str Y | ldr Y, ldr_dependent X", "110"),
    "IRIW": ("str X | str Y | ldr X, ldr Y | ldr Y, ldr X", ""),
    "IRIW, ordered": ("str X | str Y | ldapr X, ldr Y | ldr Y, ldr_dependent X", "1010"),
}
LOAD_BUFFERING = "ldr X, str Y | ldr Y, str X"


def litmus_model(programs):
    """A model that runs any one of the programs, and prints its number and its outcome."""
    processes, cases = [], []
    for number, program in enumerate(programs):
        threads, loads = program.split("|"), 0
        for cpu, thread in enumerate(threads):
            statements, previous = [], None
            for instruction in thread.split(","):
                name, _, word = instruction.strip().partition(" ")
                statements.append(INSTRUCTIONS[name].format(word=word, previous=previous))
                if name.startswith("ld"):
                    statements.append(f"results[{loads}] = loaded")
                    loads, previous = loads + 1, word
            processes.append(f"proctype thread_{number}_{cpu}() {{ byte cpu = {cpu}, loaded;\n"
                             f"atomic {{ {'; '.join(statements)}; OWN.finished = true; running-- }} }}")
        starts = "; ".join(f"run thread_{number}_{cpu}()" for cpu in range(len(threads)))
        results = ", ".join(f"results[{load}]" for load in range(loads))
        cases.append(f':: atomic {{ running = {len(threads)}; {starts} }}; !running; '
                     f'printf("outcome {number} {"%d" * loads}\\n", {results})')
    definitions = {"X": 0, "Y": 1, "Z": 2, "WORDS": 3, "PROCESSORS": 4, "MAY_LOAD(cpu, word)": "true", "USES_LDAR": ""}
    return "\n".join([*(f"#define {name} {value}" for name, value in definitions.items()), '#include "weak_memory.pml"',
                      "byte results[4], running;", *processes, "init { if", *cases, "fi }", ""])


class ModelTest(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/models", self.folder, dirs_exist_ok=True)

    def search(self, definitions, model="event_stream.pml"):
        # Without -o2, spin leaves a variable that is only printed out of the state, and so misses outcomes.
        self.execute("spin", "-o2", *(f"-D{name}" for name in definitions.split()), "-a", model)
        # Optimizing takes longer than it saves. Each step uses shared state, so partial order reduction gains nothing.
        self.execute(CLANG, "-O0", "-w", "-DSAFETY", "-DNOREDUCE", "-DPRINTF", "-DMEMLIM=2000", "pan.c", "-o", "pan")
        return self.execute("./pan", "-n", "-m10000", "-w20").stdout

    def assert_passes(self, report):
        self.assertRegex(report, r"Full statespace search")
        self.assertRegex(report, r"assertion violations\s+\+")
        self.assertRegex(report, r"invalid end states\s+\+")
        self.assertRegex(report, r"errors: 0\n")
        self.assertNotRegex(report, r"Search not completed|too small|out of memory|MEMLIM")


@needs("spin", "gcc")
class Memory(ModelTest):
    def outcomes(self, programs):
        report = self.search("", self.write("litmus.pml", litmus_model(programs)))
        self.assert_passes(report)
        return [set(re.findall(rf"outcome {number} (\d+)", report)) for number in range(len(programs))]

    def test_litmus_tests_have_the_outcomes_of_armv8(self):
        for (name, (program, forbidden)), seen in zip(LITMUS.items(), self.outcomes([test[0] for test in LITMUS.values()])):
            with self.subTest(name):
                loads = len(re.findall(r"\bld", program))
                self.assertEqual(seen, {f"{bits:0{loads}b}" for bits in range(2**loads)} - set(forbidden.split()))

    def test_no_store_overtakes_a_load(self):
        """Armv8 also allows 11. The model's comment owns up to that."""
        self.assertEqual(self.outcomes([LOAD_BUFFERING]), [{"00", "01", "10"}])


@needs("spin", "gcc")
class Protocol(ModelTest):
    def check_failures(self, cases):
        for scenario, change, failing in cases:
            with self.subTest(scenario=scenario, change=change):
                self.assertIn(f"assertion violated {failing} ", self.search(f"{scenario} {change}"))

    def test_it_holds(self):
        for scenario in SCENARIOS:
            with self.subTest(scenario):
                self.assert_passes(self.search(f"{scenario} ROUNDS={2 if RUNS_ALL else 1}"))

    def test_it_needs_each_rule(self):
        switches = re.findall(r"WITHOUT_[A-Z_]+", "".join(path.read_text() for path in self.folder.glob("*.pml")))
        self.assertEqual(set(switches), {switch for _, switch, _ in WITHOUT_A_RULE})
        self.check_failures(WITHOUT_A_RULE)

    def test_it_needs_each_part_of_a_rule(self):
        self.check_failures(WITHOUT_A_PART)

    def test_an_ldar_of_opened_would_do_for_the_fence(self):
        """It cannot overtake the stlxr of the ticket. The fence keeps the protocol from depending on which load is chosen."""
        self.assert_passes(self.search("ALLOCATION WITHOUT_LIMIT_FENCED USES_LDAR OPENED_LOAD=LDAR"))

    def test_its_limits_do_not_come_from_weak_ordering(self):
        self.check_failures([(scenario, "ALL_ORDERED", "in_order")
                             for scenario in ("LATE_ACCESS", "EARLY_ACCESS", "HIDDEN_ALLOCATION")])
