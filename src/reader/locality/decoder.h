// Turns the words of segments into accesses, touches and changes to objects.
#pragma once

#include "format/arena/layout.h"
#include "format/unit/unit.h"
#include "reader/locality/pipeline.h"
#include "reader/locality/simulator.h"
#include "reader/locality/space.h"
#include "reader/trace/tracer.h"

// What one word of a segment means. A site's later words have empty meanings.
struct meaning {
    // As in a touch. A write has OWNER_READ, so that one test of a touch finds a first read.
    uint32_t marks, site;
    // A plain access lies in one line when its offset_first is less; else 0. With lines of 64
    // bytes, the sum of the two is the place of its touch.
    uint64_t limit;
    uint32_t bytes;
    uint32_t object; // of a birth or death
    uint8_t kind, shape, lanes, words;
    uint16_t side;      // where its touches start in a context's row
    bool is_plain_life; // a birth or death of a fixed size, which nothing observes
};

// Turns an address so that its offset in its line has the highest bits.
HOT uint64_t offset_first(uint64_t address, unsigned line_shift) {
    return __builtin_rotateright64(address, line_shift);
}

// A segment of the runtime's has one meaning, of this kind, whose `site` is the event's id.
enum { KIND_OF_RUNTIME = 0 };
// The word that names a segment's context. Its `bytes` and `object` are how many reads and writes
// of a fixed size the segment has.
enum { KIND_CONTEXT = SITE_CALL };

// What a context's accesses differ by from its touches, which may be less than 0. When lines are
// sampled, all of its accesses.
struct context_accesses {
    uint64_t reads, writes;
};

// What was allocated at one origin.
struct origin {
    uint32_t owner, link;
    uint64_t allocations, bytes;
};

struct segment {
    uint32_t code;         // its header's high half; 0 for an id that is not in use
    uint32_t meanings_end; // in bytes
};

// Finds the object for an allocation's origin, which is 0 for memory that a library keeps for
// itself.
typedef llscope_error *origin_resolver(void *user, uint32_t process, enum object_kind kind,
                                       uint64_t origin, uint32_t *object);

struct decoder_options {
    uint32_t line_bytes, sample_lines;
    bool portable;
    origin_resolver *resolve;
    void *user;
    // Hears of every memory event when it is set, which must be before anything is decoded.
    void (*observe)(void *user, struct traced_thread *thread, const struct event *event);
    // These may be NULL. The first gives 1 + the process that this one was forked from, or 0.
    uint32_t (*parent_of)(void *user, uint32_t process);
    // For the file that has this address. It leaves `*layout` alone where it knows none.
    llscope_error *(*find_tls_layout)(void *user, uint32_t process, uint64_t address,
                                      const struct tls_layout **layout);
    struct cache_shapes caches;
};

// A fork whose child has not shown itself. It never will if the fork failed, or if all that it does
// is to run another program.
struct unclaimed_fork {
    uint32_t process;
    uint64_t since_ns;
};

struct ended_sharing {
    uint32_t process;
    struct sharing sharing;
};

struct decoder {
    struct decoder_options options;
    bool paused; // objects are followed, and nothing else
    unsigned line_shift;
    uint32_t sample_below;    // a line is sampled when its hash is less
    struct segment *segments; // for every possible id, so that none needs checking
    ARRAY(struct meaning) meanings;
    uint64_t site_end; // above every meaning's site
    // For sampling, by segment: which of its first words need more than a look at their line.
    ARRAY(uint32_t) special_words;
    struct object_table objects;
    ARRAY(struct address_space *) spaces;   // by process
    ARRAY(struct unclaimed_fork) unclaimed; // oldest first
    index_array with_ended_threads;         // processes, in this round
    ARRAY(struct ended_sharing) ended_sharing;
    ARRAY(struct origin) origins;
    struct map origin_indexes;
    bool has_context_words;
    const uint32_t *context_owners;          // the table's, or else a single 0
    uint32_t context_mask;                   // for an index of those
    struct context_touches *context_touches; // CONTEXT_ROWS of them, or NULL
    struct context_accesses *context_accesses;
    struct pipeline pipeline;
    uint64_t damaged_words;
    llscope_error *error; // the first; nothing is analysed after it
};

struct decoded_thread {
    struct address_space *space;
    struct reuse_engine *engine;
    struct simulator simulator;
    struct thread_tallies *tallies;
    ARRAY(uint64_t) segment_counts; // when sampling: those not in the tally yet
    struct live_block last_freed;
    uint32_t context_row; // of the present segment
    struct traced_thread trace;
};

// Free it after an error too.
llscope_error *decoder_init(struct decoder *decoder, struct decoder_options options);
void decoder_free(struct decoder *decoder);
llscope_error *decoder_add_unit(struct decoder *decoder, const struct unit *unit);
// From now on, touches are also counted for the contexts of this table.
llscope_error *decoder_count_by_context(struct decoder *decoder, const struct context_table *table);

// In spaces.c. A process whose fork was not seen starts with what its parent has now.
llscope_error *decoder_space(struct decoder *decoder, uint32_t process,
                             struct address_space **space);
// NULL when the process has none.
struct address_space *decoder_known_space(const struct decoder *decoder, uint32_t process);
llscope_error *decoder_fork(struct decoder *decoder, struct address_space *parent, uint32_t child);
void decoder_end_thread(struct decoder *decoder, const struct decoded_thread *thread);
void decoder_end_process(struct decoder *decoder, uint32_t process);
// Call this when all that was written before this time has been taken.
void decoder_end_round(struct decoder *decoder, uint64_t start_ns);
void decoder_free_spaces(struct decoder *decoder);
// Brings the shared lines, and every object's count of unread allocations, up to date.
void decoder_settle_spaces(struct decoder *decoder);

// Call this before taking another thread's words.
void decoder_flush(struct decoder *decoder, struct decoded_thread *thread);
// Also completes the thread's tallies, which stay so until more is taken.
void decoder_settle(struct decoder *decoder, struct decoded_thread *thread);
// Only after decoder_settle, or after decoder_free.
void decoded_thread_free(struct decoded_thread *thread);

static inline uint32_t segment_id(uint32_t code) {
    return (code >> 8) % MAX_SEGMENTS;
}

static inline uint32_t segment_words(const struct segment *segment) {
    return segment->code % 256;
}

static inline const struct meaning *decoder_meanings(const struct decoder *decoder,
                                                     const struct segment *segment) {
    const char *end = (const char *)decoder->meanings.items + segment->meanings_end;
    return (const struct meaning *)end - segment_words(segment);
}

// NULL when the word is not the header of a known segment.
static inline const struct segment *decoder_segment(const struct decoder *decoder, uint64_t word) {
    const struct segment *segment = &decoder->segments[segment_id((uint32_t)(word >> 32))];
    return segment->code == word >> 32 ? segment : NULL;
}

// In segments.c. Takes complete segments that start before `end` and whose tickets are before
// `limit`. Returns where it stopped.
uint64_t *decoder_take(struct decoder *decoder, struct decoded_thread *thread, uint64_t *at,
                       const uint64_t *end, uint32_t limit);
// Takes what is filled in of one segment, and marks it as taken. True when nothing is left.
bool decoder_take_partial(struct decoder *decoder, struct decoded_thread *thread, uint64_t *header,
                          const struct segment *segment);

// The rest is for the decoder's parts.
static inline void decoder_fail(struct decoder *decoder, llscope_error *error) {
    if (error)
        error_keep_first(&decoder->error, error);
}

static inline bool decoder_samples(const struct decoder *decoder, uint64_t line) {
    return !decoder->sample_below || (uint32_t)line * SAMPLE_MULTIPLIER < decoder->sample_below;
}

HOT uint32_t decoder_context_row(const struct decoder *decoder, uint64_t word) {
    return context_row(decoder->context_owners[word / ACCOUNT_GRAIN & decoder->context_mask]);
}

HOT void decoder_count_in_context(const struct decoder *decoder,
                                  const struct decoded_thread *thread,
                                  const struct meaning *meaning, uint64_t change) {
    if (!decoder->context_accesses)
        return;
    struct context_accesses *accesses =
        &decoder->context_accesses[context_of_row(thread->context_row)];
    *(meaning->side ? &accesses->writes : &accesses->reads) += change;
}

// Brings the clock of lifetimes up to date.
static inline void decoder_tell_time(struct decoder *decoder) {
    decoder->objects.now = decoder->pipeline.touches + pipeline_uncommitted(&decoder->pipeline);
}

// Makes room in the pipeline for another batch of touches.
void decoder_next_batch(struct decoder *decoder, struct decoded_thread *thread);
// Looks for shared lines. Committing does it for the touches that have OWNER_WRITES.
void decoder_note_writes(struct decoder *decoder, const struct decoded_thread *thread,
                         const struct touch *touches, size_t count);
// In sites.c. When sampling, the caller counts a fixed-size access.
void decoder_take_site(struct decoder *decoder, struct decoded_thread *thread,
                       const struct meaning *meaning, const uint64_t *words);
// Does the same, and sooner, for a short read or write where every line is analysed, a part of a
// line is a byte, and nothing observes.
void decoder_take_bytes(struct decoder *decoder, struct decoded_thread *thread,
                        const struct meaning *meaning, uint64_t address, uint64_t bytes);
void decoder_observe(struct decoder *decoder, struct decoded_thread *thread, enum event_kind kind,
                     uint32_t site, struct live_block block);
// In runtime_events.c.
llscope_error *decoder_take_event(struct decoder *decoder, struct decoded_thread *thread,
                                  uint32_t id, const uint64_t *words);

// Tallies the accesses that were only counted by segment, before those numbers mean others.
void decoder_count_segments(const struct decoder *decoder, struct decoded_thread *thread,
                            uint32_t first, uint32_t length);
