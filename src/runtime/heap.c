// Records allocations. A free is recorded before it happens and an allocation after, so their
// tickets are in the order in which an address changes hands.
#include "runtime/heap.h"

#include "llscope/annotate.h"
#include "runtime/contexts.h"
#include "runtime/heap_events.h"
#include "runtime/jit_code.h"
#include "runtime/unwind.h"

enum { MAX_ORIGIN_FRAMES = 48 };

bool (*_Atomic heap_ignores)(const void *frame);
THREAD_LOCAL const void *volatile heap_last_new[THREAD_STATES];

// Walks outwards only until the reader has said that it knows the user's line.
static uint64_t origin_by_unwinding(struct arena *arena, const void *frame) {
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

static uint64_t origin_in_context(const struct ledger *ledger) {
    if (!ledger)
        return 0;
    uint64_t call = ledger->call;
    return ORIGIN_OF_LINK(contexts_own_link(ledger, (uint32_t)call)) |
           (call & BEARING_DEEPER ? ORIGIN_DEEPER : 0);
}

void *heap_note_new(unsigned recorder, enum event_id event, void *address, size_t size,
                    const void *frame) {
    uint32_t site = thread_states[recorder].allocation_site;
    thread_states[recorder].allocation_site = 0;
    heap_last_new[recorder] = address;
    if (!address || !heap_is_recorded(recorder))
        return address;
    int saved = errno;
    if (site || !heap_ignores || !heap_ignores(frame))
        recorder_event_in(recorder, event, (uintptr_t)address, size,
                          (site ? site : origin_by_unwinding(recorders[recorder].arena, frame)) |
                              origin_in_context(thread_ledger(&thread_states[recorder])));
    errno = saved;
    return address;
}

#define RECORDER 0
#include "runtime/heap_hooks.def"

// A host's own heap belongs to no one session. The hook's frame must outlive the call.
__attribute__((not_tail_called)) static void *note_new_in_all(enum event_id event, void *address,
                                                              size_t size, const void *frame) {
    for (unsigned recorder = 0; recorder < THREAD_STATES; recorder++) {
        if (!recorders[recorder].has_memory || !recorder_hold(recorder))
            continue;
        heap_note_new(recorder, event, address, size, frame);
        recorder_release(recorder);
    }
    return address;
}

static void note_gone_in_all(enum event_id event, const void *address, bool moves) {
    for (unsigned recorder = 0; recorder < THREAD_STATES; recorder++) {
        if (!recorders[recorder].has_memory || !recorder_hold(recorder))
            continue;
        heap_note_gone(recorder, event, address, 0, moves);
        recorder_release(recorder);
    }
}

void llscope_pool_allocated(const void *address, size_t size) {
    for (unsigned recorder = 0; recorder < THREAD_STATES; recorder++)
        thread_states[recorder].allocation_site = 0;
    note_new_in_all(EVENT_POOL_ALLOCATE, (void *)address, size, FRAME);
}

void llscope_pool_freed(const void *address) {
    note_gone_in_all(EVENT_POOL_FREE, address, false);
}

void heap_note_allocation(unsigned recorder, const void *address, size_t size, uint32_t object) {
    if (heap_is_recorded(recorder))
        recorder_event_in(recorder, EVENT_ALLOCATE, (uintptr_t)address, size,
                          ORIGIN_OBJECT | object);
}

void heap_note_free(unsigned recorder, const void *address) {
    heap_note_gone(recorder, EVENT_FREE, address, 0, false);
}

static llscope_allocator wrapped;

static void *wrapped_allocate(size_t size) {
    return note_new_in_all(EVENT_ALLOCATE, wrapped.allocate(size), size, FRAME);
}

static void *wrapped_reallocate(void *old, size_t size) {
    note_gone_in_all(EVENT_FREE, old, size > 0);
    void *moved = wrapped.reallocate(old, size);
    if (!moved && size)
        note_gone_in_all(EVENT_UNFREE, old, false);
    return note_new_in_all(EVENT_ALLOCATE, moved, size, FRAME);
}

static void wrapped_release(void *address) {
    note_gone_in_all(EVENT_FREE, address, false);
    wrapped.release(address);
}

bool heap_wrap(llscope_allocator *allocator) {
    static _Atomic bool is_taken;
    if (atomic_exchange(&is_taken, true))
        return false;
    wrapped = *allocator;
    *allocator = (llscope_allocator){wrapped_allocate, wrapped_reallocate, wrapped_release};
    return true;
}
