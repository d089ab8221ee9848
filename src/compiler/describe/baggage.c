#include "compiler/describe/baggage.h"

#include "bridge/ir.h"
#include "format/unit/unit.h"

enum { FORMAT, OWNER, BYTES, FIRST_REFERENCE };

static struct slice source_name(LLVMModuleRef module) {
    struct slice name = {0};
    name.bytes = LLVMGetSourceFileName(module, &name.length);
    return name;
}

llscope_error *baggage_add(LLVMModuleRef module, const char *kind, enum destination destination,
                           const struct baggage *piece) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    uint64_t format = unit_format();
    const struct slice strings[] = {[FORMAT] = {(const char *)&format, sizeof format},
                                    [OWNER] = destination == TO_THIN_LTO ? source_name(module)
                                                                         : (struct slice){"", 0},
                                    [BYTES] = piece->bytes};
    SCOPED_ARRAY metadata_list operands = {0};
    for (size_t i = 0; i < LENGTH(strings); i++)
        TRY(PUSH(operands, LLVMMDStringInContext2(context, strings[i].bytes, strings[i].length)));
    FOR_EACH (reference, piece->references)
        TRY(PUSH(operands, *reference));
    LLVMAddNamedMetadataOperand(
        module, kind,
        LLVMMetadataAsValue(context,
                            LLVMMDNodeInContext2(context, operands.items, operands.count)));
    return NULL;
}

bool baggage_exists(LLVMModuleRef module, const char *kind) {
    return LLVMGetNamedMetadataNumOperands(module, kind);
}

static struct slice string_of(LLVMValueRef operand) {
    unsigned length = 0;
    const char *bytes = operand ? LLVMGetMDString(operand, &length) : NULL;
    return (struct slice){bytes ? bytes : "", length};
}

static bool same_bytes(struct slice a, struct slice b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

typedef ARRAY(LLVMValueRef) value_list;

// A module's own piece comes before those that were imported, whose source may have the same name.
static bool is_usable(LLVMModuleRef module, const value_list *operands, bool *has_owned) {
    uint64_t format = unit_format();
    if (operands->count < FIRST_REFERENCE ||
        !same_bytes(string_of(operands->items[FORMAT]),
                    (struct slice){(const char *)&format, sizeof format}))
        return false;
    struct slice owner = string_of(operands->items[OWNER]);
    if (!owner.length)
        return true;
    bool is_own = !*has_owned && same_bytes(owner, source_name(module));
    *has_owned |= is_own;
    return is_own;
}

llscope_error *baggage_take(LLVMModuleRef module, const char *kind,
                            llscope_error *(*take)(void *user, const struct baggage *piece),
                            void *user) {
    if (!baggage_exists(module, kind))
        return NULL;
    SCOPED_ARRAY value_list pieces = {0};
    TRY(EXTEND(pieces, LLVMGetNamedMetadataNumOperands(module, kind)));
    LLVMGetNamedMetadataOperands(module, kind, pieces.items);
    bridge_erase_named_metadata(module, kind);
    bool has_owned = false;
    FOR_EACH (piece, pieces) {
        SCOPED_ARRAY value_list operands = {0};
        TRY(EXTEND(operands, LLVMGetMDNodeNumOperands(*piece)));
        LLVMGetMDNodeOperands(*piece, operands.items);
        if (!is_usable(module, &operands, &has_owned))
            continue;
        SCOPED_ARRAY metadata_list references = {0};
        for (uint32_t i = FIRST_REFERENCE; i < operands.count; i++)
            TRY(PUSH(references,
                     operands.items[i] ? LLVMValueAsMetadata(operands.items[i]) : NULL));
        TRY(take(user, &(struct baggage){string_of(operands.items[BYTES]), references}));
    }
    return NULL;
}
