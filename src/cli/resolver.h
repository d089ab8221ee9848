// Gives a JIT the symbols that the program leaves undefined.
#pragma once

#include "base/names.h"
#include "cli/libraries.h"

struct resolver {
    struct libraries libraries;
    struct names missing_names;
    index_array missing;
    bool refused_sections;
};

// The resolver must outlive the JIT.
llscope_error *resolver_install(struct resolver *resolver, const struct options *options,
                                LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library);
