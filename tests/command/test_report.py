"""`llscope report` as a command. web/test drives the page itself."""

import re

from needs import needs_report
from support import CommandTest

PROGRAM = """
    int main(int argc, char **argv) {
        return *(volatile int *)argv[argc]; // a trade secret
    }
"""


class Report(CommandTest):
    def record(self, *options):
        self.run_quietly(self.write("a.c", PROGRAM), *options, status=139)
        return (self.folder / "llscope.db").read_bytes()

    @needs_report
    def test_the_profile_is_all_that_it_needs(self):
        self.record()
        page = self.llscope("report", "-o", "-").stdout
        (self.folder / "a.c").unlink()
        self.llscope("report")
        self.assertEqual((self.folder / "llscope.html").read_text(), page)
        self.assertIn('id="part-source-0-0"', page)
        self.assertNotIn('id="part-source', self.llscope("report", "--no-source", "-o", "-").stdout)

    def test_a_profile_can_be_without_source(self):
        # A crash's files are kept even when blocks are not.
        for collect in ("--collect=blocks", "--collect=none"):
            self.assertIn(b"trade secret", self.record(collect))
            self.assertNotIn(b"trade secret", self.record(collect, "--no-source"))
            self.assertEqual(self.view("backtrace")["frames"][0]["line"], 2)
        self.llscope("stack", "a.c", "--no-source", "-o", "static.db")
        self.assertNotIn(b"trade secret", (self.folder / "static.db").read_bytes())

    @needs_report
    def test_the_page_carries_its_libraries_licences(self):
        self.record()
        names = re.findall(r"^== (\S+) ==$", self.llscope("report", "-o", "-").stdout, re.M)
        self.assertLessEqual({"preact", "fzstd", "prismjs", "d3-scale", "@fontsource-variable/inter"}, set(names))

    @needs_report
    def test_failures_name_the_file_and_spoil_nothing(self):
        self.assertIn("there is no llscope.db", self.llscope("report", status=2).stderr)
        profile = self.record()
        for path, cause in (("llscope.db", "will not replace a profile"), ("no/page.html", "No such file"),
                            ("/dev/full", "No space left"), ("a.c", "source file")):
            self.assertRegex(self.llscope("report", "-o", path, status=2).stderr, f"{path}: .*{cause}")
        self.assertEqual((self.folder / "llscope.db").read_bytes(), profile)
        self.write("llscope.html", "earlier")
        self.assertIn("power of two", self.llscope("report", "--cache", "1000", status=2).stderr)
        self.assertIn("not an llscope profile", self.llscope("report", "a.c", status=2).stderr)
        self.assertEqual((self.folder / "llscope.html").read_text(), "earlier")
