"""Failing disks, kills, damaged profiles, and programs that damage the recording."""

import contextlib
import ctypes
import os
import pathlib
import random
import re
import resource
import signal
import sqlite3
import subprocess
import tempfile
import time

from support import CLANG, LLSCOPE, ROOT, CommandTest

PROGRAMS = ROOT / "tests" / "programs"
SEEDS = int(os.environ.get("LLSCOPE_SEEDS", 1))
# It says that it has started, waits for its input to end, and calls `step` once for each argument.
SOURCE = """
    #include <unistd.h>
    __attribute__((noinline)) void step(void) { static volatile int steps; steps++; }
    int main(int count, char **words) {
        for (char byte = write(1, "started\\n", 8); read(0, &byte, 1) > 0;) {}
        while (--count) step();
    }"""


def obey_permissions():
    """Makes root an ordinary owner of its files in the programs that it starts."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0):
        raise OSError("cannot drop CAP_DAC_OVERRIDE")


class FaultTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.out, self.temporary = self.folder.resolve() / "out", self.folder / "temporary"
        self.out.mkdir()
        self.temporary.mkdir()
        self.profile = self.out / "p.db"
        self.execute(CLANG, "-O2", "-c", "-emit-llvm", self.write("a.c", SOURCE))
        self.env = {"TMPDIR": str(self.temporary)}

    def command(self, steps, *options):
        return [LLSCOPE, "run", "-q", "a.bc", "-o", self.profile, *options, "--", *["step"] * steps]

    def steps_in(self, path):
        return self.functions("calls", path)["step"]["calls"]

    def names(self):
        return sorted(path.name for path in self.out.iterdir())

    def check_temporary_empties(self):
        """After a kill, another process removes the folder in which the program was built."""
        for _ in range(3000):
            if not os.listdir(self.temporary):
                return
            time.sleep(0.01)
        self.fail(f"{os.listdir(self.temporary)} stayed")

    @contextlib.contextmanager
    def started(self, command, env=None, **options):
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              text=True, env={**os.environ, **self.env, **(env or {})}, **options) as process:
            try:
                yield process
            finally:
                process.kill()


class Saving(FaultTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.library = f"{folder.name}/disk.so"
        subprocess.run([CLANG, "-D_GNU_SOURCE", "-shared", "-fPIC", PROGRAMS / "failing_disk.c", "-o", cls.library], check=True)

    def setUp(self):
        super().setUp()
        self.execute(*self.command(1))
        self.previous = self.profile.read_bytes()

    def disk(self, fault, plain=False):
        return {**self.env, "LD_PRELOAD": self.library, "FAULT_FOLDER": str(self.out), "FAULT": fault,
                **({"FAULT_PLAIN": "1"} if plain else {})}

    def faults(self):
        """Starts afresh for each kind of call that saving makes, with and without unnamed files."""
        for call, plain in [("pwrite 0", False), ("pwrite 20", False), ("fsync 0", False), ("link 0", False), ("linkat 1", False),
                            ("rename 0", False), ("write 2", True), ("fsync 0", True), ("rename 0", True)]:
            for path in self.out.iterdir():
                path.unlink()
            self.profile.write_bytes(self.previous)
            yield call, plain

    def check_previous(self):
        self.assertEqual(self.profile.read_bytes(), self.previous)

    def check_rescued(self, messages, cause, steps):
        self.assertRegex(messages, f"p.db: cannot write: {cause}")
        path = pathlib.Path(re.search("saved instead as (.*)", messages)[1])
        self.assertEqual(self.steps_in(path), steps)
        self.assertEqual((path.parent.parent, path.parent.stat().st_mode & 0o777), (self.temporary, 0o700))

    def test_a_disk_that_fills_during_the_run(self):
        for call, plain in self.faults():
            with self.subTest(call=call, plain=plain):
                result = self.execute(*self.command(2), env=self.disk(f"{call} full", plain), status=125)
                self.check_rescued(result.stderr, "No space left", 2)
                self.check_previous()
                self.assertLessEqual(set(self.names()), {"p.db", "p.db.old"})

    def test_nowhere_has_room(self):
        env = {**self.disk("fsync 0 full"), "TMPDIR": str(self.out)}
        self.assertRegex(self.execute(*self.command(2), env=env, status=125).stderr, "The profile is lost: .*No space left")
        self.check_previous()
        self.assertEqual(self.names(), ["p.db"])

    def test_a_kill_while_saving(self):
        for call, plain in self.faults():
            with self.subTest(call=call, plain=plain):
                self.execute(*self.command(2), env=self.disk(f"{call} kill", plain), status=-signal.SIGKILL)
                self.check_previous()
                hidden = [name for name in self.names() if name not in ("p.db", "p.db.old")]
                self.assertEqual(len(hidden), plain or call == "rename 0")
                self.check_temporary_empties()

    def test_a_folder_without_unnamed_files_or_links(self):
        self.execute(*self.command(2), env=self.disk("", plain=True))
        self.assertEqual({name: self.steps_in(self.out / name) for name in self.names()}, {"p.db": 2, "p.db.old": 1})

    def test_another_run_saves_in_the_middle(self):
        for call, plain in self.faults():
            if call.startswith("pwrite"):
                continue
            with self.subTest(call=call, plain=plain), self.started(self.command(2), self.disk(f"{call} stop", plain)) as first:
                first.stdin.close()
                self.assertEqual(os.waitid(os.P_PID, first.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code, os.CLD_STOPPED)
                self.execute(*self.command(3))
                self.assertEqual(self.steps_in(self.profile), 3)
                first.send_signal(signal.SIGCONT)
                self.assertEqual(first.wait(timeout=60), 0)
                self.assertEqual(self.names(), ["p.db", "p.db.old"])
                self.assertEqual(self.steps_in(self.profile), 2)
                self.assertIn(self.steps_in(self.out / "p.db.old"), (1, 3))

    def test_an_unwritable_output_stops_the_run_from_starting(self):
        def refused(cause, **options):
            for command in (self.command(2), [LLSCOPE, "record", "-o", self.profile, "--", "echo", "started"]):
                result = self.execute(*command, status=125, **options)
                self.assertRegex(result.stderr, f"p.db.*: {cause}")
                self.assertEqual(result.stdout, "")
                self.check_previous()

        refused("No space left", env=self.disk("write 0 full"))
        refused("File too large", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.out.chmod(0o555)
        refused("Permission denied", preexec_fn=obey_permissions)
        self.out.chmod(0o755)
        (self.out / "p.db.old").mkdir()
        refused("Is a directory")

    def test_the_folder_becomes_read_only(self):
        with self.started(self.command(2), preexec_fn=obey_permissions) as process:
            process.stdout.readline()
            self.out.chmod(0o555)
            messages = process.communicate(timeout=60)[1]
        self.assertEqual(process.returncode, 125)
        self.check_rescued(messages, "Permission denied", 2)
        self.check_previous()

    def test_a_private_profile_stays_private(self):
        self.profile.chmod(0o600)
        self.execute(*self.command(2), umask=0)
        self.assertEqual(self.profile.stat().st_mode & 0o777, 0o600)


class Leftovers(FaultTest):
    def check_nothing_is_left(self, pipe):
        """Every process that could be left has the pipe's other end."""
        self.assertEqual(subprocess.run(["cat"], stdin=pipe, capture_output=True, timeout=60).stdout, b"")
        self.assertEqual(self.names(), [])
        self.check_temporary_empties()

    def test_what_is_being_recorded_has_no_name(self):
        self.llscope("cc", "--trace=calls,memory", "a.c", "-o", "built")
        for command in (self.command(1, "--trace=calls,memory"), [LLSCOPE, "record", "-o", self.profile, "--", "./built"]):
            with self.subTest(command[1]), self.started(command) as process:
                process.stdout.readline()
                own = pathlib.Path(f"/proc/{process.pid}")
                written = [os.readlink(link) for link in (own / "fd").iterdir()
                           if link.is_file() and link.lstat().st_mode & 0o200]
                shared = re.findall(r"rw-s \S+ \S+ \S+ +(.*)", (own / "maps").read_text())
                self.assertTrue(written and shared)
                self.assertEqual([name for name in written + shared if not name.endswith("(deleted)") or "SYSV" in name], [])
                process.kill()
                # A recorded command outlives llscope, so it is told to end.
                if command[1] == "record":
                    process.stdin.close()
                self.check_nothing_is_left(process.stdout)

    def test_an_ending_while_compiling_takes_the_compiler_along(self):
        # Each compiler waits for ever to read the pipe, which opens only when it has started.
        self.write("rustc", '#!/bin/sh\n[ "$1" = -vV ] && exec echo "LLVM version: 1.0"\nexec cat never\n')
        (self.folder / "rustc").chmod(0o755)
        self.write("slow.c", '#include "never"\n')
        self.write("slow.rs", "")
        for source, ending in (("slow.c", signal.SIGTERM), ("slow.c", signal.SIGKILL), ("slow.rs", signal.SIGTERM)):
            (self.folder / "never").unlink(missing_ok=True)
            os.mkfifo(self.folder / "never")
            reader, writer = os.pipe()
            command = [LLSCOPE, "run", source, "-o", self.profile]
            with self.subTest(source=source, ending=ending), open(reader) as pipe, \
                    self.started(command, {"RUSTC": "./rustc"}, pass_fds=[writer]) as process:
                os.close(writer)
                with open(self.folder / "never", "w"):
                    process.send_signal(ending)
                    self.assertEqual(process.wait(timeout=60), -ending if ending == signal.SIGKILL else 128 + ending)
                    self.check_nothing_is_left(pipe)


class DamagedProfiles(FaultTest):
    def setUp(self):
        super().setUp()
        self.execute(*self.command(5, "--trace=calls,memory"))
        self.sound = self.profile.read_bytes()

    def test_a_cut_at_any_length(self):
        for length in (0, 15, 99, 100, 4096, len(self.sound) // 2, len(self.sound) - 4096, len(self.sound) - 1):
            self.write("cut.db", self.sound[:length])
            self.assertRegex(self.llscope("calls", "cut.db", status=2).stderr, "cut.db: .*(cut short|not an llscope profile)")

    def test_another_programs_database(self):
        with contextlib.closing(sqlite3.connect(self.folder / "other.db")) as db:
            db.execute("CREATE TABLE facts (key, value)")
        before = (self.folder / "other.db").read_bytes()
        self.assertIn("other.db: not an llscope profile", self.llscope("calls", "other.db", status=2).stderr)
        self.assertIn("will not replace it", self.run_quietly("a.bc", "-o", "other.db", status=125).stderr)
        self.assertEqual((self.folder / "other.db").read_bytes(), before)

    def test_a_changed_byte_never_changes_an_answer(self):
        views = {view: self.llscope(view, "--json", self.profile).stdout for view in ("calls", "trace")}
        chance, refusals = random.Random(1), 0
        for page in chance.choices(range(0, len(self.sound), 4096), k=10 * SEEDS):
            damaged = bytearray(self.sound)
            # Rows fill a page from its end.
            damaged[page + 4095 - chance.randrange(48)] ^= 1 << chance.randrange(8)
            self.write("bad.db", bytes(damaged))
            self.assertRegex(self.llscope("merge", "bad.db", self.profile, "-o", "sum.db", status=2).stderr, "bad.db: .*damaged")
            for view, expected in views.items():
                result = self.llscope(view, "--json", "bad.db", status=None)
                if result.returncode:
                    refusals += 1
                    self.assertEqual(result.returncode, 2)
                    self.assertRegex(result.stderr, "bad.db: .*damaged")
                else:
                    self.assertEqual(result.stdout, expected)
        self.assertGreater(refusals, 0)

    def test_a_profile_that_was_edited_with_sqlite_still_opens(self):
        for number, script in enumerate(("", "VACUUM;", "PRAGMA journal_mode = WAL;")):
            name = self.write(f"edited{number}.db", self.sound)
            with contextlib.closing(sqlite3.connect(self.folder / name)) as db:
                db.executescript(script + "UPDATE call_counts SET count = count * 2;")
            self.assertEqual(self.steps_in(name), 10)


class DamagedRecordings(CommandTest):
    OPTIONS = ("-D_GNU_SOURCE", "-I", ROOT / "src", PROGRAMS / "scribbler.c")

    def check(self, *command):
        for part in ("header", "slots", "counters", "events", "everything"):
            for seed in range(6 * SEEDS):
                with self.subTest(part=part, seed=seed):
                    # The summary reads most of the profile.
                    messages = self.llscope(*command, part, seed, status=7).stderr
                    self.assertIn("Wrote llscope.db", messages)
                    # Zeros and small numbers can pass for what was recorded, and the reader may be done with the events.
                    if part in ("header", "everything") or (seed == 0 and part != "events"):
                        self.assertIn("wild pointer", " ".join(messages.split()))

    def test_run(self):
        self.execute(CLANG, "-O1", "-gline-tables-only", "-c", "-emit-llvm", *self.OPTIONS)
        self.check("run", "--trace=calls,memory", "--collect=calls,blocks,memory,samples", "scribbler.bc", "--")

    def test_record(self):
        self.llscope("cc", "-O1", "--collect=calls,blocks,memory", *self.OPTIONS, "-o", "built")
        self.check("record", "--", "./built")
