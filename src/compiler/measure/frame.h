// A finished machine function's frame and calls.
#pragma once

#include "bridge/machine.h"
#include "compiler/describe/source.h"

// Returns the frame's row.
uint32_t frame_record(struct source_map *sources, const struct bridge_machine_function *function);

static inline bool symbol_starts(const struct bridge_machine_instruction *instruction,
                                 const char *prefix) {
    return instruction->symbol.length >= strlen(prefix) &&
           memcmp(instruction->symbol.bytes, prefix, strlen(prefix)) == 0;
}

static inline bool opcode_starts(const struct bridge_machine_instruction *instruction,
                                 const char *prefix) {
    return instruction->opcode.length >= strlen(prefix) &&
           memcmp(instruction->opcode.bytes, prefix, strlen(prefix)) == 0;
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}
