#include "compiler/measure/frame.h"

#include "compiler/describe/target.h"

#include <llvm-c/Target.h>

static bool opcode_contains(const struct bridge_machine_instruction *instruction,
                            const char *part) {
    return memmem(instruction->opcode.bytes, instruction->opcode.length, part, strlen(part));
}

// The outliner saves the link register on the stack after the frame has been laid out.
static uint64_t outliner_bytes(const struct bridge_machine_function *function) {
    bool outlined = starts_with(ir_name(function->function), OUTLINED_PREFIX);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct bridge_machine_instruction *instruction = &function->instructions[i];
        bool calls_outlined =
            i + 1 < function->instruction_count && symbol_starts(instruction + 1, OUTLINED_PREFIX);
        bool pushes = opcode_starts(instruction, "STRXpre") ||
                      opcode_contains(instruction, "STR_PRE") ||
                      opcode_contains(instruction, "STRD_PRE");
        if (pushes && instruction->sets_stack_pointer && (outlined || calls_outlined))
            return MAX_OF(function->stack_align, 8);
    }
    return 0;
}

// The depth that holds for every call, from LLVM's layout alone.
static uint64_t laid_out_depth(const struct target *target,
                               const struct bridge_machine_function *function,
                               const struct unit_frame *frame) {
    uint64_t depth =
        target->fixed_depth ? target->fixed_depth(function, frame) : function->stack_size;
    if (!function->reserved_call_frame)
        depth += align_up(function->max_call_frame, function->stack_align);
    return depth + frame->realign_bytes + outliner_bytes(function);
}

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

// The function that a thread-local access calls behind one pseudo-instruction, or NULL.
static const char *tls_helper(const struct target *target,
                              const struct bridge_machine_instruction *instruction) {
    if (opcode_contains(instruction, "TLSDESC_CALLSEQ") ||
        opcode_contains(instruction, "TLSDESCCall"))
        return "_dl_tlsdesc_dynamic";
    return target->tls_helper ? target->tls_helper(instruction) : NULL;
}

static void add_call(struct source_map *sources, const struct target *target,
                     const struct bridge_machine_instruction *instruction, uint32_t function,
                     uint64_t depth) {
    struct unit *unit = sources->unit;
    struct slice symbol = instruction->symbol;
    struct unit_machine_call call = {depth, function};
    const char *helper = tls_helper(target, instruction);
    if (helper)
        symbol = (struct slice){helper, strlen(helper)};
    else if (instruction->tail)
        call = (struct unit_machine_call){0, function, .kind = MACHINE_TAIL_CALL};
    else if (!instruction->call)
        call.kind = instruction->helper ? MACHINE_HELPER_ADDRESS : MACHINE_FUNCTION_ADDRESS;
    // The save routines work in the frame that LLVM has counted, and a stack map only marks a spot.
    if ((!instruction->call && !symbol.length) || symbol_starts(instruction, "__riscv_save_") ||
        symbol_starts(instruction, "__riscv_restore_") || symbol_starts(instruction, ".L") ||
        symbol_starts(instruction, "_GLOBAL_OFFSET_TABLE_") ||
        (symbol_starts(instruction, "_TLS_MODULE_BASE_") && !helper) ||
        opcode_starts(instruction, "STACKMAP"))
        return;
    uint32_t thunk_bytes = target->thunk_bytes ? target->thunk_bytes(instruction) : 0;
    call.depth += thunk_bytes;
    if (!thunk_bytes && symbol.length)
        call.callee = unit_function_named(unit, symbol.bytes, symbol.length);
    call.location = source_location(sources, instruction->location);
    (void)UNIT_ADD(unit, machine_calls, call);
}

// A guaranteed tail call may need more room for arguments than its caller was given. It then
// moves the callee's frame down, by no more than this frame's size.
static bool tail_calls_can_grow(const struct bridge_machine_function *function) {
    enum { TAIL_CONVENTION = 18, SWIFT_TAIL_CONVENTION = 20 };
    unsigned convention = LLVMGetFunctionCallConv(function->function);
    if (convention != TAIL_CONVENTION && convention != SWIFT_TAIL_CONVENTION)
        return false;
    for (size_t i = 0; i < function->object_count; i++)
        if (function->objects[i].fixed && !function->objects[i].spill &&
            function->objects[i].offset < -8)
            return true;
    return false;
}

uint32_t frame_record(struct source_map *sources, const struct bridge_machine_function *function) {
    struct unit *unit = sources->unit;
    const struct target *target = target_of(function->triple);
    unit->header.flags |= target->triples ? 0U : UNIT_UNKNOWN_TARGET;
    struct unit_frame frame = {
        .function = source_function(unit, function->function),
        .llvm_bytes = function->stack_size,
        .return_bytes = target->return_bytes,
        .outgoing_bytes = function->max_call_frame,
        .dynamic = function->variable_sized,
    };
    if (function->realigned && function->max_align > function->stack_align)
        frame.realign_bytes = function->max_align - function->stack_align;
    uint64_t lowest_object = count_objects(function, &frame);

    SCOPED_FREE uint64_t *depths = calloc(function->instruction_count + 1, sizeof *depths);
    uint64_t deepest = 0;
    bool followed = depths && target->follow_stack_pointer &&
                    target->follow_stack_pointer(function, depths, &deepest);
    if (!followed)
        deepest = laid_out_depth(target, function, &frame);
    frame.frame_bytes = MAX_OF(deepest, lowest_object);
    frame.red_zone_bytes = frame.frame_bytes - deepest;
    unit->failed |= !depths;

    bool grows = tail_calls_can_grow(function);
    for (size_t i = 0; i < function->instruction_count; i++) {
        struct bridge_machine_instruction instruction = function->instructions[i];
        // An outlined function may hold the epilogue, so a jump to it has not freed the frame.
        instruction.tail &= !grows && !symbol_starts(&instruction, OUTLINED_PREFIX);
        add_call(sources, target, &instruction, frame.function,
                 followed && depths[i] ? depths[i] : deepest);
    }
    uint32_t row = UNIT_ADD(unit, frames, frame);
    add_slots(unit, function, row);
    return row;
}
