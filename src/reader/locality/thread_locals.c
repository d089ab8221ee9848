// Each thread's blocks of thread-local variables.
#include "reader/locality/space.h"

static bool owns(struct address_space *space, uint64_t address, uint32_t object) {
    return *owners_cell(&space->owners, address) >> OWNER_SHIFT == object;
}

// Something else may have taken a variable's bytes since its thread ended.
static void remove_block(struct address_space *space, uint32_t index) {
    struct thread_block block = space->thread_blocks.items[index];
    space->thread_blocks.items[index] = space->thread_blocks.items[--space->thread_blocks.count];
    FOR_EACH (variable, block.layout->variables) {
        uint64_t start = block.start + variable->start;
        if (owns(space, start, variable->object) &&
            owns(space, start + variable->size - 1, variable->object))
            space_own(space, start, start + variable->size, 0);
    }
}

llscope_error *space_add_thread_locals(struct address_space *space, struct thread_block block) {
    uint64_t end = block.start + block.layout->size;
    for (uint32_t i = space->thread_blocks.count; i--;) {
        struct thread_block old = space->thread_blocks.items[i];
        if (old.start == block.start && old.layout == block.layout && old.thread == block.thread) {
            space->thread_blocks.items[i].ended = false;
            return NULL;
        }
        if (old.start < end && old.start + old.layout->size > block.start)
            remove_block(space, i);
    }
    FOR_EACH (variable, block.layout->variables)
        space_add_variable(space, (struct live_block){block.start + variable->start, variable->size,
                                                      variable->object});
    return PUSH(space->thread_blocks, block);
}

bool space_end_thread(struct address_space *space, uint32_t thread) {
    bool found = false;
    FOR_EACH (block, space->thread_blocks) {
        found |= block->thread == thread;
        block->ended |= block->thread == thread;
    }
    return found;
}

void space_remove_ended_threads(struct address_space *space) {
    for (uint32_t i = space->thread_blocks.count; i--;)
        if (space->thread_blocks.items[i].ended)
            remove_block(space, i);
}
