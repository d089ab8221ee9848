// Unoptimised code keeps its values in variables, so a load from a variable stands for all that is
// ever stored there.
#include "compiler/describe/wrappings.h"

#include "bridge/ir.h"

#include <llvm-c/DebugInfo.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A wrapper is short. The limit keeps the cost linear in a long function.
enum { MOST_VALUES = 512, MOST_HELPERS = 2 };

static const char metadata_name[] = "llscope.wrappings";

// The values that another is made from. They are listed in the order in which they were found.
struct sources {
    ARRAY(LLVMValueRef) values;
    struct map seen;
    bool failed;
};

static void sources_free(struct sources *sources) {
    array_free(&sources->values);
    map_free(&sources->seen);
}

static void add_source(struct sources *sources, LLVMValueRef value) {
    if (LLVMIsAConstant(value) || sources->values.count == MOST_VALUES ||
        map_get(&sources->seen, KEY(value)))
        return;
    sources->failed |= map_put(&sources->seen, KEY(value), true) || PUSH(sources->values, value);
}

static void add_stored(struct sources *sources, LLVMValueRef variable) {
    unsigned uses = 0;
    FOR_USES (use, variable) {
        LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
        if (store && LLVMGetOperand(store, 1) == variable)
            add_source(sources, LLVMGetOperand(store, 0));
        if (++uses == MOST_VALUES)
            return;
    }
}

// For anything but a call.
static void add_operands(struct sources *sources, LLVMValueRef value) {
    if (LLVMIsAAllocaInst(value)) {
        add_stored(sources, value);
    } else if (LLVMIsALoadInst(value)) {
        if (LLVMIsAAllocaInst(LLVMGetOperand(value, 0)))
            add_source(sources, LLVMGetOperand(value, 0));
    } else if (LLVMIsAGetElementPtrInst(value)) {
        add_source(sources, LLVMGetOperand(value, 0));
    } else if (LLVMIsAInstruction(value) && !LLVMIsACmpInst(value)) {
        for (int i = LLVMIsASelectInst(value) ? 1 : 0; i < LLVMGetNumOperands(value); i++)
            add_source(sources, LLVMGetOperand(value, (unsigned)i));
    }
}

static bool is_call_of(LLVMValueRef call, const char *names) {
    return LLVMIsAFunction(LLVMGetCalledValue(call)) &&
           is_one_of(ir_name(LLVMGetCalledValue(call)), names);
}

static void find_returned(struct sources *returned, LLVMValueRef function, unsigned helpers);

// As in `return checked(malloc(size))`.
static void add_passed_through(struct sources *returned, LLVMValueRef call, unsigned helpers) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee || !LLVMGetNumArgOperands(call))
        return;
    if (ir_intrinsic(call) || is_call_of(call, "memset memcpy memmove strcpy strncpy"))
        add_source(returned, LLVMGetOperand(call, 0));
    if (!helpers || LLVMIsDeclaration(callee))
        return;
    SCOPED(sources_free) struct sources by_callee = {0};
    for (unsigned i = 0; i < MIN_OF(LLVMGetNumArgOperands(call), LLVMCountParams(callee)); i++) {
        if (ir_type_kind(LLVMGetOperand(call, i)) != LLVMPointerTypeKind)
            continue;
        if (!by_callee.values.count)
            find_returned(&by_callee, callee, helpers - 1);
        if (map_get(&by_callee.seen, KEY(LLVMGetParam(callee, i))))
            add_source(returned, LLVMGetOperand(call, i));
    }
    returned->failed |= by_callee.failed;
}

static void find_returned(struct sources *returned, LLVMValueRef function, unsigned helpers) {
    enum { SHORT_HELPER = 16 };
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    if (kind != LLVMPointerTypeKind && kind != LLVMStructTypeKind)
        return;
    unsigned blocks = 0;
    FOR_BLOCKS (block, function) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        if (helpers < MOST_HELPERS && ++blocks > SHORT_HELPER)
            return;
        if (LLVMIsAReturnInst(last))
            add_source(returned, LLVMGetOperand(last, 0));
    }
    for (uint32_t i = 0; i < returned->values.count; i++) {
        LLVMValueRef value = returned->values.items[i];
        if (ir_is_call(value))
            add_passed_through(returned, value, helpers);
        else
            add_operands(returned, value);
    }
}

// A number that a call gives, such as a size that has been rounded up, comes from the numbers that
// it was given. A length also comes from its string.
static void add_arguments(struct sources *sources, LLVMValueRef call) {
    bool measures = is_call_of(call, "strlen strnlen wcslen");
    for (unsigned i = 0;
         ir_type_kind(call) != LLVMPointerTypeKind && i < LLVMGetNumArgOperands(call); i++)
        if (measures || ir_type_kind(LLVMGetOperand(call, i)) == LLVMIntegerTypeKind)
            add_source(sources, LLVMGetOperand(call, i));
}

static uint64_t parameters_behind(LLVMValueRef function, LLVMValueRef argument, bool *failed) {
    SCOPED(sources_free) struct sources sources = {0};
    add_source(&sources, argument);
    for (uint32_t i = 0; i < sources.values.count; i++) {
        LLVMValueRef value = sources.values.items[i];
        (ir_is_call(value) ? add_arguments : add_operands)(&sources, value);
    }
    uint64_t bits = 0;
    for (unsigned i = 0; i < MIN_OF(LLVMCountParams(function), WRAPPING_ARGUMENTS); i++)
        bits |= map_get(&sources.seen, KEY(LLVMGetParam(function, i))) << i;
    *failed |= sources.failed;
    return bits;
}

// These two have the block in their first argument.
static bool is_returned(const struct sources *returned, LLVMValueRef call) {
    if (!is_call_of(call, "posix_memalign llscope_pool_allocated") || !LLVMGetNumArgOperands(call))
        return map_get(&returned->seen, KEY(call));
    LLVMValueRef block = LLVMGetOperand(call, 0);
    if (LLVMIsALoadInst(block) && LLVMIsAAllocaInst(LLVMGetOperand(block, 0)))
        block = LLVMGetOperand(block, 0);
    return map_get(&returned->seen, KEY(block));
}

// Fills a map from a call to its `sources`, as in a unit_wrapping.
static llscope_error *find_wrappings(LLVMValueRef function, struct map *wrappings) {
    SCOPED(sources_free) struct sources returned = {0};
    find_returned(&returned, function, MOST_HELPERS);
    if (!returned.values.count)
        return returned.failed ? error_no_memory() : NULL;
    FOR_BLOCKS (block, function) {
        FOR_INSTRUCTIONS (call, block) {
            if (!ir_is_call(call) || ir_intrinsic(call) || !is_returned(&returned, call))
                continue;
            uint64_t sources = 0;
            for (unsigned i = 0; i < MIN_OF(LLVMGetNumArgOperands(call), WRAPPING_ARGUMENTS); i++)
                sources |= parameters_behind(function, LLVMGetOperand(call, i), &returned.failed)
                           << 8 * i;
            TRY(sources ? map_put(wrappings, KEY(call), sources) : NULL);
        }
    }
    return returned.failed ? error_no_memory() : NULL;
}

static uint64_t place_key(struct slice function, uint32_t line, uint32_t column) {
    return XXH3_64bits_withSeed(function.bytes, function.length, PAIR_KEY(line, column)) | 1;
}

static void note_wrapping(LLVMModuleRef module, LLVMValueRef call, uint64_t sources) {
    LLVMMetadataRef place = LLVMInstructionGetDebugLoc(call);
    if (!place || !LLVMDILocationGetLine(place) || LLVMDILocationGetInlinedAt(place))
        return;
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef word = LLVMInt64TypeInContext(context);
    uint64_t key = place_key(bridge_scope_function(LLVMDILocationGetScope(place)),
                             LLVMDILocationGetLine(place), LLVMDILocationGetColumn(place));
    LLVMMetadataRef pair[] = {LLVMValueAsMetadata(LLVMConstInt(word, key, false)),
                              LLVMValueAsMetadata(LLVMConstInt(word, sources, false))};
    LLVMAddNamedMetadataOperand(
        module, metadata_name,
        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, pair, 2)));
}

void ir_note_wrappings(LLVMModuleRef module) {
    // A linker gets modules that have been optimised once already.
    if (LLVMGetNamedMetadataNumOperands(module, metadata_name))
        return;
    FOR_FUNCTIONS (function, module) {
        SCOPED_MAP struct map wrappings = {0};
        llscope_error_destroy(find_wrappings(function, &wrappings));
        if (!wrappings.count)
            continue;
        FOR_BLOCKS (block, function)
            FOR_INSTRUCTIONS (call, block)
                if (map_get(&wrappings, KEY(call)))
                    note_wrapping(module, call, map_get(&wrappings, KEY(call)));
    }
}

// The calls of one macro all have the same place.
static llscope_error *read_notes(LLVMModuleRef module, struct map *by_place) {
    SCOPED_ARRAY ARRAY(LLVMValueRef) notes = {0};
    TRY(EXTEND(notes, LLVMGetNamedMetadataNumOperands(module, metadata_name)));
    LLVMGetNamedMetadataOperands(module, metadata_name, notes.items);
    FOR_EACH (note, notes) {
        LLVMValueRef pair[2] = {0};
        if (LLVMGetMDNodeNumOperands(*note) == LENGTH(pair))
            LLVMGetMDNodeOperands(*note, pair);
        if (!LLVMIsAConstantInt(pair[0]) || !LLVMIsAConstantInt(pair[1]))
            continue;
        uint64_t key = LLVMConstIntGetZExtValue(pair[0]) | 1;
        TRY(map_put(by_place, key, map_get(by_place, key) | LLVMConstIntGetZExtValue(pair[1])));
    }
    return NULL;
}

llscope_error *describe_wrappings(struct description *description) {
    struct unit *unit = description->unit;
    SCOPED_MAP struct map by_place = {0};
    SCOPED_MAP struct map by_call = {0};
    SCOPED_MAP struct map listed = {0};
    TRY(read_notes(description->module, &by_place));
    FOR_FUNCTIONS (function, description->module)
        TRY(find_wrappings(function, &by_call));
    FOR_ROWS (site, unit->sites) {
        uint32_t row = ROW_OF(site, unit->sites);
        bool is_noted = false;
        if (!site->link)
            continue;
        for (uint32_t at = unit->instructions.items[site->instruction].location; at;
             at = unit->locations.items[at].inlined_at) {
            const struct unit_location *place = &unit->locations.items[at];
            const char *name = unit_name(unit, place->function);
            uint64_t sources = map_get(&by_place, place_key((struct slice){name, strlen(name)},
                                                            place->line, place->column));
            is_noted |= sources != 0;
            if (sources && !map_get(&listed, at))
                TRY(PUSH(unit->wrappings, {sources, at}));
            TRY(sources ? map_put(&listed, at, true) : NULL);
        }
        uint64_t sources = map_get(&by_call, KEY(description->sites.items[row].instruction));
        if (sources && !is_noted)
            TRY(PUSH(unit->wrappings, {sources, 0, row}));
    }
    return NULL;
}
