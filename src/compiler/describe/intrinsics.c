// Intrinsics that touch memory in ways of their own, most of them x86's.
#include "compiler/describe/describe.h"

enum { NONE = -1, RESULT = -2 };

// Which operands are what. An access has lanes when it has a mask, and its size is the value's
// unless `bytes` is given. A gather's or scatter's last operand scales its indexes.
static const struct form {
    const char *prefixes;
    enum site_kind kind;
    int address, value, mask, index;
    uint32_t bytes, lanes;
} forms[] = {
    {"x86.avx.maskload. x86.avx2.maskload.", SITE_READ, 0, RESULT, 1, NONE},
    {"x86.avx.maskstore. x86.avx2.maskstore.", SITE_WRITE, 0, 2, 1, NONE},
    {"x86.avx2.gather. x86.avx512.gather. x86.avx512.gather3 x86.avx512.mask.gather", SITE_READ, 1,
     RESULT, 3, 2},
    {"x86.avx512.scatter. x86.avx512.scatterdiv x86.avx512.scattersiv x86.avx512.mask.scatter",
     SITE_WRITE, 0, 3, 1, 2},
    {"x86.sse2.maskmov.dqu", SITE_WRITE, 2, 0, 1, NONE},
    {"x86.mmx.maskmovq", SITE_WRITE, 2, NONE, 1, NONE, 1, 8},
    {"x86.sse3.ldu.dq x86.avx.ldu.dq", SITE_READ, 0, RESULT, NONE, NONE},
    {"x86.mmx.movnt.dq x86.directstore", SITE_WRITE, 0, 1, NONE, NONE},
    {"x86.movdir64b", SITE_READ, 1, NONE, NONE, NONE, 64},
    {"x86.movdir64b", SITE_WRITE, 0, NONE, NONE, NONE, 64},
    {"x86.sse.ldmxcsr", SITE_READ, 0, NONE, NONE, NONE, 4},
    {"x86.sse.stmxcsr", SITE_WRITE, 0, NONE, NONE, NONE, 4},
    {"load.relative", SITE_READ, 0, NONE, NONE, 1, 4},
};

// These take an address but move none of the program's data.
static const char harmless[] =
    "lifetime. invariant. launder. strip. prefetch va_end stackrestore stackprotector clear_cache "
    "assume fake.use localescape annotation var.annotation ptr.annotation eh. coro. instrprof. "
    "experimental.gc. experimental.patchpoint experimental.stackmap x86.sse2.clflush "
    "x86.clflushopt "
    "x86.clwb x86.cldemote x86.sse3.monitor x86.monitorx x86.umonitor";

static bool has_prefix_in(const char *name, const char *prefixes) {
    for (const char *at = prefixes; *at; at += *at == ' ') {
        size_t length = strcspn(at, " ");
        if (strncmp(name, at, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static LLVMValueRef operand(LLVMValueRef call, int number) {
    return number == NONE ? NULL : number == RESULT ? call : LLVMGetOperand(call, (unsigned)number);
}

static void add_form(struct description *description, LLVMValueRef call, struct form form) {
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

// In "pmov.qb.mem.512", the letter before ".mem." is the width that each lane is cut to.
static bool describe_truncating_store(struct description *description, LLVMValueRef call,
                                      const char *name) {
    const char *mark = starts_with(name, "x86.avx512.mask.pmov") ? strstr(name, ".mem.") : NULL;
    if (mark)
        add_form(description, call,
                 (struct form){NULL, SITE_WRITE, 0, 1, 2, NONE,
                               mark[-1] == 'b'   ? 1
                               : mark[-1] == 'w' ? 2
                                                 : 4});
    return mark;
}

static bool describe_va_list(struct description *description, LLVMValueRef call, const char *name) {
    bool copies = starts_with(name, "va_copy");
    if ((!copies && !starts_with(name, "va_start")) ||
        !starts_with(LLVMGetTarget(description->module), "x86_64"))
        return false;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    uint32_t bytes = LLVMGetFunctionCallConv(function) == LLVMWin64CallConv ? 8 : 24;
    if (copies)
        add_form(description, call, (struct form){NULL, SITE_READ, 1, NONE, NONE, NONE, bytes});
    add_form(description, call, (struct form){NULL, SITE_WRITE, 0, NONE, NONE, NONE, bytes});
    return true;
}

// The attribute has two bits for each kind of memory. The second kind is what no program can reach.
static bool may_touch_memory(LLVMValueRef call) {
    enum { INACCESSIBLE = 3 << 2 };
    LLVMAttributeRef effects =
        LLVMGetEnumAttributeAtIndex(LLVMGetCalledValue(call), (unsigned)LLVMAttributeFunctionIndex,
                                    ir_attribute_kind("memory"));
    if (effects && !(LLVMGetEnumAttributeValue(effects) & ~(uint64_t)INACCESSIBLE))
        return false;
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

void describe_special_intrinsic(struct description *description, LLVMValueRef call) {
    const char *name = ir_intrinsic(call);
    // A name that LLVM does not know has operands that nothing has checked.
    if (!LLVMGetIntrinsicID(LLVMGetCalledValue(call)) || !may_touch_memory(call) ||
        has_prefix_in(name, harmless) || describe_truncating_store(description, call, name) ||
        describe_va_list(description, call, name))
        return;
    bool known = false;
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (has_prefix_in(name, forms[i].prefixes)) {
            add_form(description, call, forms[i]);
            known = true;
        }
    }
    if (!known)
        describe_unrecorded(description, ir_name(LLVMGetCalledValue(call)));
}
