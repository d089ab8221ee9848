#include "compiler/types/source_accesses.h"

#include "bridge/ir.h"
#include "compiler/types/choice.h"

#include <llvm-c/DebugInfo.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char metadata_name[] = "llscope.accesses";

// A note's operands.
enum { NOTE_PLACE, NOTE_OFFSET, NOTE_BYTES, NOTE_FLAGS, NOTE_TYPE, NOTE_TAG, NOTE_PARTS };
enum { IS_INDEXED = 1 << 0, IS_NAMED = 1 << 1, STEPS = 1 << 2, IS_CALL = 1 << 3, KIND_SHIFT = 4 };

// 0 for an instruction that has no place.
static uint64_t place_key(LLVMValueRef instruction, bool writes) {
    LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
    if (!place || !LLVMDILocationGetLine(place))
        return 0;
    struct slice function = bridge_scope_function(LLVMDILocationGetScope(place));
    uint64_t seed = PAIR_KEY(LLVMDILocationGetLine(place), LLVMDILocationGetColumn(place));
    return XXH3_64bits_withSeed(function.bytes, function.length, seed * 2 + writes) | 1;
}

static unsigned alias_tag_kind(LLVMModuleRef module) {
    return LLVMGetMDKindIDInContext(LLVMGetModuleContext(module), "tbaa", 4);
}

struct noter {
    struct addresses addresses;
    unsigned tag_kind;
    struct map seen;
    ARRAY(LLVMMetadataRef) notes;
};

static void add_note(struct noter *noter, uint64_t place, struct source_access access) {
    struct data_types *types = noter->addresses.types;
    LLVMContextRef context = LLVMGetModuleContext(types->module);
    struct spot spot = access.spot;
    uint64_t numbers[] = {place, spot.offset, access.bytes,
                          (spot.is_indexed ? IS_INDEXED : 0U) | (spot.is_named ? IS_NAMED : 0U) |
                              (spot.steps ? STEPS : 0U) | (access.is_call ? IS_CALL : 0U) |
                              access.kind << KIND_SHIFT};
    LLVMMetadataRef parts[NOTE_PARTS] = {[NOTE_TYPE] = spot.type ? spot.type->node : NULL,
                                         [NOTE_TAG] =
                                             access.tag ? LLVMValueAsMetadata(access.tag) : NULL};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        parts[i] =
            LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), numbers[i], false));
    LLVMMetadataRef note = LLVMMDNodeInContext2(context, parts, NOTE_PARTS);
    if (!map_get(&noter->seen, KEY(note)))
        types->failed |= map_put(&noter->seen, KEY(note), true) || PUSH(noter->notes, note);
}

static void note_access(struct noter *noter, struct typed_access access, bool reads, bool writes) {
    if (ir_type_kind(access.address) != LLVMPointerTypeKind || is_plain_variable(access.address))
        return;
    struct spots spots;
    addresses_find_spots(&noter->addresses, access.address, access.instruction, &spots);
    struct source_access found = {choose_in_source(&access, &spots), access.bytes,
                                  ir_is_call(access.instruction), data_kind_of_value(access.value),
                                  LLVMGetMetadata(access.instruction, noter->tag_kind)};
    if (reads)
        add_note(noter, place_key(access.instruction, false), found);
    if (writes)
        add_note(noter, place_key(access.instruction, true), found);
}

static void note_value(struct noter *noter, LLVMValueRef instruction, unsigned address,
                       LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!ir_is_scalable(type))
        note_access(
            noter,
            (struct typed_access){instruction, LLVMGetOperand(instruction, address), type,
                                  LLVMStoreSizeOfType(noter->addresses.types->layout, type)},
            !LLVMIsAStoreInst(instruction), !LLVMIsALoadInst(instruction));
}

// Any function without a body may be one of the C library's that have sites.
static void note_call(struct noter *noter, LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    bool copies = ir_calls_intrinsic(call, "mem") && LLVMGetNumArgOperands(call) > 2;
    if (!copies && (!callee || ir_intrinsic(call) || ir_is_defined(callee) ||
                    starts_with(ir_name(callee), "_Z")))
        return;
    LLVMValueRef length = copies ? LLVMIsAConstantInt(LLVMGetOperand(call, 2)) : NULL;
    for (unsigned i = 0; i < MIN_OF(LLVMGetNumArgOperands(call), 3); i++)
        note_access(noter,
                    (struct typed_access){call, LLVMGetOperand(call, i),
                                          .bytes = length ? LLVMConstIntGetZExtValue(length) : 0},
                    !copies || i, !copies || !i);
}

static void note_instruction(struct noter *noter, LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction))
        note_value(noter, instruction, 0, instruction);
    else if (LLVMIsAStoreInst(instruction))
        note_value(noter, instruction, 1, LLVMGetOperand(instruction, 0));
    else if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        note_value(noter, instruction, 0, LLVMGetOperand(instruction, 1));
    else if (ir_is_call(instruction))
        note_call(noter, instruction);
}

void ir_note_accesses(LLVMModuleRef module) {
    // A linker gets modules that have been optimised once already.
    if (LLVMGetNamedMetadataNumOperands(module, metadata_name) || !bridge_has_debug_types(module))
        return;
    SCOPED(data_types_free) struct data_types types;
    data_types_init(&types, module);
    struct noter noter = {{&types}, alias_tag_kind(module)};
    FOR_FUNCTIONS (function, module)
        FOR_BLOCKS (block, function)
            FOR_INSTRUCTIONS (instruction, block)
                note_instruction(&noter, instruction);
    for (uint32_t i = 0; i < noter.notes.count && !types.failed; i++)
        LLVMAddNamedMetadataOperand(
            module, metadata_name,
            LLVMMetadataAsValue(LLVMGetModuleContext(module), noter.notes.items[i]));
    addresses_free(&noter.addresses);
    map_free(&noter.seen);
    array_free(&noter.notes);
}

// A tag is the outermost type, the scalar type and the offset.
static bool names_member(LLVMValueRef tag) {
    LLVMValueRef parts[5] = {0};
    if (tag && LLVMIsAMDNode(tag) && LLVMGetMDNodeNumOperands(tag) <= LENGTH(parts))
        LLVMGetMDNodeOperands(tag, parts);
    return parts[0] != parts[1];
}

static llscope_error *list_under(struct source_accesses *accesses, struct map *map, uint64_t key,
                                 struct source_access access) {
    access.earlier = (uint32_t)map_get(map, key);
    uint32_t length = 0;
    for (uint32_t at = access.earlier; at; at = accesses->list.items[at - 1].earlier) {
        const struct source_access *known = &accesses->list.items[at - 1];
        if (++length > MOST_ORIGINS ||
            (known->spot.type == access.spot.type && known->bytes == access.bytes &&
             known->tag == access.tag && known->kind == access.kind &&
             known->spot.offset == access.spot.offset &&
             known->spot.is_indexed == access.spot.is_indexed))
            return NULL;
    }
    // This one stands for all that have no room.
    access = length < MOST_ORIGINS ? access : (struct source_access){.earlier = access.earlier};
    TRY(PUSH(accesses->list, access));
    return map_put(map, key, accesses->list.count);
}

static llscope_error *read_note(struct source_accesses *accesses, struct data_types *types,
                                LLVMValueRef note) {
    LLVMValueRef parts[NOTE_PARTS] = {0};
    uint64_t numbers[NOTE_TYPE];
    if (LLVMGetMDNodeNumOperands(note) == NOTE_PARTS)
        LLVMGetMDNodeOperands(note, parts);
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        if (!parts[i] || !LLVMIsAConstantInt(parts[i]))
            return NULL;
        numbers[i] = LLVMConstIntGetZExtValue(parts[i]);
    }
    const struct data_type *type =
        parts[NOTE_TYPE] ? data_type_of(types, LLVMValueAsMetadata(parts[NOTE_TYPE])) : NULL;
    uint64_t flags = numbers[NOTE_FLAGS];
    struct source_access access = {{type && data_has_members(type) ? type : NULL,
                                    numbers[NOTE_OFFSET], flags & IS_INDEXED, flags & IS_NAMED,
                                    flags & STEPS},
                                   numbers[NOTE_BYTES],
                                   flags & IS_CALL,
                                   (enum data_kind)(flags >> KIND_SHIFT & 3),
                                   parts[NOTE_TAG]};
    if (numbers[NOTE_PLACE])
        TRY(list_under(accesses, &accesses->by_place, numbers[NOTE_PLACE], access));
    return names_member(access.tag)
               ? list_under(accesses, &accesses->by_tag, KEY(access.tag), access)
               : NULL;
}

void source_accesses_read(struct source_accesses *accesses, struct data_types *types) {
    *accesses = (struct source_accesses){.tag_kind = alias_tag_kind(types->module)};
    SCOPED_ARRAY ARRAY(LLVMValueRef) notes = {0};
    types->failed |= !!EXTEND(notes, LLVMGetNamedMetadataNumOperands(types->module, metadata_name));
    if (notes.count)
        LLVMGetNamedMetadataOperands(types->module, metadata_name, notes.items);
    FOR_EACH (note, notes)
        types->failed |= !!read_note(accesses, types, *note);
}

void source_accesses_free(struct source_accesses *accesses) {
    array_free(&accesses->list);
    map_free(&accesses->by_place);
    map_free(&accesses->by_tag);
}

static void gather(const struct source_accesses *accesses, uint64_t last, LLVMValueRef tag,
                   struct origins *origins) {
    bool is_cut = false;
    for (uint64_t at = last; at && origins->count < MOST_ORIGINS;
         at = accesses->list.items[at - 1].earlier) {
        const struct source_access *access = &accesses->list.items[at - 1];
        is_cut = at == last && !access->bytes && !access->is_call;
        if (!tag || access->tag == tag || is_cut)
            origins->items[origins->count++] = access;
    }
}

void source_accesses_find(const struct source_accesses *accesses, LLVMValueRef instruction,
                          bool writes, struct origins *origins) {
    uint64_t key = place_key(instruction, writes);
    uint64_t here = key ? map_get(&accesses->by_place, key) : 0;
    LLVMValueRef tag = LLVMGetMetadata(instruction, accesses->tag_kind);
    origins->count = 0;
    gather(accesses, here, tag, origins);
    // A short copy becomes a load and a store, with a tag that the call did not have.
    for (uint64_t at = origins->count && tag && !names_member(tag) ? here : 0;
         at && origins->count < MOST_ORIGINS; at = accesses->list.items[at - 1].earlier)
        if (accesses->list.items[at - 1].is_call && accesses->list.items[at - 1].tag != tag)
            origins->items[origins->count++] = &accesses->list.items[at - 1];
    if (!origins->count && tag)
        gather(accesses, map_get(&accesses->by_tag, KEY(tag)), NULL, origins);
    if (!origins->count)
        gather(accesses, here, NULL, origins);
}
