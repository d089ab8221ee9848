"""Whether this Numba has all that llscope relies on. Most of it is no part of Numba's public interface."""

import functools
import importlib

from .._library import Error, library

NEEDS = {
    "numba.core.caching": ["Cache._index_key"],
    "numba.core.codegen": [
        "JITCodeLibrary._finalize_specific", "JITCodeLibrary._object_getbuffer_hook", "JITCodeLibrary.add_ir_module",
        "JITCodeLibrary.enable_object_caching", "JITCodeLibrary.serialize_using_bitcode",
        "JITCodeLibrary.serialize_using_object_code", "JITCPUCodegen._customize_tm_options",
        "JitEngine.get_global_value_address"],
    "numba.core.compiler_lock": ["global_compiler_lock"],
    "numba.core.debuginfo": ["DummyDIBuilder.mark_location", "DummyDIBuilder.mark_subprogram"],
    "numba.core.dispatcher": ["Dispatcher._reset_overloads"],
    "numba.core.itanium_mangler": ["mangle"],
    "numba.core.lowering": ["BaseLower.lower"],
    "numba.core.runtime._nrt_python": ["_MemInfo", "c_helpers", "memsys_use_cpython_allocator",
                                       "memsys_stats_enabled"],
    "numba.np.ufunc.dufunc": ["DUFunc"],
    "numba.np.ufunc.gufunc": ["GUFunc"],
}


def check() -> None:
    try:
        import llvmlite.binding
        import numba
    except ImportError as error:
        raise Error(f"cannot import Numba: {error}") from None
    theirs, ours = llvmlite.binding.llvm_version_info[0], int(library().llscope_llvm_version().split(b".")[0])
    if theirs > ours:
        raise Error(f"llvmlite {llvmlite.__version__} has LLVM {theirs}, whose bitcode this llscope's LLVM {ours} cannot read. "
                    f"Build llscope with LLVM {theirs} or later, or install an older Numba")
    for module, names in NEEDS.items():
        for name in names:
            try:
                functools.reduce(getattr, name.split("."), importlib.import_module(module))
            except (ImportError, AttributeError):
                raise Error(f"Numba {numba.__version__} has no {module}.{name}, which llscope needs. "
                            "`llscope record` can still sample its code") from None
    if numba.config.DISABLE_JIT:
        raise Error("NUMBA_DISABLE_JIT is set, so Numba compiles nothing that could be recorded")
