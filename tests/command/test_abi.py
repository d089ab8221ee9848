"""The library against its recorded ABI."""

import shutil

from needs import needs
from support import BUILD, LLVM_BIN, ROOT, CommandTest


@needs("abidiff")
class Abi(CommandTest):
    def compare(self, include, status):
        return self.execute(ROOT / "abi" / "check.sh", "compare", BUILD / "lib" / "libllscope.so", include, LLVM_BIN,
                            status=status)

    def test_nothing_recorded_is_broken(self):
        result = self.compare(ROOT / "include", None)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_the_comparison_tells_growth_from_a_break(self):
        for header, old, new, breaks in (
                ("stack.h", "} llscope_stack_budget;", "uint64_t more; } llscope_stack_budget;", False),
                ("stack.h", "frame_bytes, depth_bytes;", "more, frame_bytes, depth_bytes;", True),
                ("live.h", "} llscope_memory_event;", "uint64_t more; } llscope_memory_event;", True),
                ("session.h", "LLSCOPE_EXPOSE_PERF = 1 << 1", "LLSCOPE_EXPOSE_PERF = 1 << 2", True),
                ("jit.h", "llscope_session *session, uint64_t key);", "llscope_session *session, uint32_t key);", True)):
            with self.subTest(new):
                include = shutil.copytree(ROOT / "include", self.folder / "include", dirs_exist_ok=True)
                path = include / "llscope" / header
                self.assertIn(old, path.read_text())
                path.write_text(path.read_text().replace(old, new))
                # 4 is abidiff's bit for a change, and 1 for an error.
                self.assertEqual(self.compare(include, None).returncode & 5, 4 if breaks else 0)
