"""Hosts that link LLVM statically, and processes that hold two copies of LLVM."""

import json
import re
import shlex
import sys

from needs import DEBIAN_LIBRARIES
from support import BUILD, CLANG, LLVM_BIN, LLVM_TARGET, ROOT, CommandTest, conda, long

LIBRARY = BUILD / "lib" / "libllscope.so"
HOSTS = ROOT / "examples" / "hosts"
DRIVER = ROOT / "tests" / "hosts" / "second_llvm.py"
LLD = f"--ld-path={LLVM_BIN / 'ld.lld'}"


class WithLlvm(CommandTest):
    def ask_llvm(self, *question):
        return self.execute(LLVM_BIN / "llvm-config", *question).stdout.split()

    def static_llvm(self):
        return [*self.ask_llvm("--link-static", "--ldflags", "--libs", "--system-libs", "native", "orcjit", "mcjit", "irreader"),
                "-lstdc++", LLD, f"-Wl,-rpath,{self.ask_llvm('--libdir')[0]}"]

    def headers(self):
        return ["-I", ROOT / "include", "-isystem", *self.ask_llvm("--includedir")]

    def own_major(self):
        return self.ask_llvm("--version")[0].partition(".")[0]


class TwoCopies(WithLlvm):
    def check_all_refuse(self, other, prefix, naming):
        results = json.loads(self.execute(sys.executable, "-B", DRIVER, LIBRARY, other, prefix).stdout)
        self.assertGreaterEqual(len(results), 15)
        for function, kind, error in results:
            with self.subTest(function=function, kind=kind):
                if function == "llscope_can_cache":
                    self.assertEqual(error, 0)
                else:
                    self.assertRegex(error or "accepted", rf"built for LLVM {self.own_major()}\..*{naming}")

    def test_a_private_copy_of_the_same_version_is_refused_by_every_function(self):
        names = {*re.findall(r'\.(?:call|make)\("(LLVM\w+)"', DRIVER.read_text()),
                 *(f"LLVMInitialize{LLVM_TARGET}{part}" for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"))}
        names.remove("LLVMCreatePassBuilderOptions")
        self.write("private.c", "".join(
            f"void *{name}(); void *private_{name}(long a, long b, long c, long d, long e, long f, long g) "
            f"{{ return {name}(a, b, c, d, e, f, g); }}\n" for name in sorted({*names, "LLVMLinkInMCJIT"})))
        self.execute(CLANG, "-std=c17", "-w", "-shared", "-fPIC", "private.c", *self.static_llvm(), "-s",
                     "-Wl,--exclude-libs,ALL", "-o", "private.so")
        self.check_all_refuse(self.folder / "private.so", "private_",
                              r"libLLVM.*second copy of LLVM: the one inside \S*private\.so.*libllscope\.a")

    def test_a_shared_copy_of_another_version_is_refused_by_every_function(self):
        others = [path for path in DEBIAN_LIBRARIES.glob("libLLVM-*.so")
                  if self.own_major() not in path.name]
        if not others:
            self.skipTest("only one LLVM is installed")
        for other in others:
            major = int(re.search(r"\d+", other.name)[0])
            self.check_all_refuse(other, "", f"LLVM {major}, in /" if major >= 16 else "LLVM before 16")

    def test_a_static_host_with_the_shared_library_is_told_of_both(self):
        host = self.build_natively(HOSTS / "stack.c", *self.headers(), *self.static_llvm(), LIBRARY,
                                   f"-Wl,-rpath,{LIBRARY.parent}")
        self.assertRegex(self.execute(host, status=1).stderr,
                         rf"libLLVM.*second copy of LLVM: .* {host}\..*libllscope\.a")

    def test_what_a_host_has_derived_from_llscopes_llvm_is_accepted(self):
        self.write("host.cpp", """
            #include <llscope/passes.hpp>
            #include <llvm/IR/DiagnosticHandler.h>
            #include <cstdio>
            struct Handler : llvm::DiagnosticHandler {};
            struct Manager : llvm::legacy::PassManager {};
            int main() {
                llvm::LLVMContext context;
                context.setDiagnosticHandler(std::make_unique<Handler>());
                llvm::Module module("module", context);
                Manager manager;
                llvm::PassInstrumentationCallbacks callbacks;
                llscope_timer *timer;
                if (llscope_timer_create(nullptr, &timer) || llscope::time_passes(timer, callbacks))
                    return 1;
                llscope::legacy_timing timing(timer, manager, module);
                puts(timing.error() ? llscope_error_message(timing.error()) : "accepted");
            }
        """)
        # Without PIE, the executable gets its own copy of a vtable of LLVM's.
        host = self.build_host("-std=c++17", "host.cpp", "-O0", "-fno-pic", "-no-pie")
        self.assertEqual(self.execute(host).stdout, "accepted\n")

    @long
    def test_llvmlites_engine_and_module_are_refused(self):
        self.write("host.py", """
            import ctypes, sys
            import llvmlite.binding as llvm
            llscope, session = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
            llscope.llscope_error_message.restype = ctypes.c_char_p
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            module = llvm.parse_assembly("")
            engine = llvm.create_mcjit_compiler(module, llvm.Target.from_default_triple().create_target_machine())
            assert not llscope.llscope_session_create(None, ctypes.byref(session))
            for function, *arguments in ((llscope.llscope_attach_mcjit, session, engine),
                                         (llscope.llscope_keep_exact_frames, module)):
                function.restype = ctypes.c_void_p
                print(llscope.llscope_error_message(ctypes.c_void_p(function(*arguments))).decode())
        """)
        errors = self.execute(conda("numba") / "bin" / "python", "host.py", LIBRARY).stdout
        self.assertEqual(len(re.findall(r"second copy of LLVM: .*libllvmlite\.so", errors)), 2, errors)


class StaticLibrary(WithLlvm):
    def install(self):
        self.execute("cmake", "--install", BUILD, "--prefix", "prefix")
        return self.folder / "prefix"

    def check_runs_alone(self, host):
        self.assertNotRegex(self.execute("objdump", "-p", host).stdout, r"NEEDED +lib(LLVM|llscope)")
        # The Collatz sequence of 27 has 41 odd steps and 70 even ones.
        self.assertCountEqual(self.execute(host, env={"LD_LIBRARY_PATH": self.ask_llvm("--libdir")[0]}).stdout.splitlines(), [
            "the host called step 111 times", "step called triple 41 times, indirectly",
            "step called halve 70 times, indirectly"])

    def test_a_host_builds_through_pkg_config(self):
        flags = self.execute("pkgconf", "--cflags", "--libs", "llscope-static",
                             env={"PKG_CONFIG_PATH": f"{self.install()}/lib/pkgconfig"}).stdout
        self.check_runs_alone(self.build_natively(HOSTS / "calls.c", *shlex.split(flags), LLD, "-s"))

    def test_its_inner_names_cannot_clash_with_a_hosts(self):
        names = self.execute(LLVM_BIN / "llvm-nm", "-gUj", BUILD / "lib" / "libllscope.a").stdout.split()
        self.assertIn("llscope_session_create", names)
        self.assertEqual([name for name in names if not name.startswith(("llscope", "_Z"))], [])

    @long
    def test_the_examples_build_through_find_package_and_answer_as_the_shared_ones_do(self):
        prefix = self.install()
        for kind in ("llscope", "static"):
            self.execute("cmake", "-S", HOSTS, "-B", kind, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}",
                         f"-DCMAKE_C_COMPILER={CLANG}", f"-DCMAKE_EXE_LINKER_FLAGS={LLD}", f"-DLIBRARY=llscope::{kind}")
            self.execute("cmake", "--build", kind)
        self.check_runs_alone("static/calls")
        fib = HOSTS / "calculator" / "fib.calc"
        for name, *arguments in (("stack",), ("memory",), ("calculator", fib, "0"), ("calculator", fib, "10")):
            self.assertEqual(*(self.execute(f"{kind}/{name}", *arguments).stdout for kind in ("llscope", "static")))
        self.assertLessEqual({"InstCombinePass", f"{LLVM_TARGET} Assembly Printer"},
                             {p["name"] for p in self.view("passes")["passes"]})
        self.assertEqual(re.findall(r"^ +\d+  (\w+)", self.execute("static/backtrace").stdout, re.M)[:4],
                         ["capture", "inner", "outer", "main"])
