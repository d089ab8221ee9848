// What heap_hooks.def needs.
#pragma once

#include "arch/arch.h"
#include "runtime/hooks.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#define FRAME __builtin_frame_address(0)

#define JOINED(start, index) start##index
#define OWN_NAME(start, index) JOINED(start, index)
#define OWN(name) OWN_NAME(hook_##name##_, RECORDER)
#define HOOK(name) {#name, (void *)(name), (void *)OWN_NAME(hook_##name##_, RECORDER)}

static inline bool heap_is_recorded(unsigned recorder) {
    return recorders[recorder].has_memory && !this_thread.muted;
}

// For each recorder, what this thread last gave heap_note_new.
// It is volatile because the compiler takes strdup to change nothing that the program can see.
extern THREAD_LOCAL const void *volatile heap_last_new[THREAD_STATES];

// `frame` is that of the hook, which must outlive the call. It returns `address`.
__attribute__((not_tail_called)) void *heap_note_new(unsigned recorder, enum event_id event,
                                                     void *address, size_t size, const void *frame);

static inline void heap_note_gone(unsigned recorder, enum event_id event, const void *address,
                                  size_t size, bool moves) {
    if (address && heap_is_recorded(recorder))
        recorder_event_in(recorder, event, (uintptr_t)address, size, moves);
}

static inline __attribute__((always_inline)) void *heap_reallocate(unsigned recorder, void *old,
                                                                   size_t size, const void *frame) {
    heap_note_gone(recorder, EVENT_FREE, old, 0, size > 0);
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the size is the program's
    void *moved = realloc(old, size);
    if (!moved && size)
        heap_note_gone(recorder, EVENT_UNFREE, old, 0, false);
    return heap_note_new(recorder, EVENT_ALLOCATE, moved, size, frame);
}
