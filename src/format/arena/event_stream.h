// A thread's event stream lists, in order, the memory that the thread touches, what it allocates
// and frees, and the calls that it makes if those are traced. The thread writes the stream into the
// arena (layout.h), and the reader analyses it at the same time. Assembly includes this file too.
//
// CHUNKS
//
// A stream is a sequence of 64-bit words. It is cut into chunks of 128 KiB, and the thread's slot
// has a ring of 64 of them. The thread's cursor is the address of its next free word.
//
//       consumed                                  opened - 1
//          v                                         v
//     +----------+   +----------+   +----------+   +------+---+
//     |  sealed  |   |  sealed  |   |  sealed  |   |filled| 0 |
//     +----------+   +----------+   +----------+   +------+---+
//          ^ the reader                                   ^ the cursor
//
// To write, a probe reserves some words by adding their size to the cursor, in one step that
// also gives it the old value. If that old value is past the end of the chunk, the probe calls
// the runtime and tries again. The runtime seals the chunk, which means that nothing more will be
// reserved in it, by opening the next. A thread that is 64 chunks ahead of the reader waits.
//
// SEGMENTS
//
// A segment is a run of accesses within one basic block, up to a call or an atomic instruction. An
// atomic access is a segment by itself. The compiler gives each segment an id, and the reader knows
// from the id which sites it has and how many bytes each touches. So the stream needs only a header
// and the addresses. After the segment's first access, a probe reserves all its words and writes
// the header. Each address is stored after its access has happened. Only an atomic write is
// recorded first, because it may itself let another thread free the object.
//
//     bit 63 62 61          40 39     32 31                   0
//        | 1 | 0 |     id     |  words  |        ticket        |    the header
//        |               an address, never zero                |    `words` of these
//
// The header's high half is called its code. It has the length, so that the reader can find the
// next header without waiting for a table. A site whose size is not fixed, such as a memcpy, takes
// more than one word; see `enum site_shape`. The runtime reports allocations and frees in segments
// of the same form, whose ids are those of `enum event_id`.
//
// In code that counts by context, a segment's first word is the offset of the function's account
// (contexts.h). The reader therefore need not follow calls to know whose an access is.
//
// TICKETS
//
// The reader must know which object an address belonged to at the time of an access, although one
// thread may allocate it, a second use it and a third free it. The ticket, a counter in the arena
// that is always even, gives that order. An allocation or a free adds 2 to it, and has the odd
// number between for its own. Every other header carries the ticket that its probe saw. A free
// takes its ticket before it happens and an allocation after. So when the reader merges the threads
// by ticket, it analyses an access after the allocation that it follows and before the free that
// follows it, on whichever threads they are. Tickets wrap around; ticket_before compares them.
//
// AN EXAMPLE
//
//     long *p = malloc(8);      // at site 40; the ticket is 6
//     *p = *q + *r;             // segment 17: read q, read r, write p
//
//     80000103 00000007    the runtime's EVENT_ALLOCATE (1), 3 words, ticket 7
//     40005555 000012a0      p, with WORD_MARK so that it cannot be zero
//     40000000 00000008      8 bytes
//     40000000 00000028      site 40
//     80001103 00000008    segment 17 (0x11), 3 words, ticket 8
//     00007ffc 00001200      q
//     00007ffc 00001208      r
//     00005555 000012a0      p
//
// If reading r faults, the last two words stay zero, and the reader counts the read of q alone.
//
// STEPS
//
// In a call trace, a site also writes a step just before its call and another just after its
// return. A step is one word, and lies between segments.
//
//     bit 63 62   61      60    59       35 34  32 31              0
//        | 1 | 1 | long | taken |  counter  | kind | stack position |
//
// The counter is the site's, and so names it. The kind is an `enum call_step`. The stack position
// is the address of the word below the stack pointer that the calling function was itself called
// with, divided by 8, and so tells one activation of a function from another. An exception, a
// longjmp or a tail call skips some returns. The reader sees that from the position of the next
// step, and fills them in (trace/nesting.c). A function writes steps for its own entry and exit
// only when code without probes has called it. A long step is followed by one more word: an
// indirect call's target, or the clock.
//
// Reading the clock costs several times as much as writing a step. So each thread has a budget of
// IR instructions, and each probe takes from it those that may have run since the probe before.
// A loop counts its own in a register, for the next probe to take. Only a probe that finds the
// budget spent, or that follows code without probes, writes a clock step before its own. That has
// the time of the steps that follow. It also has a ticket, which no other step has. The probe
// reserves both steps at once, so its own may begin past the end of the chunk.
//
//     e0000007 00000008    a clock step, ticket 8
//     000012f4 9c03b6e0      the clock
//     c0000028 80000247    STEP_CALL at counter 5; the return address lies at 0x7ffc00001238
//     c000002b 80000247    STEP_RETURN at the same site, in the same activation
//
// INVARIANTS
//
//   1. A chunk starts as zeros, and no finished word is zero. So a zero means "not yet", and a
//      fault or a kill leaves zeros and invents nothing. The reader clears a chunk before it counts
//      it as consumed, since the chunk is then in its cache and not in the writer's.
//   2. A signal cannot split a reservation. A handler therefore gets words of its own, wholly
//      before or wholly after those of the code that it interrupted.
//   3. A word that says that others are ready is seen after them. A header's code comes with or
//      after its ticket, a segment's last word after the others, a long step after its second word,
//      and a clock after the step that was reserved with it.
//   4. A segment ends before anything that could tell another thread of its accesses. So it is
//      complete before a free that depends on them can take a ticket.
//
// THE ORDER OF LOADS AND STORES
//
// Some processors keep the invariants by running the code in its order. One that may reorder needs
// these rules, which the code names where it follows them. tests/models/ checks them, and shows
// what goes wrong without each.
//
//   EXCLUSIVE_RESERVE   The cursor, and any counter, moves by an exclusive load and store, which
//                       start again after a signal.
//   TICKET_AFTER_LOADS  A barrier keeps a probe's load of the ticket behind all earlier loads. The
//                       program may have learnt of an object without one.
//   LAST_WORD_RELEASED  The last word of a segment is stored with release.
//   SITE_RELEASED       So is the last of a site that has several, for the sake of holes.
//   STEP_RELEASED       So are a long step and a clock step.
//   SEAL_RELEASED       `opened` is stored with release, and loaded with acquire.
//   CLEAR_RELEASED      So is `consumed`, after the reader has cleared the chunk.
//   LIMIT_FENCED        The reader runs a full barrier between moving the ticket on and looking at
//                       any stream.
//   READER_ACQUIRES     The reader loads with acquire each word that says that others are ready.
//
// THE READER'S ALGORITHM (reader/locality/stream.c)
//
// The reader keeps a position in each stream, and reads chunks that are still being written. It
// picks the stream whose next ticket is the earliest, and reads until another stream's is earlier.
// A segment is ready when its last word is not zero. At one that is not ready, the reader leaves
// that stream until the next round, unless the chunk is sealed.
//
// Unfinished words in a sealed chunk are a hole. Either a fault ended the segment, or a signal
// handler interrupted it and then filled the rest of the chunk. In the second case the missing
// words will still come, when the handler returns. So the reader takes the words that are there,
// overwrites them with WORD_SKIP, and goes on. It takes the chunk out of the ring, so that a late
// word cannot land in a chunk that is in use again. It looks at its holes again after each chunk,
// and takes the late words when they come, whatever their ticket.
//
// WHY NOT SOMETHING SIMPLER
//
// Calling a function at each access would make the program save its registers every few
// instructions. Loading the cursor, writing and storing it back would let a signal handler write
// over the same words. One stream for all threads, or a new ticket for every access, would make all
// threads fight over one cache line; as it is they only read that line, unless they allocate. And
// reading only sealed chunks would not do, because a thread that sleeps with a half-filled chunk
// may hold the allocation that all the other threads' accesses need.
#pragma once

// A chunk is aligned to twice its size, so this bit of the cursor says that it is full.
#define CHUNK_BYTES 0x20000

// In IR instructions. Reading the clock costs as much as a hundred of them or more.
#define CLOCK_BUDGET 1000

// In a step's high half, which is called its code.
#define STEP_MARK 0xc0000000
#define STEP_LONG 0x20000000
#define STEP_TAKEN 0x10000000 // by the reader, out of turn
#define CLOCK_STEP (STEP_MARK | STEP_LONG | 7)

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_SEGMENTS = 1 << 22,
    MAX_SEGMENT_WORDS = 256,
    CHUNK_WORDS = CHUNK_BYTES / 8,
    CHUNK_SPAN = CHUNK_BYTES + MAX_SEGMENT_WORDS * 8, // the last segment may overhang the end
};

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

// The kind of a step: what the function at its stack position is doing.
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
// A host that has had the reader make the object gives this and the object's number.
#define ORIGIN_OBJECT (1ULL << 33)
// Above those, an origin may have the offset of the link that was being called, and whether the
// call was made deeper than that link's context.
#define ORIGIN_DEEPER (1ULL << 34)
#define ORIGIN_OF_LINK(offset) ((uint64_t)(offset) / 16 << 35)

static inline uint32_t origin_link(uint64_t origin) {
    return (uint32_t)(origin >> 35) * 16;
}

static inline uint64_t origin_without_link(uint64_t origin) {
    return origin % ORIGIN_DEEPER;
}

#endif
