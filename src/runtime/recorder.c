#include "runtime/recorder.h"

#include "arch/arch.h"
#include "llscope/annotate.h"
#include "runtime/arch.h"
#include "runtime/forks.h"
#include "runtime/libraries.h"
#include "runtime/shield.h"
#include "runtime/thread_locals.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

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
_Static_assert(offsetof(struct trie_node, key) == TRIE_KEY, "key");
_Static_assert(offsetof(struct trie_node, value) == TRIE_VALUE, "value");
_Static_assert(offsetof(struct trie_node, children) == TRIE_CHILDREN, "children");

// Only the trampolines call these.
void recorder_watch_call(uint64_t code, uint64_t position);
void recorder_watch_target(uint64_t code, uint64_t position, uint64_t target);
void recorder_refill(void);
void recorder_new_target(struct trie_node *site, uint64_t target);

// A thread that cannot record writes here, so that instrumented code needs no test.
static alignas(8) char discarded_counters[(MAX_COUNTERS + 1) * 8];
static char discarded_events[2 * CHUNK_BYTES + CHUNK_SPAN];
static _Atomic uint32_t discarded_ticket;

_Thread_local struct thread_state this_thread = {
    .counters = discarded_counters + COUNTERS_UNCLAIMED,
    .cursor = CHUNK_BYTES,
    .ticket = &discarded_ticket,
    .enter = llscope_enter,
    .refill = llscope_refill,
    .miss = llscope_miss,
    .trace_call = llscope_trace_nothing,
    .trace_target = llscope_trace_nothing,
    .trace_return = llscope_trace_nothing,
};

struct arena *recorder_arena;
bool recorder_in_launcher, recorder_has_code, recorder_has_memory;
void (*recorder_call_watcher)(uint64_t step, uint64_t target);
uint32_t recorder_program;
void (*recorder_in_child)(void);
static uint32_t process_number;
static pid_t process_id;
static pthread_key_t exit_key;
static struct thread_state *slot_holders[MAX_THREADS];

// Traces leave out what these functions have called.
#define SLOW_PATH __attribute__((noinline, section("llscope_slow_paths")))

// The kernel zeroes this word in a child, however that was made.
static volatile uint32_t *is_same_process = &(uint32_t){true};
// Process ids mean nothing to the reader, nor its id here.
static bool in_other_namespace;

static bool reader_is_silent(const struct arena *arena) {
    enum { PATIENCE_SECONDS = 30 };
    static _Atomic uint32_t last_round;
    static _Atomic time_t since;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (atomic_exchange(&last_round, arena->rounds) != arena->rounds || !since)
        since = now.tv_sec;
    return now.tv_sec - since > PATIENCE_SECONDS;
}

static bool reader_is_gone(struct arena *arena) {
    if (!arena->closed && (in_other_namespace ? reader_is_silent(arena)
                                              : kill(arena->reader_pid, 0) != 0 && errno == ESRCH))
        arena->closed = true;
    return arena->closed;
}

static void check_namespace(void) {
    uint64_t own = arena_pid_namespace();
    if (own && recorder_arena->pid_namespace)
        in_other_namespace = own != recorder_arena->pid_namespace;
}

int32_t recorder_pid(void) {
    return in_other_namespace ? 0 : getpid();
}

static void forget_slot(struct thread_state *thread) {
    thread->slot = NULL;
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

uint32_t recorder_thread_number(void) {
    if (!this_thread.number)
        this_thread.number = ++recorder_arena->threads;
    return this_thread.number - 1;
}

static void choose_tracing(const struct arena *arena) {
    bool watched = recorder_call_watcher;
    bool traced = arena->traces_calls;
    void (*otherwise)(void) = watched ? llscope_watch_call : llscope_trace_nothing;
    this_thread.trace_call = traced && !watched ? llscope_trace_call : otherwise;
    this_thread.trace_return = traced && !watched ? llscope_trace_return : otherwise;
    this_thread.trace_target = watched  ? llscope_watch_target
                               : traced ? llscope_trace_target
                                        : llscope_trace_nothing;
}

static bool is_unclaimed(void) {
    return (uintptr_t)this_thread.counters & COUNTERS_UNCLAIMED;
}

// A probe also comes here after assembly that makes a system call, which may have been a fork.
SLOW_PATH void recorder_enter(void) {
    struct arena *arena = recorder_arena;
    if (arena && !*is_same_process)
        recorder_begin_child(0);
    if (!arena || !recorder_has_code)
        return;
    choose_tracing(arena);
    if (!is_unclaimed())
        return;
    SHIELDED;
    if (!is_unclaimed())
        return; // a signal handler came first
    this_thread.counters = discarded_counters;
    this_thread.arena = arena;
    this_thread.clock_budget = -1;
    struct thread_slot *slot = claim_slot(arena);
    if (slot && !slot->counters)
        slot->counters = arena_allocate(arena, MAX_COUNTERS * 8UL, SYSTEM_PAGE);
    if (!slot || !slot->counters) {
        if (slot)
            slot->state = SLOT_FREE;
        arena->lost_threads++;
        return;
    }
    slot->thread = recorder_thread_number();
    slot->process = process_number;
    slot->pid = recorder_pid();
    slot->state = SLOT_LIVE;
    slot_holders[slot - arena->slots] = &this_thread;
    this_thread.slot = slot;
    this_thread.counters = arena_at(arena, slot->counters);
    this_thread.ticket = &arena->ticket;
    pthread_setspecific(exit_key, slot);
    if (!recorder_has_memory)
        return;
    recorder_event(EVENT_THREAD, this_thread.stack_low,
                   this_thread.stack_high - this_thread.stack_low, 0);
    thread_locals_announce();
}

SLOW_PATH void recorder_ask(void) {
    SHIELDED;
    struct arena *arena = recorder_arena;
    uint32_t request = ++arena->requests;
    for (uint32_t answered = arena->answered;
         arena->has_reader && ticket_before(answered, request) && !reader_is_gone(arena);
         answered = arena->answered) {
        arena_ring(arena);
        futex_sleep(&arena->answered, answered, 100);
    }
}

static void wish(enum wish what) {
    if (!recorder_arena)
        return;
    recorder_arena->wish = what;
    recorder_ask();
}

void llscope_recording_start(void) {
    wish(WISH_RECORD);
}

void llscope_recording_stop(void) {
    wish(WISH_PAUSE);
}

SLOW_PATH void recorder_leave(void) {
    recorder_notice_fork();
    SHIELDED;
    struct thread_slot *slot = this_thread.slot;
    if (!slot || !recorder_arena)
        return;
    slot_holders[slot - recorder_arena->slots] = NULL;
    forget_slot(&this_thread);
    // What libc frees after this belongs to the thread's own bookkeeping.
    this_thread.muted = true;
    slot->state = SLOT_DONE;
    arena_ring(recorder_arena);
}

void recorder_abandon_thread(void) {
    SHIELDED;
    recorder_leave();
    this_thread.muted = true;
    this_thread.counters = discarded_counters;
}

void recorder_end_process(void) {
    recorder_notice_fork();
    // The child of a vfork has its parent's slot.
    if (this_thread.slot && process_id == getpid())
        recorder_leave();
}

static void leave_at_last(void *value) {
    // The program's own destructors may still run code, so this one asks for the last round.
    if (++this_thread.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(exit_key, value);
    else
        recorder_leave();
}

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
    if (*offset)
        memset(arena_at(arena, *offset), 0, CHUNK_SPAN);
    else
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

SLOW_PATH void recorder_refill(void) {
    recorder_notice_fork();
    if (!this_thread.slot)
        recorder_enter();
    SHIELDED;
    if (!(this_thread.cursor & CHUNK_BYTES))
        return; // a signal handler came first
    char *chunk = this_thread.slot ? next_chunk(recorder_arena, this_thread.slot) : NULL;
    if (!chunk) {
        chunk = discarded_events + -(uintptr_t)discarded_events % (2UL * CHUNK_BYTES);
        if (recorder_arena && !this_thread.muted)
            recorder_arena->lost_chunks++;
    }
    this_thread.cursor = (uintptr_t)chunk;
    if (recorder_arena)
        choose_tracing(recorder_arena);
}

SLOW_PATH void recorder_new_target(struct trie_node *site, uint64_t target) {
    SHIELDED;
    struct arena *arena = recorder_arena;
    if (!this_thread.slot) {
        if (arena && !this_thread.muted)
            arena->lost_targets++;
        return;
    }
    library_note(target);
    // The first target stays in the root for good, where the inline test finds it.
    if (!site->key && !site->value)
        site->key = target;
    if (site->key != target)
        site = trie_find(arena, site, target, 0, sizeof *site);
    if (site)
        site->value++;
    else
        arena->lost_targets++;
}

static volatile uint64_t *reserve(uint64_t words) {
    for (;;) {
        uint64_t start = arch_reserve(&this_thread.cursor, words * sizeof(uint64_t));
        if (!(start & CHUNK_BYTES))
            return (uint64_t *)start;
        recorder_refill();
    }
}

void recorder_event(enum event_id id, uint64_t first, uint64_t second, uint64_t third) {
    recorder_notice_fork();
    volatile uint64_t *words = reserve(1 + EVENT_WORDS);
    // Segments carry even tickets, so this odd one sorts between those before and after it.
    uint32_t ticket = atomic_fetch_add(this_thread.ticket, 2) + 1;
    words[0] = (uint64_t)SEGMENT_CODE(id, EVENT_WORDS) << 32 | ticket;
    words[1] = first | WORD_MARK;
    words[2] = second | WORD_MARK;
    words[3] = third | WORD_MARK;
}

// Does what llscope_trace_target does, and tells the watcher.
void recorder_watch_target(uint64_t code, uint64_t position, uint64_t target) {
    uint64_t step = code | (uint32_t)(position / sizeof(uint64_t));
    if (recorder_arena && recorder_arena->traces_calls) {
        volatile uint64_t *clock = reserve(2);
        clock[1] = arch_ticks();
        clock[0] = (uint64_t)CLOCK_STEP << 32 | *this_thread.ticket;
        volatile uint64_t *words = reserve(step_words(step));
        if (step_words(step) > 1)
            words[1] = target;
        words[0] = step;
    }
    if (this_thread.in_call_watcher || !recorder_call_watcher)
        return;
    struct thread_state before = this_thread;
    int error = errno;
    this_thread.in_call_watcher = this_thread.muted = true;
    recorder_call_watcher(step, target);
    this_thread.in_call_watcher = false;
    this_thread.muted = before.muted;
    this_thread.callee = before.callee;
    this_thread.allocation_site = before.allocation_site;
    errno = error;
}

void recorder_watch_call(uint64_t code, uint64_t position) {
    recorder_watch_target(code, position, 0);
}

struct record *recorder_new_record(enum record_kind kind, uint64_t size) {
    struct record *record = arena_new_record(recorder_arena, kind, size);
    if (record)
        record->process = process_number;
    return record;
}

void recorder_announce_process(uint32_t parent, char *const *arguments) {
    enum { MOST_BYTES = 256 };
    struct record *record = recorder_new_record(RECORD_PROCESS, sizeof(struct process_record) +
                                                                    (arguments ? MOST_BYTES : 1));
    if (!record)
        return;
    struct process_record *process = (struct process_record *)record->bytes;
    *process = (struct process_record){parent, recorder_pid()};
    char *at = process->command;
    for (char *end = at + MOST_BYTES - 1; arguments && *arguments && at < end; arguments++) {
        if (at > process->command)
            *at++ = ' ';
        at = stpncpy(at, *arguments, (size_t)(end - at));
    }
    arena_publish_quietly(recorder_arena, record);
}

uint32_t recorder_prepare_fork(void) {
    if (!recorder_arena)
        return 0;
    recorder_notice_fork();
    uint32_t child = recorder_arena->processes++;
    if (recorder_has_memory)
        recorder_event(EVENT_FORK, child, 0, 0);
    return child;
}

SLOW_PATH void recorder_begin_child(uint32_t number) {
    SHIELDED;
    *is_same_process = true;
    if (!recorder_arena)
        return;
    uint32_t parent = process_number;
    process_number = number ? number : recorder_arena->processes++;
    process_id = getpid();
    check_namespace();
    if (recorder_arena->of_builds)
        recorder_announce_process(parent + 1, NULL);
    recorder_call_watcher = NULL;
    memset((void *)slot_holders, 0, sizeof slot_holders);
    forget_slot(&this_thread);
    this_thread.number = 0;
    // The functions that are running have passed their entry test.
    recorder_enter();
    if (recorder_in_child)
        recorder_in_child();
}

void recorder_notice_fork(void) {
    if (*is_same_process || !recorder_arena)
        return;
    recorder_admit(BLIND_LATE_FORK);
    recorder_begin_child(0);
}

void recorder_admit(enum blind_spot spot) {
    if (recorder_arena)
        recorder_arena->unrecorded.blind_spots[spot]++;
}

// Without it, only the forks that go through the C library are seen.
static void map_process_mark(void) {
    uint32_t *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    *page = true;
    (void)madvise(page, sizeof *page, MADV_WIPEONFORK);
    is_same_process = page;
}

static int setup_error;

static void set_up_once(void) {
    setup_error = arch_can_record() ? pthread_key_create(&exit_key, leave_at_last) : ENOTSUP;
    if (!setup_error)
        setup_error = forks_watch();
    map_process_mark();
}

int recorder_start(struct arena *arena) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_once);
    if (setup_error)
        return setup_error;
    struct arena *current = NULL;
    if (!__atomic_compare_exchange_n(&recorder_arena, &current, arena, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return current == arena ? 0 : EBUSY;
    recorder_program = process_number = arena->of_builds ? arena->processes++ : 0;
    *is_same_process = true;
    process_id = getpid();
    check_namespace();
    return 0;
}

void recorder_stop(struct arena *arena) {
    if (!arena || recorder_arena != arena)
        return;
    for (size_t i = 0; i < MAX_THREADS; i++) {
        if (slot_holders[i]) {
            forget_slot(slot_holders[i]);
            slot_holders[i]->number = 0;
        }
        slot_holders[i] = NULL;
    }
    libraries_forget();
    recorder_has_code = recorder_has_memory = false;
    recorder_call_watcher = NULL;
    recorder_arena = NULL;
}

int32_t recorder_thread_offset(void) {
    return (int32_t)((char *)&this_thread - (char *)__builtin_thread_pointer());
}
