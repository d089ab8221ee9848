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

void arena_discard(void *start, size_t size) {
    size_t skipped = -(uintptr_t)start % SYSTEM_PAGE;
    if (size >= skipped + SYSTEM_PAGE)
        madvise((char *)start + skipped, (size - skipped) / SYSTEM_PAGE * SYSTEM_PAGE, MADV_REMOVE);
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

// The trampoline llscope_miss takes the same walk.
struct trie_node *trie_find(struct arena *arena, struct trie_node *root, uint64_t key,
                            uint64_t value, size_t node_size) {
    uint64_t hash = key * TRIE_MULTIPLIER;
    struct trie_node *node = root;
    // Two keys part before their hashes have turned this often, so a longer walk is of damage.
    for (int depth = 0; depth <= 64; depth++) {
        hash = hash << TRIE_BITS | hash >> (64 - TRIE_BITS);
        _Atomic uint32_t *link = &node->children[hash % (1 << TRIE_BITS)];
        uint32_t child = *link;
        if (!child) {
            uint64_t offset = arena_allocate(arena, node_size, 1 << NODE_SHIFT);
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
