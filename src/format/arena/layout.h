// The arena is the shared memory through which a running program tells llscope what it does.
//
// There are two sides. The writers are the program's threads, in any number of processes. They run
// probes, which are the instructions that llscope has added to their code, and the runtime, which
// is the library that probes call for anything rare. The reader is one thread of llscope's, which
// analyses what they write while they are still running. It is usually in a process of its own. In
// a host with a JIT it is usually in the same process as the writers.
//
// LAYOUT
//
// The arena starts with `struct arena`. All the rest is handed out in order by arena_allocate,
// which moves `used` forward. The arena is up to 256 GiB long, but a page costs nothing until it is
// touched.
//
//     0                                                      used                    size
//     +--------------+----------+-------+--------+-------+---+- - - - - - - - - - - -+
//     | struct arena | counters | chunk | record | chunk |...|       untouched       |
//     +--------------+----------+-------+--------+-------+---+- - - - - - - - - - - -+
//       slots[0] -------^----------^-----------------^
//       last_record -----------------------^
//
// It holds five kinds of thing.
//
//   Counters.  Each thread that records has a slot, which is one `struct thread_slot` in the
//   header. The slot leads to the thread's own array of 64-bit counters. The compiler gives each
//   counted call site and block a number, which is an index into every thread's array.
//
//   Event streams.  The slot also leads to the thread's chunks, in which it lists its accesses,
//   allocations and calls in order. event_stream.h explains them.
//
//   Contexts.  One table has every path of calls, and the slot leads to the thread's counts for
//   each. contexts.h explains them.
//
//   Records.  A record is a message about something rare, such as a crash or a library that has
//   been loaded. records.h lists the kinds. A writer allocates a record, fills it in, and only then
//   links it to the front of the list at `last_record`.
//
//   Tries.  A trie is a hash table that never moves: each node has a key and eight children, and
//   the next three bits of a key's hash choose the child. Tries hold the targets of indirect calls,
//   the stacks of allocations and the stacks of samples.
//
// INVARIANTS
//
//   1. The arena holds offsets from its start and never pointers into itself, because each process
//      may map it at another address. Offset 0 means none.
//   2. Memory from arena_allocate starts as zeros, and is never handed out a second time. Only a
//      slot's counters, ledger and chunks are used again, by the next thread to have that slot,
//      and the nodes for the targets of code that was removed.
//   3. There is no lock. What threads share changes by one atomic instruction at a time, and a
//      record or a node is complete before anything leads to it. So a signal handler may record in
//      the middle of other recording, and a process may die anywhere without stopping another.
//   4. Only the slot's own thread adds to its counters and its stream.
//   5. A writer that finds no room counts the loss in one of the `lost_` fields and goes on. The
//      profile then says what is missing.
//   6. A faulty program can write anywhere in the arena. So the reader checks every offset, with
//      arena_checked, and every number that it takes from there.
//
// THE LIFE OF A SLOT
//
//     FREE --> CLAIMING --> LIVE --> DONE --> FREE
//
// A new thread claims a free slot by compare-and-swap, fills it in, and makes it LIVE. It makes the
// slot DONE as it ends. The reader then takes the last of its stream and its counts, zeroes the
// counters, and frees the slot. A process that is killed marks nothing, so the reader also asks the
// system whether each process is still there. A forked child claims a slot of its own.
//
// COUNTING CALLS
//
// A direct call site adds one to its counter just before the call. A function's calls are the sum
// of its sites' counts, so most functions need no probe at their entry. Only a function that code
// without probes can enter counts its own entries. That is also the only way for a new thread to
// reach recorded code, so only such a function tests whether its thread has a slot yet.
//
// An indirect site has eight counters in a row, which are the root of a trie. The root's key is the
// first target that the site called, and its value is how often. The probe compares each target
// with that key. Any other target is looked up in the trie, which grows by compare-and-swap.
// Suppose that a site calls f, f, g and f. Its counters are then:
//
//     root:  key f, value 3, children[hash of g] --> node:  key g, value 1
//
// A JIT may remove f, and put other code at its address. The reader must then find the sites that
// have called f, so a thread lists each target that is new to a site in a ring of its slot's. The
// counters of f's own module are zeroed, and other modules may take them; see returned.h.
//
// THE READER'S ALGORITHM
//
// The reader works in rounds (reader/reader.c). In each round it does this:
//
//   1. It notes which threads have ended, and takes up the slots that have become LIVE.
//   2. It moves the ticket on. The ticket is the counter that orders the threads' events, and its
//      new value is the limit of this round.
//   3. It takes the whole list of records by exchanging `last_record` with 0, and reads them from
//      the oldest on. Records come first because they describe the code that the events name.
//   4. It reads all streams up to the limit. A thread that has ended is reduced to its results as
//      soon as its last word is read.
//   5. It sets `answered` to the value that `requests` had when the round began. So a writer that
//      needs something read adds one to `requests`, and sleeps until `answered` has caught up.
//
// Between rounds the reader sleeps on `doorbell`, and a writer wakes it with arena_ring. Counters
// are read only when a thread ends or when somebody asks for results.
//
// WHY NOT SOMETHING SIMPLER
//
// A program could keep its figures in its own memory and write a file when it exits. But then a
// crash, a kill, _exit or exec would lose them, and those are often the runs that matter. It could
// send them through a pipe, but what waits in its buffer would be lost in the same way. What is in
// the arena is safe as soon as it is stored. Threads could share one array of counters, but each
// increment would then need a locked instruction, and busy counters would pass from core to core.
#pragma once

#include "format/arena/contexts.h"
#include "format/arena/event_stream.h"
#include "format/arena/probes.h"
#include "format/arena/records.h"
#include "format/arena/returned.h"
#include "format/arena/shortfalls.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 4096, // recording at one time
    MAX_COUNTERS = 1 << 21,
    MAX_BUILT_UNITS = 1 << 16,
    CHUNK_RING = 64,
    NEW_TARGET_RING = 4096,
};

// A hash trie only ever grows, by compare-and-swap, so a signal handler can use it mid-insertion.
// An indirect call site's counters are a root: key is a target, and value its count.
struct trie_node {
    _Atomic uint64_t key, value;
    _Atomic uint32_t children[1 << TRIE_BITS];
};

// A call stack, innermost frame nearest the root. `frame` has the return address and the index of
// the callee's node. The reader sets the value of `callers` once it needs no outer frame.
struct stack_node {
    struct trie_node frame, callers;
};

struct new_target {
    _Atomic uint64_t target;
    _Atomic uint32_t counter;
};

enum slot_state { SLOT_FREE, SLOT_CLAIMING, SLOT_LIVE, SLOT_DONE };

struct thread_slot {
    alignas(64) _Atomic uint32_t state;
    uint32_t thread, process;
    int32_t pid;
    uint64_t counters;
    _Atomic uint32_t opened;   // chunks begun; all but the last are sealed
    _Atomic uint32_t consumed; // chunks that the reader has finished
    _Atomic uint32_t waiting;  // the writer sleeps on `consumed`
    uint64_t chunks[CHUNK_RING];
    _Atomic uint64_t new_targets, new_target_count; // the ring, and how many were ever put in it
    uint64_t ledger, recursion;
};

enum { GATE_COUNTS = 1 << 0, GATE_MEMORY = 1 << 1, GATE_TRACE = 1 << 2, GATE_CONTEXTS = 1 << 3 };

// The reader's answer to a `struct built_unit`: its numbers, and which gates to open.
struct unit_numbers {
    _Atomic uint64_t identity; // written last
    uint32_t counter_base, segment_base, site_base, gates;
    _Atomic uint32_t
        came_ahead; // so did all of its file's, whose code may run before they are read
};

enum wish { WISH_NONE, WISH_PAUSE, WISH_RECORD };

// Names the arena's file and its id, for the programs that a recorded command runs.
#define ARENA_VARIABLE "LLSCOPE_ARENA"
// A program that is linked with the runtime has the same text in a symbolic link instead, at the
// runtime's path with this added.
#define ARENA_SUFFIX "-arena"

// What a program can do that the runtime follows only in part. Each gets a note.
enum blind_spot {
    BLIND_SHARED_THREAD_STATE, // clone made a task that shares its maker's thread-locals
    BLIND_OWN_THREAD_POINTER,  // or one whose thread-locals are not the C library's
    BLIND_LATE_FORK,           // a child had run for a while before it was noticed
    BLIND_OWN_STACK,           // a thread's stack is the program's, and is not painted
    BLIND_LIBRARY_THREADS,     // the C library starts threads of its own
    BLIND_EARLY_CODE,          // a program has code that runs before its constructors
    BLIND_UNWRITABLE_CODE,     // the system did not let probes be armed
    BLIND_BREAKPOINT,          // one was in the way of that
    BLIND_SPOTS,
};

// Starting a program adds one to the balance of its file's name, and a program that joins the
// recording takes one off. The last entry is for the names that found no room.
struct started_program {
    _Atomic uint64_t hash;
    _Atomic int64_t balance;
    char name[48];
};

struct unrecorded {
    _Atomic uint32_t blind_spots[BLIND_SPOTS];
    struct started_program programs[256];
    struct shortfalls shortfalls;
    _Atomic uint64_t unsampled_cpu_ns; // of sampled processes that have ended
};

struct arena {
    uint64_t id, size;
    uint32_t of_builds;   // any program may attach
    uint32_t sample_rate; // 0: no stack samples
    // For the JITs of recorded programs: their collectors, or 0 to leave them alone, and the
    // LLSCOPE_EXPOSE_ flags.
    uint32_t jit_collect, jit_expose;
    uint64_t jit_allocators;   // the offset of their names, a line each and then a NUL; 0: none
    _Atomic uint64_t contexts; // their table, once any code has such probes; NO_LEDGER: no room
    int32_t reader_pid;
    uint64_t pid_namespace;         // the reader's; 0: unknown
    _Atomic uint32_t rounds;        // of the reader's, for those who cannot look for its pid
    _Atomic uint32_t closed;        // nobody reads any more
    _Atomic uint32_t traces_calls;  // until the trace is full
    _Atomic uint32_t code_is_final; // most likely, no more units will come
    _Atomic uint32_t has_reader;    // a thread that answers requests
    _Atomic uint32_t paused;
    _Atomic uint32_t wish, requests, answered;
    alignas(64) _Atomic uint32_t ticket;
    alignas(64) _Atomic uint32_t doorbell;
    _Atomic uint32_t reader_sleeps;
    _Atomic uint32_t writer_processor; // 1 + the one on which a chunk was last filled
    alignas(64) _Atomic uint64_t used;
    _Atomic uint64_t last_record;
    _Atomic uint64_t free_nodes; // a count of changes, over the first's index; each key is the next
    _Atomic uint32_t units, counters, segments, sites, threads, processes, slot_count;
    _Atomic uint32_t lost_threads, lost_chunks, lost_targets, lost_records;
    _Atomic uint32_t unsampled_threads, samples_at_ticks, lost_processes, sanitized_processes,
        unknown_units;
    _Atomic uint32_t sparse_samples;
    struct unrecorded unrecorded;
    alignas(64) struct stack_node stacks;
    alignas(64) struct stack_node samples;
    alignas(64) struct trie_node files; // with units; the value is 1 once the reader has opened one
    struct thread_slot slots[MAX_THREADS];
    struct unit_numbers built[2 * MAX_BUILT_UNITS];
    _Atomic uint64_t returned_counters[MAX_COUNTERS / WORD_NUMBERS];
    _Atomic uint64_t returned_segments[MAX_SEGMENTS / WORD_NUMBERS];
};

// The unit's entry, or else the empty one where it belongs. NULL when the table is damaged.
static inline struct unit_numbers *arena_built_unit(struct arena *arena, uint64_t identity) {
    for (uint64_t tried = 0; tried < 2UL * MAX_BUILT_UNITS; tried++) {
        struct unit_numbers *entry = &arena->built[(identity + tried) % (2UL * MAX_BUILT_UNITS)];
        if (!entry->identity || entry->identity == identity)
            return entry;
    }
    return NULL;
}
