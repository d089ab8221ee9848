// What counting by context needs only now and then.
#include "runtime/contexts.h"

#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/recorder_parts.h"
#include "runtime/shield.h"

// All other results come first, so ledgers leave them room.
static uint64_t allocate_sparingly(struct arena *arena, uint64_t size, uint64_t alignment) {
    return arena->used + size <= arena->size / 2 ? arena_allocate(arena, size, alignment) : 0;
}

struct ledger *ledger_open(struct arena *arena, struct thread_slot *slot) {
    struct context_table *table = arena_at(arena, arena->contexts);
    if (!slot->ledger)
        slot->ledger = allocate_sparingly(arena, LEDGER_BYTES, SYSTEM_PAGE);
    if (!slot->ledger) {
        table->threads_without_ledger++;
        return NULL;
    }
    struct ledger *ledger = arena_at(arena, slot->ledger);
    ledger->call = ledger->call_at_fork = ROOT_ACCOUNT;
    ledger->enter = llscope_context_enter;
    ledger->target = llscope_context_target;
    ledger->visit = llscope_context_visit;
    ledger->arena = arena;
    ledger->table = table;
    ledger->slot = slot;
    ledger->stack_low = this_thread.stack_low;
    ledger->stack_high = this_thread.stack_high;
    return ledger;
}

// The parent has gone on since, and may even have ended.
void ledger_inherit(struct ledger *ledger, const struct thread_slot *parent) {
    uint64_t offset = parent->ledger;
    uint64_t call =
        offset ? ((const struct ledger *)arena_at(ledger->arena, offset))->call_at_fork : 0;
    if (!call)
        return;
    ledger->call = call;
    offset = parent->recursion;
    if (offset)
        recursion_inherit(ledger, arena_at(ledger->arena, offset));
}

SLOW_PATH void ledger_add_recursion(void *user) {
    struct ledger *ledger = user;
    SHIELDED;
    if (!ledger->slot->recursion)
        ledger->slot->recursion =
            allocate_sparingly(ledger->arena, sizeof(struct recursion), alignof(struct recursion));
    ledger->lacks_recursion = !ledger->slot->recursion;
}
