// The constants and inline functions that runtime/arch.h asks for. Only that includes this file.
#pragma once

#include <elf.h>
#include <sys/syscall.h>

// From the System V ABI's table of DWARF register numbers.
enum {
    DWARF_RBX = 3,
    DWARF_RBP = 6,
    DWARF_RSP,
    DWARF_R12 = 12,
    DWARF_R13,
    DWARF_R14,
    DWARF_R15,
    DWARF_RIP,
    DWARF_REGISTERS,

    DWARF_PC = DWARF_RIP,
    DWARF_RETURN = DWARF_RIP,
    DWARF_SP = DWARF_RSP,
    DWARF_FP = DWARF_RBP,
    FRAME_CALLEE_SAVED = 1 << DWARF_RBX | 1 << DWARF_RBP | 15 << DWARF_R12,
};

enum {
    RETURN_ADDRESS_BYTES = 8, // that a call pushes
    CFI_CODE_FACTOR = 1,
    CFI_DATA_FACTOR = -8,
    SIGNAL_CONTEXT_OFFSET = 0,
    RED_ZONE_BYTES = 128,
    SIGNAL_FRAME_ALIGNMENT = 64, // of the saved vector registers
    SMALLEST_SIGNAL_STACK = 2048,
    RELOCATION_GOT = R_X86_64_GLOB_DAT,
    RELOCATION_PLT = R_X86_64_JUMP_SLOT,
    RELOCATION_WORD = R_X86_64_64,
    SYSTEM_CALL_FORK = SYS_fork,
};

#define CFI_IDLE_LETTERS ""
#define CFI_IDLE_OPCODES ""

// The result's address is the first argument, and is also returned.
#define CLASS_CALL
#define CLASS_ADDRESS
typedef void *class_result;

static inline void *arch_call_for_class(void *function, void *result, void *a, void *b, void *c,
                                        void *d) {
    return ((void *(*)(void *, void *, void *, void *, void *))function)(result, a, b, c, d);
}

// Some compilers call __tls_get_addr with the stack out of alignment.
#define CALLED_UNALIGNED __attribute__((force_align_arg_pointer))

struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// No other thread uses the cursor, so the instruction needs no lock.
static inline uint64_t arch_reserve(uint64_t *cursor, uint64_t bytes) {
    __asm__ volatile("xaddq %0, %1" : "+r"(bytes), "+m"(*cursor));
    return bytes;
}

static inline void arch_add_one(uint64_t *count) {
    __asm__ volatile("incq %0" : "+m"(*count));
}

static inline void *arch_main(void *given) {
    return given;
}

// The thread's control block lies at the top, unless thread-locals are aligned beyond a page.
static inline uintptr_t arch_thread_stack_end(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

// A short rule has `from_fp` in bit 0, `cfa_bytes` as it is, and above that `fp_bytes` in words.
enum { SHORT_CFA_MASK = 0xffff8, SHORT_FP_SHIFT = 20, SHORT_FP_MASK = 0xff };

static inline struct short_rule arch_unpack_rule(uint64_t bits) {
    return (struct short_rule){bits & SHORT_CFA_MASK, RETURN_ADDRESS_BYTES,
                               (bits >> SHORT_FP_SHIFT & SHORT_FP_MASK) * 8, bits & 1};
}

static inline uintptr_t arch_unsigned(uintptr_t return_address) {
    return return_address;
}

static inline bool arch_constant_register(uint64_t number, uintptr_t *value) {
    (void)number;
    *value = 0;
    return false;
}

__attribute__((always_inline)) static inline void arch_store_registers(uintptr_t *values) {
    __asm__ volatile("movq %%rbx, 8 * %c[rbx](%[values])\n"
                     "movq %%rbp, 8 * %c[rbp](%[values])\n"
                     "movq %%rsp, 8 * %c[rsp](%[values])\n"
                     "movq %%r12, 8 * %c[r12](%[values])\n"
                     "movq %%r13, 8 * %c[r13](%[values])\n"
                     "movq %%r14, 8 * %c[r14](%[values])\n"
                     "movq %%r15, 8 * %c[r15](%[values])\n"
                     "leaq 0(%%rip), %%rax\n"
                     "movq %%rax, 8 * %c[rip](%[values])"
                     :
                     : [values] "D"(values), [rbx] "i"(DWARF_RBX), [rbp] "i"(DWARF_RBP),
                       [rsp] "i"(DWARF_RSP), [r12] "i"(DWARF_R12), [r13] "i"(DWARF_R13),
                       [r14] "i"(DWARF_R14), [r15] "i"(DWARF_R15), [rip] "i"(DWARF_RIP)
                     : "rax", "memory");
}

// The frame address is where the function pushed rbp, just below its return address.
__attribute__((no_sanitize("address"))) static inline struct frame_links
arch_caller_of(const void *frame_address) {
    const uintptr_t *frame = frame_address;
    return (struct frame_links){frame[1], (uintptr_t)frame + 2 * sizeof *frame, frame[0]};
}

// Frame pointers are rare here. But the next call from the same place overwrites a return address.
static inline bool arch_is_outside(const uintptr_t *inner, const uintptr_t *outer, uintptr_t high) {
    (void)inner, (void)outer, (void)high;
    return false;
}

static inline size_t offset_in_context(int index) {
    return offsetof(ucontext_t, uc_mcontext.gregs) + (size_t)index * sizeof(greg_t);
}

static inline size_t arch_register_offset(size_t number) {
    static const int indexes[DWARF_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return offset_in_context(indexes[number]);
}

static inline size_t arch_fault_address_offset(void) {
    return offset_in_context(REG_CR2);
}
