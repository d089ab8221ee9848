// The hooks of the allocator for each recorder but the first.
#include "runtime/heap_events.h"

#define RECORDER 1
#include "runtime/heap_hooks.def"
#define RECORDER 2
#include "runtime/heap_hooks.def"
#define RECORDER 3
#include "runtime/heap_hooks.def"
#define RECORDER 4
#include "runtime/heap_hooks.def"

#define LIST(n) hooks_##n,

const struct hook *heap_hooks_of(unsigned recorder) {
    static const struct hook *const lists[THREAD_STATES] = {heap_hooks, LATER_THREAD_STATES(LIST)};
    return lists[recorder];
}
