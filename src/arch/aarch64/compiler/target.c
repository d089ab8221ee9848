#include "arch/aarch64/compiler/target.h"

static uint32_t va_list_bytes(unsigned convention) {
    return convention == LLVMWin64CallConv ? 8 : 32;
}

const struct target aarch64_target = {
    .triples = "aarch64- arm64-",
    .va_list_bytes = va_list_bytes,
    .describe_intrinsic = aarch64_describe_intrinsic,
    .probes = &aarch64_probes,
};
