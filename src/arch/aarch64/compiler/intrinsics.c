// The intrinsics of AArch64 that take an address. Those of SVE and SME are not known.
#include "arch/aarch64/compiler/target.h"

#include "compiler/describe/intrinsics.h"

// These move none of the program's data. All but the first are about the tags of memory.
static const char harmless[] = "aarch64.prefetch aarch64.range.prefetch aarch64.irg aarch64.addg "
                               "aarch64.gmi aarch64.subp aarch64.ldg aarch64.stg.";

// NEON moves two to four vectors to or from consecutive bytes: all of each, as in "ld3" and
// "ld1x3", or one lane of each, as in "ld3lane" and "ld3r". `name` starts at the "ld" or "st".
static void describe_vectors(struct description *description, LLVMValueRef call, const char *name) {
    bool reads = starts_with(name, "ld");
    const char *count = name + strlen(starts_with(name + 2, "1x") ? "ld1x" : "ld");
    LLVMTypeRef type =
        reads ? LLVMStructGetTypeAtIndex(LLVMTypeOf(call), 0) : LLVMTypeOf(LLVMGetOperand(call, 0));
    if (count[1] != '.')
        type = LLVMGetElementType(type);
    uint64_t bytes = LLVMStoreSizeOfType(description->layout, type) * (uint64_t)(*count - '0');
    describe_form(description, call,
                  (struct form){reads ? SITE_READ : SITE_WRITE,
                                (int)LLVMGetNumArgOperands(call) - 1, NONE, NONE, NONE,
                                (uint32_t)bytes});
}

bool aarch64_describe_intrinsic(struct description *description, LLVMValueRef call,
                                const char *name) {
    if (!has_prefix_in(name, "aarch64.neon.ld aarch64.neon.st"))
        return has_prefix_in(name, harmless);
    describe_vectors(description, call, name + strlen("aarch64.neon."));
    return true;
}
