// Instrumented code calls these from inside inline assembly, at any stack alignment. They change
// only the flags, and r10 and r11 in llscope_miss.
#include "runtime/layout.h"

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

.macro preserving name, callee
function \name
    open_frame
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    sub $XSAVE_BYTES, %rsp
    and $-64, %rsp
    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    movq $0, \offset(%rsp)
    .endr
    mov $XSAVE_MASK, %eax
    xor %edx, %edx
    xsave64 (%rsp)
    mov %r11, %rdi
    mov %r10, %rsi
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
preserving llscope_enter, recorder_enter
preserving llscope_refill, recorder_refill
preserving llscope_new_target, recorder_new_target

// Counts a call to r10 from the site whose trie root is r11. The walk is trie_find's.
function llscope_miss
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
    mov this_thread@gottpoff(%rip), %rcx
    add %fs:THREAD_ARENA(%rcx), %r11
    cmp %r10, (%r11)
    jne 1b
    incq 8(%r11)
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    ret
2:  mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    mov -24(%rsp), %r11
    jmp llscope_new_target
end llscope_miss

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
