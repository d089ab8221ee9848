#include "arch/x86_64/compiler/target.h"

#include "compiler/measure/frame.h"

// x86 loads a small constant, or the flags, by a push and a pop that the layout does not show.
static uint64_t passing_push_bytes(const struct bridge_machine_function *function) {
    for (size_t i = 0; i + 1 < function->instruction_count; i++)
        if (opcode_starts(&function->instructions[i], "PUSH") &&
            opcode_starts(&function->instructions[i + 1], "POP") &&
            !function->instructions[i + 1].epilogue)
            return 8;
    return 0;
}

static uint64_t fixed_depth(const struct bridge_machine_function *function,
                            const struct unit_frame *frame) {
    uint64_t depth = frame->return_bytes + function->stack_size;
    if (function->realigned) {
        // x86 pushes, then aligns, then subtracts a multiple of the alignment.
        uint64_t pushed = MIN_OF(frame->saved_bytes, function->stack_size);
        depth = align_up(frame->return_bytes + pushed, function->stack_align) +
                align_up(function->stack_size - pushed, function->max_align);
    }
    return depth + passing_push_bytes(function);
}

static const char *tls_helper(const struct bridge_machine_instruction *instruction) {
    if (opcode_starts(instruction, "TLS_addr") || opcode_starts(instruction, "TLS_base_addr"))
        return "__tls_get_addr";
    return opcode_starts(instruction, "TLS_desc") ? "_dl_tlsdesc_dynamic" : NULL;
}

// A retpoline is an indirect call that first makes a call of its own.
static uint32_t thunk_bytes(const struct bridge_machine_instruction *instruction) {
    bool is_thunk = symbol_starts(instruction, "__llvm_retpoline_") ||
                    symbol_starts(instruction, "__x86_indirect_thunk_");
    return is_thunk ? 8 : 0;
}

static uint32_t va_list_bytes(unsigned convention) {
    return convention == LLVMWin64CallConv ? 8 : 24;
}

static const char *const assembly[ASSEMBLY_LISTS] = {
    [ASSEMBLY_OPAQUE] = "lcall enter leave",
    [ASSEMBLY_HARMLESS] = "popcnt popcntw popcntl popcntq",
    [ASSEMBLY_BRANCHES] = "loop",
    [ASSEMBLY_STACK_POINTERS] = "rsp esp",
    [ASSEMBLY_STACK_CLOBBER] = "~{rsp}",
};

const struct target x86_64_target = {
    .triples = "x86_64",
    .cpu_option = "-march=",
    .default_cpu = "x86-64",
    .return_bytes = 8,
    .follow_stack_pointer = x86_follow_stack_pointer,
    .fixed_depth = fixed_depth,
    .tls_helper = tls_helper,
    .thunk_bytes = thunk_bytes,
    .va_list_bytes = va_list_bytes,
    .describe_intrinsic = x86_describe_intrinsic,
    .assembly = assembly,
};

const struct target x86_32_target = {
    .triples = "i386 i486 i586 i686 i786 i886 i986",
    .return_bytes = 4,
    .fixed_depth = fixed_depth,
    .tls_helper = tls_helper,
    .thunk_bytes = thunk_bytes,
    .describe_intrinsic = x86_describe_intrinsic,
    .assembly = assembly,
};
