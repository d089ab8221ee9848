// Turns the words of segments into accesses, touches and changes to objects.
#pragma once

#include "events/tracer.h"
#include "locality/objects.h"
#include "locality/tally.h"
#include "runtime/layout.h"
#include "unit/unit.h"

struct step {
    uint32_t site, bytes;
    uint32_t object; // of a birth
    uint8_t kind, shape, lanes, words;
};

struct segment {
    uint32_t first_step;
    uint16_t step_count;
    uint8_t words; // after the header; 0 for an id that is not in use
    bool simple;   // only fixed-size reads and writes
};

// Finds the object for an allocation's origin.
typedef llscope_error *origin_resolver(void *user, enum object_kind kind, uint64_t origin,
                                       uint32_t *object);

struct decoder {
    unsigned line_shift;
    ARRAY(struct segment) segments;
    ARRAY(struct step) steps;
    struct object_table objects;
    ARRAY(struct address_space *) spaces; // by process
    origin_resolver *resolve;
    void *resolver_state;
    struct map origins;
    _Atomic uint64_t touches;
    uint64_t damaged_words;
    llscope_error *error; // the first; nothing is analysed after it

    struct touch batch[REUSE_BATCH];
    size_t batch_count;
};

struct decoded_thread {
    struct address_space *space;
    struct reuse_engine *engine;
    struct tally *tally;
    struct live_block last_freed;
    struct traced_thread trace;
};

llscope_error *decoder_init(struct decoder *decoder, uint32_t line_bytes, origin_resolver *resolve,
                            void *resolver_state);
void decoder_free(struct decoder *decoder);
llscope_error *decoder_add_unit(struct decoder *decoder, const struct unit *unit);
llscope_error *decoder_space(struct decoder *decoder, uint32_t process,
                             struct address_space **space);
void decoder_end_process(struct decoder *decoder, uint32_t process);

// NULL when the word is not the header of a known segment.
static inline const struct segment *decoder_segment(const struct decoder *decoder, uint64_t word) {
    uint32_t id = ((uint32_t)(word >> 32) - HEADER_MARK) >> 8;
    uint8_t words = (uint8_t)(word >> 32);
    return id < decoder->segments.count && words && decoder->segments.items[id].words == words
               ? &decoder->segments.items[id]
               : NULL;
}

// Takes complete segments that start before `end` and whose tickets are before `limit`. Returns
// where it stopped.
uint64_t *decoder_take(struct decoder *decoder, struct decoded_thread *thread, uint64_t *at,
                       const uint64_t *end, uint32_t limit);
// Takes what is filled in of one segment, and marks it as taken. True when nothing is left.
bool decoder_take_partial(struct decoder *decoder, struct decoded_thread *thread, uint64_t *header,
                          const struct segment *segment);
// Call this before taking another thread's words.
void decoder_flush(struct decoder *decoder, struct decoded_thread *thread);
