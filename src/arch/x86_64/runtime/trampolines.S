// The functions that runtime/arch.h lists and that C cannot write.
//
// Probes (arch/x86_64/compiler/count_probes.c) call the trampolines from inside inline assembly, at any
// stack alignment. Their arguments are in r11, r10 and r9, in that order. They change only the
// flags, r10 and r11 in llscope_miss, and r8 to r11 in those that trace calls. Some keep registers
// just below the stack pointer, in the red zone, which the kernel leaves alone when a signal comes.
#include "format/arena/event_stream.h"
#include "format/arena/probes.h"
#include "runtime/thread_states.h"

#include <sys/syscall.h>

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro open_frame
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.endm

.macro close_frame
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
.endm

// x87, SSE, AVX and AVX-512 state, which fits in XSAVE_BYTES.
#define XSAVE_MASK 0xe7
#define XSAVE_BYTES 2752

// Calls a function of the recorder, and keeps every register that C code may change. The recorder
// itself blocks signals while it gives the thread a slot, a chunk or a node. The index of a thread
// state, if there is one, comes before the other arguments.
.macro preserving name, callee, state
function \name
    open_frame
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    sub $XSAVE_BYTES, %rsp
    and $-64, %rsp
    // xrstor faults unless the parts of this header that xsave does not write are zero.
    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    movq $0, \offset(%rsp)
    .endr
    mov $XSAVE_MASK, %eax
    xor %edx, %edx
    xsave64 (%rsp)
    .ifb \state
    mov %r11, %rdi
    .else
    mov $\state, %edi
    mov %r11, %rsi
    mov %r10, %rdx
    mov %r9, %rcx
    .endif
    call \callee
    mov $XSAVE_MASK, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    lea -72(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    close_frame
end \name
.endm

    .text
preserving llscope_call_diversion, *(%rdi)

// Ends a diverted function (divert.c), with its caller's r11 on the stack and the diversion in r11.
// A compiler that has seen the function may keep anything in any register across it.
function llscope_diverted
    .cfi_adjust_cfa_offset 8
    call llscope_call_diversion
    pop %r11
    .cfi_adjust_cfa_offset -8
    ret
end llscope_diverted

// call_keeping_registers(function, argument)
preserving call_with_r11, *%r10
function call_keeping_registers
    mov %rdi, %r10
    mov %rsi, %r11
    jmp call_with_r11
end call_keeping_registers

// For code that uses only the general registers. The arguments are in r11, r10, rax and r9, and the
// results come back in r10 and rax. Without results, only r10 changes.
.macro lightly name, callee, results=0
function \name
    open_frame
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r11
    push %\register
    .endr
    and $-16, %rsp
    mov %r11, %rdi
    mov %r10, %rsi
    mov %rax, %rdx
    mov %r9, %rcx
    lea 8(%r9), %r8 // the top of the frame whose return address lies there
    call \callee
    .if \results
    mov %rax, %r10
    mov %rdx, -8(%rbp)
    .endif
    lea -64(%rbp), %rsp
    .irp register, r11, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    close_frame
end \name
.endm

lightly llscope_context_enter, contexts_enter, 1
lightly llscope_context_target, contexts_call_target
lightly llscope_context_visit, contexts_visit

// The offset of a field of one of the thread's states, from that of the first.
#define IN_STATE(field) (field + state_offset)

// Leaves in r10 the address of this many bytes of the thread's stream, or jumps to `full`.
.macro reserve bytes, full
    mov $\bytes, %r10d
    xadd %r10, %fs:IN_STATE(THREAD_CURSOR)(%r8)
    test $CHUNK_BYTES, %r10d
    jnz \full
.endm

// Makes the step in r11 whole: its low half is the low 32 bits of r10 / 8.
.macro add_position
    shl $29, %r10
    shr $32, %r10
    or %r10, %r11
.endm

// Writes a step: r11 has its high half, r10 the stack position, and r9 an indirect call's target.
// The flags are those of taking the probe's share from the clock's budget. When that has left it
// negative, a clock step is written too, in the same reservation.
//
// Signals: the xadd reserves the words in one instruction, so a handler's steps lie wholly before
// or after these. A handler that comes between the xadd and the rdtsc has earlier times in later
// words; the reader keeps time from going back. A handler may also refill the budget or use it up,
// which only changes when the clock is next read.
//
// Stores: the half or word that has STEP_MARK is stored last of each step, since it tells the
// reader that the rest is there. A clock's comes after the step that it times, so that the reader
// takes the two together. This relies on other cores seeing stores in the order of the code.
.macro trace name, state, bytes, returns=0
    .p2align 6
function \name
    mov thread_states@gottpoff(%rip), %r8
    js 3f
    .if \returns
    // Nothing took the callee's address, so it was code without recording.
    cmpq $0, %fs:IN_STATE(THREAD_CALLEE)(%r8)
    jne 3f
    .endif
    add_position
1:  reserve \bytes, 2f
    .if \bytes > 8
    mov %r9, 8(%r10)
    .endif
    mov %r11, (%r10)
    ret
2:  call llscope_refill_\state
    // Waiting for room takes time.
    movq $-1, %fs:IN_STATE(THREAD_CLOCK_BUDGET)(%r8)
    jmp 1b
3:  add_position
4:  reserve (16 + \bytes), 5f
    mov %rax, -8(%rsp)
    mov %rdx, -16(%rsp)
    rdtsc
    mov %eax, 8(%r10)           // the clock
    mov %edx, 12(%r10)
    mov %fs:IN_STATE(THREAD_TICKET)(%r8), %rax
    mov (%rax), %eax
    mov %eax, (%r10)            // the ticket
    .if \bytes > 8
    mov %r9, 24(%r10)           // the target
    .endif
    mov %r11, 16(%r10)          // the step
    movl $CLOCK_STEP, 4(%r10)
    movq $CLOCK_BUDGET, %fs:IN_STATE(THREAD_CLOCK_BUDGET)(%r8)
    .if \returns
    movq $0, %fs:IN_STATE(THREAD_CALLEE)(%r8)
    .endif
    mov -8(%rsp), %rax
    mov -16(%rsp), %rdx
    ret
5:  call llscope_refill_\state
    jmp 4b
end \name
.endm

function llscope_trace_nothing
    ret
end llscope_trace_nothing

// Counts a call to r10 from the site whose trie root is r11. The walk is trie_find's.
//
// Signals: a trie only grows, so a handler may add to it at any point of the walk. The count is one
// instruction. Stores: only this thread adds nodes here, so their order does not matter to it.
.macro miss state
function llscope_miss_\state
    mov %rax, -8(%rsp)
    mov %rcx, -16(%rsp)
    mov %r11, -24(%rsp)
    movabs $TRIE_MULTIPLIER, %rax
    imul %r10, %rax
1:  rol $TRIE_BITS, %rax
    mov %eax, %ecx
    and $((1 << TRIE_BITS) - 1), %ecx
    mov TRIE_CHILDREN(%r11, %rcx, 4), %r11d
    shl $NODE_SHIFT, %r11
    jz 2f
    mov thread_states@gottpoff(%rip), %rcx
    add %fs:IN_STATE(THREAD_ARENA)(%rcx), %r11
    cmp %r10, TRIE_KEY(%r11)
    jne 1b
    incq TRIE_VALUE(%r11)
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    ret
2:  mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    mov -24(%rsp), %r11
    jmp llscope_new_target_\state
end llscope_miss_\state
.endm

.macro trampolines state
    .set state_offset, \state * THREAD_STATE_BYTES
preserving llscope_enter_\state, recorder_enter_in, \state
preserving llscope_refill_\state, recorder_refill, \state
preserving llscope_new_target_\state, recorder_new_target, \state
preserving llscope_watch_call_\state, recorder_watch_call, \state
preserving llscope_watch_target_\state, recorder_watch_target, \state
trace llscope_trace_call_\state, \state, 8
trace llscope_trace_target_\state, \state, 16
trace llscope_trace_return_\state, \state, 8, 1
miss \state
.endm

#define TRAMPOLINES(state) trampolines state;
TRAMPOLINES(0)
LATER_THREAD_STATES(TRAMPOLINES)

// A signal handler. signal_actions_route returns the program's, and how far it has moved the frame.
function llscope_deliver
    mov %rsp, %rcx
    .irp register, rdi, rsi, rdx
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call signal_actions_route
    mov %rax, %r11
    mov %rdx, %rcx
    .irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    test %r11, %r11
    jz 1f
    add %rcx, %rsi
    add %rcx, %rdx
    add %rcx, %rsp
    xor %eax, %eax
    jmp *%r11
1:  ret
end llscope_deliver

// Returns from a signal handler. Unwinders know it by its bytes, where they find no table for it or
// for the byte before.
    nop
    .globl llscope_signal_return
    .hidden llscope_signal_return
llscope_signal_return:
    movq $SYS_rt_sigreturn, %rax
    syscall

// call_on_stack(first, second, third, function, stack_pointer)
function call_on_stack
    open_frame
    mov %r8, %rsp
    call *%rcx
    .globl call_on_stack_return
    .hidden call_on_stack_return
call_on_stack_return:
    close_frame
end call_on_stack

    .section .note.GNU-stack, "", @progbits
