// A block of events as bytes. Each block stands alone. docs/architecture.md has the format.
#pragma once

#include "base/array.h"
#include "base/text.h"
#include "format/event.h"

enum { BLOCK_EVENTS = 1 << 16 };

typedef ARRAY(struct event) event_list;

// Like values lie together, which is what makes them compress.
enum column { COLUMN_CODES, COLUMN_TIMES, COLUMN_ADDRESSES, COLUMN_COUNT };

// What a site did last, which its next event is stored as a difference from.
enum { HISTORY_SLOTS = 1024 };
struct site_history {
    uint64_t address, size, start, life, object;
};

// A zeroed encoder is empty.
struct encoder {
    uint8_t *starts[COLUMN_COUNT], *ends[COLUMN_COUNT];
    uint32_t count;
    uint32_t room; // events that fit before encoder_grow
    uint64_t ticks;
    struct site_history *history;
};

// Makes room for more events, up to BLOCK_EVENTS.
llscope_error *encoder_grow(struct encoder *encoder);
void encoder_free(struct encoder *encoder);

// A code's low bits are its kind. A call or return then says whether it has a time of its own.
enum { CODE_BITS = 3, CODE_RETURN = 0, CODE_CALL = 1, CODE_TAIL_CALL = 6, CODE_RESUME = 7 };
enum { CODE_TIMED = 1 << CODE_BITS, EDGE_SHIFT = CODE_BITS + 1 };

// A number has seven bits a byte, lowest first. Whether it has one byte or two is hard to predict,
// so those take no branch. Returns its end.
static inline uint8_t *put_number(uint8_t *at, uint64_t value) {
    for (; __builtin_expect(value >= 1 << 14, false); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    bool is_long = value >= 0x80;
    uint16_t bytes = (uint16_t)(value + (value & 0x3f80) + is_long * 0x80UL);
    memcpy(at, &bytes, sizeof bytes);
    return at + 1 + is_long;
}

static inline void encoder_put(struct encoder *encoder, enum column column, uint64_t value) {
    encoder->ends[column] = put_number(encoder->ends[column], value);
}

// These two need room. `ticks` never decreases, and a return has no edge.
static inline void encoder_add_call(struct encoder *encoder, enum event_kind kind, uint32_t flags,
                                    uint32_t edge, uint64_t ticks) {
    uint64_t code = flags & TRACED_TAIL      ? CODE_TAIL_CALL
                    : flags & TRACED_RESUMED ? CODE_RESUME
                                             : CODE_CALL;
    code = kind == TRACED_CALL ? (uint64_t)edge << EDGE_SHIFT | code
                               : (flags & TRACED_FILLED ? 1U : 0U) << EDGE_SHIFT | CODE_RETURN;
    uint64_t elapsed = ticks - encoder->ticks;
    encoder_put(encoder, COLUMN_CODES, code | (elapsed ? CODE_TIMED : 0U));
    encoder->ends[COLUMN_TIMES] = put_number(encoder->ends[COLUMN_TIMES], elapsed) - !elapsed;
    encoder->ticks = ticks;
    encoder->count++;
    encoder->room--;
}
void encoder_add_memory(struct encoder *encoder, const struct event *event);

// What compressing keeps between blocks. A zeroed one is ready.
struct compressor {
    struct ZSTD_CCtx_s *context;
};
void compressor_free(struct compressor *compressor);

// Replaces `bytes` with the block, and starts a new one.
llscope_error *encoder_finish(struct encoder *encoder, struct compressor *compressor,
                              struct text *bytes);

// Replaces `events`. The bytes need not be trusted.
llscope_error *events_decode(const void *bytes, size_t size, uint64_t first_seq, uint64_t count,
                             event_list *events);
