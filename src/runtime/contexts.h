// The slow paths of the probes that count by context. format/arena/contexts.h explains the method.
//
// They may run at every call, so their trampolines keep only the general registers. contexts.c and
// recursion.c are therefore compiled to use no others, and reach all other code through
// call_keeping_registers.
#pragma once

#include "format/arena/layout.h"

// Only the trampolines call these three. The first returns the function's bearing, and what it must
// put back in `call` if it was entered from outside. Such a function has its return address at
// `position`, and its caller's frame starts at `top`.
struct entered {
    uint64_t bearing, call;
};
struct entered contexts_enter(struct ledger *ledger, uint64_t identity, uint64_t shape,
                              const uintptr_t *position, const uintptr_t *top);
// Counts and announces an indirect call whose target is not that of its site's own link.
void contexts_call_target(struct ledger *ledger, uint64_t call, uint64_t target);
void contexts_visit(struct ledger *ledger, uint64_t bearing);

// The offset of the site's own link, for that of any link.
static inline uint32_t contexts_own_link(const struct ledger *ledger, uint32_t link) {
    return link < SIDE_LINKS ? link : ((const struct side_link *)ledger_at(ledger, link))->own;
}

// In recursion.c. The first returns the recursion of the bearing that a turn gives.
uint32_t recursion_turn(struct ledger *ledger, uint32_t recursion, struct turn turn,
                        uint64_t bytes);
// The thread has never been deeper than it is now, in a call with this recursion.
void recursion_keep_deepest(struct ledger *ledger, uint32_t recursion);
// Gives a forked child the turns that were open at the fork.
void recursion_inherit(struct ledger *ledger, const struct recursion *parent);

// In ledgers.c, which is ordinary code. NULL when there is no room.
struct ledger *ledger_open(struct arena *arena, struct thread_slot *slot);
// `parent` is the slot that the thread had before the fork.
void ledger_inherit(struct ledger *ledger, const struct thread_slot *parent);
// For call_keeping_registers.
void ledger_add_recursion(void *ledger);
