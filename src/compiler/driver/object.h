// Compiles a file of any language to an object that carries its unit.
#pragma once

#include "compiler/driver/clang.h"

// Errors name the file.
llscope_error *object_build(const char *path, const llscope_compile_options *options,
                            const struct object_request *request);
