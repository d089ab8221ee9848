"""The oracles of memory and of traces, in a real build."""

import test_memory
import test_objects
import test_trace
from support import InABuild


class Memory(InABuild, test_memory.Memory):
    test_copies_atomics_and_masks = None  # clang optimises IR files


class Objects(InABuild, test_objects.Objects):
    pass


class CallTrace(InABuild, test_trace.CallTrace):
    test_what_the_profile_cannot_answer = None  # it is about the options of `run`


class MemoryTrace(InABuild, test_trace.MemoryTrace):
    pass
