// An ordinary LLJIT host, for the examples to add llscope to.
#pragma once

#include <llscope/llscope.h>

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm/Config/llvm-config.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void fail(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(1);
}

static inline void check(llscope_error *error) {
    if (error)
        fail(llscope_error_message(error));
}

static inline void check_llvm(LLVMErrorRef error) {
    if (error)
        fail(LLVMGetErrorMessage(error));
}

static inline LLVMOrcLLJITRef create_jit(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMOrcLLJITRef jit = NULL;
    check_llvm(LLVMOrcCreateLLJIT(&jit, NULL));
    return jit;
}

// A context, and the handle through which a JIT comes to own it.
struct context {
    LLVMContextRef llvm;
    LLVMOrcThreadSafeContextRef owner;
};

static inline struct context create_context(void) {
#if LLVM_VERSION_MAJOR >= 21
    LLVMContextRef llvm = LLVMContextCreate();
    return (struct context){llvm, LLVMOrcCreateNewThreadSafeContextFromLLVMContext(llvm)};
#else
    LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContext();
    return (struct context){LLVMOrcThreadSafeContextGetContext(owner), owner};
#endif
}

static inline LLVMModuleRef parse_ir(struct context context, const char *ir) {
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir, strlen(ir), "example");
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (LLVMParseIRInContext(context.llvm, text, &module, &message))
        fail(message);
    return module;
}

// Gives both the module and its context to the JIT.
static inline void add_module(LLVMOrcLLJITRef jit, struct context context, LLVMModuleRef module) {
    check_llvm(
        LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                    LLVMOrcCreateNewThreadSafeModule(module, context.owner)));
    LLVMOrcDisposeThreadSafeContext(context.owner);
}

static inline void add_ir(LLVMOrcLLJITRef jit, const char *ir) {
    struct context context = create_context();
    add_module(jit, context, parse_ir(context, ir));
}

typedef int64_t jit_function(int64_t);

static inline jit_function *find(LLVMOrcLLJITRef jit, const char *symbol) {
    LLVMOrcExecutorAddress address = 0;
    check_llvm(LLVMOrcLLJITLookup(jit, &address, symbol));
    return (jit_function *)address;
}
