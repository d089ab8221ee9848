// What a processor must supply to the runtime. All of it must be signal-safe, use libc alone and
// keep errno. arch/arch.h says where the answers go.
#pragma once

#include "arch/stubs.h"
#include "runtime/thread_states.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

struct frame_rule;

// RECORDING

// Readies the trampolines. False when this machine lacks what they need.
bool arch_prepare(void);

// Adds to the calling thread's cursor and returns the old value, in a way that a signal cannot
// split. It must agree with the probes.
static inline uint64_t arch_reserve(uint64_t *cursor, uint64_t bytes);

// Adds one, in a way that a signal cannot split.
static inline void arch_add_one(uint64_t *count);

// The trampolines, which probes call through `struct thread_state`. Which registers carry their
// arguments is between them and the processor's probes. They keep all the others.
// Each of a thread's states has a set of its own, whose names end in its index.
#define DECLARE_TRAMPOLINES(n)                                                                     \
    /* These call recorder_enter_in and recorder_refill. */                                        \
    void llscope_enter_##n(void), llscope_refill_##n(void);                                        \
    /* Counts an indirect call whose target is not its site's first. It walks the trie as */       \
    /* trie_find does, and calls recorder_new_target where that has no node. */                    \
    void llscope_miss_##n(void);                                                                   \
    /* Each writes a step, after a clock step if the budget is spent. The second writes a long */  \
    /* one, with a target. The third also reads the clock if the callee had no probes. */          \
    void llscope_trace_call_##n(void), llscope_trace_target_##n(void);                             \
    void llscope_trace_return_##n(void);                                                           \
    /* These stand in for those three while a host watches calls, and call recorder_watch_*. */    \
    void llscope_watch_call_##n(void), llscope_watch_target_##n(void);
DECLARE_TRAMPOLINES(0)
LATER_THREAD_STATES(DECLARE_TRAMPOLINES)
// This stands in for the three while calls are not traced.
void llscope_trace_nothing(void);
// Probes reach these through a ledger. They call the functions of runtime/contexts.h, and keep only
// the general registers. CMakeLists.txt keeps the files that it names from using any others.
void llscope_context_enter(void), llscope_context_target(void), llscope_context_visit(void);
// Lets those files call ordinary code.
void call_keeping_registers(void (*function)(void *), void *argument);

// DIVERTING

struct diversion {
    void (*call)(struct diversion *self);
};

// Makes an empty function of `size` bytes call the diversion, even while other threads run it.
// False, with nothing changed, where there is no room or the system does not allow it.
bool arch_divert(uint8_t *function, size_t size, struct diversion *diversion);

// STACKS

// Calls `function` with the three arguments, and with `stack` as its stack pointer. That call
// returns to call_on_stack_return.
void *call_on_stack(uintptr_t first, void *second, void *third, void *function, uintptr_t stack);
extern const char call_on_stack_return[];

// `main`, given the address that the program's start hands to the C library.
static inline void *arch_main(void *given);

// For a thread that the C library has made: an address in the top page of its stack, or 0 if that
// cannot be told.
static inline uintptr_t arch_thread_stack_end(void);

// UNWINDING

// The three registers that are enough to unwind most frames.
struct frame_links {
    uintptr_t pc, sp, fp;
};

// The usual kind of unwind rule. The frame address is DWARF's CFA.
struct short_rule {
    uint64_t cfa_bytes; // how far the frame address is above sp or fp; 0: there is no rule
    uint64_t pc_bytes;  // how far below that the return address is saved
    uint64_t fp_bytes;  // the same for the caller's fp, or 0 where that is unchanged
    bool from_fp;
};

enum { SHORT_RULE_BITS = 28 };

// The rule in SHORT_RULE_BITS bits. False when it is not of the usual kind or does not fit.
bool arch_pack_rule(const struct frame_rule *rule, uint64_t *bits);
// The reverse, which ignores the higher bits. 0 gives no rule.
static inline struct short_rule arch_unpack_rule(uint64_t bits);
// A saved return address, without the signature that it may have.
static inline uintptr_t arch_unsigned(uintptr_t return_address);
// Sets the value of a register that is beyond DWARF_REGISTERS, if it is the same in every frame.
static inline bool arch_constant_register(uint64_t number, uintptr_t *value);

// The rule for code at `pc` that has no unwind table, where the ABI implies one. `stub` is what the
// code looks like, and is not a signal's return. `interrupted` says that a signal came there, and
// `faulted` that the signal was for fetching that very instruction.
bool arch_imply_rule(uintptr_t pc, enum stub stub, bool interrupted, bool faulted,
                     struct frame_rule *rule);

// Stores the current pc, sp, fp and FRAME_CALLEE_SAVED registers, each at its DWARF number. It must
// always be inlined.
static inline void arch_store_registers(uintptr_t *values);
// The caller of the function that has this __builtin_frame_address. Its `sp` is 0 where only the
// function's unwind table can tell.
static inline struct frame_links arch_caller_of(const void *frame_address);
// Whether the function that keeps its return address at `inner` is certainly not within the one
// that kept it at `outer`. All from `inner` to `high` can be read.
static inline bool arch_is_outside(const uintptr_t *inner, const uintptr_t *outer, uintptr_t high);
// Where a ucontext_t has the register with this DWARF number, and the address of the last fault.
static inline size_t arch_register_offset(size_t number);
static inline size_t arch_fault_address_offset(void);
// Where the function that was given to makecontext will return to.
uintptr_t arch_fiber_return(const ucontext_t *made, void (*function)(void));

// SIGNALS

typedef void signal_handler(int number, siginfo_t *info, void *context);

// The argument of the rt_sigaction system call, with at least `handler`, `flags` and `mask`.
struct kernel_action;
// An action that blocks every signal, with whatever the kernel needs to return from the handler.
struct kernel_action arch_kernel_action(signal_handler *handler, unsigned long flags);

// The kernel's handler for each of the program's that asks for the alternate stack. It calls
// signal_actions_route, and then jumps to the program's handler on the frame that has been moved.
void llscope_deliver(int number);
// Whether a handler that was entered with this stack pointer and context was entered by the kernel.
bool arch_is_signal_frame(const char *frame, const ucontext_t *context);
// Copies the `size` bytes of such a frame to `distance` bytes further on, and mends the pointers
// that it has into itself.
void arch_move_signal_frame(char *frame, size_t size, ucontext_t *context, ptrdiff_t distance);

// CALLS OF C++

// Calls a function that returns a class in memory, at `result`. Returns that.
static inline void *arch_call_for_class(void *function, void *result, void *a, void *b, void *c,
                                        void *d);
// Such a function is defined as `CLASS_CALL class_result f(void *result CLASS_ADDRESS, ...)`, and
// ends with `return (class_result)result`.

// This defines `struct kernel_action`, the inline functions and the names above, and these:
//
//   DWARF_PC, DWARF_SP, DWARF_FP      DWARF's numbers of the program counter and the two pointers
//   DWARF_RETURN                      the column in which tables usually have the return address
//   DWARF_REGISTERS                   how many numbers the unwinder follows, from 0
//   FRAME_CALLEE_SAVED                a bit for each of those that a callee must keep
//   CFI_CODE_FACTOR, CFI_DATA_FACTOR  the factors that compilers put in a CIE
//   CFI_IDLE_LETTERS, CFI_IDLE_OPCODES  the processor's own that change no rule, as strings
//   SIGNAL_CONTEXT_OFFSET             how far above the stack pointer a handler's return finds that
//   RED_ZONE_BYTES                    what code may use below its stack pointer
//   SIGNAL_FRAME_ALIGNMENT            a signal's frame may be moved by any multiple of this
//   SMALLEST_SIGNAL_STACK             the least size that sigaltstack accepts
//   RELOCATION_GOT, RELOCATION_PLT    the dynamic relocations that bind a function
//   RELOCATION_WORD                   and the one that puts its address in a variable
//   SYSTEM_CALL_FORK                  the number of fork, or -1 where there is only clone
//   CALLED_UNALIGNED                  an attribute for __tls_get_addr, if its callers need one
#include "runtime/processor.h"
