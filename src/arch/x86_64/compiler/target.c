#include "arch/x86_64/compiler/target.h"

enum { FIRST_SEGMENT_SPACE = 256 }; // that of %gs

static uint32_t va_list_bytes(unsigned convention) {
    return convention == LLVMWin64CallConv ? 8 : 24;
}

const struct target x86_64_target = {
    .triples = "x86_64",
    .cpu_option = "-march=",
    .default_cpu = "x86-64",
    .return_bytes = 8,
    .first_odd_space = FIRST_SEGMENT_SPACE,
    .va_list_bytes = va_list_bytes,
    .describe_intrinsic = x86_describe_intrinsic,
    .probes = &x86_64_probes,
};

const struct target x86_32_target = {
    .triples = "i386 i486 i586 i686 i786 i886 i986",
    .return_bytes = 4,
    .first_odd_space = FIRST_SEGMENT_SPACE,
    .describe_intrinsic = x86_describe_intrinsic,
};
