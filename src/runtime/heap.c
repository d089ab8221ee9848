// Records allocations. A free is recorded before it happens and an allocation after, so their
// tickets are in the order in which an address changes hands.
#include "arch/arch.h"
#include "llscope/annotate.h"
#include "runtime/hooks.h"
#include "runtime/jit_code.h"
#include "runtime/recorder.h"
#include "runtime/unwind.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { MAX_ORIGIN_FRAMES = 48 };

#define FRAME __builtin_frame_address(0)

static bool recording(void) {
    return recorder_has_memory && !this_thread.muted;
}

// Walks outwards only until the reader has said that it knows the user's line.
static uint64_t origin_by_unwinding(const void *frame) {
    struct arena *arena = recorder_arena;
    struct stack_node *node = &arena->stacks;
    // After a removal or in another program, the same addresses may be other code's.
    uint64_t meaning = jit_code_removals + recorder_program;
    if (meaning)
        node = (struct stack_node *)trie_find(arena, &node->callers, meaning, 0, sizeof *node);
    uint64_t index = 0;
    struct unwind_cursor cursor;
    unwind_from_frame(&cursor, frame);
    for (int depth = 0; node && depth < MAX_ORIGIN_FRAMES; depth++) {
        node =
            (struct stack_node *)trie_find(arena, &node->callers, cursor.pc, index, sizeof *node);
        if (!node)
            break;
        index = (uint64_t)((char *)node - (char *)arena) >> NODE_SHIFT;
        if (node->callers.value || !unwind_to_caller(&cursor))
            break;
    }
    return ORIGIN_STACK | index;
}

static void *note_new(enum event_id event, void *address, size_t size, const void *frame) {
    uint32_t site = this_thread.allocation_site;
    this_thread.allocation_site = 0;
    if (address && recording()) {
        int saved = errno;
        recorder_event(event, (uintptr_t)address, size, site ? site : origin_by_unwinding(frame));
        errno = saved;
    }
    return address;
}

static void note_gone(enum event_id event, const void *address, size_t size, bool moves) {
    if (address && recording())
        recorder_event(event, (uintptr_t)address, size, moves);
}

static void *hook_malloc(size_t size) {
    return note_new(EVENT_ALLOCATE, malloc(size), size, FRAME);
}

static void *hook_calloc(size_t count, size_t size) {
    return note_new(EVENT_ALLOCATE, calloc(count, size), count * size, FRAME);
}

static void *hook_memalign(size_t alignment, size_t size) {
    return note_new(EVENT_ALLOCATE, memalign(alignment, size), size, FRAME);
}

static void *hook_aligned_alloc(size_t alignment, size_t size) {
    return note_new(EVENT_ALLOCATE, aligned_alloc(alignment, size), size, FRAME);
}

static void *hook_valloc(size_t size) {
    return note_new(EVENT_ALLOCATE, valloc(size), size, FRAME);
}

static int hook_posix_memalign(void **result, size_t alignment, size_t size) {
    int error = posix_memalign(result, alignment, size);
    note_new(EVENT_ALLOCATE, error ? NULL : *result, size, FRAME);
    return error;
}

static void *hook_realloc(void *old, size_t size) {
    note_gone(EVENT_FREE, old, 0, size > 0);
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the size is the program's
    void *moved = realloc(old, size);
    if (!moved && size)
        note_gone(EVENT_UNFREE, old, 0, false);
    return note_new(EVENT_ALLOCATE, moved, size, FRAME);
}

static void hook_free(void *address) {
    note_gone(EVENT_FREE, address, 0, false);
    free(address);
}

static void *hook_mmap(void *hint, size_t size, int access, int flags, int file, off_t offset) {
    void *address = mmap(hint, size, access, flags, file, offset);
    note_new(EVENT_MAP, address == MAP_FAILED ? NULL : address, size, FRAME);
    return address;
}

static int hook_munmap(void *address, size_t size) {
    if ((uintptr_t)address % SYSTEM_PAGE == 0 && size)
        note_gone(EVENT_UNMAP, address, size, false);
    return munmap(address, size);
}

static void *hook_mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    void *moved = mremap(old, old_size, size, flags, wanted);
    if (moved != MAP_FAILED && old_size && !(flags & MREMAP_DONTUNMAP))
        note_gone(EVENT_UNMAP, old, old_size, true);
    note_new(EVENT_MAP, moved == MAP_FAILED ? NULL : moved, size, FRAME);
    return moved;
}

static void *hook_pvalloc(size_t size) {
    return note_new(EVENT_ALLOCATE, pvalloc(size),
                    (size + SYSTEM_PAGE - 1) / SYSTEM_PAGE * SYSTEM_PAGE, FRAME);
}

static size_t hook_malloc_usable_size(void *address) {
    size_t size = malloc_usable_size(address);
    if (address && recording())
        recorder_event(EVENT_WIDEN, (uintptr_t)address, size, 0);
    return size;
}

static void *hook_shmat(int id, const void *wanted, int flags) {
    void *address = shmat(id, wanted, flags);
    int saved = errno;
    struct shmid_ds segment;
    if (address != MAP_FAILED && recording() && shmctl(id, IPC_STAT, &segment) == 0)
        note_new(EVENT_MAP, address, segment.shm_segsz, FRAME);
    errno = saved;
    return address;
}

static int hook_shmdt(const void *address) {
    note_gone(EVENT_UNMAP, address, WHOLE_MAPPING, false);
    return shmdt(address);
}

static void *hook_sbrk(intptr_t change) {
    char *before = sbrk(change);
    if (change && before != MAP_FAILED)
        note_new(EVENT_BREAK, before, (uintptr_t)(before + change), FRAME);
    return before;
}

static int hook_brk(void *after) {
    void *before = sbrk(0);
    int result = brk(after);
    if (result == 0)
        note_new(EVENT_BREAK, before, (uintptr_t)sbrk(0), FRAME);
    return result;
}

void llscope_pool_allocated(const void *address, size_t size) {
    this_thread.allocation_site = 0;
    note_new(EVENT_POOL_ALLOCATE, (void *)address, size, FRAME);
}

void llscope_pool_freed(const void *address) {
    note_gone(EVENT_POOL_FREE, address, 0, false);
}

#define HOOK(name) {#name, (void *)(name), (void *)hook_##name}

const struct hook heap_hooks[] = {
    HOOK(malloc),
    HOOK(calloc),
    HOOK(memalign),
    HOOK(aligned_alloc),
    HOOK(valloc),
    HOOK(pvalloc),
    HOOK(posix_memalign),
    HOOK(realloc),
    HOOK(free),
    HOOK(mmap),
    HOOK(munmap),
    HOOK(mremap),
    HOOK(malloc_usable_size),
    HOOK(shmat),
    HOOK(shmdt),
    HOOK(sbrk),
    HOOK(brk),
    {"mmap64", (void *)mmap64, (void *)hook_mmap},
    {0},
};
