// The constants and inline functions that runtime/arch.h asks for. Only that includes this file.
#pragma once

#include "arch/aarch64/instructions.h"

#include <elf.h>
#include <sys/auxv.h>

// From the DWARF numbers of Arm's ABI, where x0 to x30 are 0 to 30.
enum {
    DWARF_X19 = 19,
    DWARF_FP = 29,
    DWARF_RETURN, // the link register
    DWARF_SP,
    DWARF_PC,
    DWARF_REGISTERS,
    DWARF_VECTOR_GRANULES = 46, // the words in a scalable vector

    FRAME_CALLEE_SAVED = (1 << DWARF_RETURN) - (1 << DWARF_X19),
};

enum {
    CFI_CODE_FACTOR = 1,
    CFI_DATA_FACTOR = -4,
    SIGNAL_CONTEXT_OFFSET = sizeof(siginfo_t),
    RED_ZONE_BYTES = 0,
    SIGNAL_FRAME_ALIGNMENT = 16,
    SMALLEST_SIGNAL_STACK = 5120,
    RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    RELOCATION_PLT = R_AARCH64_JUMP_SLOT,
    RELOCATION_WORD = R_AARCH64_ABS64,
    SYSTEM_CALL_FORK = -1,
};

// These say whether and with which key the return address is signed, and that the stack has tags.
// arch_unsigned needs to know none of that.
#define CFI_IDLE_LETTERS "BG"
#define CFI_IDLE_OPCODES "\x2c\x2d"

// The result's address is in x8, which is no argument in C. Swift's convention has a name for it,
// and is otherwise the same.
#define CLASS_CALL __attribute__((swiftcall))
#define CLASS_ADDRESS __attribute__((swift_indirect_result))
typedef void class_result;

static inline void *arch_call_for_class(void *function, void *result, void *a, void *b, void *c,
                                        void *d) {
    typedef CLASS_CALL void maker(void *result CLASS_ADDRESS, void *, void *, void *, void *);
    ((maker *)function)(result, a, b, c, d);
    return result;
}

#define CALLED_UNALIGNED

struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// In features.c. Each is 0 when it is not known.
extern uintptr_t vector_granules, static_tls_bytes;

// EXCLUSIVE_RESERVE, as in the probes.
static inline uint64_t arch_reserve(uint64_t *cursor, uint64_t bytes) {
    uint64_t old = 0, sum = 0;
    uint32_t failed = 0;
    __asm__ volatile(
        "0: ldxr %[old], %[word]\n"
        "add %[sum], %[old], %[bytes]\n"
        "stxr %w[failed], %[sum], %[word]\n"
        "cbnz %w[failed], 0b"
        : [old] "=&r"(old), [sum] "=&r"(sum), [failed] "=&r"(failed), [word] "+Q"(*cursor)
        : [bytes] "r"(bytes));
    return old;
}

static inline void arch_add_one(uint64_t *count) {
    arch_reserve(count, 1);
}

// Where it is not position-independent, _start ends in a jump to `main`, and hands that on.
static inline void *arch_main(void *given) {
    enum { START_BYTES = 80 };
    const uint32_t *jump = (const uint32_t *)given + is_idle(*(const uint32_t *)given);
    bool is_in_start = (uintptr_t)given - getauxval(AT_ENTRY) < START_BYTES;
    return is_in_start && (*jump & 0xfc000000) == INSTRUCTION_B
               ? (void *)(jump + signed_field(*jump, 0, 26))
               : given;
}

// The thread-locals lie at the top, above the thread pointer.
static inline uintptr_t arch_thread_stack_end(void) {
    return static_tls_bytes ? (uintptr_t)__builtin_thread_pointer() + static_tls_bytes - 1 : 0;
}

// A short rule has `from_fp` in bit 0. Bit 1 says that the caller's fp lies just below the return
// address. Then come `pc_bytes` in words, and `cfa_bytes` in pairs of words.
enum { SHORT_PC_SHIFT = 2, SHORT_PC_MASK = 0x7ff, SHORT_CFA_SHIFT = 13, SHORT_CFA_MASK = 0x7fff };

static inline struct short_rule arch_unpack_rule(uint64_t bits) {
    uint64_t pc_bytes = (bits >> SHORT_PC_SHIFT & SHORT_PC_MASK) * 8;
    return (struct short_rule){(bits >> SHORT_CFA_SHIFT & SHORT_CFA_MASK) * 16, pc_bytes,
                               bits & 2 ? pc_bytes + 8 : 0, bits & 1};
}

// The instruction is xpaclri, which does nothing on a machine that cannot sign.
static inline uintptr_t arch_unsigned(uintptr_t return_address) {
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link));
    return link;
}

static inline bool arch_constant_register(uint64_t number, uintptr_t *value) {
    *value = vector_granules;
    return number == DWARF_VECTOR_GRANULES && vector_granules;
}

// The link register is clobbered, so that the function has saved it by here.
__attribute__((always_inline)) static inline void arch_store_registers(uintptr_t *values) {
    __asm__ volatile("stp x19, x20, [%0, #8 * 19]\n"
                     "stp x21, x22, [%0, #8 * 21]\n"
                     "stp x23, x24, [%0, #8 * 23]\n"
                     "stp x25, x26, [%0, #8 * 25]\n"
                     "stp x27, x28, [%0, #8 * 27]\n"
                     "str x29, [%0, #8 * 29]\n"
                     "mov x16, sp\n"
                     "adr x30, .\n"
                     "stp x16, x30, [%0, #8 * 31]"
                     :
                     : "r"(values)
                     : "x16", "x30", "memory");
}

// The frame address is that of the saved fp and return address, which may lie anywhere in a frame.
__attribute__((no_sanitize("address"))) static inline struct frame_links
arch_caller_of(const void *frame_address) {
    const uintptr_t *frame = frame_address;
    return (struct frame_links){arch_unsigned(frame[1]), 0, frame[0]};
}

// The saved frame pointers form a chain, which leads through every function that has set its own.
// Code may use the register for something else, so a chain that misses one must also go on well.
static inline bool arch_is_outside(const uintptr_t *inner, const uintptr_t *outer, uintptr_t high) {
    enum { MOST_BEFORE = 16, ENOUGH_BEYOND = 3 };
    uintptr_t record = (uintptr_t)(inner - 1), sought = (uintptr_t)(outer - 1);
    for (int before = 0, beyond = 0; before < MOST_BEFORE && record != sought;) {
        uintptr_t next = *(const uintptr_t *)record;
        if (beyond == ENOUGH_BEYOND || (beyond && !next))
            return true;
        if (next <= record || next >= high || next % sizeof next)
            return false;
        record = next;
        ++*(record > sought ? &beyond : &before);
    }
    return false;
}

// The stack pointer and the program counter follow x30, as they do in DWARF.
static inline size_t arch_register_offset(size_t number) {
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

static inline size_t arch_fault_address_offset(void) {
    return offsetof(ucontext_t, uc_mcontext.fault_address);
}
