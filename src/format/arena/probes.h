// What a probe relies on, apart from the words of the event stream: the state of its thread, the
// shape of a trie, and in a built object the gates that turn it on. Assembly includes this too.
#pragma once

// Objects keep their probes for good, so this is raised with any change to what a probe reads,
// writes or calls: the offsets below, the words of the event stream, a ledger, and the
// trampolines' registers. An object of another version never has its probes turned on. Only
// `built_unit.identity`, llscope_register_unit and the header of a parcel are the same in all
// versions.
#define PROBE_ABI 4

// Offsets in struct thread_state, for probes and the trampolines that they call.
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
#define THREAD_LEDGER 104

// The low bit of THREAD_COUNTERS, in a thread that has no slot yet.
#define COUNTERS_UNCLAIMED 1

#define TRIE_MULTIPLIER 0x9e3779b97f4a7c15
#define TRIE_BITS 3
#define TRIE_KEY 0 // these three are offsets in struct trie_node
#define TRIE_VALUE 8
#define TRIE_CHILDREN 16
#define NODE_SHIFT 6 // a node's index is its offset shifted right by this

// Offsets in struct built_unit.
#define BUILT_COUNTS_THREAD 8
#define BUILT_MEMORY_THREAD 16
#define BUILT_TRACE_THREAD 24
#define BUILT_COUNTER_OFFSET 32
#define BUILT_STEP_BASE 40
#define BUILT_HEADER_BASE 48
#define BUILT_SITE_BASE 52
#define BUILT_CONTEXTS_THREAD 56
#define BUILT_ENTER 64
#define BUILT_MISS 72

#ifndef __ASSEMBLER__

#include <stdint.h>

// An object from `llscope cc` has one of these, and its constructor hands that to the runtime.
//
// The four `_thread` fields are its gates, one for each kind of probe. A probe first loads its
// gate, and does nothing while that is zero. The runtime opens a gate by storing there the offset
// of the thread's state from the thread pointer. The object numbers its counters, segments and
// sites from 1, so probes add the other fields to get the numbers of the whole recording. The
// runtime fills those in before it opens any gate.
//
// On some processors, the probes that count load no gate, since they are so many. Each begins with
// a bypass, which is a jump to its end. The runtime arms such a probe: it writes the thread's
// offset and the counter's number into the code, and removes the bypass. An armed probe finds its
// trampolines here.
struct built_unit {
    uint64_t identity;
    int64_t counts_thread, memory_thread, trace_thread;
    uint64_t counter_offset, step_base;
    uint32_t header_base, site_base;
    int64_t contexts_thread;
    void (*enter)(void), (*miss)(void);
};

#endif
