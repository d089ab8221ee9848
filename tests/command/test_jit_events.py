"""The oracles of memory and of traces, in a JIT."""

import test_memory
import test_objects
import test_trace
from support import InAJit


class Memory(InAJit, test_memory.Memory):
    pass


class Objects(InAJit, test_objects.Objects):
    pass


class CallTrace(InAJit, test_trace.CallTrace):
    test_what_the_profile_cannot_answer = None  # it is about the options of `run`


class MemoryTrace(InAJit, test_trace.MemoryTrace):
    pass
