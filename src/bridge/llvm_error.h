#pragma once

#include "base/error.h"

#include <llvm-c/Error.h>

// Consumes LLVM's error. NULL stays NULL.
static inline llscope_error *error_from_llvm(LLVMErrorRef cause) {
    if (!cause)
        return NULL;
    char *message = LLVMGetErrorMessage(cause);
    llscope_error *error = error_new(LLSCOPE_ERROR_INPUT, "%s", message);
    LLVMDisposeErrorMessage(message);
    return error;
}
