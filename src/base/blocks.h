// The memory of the containers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Set on a thread that must not touch blocks from other threads, since one that has crashed may
// hold their lock. Its containers then never free.
extern _Thread_local bool blocks_are_left;

// As realloc, for a block of which `used` bytes matter.
void *block_grow(void *block, size_t used, size_t size);
// For a large block that is about to be filled, which takes far fewer faults in huge pages.
void block_will_be_filled(void *block, size_t size);
void block_free(void *block);
