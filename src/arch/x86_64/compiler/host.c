// Which code can record on this processor.
#include "arch/x86_64/compiler/target.h"
#include "compiler/arch.h"

const struct target *const arch_targets[] = {&x86_64_target, &x86_32_target, NULL};

const char arch_name[] = "x86-64";

bool arch_runs(const char *triple) {
    return starts_with(triple, "x86_64") && strstr(triple, "linux") && !strstr(triple, "x32");
}

// From 256 on they are segments, such as that of %fs.
bool arch_is_flat(unsigned address_space) {
    return address_space < 256;
}

bool arch_makes_system_call(const char *text, size_t length) {
    return memmem(text, length, "syscall", strlen("syscall"));
}

// The probes' calls push a return address.
void arch_prepare_function(LLVMValueRef function) {
    ir_add_attribute(function, "noredzone", 0);
}
