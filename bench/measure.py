"""Runs one command and measures it from the moment that its program says it has started."""

import dataclasses
import os
import pathlib
import re
import select
import subprocess
import sys
import tempfile
import time
from typing import Optional, Sequence, Union

Command = Sequence[Union[str, pathlib.Path]]
POLL_SECONDS = 0.02


@dataclasses.dataclass(frozen=True)
class Measurement:
    wall: float
    cpu: float
    peak_bytes: int  # the sum of each process's resident peak
    growth_bytes: int  # of the first process, which under llscope is the analysis
    output: bytes
    program_cpu: float  # of the program alone, by its own account


def read_proc(pid: int, name: str) -> str:
    """Empty for a process that has ended."""
    try:
        return pathlib.Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def family(pid: int) -> list[int]:
    return [pid, *(member for child in read_proc(pid, f"task/{pid}/children").split() for member in family(int(child)))]


def cpu_seconds(pid: int) -> float:
    """Its own, and that of the children that it has waited for."""
    return sum(map(int, read_proc(pid, "stat").rpartition(")")[2].split()[11:15])) / os.sysconf("SC_CLK_TCK")


def resident_peak(pid: int) -> int:
    found = re.search(r"^VmHWM:\s*(\d+) kB", read_proc(pid, "status"), re.M)
    return 1024 * int(found[1]) if found else 0


def forget_peak(pid: int) -> None:
    try:
        pathlib.Path(f"/proc/{pid}/clear_refs").write_text("5")
    except OSError:
        pass


def measure(command: Command, folder: pathlib.Path) -> Measurement:
    """A program without started.c is measured whole."""
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.PIPE)
        assert process.stderr
        errors = b""
        started: Optional[re.Match[bytes]] = None
        cpu_before, resident_before = 0.0, 0
        peaks: dict[int, int] = {}
        while True:
            if select.select([process.stderr], [], [], POLL_SECONDS)[0]:
                more = os.read(process.stderr.fileno(), 1 << 16)
                if not more:
                    break
                errors += more
            if not started and (started := re.search(rb"started at ([\d.]+)\n", errors)):
                start = float(started[1])
                for pid in family(process.pid):
                    cpu_before += cpu_seconds(pid)
                    forget_peak(pid)
                resident_before = resident_peak(process.pid)
                peaks.clear()
            for pid in family(process.pid):
                peaks[pid] = max(peaks.get(pid, 0), resident_peak(pid))
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        process.stderr.close()
        if process.returncode:
            sys.exit(f"{command[0]} failed with status {process.returncode}:\n{errors[-2000:].decode(errors='replace')}")
        output.seek(0)
        used = re.search(rb"used ([\d.]+)\n", errors)
        # A short process may end between two looks.
        peak = sum(peaks.values()) if started else max(sum(peaks.values()), 1024 * usage.ru_maxrss)
        return Measurement(wall, usage.ru_utime + usage.ru_stime - cpu_before, peak,
                           peaks.get(process.pid, 0) - resident_before, output.read(), float(used[1]) if used else 0)
