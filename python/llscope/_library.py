"""Finds libllscope, and calls it."""

import ctypes
import functools
import os
import pathlib
import shutil
from ctypes import c_char_p, c_size_t, c_void_p
from typing import Any

Path = str | os.PathLike[str]


class Error(Exception):
    """Something that llscope could not do. The message says why."""


class Sized(ctypes.Structure):
    """One of the library's structs that begin with their size."""

    _fields_: list[tuple[str, Any]] = [("size", c_size_t)]

    def __init__(self, **fields: Any) -> None:
        super().__init__()
        types = {field[0]: field[1] for field in type(self)._fields_}
        for name, value in fields.items():
            setattr(self, name, encode(value) if isinstance(value, str) and types[name] is c_char_p else value)
            # ctypes would silently keep only the low bits.
            if isinstance(value, int) and value and getattr(self, name) != value:
                raise ValueError(f"{name} cannot be {value}")
        self.size = ctypes.sizeof(self)


def encode(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def decode(text: bytes) -> str:
    """Names and paths may not be UTF-8. As with Python's own paths, no byte is lost."""
    return text.decode(errors="surrogateescape")


def _find() -> pathlib.Path:
    command = shutil.which("llscope")
    if command is None:
        raise Error("the llscope command is not on the PATH, and this package uses the library that lies beside it. "
                    "Install llscope, or put its build folder's bin/ on the PATH: export PATH=/path/to/llscope/build/bin:$PATH")
    prefix = pathlib.Path(command).resolve().parents[1]
    for pattern in ("lib*/libllscope.so.0", "lib*/*/libllscope.so.0"):
        for path in sorted(prefix.glob(pattern)):
            return path
    raise Error(f"{command} is the first llscope on the PATH, but there is no libllscope.so.0 in {prefix / 'lib'}. "
                "Build or install it again, or put another llscope before it")


@functools.cache
def library() -> ctypes.CDLL:
    path = _find()
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise Error(f"cannot load {path}: {error}") from None
    if not hasattr(loaded, "llscope_profile_query"):
        raise Error(f"{path} is older than this package. Install a newer llscope, or put one first on the PATH")
    loaded.llscope_error_message.restype = loaded.llscope_llvm_version.restype = c_char_p
    return loaded


def call(name: str, *arguments: Any) -> None:
    """Calls a function that returns an error. A number that is not a C int needs a ctypes type."""
    function = getattr(library(), f"llscope_{name}")
    function.restype = c_void_p
    error = c_void_p(function(*arguments))
    if error:
        message = decode(library().llscope_error_message(error))
        library().llscope_error_destroy(error)
        raise Error(message)
