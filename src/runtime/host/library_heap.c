// Records what JIT code allocates through a library: with C++'s operators, and with the C library's
// functions that call malloc themselves. A JIT's link does not reach those inner calls.
#include "runtime/heap_events.h"

#include <string.h>

// Where the process's own allocator is watched, the block was noted from within the library. A free
// is then noted twice, and the reader ignores the second.
static inline __attribute__((always_inline)) void *
note_unless_seen(unsigned recorder, void *address, size_t size, const void *frame) {
    return address && address == heap_last_new[recorder]
               ? address
               : heap_note_new(recorder, EVENT_ALLOCATE, address, size, frame);
}

// Each form takes up to two more words: an alignment, a size, or a reference to std::nothrow.
#define NEW_FORMS(X, prefix)                                                                       \
    X(prefix##m)                                                                                   \
    X(prefix##mRKSt9nothrow_t)                                                                     \
    X(prefix##mSt11align_val_t)                                                                    \
    X(prefix##mSt11align_val_tRKSt9nothrow_t)
#define DELETE_FORMS(X, prefix)                                                                    \
    X(prefix##Pv)                                                                                  \
    X(prefix##Pvm)                                                                                 \
    X(prefix##PvRKSt9nothrow_t)                                                                    \
    X(prefix##PvSt11align_val_t)                                                                   \
    X(prefix##PvmSt11align_val_t)                                                                  \
    X(prefix##PvSt11align_val_tRKSt9nothrow_t)
#define NEWS(X) NEW_FORMS(X, Znw) NEW_FORMS(X, Zna)
#define DELETES(X) DELETE_FORMS(X, Zdl) DELETE_FORMS(X, Zda)

#define DECLARE_NEW(form) void *real_##form(size_t, uintptr_t, uintptr_t) __asm__("_" #form);
#define DECLARE_DELETE(form) void real_##form(void *, uintptr_t, uintptr_t) __asm__("_" #form);
NEWS(DECLARE_NEW)
DELETES(DECLARE_DELETE)

#define DEFINE_NEW(form)                                                                           \
    static void *OWN(form)(size_t size, uintptr_t second, uintptr_t third) {                       \
        heap_last_new[RECORDER] = NULL;                                                            \
        return note_unless_seen(RECORDER, real_##form(size, second, third), size, FRAME);          \
    }
#define DEFINE_DELETE(form)                                                                        \
    static void OWN(form)(void *address, uintptr_t second, uintptr_t third) {                      \
        heap_note_gone(RECORDER, EVENT_FREE, address, 0, false);                                   \
        real_##form(address, second, third);                                                       \
    }
#define OPERATOR(form) {"_" #form, (void *)real_##form, (void *)OWN(form)},

#define RECORDER 0
#include "runtime/host/library_heap.def"
#define RECORDER 1
#include "runtime/host/library_heap.def"
#define RECORDER 2
#include "runtime/host/library_heap.def"
#define RECORDER 3
#include "runtime/host/library_heap.def"
#define RECORDER 4
#include "runtime/host/library_heap.def"

#define LIST(n) hooks_##n,

const struct hook *library_heap_hooks_of(unsigned recorder) {
    static const struct hook *const lists[THREAD_STATES] = {hooks_0, LATER_THREAD_STATES(LIST)};
    return lists[recorder];
}
