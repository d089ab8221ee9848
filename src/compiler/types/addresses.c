#include "compiler/types/addresses.h"

#include "bridge/dwarf_constants.h"

enum { MOST_STEPS = 24, MOST_INDEXES = 16, MOST_DEPTH = 6, MOST_DECLARATIONS = 64 };
enum { OPERATION_FRAGMENT = 0x1000 }; // LLVM's own: the offset and size in bits follow

void addresses_free(struct addresses *addresses) {
    bridge_dominators_destroy(addresses->dominators);
    array_free(&addresses->declarations);
    map_free(&addresses->declared);
    map_free(&addresses->pointees);
    *addresses = (struct addresses){addresses->types};
}

// What a variable's operations do, where that is no more than to add a constant.
struct operations {
    uint64_t added, fragment;
    bool loads, is_computed, is_understood;
};

static struct operations read_operations(const uint64_t *at, size_t count) {
    struct operations found = {0};
    const uint64_t *end = at + count;
    if (end - at >= 2 && *at == DW_OP_plus_uconst) {
        found.added = at[1];
        at += 2;
    } else if (end - at >= 3 && *at == DW_OP_constu && at[2] == DW_OP_minus) {
        found.added = -at[1];
        at += 3;
    }
    at += (found.loads = at < end && *at == DW_OP_deref);
    at += (found.is_computed = at < end && *at == DW_OP_stack_value);
    if (end - at == 3 && *at == OPERATION_FRAGMENT) {
        found.fragment = at[1] / 8;
        at = end;
    }
    found.is_understood = at == end;
    return found;
}

static void declare(void *user, const struct bridge_debug_value *variable) {
    struct addresses *addresses = user;
    if (ir_type_kind(variable->value) != LLVMPointerTypeKind || LLVMIsUndef(variable->value) ||
        LLVMIsNull(variable->value))
        return;
    struct operations steps = read_operations(variable->operations, variable->operation_count);
    const struct data_type *type = data_type_of(addresses->types, variable->type);
    if (!type || !steps.is_understood || (variable->is_address && steps.loads))
        return;
    struct declaration found = {type, (int64_t)(steps.fragment - steps.added), variable->place};
    if (!variable->is_address && !steps.loads && (steps.is_computed || !steps.added)) {
        found.type = spot_pointee(addresses->types, (struct spot){type, steps.fragment});
        found.offset = (int64_t)-steps.added;
    } else if (variable->is_address && LLVMIsAAllocaInst(variable->value)) {
        found.place = NULL;
    }
    uint64_t *last = found.type ? map_slot(&addresses->declared, KEY(variable->value)) : NULL;
    addresses->types->failed |= found.type && !last;
    if (!last)
        return;
    // Inlining repeats them.
    const struct declaration *before = *last ? &addresses->declarations.items[*last - 1] : NULL;
    if (before && before->type == found.type && before->offset == found.offset &&
        (!before->place ||
         (found.place && bridge_dominates(addresses->dominators, before->place, found.place))))
        return;
    found.earlier = (uint32_t)*last;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items
    llscope_error *error = PUSH(addresses->declarations, found);
    addresses->types->failed |= error != NULL;
    *last = error ? *last : addresses->declarations.count;
}

static void enter_function(struct addresses *addresses, LLVMValueRef function) {
    if (function == addresses->function)
        return;
    addresses_free(addresses);
    addresses->function = function;
    addresses->dominators = bridge_dominators_create(function);
    bridge_each_debug_value(function, declare, addresses);
}

static bool is_small_constant(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) && ir_type_kind(value) == LLVMIntegerTypeKind &&
           LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
}

static uint64_t constant_of(LLVMValueRef value) {
    return (uint64_t)LLVMConstIntGetSExtValue(value);
}

static uint64_t magnitude(uint64_t number) {
    return (int64_t)number < 0 ? -number : number;
}

static LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAInstruction(value)    ? LLVMGetInstructionOpcode(value)
           : LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                        : LLVMRet;
}

static bool has_constant(LLVMValueRef value) {
    return LLVMIsABinaryOperator(value) && is_small_constant(LLVMGetOperand(value, 1));
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

// 0 for a number that is 0 if `counter` is a multiple of the result.
static uint64_t divisor_of(LLVMValueRef number, LLVMValueRef counter, int depth) {
    if (is_small_constant(number))
        return magnitude(constant_of(number));
    if (number == counter || depth == MOST_DEPTH)
        return number != counter;
    uint64_t constant = has_constant(number) ? constant_of(LLVMGetOperand(number, 1)) : 0;
    uint64_t divisor = 0;
    switch (opcode_of(number)) {
    case LLVMZExt:
    case LLVMSExt:
        return divisor_of(LLVMGetOperand(number, 0), counter, depth + 1);
    case LLVMShl:
        constant = constant < 32 ? 1ULL << constant : 0;
        __attribute__((fallthrough));
    case LLVMMul:
        divisor = MAX_OF(divisor_of(LLVMGetOperand(number, 0), NULL, depth + 1), 1);
        return constant && !((divisor | magnitude(constant)) >> 32) ? divisor * magnitude(constant)
                                                                    : 1;
    case LLVMAnd:
        return constant ? constant & -constant : 1;
    case LLVMPHI:
    case LLVMAdd:
    case LLVMSub:
        for (int i = 0; i < LLVMGetNumOperands(number) && divisor != 1; i++)
            divisor = common_divisor(
                divisor, i > 3 ? 1
                               : divisor_of(LLVMGetOperand(number, (unsigned)i),
                                            LLVMIsAPHINode(number) ? number : counter, depth + 1));
        return divisor;
    default:
        return 1;
    }
}

uint64_t known_divisor(LLVMValueRef number) {
    return MAX_OF(divisor_of(number, NULL, 0), 1);
}

// The optimiser makes one access of two that differ only in their members.
static bool chooses_constant(LLVMValueRef index) {
    if (!LLVMIsASelectInst(index) && !LLVMIsAPHINode(index))
        return false;
    for (int i = LLVMIsASelectInst(index) ? 1 : 0; i < LLVMGetNumOperands(index); i++)
        if (!LLVMIsAConstant(LLVMGetOperand(index, (unsigned)i)))
            return false;
    return true;
}

static void add_index(struct displacement *moved, LLVMValueRef index, uint64_t scale,
                      bool is_of_pointer) {
    // A number of bytes may hold a member's offset.
    for (; is_of_pointer && scale == 1 && has_constant(index) && opcode_of(index) == LLVMAdd;
         index = LLVMGetOperand(index, 0))
        add_index(moved, LLVMGetOperand(index, 1), 1, true);
    if (is_small_constant(index)) {
        moved->constant = (int64_t)((uint64_t)moved->constant + constant_of(index) * scale);
        moved->is_folded |= is_of_pointer && constant_of(index);
        return;
    }
    moved->is_lost |= is_of_pointer && scale == 1 && chooses_constant(index);
    displacement_add_stride(moved, scale * known_divisor(index));
}

struct walk {
    struct addresses *addresses;
    LLVMValueRef user;
    struct spots *spots;
    struct displacement moved; // from the present pointer to the address
    LLVMTypeRef named;         // the innermost struct whose member the code names
    int depth;
};

static void add_spot(struct walk *walk, const struct data_type *type, int64_t offset,
                     bool is_named) {
    struct displacement moved = walk->moved;
    moved.constant = (int64_t)((uint64_t)moved.constant + (uint64_t)offset);
    struct spot spot = spot_in(type, moved);
    spot.is_named = is_named;
    // Otherwise the pointer was cast.
    if (!spot.type ||
        (walk->named && !spot_is_within_ir(walk->addresses->types, spot, walk->named)))
        return;
    spot.is_named |= walk->named && !spot.is_outside;
    FOR_SPOTS (known, walk->spots)
        if (known->type == spot.type && known->offset == spot.offset &&
            known->is_outside <= spot.is_outside && known->steps >= spot.steps)
            return;
    if (walk->spots->count < MOST_SPOTS)
        walk->spots->items[walk->spots->count++] = spot;
}

static void add_ir_spot(struct walk *walk, LLVMTypeRef type, bool is_named) {
    struct data_types *types = walk->addresses->types;
    if (!data_types_know_name(types, type))
        return;
    walk->named = walk->named || !is_named ? walk->named : type;
    add_spot(walk, data_type_of_ir(types, type), 0, is_named);
}

// Goes through the indexes from the last to the first.
static void pass_computation(struct walk *walk, LLVMValueRef computation) {
    LLVMTargetDataRef layout = walk->addresses->types->layout;
    unsigned count = (unsigned)LLVMGetNumOperands(computation) - 1;
    LLVMTypeRef chosen[MOST_INDEXES] = {LLVMGetGEPSourceElementType(computation)}; // by each index
    walk->moved.is_lost |= count > MOST_INDEXES || ir_is_scalable(chosen[0]);
    for (unsigned i = 1; i < count && !walk->moved.is_lost; i++) {
        LLVMValueRef index = LLVMGetOperand(computation, i + 1);
        if (LLVMGetTypeKind(chosen[i - 1]) != LLVMStructTypeKind)
            chosen[i] = LLVMGetElementType(chosen[i - 1]);
        else if (is_small_constant(index))
            chosen[i] = LLVMStructGetTypeAtIndex(chosen[i - 1], (unsigned)constant_of(index));
        else
            walk->moved.is_lost = true;
    }
    for (unsigned i = count; i-- && !walk->moved.is_lost;) {
        LLVMValueRef index = LLVMGetOperand(computation, i + 1);
        if (count > 1)
            add_ir_spot(walk, chosen[i], i + 1 < count);
        if (i && LLVMGetTypeKind(chosen[i - 1]) == LLVMStructTypeKind)
            walk->moved.constant =
                (int64_t)((uint64_t)walk->moved.constant +
                          LLVMOffsetOfElement(layout, chosen[i - 1], (unsigned)constant_of(index)));
        else
            add_index(&walk->moved, index, LLVMABISizeOfType(layout, chosen[i]), !i);
    }
    // `p + 1` is also how a program finds the bytes that follow a struct.
    if (count == 1)
        add_ir_spot(walk, chosen[0], false);
}

static void find_spots(struct walk *walk, LLVMValueRef address);

static const struct data_type *loaded_pointee(struct walk *walk, LLVMValueRef load) {
    enum { NO_POINTEE = 1 };
    struct addresses *addresses = walk->addresses;
    uint64_t known = map_get(&addresses->pointees, KEY(load));
    if (known || walk->depth == MOST_DEPTH)
        return known > NO_POINTEE ? (const struct data_type *)(uintptr_t)known : NULL;
    struct spots spots;
    find_spots(&(struct walk){addresses, load, &spots, .depth = walk->depth + 1},
               LLVMGetOperand(load, 0));
    const struct data_type *found = NULL;
    FOR_SPOTS (spot, &spots) {
        const struct data_type *pointee =
            spot->is_outside && data_has_members(spot->type) && !spot->steps
                ? NULL
                : spot_pointee(addresses->types, *spot);
        found = found ? found : pointee;
    }
    addresses->types->failed |=
        !!map_put(&addresses->pointees, KEY(load), found ? KEY(found) : NO_POINTEE);
    return found;
}

static void add_declared_spots(struct walk *walk, LLVMValueRef pointer) {
    struct addresses *addresses = walk->addresses;
    struct data_types *types = addresses->types;
    uint64_t at = map_get(&addresses->declared, KEY(pointer));
    for (int seen = 0; at && seen < MOST_DECLARATIONS; seen++) {
        const struct declaration *one = &addresses->declarations.items[at - 1];
        // A pointer may be cast to another type in each branch.
        if (!one->place || bridge_dominates(addresses->dominators, one->place, walk->user))
            add_spot(walk, one->type, one->offset, false);
        at = one->earlier;
    }
    if (LLVMIsALoadInst(pointer)) {
        add_spot(walk, loaded_pointee(walk, pointer), 0, false);
    } else if (LLVMIsAGlobalVariable(pointer)) {
        add_spot(walk, data_type_of(types, bridge_declared_type(pointer)), 0, false);
        add_ir_spot(walk, LLVMGlobalGetValueType(pointer), false);
    } else if (LLVMIsAAllocaInst(pointer)) {
        add_ir_spot(walk, LLVMGetAllocatedType(pointer), false);
    } else if (ir_is_call(pointer)) {
        struct spot result = {
            data_type_of(types, bridge_declared_type(LLVMGetCalledValue(pointer)))};
        add_spot(walk, spot_pointee(types, result), 0, false);
    }
}

// If a loop moves the phi by this value, adds the stride.
static bool pass_turn(struct walk *walk, LLVMValueRef phi, LLVMValueRef value) {
    struct walk turn = {walk->addresses, walk->user, &(struct spots){0}};
    for (int step = 0; step < MOST_STEPS && LLVMIsAGetElementPtrInst(value); step++) {
        pass_computation(&turn, value);
        value = LLVMGetOperand(value, 0);
    }
    if (value != phi)
        return false;
    walk->moved.is_lost |= turn.moved.is_lost;
    displacement_add_stride(&walk->moved, magnitude((uint64_t)turn.moved.constant));
    for (uint32_t i = 0; i < turn.moved.stride_count; i++)
        displacement_add_stride(&walk->moved, turn.moved.strides[i]);
    return true;
}

static void keep_common(struct spots *common, const struct spots *others) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < common->count; i++) {
        struct spot spot = common->items[i];
        FOR_SPOTS (other, others) {
            if (other->type != spot.type || other->offset != spot.offset)
                continue;
            spot.is_indexed |= other->is_indexed;
            spot.is_named &= other->is_named;
            spot.steps |= other->steps;
            spot.is_outside |= other->is_outside;
            common->items[kept++] = spot;
            break;
        }
    }
    common->count = kept;
}

// A phi or a select has the spots that all its choices have. Returns the choice if there is only
// one.
static LLVMValueRef pass_choice(struct walk *walk, LLVMValueRef choice) {
    enum { MOST_CHOICES = 6, MOST_CHOICE_DEPTH = 2 };
    bool is_phi = LLVMIsAPHINode(choice);
    LLVMValueRef values[MOST_CHOICES], users[MOST_CHOICES];
    unsigned count = 0;
    for (unsigned i = !is_phi; i < (unsigned)LLVMGetNumOperands(choice); i++) {
        LLVMValueRef value = LLVMGetOperand(choice, i);
        if (LLVMIsUndef(value) || LLVMIsNull(value) || (count && value == values[count - 1]) ||
            pass_turn(walk, choice, value))
            continue;
        if (count == MOST_CHOICES)
            return NULL;
        users[count] =
            is_phi ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(choice, i)) : choice;
        values[count++] = value;
    }
    if (count < 2 || walk->depth >= MOST_CHOICE_DEPTH)
        return count == 1 ? values[0] : NULL;
    struct spots common, others;
    for (unsigned i = 0; i < count && (!i || common.count); i++) {
        find_spots(&(struct walk){walk->addresses, users[i], i ? &others : &common, walk->moved,
                                  walk->named, walk->depth + 1},
                   values[i]);
        if (i)
            keep_common(&common, &others);
    }
    FOR_SPOTS (spot, &common)
        if (walk->spots->count < MOST_SPOTS)
            walk->spots->items[walk->spots->count++] = *spot;
    return NULL;
}

static void find_spots(struct walk *walk, LLVMValueRef address) {
    walk->spots->count = 0;
    for (int step = 0; address && step < MOST_STEPS && !walk->moved.is_lost; step++) {
        add_declared_spots(walk, address);
        LLVMOpcode opcode = opcode_of(address);
        if (opcode == LLVMGetElementPtr)
            pass_computation(walk, address);
        if (opcode == LLVMGetElementPtr || opcode == LLVMFreeze || opcode == LLVMAddrSpaceCast ||
            ir_calls_intrinsic(address, "threadlocal.address") ||
            ir_calls_intrinsic(address, "launder.invariant"))
            address = LLVMGetOperand(address, 0);
        else
            address = opcode == LLVMPHI || opcode == LLVMSelect ? pass_choice(walk, address) : NULL;
    }
}

void addresses_find_spots(struct addresses *addresses, LLVMValueRef address, LLVMValueRef user,
                          struct spots *spots) {
    enter_function(addresses, LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)));
    find_spots(&(struct walk){addresses, user, spots}, address);
}
