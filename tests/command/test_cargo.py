"""`llscope cargo` beside cargo's own settings."""

import os
import shutil
import unittest

from needs import peer
from support import LLSCOPE, PROCESSOR, CommandTest, long
from test_rust import HAS_RUST


@unittest.skipUnless(HAS_RUST, "there is no Rust whose bitcode this LLVM reads")
@peer("cargo")
class CargoSettings(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
        self.write("src/main.rs", """
            #![allow(unexpected_cfgs)]
            #[inline(never)] fn step() { println!("{}", cfg!(mine)); }
            fn main() { step(); step(); }""")

    def build(self, *options, **settings):
        return self.llscope("cargo", "build", "--offline", *options, **settings).stderr

    def check_records(self, is_mine, program="target/debug/app"):
        self.assertEqual(self.llscope("record", "-q", program).stdout, 2 * f"{str(is_mine).lower()}\n")
        self.assertEqual([f["calls"] for name, f in self.functions("calls").items() if name.endswith("app::step")], [2])

    def script(self, name, text):
        (self.folder / self.write(name, f"#!/bin/sh\n{text}\n")).chmod(0o755)

    @long
    def test_no_setting_hides_llscope_or_is_hidden(self):
        for configuration, options, variables, is_mine in (
                ("", ["--config", "profile.dev.opt-level=1"], {}, False),
                ("", ["--config", 'build.rustflags=["--cfg=mine"]'], {}, True),
                ('build.rustflags = "--cfg mine"', [], {}, True),
                ("target.'cfg(unix)'.rustflags = ['--cfg=mine', '-Clinker-plugin-lto=no']", [], {}, True),
                ("", [], {"RUSTFLAGS": "--cfg mine\n"}, True),
                ("", [], {"CARGO_ENCODED_RUSTFLAGS": "--cfg\x1fmine"}, True),
                ("[profile.dev]\nlto = true\nopt-level = 1", [], {}, False)):
            with self.subTest((configuration, options, variables)):
                shutil.rmtree(self.folder / "target", ignore_errors=True)
                self.write(".cargo/config.toml", configuration)
                self.assertNotIn("warning", self.build(*options, env=variables))
                self.check_records(is_mine)

    def test_the_users_wrapper_still_runs(self):
        self.script("my tools/wrap", 'exec "$@" --cfg mine')
        for configuration, options, variables, is_mine in (
                ("", [], {"RUSTC_WRAPPER": "my tools/wrap"}, True),
                ("", [], {"RUSTC_WORKSPACE_WRAPPER": "my tools/wrap"}, True),
                ("", ["--config", "build.rustc-wrapper='my tools/wrap'"], {}, True),
                ("build.rustc-wrapper = 'my tools/wrap'", [], {}, True),
                ("build.rustc-wrapper = 'my tools/wrap'", [], {"RUSTC_WRAPPER": ""}, False)):
            with self.subTest((configuration, options, variables)):
                shutil.rmtree(self.folder / "target", ignore_errors=True)
                self.write(".cargo/config.toml", configuration)
                folder = "src" if configuration else "."
                self.execute("env", "-C", folder, LLSCOPE, "cargo", "build", "--offline", *options, env=variables)
                self.check_records(is_mine)

    def test_the_users_linker_gives_way_aloud(self):
        self.write(".cargo/config.toml", f"target.{PROCESSOR}-unknown-linux-gnu.linker = 'gcc'")
        self.assertIn("in place of gcc", self.build("--target", "x86_64-unknown-linux-gnu"))
        self.check_records(False, "target/x86_64-unknown-linux-gnu/debug/app")

    def test_a_link_with_nothing_built_in_says_so(self):
        self.write("drop.ld", "SECTIONS { /DISCARD/ : { *(.llscope) } } INSERT AFTER .text")
        self.assertIn("nothing of llscope's is built into", self.build(env={"RUSTFLAGS": "-Clink-arg=-Wl,-T,drop.ld"}))

    def test_what_was_built_otherwise_is_built_again(self):
        self.write("build.rs", 'fn main() { println!("cargo:rustc-cfg=mine"); println!("cargo:rerun-if-changed=build.rs"); }')
        self.execute("cargo", "build", "--offline")
        plain = (self.folder / "target/debug/app").read_bytes()
        self.build()
        self.check_records(True)
        self.assertNotIn("Compiling", self.build())
        self.build("--collect=calls,memory", "--allocator=a\\b", "--allocator=c")
        self.check_records(True)
        self.assertTrue(self.view("memory")["writes"])
        self.assertNotIn("Compiling", self.build("--allocator=a\\b", "--allocator=c", env={"LLSCOPE_COLLECT": "calls,memory"}))
        self.build("--collect=calls,memory", "--allocator=a\\b", "--allocator=c", "--skip=main")
        self.llscope("record", "-q", "target/debug/app")
        self.assertIn("--skip", " ".join(self.view("calls")["notes"]))
        self.execute("cargo", "build", "--offline")
        self.assertEqual((self.folder / "target/debug/app").read_bytes(), plain)

    def test_an_old_cargo_is_named(self):
        self.script("old/cargo", "echo cargo 1.70.0 '(old)'")
        self.assertIn("cargo clean", self.build(env={"PATH": f"{self.folder}/old:{os.environ['PATH']}"}))
