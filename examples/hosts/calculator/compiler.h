// A small language. Each line defines a function of one integer:
//
//     fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
//
// It has + - * / < ?: and brackets, and cells: [i] reads one, and [i] = e writes one and gives e.
// A function may call itself and those above it. # begins a comment.
#pragma once

#include <llvm-c/Types.h>

// The module calls `on_fault` for a bad division, and that must not return.
LLVMModuleRef compile(LLVMContextRef context, const char *path, const char *source,
                      void (*on_fault)(void));
