"""run.py MODULE   runs one module's tests for CTest

It leaves out those marked `long` unless all are wanted, and prints each skip in the form that
scripts/run_tests.py lists.
"""

import os
import sys
import unittest

from support import RUNS_ALL


def tests_in(suite):
    for item in suite:
        yield from tests_in(item) if isinstance(item, unittest.TestSuite) else [item]


def is_long(test):
    return getattr(test, "is_long", False) or getattr(getattr(test, test.id().rpartition(".")[2], None), "is_long", False)


class Timed(unittest.TextTestResult):
    def startTest(self, test):
        self.began = sum(os.times()[:4])
        super().startTest(test)

    def stopTest(self, test):
        print(f"{sum(os.times()[:4]) - self.began:.1f} s of CPU: {test.id()}")
        super().stopTest(test)


tests = list(tests_in(unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])))
suite = unittest.TestSuite(test for test in tests if RUNS_ALL or not is_long(test))
result = unittest.TextTestRunner(resultclass=Timed, verbosity=0).run(suite)
for test, reason in result.skipped:
    print(f"SKIPPED {test.id().split()[0]}: {reason}")
sys.exit(not result.wasSuccessful() or not tests)
