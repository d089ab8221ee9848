#include "compiler/types/used_parts.h"

enum { MOST_DEPTH = 6, MOST_STEPS = 256 };

// Of an integer, or of each lane of a vector of them. 0 for any other value, and above 64.
static unsigned width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    type = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    unsigned width = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    return width <= 64 ? width : 0;
}

static uint64_t all_bits(LLVMValueRef value) {
    return width_of(value) < 64 ? (1ULL << width_of(value)) - 1 : UINT64_MAX;
}

// Whether the second operand is one, and the same in every lane.
static bool has_constant(LLVMValueRef instruction, uint64_t *constant) {
    LLVMValueRef second = LLVMIsABinaryOperator(instruction) || LLVMIsAICmpInst(instruction)
                              ? LLVMIsAConstant(LLVMGetOperand(instruction, 1))
                              : NULL;
    if (second && ir_type_kind(second) == LLVMVectorTypeKind) {
        LLVMValueRef lanes = second;
        second = LLVMGetAggregateElement(lanes, 0);
        for (unsigned i = 1; second && i < LLVMGetVectorSize(LLVMTypeOf(lanes)); i++)
            second = LLVMGetAggregateElement(lanes, i) == second ? second : NULL;
    }
    bool is_known = second && LLVMIsAConstantInt(second) && width_of(second);
    *constant = is_known ? LLVMConstIntGetZExtValue(second) : 0;
    return is_known;
}

static bool moves_lanes(LLVMValueRef value) {
    return LLVMIsAInsertElementInst(value) || LLVMIsAExtractElementInst(value) ||
           LLVMIsAShuffleVectorInst(value);
}

// The bits of a value that are still those that were loaded from the address. Lanes are not
// followed one by one, so the address is NULL once they have moved, and then any load counts.
static uint64_t kept_bits(LLVMValueRef value, LLVMValueRef address, int depth) {
    if (LLVMIsALoadInst(value))
        return !address || LLVMGetOperand(value, 0) == address ? all_bits(value) : 0;
    if (moves_lanes(value) && depth < MOST_DEPTH)
        return kept_bits(LLVMGetOperand(value, LLVMIsAInsertElementInst(value) != NULL), NULL,
                         depth + 1);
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
    uint64_t changed = all_bits(value) & ~kept_bits(value, LLVMGetOperand(store, 1), 0);
    return changed ? changed : all_bits(value);
}

struct search {
    LLVMValueRef address;
    uint64_t rewritten;
    unsigned steps_left;
};

static uint64_t demanded(struct search *search, LLVMValueRef value, int depth);

static uint64_t demanded_by(struct search *search, LLVMValueRef value, LLVMValueRef user,
                            int depth) {
    const uint64_t all = all_bits(value), sign = all ^ all >> 1;
    if (LLVMIsAStoreInst(user) &&
        (LLVMGetOperand(user, 1) == search->address || moves_lanes(value))) {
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
    if (!width_of(user) || !search->steps_left)
        return all;
    search->steps_left--;
    if (moves_lanes(user))
        return demanded(search, user, depth - 1);
    bool shifts = is_constant && constant < width_of(value);
    uint64_t later = 0;
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMAnd:
        return demanded(search, user, depth) & (is_constant ? constant : all);
    case LLVMOr:
        return demanded(search, user, depth) & ~constant;
    case LLVMSExt:
        later = demanded(search, user, depth);
        return later | (later > all ? sign : 0);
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
    FOR_USES (use, value) {
        if (depth == MOST_DEPTH)
            return all_bits(value);
        bits |= demanded_by(search, value, LLVMGetUser(use), depth + 1);
    }
    return bits & all_bits(value);
}

struct used_bits find_used_bits(LLVMValueRef instruction) {
    if (LLVMIsAStoreInst(instruction) && width_of(LLVMGetOperand(instruction, 0)))
        return (struct used_bits){changed_bits(instruction)};
    if (!LLVMIsALoadInst(instruction) || !width_of(instruction))
        return (struct used_bits){UINT64_MAX};
    struct search search = {LLVMGetOperand(instruction, 0), 0, MOST_STEPS};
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
