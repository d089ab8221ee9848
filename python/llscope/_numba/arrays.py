"""Makes arrays objects in the profile: those that Numba allocates, and those that Python passes in."""

import contextlib
import ctypes
import os
import sys
import types
import weakref
from collections.abc import Callable, Iterator
from ctypes import c_void_p
from typing import Any

import llvmlite.binding as llvm
import numpy
from numba.core.runtime import _nrt_python as runtime

from .._library import call
from .._session import Session
from . import sources

OWN_FOLDER = os.path.dirname(__file__) + os.sep
FEW_ARRAYS = 1000
UNPACKER = "NRT_adapt_ndarray_from_python"

# Numba's wrappers call this for each array. It is not a ctypes callback, which would swallow a KeyboardInterrupt. Any
# other exception costs only the array's name, and is printed.
WATCHING_UNPACKER = """
define i32 @unpack(ptr %array, ptr %fields) {{
  %result = call ptr (ptr, ...) inttoptr (i64 {PyObject_CallFunctionObjArgs} to ptr)(
      ptr inttoptr (i64 {watcher} to ptr), ptr %array, ptr null)
  call void inttoptr (i64 {Py_DecRef} to ptr)(ptr %result)
  %raised = icmp eq ptr %result, null
  br i1 %raised, label %look, label %done
look:
  %matches = call i32 inttoptr (i64 {PyErr_ExceptionMatches} to ptr)(ptr inttoptr (i64 {interrupt} to ptr))
  %interrupted = icmp ne i32 %matches, 0
  br i1 %interrupted, label %postpone, label %print
postpone:
  call void inttoptr (i64 {PyErr_Clear} to ptr)()
  call void inttoptr (i64 {PyErr_SetInterrupt} to ptr)()
  br label %done
print:
  call void inttoptr (i64 {PyErr_WriteUnraisable} to ptr)(ptr null)
  br label %done
done:
  %status = tail call i32 inttoptr (i64 {original} to ptr)(ptr %array, ptr %fields)
  ret i32 %status
}}
"""


def _address_in_python(symbol: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, symbol), c_void_p).value or 0


def watch_numbas_allocator() -> None:
    """Numba's runtime has no public way to take an allocator, but it can be told to look up Python's again."""
    symbols = ("PyMem_RawMalloc", "PyMem_RawRealloc", "PyMem_RawFree")
    pythons = [_address_in_python(symbol) for symbol in symbols]
    recording = (c_void_p * len(symbols))(*pythons)
    call("wrap_allocator", recording)

    def bind(addresses: Any) -> None:
        for symbol, address in zip(symbols, addresses):
            call("interpose", symbol.encode(), c_void_p(address))

    # While it keeps statistics, the runtime aborts at a change of allocator.
    keeps_statistics = runtime.memsys_stats_enabled()
    runtime.memsys_disable_stats()
    try:
        bind(recording)
        runtime.memsys_use_cpython_allocator()
    finally:
        bind(pythons)
        if keeps_statistics:
            runtime.memsys_enable_stats()


def _owner_of(array: Any) -> Any:
    """The array that this one is a view of, or itself. None if Numba allocated the memory."""
    owner = array
    while (array := getattr(array, "base", None)) is not None:
        if isinstance(array, runtime._MemInfo):
            return None
        if isinstance(array, numpy.ndarray):
            owner = array
    return owner


def _extent_of(array: Any) -> tuple[int, int]:
    """The address of the lowest byte, and the bytes from there to the highest."""
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides)]
    start = array.__array_interface__["data"][0] + sum(reach for reach in reaches if reach < 0)
    return start, sum(map(abs, reaches)) + array.itemsize


def _name_in(frame: types.FrameType | None, owner: Any, view: Any) -> str:
    variables = {**frame.f_globals, **frame.f_locals} if frame else {}
    variables |= {f"self.{name}": value for name, value in getattr(variables.get("self"), "__dict__", {}).items()}
    for array in (owner, view):
        for name, value in variables.items():
            # A shell keeps its results in names such as _3.
            if value is array and isinstance(name, str) and name.strip("_0123456789"):
                return name
    return f"{owner.dtype.name} array"


class PassedArrays:
    """An array is named by its variable, at the line that first passes it to a recorded function."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._known: dict[int, weakref.ref[Any]] = {}
        self._prune_at = FEW_ARRAYS
        self._watcher = self.watch
        self._original = runtime.c_helpers[UNPACKER.removeprefix("NRT_")]
        python = {symbol: _address_in_python(symbol) for symbol in (
            "PyObject_CallFunctionObjArgs", "Py_DecRef", "PyErr_ExceptionMatches", "PyErr_Clear", "PyErr_SetInterrupt",
            "PyErr_WriteUnraisable")}
        module = llvm.parse_assembly(WATCHING_UNPACKER.format(
            **python, watcher=id(self._watcher), interrupt=id(KeyboardInterrupt), original=self._original))
        self._engine = llvm.create_mcjit_compiler(module, llvm.Target.from_default_triple().create_target_machine())
        self._engine.finalize_object()
        # Recorded code has the addresses of both, and may run while Python shuts down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))

    @contextlib.contextmanager
    def watched_by_new_code(self) -> Iterator[None]:
        llvm.add_symbol(UNPACKER, self._engine.get_function_address("unpack"))
        try:
            yield
        finally:
            llvm.add_symbol(UNPACKER, self._original)

    def call_ufunc(self, original: Callable[..., Any], ufunc: Any, /, *arguments: Any, **options: Any) -> Any:
        """NumPy unpacks the arrays of a ufunc itself."""
        for argument in (*arguments, options.get("out")):
            self.watch(argument)
        return original(ufunc, *arguments, **options)

    def _is_known(self, array: Any) -> bool:
        reference = self._known.get(id(array))
        return reference is not None and reference() is array

    def watch(self, array: Any) -> None:
        if not isinstance(array, numpy.ndarray) or self._is_known(array):
            return
        owner = _owner_of(array)
        if owner is None or self._is_known(owner) or not owner.size or not self._session.has_results:
            return
        frame = sys._getframe().f_back
        while frame and frame.f_code.co_filename.startswith((sources.NUMBA_FOLDER, OWN_FOLDER)):
            frame = frame.f_back
        self._add(owner, _name_in(frame, owner, array), frame)

    def _add(self, owner: Any, name: str, frame: types.FrameType | None) -> None:
        if len(self._known) >= self._prune_at:
            self._known = {key: reference for key, reference in list(self._known.items()) if reference() is not None}
            self._prune_at = FEW_ARRAYS + 2 * len(self._known)
        start, size = _extent_of(owner)
        self._known[id(owner)] = weakref.ref(owner, self._session.remover_of(start))
        if frame:
            code = frame.f_code
            self._session.add_allocation(start, size, name, code.co_name, sources.path_of(code.co_filename), frame.f_lineno or 0)
        else:
            self._session.add_allocation(start, size, name, None, None, 0)
