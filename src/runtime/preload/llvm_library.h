// A shared LLVM that the program has loaded, and the agent that was built for it.
#pragma once

#include "runtime/agent.h"

#include <link.h>

struct llvm_library {
    const struct link_map *_Atomic file;
    void *_Atomic handle; // keeps it loaded
    const struct agent *_Atomic agent;
    _Atomic bool lacks_agent;
    _Atomic bool has_jit;       // the program has made one with it
    _Atomic bool missed_passes; // it has optimised something unseen
};

// NULL when the program has too many.
struct llvm_library *llvm_library_at(const void *address);
// NULL when it has no such symbol.
void *llvm_library_find(const struct llvm_library *llvm, const char *symbol);

// Loads the agent the first time. NULL when there is none that fits, or none may be used.
const struct agent *llvm_library_agent(struct llvm_library *llvm);
// The same, for a JIT that the program is making. If there is none, a note says why.
const struct agent *llvm_library_agent_for_jit(struct llvm_library *llvm);
bool llvm_library_has_agent_in(const struct llvm_library *llvm, const struct link_map *file);
