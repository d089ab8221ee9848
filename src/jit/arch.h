// What a processor must supply for telling perf of JIT code.
#pragma once

// This defines CIE_FACTORS_AND_RETURN_REGISTER: those three fields of the CIE that LLVM writes in
// an .eh_frame, as a list of bytes.
#include "jit/processor.h"
