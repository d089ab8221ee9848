#include "compiler/remarks/loop_keys.h"

#include "base/map.h"
#include "bridge/ir.h"

#include <llvm-c/DebugInfo.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t loop_key_add_frame(uint64_t key, LLVMMetadataRef frame) {
    struct slice function = bridge_scope_function(LLVMDILocationGetScope(frame));
    const uint64_t parts[] = {
        XXH3_64bits(function.length ? function.bytes : "", function.length),
        PAIR_KEY(LLVMDILocationGetLine(frame), LLVMDILocationGetColumn(frame))};
    return XXH3_64bits_withSeed(parts, sizeof parts, key) | 1;
}

uint64_t loop_key_of_place(LLVMMetadataRef place) {
    uint64_t key = 0;
    for (; place; place = LLVMDILocationGetInlinedAt(place))
        key = loop_key_add_frame(key, place);
    return key;
}

static LLVMContextRef context_of(LLVMBasicBlockRef block) {
    return LLVMGetTypeContext(LLVMTypeOf(LLVMBasicBlockAsValue(block)));
}

static unsigned mark_kind(LLVMBasicBlockRef block) {
    static const char name[] = "llscope.loop";
    return LLVMGetMDKindIDInContext(context_of(block), name, sizeof name - 1);
}

void loop_mark(LLVMBasicBlockRef header, uint64_t key) {
    LLVMContextRef context = context_of(header);
    LLVMMetadataRef number =
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), key, false));
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(header), mark_kind(header),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &number, 1)));
}

uint64_t loop_marked_key(LLVMBasicBlockRef block) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    LLVMValueRef mark = last ? LLVMGetMetadata(last, mark_kind(block)) : NULL;
    LLVMValueRef number = NULL;
    if (mark && LLVMGetMDNodeNumOperands(mark) == 1)
        LLVMGetMDNodeOperands(mark, &number);
    return LLVMIsAConstantInt(number) ? LLVMConstIntGetZExtValue(number) : 0;
}

void loop_unmark(LLVMBasicBlockRef block) {
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(block), mark_kind(block), NULL);
}
