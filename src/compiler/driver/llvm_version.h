// A process may hold several copies of LLVM, shared or linked into other files. An object of one
// would crash another, even of the same version, because LLVM tells types apart by addresses.
#pragma once

#include "base/error.h"

#include <llvm-c/Types.h>

// Checks the LLVM that llscope is bound to, and the one that the host's own calls would reach. A
// library's private copy passes.
llscope_error *llvm_check_version(void);

// Checks that llscope's LLVM made `object`, a C++ object with virtual functions, or NULL.
llscope_error *llvm_check_maker(const void *object);

llscope_error *llvm_check_context(LLVMContextRef context);
llscope_error *llvm_check_module(LLVMModuleRef module);
