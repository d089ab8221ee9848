// Each thread's states and slots.
#include "runtime/recorder_parts.h"

#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/contexts.h"
#include "runtime/shield.h"
#include "runtime/thread_locals.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

#define CHECK_OFFSET(member, offset)                                                               \
    _Static_assert(offsetof(struct thread_state, member) == (offset), #member)
CHECK_OFFSET(counters, THREAD_COUNTERS);
CHECK_OFFSET(cursor, THREAD_CURSOR);
CHECK_OFFSET(ticket, THREAD_TICKET);
CHECK_OFFSET(enter, THREAD_ENTER);
CHECK_OFFSET(refill, THREAD_REFILL);
CHECK_OFFSET(miss, THREAD_MISS);
CHECK_OFFSET(arena, THREAD_ARENA);
CHECK_OFFSET(allocation_site, THREAD_ALLOCATION_SITE);
CHECK_OFFSET(clock_budget, THREAD_CLOCK_BUDGET);
CHECK_OFFSET(callee, THREAD_CALLEE);
CHECK_OFFSET(trace_call, THREAD_TRACE_CALL);
CHECK_OFFSET(trace_target, THREAD_TRACE_TARGET);
CHECK_OFFSET(trace_return, THREAD_TRACE_RETURN);
CHECK_OFFSET(ledger, THREAD_LEDGER);
_Static_assert(offsetof(struct trie_node, key) == TRIE_KEY, "key");
_Static_assert(offsetof(struct trie_node, value) == TRIE_VALUE, "value");
_Static_assert(offsetof(struct trie_node, children) == TRIE_CHILDREN, "children");

_Static_assert(sizeof(struct thread_state) == THREAD_STATE_BYTES, "size");

// A thread that cannot record writes here, so that instrumented code needs no test.
static alignas(8) char discarded_counters[(MAX_COUNTERS + 1) * 8];
static _Atomic uint32_t discarded_ticket;

#define FIRST_STATE(n)                                                                             \
    {.counters = discarded_counters + COUNTERS_UNCLAIMED,                                          \
     .cursor = CHUNK_BYTES,                                                                        \
     .ticket = &discarded_ticket,                                                                  \
     .enter = llscope_enter_##n,                                                                   \
     .refill = llscope_refill_##n,                                                                 \
     .miss = llscope_miss_##n,                                                                     \
     .trace_call = llscope_trace_nothing,                                                          \
     .trace_target = llscope_trace_nothing,                                                        \
     .trace_return = llscope_trace_nothing},
_Thread_local struct thread_state thread_states[THREAD_STATES] = {
    FIRST_STATE(0) LATER_THREAD_STATES(FIRST_STATE)};

#define TRACERS(n)                                                                                 \
    {llscope_trace_call_##n, llscope_trace_target_##n, llscope_trace_return_##n,                   \
     llscope_watch_call_##n, llscope_watch_target_##n},
static const struct tracers {
    void (*call)(void), (*target)(void), (*returns)(void), (*watch_call)(void),
        (*watch_target)(void);
} tracers[THREAD_STATES] = {TRACERS(0) LATER_THREAD_STATES(TRACERS)};

static pthread_key_t exit_key;
static struct thread_state *slot_holders[THREAD_STATES][MAX_THREADS];

static void forget_slot(struct thread_state *thread) {
    thread->slot = NULL;
    thread->ledger = NULL;
    thread->counters = discarded_counters + COUNTERS_UNCLAIMED;
    thread->cursor = CHUNK_BYTES;
    thread->ticket = &discarded_ticket;
}

static struct thread_slot *claim_slot(struct arena *arena) {
    for (;;) {
        bool will_be_freed = false;
        uint32_t count = arena->slot_count;
        for (uint32_t i = 0; i < count && i < MAX_THREADS; i++) {
            uint32_t state = arena->slots[i].state;
            if (state == SLOT_FREE &&
                atomic_compare_exchange_strong(&arena->slots[i].state, &state, SLOT_CLAIMING))
                return &arena->slots[i];
            will_be_freed |= state == SLOT_DONE;
        }
        if (count < MAX_THREADS) {
            atomic_compare_exchange_strong(&arena->slot_count, &count, count + 1);
            continue;
        }
        if (!will_be_freed || reader_is_gone(arena))
            return NULL;
        arena_ring(arena);
        futex_sleep(&arena->closed, false, 1);
    }
}

static uint32_t thread_number(struct thread_state *thread, struct arena *arena) {
    if (!thread->number)
        thread->number = ++arena->threads;
    return thread->number - 1;
}

uint32_t recorder_thread_number(void) {
    return thread_number(&this_thread, recorder_arena);
}

void threads_choose_tracing(unsigned recorder) {
    struct thread_state *thread = &thread_states[recorder];
    const struct tracers *own = &tracers[recorder];
    bool watched = recorders[recorder].call_watcher;
    bool traced = recorders[recorder].arena->traces_calls;
    void (*otherwise)(void) = watched ? own->watch_call : llscope_trace_nothing;
    thread->trace_call = traced && !watched ? own->call : otherwise;
    thread->trace_return = traced && !watched ? own->returns : otherwise;
    thread->trace_target = watched  ? own->watch_target
                           : traced ? own->target
                                    : llscope_trace_nothing;
}

static bool is_unclaimed(const struct thread_state *thread) {
    return (uintptr_t)thread->counters & COUNTERS_UNCLAIMED;
}

// Code with such probes may be loaded long after the thread got its slot.
static void open_ledger(struct thread_state *thread, struct arena *arena) {
    if (thread->ledger || !arena->contexts)
        return;
    SHIELDED;
    if (thread->ledger)
        return; // a signal handler came first
    struct ledger *ledger =
        thread->slot && arena->contexts != NO_LEDGER ? ledger_open(arena, thread->slot) : NULL;
    thread->ledger = ledger ? ledger : (struct ledger *)NO_LEDGER;
}

// A probe also comes here after assembly that makes a system call, which may have been a fork.
SLOW_PATH void recorder_enter_in(unsigned recorder) {
    struct thread_state *thread = &thread_states[recorder];
    struct arena *arena = recorders[recorder].arena;
    if (arena && !*recorder_is_same_process)
        recorder_begin_child(false);
    if (!arena || !recorders[recorder].has_code)
        return;
    threads_choose_tracing(recorder);
    if (!is_unclaimed(thread)) {
        open_ledger(thread, arena);
        return;
    }
    SHIELDED;
    if (!is_unclaimed(thread))
        return; // a signal handler came first
    thread->counters = discarded_counters;
    thread->arena = arena;
    thread->clock_budget = -1;
    struct thread_slot *slot = claim_slot(arena);
    if (slot && !slot->counters)
        slot->counters = arena_allocate(arena, MAX_COUNTERS * 8UL, SYSTEM_PAGE);
    if (!slot || !slot->counters) {
        if (slot)
            slot->state = SLOT_FREE;
        arena->lost_threads++;
        return;
    }
    slot->thread = thread_number(thread, arena);
    slot->process = recorders[recorder].process;
    slot->pid = recorder_pid();
    slot->state = SLOT_LIVE;
    slot_holders[recorder][slot - arena->slots] = thread;
    thread->slot = slot;
    thread->counters = arena_at(arena, slot->counters);
    thread->ticket = &arena->ticket;
    pthread_setspecific(exit_key, slot);
    open_ledger(thread, arena);
    if (!recorders[recorder].has_memory)
        return;
    recorder_event_in(recorder, EVENT_THREAD, this_thread.stack_low,
                      this_thread.stack_high - this_thread.stack_low, 0);
    if (!recorder)
        thread_locals_announce();
}

void recorder_enter(void) {
    recorder_enter_in(0);
}

static void leave(unsigned recorder) {
    struct thread_slot *slot = thread_states[recorder].slot;
    struct arena *arena = recorders[recorder].arena;
    if (!slot)
        return;
    slot_holders[recorder][slot - arena->slots] = NULL;
    forget_slot(&thread_states[recorder]);
    // What libc frees after this belongs to the thread's own bookkeeping.
    this_thread.muted = true;
    slot->state = SLOT_DONE;
    arena_ring(arena);
}

SLOW_PATH void recorder_leave(void) {
    recorder_notice_fork();
    SHIELDED;
    for (unsigned recorder = 0; recorder < THREAD_STATES; recorder++) {
        if (!recorder_hold(recorder))
            continue;
        leave(recorder);
        recorder_release(recorder);
    }
}

void recorder_abandon_thread(void) {
    SHIELDED;
    recorder_leave();
    this_thread.muted = true;
    for (unsigned recorder = 0; recorder < THREAD_STATES; recorder++)
        thread_states[recorder].counters = discarded_counters;
}

static void leave_at_last(void *value) {
    // The program's own destructors may still run code, so this one asks for the last round.
    if (++this_thread.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(exit_key, value);
    else
        recorder_leave();
}

int threads_set_up(void) {
    return pthread_key_create(&exit_key, leave_at_last);
}

void threads_forget_all(unsigned recorder) {
    for (size_t i = 0; i < MAX_THREADS; i++) {
        struct thread_state *thread = slot_holders[recorder][i];
        if (!thread)
            continue;
        forget_slot(thread);
        thread->number = thread->allocation_site = 0;
        slot_holders[recorder][i] = NULL;
    }
}

void threads_begin_child(unsigned recorder) {
    memset((void *)slot_holders[recorder], 0, sizeof slot_holders[recorder]);
    struct thread_state *thread = &thread_states[recorder];
    const struct thread_slot *parent = thread_ledger(thread) ? thread->slot : NULL;
    forget_slot(thread);
    thread->number = 0;
    // The functions that are running have passed their entry test.
    recorder_enter_in(recorder);
    if (parent && thread_ledger(thread))
        ledger_inherit(thread->ledger, parent);
}
