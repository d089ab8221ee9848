// Allocations that do not pass through the hooks of malloc and its family.
#pragma once

#include "llscope/memory.h"

#include <stdbool.h>

// `object` is the reader's number for it.
void heap_note_allocation(unsigned recorder, const void *address, size_t size, uint32_t object);
void heap_note_free(unsigned recorder, const void *address);

// Replaces the functions with ones that call them and record. False after the first time.
bool heap_wrap(llscope_allocator *allocator);

// Optional. Says that the caller of the hook with this frame allocates nothing worth recording.
extern bool (*_Atomic heap_ignores)(const void *frame);
