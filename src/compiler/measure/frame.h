// A finished machine function's frame and calls.
#pragma once

#include "bridge/machine.h"
#include "compiler/describe/source.h"

// Returns the frame's row.
uint32_t frame_record(struct source_map *sources, const struct bridge_machine_function *function);

// How far below the caller's stack pointer x86-64 code moves its own: at each instruction, and at
// most. False when some instruction sets it in a way that is not followed.
bool x86_stack_depths(const struct bridge_machine_function *function, uint64_t *depths,
                      uint64_t *deepest);

static inline bool opcode_starts(const struct bridge_machine_instruction *instruction,
                                 const char *prefix) {
    return instruction->opcode.length >= strlen(prefix) &&
           memcmp(instruction->opcode.bytes, prefix, strlen(prefix)) == 0;
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}
