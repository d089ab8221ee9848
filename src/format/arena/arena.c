#include "format/arena/arena.h"

#include "arch/arch.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ALIGNMENT = 2 * CHUNK_BYTES, SMALLEST_SIZE = 64 << 20 };

// `file` is negative for memory that only forked children share.
static struct arena *map(int file, size_t size) {
    // Far from the libraries, or JIT code on its two sides would be out of each other's reach.
    char *start = mmap((void *)0x200000000000, size + ALIGNMENT, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t skipped = -(uintptr_t)start % ALIGNMENT;
    if (mmap(start + skipped, size, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0), file,
             0) == MAP_FAILED) {
        munmap(start, size + ALIGNMENT);
        return NULL;
    }
    if (skipped)
        munmap(start, skipped);
    munmap(start + skipped + size, ALIGNMENT - skipped);
    madvise(start + skipped, size, MADV_DONTDUMP);
    return (struct arena *)(start + skipped);
}

uint64_t arena_pid_namespace(void) {
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

// Under a limit on address space, most of that must be left to the program.
static size_t largest_size(void) {
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    size_t size = 1ULL << (32 + NODE_SHIFT);
    while (size > limit.rlim_cur / 4 && size > SMALLEST_SIZE)
        size /= 2;
    return size;
}

struct arena *arena_create(int file, size_t *size) {
    struct rlimit limit = {RLIM_INFINITY};
    if (file >= 0)
        getrlimit(RLIMIT_FSIZE, &limit);
    errno = EFBIG;
    for (*size = largest_size(); *size >= SMALLEST_SIZE; *size /= 2) {
        struct arena *arena =
            *size <= limit.rlim_cur && (file < 0 || ftruncate(file, (off_t)*size) == 0)
                ? map(file, *size)
                : NULL;
        if (!arena)
            continue;
        arena->size = *size;
        arena->used = sizeof *arena;
        arena->reader_pid = getpid();
        arena->pid_namespace = arena_pid_namespace();
        arena->segments = FIRST_SEGMENT;
        arena->of_builds = file >= 0;
        arena->processes = !arena->of_builds;
        return arena;
    }
    return NULL;
}

struct arena *arena_attach(int file, uint64_t id) {
    uint64_t start[2] = {0};
    if (pread(file, start, sizeof start, 0) != sizeof start || start[0] != id)
        return NULL;
    struct arena *arena = map(file, start[1]);
    struct arena *header = arena ? NULL : map(file, sizeof *arena / SYSTEM_PAGE * SYSTEM_PAGE);
    if (header) {
        header->lost_processes++;
        munmap(header, sizeof *arena / SYSTEM_PAGE * SYSTEM_PAGE);
    }
    return arena;
}

void arena_destroy(struct arena *arena, size_t size) {
    if (arena)
        munmap(arena, size);
}

uint64_t arena_allocate(struct arena *arena, uint64_t size, uint64_t alignment) {
    uint64_t used = arena->used;
    for (;;) {
        uint64_t start = (used + alignment - 1) & ~(alignment - 1);
        if (start > arena->size || size > arena->size - start)
            return 0;
        if (atomic_compare_exchange_weak(&arena->used, &used, start + size))
            return start;
    }
}

bool arena_discard(void *start, size_t size) {
    size_t skipped = -(uintptr_t)start % SYSTEM_PAGE;
    if (size < skipped + SYSTEM_PAGE)
        return true;
    // An emulator may report success and do nothing, so the first use is watched.
    static _Atomic bool is_proven;
    volatile char *first = (char *)start + skipped;
    bool is_watched = !is_proven;
    if (is_watched)
        *first = 1;
    if (madvise((char *)first, (size - skipped) / SYSTEM_PAGE * SYSTEM_PAGE, MADV_REMOVE) != 0 ||
        (is_watched && *first))
        return false;
    is_proven = true;
    return true;
}

struct record *arena_new_record(struct arena *arena, enum record_kind kind, uint64_t size) {
    uint64_t offset = arena_allocate(arena, sizeof(struct record) + size, 8);
    if (!offset) {
        arena->lost_records++;
        return NULL;
    }
    struct record *record = arena_at(arena, offset);
    record->kind = kind;
    record->size = size;
    return record;
}

void arena_publish_quietly(struct arena *arena, struct record *record) {
    uint64_t offset = (uint64_t)((char *)record - (char *)arena);
    record->previous = arena->last_record;
    while (!atomic_compare_exchange_weak(&arena->last_record, &record->previous, offset))
        continue;
}

void arena_publish(struct arena *arena, struct record *record) {
    arena_publish_quietly(arena, record);
    arena_ring(arena);
}

static uint64_t next_head(uint64_t head, uint32_t index) {
    return ((head >> 32) + 1) << 32 | index;
}

void trie_free_node(struct arena *arena, struct trie_node *node) {
    *node = (struct trie_node){0};
    uint32_t index = (uint32_t)((uint64_t)((char *)node - (char *)arena) >> NODE_SHIFT);
    uint64_t head = arena->free_nodes;
    do
        node->key = (uint32_t)head;
    while (!atomic_compare_exchange_weak(&arena->free_nodes, &head, next_head(head, index)));
}

static uint64_t allocate_node(struct arena *arena, size_t size) {
    for (uint64_t head = arena->free_nodes; size == sizeof(struct trie_node);) {
        uint64_t offset = (uint64_t)(uint32_t)head << NODE_SHIFT;
        if (offset < sizeof *arena || offset >= arena->used)
            break;
        const struct trie_node *node = arena_at(arena, offset);
        if (atomic_compare_exchange_weak(&arena->free_nodes, &head,
                                         next_head(head, (uint32_t)node->key)))
            return offset;
    }
    return arena_allocate(arena, size, 1 << NODE_SHIFT);
}

// The trampoline llscope_miss takes the same walk.
struct trie_node *trie_find(struct arena *arena, struct trie_node *root, uint64_t key,
                            uint64_t value, size_t node_size) {
    uint64_t hash = key * TRIE_MULTIPLIER;
    struct trie_node *node = root;
    for (int depth = 0; depth <= TRIE_DEPTH; depth++) {
        _Atomic uint32_t *link = trie_next_link(node, &hash);
        uint32_t child = *link;
        if (!child) {
            uint64_t offset = allocate_node(arena, node_size);
            if (!offset)
                return NULL;
            struct trie_node *fresh = arena_at(arena, offset);
            fresh->key = key;
            fresh->value = value;
            if (atomic_compare_exchange_strong(link, &child, (uint32_t)(offset >> NODE_SHIFT)))
                return fresh;
        }
        node = arena_at(arena, (uint64_t)child << NODE_SHIFT);
        if (node->key == key)
            return node;
    }
    return NULL;
}

void arena_note_target(struct arena *arena, struct thread_slot *slot, uint32_t counter,
                       uint64_t target) {
    // A ring that came late would lack the first targets.
    if (!slot->new_targets && !slot->new_target_count)
        slot->new_targets = arena_allocate(arena, NEW_TARGET_RING * sizeof(struct new_target), 8);
    if (slot->new_targets) {
        struct new_target *ring = arena_at(arena, slot->new_targets);
        ring[slot->new_target_count % NEW_TARGET_RING].target = target;
        ring[slot->new_target_count % NEW_TARGET_RING].counter = counter;
    }
    slot->new_target_count++;
}

void arena_ring(struct arena *arena) {
    arena->doorbell++;
    if (arena->reader_sleeps && atomic_exchange(&arena->reader_sleeps, 0))
        futex_wake(&arena->doorbell);
}

void futex_sleep(_Atomic uint32_t *word, uint32_t while_equal, long milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    syscall(SYS_futex, word, FUTEX_WAIT, while_equal, &limit, NULL, 0);
}

void futex_wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
