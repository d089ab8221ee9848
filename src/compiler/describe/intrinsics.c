#include "compiler/describe/intrinsics.h"

#include "compiler/describe/target.h"

// These take an address but move none of the program's data.
static const char harmless[] =
    "lifetime. invariant. launder. strip. prefetch va_end stackrestore stackprotector clear_cache "
    "assume fake.use localescape annotation var.annotation ptr.annotation eh. coro. instrprof. "
    "experimental.gc. experimental.patchpoint experimental.stackmap";

static LLVMValueRef operand(LLVMValueRef call, int number) {
    return number == NONE ? NULL : number == RESULT ? call : LLVMGetOperand(call, (unsigned)number);
}

void describe_form(struct description *description, LLVMValueRef call, struct form form) {
    struct unit_site site = {.kind = form.kind, .bytes = form.bytes, .lanes = form.lanes};
    struct site_values values = {call, operand(call, form.address), operand(call, form.mask),
                                 .index = operand(call, form.index), .scale = 1};
    LLVMTypeRef type = form.value == NONE ? NULL : LLVMTypeOf(operand(call, form.value));
    if (values.extent && type) {
        site.lanes = LLVMGetVectorSize(type);
        type = LLVMGetElementType(type);
    }
    if (type && !site.bytes)
        site.bytes = (uint32_t)LLVMStoreSizeOfType(description->layout, type);
    if (values.extent)
        site.shape = values.index ? SHAPE_LANES : SHAPE_MASKED;
    if (site.shape == SHAPE_LANES) {
        site.lanes = MIN_OF(site.lanes, LLVMGetVectorSize(LLVMTypeOf(values.index)));
        values.scale = (uint32_t)LLVMConstIntGetZExtValue(ir_last_argument(call));
    }
    description_add_site(description, site, values);
}

static bool describe_va_list(struct description *description, LLVMValueRef call, const char *name) {
    bool copies = starts_with(name, "va_copy");
    const struct target *target = description->target;
    if ((!copies && !starts_with(name, "va_start")) || !target->va_list_bytes)
        return false;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    uint32_t bytes = target->va_list_bytes(LLVMGetFunctionCallConv(function));
    if (copies)
        describe_form(description, call, (struct form){SITE_READ, 1, NONE, NONE, NONE, bytes});
    describe_form(description, call, (struct form){SITE_WRITE, 0, NONE, NONE, NONE, bytes});
    return true;
}

// The attribute has two bits for each kind of memory. The second kind is what no program can reach.
unsigned intrinsic_effects(LLVMValueRef call) {
    enum { INACCESSIBLE = 3 << 2, BOTH = INTRINSIC_READS | INTRINSIC_WRITES };
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(LLVMGetCalledValue(call), (unsigned)LLVMAttributeFunctionIndex,
                                    ir_attribute_kind("memory"));
    uint64_t kinds = attribute ? LLVMGetEnumAttributeValue(attribute) : BOTH;
    unsigned effects = 0;
    for (kinds &= ~(uint64_t)INACCESSIBLE; kinds; kinds >>= 2)
        effects |= kinds & BOTH;
    return effects;
}

bool intrinsic_takes_pointer(LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, i));
        if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
            type = LLVMGetElementType(type);
        if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
            return true;
    }
    return false;
}

void describe_unrecorded(struct description *description, const char *what) {
    struct unit *unit = description->unit;
    name_id name = names_intern(&unit->names, what);
    FOR_ROWS (known, unit->omissions)
        if (known->what == name)
            return;
    (void)UNIT_ADD(unit, omissions, {name, unit_function_of(unit, description->instruction)});
}

// The name tells whose an intrinsic is, and a JIT's module need not name its target.
static bool describe_for_target(struct description *description, LLVMValueRef call,
                                const char *name) {
    for (const struct target *const *target = known_targets; *target; target++)
        if ((*target)->describe_intrinsic && (*target)->describe_intrinsic(description, call, name))
            return true;
    return false;
}

void describe_special_intrinsic(struct description *description, LLVMValueRef call) {
    const char *name = ir_intrinsic(call);
    // A name that LLVM does not know has operands that nothing has checked.
    if (!LLVMGetIntrinsicID(LLVMGetCalledValue(call)) || !intrinsic_effects(call) ||
        !intrinsic_takes_pointer(call) || has_prefix_in(name, harmless) ||
        describe_va_list(description, call, name))
        return;
    if (starts_with(name, "load.relative"))
        describe_form(description, call, (struct form){SITE_READ, 0, NONE, NONE, 1, 4});
    else if (!describe_for_target(description, call, name))
        describe_unrecorded(description, ir_name(LLVMGetCalledValue(call)));
}
