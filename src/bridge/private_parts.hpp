// What llscope needs of LLVM's private members and layouts. Any new LLVM may change these, so they
// are all reached here, or in private_jit.hpp.
#pragma once

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace llvm {
class DiagnosticLocation;
class DICompileUnit;
class DIFile;
class LLVMContext;
class MCAssembler;
class MCObjectWriter;
class Pass;
class PMDataManager;
class PMTopLevelManager;
class PipelineTuningOptions;
} // namespace llvm

// The legacy pass that this thread is in, or null.
llvm::Pass *running_pass();

// Null for a kind of manager that is not known.
llvm::PMTopLevelManager *top_manager_of(LLVMPassManagerRef manager);
llvm::ArrayRef<llvm::PMDataManager *> inner_managers_of(llvm::PMTopLevelManager &top);
llvm::SmallVectorImpl<llvm::Pass *> &scheduled_passes_of(llvm::PMDataManager &manager);
// The manager remembers by its address what a pass needs, and a later pass may get that address.
void forget_usage(llvm::PMTopLevelManager &top, llvm::Pass *pass);

// What the C API's setters have stored. `tuning` is null if this LLVM's layout is not known.
struct PassBuilderOptions {
    bool logs, verifies;
    const char *alias_pipeline; // may be null
    const llvm::PipelineTuningOptions *tuning;
};
PassBuilderOptions read_options(LLVMPassBuilderOptionsRef options);

// Whether the context hides from its handler the remarks that nobody asked for.
bool hides_remarks(const llvm::LLVMContext &context);

std::unique_ptr<llvm::MCObjectWriter> &writer_of(llvm::MCAssembler &assembler);

unsigned &emission_kind_of(llvm::DICompileUnit &unit);

llvm::DIFile *file_of(const llvm::DiagnosticLocation &location);
