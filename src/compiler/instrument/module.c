// What a module needs in order to be recorded, apart from probes.
#include "compiler/arch.h"
#include "compiler/instrument/instrument.h"

llscope_error *instrument_check_target(const char *triple) {
    if (!*triple || arch_runs(triple))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "it is for %s, and only %s Linux code can run here; `llscope stack`, "
                     "`llscope passes` and `llscope cc --collect=none` take any target",
                     triple, arch_name);
}

static void give_symbol(LLVMValueRef global) {
    if (LLVMGetLinkage(global) == LLVMPrivateLinkage)
        LLVMSetLinkage(global, LLVMInternalLinkage);
}

void instrument_name_addresses(LLVMModuleRef module, bool variables, bool unwinding) {
    enum { ASYNCHRONOUS_TABLES = 2 };
    FOR_FUNCTIONS (function, module) {
        give_symbol(function);
        if (ir_is_defined(function) && unwinding)
            ir_add_attribute(function, "uwtable", ASYNCHRONOUS_TABLES);
    }
    FOR_GLOBALS (global, module)
        if (variables)
            give_symbol(global);
}
