// What instrumented code calls: each thread's counters and event stream.
#pragma once

#include "format/arena/arena.h"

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

    uint32_t number; // 1 + the thread's number, once it has one
    uint32_t exit_rounds;
    bool muted; // one of llscope's own threads
    bool in_call_watcher;
    struct thread_slot *slot;
    uintptr_t stack_low, stack_high; // zero when unknown
};

extern _Thread_local struct thread_state this_thread __attribute__((tls_model("initial-exec")));

// Where this process records, or NULL.
extern struct arena *recorder_arena;

// The executable only launches the program, so traces leave its frames out.
extern bool recorder_in_launcher;

// Whether any code of this process records, and whether any records memory.
extern bool recorder_has_code, recorder_has_memory;
// The number of the process that started this program, which forked children keep.
extern uint32_t recorder_program;

// When set before any code runs, this hears of each call and return on the thread that makes it.
extern void (*recorder_call_watcher)(uint64_t step, uint64_t target);
// Optional. Called in each forked child, once it records as a process of its own.
extern void (*recorder_in_child)(void);

// Returns 0, EBUSY when the process records elsewhere, or another errno value.
int recorder_start(struct arena *arena);
// No instrumented code may run during or after this.
void recorder_stop(struct arena *arena);

// Where this_thread lies from the thread pointer. It is the same for all threads.
int32_t recorder_thread_offset(void);

// The rest are signal-safe.
uint32_t recorder_thread_number(void);
// Gives the calling thread a slot unless it has one.
void recorder_enter(void);
// Gives it back, as the thread or its process ends. The second is right in any kind of child.
void recorder_leave(void);
void recorder_end_process(void);
// Gives it back for good, although the thread goes on.
void recorder_abandon_thread(void);
void recorder_event(enum event_id id, uint64_t first, uint64_t second, uint64_t third);
struct record *recorder_new_record(enum record_kind kind, uint64_t size);
// `parent` is as in a process_record, and `arguments` may be NULL.
void recorder_announce_process(uint32_t parent, char *const *arguments);
// Waits until the reader has taken all that this thread has written.
void recorder_ask(void);
// Makes the profile say that the program did this.
void recorder_admit(enum blind_spot spot);
// This process as the reader's system numbers it, or 0 when that is not known.
int32_t recorder_pid(void);

// The parent gets the child's number before a fork, and the child begins with it, or else with 0.
// No signal handler may run between the two.
uint32_t recorder_prepare_fork(void);
void recorder_begin_child(uint32_t number);
// Does so late, in a child whose fork nobody saw.
void recorder_notice_fork(void);
