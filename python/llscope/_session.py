"""A session, for a JIT that shares only bytes with the library."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

from ._library import Error, Sized, call, decode, encode, library
from ._profile import Profile

# LLSCOPE_COLLECT_ and LLSCOPE_TRACE_ flags.
COLLECTORS = {"frames": 1, "passes": 2, "backtraces": 4, "calls": 8, "blocks": 16, "memory": 32, "contexts": 128}
TRACES = {"calls": 1, "memory": 2}


class _SessionOptions(Sized):
    _fields_ = [("collect", c_uint32), ("line_bytes", c_uint32), ("trace", c_uint32), ("sample_lines", c_uint32)]


class _BitcodeOptions(Sized):
    _fields_ = [(name, c_char_p) for name in ("name", "cpu", "features", "level", "relocation", "code_model")]


class _Allocation(Sized):
    _fields_ = [("address", c_void_p), ("bytes", c_uint64), ("name", c_char_p), ("function", c_char_p), ("file", c_char_p),
                ("line", c_uint64)]


class _Code(Sized):
    _fields_ = [("object", c_void_p), ("object_size", c_size_t), ("anchors", POINTER(c_char_p)), ("anchor_count", c_size_t)]


def flags_of(names: str | Iterable[str], known: Mapping[str, int], option: str) -> int:
    """`names` may also be one string with commas, as in the command's options."""
    flags = 0
    for name in filter(None, names.split(",")) if isinstance(names, str) else names:
        if name not in known:
            raise Error(f"cannot {option} {name!r}; the choices are {', '.join(known)}")
        flags |= known[name]
    return flags


class Session:
    """It is never destroyed, because code with its probes may run until the process ends."""

    def __init__(self, collect: int, trace: int, sample_lines: int) -> None:
        self._handle = c_void_p()
        self._pid = os.getpid()
        self.collects_memory = bool(collect & COLLECTORS["memory"] or trace & TRACES["memory"])
        call("session_create", byref(_SessionOptions(collect=collect, trace=trace, sample_lines=sample_lines)),
             byref(self._handle))
        # The function ignores its last argument, which is the reference. It cannot fail for an allocation that was added.
        self._remove_allocation = ctypes.PYFUNCTYPE(c_void_p, c_void_p, c_void_p, ctypes.py_object)(
            ("llscope_session_remove_allocation", library()))

    @property
    def has_results(self) -> bool:
        """A forked child records too, but only its parent can read the results."""
        return os.getpid() == self._pid

    def compile(self, bitcode: bytes, settings: Mapping[str, str | None], load: Callable[[bytes], None],
                address_of: Callable[[str], int]) -> None:
        """Has the JIT load the module's code, with probes. `settings` are those of llscope_bitcode_options."""
        pointer = POINTER(_Code)()
        try:
            call("code_generate", self._handle, bitcode, c_size_t(len(bitcode)), byref(_BitcodeOptions(**settings)),
                 byref(pointer))
            code = pointer.contents
            load(ctypes.string_at(code.object, code.object_size))
            addresses = [address_of(decode(anchor)) for anchor in code.anchors[:code.anchor_count]]
            # The code is never removed, so any key will do.
            call("code_loaded", pointer, (c_uint64 * len(addresses))(*addresses), c_uint64(1))
        finally:
            library().llscope_code_destroy(pointer)

    def add_allocation(self, address: int, size: int, name: str, function: str | None, file: str | None, line: int) -> None:
        call("session_add_allocation", self._handle,
             byref(_Allocation(address=address, bytes=size, name=name, function=function, file=file, line=line)))

    def remover_of(self, address: int) -> Callable[[object], object]:
        """A weak reference's callback that removes the allocation. It runs no Python, so Ctrl-C cannot stop it."""
        return functools.partial(self._remove_allocation, self._handle, address)

    def add_note(self, text: str) -> None:
        call("session_add_note", self._handle, encode(text))

    def print_crashes(self) -> None:
        call("install_crash_handler", self._handle, None)

    def pause(self) -> None:
        call("session_pause", self._handle)

    def resume(self) -> None:
        call("session_resume", self._handle)

    def profile(self) -> Profile:
        handle = c_void_p()
        call("session_profile", self._handle, byref(handle))
        return Profile(handle)
