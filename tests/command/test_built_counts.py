"""Programs that count their own calls, and crash at known lines, in a real build."""

import test_backtrace
import test_calls
import test_samples
from support import InABuild


class Calls(InABuild, test_calls.Calls):
    test_ir_without_debug_info = None  # clang optimises IR files


class Backtrace(InABuild, test_backtrace.Backtrace):
    test_ir_without_debug_info_or_unwind_tables = None


class Samples(InABuild, test_samples.Samples):
    pass
