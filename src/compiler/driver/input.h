// A file that is given to compile, in whichever language. Errors name it.
#pragma once

#include "compiler/driver/clang.h"
#include "format/unit/unit.h"

#include <llvm-c/Types.h>

llscope_error *input_read_options(const llscope_compile_options *given,
                                  llscope_compile_options *options);
llscope_error *input_check(const char *path);
bool input_needs_clang(const char *path);

// For a file that is compiled in this process. `job` is the running clang of a C or C++ source.
llscope_error *input_read_ir(const char *path, const llscope_compile_options *options,
                             uint32_t collect, struct clang_job *job, struct text *ir);
// As ir_compile, but rustc has optimised its own code. The error does not name the file.
llscope_error *input_compile_ir(const char *path, LLVMModuleRef module,
                                const llscope_compile_options *options, uint32_t collect,
                                uint32_t details, struct unit *unit);
