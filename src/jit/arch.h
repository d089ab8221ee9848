// What a processor must supply for telling perf of JIT code.
#pragma once

// This defines CIE_FACTORS_AND_RETURN_REGISTER: those three fields of the CIE that LLVM writes in
// an .eh_frame, as a list of bytes.
#include "jit/processor.h"

#include <stdint.h>

// The address of an external symbol, read back from the place in loaded code where RuntimeDyld has
// applied a relocation. 0 for a type that does not tell.
uint64_t arch_relocated_symbol(uint32_t type, uint64_t place, uint64_t addend);
