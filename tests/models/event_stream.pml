// The protocol of the event stream (format/arena/event_stream.h) under AArch64's weak ordering, for
// the model checker spin. tests/command/test_stream_model.py runs it. To see how a variant fails:
//
//     spin -DSEAL -DWITHOUT_SEAL_RELEASED -a event_stream.pml
//     cc -DSAFETY -DNOREDUCE pan.c -o pan && ./pan
//     spin -DSEAL -DWITHOUT_SEAL_RELEASED -t -p event_stream.pml
//
// weak_memory.pml has the memory, and stream_writer.pml and stream_reader.pml the two sides. This
// file has the switches, the properties and, at its end, the scenarios, of which -D picks one.
//
// THE PROTOCOL
//
// event_stream.h states the rules. -DWITHOUT_ and a rule's name removes the rule. To remove a part
// of one, define that access's order, as in -DCLOCK_STORE=PLAIN. -DWITHOUT_ATOMIC_RECORDED_FIRST
// records an atomic write after it has happened, as any other access is.
//
// Events and the reader move the ticket on by an acquire-release pair of exclusives, which is no
// full barrier. Without LIMIT_FENCED the reader could therefore find an allocation missing while
// its own new ticket is still unseen, and then find an access to that object before the limit.
//
// THE PROPERTIES
//
//   word_is_right       no word is analysed that is zero, or left from another segment
//   taken_once          no word is analysed twice
//   nothing_is_lost     in the end each word has been analysed, or its call counted as lost
//   in_order            an access comes after its object's allocation, and before its free
//   step_is_in_turn     only a signal handler makes a step late
//   count_is_right      a counter misses no call
//   ticket_is_possible  the reader mistakes no header for damage
//
// Around a signal handler, in_order does not always hold, on any processor. The
// scenarios that are marked as limits show how.
//
// WHAT IT LEAVES OUT
//
// In this memory no store overtakes an older load. On Armv8 one may not if it is a release, if it
// is to the same word, or if its address, its value or a branch before it depends on the load. That
// leaves two cases here. A writer's plain words may overtake its load of the ticket, but the reader
// uses no word of a segment without the header, which has that ticket. The reader's marking and
// clearing of one word may overtake its plain load of another, but no writer stores to either again
// before it has acquired `consumed`.
//
// The program is taken to be free of races: it hands an object on with a release, and frees it
// after an acquire. There are no faults, ends of threads, context words or records. Tickets do not
// wrap around, an event has two words, handlers do not nest, and the reader never waits for a late
// call.

// ---- The switches

#ifdef WITHOUT_EXCLUSIVE_RESERVE
#define RESERVE_IS_EXCLUSIVE false
#else
#define RESERVE_IS_EXCLUSIVE true
#endif

#ifdef WITHOUT_LAST_WORD_RELEASED
#define LAST_WORD_STORE PLAIN
#endif
#ifdef WITHOUT_SITE_RELEASED
#define SITE_STORE PLAIN
#endif
#ifdef WITHOUT_STEP_RELEASED
#define LONG_STEP_STORE PLAIN
#define CLOCK_STORE PLAIN
#endif
#ifdef WITHOUT_SEAL_RELEASED
#define OPENED_STORE PLAIN
#define OPENED_LOAD PLAIN
#endif
#ifdef WITHOUT_CLEAR_RELEASED
#define CONSUMED_STORE PLAIN
#define CONSUMED_LOAD PLAIN
#endif
#ifdef WITHOUT_READER_ACQUIRES
#define HEADER_LOAD PLAIN
#define LAST_WORD_LOAD PLAIN
#define SITE_LOAD PLAIN
#define HOLE_LOAD PLAIN
#endif

// ---- The order of each access, unless a switch or the command line has set it

#ifndef LAST_WORD_STORE
#define LAST_WORD_STORE RELEASE
#endif
#ifndef SITE_STORE
#define SITE_STORE RELEASE
#endif
#ifndef LONG_STEP_STORE
#define LONG_STEP_STORE RELEASE
#endif
#ifndef CLOCK_STORE
#define CLOCK_STORE RELEASE
#endif
#ifndef OPENED_STORE
#define OPENED_STORE RELEASE
#endif
#ifndef OPENED_LOAD
#define OPENED_LOAD ACQUIRE
#endif
#ifndef CONSUMED_STORE
#define CONSUMED_STORE RELEASE
#endif
#ifndef CONSUMED_LOAD
#define CONSUMED_LOAD ACQUIRE
#endif
#ifndef TICKET_ADD
#define TICKET_ADD ACQUIRE_RELEASE
#endif
#ifndef HEADER_LOAD
#define HEADER_LOAD ACQUIRE
#endif
#ifndef LAST_WORD_LOAD
#define LAST_WORD_LOAD ACQUIRE
#endif
#ifndef SITE_LOAD
#define SITE_LOAD ACQUIRE
#endif
#ifndef HOLE_LOAD
#define HOLE_LOAD ACQUIRE
#endif

// ---- The sizes for each scenario

#if defined(SEGMENTS) || defined(STEPS)
#define CHUNK_WORDS 4
#define CHUNK_SPAN 5
#elif defined(SIGNAL) || defined(COUNTER)
#define HAS_HANDLER
#define CHUNK_WORDS 4
#define CHUNK_SPAN 4
#define CHUNKS_EACH 2
#elif defined(HOLE)
#define HAS_HANDLER
#define CHUNK_WORDS 1
#define CHUNK_SPAN 4
#define CHUNKS_EACH 2
#elif defined(LATE_STEP)
#define HAS_HANDLER
#define CHUNK_WORDS 2
#define CHUNK_SPAN 5
#define CHUNKS_EACH 2
#elif defined(SEAL)
#define CHUNK_WORDS 2
#define CHUNK_SPAN 3
#define CHUNKS_EACH 2
#elif defined(REUSE)
#define CHUNK_WORDS 2
#define CHUNK_SPAN 2
#define CHUNKS_EACH 3
#elif defined(HELD_CHUNK)
#define HAS_HANDLER
#define CHUNK_WORDS 1
#define CHUNK_SPAN 2
#define CHUNKS_EACH 3
#elif defined(ALLOCATION) || defined(FREE) || defined(ATOMIC_ACCESS)
#define WRITERS 2
#define CHUNK_WORDS 3
#define CHUNK_SPAN 3
#elif defined(LATE_ACCESS)
#define HAS_HANDLER
#define CHUNK_WORDS 2
#define CHUNK_SPAN 4
#define CHUNKS_EACH 3
#elif defined(EARLY_ACCESS)
#define HAS_HANDLER
#define WRITERS 2
#define CHUNK_WORDS 2
#define CHUNK_SPAN 3
#define CHUNKS_EACH 2
#elif defined(HIDDEN_ALLOCATION)
#define HAS_HANDLER
#define WRITERS 2
#define CHUNK_WORDS 5
#define CHUNK_SPAN 5
#else
#error "define a scenario"
#endif

#ifndef WRITERS
#define WRITERS 1
#endif
#ifndef CHUNKS_EACH
#define CHUNKS_EACH 1
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif
#ifndef FIRST
#define FIRST 0 // the writer that acts first; the reader looks at writer 0 first
#endif
#define CHUNK_RING 2
#define GOES_ROUND_THE_RING (CHUNKS_EACH > CHUNK_RING)

// ---- The words of memory

#define TICKET 0
#define MESSAGE 1 // the program's own, from one of its threads to the other
#define OPENED(writer) (2 + (writer))
#define CONSUMED(writer) (2 + WRITERS + (writer))
#define RING_ENTRY(writer, count) (2 + 2 * WRITERS + (writer) * CHUNK_RING + (count) % CHUNK_RING)
// Chunks are numbered from 1.
#define FIRST_WORD(chunk) (RING_ENTRY(WRITERS, 0) + ((chunk) - 1) * CHUNK_SPAN)
#define POSITION_OF(word) (((word) - FIRST_WORD(1)) % CHUNK_SPAN)
#define WORDS FIRST_WORD(WRITERS * CHUNKS_EACH + 1)

// A cursor is a chunk's number times this, and a position.
#define CHUNK_ALIGNMENT 32
#define IS_FULL(cursor) ((cursor) % CHUNK_ALIGNMENT >= CHUNK_WORDS)

#define READER WRITERS
#define PROCESSORS (WRITERS + 1)
#define MAY_LOAD(cpu, word)                                                                        \
    (cpu == READER -> word != MESSAGE                                                              \
                    : word <= MESSAGE || GOES_ROUND_THE_RING && word < FIRST_WORD(1))

#include "weak_memory.pml"

// ---- The words of a stream
//
// An item is one segment, event or step, and has a number of its own. Its header has that number
// and the ticket. Each other word has a content that no other word has.

#define MAX_ITEMS 5
#define WORD_SKIP 1
#define STEP_TAKEN 16
#define HEADER(item, ticket) ((item) * 32 + (ticket))
#define ITEM_OF(word) ((word) / 32)
#define TICKET_OF(header) ((header) % STEP_TAKEN)
#define CONTENT(item, index) ((item) * 4 + (index))

// A range is a site of two words, and so is an event.
mtype = { ONE_ACCESS, TWO_ACCESSES, RANGE_AND_ACCESS, EVENT, SHORT_STEP, LONG_STEP, CLOCK_STEP }
mtype kinds[MAX_ITEMS]; // 0 until the item is begun

#define IS(item, kind) (kinds[item] == kind)
#define IS_STEP(item) (IS(item, SHORT_STEP) || IS(item, LONG_STEP) || IS(item, CLOCK_STEP))
#define HAS_TICKET(item) ((item) && !IS(item, SHORT_STEP) && !IS(item, LONG_STEP))
// After the header.
#define WORDS_OF(item)                                                                             \
    (!(item) || IS(item, SHORT_STEP) -> 0                                                          \
     : (IS(item, RANGE_AND_ACCESS) -> 3 : (IS(item, TWO_ACCESSES) || IS(item, EVENT) -> 2 : 1)))
#define SITE_END(item, index)                                                                      \
    (index == 1 && (IS(item, RANGE_AND_ACCESS) || IS(item, EVENT)) -> 2 : index)

// ---- The properties

byte taken[MAX_ITEMS];   // a bit for each word that has been analysed
byte follows[MAX_ITEMS]; // the item that must be analysed before it, or 0
byte calls;              // what the counter should say
bool was_interrupted;

#define ALL_OF(item) ((2 << WORDS_OF(item)) - (IS_STEP(item) -> 1 : 2))
#define IS_TAKEN(item) (taken[item] == ALL_OF(item))

// spin quotes the assertion that fails, so each is a name.
hidden byte word_is_right, taken_once, nothing_is_lost, in_order, step_is_in_turn, count_is_right,
    ticket_is_possible;
#define require(property, condition) property = (condition); assert(property)

#include "stream_writer.pml"
#include "stream_reader.pml"

// ---- The scenarios

#define THREAD(name, number, program)                                                              \
    active proctype name() {                                                                       \
        WRITER_VARIABLES(number);                                                                  \
        atomic { program; start = 0; finish() }                                                    \
    }
#define HANDLER(program)                                                                           \
    active proctype handler() {                                                                    \
        WRITER_VARIABLES(0);                                                                       \
    end:                                                                                           \
        atomic { signal ? 0; program; start = 0; loaded = 0; signal_return ! 0 }                   \
    }

#if defined(SEGMENTS)
// The reader follows a writer through one chunk.
THREAD(thread, 0, write_two_accesses(1); write_access(2))

#elif defined(STEPS)
// The step that the clock times lies past the end of the chunk.
THREAD(thread, 0, write_step(1, LONG_STEP); write_timed_step(2, 3, SHORT_STEP))

#elif defined(SIGNAL)
// A handler reserves in the middle of its thread's probe.
THREAD(thread, 0, write_access(1))
HANDLER(write_access(2))

#elif defined(COUNTER)
THREAD(thread, 0, count_call())
HANDLER(count_call())

#elif defined(HOLE)
// A handler seals the chunk in the middle of a segment.
THREAD(thread, 0, write_range_and_access(1))
HANDLER(write_step(2, SHORT_STEP))

#elif defined(LATE_STEP)
// It does so in the middle of a clock and its step, which may lie past the end of the chunk.
THREAD(thread, 0, write_timed_step(1, 2, LONG_STEP))
HANDLER(write_step(3, SHORT_STEP))

#elif defined(SEAL)
// An access is in one chunk and the free in the next. With no handler, there must be no hole.
THREAD(thread, 0, write_access(1); follows[2] = 1; write_event(2))

#elif defined(REUSE)
// The third segment goes where the first was.
THREAD(thread, 0, write_access(1); write_access(2); write_access(3))

#elif defined(HELD_CHUNK)
// A handler goes round the ring, to the entry of a chunk that has a hole.
THREAD(thread, 0, write_access(1))
HANDLER(write_step(2, SHORT_STEP); write_step(3, SHORT_STEP))

#elif defined(ALLOCATION)
// One thread allocates an object and publishes it. The other learns of it by a relaxed load. Its
// access depends on that load, but its probe does not.
THREAD(allocator, FIRST, write_event(1); store(MESSAGE, 1, RELEASE))
THREAD(user, 1 - FIRST, load_at_least(MESSAGE, 1, PLAIN); follows[2] = 1; write_access(2))

#elif defined(FREE)
// One thread uses an object and lets go of it. The other then frees it.
THREAD(user, FIRST, write_access(1); store(MESSAGE, 1, RELEASE))
THREAD(freer, 1 - FIRST, load_at_least(MESSAGE, 1, ACQUIRE); follows[2] = 1; write_event(2))

#elif defined(ATOMIC_ACCESS)
// The access is itself what lets go of the object, so its probe comes first.
#ifdef WITHOUT_ATOMIC_RECORDED_FIRST
THREAD(user, 0, kinds[1] = ONE_ACCESS; store(MESSAGE, 1, RELEASE); write_access(1))
#else
THREAD(user, 0, write_access(1); store(MESSAGE, 1, RELEASE))
#endif
THREAD(freer, 1, load_at_least(MESSAGE, 1, ACQUIRE); follows[2] = 1; write_event(2))

#elif defined(LATE_ACCESS)
// A limit: a thread frees an object after its access to it has fallen into a hole.
THREAD(thread, 0, write_access(1); follows[2] = 1; write_event(2))
HANDLER(write_step(3, SHORT_STEP))

#elif defined(EARLY_ACCESS)
// A limit: an access to another thread's new object falls into a hole, where no ticket is heeded.
THREAD(user, 0, load_at_least(MESSAGE, 1, ACQUIRE); follows[2] = 1; write_access(2))
HANDLER(write_step(3, SHORT_STEP))
THREAD(allocator, 1, write_event(1); store(MESSAGE, 1, RELEASE))

#elif defined(HIDDEN_ALLOCATION)
// A limit: a handler maps memory and publishes it, behind a segment that it has interrupted.
THREAD(thread, 0, write_access(1);
       if :: !was_interrupted -> signal ! 0; signal_return ? 0 :: else fi)
HANDLER(was_interrupted = true; write_event(2); store(MESSAGE, 1, RELEASE))
THREAD(user, 1, load_at_least(MESSAGE, 1, ACQUIRE); follows[3] = 2; write_access(3))
#endif
