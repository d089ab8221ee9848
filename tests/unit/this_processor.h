// What the tests must know of the processor that they run on, written apart from src/arch/.
#pragma once

#ifdef __aarch64__

#define OWN_TRIPLE "aarch64-unknown-linux-gnu"
#define OTHER_PROCESSOR "x86_64"
#define OWN_CPU "generic"
#define OWN_FEATURE "+neon"
#define OWN_LOADER "ld-linux-aarch64.so.1"
#define SELECTION_PASS "AArch64 Instruction Selection"
#define PRINTER_PASS "AArch64 Assembly Printer"
#define READ_STACK_POINTER "mov %0, sp"

#else

#define OWN_TRIPLE "x86_64-pc-linux-gnu"
#define OTHER_PROCESSOR "aarch64"
#define OWN_CPU "x86-64"
#define OWN_FEATURE "+sse2"
#define OWN_LOADER "ld-linux-x86-64.so.2"
#define SELECTION_PASS "X86 DAG->DAG Instruction Selection"
#define PRINTER_PASS "X86 Assembly Printer"
#define READ_STACK_POINTER "mov %%rsp, %0"

#endif
