#include "jit/caches.h"

#include "base/text.h"
#include "bridge/object.h"
#include "compiler/describe/ir.h"

#include <stdio.h>

#define DISGUISE "llscope-"
enum { DISGUISE_LENGTH = sizeof DISGUISE + 16 };

struct comparison {
    LLVMModuleRef module;
    bool lacks_function;
};

static void compare_symbol(void *user, const struct bridge_symbol *symbol) {
    struct comparison *comparison = user;
    if (!symbol->code || symbol->local || symbol->weak)
        return;
    LLVMValueRef function = LLVMGetNamedFunction(comparison->module, symbol->name.bytes);
    comparison->lacks_function |=
        function
            ? LLVMIsDeclaration(function)
            : !LLVMGetNamedGlobalAlias(comparison->module, symbol->name.bytes, symbol->name.length);
}

static bool does_anything(LLVMValueRef function) {
    LLVMValueRef first = ir_first_instruction(LLVMGetEntryBasicBlock(function));
    return LLVMIsAReturnInst(first)
               ? LLVMGetNumOperands(first) && !LLVMIsUndef(LLVMGetOperand(first, 0))
               : !LLVMIsAUnreachableInst(first);
}

bool cache_can_be_passed_over(LLVMModuleRef module, struct slice bytes) {
    bool has_code = false;
    FOR_FUNCTIONS (function, module)
        has_code |= ir_is_defined(function) && does_anything(function);
    bridge_object *object = bridge_object_from_bytes(bytes);
    struct comparison comparison = {module, !object};
    if (object)
        bridge_object_symbols(object, compare_symbol, &comparison);
    bridge_object_destroy(object);
    return has_code && !comparison.lacks_function;
}

// A cache may take the name for a path, and replace its extension.
static size_t start_of_file_name(const char *name, size_t length) {
    const char *slash = memrchr(name, '/', length);
    return slash ? (size_t)(slash + 1 - name) : 0;
}

// Without memory, the module loses its own name.
void cache_disguise(LLVMModuleRef module, uint64_t unique) {
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    size_t start = start_of_file_name(name, length);
    char disguise[DISGUISE_LENGTH + 1];
    snprintf(disguise, sizeof disguise, DISGUISE "%016lx-", unique);
    SCOPED_TEXT struct text disguised = {0};
    text_append(&disguised, name, start);
    text_add(&disguised, disguise);
    text_append(&disguised, name + start, length - start);
    LLVMSetModuleIdentifier(module, disguised.failed ? disguise : disguised.bytes,
                            disguised.failed ? DISGUISE_LENGTH : disguised.length);
}

// Without memory, the module keeps the longer name.
void cache_undisguise(LLVMModuleRef module) {
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    size_t start = start_of_file_name(name, length);
    if (length - start < DISGUISE_LENGTH || !starts_with(name + start, DISGUISE))
        return;
    SCOPED_TEXT struct text plain = {0};
    text_append(&plain, name, start);
    text_append(&plain, name + start + DISGUISE_LENGTH, length - start - DISGUISE_LENGTH);
    if (!plain.failed)
        LLVMSetModuleIdentifier(module, text_string(&plain), plain.length);
}
