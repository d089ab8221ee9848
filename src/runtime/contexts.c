// Finds the context that a call enters.
#include "runtime/contexts.h"

#include "runtime/arch.h"
#include "runtime/jit_code.h"
#include "runtime/unwind.h"

#define CHECK_OFFSET(type, member, offset)                                                         \
    _Static_assert(offsetof(struct type, member) == (offset), #member)
CHECK_OFFSET(ledger, call, LEDGER_CALL);
CHECK_OFFSET(ledger, callee, LEDGER_CALLEE);
CHECK_OFFSET(ledger, enter, LEDGER_ENTER);
CHECK_OFFSET(ledger, target, LEDGER_TARGET);
CHECK_OFFSET(ledger, visit, LEDGER_VISIT);
CHECK_OFFSET(account, limit, ACCOUNT_LIMIT);
CHECK_OFFSET(account, no_function, LINK_FUNCTION);
CHECK_OFFSET(account, calls, ACCOUNT_CALLS);
CHECK_OFFSET(account, instructions, ACCOUNT_INSTRUCTIONS);
CHECK_OFFSET(site_link, calls, LINK_CALLS);
CHECK_OFFSET(site_link, entered, LINK_FUNCTION);
CHECK_OFFSET(site_link, target, LINK_TARGET);
_Static_assert(MAX_CONTEXT_FUNCTIONS > MAX_COUNTERS, "functions");

enum { LINK_MARKS = FUNCTION_GRAIN - 1 };

static const struct context *owner_of(const struct ledger *ledger, uint32_t offset) {
    return &ledger->table->contexts[context_owner(ledger->table, offset)];
}

static uint32_t recursion_of(uint64_t bearing) {
    return (uint32_t)((bearing & ~BEARING_DEEPER) >> 32);
}

static uint64_t with_offset(uint64_t bearing, uint32_t offset) {
    return bearing - (uint32_t)bearing + offset;
}

void contexts_visit(struct ledger *ledger, uint64_t bearing) {
    struct account *account = ledger_at(ledger, (uint32_t)bearing);
    uint64_t unvisited = 0;
    if (account->limit || !atomic_compare_exchange_strong(&account->limit, &unvisited, 1))
        return;
    _Atomic uint32_t *visited = ledger_at(ledger, VISITED);
    atomic_store_explicit(&visited[ledger->visited_count++ % MAX_CONTEXTS],
                          context_owner(ledger->table, (uint32_t)bearing) + 1,
                          memory_order_release);
}

// A handler may add the same link meanwhile. Both then count, and the reader sums them.
static struct side_link *find_side_link(struct ledger *ledger, uint32_t own, uint64_t target) {
    _Atomic uint32_t *bucket =
        &ledger->side_buckets[((target + own) * TRIE_MULTIPLIER >> 40) % SIDE_BUCKETS];
    for (uint32_t offset = *bucket; offset;) {
        struct side_link *side = ledger_at(ledger, offset);
        if (side->link.target == target && side->own == own)
            return side;
        offset = side->next;
    }
    uint32_t index = ledger->side_count < MAX_SIDE_LINKS ? ledger->side_count++ : MAX_SIDE_LINKS;
    if (index >= MAX_SIDE_LINKS)
        return NULL;
    struct side_link *side = &ledger_side_links(ledger)[index];
    side->own = own;
    side->link.epoch = jit_code_epoch;
    side->link.target = target;
    side->next = atomic_exchange(bucket, (uint32_t)((uintptr_t)side - (uintptr_t)ledger));
    return side;
}

static uint64_t go_deeper(struct ledger *ledger, uint64_t call) {
    uint64_t bearing = with_offset(call, owner_of(ledger, (uint32_t)call)->account);
    contexts_visit(ledger, bearing);
    arch_add_one(&((struct account *)ledger_at(ledger, (uint32_t)bearing))->deeper_calls);
    return bearing | BEARING_DEEPER;
}

void contexts_call_target(struct ledger *ledger, uint64_t call, uint64_t target) {
    struct site_link *link = ledger_at(ledger, (uint32_t)call);
    uint64_t none = 0;
    if (!link->target && atomic_compare_exchange_strong(&link->target, &none, target))
        link->epoch = jit_code_epoch;
    else
        link = (struct site_link *)find_side_link(ledger, (uint32_t)call, target);
    if (link)
        arch_add_one(&link->calls);
    ledger->call = link ? with_offset(call, (uint32_t)((uintptr_t)link - (uintptr_t)ledger))
                        : go_deeper(ledger, call);
}

// The stack above the function that a link enters.
static uint64_t bytes_at(const struct context *caller, uint32_t link) {
    return caller->base + (link < caller->first_tail_link ? caller->frame_bytes : 0);
}

// What a function's entry has said of itself.
struct entry {
    uint32_t function, account_bytes, frame_bytes, first_tail_link;
    const uintptr_t *position; // only for one from outside
};

static uint32_t find_in_bucket(const struct context_table *table, uint32_t number, uint32_t link,
                               uint32_t function) {
    while (number &&
           (table->contexts[number].link != link || table->contexts[number].function != function))
        number = table->contexts[number].next;
    return number;
}

static uint32_t find_on_path(const struct context_table *table, uint32_t number,
                             uint32_t function) {
    if (!table->has_context[function / FUNCTION_GRAIN])
        return 0;
    while (number && table->contexts[number].function != function)
        number = table->contexts[number].parent;
    return number;
}

// 0 when the table is full.
static uint32_t make_context(struct context_table *table, uint32_t link, const struct entry *entry,
                             uint32_t flags) {
    uint64_t used = table->used;
    do {
        if (used >> 32 >= MAX_CONTEXTS ||
            (uint64_t)(uint32_t)used + entry->account_bytes > ACCOUNTS_END)
            return 0;
    } while (!atomic_compare_exchange_weak(&table->used, &used,
                                           used + (1ULL << 32) + entry->account_bytes));
    uint32_t number = (uint32_t)(used >> 32);
    struct context *made = &table->contexts[number];
    made->link = link;
    made->function = entry->function;
    made->parent = context_owner(table, link);
    made->account = (uint32_t)used;
    made->first_tail_link = made->account + entry->first_tail_link;
    made->frame_bytes = entry->frame_bytes;
    made->flags = flags;
    made->base = flags & CONTEXT_STARTS_STACK ? 0 : bytes_at(&table->contexts[made->parent], link);
    for (uint32_t at = 0; at < entry->account_bytes; at += ACCOUNT_GRAIN)
        table->owners[(made->account + at) / ACCOUNT_GRAIN] = number;
    table->has_context[entry->function / FUNCTION_GRAIN] = true;
    return number;
}

// The context that a call through the link enters, which may be an ancestor. 0 when there is no
// room.
static uint32_t find_context(struct context_table *table, uint32_t link, const struct entry *entry,
                             uint32_t flags) {
    _Atomic uint32_t *bucket =
        &table->buckets[((((uint64_t)link << 32) + entry->function) * TRIE_MULTIPLIER >> 40) %
                        CONTEXT_BUCKETS];
    uint32_t first = *bucket;
    uint32_t found = find_in_bucket(table, first, link, entry->function);
    found = found ? found : find_on_path(table, context_owner(table, link), entry->function);
    uint32_t made = found ? 0 : make_context(table, link, entry, flags);
    while (made && !found) {
        table->contexts[made].next = first;
        found = atomic_compare_exchange_strong(bucket, &first, made)
                    ? made
                    : find_in_bucket(table, first, link, entry->function);
    }
    return found;
}

static bool is_on_own_stack(const struct ledger *ledger, const uintptr_t *position) {
    return (uintptr_t)position - ledger->stack_low < ledger->stack_high - ledger->stack_low;
}

static bool has_left_own_stack(const struct context_table *table, uint32_t number) {
    while (number && !(table->contexts[number].flags & CONTEXT_STARTS_STACK))
        number = table->contexts[number].parent;
    return number;
}

// What a link remembers of a function that it has entered.
static uint64_t resolve(struct ledger *ledger, uint32_t link, const struct entry *entry) {
    struct context_table *table = ledger->table;
    uint32_t flags = entry->position ? 0 : CONTEXT_CALLED;
    if (entry->position && link != ROOT_ACCOUNT) {
        bool starts_fiber =
            !*entry->position || arch_unsigned(*entry->position) == unwind_fiber_return;
        if (starts_fiber)
            link = ROOT_ACCOUNT;
        if (starts_fiber || (ledger->stack_high && !is_on_own_stack(ledger, entry->position) &&
                             !has_left_own_stack(table, context_owner(table, link))))
            flags |= CONTEXT_STARTS_STACK;
    }
    uint32_t number = find_context(table, link, entry, flags);
    if (!number)
        return entry->function | LINK_GOES_DEEPER;
    struct context *context = &table->contexts[number];
    uint32_t marks = 0;
    if (context->link != link) {
        marks = bytes_at(owner_of(ledger, link), link) > context->base ? LINK_TURNS : 0;
    } else {
        context->flags |= flags & CONTEXT_CALLED;
        marks = flags & CONTEXT_STARTS_STACK ? LINK_STARTS_STACK : 0;
    }
    return (uint64_t)context->account << 32 | entry->function | marks;
}

static bool is_within(const struct context_table *table, uint32_t number, uint32_t ancestor) {
    while (number > ancestor)
        number = table->contexts[number].parent;
    return number == ancestor;
}

// Recursion can have a context open several times. This is the recursion with which the call that
// `call` lies within has entered it.
static uint32_t recursion_on_entering(const struct ledger *ledger, uint64_t call,
                                      uint32_t context) {
    if (!ledger->slot->recursion)
        return 0;
    const struct recursion *state = (void *)((uintptr_t)ledger->arena + ledger->slot->recursion);
    for (uint32_t count = state->count; count; count--) {
        const struct turn *turn = &state->turns[count - 1];
        if (turn->recursion <= recursion_of(call) &&
            !is_within(ledger->table, turn->target, context))
            return turn->recursion;
    }
    return 0;
}

// The entry may also have returned long ago, and its context be open for another reason.
static bool is_left_by(const struct ledger *ledger, uint64_t call,
                       const struct outside_entry *entry) {
    const struct context_table *table = ledger->table;
    return !(table->contexts[entry->context].flags & CONTEXT_CALLED) &&
           is_within(table, context_owner(table, (uint32_t)call), entry->context) &&
           recursion_on_entering(ledger, call, entry->context) == recursion_of(entry->call);
}

// A longjmp or an exception may have ended a call from outside, and have come to rest in code
// without probes. Nobody has then put `call` back.
static uint64_t pass_abandoned(struct ledger *ledger, uint64_t call, const uintptr_t *position,
                               const uintptr_t *top) {
    for (uint32_t count = ledger->entry_count; count; ledger->entry_count = --count) {
        const struct outside_entry *last = &ledger->entries[count - 1];
        if (last->position >= top && *last->position == last->return_address &&
            !arch_is_outside(position, last->position, ledger->stack_high))
            break;
        if (call != last->call && is_left_by(ledger, call, last))
            call = last->call;
    }
    return call;
}

static void note_outside_entry(struct ledger *ledger, const uintptr_t *position, uint64_t call,
                               uint32_t account) {
    uint32_t count = ledger->entry_count;
    uint32_t number = context_owner(ledger->table, account);
    // After a turn, being within the context says nothing about this call.
    if (count == OUTSIDE_ENTRIES || ledger->table->contexts[number].link != (uint32_t)call)
        return;
    struct outside_entry *entry = &ledger->entries[count];
    entry->position = position;
    entry->return_address = *position;
    entry->call = call;
    entry->context = number;
    atomic_signal_fence(memory_order_release);
    ledger->entry_count = count + 1;
}

static void pass_limit(struct ledger *ledger, uint64_t bearing) {
    uint32_t number = context_owner(ledger->table, (uint32_t)bearing);
    const struct context *context = &ledger->table->contexts[number];
    uint64_t plain = context->base + context->frame_bytes;
    uint64_t bytes = plain + (uint64_t)recursion_of(bearing) * RECURSION_GRAIN;
    contexts_visit(ledger, bearing);
    if (bytes > ledger->deepest_bytes) {
        ledger->deepest_bytes = bytes;
        ledger->deepest_context = number;
        ledger->deepest_recursion = recursion_of(bearing);
        recursion_keep_deepest(ledger, recursion_of(bearing));
    }
    struct account *account = ledger_at(ledger, (uint32_t)bearing);
    atomic_store_explicit(&account->limit,
                          (ledger->deepest_bytes - plain) / RECURSION_GRAIN << 32 | UINT32_MAX,
                          memory_order_relaxed);
}

static uint64_t follow(struct ledger *ledger, uint64_t call, struct site_link *link,
                       const struct entry *entry) {
    uint64_t entered = link->entered;
    if (((uint32_t)entered & ~(uint32_t)LINK_MARKS) != entry->function) {
        entered = resolve(ledger, (uint32_t)call, entry);
        link->entered = entered;
    }
    if (entered & LINK_GOES_DEEPER)
        return go_deeper(ledger, call);
    uint32_t offset = (uint32_t)(entered >> 32);
    uint32_t recursion = entered & LINK_STARTS_STACK ? 0 : recursion_of(call);
    if (entered & LINK_TURNS) {
        uint32_t target = context_owner(ledger->table, offset);
        recursion = recursion_turn(ledger, recursion, (struct turn){0, (uint32_t)call, target},
                                   bytes_at(owner_of(ledger, (uint32_t)call), (uint32_t)call) -
                                       ledger->table->contexts[target].base);
    }
    uint64_t bearing = (uint64_t)recursion << 32 | offset;
    struct account *account = ledger_at(ledger, offset);
    if (bearing > account->limit)
        pass_limit(ledger, bearing);
    arch_add_one(&account->calls);
    return bearing;
}

struct entered contexts_enter(struct ledger *ledger, uint64_t identity, uint64_t shape,
                              const uintptr_t *position, const uintptr_t *top) {
    const struct entry entry = {(uint32_t)identity, (uint32_t)((identity & ~FROM_OUTSIDE) >> 32),
                                (uint32_t)shape, (uint32_t)(shape >> 32),
                                identity & FROM_OUTSIDE ? position : NULL};
    uint64_t call = ledger->call;
    struct site_link *link = ledger_at(ledger, (uint32_t)call);
    call = with_offset(call, contexts_own_link(ledger, (uint32_t)call));
    bool may_be_abandoned = entry.position && is_on_own_stack(ledger, position);
    if (may_be_abandoned)
        call = pass_abandoned(ledger, call, position, top);
    if (call & BEARING_DEEPER) {
        link = NULL;
    } else if (entry.position || owner_of(ledger, (uint32_t)call)->account == (uint32_t)call) {
        link = (struct site_link *)find_side_link(ledger, (uint32_t)call,
                                                  FROM_OUTSIDE | entry.function);
        if (link)
            arch_add_one(&link->calls);
    }
    uint64_t bearing = link ? follow(ledger, call, link, &entry) : go_deeper(ledger, call);
    if (may_be_abandoned && !(bearing & BEARING_DEEPER))
        note_outside_entry(ledger, position, call, (uint32_t)bearing);
    ledger->call = bearing;
    return (struct entered){bearing, call};
}
