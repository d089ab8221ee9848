// What the IR alone knows of a frame: how far its allocas can grow, and where it has assembly.
#include "compiler/describe/describe.h"

#include "bridge/ir.h"

static bool restores(LLVMValueRef from, LLVMValueRef saved) {
    for (; saved && from; from = LLVMGetNextInstruction(from))
        if (ir_calls_intrinsic(from, "stackrestore") && LLVMGetOperand(from, 0) == saved)
            return true;
    return false;
}

// Whether the alloca can run again while its memory is still held.
static bool accumulates(struct unit *unit, LLVMValueRef allocation) {
    LLVMValueRef saved = allocation;
    while (saved && !ir_calls_intrinsic(saved, "stacksave"))
        saved = LLVMGetPreviousInstruction(saved);
    if (restores(allocation, saved))
        return false;
    LLVMBasicBlockRef home = LLVMGetInstructionParent(allocation);
    SCOPED_MAP struct map seen = {0};
    SCOPED_ARRAY ARRAY(LLVMBasicBlockRef) pending = {0};
    unit->failed |= !!PUSH(pending, home);
    while (pending.count && !unit->failed) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(pending.items[--pending.count]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(last, i);
            if (next == home)
                return true;
            if (!map_get(&seen, KEY(next)) && !restores(LLVMGetFirstInstruction(next), saved))
                unit->failed |= map_put(&seen, KEY(next), true) || PUSH(pending, next);
        }
    }
    return false;
}

// A guard often tests the narrow value that the count was widened from.
static uint64_t largest_count(LLVMValueRef count, LLVMValueRef allocation) {
    uint64_t largest = bridge_unsigned_maximum(count, allocation);
    uint64_t narrow =
        LLVMIsAZExtInst(count) ? largest_count(LLVMGetOperand(count, 0), allocation) : largest;
    return MIN_OF(largest, narrow);
}

// Such spills also make a frame dynamic, so the bounds of its allocas would not explain its growth.
// Where there are scalable registers, vectors of a fixed length may be kept in them too.
static bool may_spill_scalable(LLVMValueRef allocation) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(allocation));
    // SVE's are counted from the machine code.
    if (starts_with(LLVMGetTarget(LLVMGetGlobalParent(function)), "aarch64"))
        return false;
    bool has_registers = ir_has_attribute(function, "vscale_range");
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
                LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, i));
                if (ir_is_scalable(type) ||
                    (has_registers && LLVMGetTypeKind(type) == LLVMVectorTypeKind))
                    return true;
            }
    return false;
}

static void describe_growth(struct description *description, LLVMValueRef allocation) {
    enum { STACK_ALIGNMENT = 16, LARGEST_USEFUL_BOUND = 1 << 28 };
    LLVMValueRef count = LLVMGetOperand(allocation, 0);
    LLVMTypeRef type = LLVMGetAllocatedType(allocation);
    bool in_entry = !LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(allocation));
    bool scalable = ir_is_scalable(type);
    if (in_entry && LLVMIsAConstantInt(count) && !scalable)
        return;
    uint64_t bytes = 0;
    struct unit_site site = {.kind = SITE_GROWTH};
    if (!scalable && !may_spill_scalable(allocation) &&
        !accumulates(description->unit, allocation) &&
        !__builtin_mul_overflow(largest_count(count, allocation),
                                LLVMABISizeOfType(description->layout, type), &bytes) &&
        bytes <= LARGEST_USEFUL_BOUND) {
        uint64_t alignment = MAX_OF(LLVMGetAlignment(allocation), STACK_ALIGNMENT);
        bytes = (MAX_OF(bytes, 1) + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT;
        site.bytes = (uint32_t)MIN_OF(bytes + alignment - STACK_ALIGNMENT, UINT32_MAX);
    }
    description_add_site(description, site, (struct site_values){allocation});
}

static bool is_assembly(LLVMValueRef call) {
    LLVMValueRef assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
    size_t length = 0;
    if (assembly)
        LLVMGetInlineAsmAsmString(assembly, &length);
    return length || ir_calls_intrinsic(call, "write_register");
}

void describe_stack_effects(struct description *description, LLVMValueRef instruction) {
    struct unit *unit = description->unit;
    if (LLVMIsAAllocaInst(instruction))
        describe_growth(description, instruction);
    if (!ir_is_call(instruction) || !is_assembly(instruction))
        return;
    description_add_site(description, (struct unit_site){.kind = SITE_ASSEMBLY},
                         (struct site_values){instruction});
    unit->functions.items[unit_function_of(unit, description->instruction)].flags |=
        FUNCTION_HAS_ASSEMBLY;
}
