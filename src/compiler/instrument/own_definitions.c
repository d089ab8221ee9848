// A program may define a function of the C library's in one module and call it in another. The
// definition then records its own accesses, and the call must not count them again.
//
// In a build, the definition brings a symbol with it, to which each caller has a weak reference.
// A JIT may not link such a reference, so there the definition sets a word in this process.
#include "compiler/instrument/emit.h"

#include "compiler/describe/library_accesses.h"

#include <stdio.h>

static _Atomic uint64_t defined_in_jit[LIBRARY_FUNCTIONS];

static LLVMValueRef marker_of(const struct emitter *emitter, const char *symbol) {
    LLVMModuleRef module = emitter->description->module;
    char name[64];
    snprintf(name, sizeof name, "llscope_records_%s", symbol);
    LLVMValueRef marker = LLVMGetNamedGlobal(module, name);
    if (marker)
        return marker;
    marker = LLVMAddGlobal(module, LLVMInt8TypeInContext(emitter->context), name);
    LLVMSetGlobalConstant(marker, true);
    LLVMSetLinkage(marker, LLVMExternalWeakLinkage);
    return marker;
}

static void mark_definition(const struct emitter *emitter, LLVMValueRef definition) {
    int number = library_function_number(ir_name(definition));
    if (number < 0 || !ir_is_defined(definition) || ir_is_local(definition))
        return;
    const struct unit *unit = emitter->unit;
    name_id symbol = names_find(&unit->names, ir_name(definition));
    FOR_ROWS (function, unit->functions)
        if (function->symbol == symbol && (function->flags & FUNCTION_SKIPPED))
            return;
    if (emitter->thread) {
        defined_in_jit[number] = true;
        return;
    }
    LLVMValueRef marker = marker_of(emitter, ir_name(definition));
    LLVMSetInitializer(marker, LLVMConstNull(LLVMGlobalGetValueType(marker)));
    LLVMSetLinkage(marker, LLVMWeakAnyLinkage);
    LLVMSetVisibility(marker, LLVMGetVisibility(definition));
}

void emit_own_definitions(const struct emitter *emitter) {
    FOR_FUNCTIONS (function, emitter->description->module)
        mark_definition(emitter, function);
    FOR_ALIASES (alias, emitter->description->module)
        mark_definition(emitter, alias);
}

LLVMValueRef emit_is_the_librarys(struct emitter *emitter, const char *symbol) {
    if (!emitter->thread)
        return LLVMBuildIsNull(emitter->builder, marker_of(emitter, symbol), "");
    LLVMTypeRef word = LLVMInt64TypeInContext(emitter->context);
    LLVMValueRef address =
        LLVMConstInt(word, KEY(&defined_in_jit[library_function_number(symbol)]), false);
    return LLVMBuildIsNull(
        emitter->builder,
        emitter->probes->lengths->load(emitter, address, LLVMConstInt(word, 1, false)), "");
}
