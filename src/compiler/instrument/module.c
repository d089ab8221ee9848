// What a module needs in order to be recorded, apart from probes.
#include "compiler/instrument/instrument.h"

llscope_error *instrument_check_target(const char *triple) {
    if (!*triple ||
        (starts_with(triple, "x86_64") && strstr(triple, "linux") && !strstr(triple, "x32")))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "it is for %s, and only x86-64 Linux code can run here; `llscope stack`, "
                     "`llscope passes` and `llscope cc --collect=none` take any target",
                     triple);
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
