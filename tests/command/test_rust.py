"""Rust on the stable toolchain."""

import re
import shutil
import subprocess
import unittest

from needs import peer
from support import LLSCOPE, CommandTest, long

SHAPES = """
pub trait Shape { fn area(&self) -> u64; }
pub struct Square(pub u64);
pub struct Line(pub u64);
impl Shape for Square { fn area(&self) -> u64 { self.0 * self.0 } }
impl Shape for Line { fn area(&self) -> u64 { self.0 / 1000 } }
"""
MAIN = """
use shapes::*;
#[inline(always)] fn check(sum: u64) { if std::env::args().count() > 1 { panic!("{sum} is too large") } } // check
#[inline(never)] fn total(all: &[Box<dyn Shape>]) -> u64 {
    let mut sum = 0;
    for shape in all { sum += shape.area(); }
    check(sum); // total
    sum
}
fn main() {
    let mut all: Vec<Box<dyn Shape>> = Vec::new();
    for n in 0..40 { all.push(if n % 4 == 0 { Box::new(Line(n)) } else { Box::new(Square(n)) }); }
    println!("{}", total(std::hint::black_box(&all))); // main
}
"""


def major_of(*command):
    return int(re.search(r"LLVM (?:version: )?(\d+)", subprocess.run(command, capture_output=True, text=True).stdout)[1])


HAS_RUST = shutil.which("cargo") and major_of("rustc", "-vV") <= major_of(LLSCOPE, "--version")


class Versions(CommandTest):
    def test_a_newer_or_missing_rustc_is_named(self):
        newer = self.folder / self.write("rustc", "#!/bin/sh\necho 'rustc 9.0'; echo 'LLVM version: 99.1'\n")
        newer.chmod(0o755)
        self.write("main.rs", "fn main() {}")
        for rustc, message in ((newer, "rustc 9.0 uses LLVM 99"), (self.folder / "missing", "Rust needs rustc")):
            self.assertIn(message, self.llscope("run", "main.rs", status=125, env={"RUSTC": str(rustc)}).stderr)
            self.assertIn(message, self.llscope("cargo", "build", status=2, env={"RUSTC": str(rustc)}).stderr)


@unittest.skipUnless(HAS_RUST, "there is no Rust whose bitcode this LLVM reads")
@peer("cargo")
class Rust(CommandTest):
    def check_calls(self, *command):
        self.assertEqual(self.llscope(*command).stdout, f"{sum(n * n for n in range(40) if n % 4)}\n")
        (site,) = [s for s in self.view("calls")["indirect_sites"] if s["observed"] and "area" in s["observed"][0]["name"]]
        self.assertEqual({re.search(r"(\w+) as .*Shape>::area", o["name"])[1]: o["count"] for o in site["observed"]},
                         {"Square": 30, "Line": 10})
        self.assertRegex(self.llscope("calls", "--filter=area").stdout, r"Square( as \S+)?::area 75%")

    def check_panic(self, source, *command):
        self.assertIn("is too large", self.llscope(*command, "fail", status=101).stderr)
        trace = self.view("backtrace")
        self.assertTrue(trace["panic"])
        self.assertEqual([(re.search(r"::(\w+)", f["function"])[1], f["line"], f["kind"]) for f in trace["frames"]
                          if f["file"] == source],
                         [(name, self.line_of(source, f"// {name}"), kind)
                          for name, kind in (("check", "inlined"), ("total", "physical"), ("main", "physical"))])

    def run_command(self):
        return "run", "-q", "--collect=calls,memory", self.write("main.rs", f"mod shapes {{{SHAPES}}}{MAIN}"), "--"

    @long
    def test_a_panic_under_run(self):
        self.check_panic("main.rs", *self.run_command())

    def test_run(self):
        self.check_calls(*self.run_command())
        # The standard library made the allocations, and this line wanted the boxes.
        place = ("heap", "main.rs", self.line_of("main.rs", "Box::new"))
        self.assertGreaterEqual(sum(o["allocations"] for o in self.view("memory")["objects"]
                                    if (o["kind"], o["file"], o["line"]) == place), 40)
        self.assertIn("rustc could not", self.llscope("run", self.write("bad.rs", "fn main() { x }"), status=125).stderr)

    def test_a_crate_with_a_dependency(self):
        self.write("Cargo.toml",
                   '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nshapes = {path = "shapes"}\n')
        self.write("shapes/Cargo.toml", '[package]\nname = "shapes"\nversion = "0.1.0"\nedition = "2021"\n')
        self.write("shapes/src/lib.rs", SHAPES)
        self.write("build.rs", "fn main() {}")
        self.write("src/main.rs", MAIN)
        for folder, options, flags in (("debug", [], {}), ("release", ["--release"], {"RUSTFLAGS": "--cfg mine"})):
            self.llscope("cargo", "build", "--offline", "--collect=calls,memory", *options, env=flags)
            self.check_calls("record", "-q", f"target/{folder}/app")
            self.check_panic("src/main.rs", "record", "-q", f"target/{folder}/app")
            self.assertTrue(self.view("memory")["reads"])
