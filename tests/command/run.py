"""run.py MODULE   runs one module's tests for CTest

It leaves out those marked `long` unless all are wanted, and those for another processor. It prints
each skip in the form that scripts/run_tests.py lists.
"""

import os
import sys
import unittest

from support import RUNS_ALL


def tests_in(suite):
    for item in suite:
        yield from tests_in(item) if isinstance(item, unittest.TestSuite) else [item]


def has_mark(test, mark):
    return getattr(test, mark, False) or getattr(getattr(test, test.id().rpartition(".")[2], None), mark, False)


def is_wanted(test):
    return not has_mark(test, "is_for_another_machine") and (RUNS_ALL or not has_mark(test, "is_long"))


class Timed(unittest.TextTestResult):
    def startTest(self, test):
        self.began = sum(os.times()[:4])
        super().startTest(test)

    def stopTest(self, test):
        print(f"{sum(os.times()[:4]) - self.began:.1f} s of CPU: {test.id()}")
        super().stopTest(test)


tests = list(tests_in(unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])))
suite = unittest.TestSuite(filter(is_wanted, tests))
result = unittest.TextTestRunner(resultclass=Timed, verbosity=0).run(suite)
for test, reason in result.skipped:
    print(f"SKIPPED {test.id().split()[0]}: {reason}")
sys.exit(not result.wasSuccessful() or not tests)
