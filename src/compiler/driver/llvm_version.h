// Symbol versions let two LLVMs share a process, but an object of one would crash the other.
#pragma once

#include "base/error.h"

// Checks the LLVM that llscope is bound to, and the one that the host's own calls would reach.
llscope_error *llvm_check_version(void);

// Checks the library that made `object`, a C++ object with virtual functions.
llscope_error *llvm_check_maker(const void *object);
