"""The walk's rules, each on a few lines of assembly whose depths can be counted by eye."""

import re

from support import CLANG, LLVM_BIN, CommandTest
from walks import PROCEDURES, parse_walks

X86, AARCH64, RISCV = "x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"
ARM, THUMB1, THUMB, M55 = "armv7a-none-eabi", "thumbv6m-none-eabi", "thumbv7em-none-eabihf", "thumbv8.1m.main-none-eabihf"
MACROS = """
.macro function name
.text; .p2align 2; .type \\name, %function; \\name:
.endm
.macro ends name
.size \\name, . - \\name
.endm
"""


class Walks(CommandTest):
    def walk(self, triple, source, link=None):
        """Each `NAME {...}` is a local function. `link` has the linker's options, if it is to run."""
        source = re.sub(r"^\s*(\w+) \{\n(.*?)^\s*\}$", r"function \1\n\2ends \1", source, flags=re.DOTALL | re.MULTILINE)
        cpu = {M55: ["-march=armv8.1-m.main+mve.fp+pacbti"], THUMB: ["-mcpu=cortex-m4"]}.get(triple, [])
        self.execute(CLANG, f"--target={triple}", *cpu, "-c", self.write("code.s", MACROS + source), "-o", "code")
        if link is not None:
            self.execute(LLVM_BIN / "ld.lld", "code", *link, "-o", "code")
        return {walk.name: walk for walk in parse_walks(self.execute(PROCEDURES, "-v", "code").stdout)}

    def check(self, walk, frame, calls=None, gaps=""):
        found = {call.callee: call.depth for call in walk.calls}
        self.assertEqual((walk.figures["frame"], found, walk.gaps), (frame, calls or {}, set(gaps.split())), walk.name)

    def check_gap(self, walk, cause):
        self.assertIn(cause, walk.gaps, walk.name)

    def test_code_after_a_dead_end_is_run_if_nothing_else_reaches_it(self):
        walks = self.walk(X86, """
            own_exit {
                push %rax; call exit; push %rax; call later; add $16, %rsp; ret
            }
            resumed_trap {
                ud2; push %rax; call later; pop %rax; ret
            }
            split_later {
                test %edi, %edi; je 2f; push %rax
             1: call exit; call later; pop %rax; ret
             2: push %rax; jmp 1b
            }
            true_end {
                test %edi, %edi; je 1f; push %rax; call abort
             1: ret
            }
            unknown_end {
                test %edi, %edi; je 1f; push %rax; call panic
             1: ret
            }
            last_system_call {
                mov $60, %eax; syscall
            }
        """)
        self.check(walks["own_exit"], 24, {"exit": 16, "later": 24})
        self.check(walks["resumed_trap"], 16, {"later": 16})
        self.check(walks["split_later"], 16, {"exit": 16, "later": 16})
        self.check(walks["true_end"], 16, {"abort": 16})
        self.check(walks["unknown_end"], 16, {"panic": 16})
        self.check(walks["last_system_call"], 8)

    def test_an_alloca_before_a_call_is_not_taken_for_a_call_that_never_returns(self):
        walks = self.walk(X86, """
            f {
                push %rbp; mov %rsp, %rbp; test %edi, %edi; je 1f; sub $256, %rsp; call fill
             1: call use; test %eax, %eax; je 2f; jmp *%rdx
             2: leave; ret
            }
        """)
        self.check(walks["f"], 272, {"fill": 272, "use": 272}, "branch")

    def test_a_variable_decides_no_branch(self):
        walks = self.walk(X86, """
            changed_by_callee {
                push $text; mov %rsp, %rdi; call parse; pop %rax; cmpb $0, (%rax); jne 1f; jmp empty
             1: ret
            }
            patched {
                cmpl $0, setting; je 1f; jmp enabled
             1: ret
            }
            stored_through_a_choice {
                push %rbp; push $patched; mov %rsp, %rbp; cmovne %rbp, %rdi; mov %rsi, (%rdi)
                pop %rax; pop %rbp; jmp *%rax
            }
            parse {
                mov %rsi, (%rdi); ret
            }
            .weak empty, enabled
            .section .rodata
            text: .asciz "abc"
            setting: .long 0
        """)
        self.check(walks["changed_by_callee"], 16, {"parse": 16, "empty": 0})
        self.check(walks["patched"], 8, {"enabled": 0})
        self.check(walks["stored_through_a_choice"], 24, {"?": 0})

    def test_a_test_in_a_branch_leaves_the_flags_alone(self):
        for triple, body in ((THUMB, "cmp r0, #1; movs r1, #1; cmp r0, r2; cbz r1, 1f; bne 1f; b equal; 1: bx lr"),
                             (AARCH64, "cmp x0, x2; mov x1, #1; cbz x1, 1f; b.ne 1f; b equal; 1: ret")):
            self.check(self.walk(triple, f"f {{\n{body}\n}}")["f"], 0, {"equal": 0})

    def test_tables_of_labels(self):
        walks = self.walk(X86, """
            cut_short {
                push %rax; jmp *first(,%rdi,8)
             1: call one; pop %rax; ret
             2: push %rax; call two; pop %rax; pop %rax; ret
            }
            .section .rodata
            first: .quad 1b, 12345, 2b
            spilled {
                lea second(%rip), %rax; push %rax; push %rax; call index; mov (%rsp), %rdx; cmp $1, %eax; ja 3f
                mov %eax, %eax; movslq (%rdx,%rax,4), %rax; add %rdx, %rax; jmp *%rax
             1: call one
             2: call two
             3: add $16, %rsp; ret
            }
            .section .rodata
            second: .long 1b - second, 2b - second
            hoisted {
                mov fourth(,%rdi,8), %rax; push %rax
             1: call index; jmp *(%rsp)
             2: call one; jmp 1b
             3: call two; pop %rax; ret
            }
            .section .rodata
            fourth: .quad 2b, 3b
            changeable {
                push %rax; jmp *third(,%rdi,8)
             1: call one; pop %rax; ret
             2: call two; pop %rax; ret
            }
            .data
            third: .quad 1b, 2b
            differences {
                push %rax; lea 1f(%rip), %rax; add (%rdi), %rax; jmp *%rax
             1: call one; pop %rax; ret
                call two; pop %rax; ret
            }
            unrolled {
                and $1, %edi; shl $5, %edi; lea 1f(%rip), %rax; add %rdi, %rax; jmp *%rax
                .p2align 5
             1: jmp one
                .p2align 5
                jmp two
            }
            anywhere {
                push %rax; jmp *%rdi; pop %rax; ret
            }
            frameless {
                jmp *%rdi; push %rax; call one; pop %rax; ret
            }
        """)
        self.check(walks["cut_short"], 24, {"one": 16, "two": 24})
        self.check(walks["spilled"], 24, {"index": 24, "one": 24, "two": 24})
        self.check(walks["hoisted"], 16, {"index": 16, "one": 16, "two": 16})
        self.check(walks["changeable"], 16, {"one": 16, "two": 16})
        self.check(walks["differences"], 16, {"one": 16, "two": 16})
        self.check(walks["unrolled"], 8, {"one": 0, "two": 0})
        self.check_gap(walks["anywhere"], "branch")
        self.check_gap(walks["frameless"], "branch")

    def test_returns_that_are_made_up(self):
        walks = self.walk(X86, """
            chained {
                push $second; jmp first
            }
            second {
                jmp third
            }
            has_subroutine {
                call 1f; call 1f; ret
             1: mov %eax, (%rdi); call use; ret
            }
            deeper {
                mov (%rsp), %rax; push %rax; ret
            }
            jumps_far {
                push %rax; call long_jump; pop %rax; ret
            }
            long_jump {
                mov (%rdi), %rsp; jmp *8(%rdi)
            }
        """)
        self.assertEqual({call.callee for call in walks["chained"].calls}, {"first", "second"})
        self.check(walks["has_subroutine"], 16, {"use": 16})
        self.check_gap(walks["deeper"], "unbalanced")
        self.check(walks["jumps_far"], 16, {"long_jump": 16})
        self.check_gap(walks["long_jump"], "sets-stack")

    def test_probes_and_hardening(self):
        walks = self.walk(AARCH64, """
            realigned {
                mov x10, sp; sub x9, sp, #8, lsl #12; and x9, x9, #-64
             1: sub sp, sp, #1, lsl #12; cmp sp, x9; b.le 2f; str xzr, [sp]; b 1b
             2: mov sp, x9; mov sp, x10; ret
            }
            masked {
                cmp sp, #0; csetm x16, ne; sub sp, sp, #32; csel x16, x16, xzr, eq; add sp, sp, #32
                mov x0, sp; and x30, x30, x16; and x0, x0, x16; mov sp, x0; ret
            }
            masked_by_anything {
                mov x0, sp; and x0, x0, x16; mov sp, x0; ret
            }
        """)
        self.assertIn(walks["realigned"].figures["frame"], range(36864, 36864 + 64))
        self.assertEqual((walks["realigned"].figures["grows"], walks["realigned"].gaps), (0, set()))
        self.check(walks["masked"], 32)
        self.check_gap(walks["masked_by_anything"], "sets-stack")
        walks = self.walk(X86, """
            poisoned {
                push %rax; mov %rsp, %rax; sar $63, %rax; shl $47, %rax; or %rax, %rsp; call use; pop %rax; ret
            }
            changed {
                shl $40, %rax; or %rax, %rsp; ret
            }
            by_low_byte {
                mov %rsp, %rcx; xchg %rcx, %rbx; movb $0, %spl; call use; xchg %rbx, %rsp; ret
            }
            counted {
                lea -0x8000(%rsp), %r11
             1: sub $0x1000, %rsp; orq $0, (%rsp); cmp %r11, %rsp; jne 1b
                add $0x8000, %rsp; ret
            }
            tests_first {
                push %rbp; mov %rsp, %rbp; mov %rsp, %rax; sub %rdi, %rax
             1: cmp %rsp, %rax; jge 2f; xorq $0, (%rsp); sub $0x1000, %rsp; jmp 1b
             2: mov %rax, %rsp; leave; ret
            }
            counts_down {
                sub $0x1000, %rsp; lea 64(%rsp), %rax
             1: movb $0, (%rax); dec %rax; cmp %rsp, %rax; ja 1b
                add $0x1000, %rsp; ret
            }
            piles_up {
                mov %rsp, %rax
             1: push %rax; dec %edi; jne 1b
                mov %rax, %rsp; ret
            }
        """)
        self.check(walks["poisoned"], 16, {"use": 16})
        self.check(walks["by_low_byte"], 256, {"use": 256})
        self.check_gap(walks["changed"], "sets-stack")
        self.check(walks["counted"], 0x8008)
        self.check(walks["tests_first"], 0x1010)
        self.check(walks["counts_down"], 0x1008)
        self.assertEqual([walks[name].figures["grows"] for name in ("counted", "tests_first", "piles_up")], [0, 1, 1])

    def test_a_call_that_links_by_another_register_returns(self):
        walks = self.walk(RISCV, "f {\n jalr t0, 0(a1); tail later\n}")
        self.check(walks["f"], 0, {"?": 0, "later": 0})

    def test_thumb(self):
        walks = self.walk(THUMB, """
            conditional {
                push {r4, lr}; vpush {d8-d9}; cmp r0, #0; itttt eq; muleq r0, r1, r0; addeq r0, #1; vpopeq {d8-d9}
                popeq {r4, pc}; bl use; vpop {d8-d9}; pop {r4, pc}
            }
            two_blocks {
                push {r4, lr}; cmp r0, #0; it eq; popeq {r4, lr}; it eq; bxeq lr; bl use; pop {r4, pc}
            }
            impossible_case {
                push {r4, lr}; bl use; cmp r0, #1; bhi.n 1f; pop {r4, pc}; nop
             1:
            }
            neighbour {
                bx lr
            }
            by_table {
                cmp r0, #1; bhi 2f; tbb [pc, r0]
             0: .byte (1f - 0b) / 2, (2f - 0b) / 2
             1: b one
             2: b two
            }
            by_halves {
                strd r4, lr, [sp, #-16]!; movw r3, :lower16:far; movt r3, :upper16:far; blx r3; ldrd r4, lr, [sp], #16
                ldr pc, =other
            }
            realigned {
                push {r4, r7, lr}; add r7, sp, #4; mov r4, sp; bfc r4, #0, #5; mov sp, r4; bl use; subs r4, r7, #4
                mov sp, r4; pop {r4, r7, pc}
            }
            switches_tasks {
                mrs r0, psp; stmdb r0!, {r4-r11, lr}; push {r0, r3}; bl choose; pop {r0, r3}; ldm r0!, {r4-r11, lr}
                msr psp, r0; bx lr
            }
            ends_exception {
                mvn lr, #2; bx lr
            }
            picks_stack {
                mrs r0, control; orr r0, #2; msr control, r0; bx lr
            }
            drops_privilege {
                mrs r0, control; movs r1, #1; orrs r1, r0; bic r1, #4; msr control, r1; bx lr
            }
            starts_stack {
                ldr r0, =0x20001000; msr msp, r0; b main
            }
        """)
        self.check(walks["conditional"], 24, {"use": 24})
        self.check(walks["two_blocks"], 8, {"use": 8})
        self.check(walks["impossible_case"], 8, {"use": 8})
        self.check(walks["by_table"], 0, {"one": 0, "two": 0})
        self.check(walks["by_halves"], 16, {"far": 16, "other": 0})
        self.check(walks["realigned"], 40, {"use": 40})
        self.check(walks["switches_tasks"], 8, {"choose": 8}, "sets-process-stack")
        self.check(walks["ends_exception"], 0)
        self.check(walks["drops_privilege"], 0)
        self.check_gap(walks["picks_stack"], "sets-stack")
        self.check_gap(walks["starts_stack"], "starts-stack")

    def test_the_newest_m_profile(self):
        walks = self.walk(M55, """
            secure {
                pacbti r12, lr, sp; vstr fpcxtns, [sp, #-4]!; push {r12, lr}; sub sp, #136; vlstm sp
                clrm {r1-r12, apsr}; blxns r0; vlldm sp; add sp, #136; pop {r12, lr}; vldr fpcxtns, [sp], #4
                aut r12, lr, sp; bxns lr
            }
            loops {
                push {r7, lr}; wlstp.32 lr, r0, 2f
             1: mov r1, sp; vstrw.32 q0, [r1, #-16]!; vldrw.u32 q0, [r1], #16; mov sp, r1; letp lr, 1b
             2: pop {r7, pc}
            }
            spoils_link {
                dls lr, r0
             1: le lr, 1b
                bx lr
            }
            sums_into_register {
                adr r0, loops; vaddv.u32 r0, q0; bx r0
            }
        """)
        self.check(walks["secure"], 156, {"?": 156})
        self.check(walks["loops"], 24)
        self.check_gap(walks["spoils_link"], "branch")
        self.check(walks["sums_into_register"], 0, {"?": 0})

    def test_arm_mode(self):
        walks = self.walk(ARM, """
            by_branches {
                cmp r0, #1; addls pc, pc, r0, lsl #2; bx lr; b one; b two
            }
            old_call {
                push {r4, lr}; mov lr, pc; bx r0; bl use; pop {r4, pc}
            }
            handler {
                sub lr, lr, #4; push {r0-r3, r12, lr}; bl use; ldm sp!, {r0-r3, r12, pc}^
            }
            shares_epilogue {
                push {r4, lr}; bl epilogue
            }
            epilogue {
                pop {r4, pc}
            }
            runs_on {
                bl returns
            }
            next {
                b use
            }
            returns {
                bx lr
            }
            resets {
                bl never_returns; bx lr
            }
            never_returns {
                b .
            }
            masks_interrupts {
                mrs r0, cpsr; orr r1, r0, #0xc0; msr cpsr_c, r1; msr cpsr_c, r0; bx lr
            }
            sets_mode {
                msr cpsr_c, #0xd2; bx lr
            }
            restores_mode {
                mrs r0, spsr; msr cpsr_c, r0; bx lr
            }
            changes_mode {
                cps #19; bx lr
            }
            .thumb
            reads_thread {
                adr r0, old_call; mrc p15, 0, r0, c13, c0, 3; bx r0
            }
        """)
        self.check(walks["by_branches"], 0, {"one": 0, "two": 0})
        self.check(walks["old_call"], 8, {"?": 8, "use": 8})
        self.check(walks["handler"], 24, {"use": 24})
        self.check(walks["shares_epilogue"], 8)
        self.check(walks["runs_on"], 0, {"returns": 0, "next": 0})
        self.check(walks["resets"], 0, {"never_returns": 0})
        self.check(walks["masks_interrupts"], 0)
        for name in "sets_mode", "restores_mode", "changes_mode":
            self.check_gap(walks[name], "sets-stack")
        self.check(walks["reads_thread"], 0, {"?": 0})

    def test_thumbs_first_version(self):
        walks = self.walk(THUMB1, """
            by_helper {
                push {r4, lr}; bl __gnu_thumb1_case_uhi
             0: .short (1f - 0b) / 2, (2f - 0b) / 2
             1: bl one; pop {r4, pc}
             2: bl two; pop {r4, pc}
            }
            by_unknown_helper {
                push {r4, lr}; bl switch_by_table; .short 1; bl one; pop {r4, pc}
            }
            large {
                push {r4, r6, r7, lr}; add r7, sp, #8; ldr r6, =-2000; add sp, r6; mov r4, sp; lsrs r4, r4, #6
                lsls r4, r4, #6; mov sp, r4; bl use; subs r6, r7, #7; subs r6, #1; mov sp, r6; pop {r4, r6, r7, pc}
                .ltorg
            }
            by_words {
                push {r4, lr}; bl __gnu_thumb1_case_si; .p2align 2
             0: .word 1f - 0b, 2f - 0b
             1: bl one; pop {r4, pc}
             2: bl two; pop {r4, pc}
            }
            by_bytes {
                movs r3, #:upper8_15:far; lsls r3, #8; adds r3, #:upper0_7:far; lsls r3, #8; adds r3, #:lower8_15:far
                lsls r3, #8; adds r3, #:lower0_7:far; bx r3
            }
            jumps_far {
                push {r4, lr}; bl 1f; .fill 1100, 2, 0xbf00
             1: bl use; pop {r4, pc}
            }
        """)
        self.check(walks["by_helper"], 16, {"one": 8, "two": 8})
        self.check(walks["by_words"], 16, {"one": 8, "two": 8})
        self.check(walks["by_bytes"], 0, {"far": 0})
        self.check_gap(walks["by_unknown_helper"], "branch")
        self.check(walks["large"], 2072, {"use": 2072})
        self.check(walks["jumps_far"], 8, {"use": 8})

    def test_constructors(self):
        for entries in ["one"], ["one", "two"]:
            walks = self.walk(THUMB, """
                run {
                    push {r4, r5, r6, lr}; ldr r4, =__init_array_start; ldr r5, =__init_array_end
                 1: cmp r4, r5; beq 2f; ldr r3, [r4], #4; blx r3; b 1b
                 2: pop {r4, r5, r6, pc}
                }
                one {
                    bx lr
                }
                two {
                    bx lr
                }
                .section .init_array, "aw"
                .word """ + ", ".join(entries), link=[])
            self.check(walks["run"], 16, dict.fromkeys(entries, 16))

    def test_a_fields_offset_is_no_address_where_code_starts_at_zero(self):
        walks = self.walk(THUMB, """
            .word 0, 0
            .type table, %object; table: .word f, f; .size table, 8
            f {
                ldr r3, [r0, #8]; bx r3
            }
        """, link=["-Ttext=0", "--image-base=0"])
        self.check(walks["f"], 0, {"?": 0})

    def test_stripped_code(self):
        walks = self.walk(THUMB, """
            .globl _start
            _start {
                push {r4, lr}; bl fails; bl next; pop {r4, pc}
            }
            fails {
                push {r4, lr}; cbz r0, 1f; pop {r4, pc}
             1: ldr r0, =0xb0ffb0ff; bl may_return; .ltorg
            }
            next {
                push {r4, lr}; cbz r0, 1f; pop {r4, pc}
             1: bl may_return
            }
            may_return {
                push {r4-r7, lr}; pop {r4-r7, pc}
            }
        """, link=["--strip-all"])
        (start,) = walks.values()
        self.assertEqual((start.figures["frame"], len(start.calls), start.gaps), (8, 2, set()))
