"""A JIT host in Python, over ctypes. Usage: host.py [PATH-TO-LIBLLSCOPE]"""

import ctypes
import platform
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

IR = b"""
define i64 @fib(i64 %n) {
  %small = icmp slt i64 %n, 2
  br i1 %small, label %done, label %more
more:
  %n1 = sub i64 %n, 1
  %n2 = sub i64 %n, 2
  %f1 = call i64 @fib(i64 %n1)
  %f2 = call i64 @fib(i64 %n2)
  %sum = add i64 %f1, %f2
  ret i64 %sum
done:
  ret i64 %n
}
"""

TARGET = {"x86_64": "X86", "aarch64": "AArch64"}[platform.machine()]
COLLECT_FRAMES, COLLECT_CALLS = 1 << 0, 1 << 3


class SessionOptions(ctypes.Structure):
    """A struct's first fields are enough, since it begins with its size."""
    _fields_ = [("size", c_size_t), ("collect", c_uint32), ("line_bytes", c_uint32)]


class Frame(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("symbol", c_char_p), ("llvm_bytes", c_uint64), ("frame_bytes", c_uint64)]


class Place(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("symbol", c_char_p)]


class Edge(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("site", POINTER(Place)), ("callee", c_char_p)]


# LLVM's functions are found through the library that depends on them.
library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libllscope.so.0")


def call(name: str, *arguments: Any) -> c_void_p:
    function = getattr(library, name)
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def checked(name: str, *arguments: Any) -> None:
    error = call(name, *arguments)
    if error:
        message = call("LLVMGetErrorMessage" if name.startswith("LLVM") else "llscope_error_message", error)
        raise RuntimeError(ctypes.string_at(message).decode())


def create_jit() -> c_void_p:
    for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
        call(f"LLVMInitialize{TARGET}{part}")
    jit = c_void_p()
    checked("LLVMOrcCreateLLJIT", byref(jit), None)
    return jit


def add_ir(jit: c_void_p, ir: bytes) -> None:
    if hasattr(library, "LLVMOrcThreadSafeContextGetContext"):  # before LLVM 21
        owner = call("LLVMOrcCreateNewThreadSafeContext")
        context = call("LLVMOrcThreadSafeContextGetContext", owner)
    else:
        context = call("LLVMContextCreate")
        owner = call("LLVMOrcCreateNewThreadSafeContextFromLLVMContext", context)
    text = call("LLVMCreateMemoryBufferWithMemoryRangeCopy", ir, c_size_t(len(ir)), b"example")
    module, message = c_void_p(), c_char_p()
    if library.LLVMParseIRInContext(context, text, byref(module), byref(message)):
        raise RuntimeError(message.value)
    checked("LLVMOrcLLJITAddLLVMIRModule", jit, call("LLVMOrcLLJITGetMainJITDylib", jit),
            call("LLVMOrcCreateNewThreadSafeModule", module, owner))
    call("LLVMOrcDisposeThreadSafeContext", owner)


def print_frame(user: int, frame: Any) -> int:
    print(f"{frame[0].symbol.decode()} has a frame of {frame[0].frame_bytes} bytes")
    return 0


def print_edge(user: int, edge: Any, count: int) -> None:
    caller = edge[0].site[0].symbol.decode() if edge[0].site else "Python"
    print(f"{caller} called {edge[0].callee.decode()} {count} times")


def main() -> None:
    jit, session, address = create_jit(), c_void_p(), c_uint64()
    on_frame = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Frame))(print_frame)
    on_edge = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Edge), c_uint64)(print_edge)
    options = SessionOptions(ctypes.sizeof(SessionOptions), COLLECT_FRAMES | COLLECT_CALLS)
    checked("llscope_session_create", byref(options), byref(session))
    checked("llscope_session_on_frame", session, on_frame, None)
    checked("llscope_attach_lljit", session, jit)

    add_ir(jit, IR)
    checked("LLVMOrcLLJITLookup", jit, byref(address), b"fib")
    print("fib(20) is", ctypes.CFUNCTYPE(c_int64, c_int64)(address.value)(20))
    checked("llscope_session_counts", session, on_edge, None)

    checked("LLVMOrcDisposeLLJIT", jit)
    call("llscope_session_destroy", session)


if __name__ == "__main__":
    main()
