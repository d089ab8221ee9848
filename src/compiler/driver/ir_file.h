// Compiles IR in this process.
#pragma once

#include "bridge/machine.h"
#include "format/unit/unit.h"
#include "llscope/compile.h"

#include <llvm-c/Core.h>

// Parses and verifies text or bitcode into a context of its own. Errors name the file.
llscope_error *ir_load(const char *name, const char *bytes, size_t size, LLVMModuleRef *module);
// Faster, for clang's bitcode that will not run. The module must not be used once the bytes are
// gone.
llscope_error *ir_load_to_inspect(const char *name, const char *bytes, size_t size,
                                  LLVMModuleRef *module);
// Until it is called with NULL, LLVM's first error goes to `*first` instead of ending the process.
void ir_keep_errors(LLVMModuleRef module, llscope_error **first);
// Disposes of the module and its context. Accepts NULL.
void ir_dispose(LLVMModuleRef module);

// Optimises the module as the options say, and measures the code of a copy.
llscope_error *ir_compile(LLVMModuleRef module, const llscope_compile_options *options,
                          uint32_t collect, uint32_t details, struct unit *unit);
// Only runs this pipeline, with the options' plugins.
llscope_error *ir_run_pipeline(LLVMModuleRef module, const llscope_compile_options *options,
                               const char *pipeline);
// As bridge_spell_pipeline, for the options' pipeline. It appends to both texts.
llscope_error *ir_spell_pipeline(const llscope_compile_options *options, const char *pass_class,
                                 struct text *pipeline, struct text *name);
// Generates the code of a module that ir_compile has had, with the same options.
llscope_error *ir_write_object(LLVMModuleRef module, const llscope_compile_options *options,
                               struct bridge_codegen_observer observer, const char *path);

// Prepares this machine's target, once. ir_compile prepares the others.
void llvm_initialize(void);
