"""What a painted program needs on each target, and the options that it may be built with there."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Option:
    words: str
    only: str = ""  # "clang" or "gcc" for a compiler's, "lld" or "bfd" for a linker's
    unwritten: int = 0  # bytes that it may take below the last that the program changes
    excludes: str = ""  # words that it cannot be given with
    since: int = 0  # the first version of clang that has it


@dataclasses.dataclass(frozen=True)
class Processor:
    triple: str
    options: str
    emulator: str


@dataclasses.dataclass(frozen=True)
class Target:
    processors: tuple[Processor, ...]  # the first is the usual one
    gcc: str
    alignment: int
    # call_on moves to another stack, calls a function there, and comes back. The rest are system calls.
    start: str
    leaf: str  # a routine that changes no register, and has a frame
    assembly: tuple[str, ...]  # what goes in the parentheses of statements that use the stack
    hardening: tuple[Option, ...]
    models: tuple[Option, ...]
    linking: tuple[Option, ...] = ()


SMALLEST = "-mcpu=cortex-m0 -mcpu=cortex-m23"  # of the processors, on which compilers refuse some options

HARDENING = (
    Option("-fstack-protector-all", unwritten=16),
    Option("-fstack-protector-strong", unwritten=16),
    Option("-fstack-clash-protection", "clang"),
    # Some of the programs that clang makes with this crash on a Cortex-M0.
    Option("-ftrivial-auto-var-init=pattern", excludes="-mcpu=cortex-m0"),
    Option("-ftrivial-auto-var-init=zero"),
    Option("-fsanitize=bounds,null,alignment -fsanitize-undefined-trap-on-error"),
    Option("-fsanitize=kcfi", "clang", excludes=f"-mexecute-only {SMALLEST}"),
)

LINKING = (
    Option("-DWRAPS -Wl,--wrap=wrapped"),
    Option("-ffunction-sections -Wl,--icf=all", "lld"),
    Option("-ffunction-sections -fdata-sections -Wl,--gc-sections"),
    Option("-DHAS_FAR -Wl,--section-start=.far=0x30000000", excludes="-mcmodel=tiny"),
    Option("-Wl,--no-relax"),
)

X86_64 = Target(
    (Processor("x86_64-linux-gnu", "-mstack-protector-guard=global", ""),), "gcc", 16,
    start="""
        call_on: push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret
        put: mov %rsi, %rdx; mov %rdi, %rsi; mov $1, %edi; mov $1, %eax; syscall; ret
        _start: call measure_all; mov $60, %eax; xor %edi, %edi; syscall""",
    leaf="leaf: lea -304(%rsp), %rsp; movq $1, (%rsp); lea 304(%rsp), %rsp; ret",
    # Each steps over the red zone first.
    assembly=tuple(f'"lea -128(%%rsp), %%rsp; {text}; lea 128(%%rsp), %%rsp" ::: "rax", "cc", "memory"' for text in (
        "pushq $1; pushfq; popfq; pop %%rax",
        "sub $2000, %%rsp; movb $1, (%%rsp); add $2000, %%rsp",
        "call leaf",
        "lea leaf(%%rip), %%rax; call *%%rax",
        ".byte 0x6a, 0x01, 0x58",
        "call 1f; 1: pop %%rax",
        "movq $1, -520(%%rsp)",
        "mov %%rsp, %%rax; lea -640(%%rax), %%rsp; pushq $1; xchg %%rax, %%rsp")),
    hardening=(
        Option("-fcf-protection=full", excludes="-mindirect-branch=thunk -mfunction-return=thunk"),
        Option("-fzero-call-used-regs=all"),
        Option("-mharden-sls=all"),
        Option("-mretpoline", "clang", excludes="-mlvi-cfi"),
        Option("-mlvi-cfi", "clang", excludes="-mspeculative-load-hardening"),
        Option("-mspeculative-load-hardening", "clang"),
        Option("-mindirect-branch=thunk", "gcc", excludes="-mcmodel=large"),
        Option("-mfunction-return=thunk", "gcc", excludes="-mcmodel=large"),
        Option("-fstack-clash-protection", "gcc", excludes="-fstack-check"),
        # These probes write back what they find.
        Option("-fstack-check", "gcc", unwritten=3 * 4096 + 64)),
    models=(Option("-fPIC"), Option("-fPIC -fno-plt"), Option("-mcmodel=medium"), Option("-mno-red-zone"),
            Option("-mstackrealign", unwritten=64),
            # Calls through registers that cannot be told apart are each charged the arguments of the deepest.
            Option("-mcmodel=large", unwritten=448), Option("-mcmodel=large -fPIC", unwritten=448)))

AARCH64 = Target(
    (Processor("aarch64-linux-gnu", "", "qemu-aarch64"),
     Processor("aarch64-linux-gnu", "-march=armv8.5-a+memtag", "qemu-aarch64")), "aarch64-linux-gnu-gcc", 16,
    start="""
        call_on: stp x19, x30, [sp, #-16]!; mov x19, sp; mov sp, x1
            adrp x18, shadow_stack; add x18, x18, :lo12:shadow_stack; blr x0
            mov sp, x19; ldp x19, x30, [sp], #16; ret
        put: mov x2, x1; mov x1, x0; mov x0, #1; mov x8, #64; svc #0; ret
        _start: bl measure_all; mov x0, #0; mov x8, #93; svc #0
        .data; .balign 16; shadow_stack: .zero 1024""",
    leaf="leaf: sub sp, sp, #304; str xzr, [sp]; add sp, sp, #304; ret",
    assembly=tuple(f'"{text}" ::: "x9", "x16", "x17", "x30", "memory"' for text in (
        "stp xzr, xzr, [sp, #-48]!; ldr x9, [sp], #48",
        "sub sp, sp, #1, lsl #12; strb wzr, [sp]; add sp, sp, #1, lsl #12",
        "bl leaf",
        "adrp x9, leaf; add x9, x9, :lo12:leaf; blr x9",
        ".inst 0xf81e0fff; .inst 0x910083ff",
        "stur xzr, [sp, #-200]",
        "mov x9, #-640; add sp, sp, x9; str xzr, [sp]; sub sp, sp, x9",
        "sub sp, sp, #64; str xzr, [sp]; ld1 {v0.16b-v3.16b}, [sp], #64")),
    hardening=(
        Option("-mbranch-protection=standard", excludes="-mbranch-protection=pac-ret+leaf"),
        Option("-mbranch-protection=pac-ret+leaf"),
        Option("-fzero-call-used-regs=used"),
        Option("-mharden-sls=all"),
        Option("-ffixed-x18 -fno-exceptions -fsanitize=shadow-call-stack"),
        Option("-mspeculative-load-hardening", "clang"),
        Option("-march=armv8.5-a+memtag -fsanitize=memtag-stack", "clang", unwritten=32),
        Option("-mtrack-speculation", "gcc"),
        Option("-fstack-clash-protection", "gcc", excludes="-fstack-check"),
        Option("-fstack-check", "gcc")),
    models=(Option("-fPIC"), Option("-fpic"), Option("-mcmodel=tiny"), Option("-mcmodel=large")),
    linking=(Option("-Wl,--fix-cortex-a53-843419"), Option("-Wl,--pic-veneer")))

THUMB = Target(
    (Processor("thumbv7em-none-eabi", "-mthumb -mcpu=cortex-m4 -mfloat-abi=soft", "qemu-arm"),
     Processor("thumbv7em-none-eabihf", "-mthumb -mcpu=cortex-m7 -mfloat-abi=hard", "qemu-arm"),
     Processor("thumbv6m-none-eabi", "-mthumb -mcpu=cortex-m0", "qemu-arm"),
     Processor("thumbv8m.base-none-eabi", "-mthumb -mcpu=cortex-m23", "qemu-arm"),
     Processor("armv7a-none-eabi", "-marm -mcpu=cortex-a7 -mfloat-abi=soft", "qemu-arm")), "arm-none-eabi-gcc", 8,
    start="""
        .syntax unified; .thumb; .type call_on, %function; .type put, %function; .type _start, %function
        call_on: push {r4, lr}; mov r4, sp; mov sp, r1; blx r0; mov sp, r4; pop {r4, pc}
        put: push {r7, lr}; mov r2, r1; mov r1, r0; movs r0, #1; movs r7, #4; svc #0; pop {r7, pc}
        _start: bl measure_all; movs r0, #0; movs r7, #1; svc #0""",
    leaf="leaf: sub sp, #304; str r0, [sp]; add sp, #304; bx lr",
    assembly=tuple(f'".syntax unified; movs r0, #1; {text}" ::: "r0", "r1", "r12", "lr", "cc", "memory"' for text in (
        "push {r0-r3}; pop {r0, r1}; add sp, #8",
        "sub sp, #400; str r0, [sp]; add sp, #400",
        "bl leaf",
        "mov r1, sp; subs r1, #200; str r0, [r1]",
        "mov r1, sp; subs r1, #240; mov sp, r1; push {r0}; adds r1, #240; mov sp, r1")),
    hardening=(Option("-fstack-check", "gcc", excludes=SMALLEST),
               Option("-fstack-clash-protection", "gcc", excludes=f"-fstack-check {SMALLEST}")),
    models=(Option("-fPIC"), Option("-mlong-calls", "gcc"),
            Option("-mlong-calls", "clang", excludes=SMALLEST),
            Option("-mexecute-only", "clang", excludes="-marm"),
            Option("-mpure-code", "gcc", excludes="-marm")),
    linking=(Option("-Wl,--pic-veneer"),))

RISCV = Target(
    (Processor("riscv32-unknown-elf", "-march=rv32imac -mabi=ilp32", "qemu-riscv32"),
     Processor("riscv32-unknown-elf", "-march=rv32im -mabi=ilp32", "qemu-riscv32"),
     Processor("riscv64-unknown-elf", "-march=rv64imafdc -mabi=lp64d", "qemu-riscv64"),
     Processor("riscv64-unknown-elf", "-march=rv64imafdc_zba_zbb_zbs -mabi=lp64d", "qemu-riscv64")),
    "riscv64-unknown-elf-gcc", 16,
    # GP serves both the linker's shortened accesses and a shadow stack, though never in one program.
    start="""
        .option norelax
        #if __riscv_xlen == 64
        #define lw ld
        #define sw sd
        #endif
        call_on: addi sp, sp, -16; sw ra, 0(sp); sw s1, 8(sp); mv s1, sp; mv sp, a1; jalr a0
            mv sp, s1; lw ra, 0(sp); lw s1, 8(sp); addi sp, sp, 16; ret
        put: mv a2, a1; mv a1, a0; li a0, 1; li a7, 64; ecall; ret
        _start: lla gp, __global_pointer$; call measure_all; li a0, 0; li a7, 93; ecall
        .data; .balign 16; .globl __global_pointer$
        __global_pointer$: .zero 1024""",
    leaf="leaf: addi sp, sp, -304; sw zero, 0(sp); addi sp, sp, 304; ret",
    assembly=tuple(f'"{text}" ::: "t1", "ra", "memory"' for text in (
        "addi sp, sp, -48; sw zero, 0(sp); addi sp, sp, 48",
        "li t1, 5008; sub sp, sp, t1; sb zero, 0(sp); add sp, sp, t1",
        "call leaf",
        "lla t1, leaf; jalr t1",
        ".insn i 0x13, 0, sp, sp, -32; sw zero, 0(sp); .insn i 0x13, 0, sp, sp, 32",
        "sw zero, -520(sp)")),
    hardening=(Option("-fsanitize=shadow-call-stack", "clang", excludes="-Wl,--relax-gp -fuse-ld=bfd"),),
    models=(Option("-fPIC"), Option("-mcmodel=medany"), Option("-mno-relax"), Option("-msave-restore", unwritten=112),
            Option("-mcmodel=large", "clang", excludes="-mabi=ilp32", since=20)),
    linking=(Option("-Wl,--relax-gp", "lld"),))

TARGETS = {"x86_64": X86_64, "aarch64": AARCH64, "thumb": THUMB, "riscv": RISCV}
