// What a thread with a slot writes through the runtime: new chunks, new targets, events and watched
// calls.
#include "runtime/recorder_parts.h"

#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/jit_code.h"
#include "runtime/libraries.h"
#include "runtime/shield.h"

#include <errno.h>
#include <sched.h>

// Only the trampolines call these.
void recorder_refill(unsigned recorder);
void recorder_new_target(unsigned recorder, struct trie_node *site, uint64_t target);
void recorder_watch_call(unsigned recorder, uint64_t code, uint64_t position);
void recorder_watch_target(unsigned recorder, uint64_t code, uint64_t position, uint64_t target);

// A thread that cannot record writes here, so that instrumented code needs no test.
static char discarded_events[2 * CHUNK_BYTES + CHUNK_SPAN];

static char *next_chunk(struct arena *arena, struct thread_slot *slot) {
    uint32_t opened = slot->opened;
    while (opened - slot->consumed >= CHUNK_RING) {
        if (reader_is_gone(arena))
            return NULL;
        slot->waiting = true;
        arena_ring(arena);
        futex_sleep(&slot->consumed, opened - CHUNK_RING, 100);
    }
    uint64_t *offset = &slot->chunks[opened % CHUNK_RING];
    if (!*offset)
        *offset = arena_allocate(arena, CHUNK_SPAN, 2UL * CHUNK_BYTES);
    if (!*offset)
        return NULL;
    slot->opened = opened + 1;
    // Waking the reader costs more than filling a chunk, so it is woken for several.
    if (opened - slot->consumed >= CHUNK_RING / 4) {
        arena->writer_processor = (uint32_t)sched_getcpu() + 1;
        arena_ring(arena);
    }
    return arena_at(arena, *offset);
}

SLOW_PATH void recorder_refill(unsigned recorder) {
    struct thread_state *thread = &thread_states[recorder];
    struct arena *arena = recorders[recorder].arena;
    recorder_notice_fork();
    if (!thread->slot)
        recorder_enter_in(recorder);
    SHIELDED;
    if (!(thread->cursor & CHUNK_BYTES))
        return; // a signal handler came first
    char *chunk = thread->slot ? next_chunk(arena, thread->slot) : NULL;
    if (!chunk) {
        chunk = discarded_events + -(uintptr_t)discarded_events % (2UL * CHUNK_BYTES);
        if (arena && !this_thread.muted)
            arena->lost_chunks++;
    }
    thread->cursor = (uintptr_t)chunk;
    if (arena)
        threads_choose_tracing(recorder);
}

SLOW_PATH void recorder_new_target(unsigned recorder, struct trie_node *site, uint64_t target) {
    SHIELDED;
    struct arena *arena = recorders[recorder].arena;
    if (!thread_states[recorder].slot) {
        if (arena && !this_thread.muted)
            arena->lost_targets++;
        return;
    }
    library_note_in(arena, target);
    // The first target stays in the root for good, where the inline test finds it.
    if (!site->key && !site->value)
        site->key = target;
    struct trie_node *node =
        site->key == target ? site : trie_find(arena, site, target, 0, sizeof *site);
    if (node)
        node->value++;
    else
        arena->lost_targets++;
    const struct thread_state *state = &thread_states[recorder];
    if (jit_code_epoch)
        arena_note_target(arena, state->slot,
                          (uint32_t)((uint64_t *)site - (uint64_t *)state->counters), target);
}

static volatile uint64_t *reserve(unsigned recorder, uint64_t words) {
    for (;;) {
        uint64_t start = arch_reserve(&thread_states[recorder].cursor, words * sizeof(uint64_t));
        if (!(start & CHUNK_BYTES))
            return (uint64_t *)start;
        recorder_refill(recorder);
    }
}

void recorder_event_in(unsigned recorder, enum event_id id, uint64_t first, uint64_t second,
                       uint64_t third) {
    recorder_notice_fork();
    volatile uint64_t *words = reserve(recorder, 1 + EVENT_WORDS);
    // Segments carry even tickets, so this odd one sorts between those before and after it.
    uint32_t ticket = atomic_fetch_add(thread_states[recorder].ticket, 2) + 1;
    words[0] = (uint64_t)SEGMENT_CODE(id, EVENT_WORDS) << 32 | ticket;
    words[1] = arch_untagged(first) | WORD_MARK;
    words[2] = second | WORD_MARK;
    __atomic_store_n(&words[3], third | WORD_MARK, __ATOMIC_RELEASE); // LAST_WORD_RELEASED
}

void recorder_event(enum event_id id, uint64_t first, uint64_t second, uint64_t third) {
    recorder_event_in(0, id, first, second, third);
}

// Does what llscope_trace_target does, and tells the watcher.
void recorder_watch_target(unsigned recorder, uint64_t code, uint64_t position, uint64_t target) {
    struct thread_state *thread = &thread_states[recorder];
    const struct recorder *own = &recorders[recorder];
    uint64_t step = code | (uint32_t)(position / sizeof(uint64_t));
    if (own->arena && own->arena->traces_calls) {
        volatile uint64_t *clock = reserve(recorder, 2);
        clock[1] = arch_ticks();
        atomic_thread_fence(memory_order_acquire); // TICKET_AFTER_LOADS
        __atomic_store_n(clock, (uint64_t)CLOCK_STEP << 32 | *thread->ticket, __ATOMIC_RELEASE);
        volatile uint64_t *words = reserve(recorder, step_words(step));
        if (step_words(step) > 1)
            words[1] = target;
        __atomic_store_n(words, step, __ATOMIC_RELEASE); // STEP_RELEASED
    }
    if (thread->in_call_watcher || !own->call_watcher)
        return;
    struct thread_state before = *thread;
    bool was_muted = this_thread.muted;
    int error = errno;
    thread->in_call_watcher = this_thread.muted = true;
    own->call_watcher(own->call_watcher_user, step, target);
    thread->in_call_watcher = false;
    this_thread.muted = was_muted;
    thread->callee = before.callee;
    thread->allocation_site = before.allocation_site;
    errno = error;
}

void recorder_watch_call(unsigned recorder, uint64_t code, uint64_t position) {
    recorder_watch_target(recorder, code, position, 0);
}
