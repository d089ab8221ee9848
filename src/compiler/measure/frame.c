#include "compiler/measure/frame.h"

#include "compiler/describe/target.h"

#include <llvm-c/Target.h>

#include <stdio.h>

static void add_slot(struct unit *unit, uint32_t frame, LLVMValueRef variable, int64_t offset,
                     uint64_t bytes) {
    uint32_t line = 0;
    name_id name = variable ? source_variable_name(unit, variable, &line) : 0;
    (void)UNIT_ADD(unit, slots, {bytes, offset, frame, name});
}

static void add_slots(struct unit *unit, const struct bridge_machine_function *function,
                      uint32_t frame) {
    SCOPED_MAP struct map listed = {0};
    for (size_t i = 0; i < function->object_count; i++) {
        const struct bridge_stack_object *object = &function->objects[i];
        if (object->spill || object->fixed)
            continue;
        add_slot(unit, frame, object->variable, object->offset, object->bytes);
        unit->failed |= object->variable && map_put(&listed, KEY(object->variable), true);
    }
    // Variables whose lives do not overlap are merged into one, and the others lose their uses.
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function->function));
    LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(function->function);
    if (!entry)
        return;
    FOR_INSTRUCTIONS (variable, entry)
        if (LLVMIsAAllocaInst(variable) && !map_get(&listed, KEY(variable)) &&
            !LLVMGetFirstUse(variable) && LLVMIsAConstantInt(LLVMGetOperand(variable, 0)) &&
            !ir_is_scalable(LLVMGetAllocatedType(variable)))
            add_slot(unit, frame, variable, 0,
                     LLVMABISizeOfType(layout, LLVMGetAllocatedType(variable)));
}

// Returns how far below the caller's stack pointer the lowest object starts.
static uint64_t count_objects(const struct bridge_machine_function *function,
                              struct unit_frame *frame) {
    uint64_t lowest = 0;
    for (size_t i = 0; i < function->object_count; i++) {
        const struct bridge_stack_object *object = &function->objects[i];
        if (object->offset >= 0 && object->fixed)
            continue; // an argument in the caller's frame
        if (object->offset < 0)
            lowest = MAX_OF(lowest, (uint64_t)-object->offset);
        bool is_return_address = object->fixed && !object->spill && frame->return_bytes;
        if (object->saved_register || (object->fixed && !is_return_address))
            frame->saved_bytes += object->bytes;
        else if (object->spill)
            frame->spill_bytes += object->bytes;
        else if (!object->fixed)
            frame->local_bytes += object->bytes;
    }
    return lowest;
}

// The attribute packs the least and the most multiple of 16 bytes that a vector of SVE can have.
static uint32_t vector_bytes_of(LLVMValueRef function) {
    LLVMAttributeRef range = LLVMGetEnumAttributeAtIndex(
        function, (unsigned)LLVMAttributeFunctionIndex, ir_attribute_kind("vscale_range"));
    return range ? 16 * MIN_OF((uint32_t)LLVMGetEnumAttributeValue(range), 1024) : 0;
}

// A thunk that the generator has made also jumps through a register, but not to its own labels.
static bool has_own_jumps(LLVMValueRef function) {
    FOR_BLOCKS (block, function)
        if (LLVMGetBasicBlockTerminator(block) &&
            LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)))
            return true;
    return false;
}

static bool is_no_function(struct slice symbol) {
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)symbol.length, symbol.bytes);
    return *name == '.' ||
           is_one_of(name, "_GLOBAL_OFFSET_TABLE_ _TLS_MODULE_BASE_ __stack_chk_guard");
}

static void add_addresses(struct unit *unit, const struct bridge_machine_function *function,
                          uint32_t row) {
    SCOPED_MAP struct map listed = {0};
    for (size_t i = 0; i < function->address_count; i++) {
        struct bridge_machine_address address = function->addresses[i];
        if (is_no_function(address.symbol))
            continue;
        uint32_t callee = unit_function_named(unit, address.symbol.bytes, address.symbol.length);
        uint32_t kind = address.is_external ? MACHINE_HELPER_ADDRESS : MACHINE_FUNCTION_ADDRESS;
        if (!map_get(&listed, PAIR_KEY(kind, callee)))
            (void)UNIT_ADD(unit, machine_calls, {row, callee, 0, kind});
        unit->failed |= !!map_put(&listed, PAIR_KEY(kind, callee), true);
    }
}

void frame_record(struct source_map *sources, const struct bridge_machine_function *function) {
    struct unit *unit = sources->unit;
    struct unit_frame frame = {
        .function = source_function(unit, function->function),
        .llvm_bytes = function->stack_size,
        .return_bytes = target_of(function->triple)->return_bytes,
        .outgoing_bytes = function->max_call_frame,
        .dynamic = function->variable_sized,
        .vector_bytes = vector_bytes_of(function->function),
        .jumps_to_labels = function->has_indirect_branch && has_own_jumps(function->function),
    };
    if (function->realigned && function->max_align > function->stack_align)
        frame.realign_bytes = function->max_align - function->stack_align;
    uint64_t lowest_object = count_objects(function, &frame);
    frame.frame_bytes = MAX_OF(frame.return_bytes + function->stack_size, lowest_object);
    for (size_t i = 0; i < function->call_count; i++) {
        struct bridge_machine_call call = function->calls[i];
        uint32_t callee = call.symbol.length
                              ? unit_function_named(unit, call.symbol.bytes, call.symbol.length)
                              : 0;
        (void)UNIT_ADD(unit, machine_calls,
                       {frame.function, callee, source_location(sources, call.location),
                        call.tail ? MACHINE_TAIL_CALL : MACHINE_CALL});
    }
    add_addresses(unit, function, frame.function);
    add_slots(unit, function, UNIT_ADD(unit, frames, frame));
}
