#pragma once

#include "base/error.h"

// Fails unless $RUSTC, or else rustc, is there and writes bitcode that this LLVM reads.
llscope_error *rustc_check_version(void);
