// A host's calls of its shared LLVM, which the runtime stands in for. llvm_exports.c explains how.
#pragma once

#include "runtime/arch.h"
#include "runtime/preload/llvm_library.h"

enum { LLVM_CALL_WORDS = 5 };

// A method's object is its first word. A result that is a class is written through a pointer, which
// comes before even that.
struct llvm_call {
    void *words[LLVM_CALL_WORDS];
    void *(*real)(void *, void *, void *, void *, void *);
    struct llvm_library *llvm; // that has `real`
    bool may_make_jit;         // the caller or the program refers to a function that makes one
    bool returns_class;
};

static inline void *llvm_call_real(const struct llvm_call *call) {
    void *const *words = call->words;
    return call->returns_class ? arch_call_for_class((void *)call->real, words[0], words[1],
                                                     words[2], words[3], words[4])
                               : call->real(words[0], words[1], words[2], words[3], words[4]);
}

// Each is called only while JITs are recorded, and returns what the host is to get.
typedef void *llvm_stand_in(const struct llvm_call *call);

// In llvm_jits.c.
llvm_stand_in llvm_construct_lljit, llvm_create_lljit, llvm_construct_compile_layer,
    llvm_build_engine, llvm_create_engine;
// In llvm_debugger.c.
llvm_stand_in llvm_create_loader, llvm_construct_loader, llvm_add_listener, llvm_enable_debugger,
    llvm_enable_debugger_in_c;
// In llvm_optimizer.c.
llvm_stand_in llvm_register_module_analyses, llvm_register_call_graph_analyses,
    llvm_register_function_analyses, llvm_register_loop_analyses, llvm_run_module_passes,
    llvm_run_function_passes, llvm_run_module_pipeline, llvm_run_function_pipeline,
    llvm_run_legacy_module_passes, llvm_run_legacy_function_passes;

// Brackets the making of an LLJIT, on its thread. The end makes it register its code with gdb,
// unless an agent follows it.
void llvm_debugger_begin_lljit(void);
void llvm_debugger_end_lljit(const struct llvm_call *call, void *jit, bool is_followed);
