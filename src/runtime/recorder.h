// What instrumented code calls: each thread's counters and event stream.
//
// A recorder writes to one arena, and a host has one for each session that has loaded code. A JIT's
// probes have the place of their recorder's thread state built in, so one recorder costs another's
// probes nothing. The first recorder also gets all that is about the process as a whole, such as
// samples and crashes, and is the one that a function here means unless it is told of another.
#pragma once

#include "format/arena/arena.h"
#include "runtime/thread_states.h"

struct thread_state {
    char *counters;
    uint64_t cursor;
    _Atomic uint32_t *ticket;
    void (*enter)(void), (*refill)(void), (*miss)(void);
    struct arena *arena;
    uint32_t allocation_site; // set just before a call that allocates, and taken by its hook
    int64_t clock_budget;
    uintptr_t callee; // set just before a traced call, and cleared by a traced function's entry
    void (*trace_call)(void), (*trace_target)(void), (*trace_return)(void);
    struct ledger *ledger; // or 0, or NO_LEDGER

    struct thread_slot *slot;
    uint32_t number; // 1 + the thread's number, once it has one
    uint32_t child;  // the number of the process that it is forking
    bool in_call_watcher;

    // Only the first state has these.
    bool muted; // one of llscope's own threads
    uint32_t exit_rounds;
    uintptr_t stack_low, stack_high; // zero when unknown
};

extern _Thread_local struct thread_state thread_states[THREAD_STATES]
    __attribute__((tls_model("initial-exec")));
#define this_thread (thread_states[0])

// NULL unless it counts by context.
static inline struct ledger *thread_ledger(const struct thread_state *thread) {
    return (uintptr_t)thread->ledger > NO_LEDGER ? thread->ledger : NULL;
}

// The first may be of either kind. Those beyond the thread states are for code without probes.
enum {
    MAX_PROBED_RECORDERS = THREAD_STATES - 1,
    MAX_PLAIN_RECORDERS = 60,
    MAX_RECORDERS = THREAD_STATES + MAX_PLAIN_RECORDERS,
};

struct recorder {
    struct arena *arena; // where it records, or NULL
    // Whether any of its code records, and whether any records memory.
    bool has_code, has_memory;
    // When set before any code runs, this hears of each call and return on the thread that makes
    // it.
    void (*call_watcher)(void *user, uint64_t step, uint64_t target);
    void *call_watcher_user;

    // The rest is the runtime's own.
    struct arena *reserved_for;
    bool has_probes;
    uint32_t process;
    _Atomic uint32_t holders;
};

extern struct recorder recorders[MAX_RECORDERS];
#define recorder_arena (recorders[0].arena)
#define recorder_has_code (recorders[0].has_code)
#define recorder_has_memory (recorders[0].has_memory)

// The executable only launches the program, so traces leave its frames out.
extern bool recorder_in_launcher;

// The number of the process that started this program, which forked children keep.
extern uint32_t recorder_program;

// Optional. Called in each forked child, once it records as a process of its own.
extern void (*recorder_in_child)(void);

// Gives the index of the arena's recorder, which is chosen the first time. -1 when none is left.
int recorder_reserve(struct arena *arena, bool has_probes);
// Returns 0 or an errno value. Without a reservation, the arena is taken to have probes.
int recorder_start(struct arena *arena);
// None of its instrumented code may run during or after this. That of other recorders may.
void recorder_stop(struct arena *arena);

// Where a thread's first state lies from the thread pointer. It is the same for all threads.
int32_t recorder_thread_offset(void);

// The rest are signal-safe.
uint32_t recorder_thread_number(void);
// Gives the calling thread a slot unless it has one.
void recorder_enter(void);
// Gives back all its slots, as the thread or its process ends. The second is right in any kind of
// child.
void recorder_leave(void);
void recorder_end_process(void);
// Gives them back for good, although the thread goes on.
void recorder_abandon_thread(void);
void recorder_event(enum event_id id, uint64_t first, uint64_t second, uint64_t third);
void recorder_event_in(unsigned recorder, enum event_id id, uint64_t first, uint64_t second,
                       uint64_t third);
struct record *recorder_new_record(enum record_kind kind, uint64_t size);
struct record *recorder_new_record_in(struct arena *arena, enum record_kind kind, uint64_t size);
// `parent` is as in a process_record, and `arguments` may be NULL.
void recorder_announce_process(uint32_t parent, char *const *arguments);
// Waits until the reader has taken all that this thread has written.
void recorder_ask(void);
// The same, but only while the word is zero, if one is given.
void recorder_ask_until(const _Atomic uint32_t *enough);
// Makes every profile say that the program did this.
void recorder_admit(enum blind_spot spot);
// Puts a sentence in the profile, once however often it is said.
void recorder_note(const char *topic, const char *text);
// This process as the reader's system numbers it, or 0 when that is not known.
int32_t recorder_pid(void);

// Whether any recorder has started.
bool recorder_is_on(void);
// For what concerns every recorder, while any may be stopping. If the first is true, the recorder
// has an arena, and keeps it until the second.
bool recorder_hold(unsigned recorder);
void recorder_release(unsigned recorder);

// The parent calls the first before a fork, and the child the second, with whether it did. No
// signal handler may run between the two.
void recorder_prepare_fork(void);
void recorder_begin_child(bool is_prepared);
// Does so late, in a child whose fork nobody saw.
void recorder_notice_fork(void);
