// The functions that runtime/arch.h lists and that C cannot write.
//
// Probes (../compiler/phrases.h) call the trampolines from inside inline assembly, with the
// thread's state in x17 and arguments in x15, x14 and so on down to x11. A trampoline may change x16 and the
// link register. Those of traces and llscope_miss may also change x14, x15 and the flags, those of
// traces x13, and those of contexts x13, x14 and the flags. They keep all else.
#include "format/arena/event_stream.h"
#include "format/arena/probes.h"
#include "runtime/thread_states.h"

    .arch_extension sve
    .arch_extension sme

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
    bti c
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

// Leaves this many bytes above the frame's record.
.macro open_frame bytes=0
    stp x29, x30, [sp, #-(16 + \bytes)]!
    .cfi_def_cfa_offset 16 + \bytes
    .cfi_offset x29, -(16 + \bytes)
    .cfi_offset x30, -(8 + \bytes)
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro close_frame bytes=0
    mov sp, x29
    .cfi_def_cfa_register sp
    ldp x29, x30, [sp], #16 + \bytes
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
.endm

// The general registers that C code may change, but for x16, in the frame. `move` is stp or ldp.
#define GENERAL_BYTES 144
.macro move_general move
    \move x0, x1, [x29, #16]
    \move x2, x3, [x29, #32]
    \move x4, x5, [x29, #48]
    \move x6, x7, [x29, #64]
    \move x8, x9, [x29, #80]
    \move x10, x11, [x29, #96]
    \move x12, x15, [x29, #112]
    \move x17, x18, [x29, #128]
    \move x13, x14, [x29, #144]
.endm
#define SAVED_X13 144

#define THIRTY_TWO 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31

// `move` is str or ldr. Scalable vectors lie above their predicates, which take two vectors' room.
.macro move_scalable move
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \move p\n, [sp, #\n, mul vl]
    .endr
    .irp n, THIRTY_TWO
    \move z\n, [sp, #3 + \n, mul vl]
    .endr
.endm
#define SAVED_FIRST_FAULTS 16 // in predicates; it has the third vector's room

.macro move_fixed move
    .irp n, THIRTY_TWO
    \move q\n, [sp, #16 * \n]
    .endr
.endm

// Calls the function in x16 with the arguments in x0 to x3, and keeps the vector registers and
// their status. A system call would otherwise clear the upper parts of scalable vectors. Streaming
// mode is left for the call, since ordinary code cannot run in it.
function call_keeping_vectors
    open_frame 32
    mrs x9, fpsr
    mov x10, #0
    adrp x11, has_streaming_mode
    ldrb w11, [x11, :lo12:has_streaming_mode]
    cbz w11, 0f
    mrs x10, svcr
0:  stp x9, x10, [x29, #16]
    tbnz x10, #0, 2f
    adrp x11, has_scalable_vectors
    ldrb w11, [x11, :lo12:has_scalable_vectors]
    cbnz w11, 2f

    sub sp, sp, #16 * 32
    move_fixed str
    blr x16
    move_fixed ldr
    b 4f

2:  addvl sp, sp, #-32
    addvl sp, sp, #-3
    move_scalable str
    tbnz x10, #0, 1f
    rdffr p0.b
    str p0, [sp, #SAVED_FIRST_FAULTS, mul vl]
    blr x16
    ldr p0, [sp, #SAVED_FIRST_FAULTS, mul vl]
    wrffr p0.b
    b 3f
1:  smstop sm
    blr x16
    smstart sm
3:  move_scalable ldr

4:  ldr x9, [x29, #16]
    msr fpsr, x9
    close_frame 32
    ret
end call_keeping_vectors

// Calls a function of the recorder, and keeps every register that C code may change. The recorder
// itself blocks signals while it gives the thread a slot, a chunk or a node. The index of a thread
// state comes before the other arguments.
.macro preserving name, callee, state
function \name
    open_frame GENERAL_BYTES + 16
    move_general stp
    mrs x9, nzcv
    str x9, [x29, #16 + GENERAL_BYTES]
    .ifb \state
    mov x0, x17
    ldr x16, [x17]
    .else
    mov w0, #\state
    mov x1, x15
    mov x2, x14
    mov x3, x13
    adrp x16, \callee
    add x16, x16, :lo12:\callee
    .endif
    bl call_keeping_vectors
    ldr x9, [x29, #16 + GENERAL_BYTES]
    msr nzcv, x9
    move_general ldp
    close_frame GENERAL_BYTES + 16
    ret
end \name
.endm

    .text
// Ends a diverted function (divert.c), with the diversion in x17. A compiler that has seen the
// function may keep anything in any other register across it.
preserving llscope_diverted

// call_keeping_registers(function, argument)
function call_keeping_registers
    mov x16, x0
    mov x0, x1
    b call_keeping_vectors
end call_keeping_registers

// For code that uses only the general registers. The results come back in x14 and x13.
.macro lightly name, callee
function \name
    open_frame GENERAL_BYTES
    move_general stp
    mov x0, x15
    mov x1, x14
    mov x2, x13
    mov x3, x12
    mov x4, x11
    bl \callee
    stp x1, x0, [x29, #SAVED_X13]
    move_general ldp
    close_frame GENERAL_BYTES
    ret
end \name
.endm

lightly llscope_context_enter, contexts_enter
lightly llscope_context_target, contexts_call_target
lightly llscope_context_visit, contexts_visit

// Leaves in x14 the address of this many bytes of the thread's stream, or jumps to `full`. This is
// EXCLUSIVE_RESERVE. There is no register to spare, so the address of the cursor takes x17 for it.
.macro reserve bytes, full
    add x17, x17, #THREAD_CURSOR
7:  ldxr x14, [x17]
    add x14, x14, #\bytes
    stxr w16, x14, [x17]
    cbnz w16, 7b
    sub x17, x17, #THREAD_CURSOR
    sub x14, x14, #\bytes
    tst x14, #CHUNK_BYTES
    b.ne \full
.endm

.macro refill state
    open_frame
    bl llscope_refill_\state
    close_frame
.endm

// Writes a step: x15 has its high half, x14 the stack position, and x13 an indirect call's target.
// The flags are those of taking the probe's share from the clock's budget. When that has left it
// negative, a clock step is written too, in the same reservation.
//
// Signals: a handler's steps lie wholly before or after these. A handler that comes between the
// reservation and the clock has earlier times in later words; the reader keeps time from going
// back. A handler may also refill the budget or use it up, which only changes when the clock is
// next read.
//
// Order: a long step and a clock step are each stored with release, after all that they tell of
// (STEP_RELEASED). The barrier is TICKET_AFTER_LOADS.
.macro trace name, state, bytes, returns=0
function \name
    bfxil x15, x14, #3, #32
    b.mi 3f
    .if \returns
    // Nothing took the callee's address, so it was code without recording.
    ldr x16, [x17, #THREAD_CALLEE]
    cbnz x16, 3f
    .endif
1:  reserve \bytes, 2f
    .if \bytes > 8
    str x13, [x14, #8]
    stlr x15, [x14]
    .else
    str x15, [x14]
    .endif
    ret
2:  refill \state
    // Waiting for room takes time.
    mov x16, #-1
    str x16, [x17, #THREAD_CLOCK_BUDGET]
    b 1b
3:  reserve (16 + \bytes), 5f
    mrs x16, cntvct_el0
    str x16, [x14, #8]
    add x16, x14, #16
    .if \bytes > 8
    str x13, [x16, #8]
    stlr x15, [x16]
    .else
    str x15, [x16]
    .endif
    dmb ishld
    ldr x16, [x17, #THREAD_TICKET]
    ldr w16, [x16]
    movk x16, #(CLOCK_STEP & 0xffff), lsl #32
    movk x16, #(CLOCK_STEP >> 16), lsl #48
    stlr x16, [x14]
    mov x16, #CLOCK_BUDGET
    str x16, [x17, #THREAD_CLOCK_BUDGET]
    .if \returns
    str xzr, [x17, #THREAD_CALLEE]
    .endif
    ret
5:  refill \state
    b 3b
end \name
.endm

function llscope_trace_nothing
    ret
end llscope_trace_nothing

// Counts a call to x14 from the site whose trie root is x15. The walk is trie_find's.
//
// Signals: a trie only grows, so a handler may add to it at any point of the walk. Order: only this
// thread adds nodes here, so their order does not matter to it.
.macro miss state
function llscope_miss_\state
    stp x0, x1, [sp, #-16]!
    .cfi_adjust_cfa_offset 16
    ldr x0, trie_multiplier
    mul x0, x0, x14
    mov x1, x15
1:  ror x0, x0, #64 - TRIE_BITS
    and x16, x0, #(1 << TRIE_BITS) - 1
    add x1, x1, x16, lsl #2
    ldr w1, [x1, #TRIE_CHILDREN]
    cbz w1, 2f
    ldr x16, [x17, #THREAD_ARENA]
    add x1, x16, x1, lsl #NODE_SHIFT
    ldr x16, [x1, #TRIE_KEY]
    cmp x16, x14
    b.ne 1b
    add x1, x1, #TRIE_VALUE
7:  ldxr x0, [x1]
    add x0, x0, #1
    stxr w16, x0, [x1]
    cbnz w16, 7b
2:  cmp x1, #0
    ldp x0, x1, [sp], #16
    .cfi_adjust_cfa_offset -16
    b.eq llscope_new_target_\state
    ret
end llscope_miss_\state
.endm

    .p2align 3
trie_multiplier:
    .quad TRIE_MULTIPLIER

.macro trampolines state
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
//
// The kernel passes the context only to a handler that has asked for it. But whenever the kernel is
// the caller, the return address is its stub, and the stack pointer is at its frame.
function llscope_deliver
    mov x3, sp
    ldr w9, [x30]
    mov w10, #0x1168
    movk w10, #0xd280, lsl #16 // mov x8, #SYS_rt_sigreturn
    cmp w9, w10
    csel x1, x3, x1, eq
    add x9, x3, #128 // sizeof(siginfo_t)
    csel x2, x9, x2, eq
    open_frame 32
    stp x0, x1, [x29, #16]
    str x2, [x29, #32]
    bl signal_actions_route
    mov x16, x0
    mov x9, x1
    ldp x0, x1, [x29, #16]
    ldr x2, [x29, #32]
    close_frame 32
    cbz x16, 1f
    add x1, x1, x9
    add x2, x2, x9
    add x29, x29, x9
    add sp, sp, x9
    br x16
1:  ret
end llscope_deliver

// call_on_stack(first, second, third, function, stack_pointer)
function call_on_stack
    open_frame
    mov sp, x4
    blr x3
    .globl call_on_stack_return
    .hidden call_on_stack_return
call_on_stack_return:
    close_frame
    ret
end call_on_stack

    .section .note.GNU-stack, "", %progbits
