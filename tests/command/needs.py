"""Marks for the tests that need what a system may lack. Such a test is skipped there, with the reason."""

import os
import pathlib
import shutil
import subprocess
import unittest

from support import BUILD, CLANG, PROCESSOR, long

WITH_PEERS = bool(os.environ.get("LLSCOPE_PEERS"))
HAS_REPORT = "LLSCOPE_HAS_REPORT:INTERNAL=ON" in (BUILD / "CMakeCache.txt").read_text()
DEBIAN_LIBRARIES = pathlib.Path(f"/usr/lib/{PROCESSOR}-linux-gnu")

needs_report = unittest.skipUnless(HAS_REPORT, "this build has no report")


def lack_of(things):
    """Each thing is the name of a program, or a pathlib.Path of a file."""
    for thing in things:
        if not (thing.exists() if isinstance(thing, pathlib.Path) else shutil.which(thing)):
            return f"{thing} is not installed"
    return None


def require(*things):
    if lack := lack_of(things):
        raise unittest.SkipTest(lack)


def needs(*things):
    lack = lack_of(things)
    return unittest.skipIf(lack, lack)


def peer(*things):
    """For what is too large for `make test` to install. The test is long, except with PEERS=1, as in CI."""
    return lambda test: needs(*things)(test if WITH_PEERS else long(test))


def compiles(source):
    return subprocess.run([CLANG, "-fsyntax-only", "-xc", "-"], input=source.encode(), capture_output=True).returncode == 0


def needs_header(name):
    return unittest.skipUnless(compiles(f"#include <{name}>"), f"{name} is not installed")


def require_library(name):
    """The file that clang would link with."""
    path = pathlib.Path(subprocess.check_output([CLANG, f"-print-file-name={name}"], text=True).strip())
    require(path)
    return path
