#include "compiler/types/used_parts.h"

enum { MOST_DEPTH = 6, MOST_USES = 16 };

static uint64_t all_bits(LLVMValueRef value) {
    unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(value));
    return width < 64 ? (1ULL << width) - 1 : UINT64_MAX;
}

static bool is_word(LLVMValueRef value) {
    return ir_type_kind(value) == LLVMIntegerTypeKind &&
           LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
}

static bool has_constant(LLVMValueRef instruction, uint64_t *constant) {
    LLVMValueRef second = LLVMIsABinaryOperator(instruction) || LLVMIsAICmpInst(instruction)
                              ? LLVMIsAConstantInt(LLVMGetOperand(instruction, 1))
                              : NULL;
    *constant = second && is_word(second) ? LLVMConstIntGetZExtValue(second) : 0;
    return second && is_word(second);
}

// The bits of a value that are still those that were loaded from the address.
static uint64_t kept_bits(LLVMValueRef value, LLVMValueRef address, int depth) {
    if (LLVMIsALoadInst(value))
        return LLVMGetOperand(value, 0) == address ? all_bits(value) : 0;
    if (!LLVMIsABinaryOperator(value) || depth == MOST_DEPTH)
        return 0;
    uint64_t constant = 0;
    uint64_t first = kept_bits(LLVMGetOperand(value, 0), address, depth + 1);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (has_constant(value, &constant))
        return opcode == LLVMAnd                       ? first & constant
               : opcode == LLVMOr || opcode == LLVMXor ? first & ~constant
                                                       : 0;
    // The new value goes where a mask has made room for it.
    uint64_t kept = first | kept_bits(LLVMGetOperand(value, 1), address, depth + 1);
    return opcode == LLVMOr && kept != all_bits(value) ? kept : 0;
}

static uint64_t changed_bits(LLVMValueRef store) {
    LLVMValueRef value = LLVMGetOperand(store, 0);
    return all_bits(value) & ~kept_bits(value, LLVMGetOperand(store, 1), 0);
}

struct search {
    LLVMValueRef address;
    uint64_t rewritten;
};

static uint64_t demanded(struct search *search, LLVMValueRef value, int depth);

static uint64_t demanded_by(struct search *search, LLVMValueRef value, LLVMValueRef user,
                            int depth) {
    const uint64_t all = all_bits(value), sign = all ^ all >> 1;
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == search->address) {
        search->rewritten |= changed_bits(user);
        return changed_bits(user);
    }
    uint64_t constant = 0;
    bool is_constant = has_constant(user, &constant);
    if (LLVMIsAICmpInst(user) && is_constant) {
        LLVMIntPredicate test = LLVMGetICmpPredicate(user);
        // Comparing with a power of two asks only about the bits from that one up.
        uint64_t power = test == LLVMIntULT ? constant : test == LLVMIntUGT ? constant + 1 : 1;
        return (test == LLVMIntSLT && !constant) || (test == LLVMIntSGT && constant == all) ? sign
               : power & (power - 1) ? all
                                     : ~(power - 1);
    }
    if (!is_word(user))
        return all;
    bool shifts = is_constant && constant < LLVMGetIntTypeWidth(LLVMTypeOf(value));
    uint64_t later = 0;
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMAnd:
        return demanded(search, user, depth) & (is_constant ? constant : all);
    case LLVMOr:
        return demanded(search, user, depth) & ~constant;
    case LLVMXor:
    case LLVMZExt:
    case LLVMTrunc:
        return demanded(search, user, depth);
    case LLVMShl:
        return shifts ? demanded(search, user, depth) >> constant : all;
    case LLVMLShr:
        return shifts ? demanded(search, user, depth) << constant : all;
    case LLVMAShr:
        return shifts ? demanded(search, user, depth) << constant | sign : all;
    case LLVMAdd:
    case LLVMSub:
        // Carries only go up, and adding a constant leaves the bits below it alone.
        later = demanded(search, user, depth);
        return !later ? 0
                      : (UINT64_MAX >> __builtin_clzll(later) &
                         (constant ? ~((constant & -constant) - 1) : all)) |
                            later;
    default:
        return all;
    }
}

static uint64_t demanded(struct search *search, LLVMValueRef value, int depth) {
    uint64_t bits = 0;
    unsigned uses = 0;
    FOR_USES (use, value) {
        if (depth == MOST_DEPTH || ++uses > (depth ? MOST_USES / 4 : MOST_USES))
            return all_bits(value);
        bits |= demanded_by(search, value, LLVMGetUser(use), depth + 1);
    }
    return bits & all_bits(value);
}

struct used_bits find_used_bits(LLVMValueRef instruction) {
    if (LLVMIsAStoreInst(instruction) && is_word(LLVMGetOperand(instruction, 0)) &&
        changed_bits(instruction))
        return (struct used_bits){changed_bits(instruction)};
    if (!LLVMIsALoadInst(instruction) || !is_word(instruction))
        return (struct used_bits){UINT64_MAX};
    struct search search = {LLVMGetOperand(instruction, 0)};
    uint64_t used = demanded(&search, instruction, 0);
    return (struct used_bits){used || search.rewritten ? used : UINT64_MAX, search.rewritten};
}

uint64_t find_used_lanes(LLVMValueRef load) {
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(load));
    uint64_t used = 0;
    FOR_USES (use, load) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAShuffleVectorInst(user) || lanes > 64)
            return UINT64_MAX;
        unsigned first = use == LLVMGetOperandUse(user, 0) ? 0 : lanes;
        for (unsigned i = 0; i < LLVMGetNumMaskElements(user); i++) {
            unsigned lane = (unsigned)LLVMGetMaskValue(user, i) - first;
            used |= lane < lanes ? 1ULL << lane : 0;
        }
    }
    return used ? used : UINT64_MAX;
}
