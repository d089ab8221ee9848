"""Functions that Numba compiled while nothing was recording."""

import gc
from collections.abc import Callable
from typing import Any

from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc.ufuncbuilder import UFuncDispatcher


def _libraries_of(compiled: Any) -> list[Any]:
    if isinstance(compiled, CFunc):
        return [compiled._library] if compiled.address else []
    return [result.library for result in compiled.overloads.values()]


def _function_of(compiled: Any) -> Any:
    return compiled._pyfunc if isinstance(compiled, CFunc) else compiled.py_func


def find(is_recorded: Callable[[Any], bool]) -> list[Any]:
    """Numba keeps no list of them. isinstance would wake the lazy proxies among the objects."""
    return [compiled for compiled in gc.get_objects()
            if issubclass(type(compiled), (Dispatcher, UFuncDispatcher, CFunc))
            and not all(map(is_recorded, _libraries_of(compiled)))]


def names_of_users(functions: list[Any]) -> list[str]:
    """Numba's own helpers are left out, since recorded callers have recorded copies of them."""
    return sorted({function.__qualname__ for function in map(_function_of, functions)
                   if (function.__module__ or "numba").partition(".")[0] != "numba"})


def recompile(functions: list[Any]) -> None:
    """Unlike Dispatcher.recompile, this leaves the cache alone, and waits for the next call where it can."""
    dispatchers = {compiled: list(compiled.overloads.values()) for compiled in functions if isinstance(compiled, Dispatcher)}
    with global_compiler_lock:
        # A caller must not find a callee's old code.
        for dispatcher in dispatchers:
            dispatcher._reset_overloads()
        closed = [dispatcher for dispatcher in dispatchers if not dispatcher._can_compile]
        for dispatcher in closed:
            dispatcher._can_compile = True
        try:
            for dispatcher in closed:
                for result in dispatchers[dispatcher]:
                    dispatcher.compile(result.signature)
        finally:
            for dispatcher in closed:
                dispatcher._can_compile = False
