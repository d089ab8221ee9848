"""What scripts/packages.sh asks of apt. Scripts stand in for apt, dpkg and sudo, so nothing is installed."""

import shutil

from support import ROOT, CommandTest

LIBRARIES = """cmake ninja-build g++ libsqlite3-dev libxxhash-dev libzstd-dev libutf8proc-dev zlib1g-dev libprotobuf-c-dev
    protobuf-c-compiler""".split()
STAND_INS = {
    "id": "echo 1000",
    "sudo": 'echo sudo >>asked; exec "$@"',
    "dpkg-query": 'shift 3; for name; do grep -qxF "$name" installed && echo "installed $name"; done',
    "apt-cache": r"""shift; [ -e lists ] || exit 0
        for name; do
            grep -qxF "$name" offered && version=1.0 || version="(none)"
            printf '%s:\n  Installed: (none)\n  Candidate: %s\n' "$name" "$version"
        done""",
    "apt-get": """case $1 in
        indextargets) [ ! -e lists ] || echo Packages ;;
        update) : >lists ;;
        install) for word; do case $word in install | -*) ;; *) echo "$word" >>installed ;; esac; done ;;
        esac""",
}


def llvm(*versions):
    return [name for n in versions for name in (f"llvm-{n}-dev", f"clang-{n}", f"lld-{n}")]


class Packages(CommandTest):
    def setUp(self):
        super().setUp()
        for name, script in STAND_INS.items():
            self.provide(f"bin/{name}", script)
        for name in "awk dirname env find grep sed sort tr uname wc".split():
            (self.folder / "bin" / name).symlink_to(shutil.which(name))

    def provide(self, path, script=""):
        (self.folder / self.write(path, f"#!/bin/sh\n{script}\n")).chmod(0o755)

    def install(self, offered, *groups, version="", system="ID=debian", installed=(), status=0, conda=""):
        """Returns what is newly installed."""
        for name, lines in (("offered", offered), ("installed", installed), ("os-release", [system]), ("asked", [])):
            self.write(name, "".join(f"{line}\n" for line in lines))
        result = self.execute(ROOT / "scripts/packages.sh", "install", version, "build", *groups, status=status,
                              env={"PATH": str(self.folder / "bin"), "LLSCOPE_OS_RELEASE": "os-release", "CONDA_PREFIX": conda})
        self.said, self.needed_root = result.stdout + result.stderr, bool((self.folder / "asked").read_text())
        return set((self.folder / "installed").read_text().split()) - set(installed)

    def test_derivatives_are_served_and_other_systems_are_told_of_conda(self):
        offered = LIBRARIES + llvm(18)
        for system in ("ID=debian", "ID=ubuntu\nID_LIKE=debian", 'ID=linuxmint\nID_LIKE="ubuntu debian"', "ID=a\nID_LIKE=ubuntu"):
            self.assertEqual(self.install(offered, system=system), set(offered), system)
        for system in ("ID=fedora", 'ID=rocky\nID_LIKE="rhel centos fedora"', "ID=notdebian\nNAME=debian"):
            self.assertEqual(self.install(offered, system=system), set(), system)
            self.assertIn("environment.yml", self.said)

    def test_the_llvm_is_the_one_that_is_named_or_installed_or_newest(self):
        offered = LIBRARIES + llvm(17, 18, 19, 20, 23) + ["llvm-21-dev"]
        for version, chosen in (("", [20]), ("18", [18]), ("22", []), ("/opt/llvm-config", [])):
            self.assertEqual(self.install(offered, version=version), {*LIBRARIES, *llvm(*chosen)}, version)
        self.provide("bin/llvm-config-19")
        self.assertEqual(self.install(offered, installed=["llvm-19"]), {*LIBRARIES, *llvm(19)})

    def test_nothing_is_installed_if_apt_lacks_what_the_build_needs(self):
        for offered, lack in ((LIBRARIES + llvm(15), "LLVM 18 to 22"), (LIBRARIES[1:] + llvm(19), "cmake")):
            self.assertEqual(self.install(offered, status=1), set())
            self.assertRegex(self.said, f"does not offer .*: {lack}\\. .*environment.yml")

    def test_what_is_optional_is_named_and_does_not_need_root_again(self):
        offered = LIBRARIES + llvm(19) + ["rustc", "cargo", "cargo-web"]
        installed = self.install(offered, "report", "peers")
        self.assertEqual(installed, set(offered) - {"cargo"})
        self.assertTrue(self.needed_root)
        self.assertRegex(self.said, "left out: .*clang-14 .*npm")
        self.assertEqual(self.install(offered, "report", "peers", installed=installed), set())
        self.assertFalse(self.needed_root)

    def test_apt_is_left_alone_in_a_conda_environment_that_has_an_llvm(self):
        offered = LIBRARIES + llvm(19)
        self.provide("ours/bin/llvm-config")
        self.assertEqual(self.install(offered, conda="ours"), set())
        self.assertEqual((self.said, self.needed_root), ("", False))
        self.assertEqual(self.install(offered, conda="base"), set(offered))
