"""changed_sources.py BUILD-FOLDER COMMIT FILE...   prints the files that clang-tidy must see again

Those are the ones that differ from the commit, or include a file that does. Each ends in a NUL. All
are printed if the commit is unknown, or if the checks have changed.
"""

import json
import os
import subprocess
import sys

CHECKS = [":(glob)**/.clang-tidy"]


def changed_since(commit: str, paths: list[str]) -> set[str] | None:
    result = subprocess.run(["git", "diff", "--name-only", "-z", commit, "--", *paths], capture_output=True, text=True)
    return None if result.returncode else {os.path.realpath(name) for name in result.stdout.split("\0") if name}


def inputs_of_sources(build: str) -> dict[str, set[str]]:
    # A source that cannot be scanned is left out of the answer.
    scan = subprocess.run(["clang-scan-deps-22", f"-compilation-database={build}/compile_commands.json",
                           "-format=experimental-full"], capture_output=True, text=True)
    return {os.path.realpath(command["input-file"]): set(map(os.path.realpath, command["file-deps"]))
            for unit in json.loads(scan.stdout)["translation-units"] for command in unit["commands"]}


def select(build: str, commit: str, files: list[str]) -> list[str]:
    changed = changed_since(commit, ["."])
    if changed is None or changed_since(commit, CHECKS):
        return files
    inputs = inputs_of_sources(build)
    # Any header may be among those of a file that the build does not know.
    headers = {name for name in changed if name.endswith((".h", ".hpp"))}
    return [file for file in files if changed & inputs.get(os.path.realpath(file), headers | {os.path.realpath(file)})]


if __name__ == "__main__":
    sys.stdout.write("".join(f"{file}\0" for file in select(sys.argv[1], sys.argv[2], sys.argv[3:])))
