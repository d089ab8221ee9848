// Links objects into an executable, with clang's driver and lld.
#pragma once

#include "base/error.h"
#include "llscope/compile.h"

struct link_request {
    const char *const *objects;
    const char *const *sources; // what to call each object in a message
    size_t count;
    const char *first_library; // it is loaded before any other, whether or not it is used
    const char *output;
};

llscope_error *link_program(const llscope_compile_options *options,
                            const struct link_request *request);
