"""Profiles: their tables, their figures and their views."""

import ctypes
import json
import shutil
import sys
import threading
import weakref
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, TextIO

from ._library import Error, Path, Sized, call, decode, encode, library

Value = int | float | str | bytes | None
Row = dict[str, Any]

# By their numbers in llscope_view.
VIEWS = {"summary": 0, "stack": 1, "calls": 2, "memory": 3, "backtrace": 4, "passes": 5, "frames": 6, "tree": 9, "show": 10,
         "trace": 11, "folded": 12, "layout": 15, "remarks": 16}
# As in llscope_view_options, where `inside` is called `from`.
OPTIONS = {"filter": str, "sort": str, "top": int, "cache_bytes": int, "function": str, "callers_of": str, "callees_of": str,
           "inside": str, "depth": int, "thread": int, "object": str, "by": str, "type": str, "optimal": int,
           "target_lists": int}
NULL, INTEGER, REAL, TEXT, BLOB = range(5)


class _ViewOptions(Sized):
    _fields_ = [("filter", c_char_p), ("sort", c_char_p), ("top", c_uint64), ("cache_bytes", c_uint64), ("json", c_uint32),
                ("color", c_uint32), ("width", c_uint32), ("reserved", c_uint32), ("function", c_char_p),
                ("callers_of", c_char_p), ("callees_of", c_char_p), ("inside", c_char_p), ("depth", c_uint32),
                ("bodies", c_uint32), ("one_thread", c_uint32), ("thread", c_uint32), ("object", c_char_p),
                ("range_start", c_uint64), ("range_end", c_uint64), ("warnings", c_void_p), ("by", c_char_p),
                ("omit_sources", c_uint64), ("type", c_char_p), ("optimal", c_uint64), ("target_lists", c_uint64)]


class _Value(ctypes.Structure):
    _fields_ = [("type", c_uint64), ("integer", c_int64), ("real", c_double), ("bytes", POINTER(ctypes.c_char)),
                ("length", c_uint64)]


class _QueryOptions(Sized):
    _fields_ = [("parameters", POINTER(_Value)), ("parameter_count", c_size_t), ("cache_bytes", c_uint64)]


class _Rows(Sized):
    _fields_ = [("row_count", c_size_t), ("column_count", c_size_t), ("columns", POINTER(c_char_p)), ("values", POINTER(_Value))]


def _to_library(value: Value) -> _Value:
    if value is None:
        return _Value(NULL)
    if isinstance(value, float):
        return _Value(REAL, real=value)
    if isinstance(value, (str, bytes)):
        contents = value.encode(errors="surrogateescape") if isinstance(value, str) else value
        return _Value(TEXT if isinstance(value, str) else BLOB, bytes=ctypes.create_string_buffer(contents), length=len(contents))
    if c_int64(value).value != value:
        raise OverflowError(f"{value} does not fit in SQLite's 64 bits")
    return _Value(INTEGER, integer=value)


def _from_library(value: _Value) -> Value:
    if value.type == NULL:
        return None
    if value.type == INTEGER:
        return int(value.integer)
    if value.type == REAL:
        return float(value.real)
    contents = ctypes.string_at(value.bytes, value.length)
    return decode(contents) if value.type == TEXT else contents


def _rows_from_library(rows: _Rows) -> list[Row]:
    names = [decode(name) for name in rows.columns[:rows.column_count]]
    if len(set(names)) < len(names):
        raise Error(f"the query has two columns named {max(names, key=names.count)}; rename one with AS")
    values = rows.values
    return [dict(zip(names, map(_from_library, values[start:start + len(names)])))
            for start in range(0, rows.row_count * len(names), len(names))]


class _MemoryStream:
    """A FILE for the library to print to."""

    libc = ctypes.CDLL(None)
    libc.open_memstream.restype = c_void_p

    def __init__(self) -> None:
        self._bytes, self._length = c_void_p(), c_size_t()
        self.file = c_void_p(self.libc.open_memstream(byref(self._bytes), byref(self._length)))
        if not self.file:
            raise MemoryError

    def close(self) -> str:
        self.libc.fclose(self.file)
        try:
            return decode(ctypes.string_at(self._bytes, self._length.value))
        finally:
            self.libc.free(self._bytes)


class Profile:
    """The results of one compile or run. Whatever is not known is None, and never 0."""

    def __init__(self, handle: c_void_p) -> None:
        """Takes an llscope_profile. Use `llscope.open`, or `Recording.profile`."""
        self._handle = handle
        self._lock = threading.Lock()
        self._closer = weakref.finalize(self, library().llscope_profile_close, handle)
        # The program's own exit handlers may still want the profile.
        self._closer.atexit = False

    def close(self) -> None:
        with self._lock:
            self._closer()

    def __enter__(self) -> "Profile":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call(self, name: str, *arguments: Any) -> None:
        with self._lock:
            if not self._closer.alive:
                raise Error("the profile is closed")
            call(f"profile_{name}", self._handle, *arguments)

    def query(self, sql: str, parameters: Sequence[Value] = (), *, cache_bytes: int = 0) -> list[Row]:
        """The rows of one SELECT statement, over the tables and the figures' views.

        Misses are those of a cache of `cache_bytes`, or else of the recording machine's L1.
        """
        values = [_to_library(value) for value in parameters]
        options = _QueryOptions(parameters=(_Value * len(values))(*values), parameter_count=len(values), cache_bytes=cache_bytes)
        rows = POINTER(_Rows)()
        try:
            self._call("query", encode(sql), byref(options), byref(rows))
            return _rows_from_library(rows.contents)
        finally:
            library().llscope_rows_destroy(rows)

    def tables(self) -> list[str]:
        """The names that `table` takes: those of the stored tables, and of the figures' views."""
        rows = self.query("SELECT DISTINCT name FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master)"
                          " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name")
        return [row["name"] for row in rows]

    def table(self, name: str, *, cache_bytes: int = 0) -> list[Row]:
        """Every row of a table, or of a figure's view."""
        if name not in self.tables():
            raise Error(f"there is no table {name!r}; Profile.tables() lists them")
        quoted = name.replace('"', '""')
        return self.query(f'SELECT * FROM "{quoted}"', cache_bytes=cache_bytes)

    def _print(self, view: str, options: dict[str, str | int], **form: int) -> str:
        if view not in VIEWS:
            raise Error(f"there is no view {view!r}; the views are {', '.join(VIEWS)}")
        for name, value in options.items():
            if name not in OPTIONS:
                raise TypeError(f"there is no option {name!r}; the options are {', '.join(OPTIONS)}")
            # ctypes would take a number for the address of a string.
            if not isinstance(value, OPTIONS[name]):
                raise TypeError(f"{name} must be {OPTIONS[name].__name__}, not {type(value).__name__}")
        settings = _ViewOptions(**options, **form, one_thread="thread" in options)
        stream = _MemoryStream()
        try:
            self._call("print", VIEWS[view], byref(settings), stream.file)
        finally:
            text = stream.close()
        return text

    def view(self, name: str, **options: str | int) -> dict[str, Any]:
        """What the command of that name gives with --json. A trace's events are listed under "events"."""
        text = self._print(name, options, json=True)
        if name == "trace":
            return {"events": [json.loads(line) for line in text.split("\n") if line]}
        return dict(json.loads(text))

    def text(self, name: str = "summary", **options: str | int) -> str:
        """What the command of that name prints."""
        return self._print(name, options)

    def print(self, name: str = "summary", *, file: TextIO | None = None, **options: str | int) -> None:
        """Prints that text, and fits it to a terminal."""
        file = file or sys.stdout
        file.write(self._print(name, options, width=shutil.get_terminal_size().columns if file.isatty() else 0))

    def save(self, path: Path) -> None:
        """Writes the profile whole or not at all. One that is at `path` already is kept as PATH.old."""
        self._call("save", encode(path))

    def save_report(self, path: Path) -> None:
        """Writes the page that `llscope report` would."""
        self._call("save_report", None, encode(path))


def open(path: Path = "llscope.db") -> Profile:
    """Opens a profile of any format that llscope has released. The file is only read."""
    handle = c_void_p()
    call("profile_open", encode(path), byref(handle))
    return Profile(handle)
