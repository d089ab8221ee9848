#include "arch/stubs.h"

#include <stdbool.h>

static bool skip(const uint8_t **code, const uint8_t *end, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (*code + i == end || (*code)[i] != (uint8_t)bytes[i])
            return false;
    *code += size;
    return true;
}

#define SKIP(bytes) skip(&code, end, bytes, sizeof(bytes) - 1)

enum stub stub_of(const uint8_t *code, size_t size) {
    const uint8_t *end = code + size;
    SKIP("\xf3\x0f\x1e\xfa"); // endbr64
    // mov $SYS_rt_sigreturn, %rax or %eax; syscall
    if (SKIP("\x48\xc7\xc0\x0f\0\0\0\x0f\x05") || SKIP("\xb8\x0f\0\0\0\x0f\x05"))
        return STUB_SIGNAL_RETURN;
    // glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
    if (SKIP("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"))
        return STUB_FIBER_RETURN;
    // jmp *slot(%rip), perhaps with the prefix bnd
    return SKIP("\xff\x25") || SKIP("\xf2\xff\x25") ? STUB_JUMP : STUB_NONE;
}
