"""Programs that count their own calls, and crash at known lines, in a JIT."""

import test_backtrace
import test_calls
import test_samples
from support import InAJit


class Calls(InAJit, test_calls.Calls):
    pass


class Backtrace(InAJit, test_backtrace.Backtrace):
    pass


class Samples(InAJit, test_samples.Samples):
    pass
