"""Has llscope generate the code of each module that Numba has optimised.

The module goes to the library as bitcode, and its object comes back through the engine's object cache. Numba's own copy of
the module never has probes, so whatever it links, inlines or caches has none either.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core import caching, codegen, config, lowering
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.np.ufunc import dufunc, gufunc

from .._library import Error
from .._session import Session
from . import arrays, lines

# It changes whenever the line tables do, since cached bitcode has them.
CACHE_KEY = "llscope bitcode 1"


def _machine_settings(generator: Any) -> dict[str, str | None]:
    options = {"opt": config.OPT}
    generator._customize_tm_options(options)
    code_model = {"jitdefault": None, "default": "small"}.get(options["codemodel"], options["codemodel"])
    return {"cpu": options["cpu"], "features": options["features"], "level": str(int(options["opt"])),
            "relocation": None if options["reloc"] == "default" else options["reloc"], "code_model": code_model}


class Hooks:
    def __init__(self, session: Session, on_unrecorded: Callable[[str], None]) -> None:
        self._session, self._on_unrecorded = session, on_unrecorded
        self._originals: list[tuple[type, str, Any]] = []
        self._recorded_symbols: set[tuple[Any, str]] = set()
        # The optimised bitcode of each library that has probes.
        self._recorded_libraries: weakref.WeakKeyDictionary[Any, bytes] = weakref.WeakKeyDictionary()
        self._passed_arrays = None
        # Making the context initialises llvmlite's LLVM.
        cpu_target.target_context
        if session.collects_memory:
            arrays.watch_numbas_allocator()
            self._passed_arrays = arrays.PassedArrays(session)

    def install(self) -> None:
        with global_compiler_lock:
            self._replace(lowering.BaseLower, "lower", lines.lower)
            self._replace(codegen.JITCodeLibrary, "add_ir_module", lines.add_ir_module)
            self._replace(codegen.JITCodeLibrary, "_finalize_specific", self._finalize)
            self._replace(codegen.JITCodeLibrary, "serialize_using_object_code", self._serialize)
            self._replace(caching.Cache, "_index_key", self._index_key)
            if self._passed_arrays:
                self._replace(dufunc.DUFunc, "__call__", self._passed_arrays.call_ufunc)
                self._replace(gufunc.GUFunc, "__call__", self._passed_arrays.call_ufunc)

    def remove(self) -> None:
        with global_compiler_lock:
            while self._originals:
                setattr(*self._originals.pop())

    def has_recorded(self, library: Any) -> bool:
        return library in self._recorded_libraries

    def _replace(self, owner: type, name: str, hook: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        self._originals.append((owner, name, original))
        setattr(owner, name, functools.wraps(original)(lambda *given, **named: hook(original, *given, **named)))

    @staticmethod
    def _index_key(original: Callable[..., Any], cache: Any, *arguments: Any) -> Any:
        """A recording has entries of its own, beside the plain ones. Their line tables hold the path of the source."""
        return *original(cache, *arguments), CACHE_KEY, cache._py_func.__code__.co_filename

    def _serialize(self, original: Callable[[Any], Any], library: Any) -> Any:
        """Loading bitcode skips all but the generation of code, which is when probes are added."""
        name, kind, bitcode = library.serialize_using_bitcode()
        return name, kind, self._recorded_libraries.get(library, bitcode)

    def _bitcode_of(self, library: Any) -> tuple[bytes, set[tuple[Any, str]]]:
        """Also returns the symbols that its object will define.

        A module has a copy of each function that it calls, and the engine binds them all to the first. That one may have
        been compiled without probes. So the first recorded copy replaces it, and later copies get no code.
        """
        module = library._final_module.clone()
        defined = set()
        for function in module.functions:
            key = library.codegen, function.name
            if function.is_declaration or function.linkage not in (llvm.Linkage.linkonce_odr, llvm.Linkage.external):
                continue
            if function.linkage == llvm.Linkage.linkonce_odr and key in self._recorded_symbols:
                function.linkage = llvm.Linkage.available_externally
            else:
                function.linkage = llvm.Linkage.external
                defined.add(key)
        return module.as_bitcode(), defined

    def _finalize(self, original: Callable[[Any], None], library: Any) -> None:
        if getattr(library, "_compiled_object", None):
            self._on_unrecorded(f"{library.name} is not recorded, because Numba loaded it as machine code.")
            return original(library)
        bitcode, defined = self._bitcode_of(library)
        is_loading = False

        def load(object_file: bytes) -> None:
            nonlocal is_loading
            is_loading = True
            library.enable_object_caching()
            library._compiled_object = object_file
            with self._passed_arrays.watched_by_new_code() if self._passed_arrays else contextlib.nullcontext():
                original(library)
            self._recorded_symbols |= defined
            self._recorded_libraries[library] = library._final_module.as_bitcode()
            # Generating code rewrites a module, and alone Numba links the result into the function's callers.
            library.codegen._tm.emit_object(library._final_module)

        try:
            self._session.compile(bitcode, {"name": library.name, **_machine_settings(library.codegen)}, load,
                                  library.codegen._engine.get_global_value_address)
        except Error as error:
            if not is_loading:
                original(library)
            self._on_unrecorded(f"{library.name} is not recorded: {error}")
