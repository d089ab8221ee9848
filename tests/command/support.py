"""What the command's tests share. CTest sets the environment variables."""

import fcntl
import json
import os
import pathlib
import pty
import struct
import subprocess
import tempfile
import termios
import textwrap
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("LLSCOPE_BUILD", ROOT / "build"))
LLVM_BIN = pathlib.Path(os.environ.get("LLSCOPE_LLVM_BIN", "/usr/lib/llvm-22/bin"))
LLVM_MAJOR = int(subprocess.check_output([LLVM_BIN / "llvm-config", "--version"]).split(b".")[0])
LLSCOPE = BUILD / "bin" / "llscope"
CLANG = LLVM_BIN / "clang"
PROCESSOR = subprocess.check_output([LLVM_BIN / "llvm-config", "--host-target"], text=True).split("-")[0]
# Under emulation, this is the build for the machine that runs the emulator.
HOST_BUILD = pathlib.Path(os.environ["LLSCOPE_HOST_BUILD"]) if "LLSCOPE_HOST_BUILD" in os.environ else None
# LLVM's name for it, its loader, the bytes that a call pushes, and the option that guards branches and returns.
LLVM_TARGET, LOADER, RETURN_BYTES, HARDENING, OTHER_PROCESSOR = {
    "x86_64": ("X86", "/lib64/ld-linux-x86-64.so.2", 8, "-fcf-protection", "aarch64"),
    "aarch64": ("AArch64", "/lib/ld-linux-aarch64.so.1", 0, "-mbranch-protection=standard", "x86_64")}[PROCESSOR]
# A C expression that forks, by a system call in inline assembly.
INLINE_FORK = {
    "x86_64": '({ long child = 57; __asm__ volatile("syscall" : "+a"(child) : : "rcx", "r11", "memory"); child; })',
    "aarch64": '({ register long child __asm__("x0") = 17; __asm__ volatile("mov x1, #0; mov x8, #220; svc #0" '
               ': "+r"(child) : : "x1", "x8", "memory"); child; })'}[PROCESSOR]
LEVELS = ("-O0", "-O2")
RUNS_ALL = bool(os.environ.get("LLSCOPE_ALL_TESTS"))


def matrix(cases):
    """Every other case, unless all are wanted."""
    return cases if RUNS_ALL else cases[::2]


def long(test):
    """Keeps a test or a class of them for `make test-all`."""
    test.is_long = True
    return test


def only_on(processor):
    """For a test or a class of them that is about one processor. It is no skip, since nothing is lacking."""
    def mark(test):
        test.is_for_another_machine = processor != PROCESSOR
        return test
    return mark


def not_emulated(reason):
    return unittest.skipIf(HOST_BUILD, f"the emulator {reason}")


def conda(name):
    """The prefix of one of the environments in scripts/conda.sh. Only long tests may use it."""
    return pathlib.Path(subprocess.check_output([ROOT / "scripts/conda.sh", name], text=True).strip())


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, name, contents):
        """Writes a file, without the indent and first line break of a triple-quoted string."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, str):
            contents = textwrap.dedent(contents).lstrip("\n").encode()
        path.write_bytes(contents)
        return name

    def line_of(self, name, marker):
        lines = (self.folder / name).read_text().splitlines()
        (number,) = [i for i, line in enumerate(lines, 1) if marker in line]
        return number

    def execute(self, *command, status=0, stdin="", env=None, **options):
        result = subprocess.run(
            [str(part) for part in command], cwd=self.folder, input=stdin, capture_output=True,
            text=True, errors="surrogateescape", timeout=600, env={**os.environ, **(env or {})},
            **options)
        if status is not None:
            self.assertEqual(result.returncode, status, f"{command}\n{result.stderr[-4000:]}")
        return result

    def llscope(self, *arguments, **options):
        return self.execute(LLSCOPE, *arguments, **options)

    def on_terminal(self, *arguments, columns=72, **environment):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
        environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"} | environment
        with subprocess.Popen([LLSCOPE, *arguments], cwd=self.folder, stdin=theirs, stdout=theirs,
                              stderr=theirs, env=environment, start_new_session=True,
                              preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)):
            os.close(theirs)
            output = b""
            try:
                while True:
                    output += os.read(ours, 65536)
            except OSError:
                os.close(ours)
        return output.decode()

    def run_quietly(self, *arguments, **options):
        return self.llscope("run", "-q", *arguments, **options)

    def view(self, name, *arguments, **options):
        return json.loads(self.llscope(name, "--json", *arguments, **options).stdout)

    def functions(self, name, *arguments, **options):
        return {f["name"]: f for f in self.view(name, *arguments, **options)["functions"]}

    def build_host(self, *arguments):
        """Links a program with the library and LLVM."""
        folders = self.execute(LLVM_BIN / "llvm-config", "--includedir", "--libdir", "--libs").stdout.split()
        return self.build_natively(*arguments, "-I", ROOT / "include", "-isystem", folders[0], "-L", folders[1], folders[2],
                                   BUILD / "lib" / "libllscope.so", f"-Wl,-rpath,{BUILD / 'lib'}:{folders[1]}")

    def build_natively(self, *arguments):
        cxx = any(str(argument).endswith(".cpp") for argument in arguments)
        self.execute(LLVM_BIN / ("clang++" if cxx else "clang"), "-O2", *arguments, "-o", "native")
        return self.folder / "native"


class InABuild:
    """Makes the tests of `llscope run` build with `llscope cc` and run under `llscope record`."""

    def llscope(self, *arguments, **options):
        if arguments[0] != "run":
            return super().llscope(*arguments, **options)
        words = [str(word) for word in arguments[1:]] + ["--"]
        given, program_arguments = iter(words[:words.index("--")]), words[words.index("--") + 1:-1]
        building, recording = ["-O2", "--collect=calls,blocks,memory,contexts"], []
        for word in given:
            name = word.split("=")[0]
            if name in ("-o", "--trace-limit", "--line-bytes", "--sample-lines", "--sample-rate", "--cache", "--entry",
                        "--simulate"):
                recording += [word] if "=" in word else [word, next(given)]
            elif name == "--collect" and "samples" in word:
                building.append(word)
                recording.append(word)
            else:
                (recording if word == "-q" else building).append(word)
        cxx = any(word.endswith(".cpp") for word in building)
        sources = [part for word in building for part in (("-xc", word, "-xnone") if word.endswith(".c") else (word,))]
        self.execute(LLSCOPE, "c++" if cxx else "cc", *sources, "-w", "-lm", "-o", "built")
        return self.execute(LLSCOPE, "record", *recording, "--", "./built", *program_arguments, **options)


class InAJit:
    """Makes the tests of `llscope run` use a host that runs the program in an LLJIT."""

    FLAGS = {"collect": {"none": 0, "calls": 8, "blocks": 16, "memory": 32, "samples": 64, "contexts": 128},
             "trace": {"calls": 1, "memory": 2}, "expose": {"gdb": 1, "perf": 2}}

    def jit_command(self, *arguments):
        words = [str(word) for word in arguments] + ["--"]
        given, program_arguments = iter(words[:words.index("--")]), words[words.index("--") + 1:-1]
        settings, rest = {"collect": "calls,blocks,memory,contexts", "output": "llscope.db"}, []
        for word in given:
            long_forms = {"-o": "--output", "-q": "--quiet=1", "--exact-frames": "--exact-frames=1",
                          "--keep-wrappers": "--keep-wrappers=1"}
            name, _, value = long_forms.get(word, word).partition("=")
            if name in ("--allocator", "--entry"):
                rest.append(f"{name[2:]}={value or next(given)}")
            elif name.startswith("--"):
                settings[name[2:]] = value or next(given)
            elif word in ("-include", "-I", "-D"):
                rest.append(word + next(given))
            elif word.startswith("-O"):
                settings["level"] = word[2:]
            elif word.startswith("-l") or word.endswith(".so"):
                rest.append(f"library={self.folder / word}" if word.endswith(".so") else f"library=lib{word[2:]}.so")
            else:
                rest.append(word)
        for name in self.FLAGS.keys() & settings.keys():
            settings[name] = sum(self.FLAGS[name][flag] for flag in settings[name].split(","))
        settings["collect"] |= 7  # frames, passes and backtraces
        if "trace-limit" in settings:
            settings["trace-limit"] = int(settings["trace-limit"].replace("K", "000").replace("M", "000000"))
        return [BUILD / "tests" / "jit_run", *(f"{name}={value}" for name, value in settings.items()), *rest,
                "--", *program_arguments]

    def llscope(self, *arguments, **options):
        if arguments[0] != "run":
            return super().llscope(*arguments, **options)
        return self.execute(*self.jit_command(*arguments[1:]), **options)
