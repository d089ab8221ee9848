// x86 pushes arguments, so its depth differs from call to call. This follows the stack pointer
// through the control-flow graph.
#include "arch/x86_64/compiler/target.h"
#include "compiler/measure/frame.h"

enum { UNVISITED = 0, RETURN_ADDRESS = 8 };

struct block {
    uint64_t depth;
    uint32_t first_instruction, instruction_count, first_edge, edge_count;
};

static bool apply(const struct bridge_machine_function *function,
                  const struct bridge_machine_instruction *instruction, uint64_t *depth) {
    uint64_t amount = (uint64_t)instruction->immediate;
    if (opcode_starts(instruction, "PUSH2") || opcode_starts(instruction, "POP2"))
        return false;
    if (opcode_starts(instruction, "PUSH"))
        *depth += 8;
    else if (opcode_starts(instruction, "POP"))
        *depth -= 8;
    else if (opcode_starts(instruction, "SUB64ri"))
        *depth += amount;
    else if (opcode_starts(instruction, "ADD64ri") ||
             (opcode_starts(instruction, "LEA64r") && instruction->reads_stack_pointer))
        *depth -= amount;
    else if (opcode_starts(instruction, "AND64ri") && -amount >= function->stack_align)
        *depth = align_up(*depth, function->stack_align) + -amount - function->stack_align;
    else
        return false;
    return (int64_t)*depth >= RETURN_ADDRESS;
}

static bool is_move(const struct bridge_machine_instruction *instruction) {
    return opcode_starts(instruction, "MOV64rr") ||
           (opcode_starts(instruction, "LEA64r") && !instruction->reads_stack_pointer);
}

// Leaves `*depth` as UNVISITED after an epilogue, where only returns and tail calls follow.
static bool walk_block(const struct bridge_machine_function *function, struct block block,
                       uint64_t *depths, uint64_t *depth, uint64_t *deepest) {
    uint32_t end = block.first_instruction + block.instruction_count;
    for (uint32_t i = block.first_instruction; i < end; i++) {
        const struct bridge_machine_instruction *instruction = &function->instructions[i];
        // Restoring the stack pointer from the frame pointer starts an epilogue, but is not marked.
        bool restores = is_move(instruction) && i + 1 < end && instruction[1].epilogue;
        if (instruction->sets_stack_pointer && (instruction->epilogue || restores)) {
            *depth = UNVISITED;
            return true;
        }
        depths[i] = *depth;
        // What a dynamic frame gains and gives back is accounted for elsewhere.
        bool keeps_depth = (function->variable_sized && opcode_starts(instruction, "MOV64rr")) ||
                           instruction->call || instruction->assembly ||
                           opcode_starts(instruction, "RET") || opcode_starts(instruction, "TLS");
        if (instruction->sets_stack_pointer && !keeps_depth && !apply(function, instruction, depth))
            return false;
        *deepest = MAX_OF(*deepest, *depth);
    }
    return true;
}

static void index_blocks(const struct bridge_machine_function *function, struct block *blocks) {
    for (uint32_t i = (uint32_t)function->instruction_count; i--;) {
        blocks[function->instructions[i].block].first_instruction = i;
        blocks[function->instructions[i].block].instruction_count++;
    }
    for (uint32_t i = (uint32_t)function->edge_count; i--;) {
        blocks[function->edges[i].from].first_edge = i;
        blocks[function->edges[i].from].edge_count++;
    }
}

bool x86_follow_stack_pointer(const struct bridge_machine_function *function, uint64_t *depths,
                              uint64_t *deepest) {
    SCOPED_FREE struct block *blocks = calloc(function->block_count, sizeof *blocks);
    SCOPED_FREE uint32_t *pending = calloc(function->block_count, sizeof *pending);
    if (!blocks || !pending)
        return false;
    index_blocks(function, blocks);
    size_t pending_count = 0;
    pending[pending_count++] = function->entry_block;
    *deepest = blocks[function->entry_block].depth = RETURN_ADDRESS;
    while (pending_count) {
        struct block block = blocks[pending[--pending_count]];
        uint64_t depth = block.depth;
        if (!walk_block(function, block, depths, &depth, deepest))
            return false;
        for (uint32_t i = 0; i < block.edge_count && depth != UNVISITED; i++) {
            uint32_t next = function->edges[block.first_edge + i].to;
            if (blocks[next].depth == UNVISITED)
                pending[pending_count++] = next;
            else if (blocks[next].depth != depth)
                return false;
            blocks[next].depth = depth;
        }
    }
    return true;
}
