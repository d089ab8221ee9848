// The contract between instrumented code, the runtime and the reader. The arena is shared memory
// and holds offsets, not pointers. docs/architecture.md explains the protocol.
#pragma once

// Objects keep their probes for good, so this is raised with any change to what a probe reads,
// writes or calls: the offsets below, the words of the event stream, and the trampolines'
// registers. An object of another version never has its probes turned on. Only
// `built_unit.identity`, llscope_register_unit and the header of a parcel are the same in all
// versions.
#define PROBE_ABI 2

// Offsets in struct thread_state, for instrumented code and trampolines.S.
#define THREAD_COUNTERS 0
#define THREAD_CURSOR 8
#define THREAD_TICKET 16
#define THREAD_ENTER 24
#define THREAD_REFILL 32
#define THREAD_MISS 40
#define THREAD_ARENA 48
#define THREAD_ALLOCATION_SITE 56
#define THREAD_CLOCK_BUDGET 64
#define THREAD_CALLEE 72
#define THREAD_TRACE_CALL 80
#define THREAD_TRACE_TARGET 88
#define THREAD_TRACE_RETURN 96

// Reading the clock costs as much as a hundred IR instructions or more, so it is read once in this
// many, and after what may take any time.
#define CLOCK_BUDGET 1000

// A call trace has steps between the segments. A step's high half is this mark, a counter's number
// and a call_step; its low half is a stack position. A long step is followed by one more word,
// which is written first: an indirect call's target, or the clock.
#define STEP_MARK 0xc0000000
#define STEP_LONG 0x20000000
#define STEP_TAKEN 0x10000000 // by the reader, out of turn
// Has a ticket for its position, and gives the time of the steps that follow.
#define CLOCK_STEP (STEP_MARK | STEP_LONG | 7)

// A chunk is aligned to twice its size, so this bit of the cursor says that it is full. The last
// segment may overhang the end.
#define CHUNK_BYTES 0x20000

#define TRIE_MULTIPLIER 0x9e3779b97f4a7c15
#define TRIE_BITS 3
#define TRIE_CHILDREN 16 // offset in struct trie_node
#define NODE_SHIFT 6     // a node's index is its offset shifted right by this

// Offsets in struct built_unit.
#define BUILT_COUNTS_THREAD 8
#define BUILT_MEMORY_THREAD 16
#define BUILT_TRACE_THREAD 24
#define BUILT_COUNTER_OFFSET 32
#define BUILT_STEP_BASE 40
#define BUILT_HEADER_BASE 48
#define BUILT_SITE_BASE 52

#ifndef __ASSEMBLER__

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    MAX_THREADS = 4096, // recording at one time
    MAX_COUNTERS = 1 << 21,
    MAX_SEGMENTS = 1 << 22,
    MAX_BUILT_UNITS = 1 << 16,
    MAX_SEGMENT_WORDS = 256,
    CHUNK_WORDS = CHUNK_BYTES / 8,
    CHUNK_SPAN = CHUNK_BYTES + MAX_SEGMENT_WORDS * 8,
    CHUNK_RING = 64,
    COUNTERS_UNCLAIMED = 1, // low bit of the counter pointer of a thread without a slot
};

// A segment is a header word, then words that are never zero. The header's low half is the ticket
// and its high half, written second, is SEGMENT_CODE. With the length there, the reader finds the
// next header without waiting for a table.
#define HEADER_MARK 0x80000000U
#define SEGMENT_CODE(id, words) (HEADER_MARK | (uint32_t)(id) << 8 | (uint32_t)(words))
#define WORD_SKIP 1            // no access, or one that the reader has taken already
#define WORD_MARK (1ULL << 62) // set in addresses that may otherwise be zero
#define LANE_WORD_MARK (1ULL << 32)

// Ids below FIRST_SEGMENT are the runtime's own events. They have EVENT_WORDS words.
enum event_id {
    EVENT_ALLOCATE = 1,  // address, size, origin
    EVENT_FREE,          // address, 0, whether its contents move elsewhere
    EVENT_UNFREE,        // the thread's last free did not happen: realloc failed
    EVENT_MAP,           // address, size, origin
    EVENT_UNMAP,         // address, size, whether its contents move elsewhere
    EVENT_FORK,          // the child's process number
    EVENT_POOL_ALLOCATE, // address, size, origin
    EVENT_POOL_FREE,     // address
    EVENT_THREAD,        // its stack's address and size, where known
    EVENT_THREAD_LOCALS, // the thread's block of one file's variables, an address in that file
    EVENT_WIDEN,         // a heap block's address, and the size that may be used
    EVENT_BREAK,         // the program break before and after, origin
    LAST_EVENT = EVENT_BREAK,
    FIRST_SEGMENT = 16,
    EVENT_WORDS = 3,
};

// As the size of an EVENT_UNMAP: the mapping that starts at the address.
enum { WHOLE_MAPPING = 0 };

// What a function is doing. The stack position, where its return address lies, tells which of its
// activations that is.
enum call_step {
    STEP_CALL,
    STEP_TAIL_CALL,
    STEP_ENTER,  // from code without recording
    STEP_RETURN, // this site's call has returned
    STEP_JOIN,   // a call that can return twice has returned, or a jump has come here
    STEP_LAND,   // any call that is still open was abandoned
    STEP_EXIT,   // to code without recording
    STEP_CLOCK,
    STEP_BITS = 3,
};
_Static_assert(CLOCK_STEP % (1 << STEP_BITS) == STEP_CLOCK, "clock");

static inline bool is_step(uint64_t word) {
    return word >> 32 >= STEP_MARK;
}

static inline size_t step_words(uint64_t step) {
    return 1 + (bool)(step >> 32 & STEP_LONG);
}

static inline bool ticket_before(uint32_t a, uint32_t b) {
    return (int32_t)(a - b) < 0;
}

// An allocation's origin is a site number, or this and the index of a stack_node.
#define ORIGIN_STACK (1ULL << 32)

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
};

enum record_kind {
    RECORD_UNIT = 1, // a serialised unit
    RECORD_OBJECT,   // object_record, its symbols, their names, then the object file
    RECORD_LIBRARY,  // library_record
    RECORD_THREAD,   // thread_record
    RECORD_CRASH,    // crash_record
    RECORD_SAMPLE,   // sample_record
    RECORD_PROCESS,  // process_record
};

struct record {
    uint64_t previous, size;
    uint32_t kind, process;
    unsigned char bytes[];
};

struct object_record {
    uint32_t unit; // 0 for an object that no unit describes
    uint32_t symbol_count;
    uint64_t names_size, object_size;
    uint64_t epoch;
    uint32_t exact_frames, unused;
};

struct symbol_record {
    uint64_t address, size;
    uint32_t name;
    uint16_t code, external;
};

// What tells a file from a later one at the same path.
struct file_identity {
    uint64_t device, inode, size, modified_ns;
};

static inline struct file_identity file_identity_of(const struct stat *status) {
    return (struct file_identity){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                                  (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                                      (uint64_t)status->st_mtim.tv_nsec};
}

struct library_record {
    uint64_t start, end, bias;
    uint32_t own;        // llscope's own code
    uint32_t executable; // these two only where builds are recorded
    struct file_identity file;
    char path[];
};

// Only where builds are recorded. A process gets a new number with each program that it runs.
struct process_record {
    uint32_t parent; // 1 + the process that it was forked from, whose code it has
    int32_t pid;
    char command[]; // empty after a fork
};

// An object from `llscope cc` has one of these, and its constructor hands that to the runtime. Its
// probes do nothing while their offset of the thread's state is zero.
struct built_unit {
    uint64_t identity;
    int64_t counts_thread, memory_thread, trace_thread;
    uint64_t counter_offset, step_base;
    uint32_t header_base, site_base;
};

enum { GATE_COUNTS = 1 << 0, GATE_MEMORY = 1 << 1, GATE_TRACE = 1 << 2 };

// The reader's answer for such an object: its numbers, and which probes to turn on.
struct unit_numbers {
    _Atomic uint64_t identity; // written last
    uint32_t counter_base, segment_base, site_base, gates;
};

enum wish { WISH_NONE, WISH_PAUSE, WISH_RECORD };

// Names the arena's file and its id, for the programs that a recorded command runs.
#define ARENA_VARIABLE "LLSCOPE_ARENA"
// A program that is linked with the runtime has the same text in a symbolic link instead, at the
// runtime's path with this added.
#define ARENA_SUFFIX "-arena"

struct thread_record {
    uint32_t thread;
    int32_t pid;
    uint64_t start_routine; // 0 for the thread that runs main
    uint64_t peak_bytes;
};

// Set in a trace's address that is an interrupted instruction, not a return address.
#define ADDRESS_INTERRUPTED (1ULL << 63)

enum { STACK_FRAMES = 512 };

// A longer stack keeps both ends, and `omitted` frames are missing at the middle.
struct stack_record {
    uint64_t epoch, omitted;
    uint32_t complete; // unwinding reached the start of the thread
    uint32_t frame_count;
    uint64_t frames[STACK_FRAMES];
};

struct crash_record {
    uint32_t thread;
    int32_t signal; // 0: a Rust panic
    int32_t has_address;
    uint64_t address;
    struct stack_record stack;
};

// A stack that was sampled for the first time. Under `samples`, the first key tells threads and
// epochs apart, and frames follow from the outermost on. So there `frame.value` is the caller's
// node, and `callers` leads to callees and has the count and nanoseconds as its key and value.
struct sample_record {
    uint32_t thread, node;
    uint64_t epoch;
};

// Keys that stand for no frame.
#define SAMPLE_INCOMPLETE UINT64_MAX
#define SAMPLE_OMITTED (UINT64_MAX - 1)

// What a program can do that the runtime follows only in part. Each gets a note.
enum blind_spot {
    BLIND_SHARED_THREAD_STATE, // clone made a task that shares its maker's thread-locals
    BLIND_OWN_THREAD_POINTER,  // or one whose thread-locals are not the C library's
    BLIND_LATE_FORK,           // a child had run for a while before it was noticed
    BLIND_OWN_STACK,           // a thread's stack is the program's, and is not painted
    BLIND_LIBRARY_THREADS,     // the C library starts threads of its own
    BLIND_EARLY_CODE,          // a program has code that runs before its constructors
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
};

struct arena {
    uint64_t id, size;
    uint32_t of_builds;   // any program may attach
    uint32_t sample_rate; // 0: no stack samples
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
    _Atomic uint32_t units, counters, segments, sites, threads, processes, slot_count;
    _Atomic uint32_t lost_threads, lost_chunks, lost_targets, lost_records;
    _Atomic uint32_t unsampled_threads, samples_at_ticks, lost_processes, sanitized_processes,
        unknown_units;
    struct unrecorded unrecorded;
    alignas(64) struct stack_node stacks;
    alignas(64) struct stack_node samples;
    struct thread_slot slots[MAX_THREADS];
    struct unit_numbers built[2 * MAX_BUILT_UNITS];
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

#endif
