// Timing the pass managers that a C++ host owns. All of this is inline over llscope/passes.h.
#ifndef LLSCOPE_PASSES_HPP
#define LLSCOPE_PASSES_HPP

#include "llscope/passes.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>

namespace llscope {

// Times every pass and analysis that reports to `callbacks`. See llscope_timer_hook.
inline llscope_error *time_passes(llscope_timer *timer,
                                  llvm::PassInstrumentationCallbacks &callbacks) {
    llvm::LLVMContext of_the_host;
    llscope_error *error = llscope_check_context(llvm::wrap(&of_the_host));
    return error ? error : llscope_timer_hook(timer, &callbacks);
}

// Times the runs of a legacy PassManager or FunctionPassManager while it lives. Declare it after
// the manager has all its passes. See llscope_timer_begin_legacy.
class legacy_timing {
public:
    legacy_timing(llscope_timer *timer, llvm::legacy::PassManagerBase &manager,
                  llvm::Module &module, llscope_phase phase = LLSCOPE_PHASE_CODEGEN)
        : timer(timer), failure(llscope_timer_begin_legacy(timer, llvm::wrap(&module),
                                                           llvm::wrap(&manager), phase)) {}
    legacy_timing(const legacy_timing &) = delete;
    legacy_timing &operator=(const legacy_timing &) = delete;
    ~legacy_timing() {
        llscope_error_destroy(failure ? failure : llscope_timer_end_legacy(timer));
    }

    // Why nothing is being timed, or null. It belongs to this object.
    const llscope_error *error() const {
        return failure;
    }

private:
    llscope_timer *timer;
    llscope_error *failure;
};

} // namespace llscope

#endif
