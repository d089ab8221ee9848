// Making an arena and adding to it. layout.h explains what it holds. All of this is signal-safe.
#pragma once

#include "format/arena/layout.h"

#include <stddef.h>

// NULL, with errno set, on failure. Pages cost nothing until they are touched. `file` is negative,
// or an empty one through which other programs can attach.
struct arena *arena_create(int file, size_t *size);
// NULL unless the file is the arena with this id.
struct arena *arena_attach(int file, uint64_t id);
void arena_destroy(struct arena *arena, size_t size);
// What tells this process's namespace of process ids from others, or 0.
uint64_t arena_pid_namespace(void);

// The offset of zeroed memory that is never reused, or 0 when the arena is full.
uint64_t arena_allocate(struct arena *arena, uint64_t size, uint64_t alignment);

static inline void *arena_at(struct arena *arena, uint64_t offset) {
    return (void *)((uintptr_t)arena + offset);
}

// A reader's view: the program can write anywhere in the arena, so every offset is checked.
struct arena_view {
    struct arena *arena;
    size_t size;
};

static inline void *arena_checked(struct arena_view view, uint64_t offset, uint64_t size) {
    bool inside = offset >= sizeof(struct arena) && offset <= view.size &&
                  size <= view.size - offset && offset % 8 == 0;
    return inside ? arena_at(view.arena, offset) : NULL;
}

// Returns whole pages of the range to the system. False when they may not be zeros now.
bool arena_discard(void *start, size_t size);

// NULL when the arena is full. The reader sees the record once it is published.
struct record *arena_new_record(struct arena *arena, enum record_kind kind, uint64_t size);
void arena_publish(struct arena *arena, struct record *record);
// The same, without waking the reader.
void arena_publish_quietly(struct arena *arena, struct record *record);

// The node with this key below `root`, added with `value` when new. NULL when the arena is full.
struct trie_node *trie_find(struct arena *arena, struct trie_node *root, uint64_t key,
                            uint64_t value, size_t node_size);

// Two keys part before their hashes have turned this often, so a longer walk is of damage.
enum { TRIE_DEPTH = 64 };
// `*hash` starts as the key times TRIE_MULTIPLIER.
static inline _Atomic uint32_t *trie_next_link(struct trie_node *node, uint64_t *hash) {
    *hash = *hash << TRIE_BITS | *hash >> (64 - TRIE_BITS);
    return &node->children[*hash % (1 << TRIE_BITS)];
}
// For a plain node that nothing uses any more.
void trie_free_node(struct arena *arena, struct trie_node *node);

// For the slot's own thread, with signals blocked.
void arena_note_target(struct arena *arena, struct thread_slot *slot, uint32_t counter,
                       uint64_t target);

void arena_ring(struct arena *arena);
void futex_sleep(_Atomic uint32_t *word, uint32_t while_equal, long milliseconds);
void futex_wake(_Atomic uint32_t *word);
