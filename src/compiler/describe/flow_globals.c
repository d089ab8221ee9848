// The first values of a module's variables, and what the linker, the loader and assembly can reach.
#include "compiler/describe/flow.h"

#include <ctype.h>

// A global's first value is written one part at a time.
struct part {
    LLVMValueRef global;
    uint64_t offset;
    LLVMValueRef holder; // the struct or array that it is the `index`th part of, or NULL
    unsigned index;
};

static void initialize_part(struct flow *flow, struct part part, LLVMValueRef value) {
    // A vtable's offsets have the type of a pointer, but are never used as one.
    bool is_offset = LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMIntToPtr &&
                     flow_is_cxx_vtable(part.global);
    uint32_t node = is_offset ? 0 : flow_node(flow, value);
    if (!node)
        return;
    uint32_t address =
        flow_derive(flow, FLOW_OFFSET, flow_node(flow, part.global), (int64_t)part.offset);
    uint32_t fields[MOST_INITIAL_FIELDS];
    unsigned count = flow_initial_fields(flow, part.global, part.holder, part.index, fields);
    for (unsigned i = 0; i < count; i++)
        flow_add_row(flow, FLOW_INITIALIZE, address, node, flow_size(flow, LLVMTypeOf(value)),
                     fields[i]);
}

static void initialize(struct flow *flow, struct part part, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_struct = LLVMIsAConstantStruct(value);
    if (!is_struct && !LLVMIsAConstantArray(value)) {
        initialize_part(flow, part, value);
        return;
    }
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
        uint64_t within = is_struct ? LLVMOffsetOfElement(flow->layout, type, i)
                                    : i * (uint64_t)flow_size(flow, LLVMGetElementType(type));
        initialize(flow, (struct part){part.global, part.offset + within, value, i},
                   LLVMGetOperand(value, i));
    }
}

static void mention(struct flow *flow, const struct text *word) {
    LLVMModuleRef module = flow->description->module;
    LLVMValueRef named = LLVMGetNamedFunction(module, word->bytes);
    named = named ? named : LLVMGetNamedGlobal(module, word->bytes);
    named = named ? named : LLVMGetNamedGlobalAlias(module, word->bytes, word->length);
    if (named) {
        flow_add(flow, FLOW_ESCAPE, 0, flow_node(flow, named), 0);
        return;
    }
    name_id symbol = names_add(&flow->unit->names, word->bytes, word->length);
    if (symbol && !map_get(&flow->mentioned, symbol)) {
        flow->unit->failed |= !!map_put(&flow->mentioned, symbol, true);
        (void)UNIT_ADD(flow->unit, mentions, {symbol});
    }
}

// The first word of a statement is what it does, or a label. Any other may be a symbol.
void flow_assembly(struct flow *flow, const char *text, size_t length) {
    SCOPED_TEXT struct text word = {0};
    bool is_first = true;
    for (size_t at = 0; at <= length; at++) {
        if (at < length && (isalnum((unsigned char)text[at]) || text[at] == '_')) {
            text_append(&word, text + at, 1);
            continue;
        }
        if (word.length && !is_first)
            mention(flow, &word);
        is_first = (is_first && !word.length) || (at < length && strchr("\n;", text[at]));
        text_clear(&word);
    }
    flow->unit->failed |= word.failed;
}

static bool has_own_section(LLVMValueRef global) {
    const char *section = LLVMGetSection(global);
    return section && *section && !starts_with(section, ".text") &&
           !starts_with(section, ".data") && !starts_with(section, ".rodata") &&
           !starts_with(section, ".bss");
}

void flow_globals(struct flow *flow) {
    LLVMModuleRef module = flow->description->module;
    FOR_GLOBALS (global, module) {
        if (LLVMGetInitializer(global))
            initialize(flow, (struct part){global}, LLVMGetInitializer(global));
        // The linker and the loader reach these without their names.
        if (starts_with(ir_name(global), "llvm.") || has_own_section(global) ||
            LLVMIsExternallyInitialized(global))
            flow_add(flow, FLOW_ESCAPE, 0, flow_node(flow, global), 0);
    }
    // Another file may use the variable under its alias, which it takes for an unseen variable.
    FOR_ALIASES (alias, module)
        if (!ir_is_local(alias) &&
            LLVMGetTypeKind(LLVMGlobalGetValueType(alias)) != LLVMFunctionTypeKind)
            flow_add(flow, FLOW_ESCAPE, 0, flow_node(flow, alias), 0);
    for (LLVMValueRef ifunc = LLVMGetFirstGlobalIFunc(module); ifunc;
         ifunc = LLVMGetNextGlobalIFunc(ifunc))
        flow_add(flow, FLOW_ESCAPE, 0, flow_node(flow, LLVMGetGlobalIFuncResolver(ifunc)), 0);
    size_t length = 0;
    const char *assembly = LLVMGetModuleInlineAsm(module, &length);
    flow_assembly(flow, assembly, length);
}
