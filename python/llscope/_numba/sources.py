"""Python source files, as llscope should know them."""

import functools
import linecache
import os
import tempfile

import numba

NUMBA_FOLDER = os.path.dirname(numba.__file__) + os.sep


def is_numbas(filename: str) -> bool:
    return filename.startswith(NUMBA_FOLDER)


@functools.cache
def _folder_of_cells() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="llscope-")


def locate(filename: str) -> tuple[str, str]:
    """A folder, and the name to show for the file, which is absolute or lies in that folder."""
    # The library reads source text from files, and a notebook's cell or a line at the prompt has none.
    lines = [] if os.path.exists(filename) else linecache.getlines(filename)
    if lines:
        folder, name = _folder_of_cells().name, os.path.basename(filename)
        # A forked child removes the folder when it exits.
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(os.path.join(folder, name), "w", encoding="utf-8") as copy:
            copy.writelines(lines)
        return folder, name
    path = os.path.abspath(filename)
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return os.sep, path
    # The library knows Numba's own files by the folders in their names.
    is_local = path.startswith(os.path.join(folder, "")) and not is_numbas(filename)
    return folder, os.path.relpath(path, folder) if is_local else path


@functools.cache
def path_of(filename: str) -> str:
    return os.path.join(*locate(filename))


def line_of_definition(filename: str, first_line: int) -> int:
    """A function's first line is that of its first decorator."""
    lines = linecache.getlines(filename)[first_line - 1:]
    if not lines or not lines[0].lstrip().startswith("@"):
        return first_line
    return next((number for number, line in enumerate(lines, first_line) if line.lstrip().startswith("def ")), first_line)
