"""second_llvm.py LIBLLSCOPE OTHER PREFIX   gives each public function a handle from a second copy of LLVM

OTHER is a library that has LLVM's C API, with PREFIX before each name. For each function and each
handle that it takes, this prints the function, the handle's type and the error, as JSON.
"""

import ctypes
import json
import pathlib
import platform
import re
import sys

TARGET, NAME = {"x86_64": ("X86", b"x86-64"), "aarch64": ("AArch64", b"aarch64")}[platform.machine()]
HEADERS = "".join(path.read_text() for path in (pathlib.Path(__file__).parents[2] / "include/llscope").glob("*.h"))
POINTER = ctypes.c_void_p


class Library:
    def __init__(self, path, prefix=""):
        self.library, self.prefix = ctypes.CDLL(path), prefix

    def call(self, name, *arguments):
        function = getattr(self.library, self.prefix + name)
        function.restype = POINTER
        return POINTER(function(*arguments))

    def make(self, name, *arguments):
        """Calls a function that gives its result through its first argument."""
        made = POINTER()
        self.call(name, ctypes.byref(made), *arguments)
        assert made, name
        return made


def handles_of(llvm):
    for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
        llvm.call(f"LLVMInitialize{TARGET}{part}")
    context, jit = llvm.call("LLVMContextCreate"), llvm.make("LLVMOrcCreateLLJIT", None)
    layer = llvm.call("LLVMOrcLLJITGetObjLinkingLayer", jit)

    def module():
        return llvm.call("LLVMModuleCreateWithNameInContext", b"module", context)

    return {
        "LLVMContextRef": context,
        "LLVMModuleRef": module(),
        "LLVMOrcLLJITRef": jit,
        "LLVMOrcObjectLayerRef": layer,
        "llscope_compile_layer *": layer,  # the C API has none, and a call that is refused uses neither
        "LLVMExecutionEngineRef": llvm.make("LLVMCreateMCJITCompilerForModule", module(), None, 0, None),
        "LLVMPassManagerRef": llvm.call("LLVMCreatePassManager"),
        "LLVMTargetMachineRef": llvm.call("LLVMCreateTargetMachine", llvm.call("LLVMGetTargetFromName", NAME),
                                          f"{platform.machine()}-linux-gnu".encode(), b"", b"", 0, 0, 0),
    }


def main():
    other, own = Library(sys.argv[2], sys.argv[3]), Library(sys.argv[1])
    foreign, arguments = handles_of(other), handles_of(own)
    message = POINTER()
    for kind in ("session", "timer"):
        arguments[f"llscope_{kind} *"] = made = POINTER()
        assert not own.call(f"llscope_{kind}_create", None, ctypes.byref(made))
    arguments.update({"LLVMPassBuilderOptionsRef": own.call("LLVMCreatePassBuilderOptions"), "LLVMCodeGenFileType": 1,
                      "llscope_phase": 2, "char **": ctypes.byref(message), "const char *": b"verify"})
    readers = {
        "llscope_error *": lambda error: own.call("llscope_error_message", error) if error else None,
        "LLVMErrorRef": lambda error: other.call("LLVMGetErrorMessage", error) if error else None,
        "LLVMBool": lambda failed: message if failed else None,
    }
    results = []
    for result, name, parameters in re.findall(r"LLSCOPE_API ([^(;]*?)\s*(llscope_\w+)\(([^;]*)\);", HEADERS):
        types = [re.sub(r"\s*\w+$", "", parameter.strip()) for parameter in parameters.split(",")]
        # A new kind of handle needs a line above.
        assert all(kind in arguments for kind in types if re.fullmatch(r"LLVM\w+Ref", kind)), name
        for kind in foreign.keys() & types:
            given = {**arguments, kind: foreign[kind]}
            returned = own.call(name, *(given.get(each, ctypes.create_string_buffer(256)) for each in types))
            if result == "int":
                results.append((name, kind, ctypes.c_int(returned.value or 0).value))
            else:
                text = readers[result](returned)
                results.append((name, kind, text and ctypes.string_at(text).decode()))
    print(json.dumps(results))


main()
