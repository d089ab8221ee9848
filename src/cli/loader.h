// Loads a program's modules into a JIT, and does there what the linker and the loader would.
#pragma once

#include "cli/child.h"

struct initializer {
    uint32_t priority, order;
    void (*function)(int, char **, char **);
};

typedef ARRAY(struct initializer) initializer_list;

struct replacement {
    char *symbol;
    void *address;
};

// All of it lasts until the process ends.
struct loaded_program {
    llscope_main main;
    initializer_list constructors, destructors; // in the order in which they are listed
    ARRAY(struct replacement) replacements;     // its functions that shared libraries may call
};

// Takes the modules.
llscope_error *loader_load(struct child *child, LLVMOrcThreadSafeModuleRef *modules,
                           struct loaded_program *program);
