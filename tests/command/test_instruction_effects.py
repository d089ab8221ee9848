"""The effects of random instructions, against what qemu does when it runs them.

Every register that changes must be named, every byte that is written must be covered, and every value that the
effects claim must be right.
"""

import json
import operator
import random
import re
import signal
import struct
import subprocess

from needs import needs
from support import BUILD, CLANG, LLVM_BIN, ROOT, RUNS_ALL, CommandTest

CODE, DATA, DATA_BYTES = 0x40000800, 0x50000000, 8192
PATTERN = bytes((i * 37 + i // 256 * 11) % 256 for i in range(DATA_BYTES))
TRIAL = struct.Struct("<37Q")
NO_REGISTER, VECTOR_BYTES = 255, 32


def enumerators(name):
    text = re.sub(r"//.*", "", (ROOT / "src/machine/effects.h").read_text())
    return re.findall(r"[A-Z_]{2,}", re.findall(rf"enum {name} {{(.*?)}}", text, re.S)[0])


KINDS = [name.removeprefix("EFFECT_") for name in enumerators("effect_kind")]
CONDITIONS = [None, *enumerators("condition")]
OPERATIONS = {"ADD": operator.add, "SUBTRACT": operator.sub, "AND": operator.and_, "OR": operator.or_,
              "MOVE": lambda a, b: a, "ADD_VECTORS": lambda a, b: a + b * VECTOR_BYTES // 8}


def extended(value, size, is_signed):
    value &= (1 << 8 * size) - 1
    return value - (value >> 8 * size - 1 << 8 * size) if is_signed else value


def flags_of(a, b, size):
    """N, Z, C and V after a - b."""
    difference = extended(a - b, size, True)
    return (8 * (difference < 0) + 4 * (difference == 0) + 2 * (extended(a, size, False) >= extended(b, size, False))
            + (difference != extended(a, size, True) - extended(b, size, True)))


def holds(condition, flags):
    n, z, c, v = (bool(flags & bit) for bit in (8, 4, 2, 1))
    return {"IF_EQUAL": z, "IF_ABOVE_OR_EQUAL": c, "IF_ABOVE": c and not z, "IF_GREATER_OR_EQUAL": n == v,
            "IF_GREATER": n == v and not z, "IF_NEGATIVE": n, "IF_OVERFLOW": v}[CONDITIONS[condition & ~1]] != condition & 1


class Model:
    """Applies effects to a set of values for each register. None is anything."""

    def __init__(self, word, registers, flags):
        self.word, self.flags, self.known_flags = word, flags, 15
        self.registers = {number: {value} for number, value in enumerate(registers)}
        self.stores, self.targets = [], None

    def value(self, operand):
        number, register, shift, size, is_signed = operand
        values = {0} if register == NO_REGISTER else self.registers[register]
        if values is None:
            return None
        (value,) = values
        return extended((extended(value, size or self.word, is_signed) << shift) + number, self.word, False)

    def address(self, a, b):
        return extended(a + b, min(self.word, 7), False)  # AArch64 ignores the top byte

    def results(self, kind, size, is_signed, a, b):
        if kind in ("FORGET", "GET_RETURN_ADDRESS") or a is None or b is None:
            return None
        if kind == "EITHER":
            return {a, b}
        if kind == "SHIFT_RIGHT":
            return {extended(a, size or self.word, is_signed) >> b}
        if kind == "LOAD":
            offset = self.address(a, b) - DATA
            return {int.from_bytes(PATTERN[offset:offset + size], "little")} if 0 <= offset < DATA_BYTES else None
        return {OPERATIONS[kind](a, extended(b, self.word, True))}

    def apply(self, effect, after):
        kind, register, size, is_signed = KINDS[effect[0]], *effect[1:4]
        a, b = self.value(effect[4]), self.value(effect[5])
        if kind == "STORE":
            start = 0 if a is None or b is None else self.address(a, b)
            self.stores.append((start, start + size if start and size else 1 << 64))
        elif kind in ("COMPARE", "TEST_ZERO", "FORGET_FLAGS"):
            self.known_flags = 0 if a is None or b is None else {"COMPARE": 15, "TEST_ZERO": 4}.get(kind, 0)
            self.flags = self.known_flags and flags_of(a, b if kind == "COMPARE" else 0, size or self.word)
        elif kind in ("JUMP", "CALL"):
            self.targets = [] if a is None else [a, a & ~1]
            if kind == "CALL":
                self.registers[register] = {after}
        elif register != NO_REGISTER:
            values = self.results(kind, size, is_signed, a, b)
            self.registers[register] = values and {
                extended(extended(value, size or self.word, is_signed), self.word, False) for value in values}

    def run(self, size, condition, unconditional, effects):
        flags = self.flags
        for index, effect in enumerate(effects):
            if condition and index == unconditional:
                taken = holds(condition, self.flags)
                self.flags = flags
                if not taken:
                    break
            self.apply(effect, CODE + size)


class InstructionEffects(CommandTest):
    # Calls of the system would do harm, and the others would wait, or change the mode that the rest run in.
    # The later steps of a copy or a fill mean something only after its first.
    NOT_RUN = re.compile("SVC|HLT|ECALL|WF|WRS|MSRpstatesvcr|CPYF?[ME]|(MOPS)?SETG?[ME]")
    # qemu 10 aborts if the address of one of these is not aligned.
    RISCV_ATOMIC = re.compile("LR_|SC_|AMO")
    # Addresses are followed without their signatures and tags.
    SIGNED_OR_TAGGED = re.compile("PAC|AUT|XPAC|LDRA[AB]|BL?RA[AB]|RETA|IRG|ADDG|SUBG|LDG$")

    @staticmethod
    def draw_register(generator, word):
        kind = generator.random()
        if kind < 0.6:
            return DATA + DATA_BYTES // 2 + 16 * generator.randrange(-8, 8)
        edge = generator.choice([0, 0, 0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63])
        return extended(edge + generator.randrange(-3, 4) if kind < 0.9 else generator.getrandbits(64) | 1 << 31, word, False)

    def run_trials(self, emulator, trials):
        self.write("trials", b"".join(TRIAL.pack(case[1], 0, flags, 0, 0, *registers) for case, registers, flags in trials))
        with open(self.folder / "trials", "rb") as given:
            output = subprocess.run([*emulator, self.folder / "runner"], stdin=given, capture_output=True, check=True,
                                    timeout=600).stdout
        self.assertEqual(len(output), TRIAL.size * len(trials))
        return TRIAL.iter_unpack(output)

    def faults_of(self, word, trial, outcome):
        (name, _, *instruction), registers, flags = trial
        _, pc, new_flags, first, last, *new_registers = outcome
        model = Model(word, registers, flags)
        model.run(*instruction)
        if self.SIGNED_OR_TAGGED.match(name):
            model.registers.update((i, None) for i, value in enumerate(new_registers) if value >> 48 != registers[i] >> 48)
            model.targets = model.targets and []
        for number, value in enumerate(new_registers):
            if model.registers[number] is not None and value not in model.registers[number]:
                yield f"register {number} is {value:#x}"
        if (new_flags ^ model.flags) & model.known_flags:
            yield f"the flags are {new_flags}"
        if first and not all(any(start <= at < end for start, end in model.stores) for at in (first, last)):
            yield f"it writes {first:#x} to {last:#x}"
        if model.targets != [] and pc not in (model.targets or [CODE + instruction[0]]):
            yield f"it goes to {pc:#x}"

    def check(self, options, word, emulator, least_opcodes):
        link = ["-nostdlib", "-static", f"--ld-path={LLVM_BIN / 'ld.lld'}", "-ffreestanding", "-O2", *options]
        self.execute(CLANG, *link, ROOT / "tests/programs/one_instruction.c", "-o", "runner")
        self.execute(CLANG, *link, self.write("a.c", "void _start(void) { for (;;); }"), f"-Wl,-Ttext={CODE:#x}", "-o", "a")
        tries, most = (4_000_000, 24) if RUNS_ALL else (200_000, 2)
        generator, trials = random.Random(1), []
        for case in map(json.loads, self.execute(BUILD / "tests" / "effects", "a", tries, most).stdout.splitlines()):
            kinds = {KINDS[effect[0]] for effect in case[5]}
            if self.NOT_RUN.match(case[0]) or kinds & {"GAP", "STOP"} or CONDITIONS[case[3]] == "IF_UNKNOWN":
                continue
            if any(abs(effect[4][0] - CODE) < 4 for effect in case[5]):  # a branch into itself
                continue
            for _ in range(1 if kinds <= {"FORGET", "FORGET_FLAGS"} else 4):
                registers = [self.draw_register(generator, word) for _ in range(32)]
                is_riscv = "riscv" in emulator[0]
                if is_riscv and self.RISCV_ATOMIC.match(case[0]):
                    registers = [value & ~7 for value in registers]
                trials.append((case, registers[:31] + [0] if is_riscv else registers, 0 if is_riscv else generator.randrange(16)))
        faults, ran = {}, set()
        for trial, outcome in zip(trials, self.run_trials(emulator, trials)):
            if outcome[1] != CODE and outcome[0] in (signal.SIGILL, signal.SIGSEGV, signal.SIGBUS):
                ran.add(trial[0][0])
                for fault in self.faults_of(word, trial, outcome):
                    faults[trial[0][0]] = f"{trial[0][1]:#x}: {fault}"
        self.assertEqual(faults, {})
        self.assertGreater(len(ran), least_opcodes)

    @needs("qemu-aarch64")
    def test_aarch64(self):
        processor = f"max,pauth-impdef=on,sve-default-vector-length={VECTOR_BYTES}"
        self.check(["--target=aarch64-linux-gnu"], 8, ["qemu-aarch64", "-cpu", processor], 2500)

    @needs("qemu-riscv32")
    def test_riscv32(self):
        self.check(["--target=riscv32-unknown-elf", "-march=rv32gc"], 4, ["qemu-riscv32"], 140)

    @needs("qemu-riscv64")
    def test_riscv64(self):
        self.check(["--target=riscv64-unknown-elf", "-march=rv64gc"], 8, ["qemu-riscv64"], 180)
