// Compiles a Rust program, with all that it uses of the standard library, to one module's bitcode.
#pragma once

#include "base/text.h"
#include "llscope/compile.h"

llscope_error *rustc_compile(const char *path, const llscope_compile_options *options,
                             bool wants_types, struct text *bitcode, struct text *messages);
