// Which struct field or vtable slot a load or store is of. Optimised code says so only in clang's
// alias tags, and other code only in the types of its address computations.
#include "compiler/describe/flow.h"

enum { MOST_NESTING = 64, RUST_VTABLE_HEADER_WORDS = 3 };

typedef ARRAY(LLVMValueRef) value_array;

static unsigned metadata_kind(LLVMModuleRef module, const char *name) {
    return LLVMGetMDKindIDInContext(LLVMGetModuleContext(module), name, (unsigned)strlen(name));
}

// Replaces `operands` with the node's. Anything but a node has none.
static void read_node(struct flow *flow, LLVMValueRef node, value_array *operands) {
    operands->count = 0;
    if (!node || !LLVMIsAMDNode(node))
        return;
    if (EXTEND(*operands, LLVMGetMDNodeNumOperands(node)))
        flow->unit->failed = true;
    else if (operands->count)
        LLVMGetMDNodeOperands(node, operands->items);
}

// The string that starts a node, or NULL. LLVM ends these with NUL.
static const char *name_in(const value_array *operands) {
    unsigned length = 0;
    return operands->count && operands->items[0] ? LLVMGetMDString(operands->items[0], &length)
                                                 : NULL;
}

static uint64_t number_in(const value_array *operands, uint32_t index) {
    LLVMValueRef number = index < operands->count ? operands->items[index] : NULL;
    return number && LLVMIsAConstantInt(number) ? LLVMConstIntGetZExtValue(number) : UINT64_MAX;
}

void flow_fields_start(struct flow *flow) {
    LLVMModuleRef module = flow->description->module;
    flow->fields.alias_tag = metadata_kind(module, "tbaa");
    flow->fields.invariant_tag = metadata_kind(module, "invariant.load");
    SCOPED_ARRAY value_array makers = {0};
    SCOPED_ARRAY value_array maker = {0};
    flow->unit->failed |= !!EXTEND(makers, LLVMGetNamedMetadataNumOperands(module, "llvm.ident"));
    if (makers.count)
        LLVMGetNamedMetadataOperands(module, "llvm.ident", makers.items);
    FOR_EACH (node, makers) {
        read_node(flow, *node, &maker);
        flow->fields.from_rustc |= name_in(&maker) && starts_with(name_in(&maker), "rustc");
    }
    flow->fields.types_merged = makers.count != 1 || !unit_own_file(flow->unit) ||
                                LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu") > 1;
}

void flow_fields_free(struct flow *flow) {
    map_free(&flow->fields.by_tag);
    map_free(&flow->fields.by_value);
}

uint32_t flow_field(struct flow *flow, struct unit_flow_field field) {
    if (!field.kind || field.offset >> 28)
        return 0;
    uint64_t *row =
        map_slot(&flow->fields.by_value, PAIR_KEY(field.type, field.offset << 4 | field.kind));
    flow->unit->failed |= !row;
    if (row && !*row)
        *row = UNIT_ADD(flow->unit, flow_fields, field);
    return row ? (uint32_t)*row : 0;
}

static uint32_t field_at(struct flow *flow, enum field_kind kind, name_id type, uint64_t offset) {
    return flow_field(flow,
                      (struct unit_flow_field){kind, type, (uint32_t)MIN_OF(offset, UINT32_MAX)});
}

// A scalar type is its name and its parent. Another language's types mean other things.
static bool is_clangs_type(struct flow *flow, LLVMValueRef type) {
    SCOPED_ARRAY value_array parts = {0};
    read_node(flow, type, &parts);
    for (int depth = 0; depth < MOST_NESTING && parts.count > 1; depth++)
        read_node(flow, parts.items[1], &parts);
    return name_in(&parts) && starts_with(name_in(&parts), "Simple C");
}

// A struct is its name, then each member's type and offset.
static uint32_t member_of(struct flow *flow, const value_array *members, uint64_t offset) {
    const char *name = name_in(members);
    SCOPED_TEXT struct text layout = {0};
    for (uint32_t i = 2; !*name && i < members->count; i += 2)
        text_printf(&layout, "%lu,", number_in(members, i));
    flow->unit->failed |= layout.failed;
    // A C struct that has no tag is known by its layout. C++ mangles even a C struct's name.
    bool mangled = starts_with(name, "_ZTS");
    name = !*name    ? text_string(&layout)
           : mangled ? name + 4 + strspn(name + 4, "0123456789")
                     : name;
    return field_at(flow, mangled ? FIELD_OF_CXX : FIELD_OF_C,
                    names_intern(&flow->unit->names, name), offset);
}

// The innermost struct is the one name that all accesses of a member agree on.
static uint32_t innermost_member(struct flow *flow, LLVMValueRef type, LLVMValueRef scalar,
                                 uint64_t offset) {
    SCOPED_ARRAY value_array members = {0};
    for (int depth = 0; depth < MOST_NESTING && type != scalar; depth++) {
        read_node(flow, type, &members);
        uint32_t found = 0;
        for (uint32_t i = 1; i + 1 < members.count; i += 2)
            found = number_in(&members, i + 1) <= offset ? i : found;
        if (!found || !name_in(&members))
            return 0;
        type = members.items[found];
        if (type == scalar)
            return member_of(flow, &members, offset);
        offset -= number_in(&members, found + 1);
    }
    return 0;
}

// A tag is the outermost type, the scalar type and the offset.
static uint32_t read_tag(struct flow *flow, LLVMValueRef node) {
    SCOPED_ARRAY value_array tag = {0};
    SCOPED_ARRAY value_array scalar = {0};
    read_node(flow, node, &tag);
    read_node(flow, tag.count >= 3 ? tag.items[1] : NULL, &scalar);
    const char *name = name_in(&scalar);
    if (!name || !is_clangs_type(flow, tag.items[1]))
        return 0;
    if (equal(name, "any pointer") || equal(name, "p1 void"))
        return innermost_member(flow, tag.items[0], tag.items[1], number_in(&tag, 2));
    if (equal(name, "omnipotent char"))
        return field_at(flow, FIELD_UNION, 0, 0);
    // Only this kind of data has a name, by which the loads from a vtable are found.
    bool of_vtable = equal(name, "vtable pointer");
    return field_at(flow, FIELD_DATA, of_vtable ? names_intern(&flow->unit->names, name) : 0, 0);
}

static uint32_t tagged_field(struct flow *flow, LLVMValueRef tag) {
    uint32_t known = (uint32_t)map_get(&flow->fields.by_tag, KEY(tag));
    if (known)
        return known - 1;
    uint32_t field = read_tag(flow, tag);
    flow->unit->failed |= !!map_put(&flow->fields.by_tag, KEY(tag), field + 1UL);
    return field;
}

// clang's types are "struct.NAME" or "class.NAME", and may go on with ".base" or a number.
static uint32_t element_of(struct flow *flow, LLVMTypeRef type, unsigned index) {
    const char *name = LLVMGetStructName(type);
    if (!name || flow->fields.types_merged ||
        !(starts_with(name, "struct.") || starts_with(name, "class.")))
        return 0;
    name = strchr(name, '.') + 1;
    name_id id = names_add(&flow->unit->names, name, strcspn(name, "."));
    return field_at(flow, FIELD_OF_IR, id, LLVMOffsetOfElement(flow->layout, type, index));
}

static uint32_t computed_field(struct flow *flow, LLVMValueRef address, LLVMTypeRef accessed) {
    if (!LLVMIsAGetElementPtrInst(address))
        return 0;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    LLVMTypeRef holder = NULL;
    unsigned index = 0;
    for (unsigned i = 2; i < (unsigned)LLVMGetNumOperands(address); i++) {
        LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(address, i));
        holder = LLVMGetTypeKind(type) == LLVMStructTypeKind ? type : NULL;
        if (holder && (!constant || ir_is_scalable(holder)))
            return 0;
        index = holder ? (unsigned)LLVMConstIntGetZExtValue(constant) : 0;
        type = holder ? LLVMStructGetTypeAtIndex(holder, index) : LLVMGetElementType(type);
    }
    uint32_t field = holder && type == accessed ? element_of(flow, holder, index) : 0;
    bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    return field && !is_pointer ? field_at(flow, FIELD_DATA, 0, 0) : field;
}

static bool loads_vtable_pointer(struct flow *flow, LLVMValueRef value) {
    LLVMValueRef tag =
        LLVMIsALoadInst(value) ? LLVMGetMetadata(value, flow->fields.alias_tag) : NULL;
    uint32_t row = tag ? tagged_field(flow, tag) : 0;
    const struct unit_flow_field *field = &flow->unit->flow_fields.items[row];
    return field->kind == FIELD_DATA && field->type;
}

// rustc marks its loads from vtables, and no others, as invariant.
static uint32_t loaded_slot(struct flow *flow, LLVMValueRef load, LLVMValueRef address) {
    uint64_t offset = 0;
    for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0)) {
        LLVMValueRef index = LLVMGetNumOperands(address) == 2 ? LLVMGetOperand(address, 1) : NULL;
        if (!index || !LLVMIsAConstantInt(index) || LLVMGetIntTypeWidth(LLVMTypeOf(index)) > 64)
            return 0;
        offset += (uint64_t)LLVMConstIntGetSExtValue(index) *
                  (uint64_t)flow_size(flow, LLVMGetGEPSourceElementType(address));
    }
    bool of_rust = flow->fields.from_rustc && LLVMGetMetadata(load, flow->fields.invariant_tag) &&
                   offset >= (uint64_t)RUST_VTABLE_HEADER_WORDS * flow->unit->header.pointer_bytes;
    return of_rust || loads_vtable_pointer(flow, address) ? field_at(flow, FIELD_SLOT, 0, offset)
                                                          : 0;
}

uint32_t flow_field_of(struct flow *flow, LLVMValueRef access, LLVMValueRef address,
                       LLVMTypeRef type) {
    int64_t bytes = flow_size(flow, type);
    bool loads = LLVMIsALoadInst(access);
    LLVMValueRef tag = LLVMGetMetadata(access, flow->fields.alias_tag);
    uint32_t field = tag ? tagged_field(flow, tag) : computed_field(flow, address, type);
    enum field_kind kind = flow->unit->flow_fields.items[field].kind;
    if (kind == FIELD_DATA)
        return field;
    // A narrow access may be a part of a copy, unless it reads a device.
    if (bytes < flow->unit->header.pointer_bytes)
        return field_at(flow, loads && LLVMGetVolatile(access) ? FIELD_DATA : FIELD_BYTES, 0, 0);
    if (bytes > flow->unit->header.pointer_bytes)
        return kind == FIELD_UNION ? field : 0;
    return field || tag || !loads ? field : loaded_slot(flow, access, address);
}

static bool is_code(LLVMValueRef value) {
    return LLVMIsAGlobalValue(value) &&
           LLVMGetTypeKind(LLVMGlobalGetValueType(value)) == LLVMFunctionTypeKind;
}

// Objects point just past a vtable's type information. Without that it is null, as are the slots
// of functions that cannot be called, so the place is one of several.
static unsigned cxx_slots(struct flow *flow, LLVMValueRef table, unsigned index,
                          uint32_t fields[MOST_INITIAL_FIELDS]) {
    unsigned first = 0;
    while (!is_code(LLVMGetOperand(table, first)))
        first++;
    unsigned count = 0;
    do
        fields[count++] = field_at(flow, FIELD_SLOT, 0,
                                   (uint64_t)(index - first) * flow->unit->header.pointer_bytes);
    while (count < MOST_INITIAL_FIELDS && first > 2 && LLVMIsNull(LLVMGetOperand(table, --first)));
    return count;
}

unsigned flow_initial_fields(struct flow *flow, LLVMValueRef global, LLVMValueRef holder,
                             unsigned index, uint32_t fields[MOST_INITIAL_FIELDS]) {
    fields[0] = 0;
    if (!holder)
        return 1;
    LLVMValueRef value = LLVMGetOperand(holder, index);
    if (LLVMIsAConstantArray(holder)) {
        return flow_is_cxx_vtable(global) && is_code(value) ? cxx_slots(flow, holder, index, fields)
                                                            : 1;
    }
    LLVMTypeRef type = LLVMTypeOf(holder);
    uint64_t offset = LLVMOffsetOfElement(flow->layout, type, index);
    bool is_pointer = ir_type_kind(value) == LLVMPointerTypeKind;
    // clang drops the name of a struct that has padding, and of one that has a base or is a union.
    bool nameless = LLVMIsLiteralStruct(type) || flow->fields.types_merged;
    if (is_pointer && nameless && !LLVMIsPackedStruct(type)) {
        fields[0] = field_at(flow, FIELD_OF_IR, 0, offset);
        fields[1] = field_at(flow, FIELD_UNION, 0, 0);
        return 2;
    }
    fields[0] = is_pointer ? element_of(flow, type, index) : 0;
    // Nothing tells a Rust vtable from other constants.
    if (!flow->fields.from_rustc || !is_code(value) || !LLVMIsGlobalConstant(global))
        return 1;
    fields[1] = field_at(flow, FIELD_SLOT, 0, offset);
    return 2;
}
