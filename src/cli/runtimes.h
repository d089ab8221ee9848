// The runtimes that clang links for some options: `run` loads OpenMP's, and refuses a sanitizer's.
#pragma once

#include "cli/options.h"

#define USE_A_BUILD "Build the program with `llscope cc`, and run it under `llscope record`."
#define NO_SANITIZERS "the JIT cannot link a sanitizer's runtime. " USE_A_BUILD

bool runtimes_want_openmp(const struct options *options);
// Refuses what would otherwise be ignored, because it leaves no mark on the code.
llscope_error *runtimes_check(const struct options *options);
// What to do about an undefined symbol, or NULL when it is no runtime's.
const char *runtimes_advice(const char *symbol);
