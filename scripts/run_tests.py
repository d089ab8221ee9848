"""run_tests.py BUILD-FOLDER [CTEST-OPTION...]   runs the tests, and lists those that were skipped

Where CI is set, a skip is a failure unless tests/expected_skips.txt has it.
"""

import fnmatch
import os
import pathlib
import re
import subprocess
import sys

EXPECTED = pathlib.Path(__file__).resolve().parents[1] / "tests" / "expected_skips.txt"


def is_expected(build: pathlib.Path, test: str, reason: str) -> bool:
    rules = [line.split(maxsplit=2) for line in EXPECTED.read_text().splitlines() if line and not line.startswith("#")]
    return any(fnmatch.fnmatch(build.name, builds) and fnmatch.fnmatch(test, tests) and reason == why
               for builds, tests, why in rules)


def main() -> int:
    build = pathlib.Path(sys.argv[1]).resolve()
    status = subprocess.run(["ctest", "--test-dir", str(build), "--output-on-failure", "--no-tests=error",
                             "-j", str(len(os.sched_getaffinity(0))), *sys.argv[2:]]).returncode
    log = (build / "Testing" / "Temporary" / "LastTest.log").read_text(errors="replace")
    unexpected = 0
    for test, reason in sorted(set(re.findall(r"^SKIPPED (\S+): (.*)$", log, re.MULTILINE))):
        expected = is_expected(build, test, reason)
        unexpected += not expected
        print(f"Skipped{'' if expected else ' unexpectedly'}: {test}, because {reason}")
    if unexpected and os.environ.get("CI"):
        print(f"In CI every test must run, unless {EXPECTED} says why it cannot.", file=sys.stderr)
        return 1
    return status


if __name__ == "__main__":
    sys.exit(main())
