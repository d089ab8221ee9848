// The runs of instructions from which AArch64's probes are made. instrument/probe_set.h says what
// each probe must do, and instrument/assembly.h explains the braces and brackets.
//
// A probe keeps the address of its thread's state in x17, and uses x16 for anything brief. It calls
// the trampolines of ../runtime/trampolines.S with arguments from x15 down to x11. A probe that
// may call one clobbers the link register, so its function saves that and says where.
//
// Two things make this processor's probes longer than they might be.
//
//   No instruction that every such machine has adds to memory. So a probe loads the word
//   exclusively, and tries again unless its exclusive store succeeds. Returning from a signal
//   handler makes that store fail. This is EXCLUSIVE_RESERVE.
//
//   Other cores may see loads and stores in any order. format/arena/event_stream.h lists the
//   barriers that the stream needs, under the names that the comments here use.
//
// No probe is armed, since a core may go on running instructions that another has replaced. Those
// that count load a gate as the others do.
//
// Objects keep these instructions for good. A change in what they read, write or call raises
// PROBE_ABI.
#pragma once

#include "arch/aarch64/compiler/target.h"
#include "compiler/instrument/assembly.h"

// clang-format off

#define PART(number, shift) "#((" number " >> " #shift ") & 0xffff), lsl #" #shift "\n"
#define SET_32(when, into, number)                                                                 \
    when "              movz    " into ", " PART(number, 0)                                        \
    when "              movk    " into ", " PART(number, 16)
#define SET_64(when, into, number)                                                                 \
    SET_32(when, into, number)                                                                     \
    when "              movk    " into ", " PART(number, 32)                                       \
    when "              movk    " into ", " PART(number, 48)

// An offset among the counters has 24 bits. A unit that has more counters is never turned on.
_Static_assert(MAX_COUNTERS * sizeof(uint64_t) <= 1 << 24, "two additions");
#define ADD_24(into, from, number)                                                                 \
    "                   add     " into ", " from ", #((" number " >> 12) & 0xfff), lsl #12\n"      \
    "                   add     " into ", " into ", #(" number " & 0xfff)\n"

// Leaves the offset of the thread's state in x17, or leaves the probe if the gate is shut.
#define GATE(gate)                                                                                 \
    "[built]            adrp    x15, " BUILT_LABEL "\n"                                            \
    "[built]            ldr     x17, [x15, :lo12:" gate "]\n"                                      \
    "[built]            cbz     x17, 9f\n"                                                         \
    SET_32("[jit]", "x17", "{thread}")
#define THREAD_OPERAND NUMBER("thread", (uint32_t)emitter->thread)

// After the gate, this loads one of the unit's bases into x15 or w15. The runtime stores those
// before it opens a gate. The addition adds 0, and keeps the load behind that of the gate.
#define BASE(when, into, field)                                                                    \
    when "              add     x15, x15, x17, lsr #63\n"                                          \
    when "              ldr     " into ", [x15, :lo12:" field "]\n"

#define STATE                                                                                      \
    "                   mrs     x16, tpidr_el0\n"                                                  \
    "                   add     x17, x17, x16\n"

// The last instruction does nothing, and no compiler writes it. It tells ../machine/ that the call is
// a probe's.
#define CALL(when, table, field)                                                                   \
    when "              ldr     x16, [" table ", #" field "]\n"                                    \
    when "              blr     x16\n"                                                             \
    when "              mov     xzr, x16\n"

// EXCLUSIVE_RESERVE, for a word that only counts. It changes x16 and `status`.
#define ADD_TO(address, amount, status)                                                            \
    "               7:  ldxr    x16, [" address "]\n"                                              \
    "                   add     x16, x16, " amount "\n"                                            \
    "                   stxr    " status ", x16, [" address "]\n"                                  \
    "                   cbnz    " status ", 7b\n"

// clang-format on

#define CLOBBERS "~{x15},~{x16},~{x17}"
#define CALL_CLOBBERS "~{x14}," CLOBBERS ",~{lr},~{cc}"
