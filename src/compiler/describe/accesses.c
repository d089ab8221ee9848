// The sites that touch memory, and the lives of stack variables.
#include "compiler/describe/describe.h"
#include "compiler/describe/library_accesses.h"
#include "compiler/describe/target.h"

#include <llvm-c/DebugInfo.h>

static bool is_flat(const struct target *target, LLVMValueRef address) {
    LLVMTypeRef type = LLVMTypeOf(address);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
           (!target->first_odd_space || LLVMGetPointerAddressSpace(type) < target->first_odd_space);
}

static void add(struct description *description, struct unit_site site, struct site_values values) {
    if (is_flat(description->target, values.address))
        description_add_site(description, site, values);
}

static void add_sized(struct description *description, struct unit_site site,
                      struct site_values values, uint64_t bytes) {
    if (bytes > UINT32_MAX) {
        LLVMContextRef context = LLVMGetModuleContext(description->module);
        site.shape = SHAPE_RANGE;
        values.extent = LLVMConstInt(LLVMInt64TypeInContext(context), bytes, false);
    }
    site.bytes = (uint32_t)bytes;
    if (bytes)
        add(description, site, values);
}

// 0 for a size that only the processor knows.
static uint64_t stored_bytes(struct description *description, LLVMTypeRef type) {
    if (!ir_is_scalable(type))
        return LLVMStoreSizeOfType(description->layout, type);
    describe_unrecorded(description, "scalable vectors");
    return 0;
}

static void add_scalable(struct description *description, enum site_kind kind,
                         struct site_values values, LLVMTypeRef type) {
    uint64_t least_bytes = LLVMStoreSizeOfType(
        description->layout, LLVMVectorType(LLVMGetElementType(type), LLVMGetVectorSize(type)));
    values.extent =
        LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(type)), least_bytes, false);
    values.is_scalable = true;
    add(description, (struct unit_site){.kind = kind, .shape = SHAPE_RANGE}, values);
}

static void add_value(struct description *description, enum site_kind kind,
                      LLVMValueRef instruction, unsigned address_operand, LLVMValueRef value) {
    struct site_values values = {instruction, LLVMGetOperand(instruction, address_operand)};
    // An atomic write may itself let another thread free the object, so it cannot wait.
    values.before = LLVMIsAStoreInst(instruction)
                        ? LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic
                        : !LLVMIsALoadInst(instruction);
    if (ir_type_kind(value) == LLVMScalableVectorTypeKind) {
        add_scalable(description, kind, values, LLVMTypeOf(value));
        return;
    }
    add_sized(description, (struct unit_site){.kind = kind}, values,
              stored_bytes(description, LLVMTypeOf(value)));
}

static void add_range(struct description *description, enum site_kind kind, LLVMValueRef call,
                      unsigned address_operand) {
    struct site_values values = {call, LLVMGetOperand(call, address_operand),
                                 LLVMGetOperand(call, 2)};
    values.before = !LLVMIsACallInst(call) || LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail;
    struct unit_site site = {.kind = kind, .shape = SHAPE_RANGE};
    if (LLVMIsAConstantInt(values.extent))
        add_sized(description, (struct unit_site){.kind = kind}, values,
                  LLVMConstIntGetZExtValue(values.extent));
    else
        add(description, site, values);
}

static bool describe_copy(struct description *description, LLVMValueRef call) {
    const char *intrinsic = ir_intrinsic(call);
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee || ir_is_defined(callee) || LLVMGetNumArgOperands(call) < 3 ||
        ir_type_kind(LLVMGetOperand(call, 2)) != LLVMIntegerTypeKind)
        return false;
    bool copies = intrinsic
                      ? starts_with(intrinsic, "memcpy") || starts_with(intrinsic, "memmove")
                      : is_one_of(ir_name(callee), "memcpy memmove __memcpy_chk __memmove_chk");
    bool fills = intrinsic ? starts_with(intrinsic, "memset")
                           : is_one_of(ir_name(callee), "memset __memset_chk");
    if (copies)
        add_range(description, SITE_READ, call, 1);
    if (copies || fills)
        add_range(description, SITE_WRITE, call, 0);
    return copies || fills;
}

static bool is_mask(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
           LLVMGetElementType(type) == LLVMInt1TypeInContext(LLVMGetTypeContext(type));
}

// The operands' numbers differ between LLVM versions, but not their order.
static void describe_masked(struct description *description, LLVMValueRef call, const char *name) {
    bool writes = ir_type_kind(call) == LLVMVoidTypeKind;
    LLVMTypeRef type = LLVMTypeOf(writes ? LLVMGetOperand(call, 0) : call);
    struct site_values values = {call, LLVMGetOperand(call, writes)};
    for (unsigned i = writes + 1U; i < LLVMGetNumArgOperands(call) && !values.extent; i++)
        values.extent = is_mask(LLVMGetOperand(call, i)) ? LLVMGetOperand(call, i) : NULL;
    if (!values.extent) {
        describe_unrecorded(description, ir_name(LLVMGetCalledValue(call)));
        return;
    }
    values.packed = starts_with(name, "expandload") || starts_with(name, "compressstore");
    bool scattered = ir_type_kind(values.address) == LLVMVectorTypeKind;
    struct unit_site site = {
        .kind = writes ? SITE_WRITE : SITE_READ,
        .shape = values.packed ? SHAPE_RANGE
                 : scattered   ? SHAPE_LANES
                               : SHAPE_MASKED,
        .bytes = (uint32_t)stored_bytes(description, LLVMGetElementType(type)),
        .lanes = LLVMGetVectorSize(type),
    };
    add(description, site, values);
}

static LLVMTypeRef by_value_type(LLVMAttributeRef attribute) {
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static void describe_by_value_arguments(struct description *description, LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMTypeRef type =
            by_value_type(LLVMGetCallSiteEnumAttribute(call, i + 1, ir_attribute_kind("byval")));
        if (type && stored_bytes(description, type))
            add_sized(description, (struct unit_site){.kind = SITE_READ},
                      (struct site_values){call, LLVMGetOperand(call, i), .before = true},
                      LLVMABISizeOfType(description->layout, type));
    }
}

static LLVMValueRef function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static uint32_t variable_row(struct description *description, LLVMValueRef value) {
    struct unit *unit = description->unit;
    uint32_t row = (uint32_t)map_get(&description->variables, KEY(value));
    if (row)
        return row;
    struct unit_variable variable = {.defined = true};
    variable.name = LLVMIsAArgument(value) ? names_intern(&unit->names, ir_name(value))
                                           : source_variable_name(unit, value, &variable.line);
    LLVMValueRef start = ir_lifetime_start(value);
    uint32_t location =
        source_location(&description->sources, start ? LLVMInstructionGetDebugLoc(start) : NULL);
    struct unit_function holder =
        unit->functions.items[unit_function_of(unit, description->instruction)];
    struct unit_location place = unit->locations.items[location];
    variable.function = location ? place.function : holder.symbol;
    variable.file = location ? place.file : holder.path;
    variable.line = variable.line ? variable.line : place.line;
    row = UNIT_ADD(unit, variables, variable);
    unit->failed |= !!map_put(&description->variables, KEY(value), row);
    return row;
}

static void add_life(struct description *description, enum site_kind kind, LLVMValueRef variable,
                     struct site_values values) {
    LLVMTypeRef type = LLVMIsAArgument(variable) ? NULL : LLVMGetAllocatedType(variable);
    LLVMValueRef count = type ? LLVMGetOperand(variable, 0) : NULL;
    LLVMValueRef function = function_of(values.instruction);
    for (unsigned i = 0; !type; i++)
        if (LLVMGetParam(function, i) == variable)
            type = by_value_type(
                LLVMGetEnumAttributeAtIndex(function, i + 1, ir_attribute_kind("byval")));
    if (!stored_bytes(description, type))
        return;
    uint64_t bytes = LLVMABISizeOfType(description->layout, type);
    struct unit_site site = {.kind = kind, .variable = variable_row(description, variable)};
    values.address = variable;
    if (!count || LLVMIsAConstantInt(count)) {
        add_sized(description, site, values, bytes * (count ? LLVMConstIntGetZExtValue(count) : 1));
        return;
    }
    site.shape = SHAPE_RANGE;
    site.bytes = (uint32_t)bytes;
    values.extent = count;
    add(description, site, values);
}

static void add_parameter_lives(struct description *description, enum site_kind kind,
                                LLVMValueRef instruction) {
    LLVMValueRef function = function_of(instruction);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (LLVMGetEnumAttributeAtIndex(function, i + 1, ir_attribute_kind("byval")))
            add_life(description, kind, LLVMGetParam(function, i),
                     (struct site_values){instruction, .before = true});
}

// A variable without lifetime markers lives until its function returns.
static void add_deaths_at_return(struct description *description, LLVMValueRef instruction) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function_of(instruction));
    FOR_INSTRUCTIONS (variable, entry)
        if (LLVMIsAAllocaInst(variable) && !ir_lifetime_start(variable))
            add_life(description, SITE_DEATH, variable,
                     (struct site_values){instruction, .before = true});
    add_parameter_lives(description, SITE_DEATH, instruction);
}

// Other code may run, or another thread may act, at such an instruction.
static bool ends_segment(LLVMValueRef instruction) {
    const char *intrinsic = ir_intrinsic(instruction);
    if (intrinsic)
        return starts_with(intrinsic, "eh.") || starts_with(intrinsic, "experimental.gc") ||
               starts_with(intrinsic, "experimental.patchpoint");
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    return ir_is_call(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAFenceInst(instruction);
}

static void describe_intrinsic(struct description *description, LLVMValueRef call,
                               const char *name) {
    bool starts = starts_with(name, "lifetime.start");
    if ((starts || starts_with(name, "lifetime.end")) && LLVMIsAAllocaInst(ir_last_argument(call)))
        add_life(description, starts ? SITE_BIRTH : SITE_DEATH, ir_last_argument(call),
                 (struct site_values){call, .before = !starts});
    else if (starts_with(name, "masked."))
        describe_masked(description, call, name + strlen("masked."));
    else
        describe_special_intrinsic(description, call);
}

void describe_accesses(struct description *description, LLVMValueRef instruction) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    if (instruction == ir_first_instruction(block) && !LLVMGetPreviousBasicBlock(block))
        add_parameter_lives(description, SITE_BIRTH, instruction);
    bool ends = ends_segment(instruction);
    if (ends && !ir_is_call(instruction))
        description->segment_open = false;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        add_value(description, SITE_READ, instruction, 0, instruction);
        break;
    case LLVMStore:
        add_value(description, SITE_WRITE, instruction, 1, LLVMGetOperand(instruction, 0));
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        add_value(description, SITE_READ, instruction, 0, LLVMGetOperand(instruction, 1));
        add_value(description, SITE_WRITE, instruction, 0, LLVMGetOperand(instruction, 1));
        break;
    case LLVMAlloca:
        if (!ir_lifetime_start(instruction))
            add_life(description, SITE_BIRTH, instruction, (struct site_values){instruction});
        break;
    case LLVMVAArg:
        describe_unrecorded(description, "va_arg");
        break;
    case LLVMRet:
        add_deaths_at_return(description, instruction);
        break;
    case LLVMCall:
    case LLVMInvoke:
        if (describe_copy(description, instruction))
            break;
        if (ir_intrinsic(instruction)) {
            describe_intrinsic(description, instruction, ir_intrinsic(instruction));
            break;
        }
        describe_by_value_arguments(description, instruction);
        describe_library_accesses(description, instruction);
        break;
    default:
        break;
    }
    if (ends)
        description->segment_open = false;
}
