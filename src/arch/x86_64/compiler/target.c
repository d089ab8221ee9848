#include "arch/x86_64/compiler/target.h"

static uint32_t va_list_bytes(unsigned convention) {
    return convention == LLVMWin64CallConv ? 8 : 24;
}

const struct target x86_64_target = {
    .triples = "x86_64",
    .cpu_option = "-march=",
    .default_cpu = "x86-64",
    .return_bytes = 8,
    .va_list_bytes = va_list_bytes,
    .describe_intrinsic = x86_describe_intrinsic,
};

const struct target x86_32_target = {
    .triples = "i386 i486 i586 i686 i786 i886 i986",
    .return_bytes = 4,
    .describe_intrinsic = x86_describe_intrinsic,
};
