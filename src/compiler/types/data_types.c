#include "compiler/types/data_types.h"

#include "bridge/debug_types.h"
#include "bridge/dwarf_constants.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// Damaged metadata may have a cycle.
enum { MOST_NESTING = 64 };

static bool is_record(uint32_t tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_transparent(uint32_t tag) {
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type || tag == DW_TAG_template_alias;
}

// Without template arguments. clang's IR calls a struct without a name "anon".
static uint64_t plain_name_key(const struct data_types *types, LLVMMetadataRef node) {
    LLVMMetadataRef alias = map_get_pointer(&types->typedefs, KEY(node));
    struct slice name = bridge_debug_node(alias ? alias : node).name;
    name = name.length ? name : (struct slice){"anon", 4};
    const char *arguments = memchr(name.bytes, '<', name.length);
    return XXH3_64bits(name.bytes, arguments ? (size_t)(arguments - name.bytes) : name.length) | 1;
}

// "struct.", the scopes, the name, and perhaps a number or ".base".
static uint64_t ir_name_key(LLVMTypeRef ir_type) {
    const char *name = strchr(LLVMGetStructName(ir_type), '.') + 1;
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    return XXH3_64bits(name, strcspn(name, ".")) | 1;
}

static void list_type(void *user, LLVMMetadataRef node) {
    struct data_types *types = user;
    struct bridge_debug_node type = bridge_debug_node(node);
    if (is_record(type.tag) && !type.is_declaration)
        types->failed |= !!PUSH(types->namesakes, {node});
    if (type.tag != DW_TAG_typedef || map_get(&types->typedefs, KEY(type.base)))
        return;
    struct bridge_debug_node base = bridge_debug_node(type.base);
    if (is_record(base.tag) && !base.name.length)
        types->failed |= !!map_put(&types->typedefs, KEY(type.base), KEY(node));
}

void data_types_init(struct data_types *types, LLVMModuleRef module) {
    // Linking merges the IR types that have the same elements, whatever their names.
    *types = (struct data_types){module, LLVMGetModuleDataLayout(module),
                                 .trusts_ir_names =
                                     LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu") == 1};
    bridge_each_debug_type(module, list_type, types);
    for (uint32_t i = 0; i < types->namesakes.count && !types->failed; i++) {
        struct namesake *type = &types->namesakes.items[i];
        uint64_t key = plain_name_key(types, type->node);
        type->earlier = (uint32_t)map_get(&types->by_name, key);
        types->failed |= !!map_put(&types->by_name, key, i + 1);
    }
}

void data_types_free(struct data_types *types) {
    FOR_MAP (entry, &types->by_node) {
        struct data_type *type = (struct data_type *)(uintptr_t)entry->value;
        array_free(&type->members);
        free(type);
    }
    map_free(&types->by_node);
    map_free(&types->by_ir_type);
    map_free(&types->typedefs);
    map_free(&types->by_name);
    array_free(&types->namesakes);
}

static bool is_standard(LLVMMetadataRef scope) {
    struct bridge_debug_node outermost = {0};
    for (int depth = 0; scope && depth < MOST_NESTING; depth++) {
        struct bridge_debug_node around = bridge_debug_node(scope);
        outermost = around.tag == DW_TAG_namespace ? around : outermost;
        scope = around.scope;
    }
    char name[16] = "";
    if (outermost.name.length && outermost.name.length < sizeof name)
        memcpy(name, outermost.name.bytes, outermost.name.length);
    return *name && is_one_of(name, "std __gnu_cxx core alloc hashbrown");
}

static const struct data_type *read_type(struct data_types *types, LLVMMetadataRef node, int depth);

static void add_member(struct data_types *types, struct data_type *type, LLVMMetadataRef node,
                       int depth) {
    struct bridge_debug_node part = bridge_debug_node(node);
    bool is_base = part.tag == DW_TAG_inheritance;
    type->has_virtual_base |= is_base && part.is_virtual;
    if ((part.tag != DW_TAG_member && !is_base) || part.is_static || part.is_virtual)
        return;
    const struct data_type *held = read_type(types, part.base, depth + 1);
    if (!held)
        return;
    type->has_virtual_base |= is_base && held->has_virtual_base;
    // An empty class may share its address with another member.
    if (held->kind == DATA_STRUCT && !held->members.count)
        return;
    uint64_t bits = part.bits ? part.bits : held->bytes * 8;
    if (bits || held->kind == DATA_ARRAY)
        types->failed |=
            !!PUSH(type->members, {node, held, part.offset_bits, bits, is_base, part.is_bit_field});
}

// Rust lists members in the order of the source. Equal offsets must keep that order.
static void sort_members(struct data_type *type) {
    struct data_member *members = type->members.items;
    for (uint32_t i = 1; i < type->members.count; i++) {
        struct data_member held = members[i];
        uint32_t at = i;
        for (; at && members[at - 1].first_bit > held.first_bit; at--)
            members[at] = members[at - 1];
        members[at] = held;
    }
}

static void read_record(struct data_types *types, struct data_type *type,
                        const struct bridge_debug_node *record, int depth) {
    for (uint32_t i = 0; i < record->part_count; i++) {
        LLVMMetadataRef node = bridge_debug_part(type->node, i);
        struct bridge_debug_node part = bridge_debug_node(node);
        add_member(types, type, node, depth);
        type->has_variants |= part.tag == DW_TAG_variant_part;
        for (uint32_t j = 0; part.tag == DW_TAG_variant_part && j < part.part_count; j++)
            add_member(types, type, bridge_debug_part(node, j), depth);
    }
    enum data_kind kind =
        record->tag == DW_TAG_union_type || type->has_variants ? DATA_UNION : DATA_STRUCT;
    sort_members(type);
    SCOPED_TEXT struct text name = {0};
    append_type_name(types, &name, type->node);
    types->failed |= name.failed;
    type->identity = XXH3_64bits_withSeed(text_string(&name), name.length, type->bytes);
    FOR_EACH (member, type->members) {
        struct slice own = bridge_debug_node(member->node).name;
        type->identity = XXH3_64bits_withSeed(own.length ? own.bytes : "", own.length,
                                              (type->identity * 31 + member->first_bit) * 31 +
                                                  member->bits + member->type->identity);
        type->arrays = MIN_OF(type->arrays + member->type->arrays, UINT32_MAX);
    }
    type->identity |= 1;
    type->is_open = kind == DATA_STRUCT && type->members.count && LAST(type->members).type->is_open;
    type->is_standard = is_standard(record->scope);
    type->kind = kind;
}

static enum data_kind kind_of_number(uint32_t encoding) {
    return encoding == DW_ATE_float           ? DATA_FLOAT
           : encoding == DW_ATE_complex_float ? DATA_OPAQUE
                                              : DATA_INTEGER;
}

static void fill_type(struct data_types *types, struct data_type *type,
                      const struct bridge_debug_node *found, int depth) {
    switch (found->tag) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        type->kind = kind_of_number(found->encoding);
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type->kind = DATA_POINTER;
        type->bytes = type->bytes ? type->bytes : LLVMPointerSize(types->layout);
        type->pointee = found->base;
        break;
    case DW_TAG_array_type:
        type->element = read_type(types, found->base, depth + 1);
        if (!type->element || !type->element->bytes)
            break;
        type->kind = DATA_ARRAY;
        type->arrays = 1 + type->element->arrays;
        // Older C declares one element for any number.
        type->is_open = type->bytes <= type->element->bytes;
        break;
    default:
        if (is_record(found->tag) && !found->is_declaration)
            read_record(types, type, found, depth);
        break;
    }
}

static const struct data_type *read_type(struct data_types *types, LLVMMetadataRef node,
                                         int depth) {
    struct bridge_debug_node found = bridge_debug_node(node);
    for (; is_transparent(found.tag) && depth < MOST_NESTING; depth++)
        found = bridge_debug_node(node = found.base);
    if (!node || depth >= MOST_NESTING)
        return NULL;
    struct data_type *type = map_get_pointer(&types->by_node, KEY(node));
    if (type)
        return type->node ? type : NULL;
    if (!(type = calloc(1, sizeof *type)) || map_put(&types->by_node, KEY(node), KEY(type))) {
        free(type);
        types->failed = true;
        return NULL;
    }
    // Until it is whole, the listed one has no node, so that it cannot hold itself.
    struct data_type whole = {.node = node, .bytes = found.bits / 8};
    fill_type(types, &whole, &found, depth);
    *type = whole;
    return type;
}

const struct data_type *data_type_of(struct data_types *types, LLVMMetadataRef node) {
    return read_type(types, node, 0);
}

bool data_types_know_name(const struct data_types *types, LLVMTypeRef ir_type) {
    const char *name =
        LLVMGetTypeKind(ir_type) == LLVMStructTypeKind ? LLVMGetStructName(ir_type) : NULL;
    return name && types->trusts_ir_names && has_prefix_in(name, "struct. class. union.");
}

static bool fits_size(const struct data_types *types, uint64_t bytes, LLVMTypeRef ir_type) {
    uint64_t ir_bytes = LLVMABISizeOfType(types->layout, ir_type);
    // As a base, a class lacks its last padding.
    return strstr(LLVMGetStructName(ir_type), ".base") ? ir_bytes <= bytes : ir_bytes == bytes;
}

bool data_type_fits_ir(const struct data_types *types, const struct data_type *type,
                       LLVMTypeRef ir_type) {
    return fits_size(types, type->bytes, ir_type) &&
           plain_name_key(types, type->node) == ir_name_key(ir_type);
}

const struct data_type *data_type_of_ir(struct data_types *types, LLVMTypeRef ir_type) {
    enum { NONE_FITS = 1 };
    uint64_t known = map_get(&types->by_ir_type, KEY(ir_type));
    if (known)
        return known == NONE_FITS ? NULL : (const struct data_type *)(uintptr_t)known;
    LLVMMetadataRef only = NULL;
    unsigned count = 0;
    for (uint64_t at = map_get(&types->by_name, ir_name_key(ir_type)); at;
         at = types->namesakes.items[at - 1].earlier) {
        LLVMMetadataRef node = types->namesakes.items[at - 1].node;
        if (fits_size(types, bridge_debug_node(node).bits / 8, ir_type)) {
            only = node;
            count++;
        }
    }
    const struct data_type *type = count == 1 ? data_type_of(types, only) : NULL;
    types->failed |= !!map_put(&types->by_ir_type, KEY(ir_type), type ? KEY(type) : NONE_FITS);
    return type;
}

enum data_kind data_kind_of_value(LLVMTypeRef value) {
    LLVMTypeKind kind = value ? LLVMGetTypeKind(value) : LLVMVoidTypeKind;
    return kind == LLVMIntegerTypeKind   ? DATA_INTEGER
           : kind == LLVMPointerTypeKind ? DATA_POINTER
           : kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind || kind == LLVMHalfTypeKind
               ? DATA_FLOAT
               : DATA_OPAQUE;
}

// A member may lie in the last padding of a base, so the later of the two counts.
const struct data_member *data_member_at(const struct data_type *type, uint64_t offset) {
    uint32_t low = 0;
    for (uint32_t high = type->members.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (type->members.items[middle].first_bit / 8 <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const struct data_member *member = low ? &type->members.items[low - 1] : NULL;
    bool is_open = type->is_open && low == type->members.count;
    return member && (is_open || offset < (member->first_bit + member->bits + 7) / 8) ? member
                                                                                      : NULL;
}
