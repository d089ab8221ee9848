"""Line tables for Numba's functions.

Numba's own debug info comes with bounds checks, longer lives of variables and no inlining, and gives every line the
function's file. These tables are written in its place, and change nothing else.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, codegen, debuginfo, itanium_mangler

from . import sources

GENERATED_FILE = "<string>"
PARALLEL_LOOP = "__numba_parfor_gufunc"


class Position(NamedTuple):
    filename: str
    line: int


class _Tables:
    """The debug info of one module, all of whose functions start at one position."""

    def __init__(self, module: Any, start: Position) -> None:
        self._module, self._start = module, start
        self._files: dict[str, Any] = {}
        self._unit = module.add_debug_info("DICompileUnit", {
            "language": ir.DIToken("DW_LANG_Python"), "file": self._file(start.filename), "isOptimized": True,
            "emissionKind": ir.DIToken("LineTablesOnly")}, is_distinct=True)
        cgutils.get_or_insert_named_metadata(module, "llvm.dbg.cu").add(self._unit)
        number = ir.IntType(32)
        cgutils.get_or_insert_named_metadata(module, "llvm.module.flags").add(
            module.add_metadata([number(2), "Debug Info Version", number(3)]))

    def _file(self, filename: str) -> Any:
        if filename not in self._files:
            folder, name = sources.locate(filename)
            self._files[filename] = self._module.add_debug_info("DIFile", {"directory": folder, "filename": name})
        return self._files[filename]

    def add_function(self, function: Any, name: str) -> None:
        file = self._file(self._start.filename)
        function.set_metadata("dbg", self._module.add_debug_info("DISubprogram", {
            "name": name, "linkageName": function.name, "scope": file, "file": file, "line": self._start.line,
            "scopeLine": self._start.line, "isDefinition": True, "isOptimized": True, "unit": self._unit,
            "type": self._module.add_debug_info("DISubroutineType", {"types": self._module.add_metadata([])})}, is_distinct=True))
        _starts[function.name] = self._start

    def location(self, function: Any, position: Position) -> Any:
        scope = function.metadata["dbg"]
        if position.filename != self._start.filename:
            scope = self._module.add_debug_info(
                "DILexicalBlockFile", {"scope": scope, "file": self._file(position.filename), "discriminator": 0})
        return self._module.add_debug_info("DILocation", {"line": position.line, "scope": scope})

    def locate_the_rest(self, function: Any) -> None:
        """What belongs to no statement, such as the taking of arguments, is at the start."""
        start = self.location(function, self._start)
        for block in function.blocks:
            for instruction in block.instructions:
                instruction.metadata.setdefault("dbg", start)


class _Builder:
    """Stands in for the debug info builder of one of Numba's lowerers."""

    def __init__(self, lowerer: Any, start: Position) -> None:
        self.lowerer, self._tables = lowerer, _Tables(lowerer.module, start)
        self._start = self._last = start

    def position(self) -> Position:
        """Of what is being lowered. What Numba has inlined of its own code goes to the user's line before it."""
        loc = self.lowerer.loc
        filename = getattr(loc, "filename", GENERATED_FILE)
        if filename == GENERATED_FILE != self._start.filename or not getattr(loc, "line", 0):
            return self._start
        # Numba puts the arguments on the line of the first decorator.
        if filename == self._start.filename and loc.line == self.lowerer.func_ir.loc.line:
            return self._start
        if filename == self._start.filename or not sources.is_numbas(filename):
            self._last = Position(filename, max(loc.line, 0))
        return self._last

    def mark_subprogram(self, function: Any, qualname: str, **ignored: Any) -> None:
        self._tables.add_function(function, "parallel_loop" if qualname.startswith(PARALLEL_LOOP) else qualname)

    def mark_location(self, builder: Any, line: int) -> None:
        builder.debug_metadata = self._tables.location(builder.function, self.position())

    def mark_variable(self, *arguments: Any, **options: Any) -> None:
        """Line tables have no variables."""

    def finalize(self) -> None:
        self._tables.locate_the_rest(self.lowerer.function)


# Where each function with line tables starts, by its symbol.
_starts: dict[str, Position] = {}
# The body of a parallel loop is compiled while the function around it is at that loop.
_lowering: list[_Builder | None] = []


def _adopt_loop(loop: Any, around: _Builder) -> Position:
    """Numba's name for the body says nothing of where it is from."""
    outer = around.lowerer.fndesc
    loop.mangled_name = itanium_mangler.mangle(f"{outer.modname}.{outer.qualname}.{loop.qualname}", loop.argtypes,
                                               abi_tags=loop.abi_tags, uid=loop.uid)
    # Numba marks no location for the code that starts the threads.
    around.mark_location(around.lowerer.builder, 0)
    return around.position()


def _start_of(lowerer: Any) -> Position | None:
    """None for a function that Numba has written, which takes its caller's lines when it is inlined."""
    function, loc = lowerer.fndesc, lowerer.func_ir.loc
    if function.qualname.startswith(PARALLEL_LOOP) and _lowering and _lowering[-1]:
        return _adopt_loop(function, _lowering[-1])
    if function.qualname.startswith("__numba_") or loc.filename == GENERATED_FILE and function.modname != "__main__":
        return None
    return Position(loc.filename, sources.line_of_definition(loc.filename, loc.line))


def lower(original: Callable[[Any], None], lowerer: Any) -> None:
    """Stands in for BaseLower.lower. A function that has asked for Numba's debug info keeps it."""
    wanted = isinstance(lowerer.library, codegen.JITCodeLibrary) and isinstance(lowerer.debuginfo, debuginfo.DummyDIBuilder)
    start = _start_of(lowerer) if wanted else None
    builder = _Builder(lowerer, start) if start else None
    lowerer.debuginfo = builder or lowerer.debuginfo
    _lowering.append(builder)
    try:
        original(lowerer)
    finally:
        _lowering.pop()


def add_ir_module(original: Callable[[Any, Any], None], library: Any, module: Any) -> None:
    """Stands in for CodeLibrary.add_ir_module, to put each wrapper at the start of the function that it wraps.

    Without lines of its own, a wrapper's machine code would also lack those of what is inlined into it.
    """
    wrapped = next((function.name for function in module.functions if function.name in _starts), "")
    # A wrapper's symbol is the function's, with more at the front.
    wrappers = [function for function in module.functions
                if wrapped and not function.is_declaration and function.name.endswith(wrapped.removeprefix("_ZN"))]
    if wrappers and "llvm.dbg.cu" not in module.namedmetadata:
        tables = _Tables(module, _starts[wrapped])
        for function in wrappers:
            tables.add_function(function, function.name)
            tables.locate_the_rest(function)
    original(library, module)
