// How types are spelled.
#include "compiler/types/data_types.h"

#include "bridge/debug_types.h"
#include "bridge/dwarf_constants.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_NESTING = 32 };

static void append_slice(struct text *text, struct slice slice) {
    if (slice.length)
        text_append(text, slice.bytes, slice.length);
}

static void append_unnamed(struct text *name, LLVMMetadataRef node, uint32_t line) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(node);
    unsigned length = 0;
    const char *path = file ? LLVMDIFileGetFilename(file, &length) : NULL;
    const char *slash = length ? memrchr(path, '/', length) : NULL;
    size_t folders = slash ? (size_t)(slash + 1 - path) : 0;
    if (length)
        text_printf(name, "(unnamed at %.*s:%u)", (int)(length - folders), path + folders, line);
    else
        text_add(name, "(unnamed)");
}

static void append_scoped(const struct data_types *types, struct text *name, LLVMMetadataRef node,
                          int depth) {
    LLVMMetadataRef alias = map_get_pointer(&types->typedefs, KEY(node));
    struct bridge_debug_node own = bridge_debug_node(alias ? alias : node);
    uint32_t around = bridge_debug_node(own.scope).tag;
    if (depth < MOST_NESTING && (around == DW_TAG_namespace || around == DW_TAG_structure_type ||
                                 around == DW_TAG_class_type || around == DW_TAG_union_type)) {
        append_scoped(types, name, own.scope, depth + 1);
        text_add(name, "::");
    }
    if (own.name.length)
        append_slice(name, own.name);
    else if (own.tag == DW_TAG_namespace)
        text_add(name, "(anonymous namespace)");
    else
        append_unnamed(name, node, own.line);
}

void append_type_name(const struct data_types *types, struct text *name, LLVMMetadataRef node) {
    append_scoped(types, name, node, 0);
}

static uint64_t bits_of(LLVMMetadataRef node) {
    struct bridge_debug_node type = bridge_debug_node(node);
    for (int depth = 0; !type.bits && type.base && depth < MOST_NESTING; depth++)
        type = bridge_debug_node(type.base);
    return type.bits;
}

static void append_declared(struct text *name, LLVMMetadataRef node, int depth) {
    struct bridge_debug_node type = bridge_debug_node(node);
    if (type.name.length || !node || depth == MOST_NESTING) {
        append_slice(name, type.name.length ? type.name : (struct slice){"void", 4});
        return;
    }
    switch (type.tag) {
    case DW_TAG_subroutine_type:
        text_add(name, "function");
        return;
    case DW_TAG_union_type:
        text_add(name, "union");
        return;
    case DW_TAG_enumeration_type:
        text_add(name, "enum");
        return;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        text_add(name, "struct");
        return;
    default:
        append_declared(name, type.base, depth + 1);
    }
    uint64_t element_bits = bits_of(type.base);
    if (type.tag == DW_TAG_array_type && type.bits && element_bits)
        text_printf(name, "[%lu]", type.bits / element_bits);
    else if (type.tag == DW_TAG_array_type)
        text_add(name, "[]");
    else if (type.tag == DW_TAG_pointer_type || type.tag == DW_TAG_ptr_to_member_type)
        text_add(name, name->length && name->bytes[name->length - 1] == '*' ? "*" : " *");
    else if (type.tag == DW_TAG_reference_type || type.tag == DW_TAG_rvalue_reference_type)
        text_add(name, " &");
}

void append_declared_type(struct text *name, LLVMMetadataRef node) {
    append_declared(name, node, 0);
}
