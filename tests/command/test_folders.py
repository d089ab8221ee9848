"""The build holds each folder of src/ to its table, and the architecture page shows that table."""

import re
import shutil

from support import LLVM_BIN, ROOT, CommandTest


def table():
    """Each folder's parts and what it may use."""
    rows = re.findall(r"^folder\((\S+?)(?: PARTS (.*?))?(?: USES (.*))?\)$", (ROOT / "cmake/FolderTable.cmake").read_text(), re.M)
    return {name: (parts.split(), uses.split()) for name, parts, uses in rows}


class Folders(CommandTest):
    def test_the_page_has_the_same_table(self):
        section = (ROOT / "docs/architecture.md").read_text().split("\n## Folders\n")[1].split("\n## ")[0]
        rows = re.findall(r"^\| `([^`]+)` \|.*\|(.*)\|$", section, re.M)
        self.assertIn("jit", table())
        self.assertEqual([(name, re.findall(r"[\w/]+", uses)) for name, uses in rows],
                         [(name, uses) for name, (_, uses) in table().items()])

    def test_no_folder_is_outside_the_table(self):
        known = {*table(), *(f"{name}/{part}" for name, (parts, _) in table().items() for part in parts)}
        found = {path.parent.relative_to(ROOT / "src").as_posix() for path in (ROOT / "src").rglob("*") if path.is_file()}
        # A processor's folder has one for each row that needs it.
        found = {re.sub(r"^arch/\w+$", "arch", re.sub(r"^arch/\w+/", "", name)) for name in found}
        self.assertEqual(found - known, {".", "runtime/placeholder"})

    def test_a_forbidden_dependency_fails_the_build(self):
        for entry in ("cmake", "include", "packaging", "src", "tests"):
            shutil.copytree(ROOT / entry, self.folder / entry)
        shutil.copy(ROOT / "CMakeLists.txt", self.folder)
        for folder in ("jit", "profile", "reader", "runtime", "format/arena"):
            self.write(f"src/{folder}/trial.c", "")
        # A conda environment's SQLite must come before the system's, as it does for that compiler.
        self.execute("cmake", "-S.", "-Bbuild", "-GNinja", f"-DLLVM_CONFIG={LLVM_BIN / 'llvm-config'}",
                     f"-DCMAKE_PREFIX_PATH={LLVM_BIN.parent}")

        def build(folder, source, target, status):
            self.write(f"src/{folder}/trial.c", source)
            return self.execute("ninja", "-Cbuild", target, status=status).stdout

        for folder, allowed, forbidden in (("jit", '"runtime/recorder.h"', '"reader/reader.h"'),
                                           ("jit", '"base/text.h"', '"../session/session.h"'),
                                           ("jit", "<llvm-c/Core.h>", "<sqlite3.h>"),
                                           ("profile", "<sqlite3.h>", "<llvm-c/Core.h>"),
                                           ("reader", '"binary/wrappers.h"', '"compiler/describe/ir.h"'),
                                           ("runtime", '"format/arena/arena.h"', '"base/text.h"')):
            with self.subTest(folder=folder, forbidden=forbidden):
                target = f"CMakeFiles/folder_{folder}.dir/src/{folder}/trial.c.o"
                build(folder, f"#include {allowed}\n", target, 0)
                self.assertRegex(build(folder, f"#include {forbidden}\n", target, 1), f"module folder_{folder} does not .*depend")

        call = "void {0}(void *); void trial(void) {{ {0}(0); }}"
        build("format/arena", call.format("futex_wake"), "folder_format_arena_alone", 0)
        self.assertIn("text_free", build("format/arena", call.format("text_free"), "folder_format_arena_alone", 1))
        self.assertIn("folder_format_arena_alone", self.execute("ninja", "-Cbuild", "-t", "query", "all").stdout)
