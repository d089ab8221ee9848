// What a module needs in order to be recorded, apart from probes.
#include "compiler/describe/target.h"
#include "compiler/instrument/instrument.h"

#define ANY_TARGET                                                                                 \
    "`llscope stack`, `llscope passes` and `llscope cc --collect=none` take any target"

llscope_error *instrument_check_target(const char *triple) {
    if (target_probes(triple))
        return NULL;
    SCOPED_TEXT struct text names = {0};
    for (const struct target *const *target = known_targets; *target; target++)
        if ((*target)->probes)
            text_printf(&names, "%s%s", names.length ? " and " : "", (*target)->probes->name);
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "it is for %s, and only Linux code for %s can record; " ANY_TARGET, triple,
                     text_string(&names));
}

llscope_error *instrument_check_runs_here(const char *triple) {
    if (target_runs_here(triple))
        return NULL;
    return error_new(
        LLSCOPE_ERROR_UNSUPPORTED, "it is for %s, and only %s Linux code can run here; %s", triple,
        target_probes("")->name,
        target_probes(triple) ? "`llscope cc` builds it to record on its own machine" : ANY_TARGET);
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
