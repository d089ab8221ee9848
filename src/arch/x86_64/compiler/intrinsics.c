// The intrinsics of x86 that take an address.
#include "arch/x86_64/compiler/target.h"

#include "compiler/describe/intrinsics.h"

static const struct {
    const char *prefixes;
    struct form form;
} forms[] = {
    {"x86.avx.maskload. x86.avx2.maskload.", {SITE_READ, 0, RESULT, 1, NONE}},
    {"x86.avx.maskstore. x86.avx2.maskstore.", {SITE_WRITE, 0, 2, 1, NONE}},
    {"x86.avx2.gather. x86.avx512.gather. x86.avx512.gather3 x86.avx512.mask.gather",
     {SITE_READ, 1, RESULT, 3, 2}},
    {"x86.avx512.scatter. x86.avx512.scatterdiv x86.avx512.scattersiv x86.avx512.mask.scatter",
     {SITE_WRITE, 0, 3, 1, 2}},
    {"x86.sse2.maskmov.dqu", {SITE_WRITE, 2, 0, 1, NONE}},
    {"x86.mmx.maskmovq", {SITE_WRITE, 2, NONE, 1, NONE, 1, 8}},
    {"x86.sse3.ldu.dq x86.avx.ldu.dq", {SITE_READ, 0, RESULT, NONE, NONE}},
    {"x86.mmx.movnt.dq x86.directstore", {SITE_WRITE, 0, 1, NONE, NONE}},
    {"x86.movdir64b", {SITE_READ, 1, NONE, NONE, NONE, 64}},
    {"x86.movdir64b", {SITE_WRITE, 0, NONE, NONE, NONE, 64}},
    {"x86.sse.ldmxcsr", {SITE_READ, 0, NONE, NONE, NONE, 4}},
    {"x86.sse.stmxcsr", {SITE_WRITE, 0, NONE, NONE, NONE, 4}},
};

// These move none of the program's data.
static const char harmless[] = "x86.sse2.clflush x86.clflushopt x86.clwb x86.cldemote "
                               "x86.sse3.monitor x86.monitorx x86.umonitor";

// In "pmov.qb.mem.512", the letter before ".mem." is the width that each lane is cut to.
static bool describe_truncating_store(struct description *description, LLVMValueRef call,
                                      const char *name) {
    const char *mark = starts_with(name, "x86.avx512.mask.pmov") ? strstr(name, ".mem.") : NULL;
    if (mark)
        describe_form(description, call,
                      (struct form){SITE_WRITE, 0, 1, 2, NONE,
                                    mark[-1] == 'b'   ? 1
                                    : mark[-1] == 'w' ? 2
                                                      : 4});
    return mark;
}

bool x86_describe_intrinsic(struct description *description, LLVMValueRef call, const char *name) {
    if (has_prefix_in(name, harmless) || describe_truncating_store(description, call, name))
        return true;
    bool known = false;
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (has_prefix_in(name, forms[i].prefixes)) {
            describe_form(description, call, forms[i].form);
            known = true;
        }
    }
    return known;
}
