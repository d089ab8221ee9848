#include "runtime/preload/withdrawn.h"

#include "runtime/hooks.h"
#include "runtime/preload/registered.h"
#include "runtime/preload/registered_lock.h"
#include "runtime/recorder.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

struct withdrawn {
    uintptr_t start, end;
    struct jit_code *code;
};

static void *_Atomic withdrawn_ranges; // a tree

// Ranges that overlap are equal.
static int compare_ranges(const void *a, const void *b) {
    const struct withdrawn *x = a, *y = b;
    return (x->start >= y->end) - (x->end <= y->start);
}

static void publish(enum record_kind kind, uintptr_t address, uint64_t epoch) {
    struct record *record = recorder_new_record(kind, sizeof(struct removal_record));
    if (!record)
        return;
    *(struct removal_record *)record->bytes = (struct removal_record){address, epoch};
    arena_publish_quietly(recorder_arena, record);
}

void withdraw_code(uintptr_t start, uintptr_t end, struct jit_code *code) {
    struct withdrawn *made = malloc(sizeof *made);
    if (made)
        *made = (struct withdrawn){start, end};
    struct withdrawn **filed =
        made ? tsearch(made, (void **)&withdrawn_ranges, compare_ranges) : NULL;
    if (!filed || *filed != made)
        free(made);
    if (code && (!filed || (*filed)->code)) {
        jit_code_remove(code);
    } else if (code) {
        (*filed)->code = code;
        publish(RECORD_WITHDRAWAL, end - 1, jit_code_epoch);
        if (recorder_arena->sample_rate)
            arena_ring(recorder_arena);
    }
}

void withdrawn_end(uintptr_t start, uintptr_t end) {
    struct withdrawn range = {start, end};
    bool has_removed = false;
    for (struct withdrawn **filed = NULL;
         (filed = tfind(&range, (void **)&withdrawn_ranges, compare_ranges));) {
        struct withdrawn *gone = *filed;
        tdelete(gone, (void **)&withdrawn_ranges, compare_ranges);
        publish(RECORD_REMOVAL, gone->end - 1,
                gone->code ? jit_code_remove(gone->code) : ++jit_code_epoch);
        free(gone);
        has_removed = true;
    }
    // Its counts are read while its addresses are still its own.
    if (has_removed && recorder_has_code)
        recorder_ask();
}

// Only a JIT's own calls count, since an allocator's may come while the lock is held.
static void note_other_use(const void *caller, void *address, size_t size) {
    if (!withdrawn_ranges || !registered_is_watched((uintptr_t)caller) || registering_is_open())
        return;
    REGISTERING;
    withdrawn_end((uintptr_t)address, (uintptr_t)address + size);
}

static int unmap(void *address, size_t size) {
    note_other_use(__builtin_return_address(0), address, size);
    const struct hook *next = heap_hooks;
    while (next->real != (void *)munmap)
        next++;
    return ((int (*)(void *, size_t))next->replacement)(address, size);
}

// A JIT whose code has no unwind tables shows only here.
static int protect(void *address, size_t size, int protection) {
    if (protection == (PROT_READ | PROT_EXEC))
        registered_watch((uintptr_t)__builtin_return_address(0));
    if (!(protection & PROT_EXEC))
        note_other_use(__builtin_return_address(0), address, size);
    return mprotect(address, size, protection);
}

const struct hook registered_hooks[] = {HOOK_AS(munmap, unmap), HOOK_AS(mprotect, protect), {0}};
