#include "format/event_codec.h"

#include "base/decompress.h"

enum { FIRST_ROOM = 64, NUMBER_BYTES = 11, ZSTD_LEVEL = 1 };

// The most that one event adds to each column.
static const size_t event_bytes[COLUMN_COUNT] = {NUMBER_BYTES, NUMBER_BYTES, 5UL * NUMBER_BYTES};

// A memory event's code says which of these differ from its site's history.
enum { NEW_SIZE = 1 << CODE_BITS, NEW_LIFE = 2 << CODE_BITS, SITE_SHIFT = CODE_BITS + 2 };

llscope_error *encoder_grow(struct encoder *encoder) {
    uint32_t room = MIN_OF(MAX_OF(encoder->count, FIRST_ROOM), BLOCK_EVENTS - encoder->count);
    if (!encoder->history && !(encoder->history = calloc(HISTORY_SLOTS, sizeof *encoder->history)))
        return error_no_memory();
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        size_t used = (size_t)(encoder->ends[i] - encoder->starts[i]);
        uint8_t *grown = realloc(encoder->starts[i], used + room * event_bytes[i]);
        if (!grown)
            return error_no_memory();
        encoder->starts[i] = grown;
        encoder->ends[i] = grown + used;
    }
    encoder->room = room;
    return NULL;
}

void encoder_free(struct encoder *encoder) {
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        free(encoder->starts[i]);
    free(encoder->history);
    *encoder = (struct encoder){0};
}

static void put_difference(struct encoder *encoder, uint64_t value, uint64_t from) {
    uint64_t difference = value - from;
    encoder_put(encoder, COLUMN_ADDRESSES, difference << 1 ^ -(difference >> 63));
}

void encoder_add_memory(struct encoder *encoder, const struct event *event) {
    struct site_history *last = &encoder->history[event->site % HISTORY_SLOTS];
    struct site_history now = {event->address, event->size, event->address - event->offset,
                               event->life, event->object};
    bool new_life = now.life != last->life || now.object != last->object ||
                    (now.life && now.start != last->start);
    encoder_put(encoder, COLUMN_CODES,
                (uint64_t)event->site << SITE_SHIFT | (now.size != last->size ? NEW_SIZE : 0U) |
                    (new_life ? NEW_LIFE : 0U) | event->kind);
    put_difference(encoder, now.address, last->address);
    if (now.size != last->size)
        encoder_put(encoder, COLUMN_ADDRESSES, now.size);
    if (new_life) {
        put_difference(encoder, now.life, last->life);
        put_difference(encoder, now.object, last->object);
        encoder_put(encoder, COLUMN_ADDRESSES, event->offset);
    }
    *last = now;
    encoder->count++;
    encoder->room--;
}

void compressor_free(struct compressor *compressor) {
    ZSTD_freeCCtx(compressor->context);
    compressor->context = NULL;
}

llscope_error *encoder_finish(struct encoder *encoder, struct compressor *compressor,
                              struct text *bytes) {
    if (!compressor->context && !(compressor->context = ZSTD_createCCtx()))
        return error_no_memory();
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, true);
    text_clear(bytes);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        size_t used = (size_t)(encoder->ends[i] - encoder->starts[i]);
        size_t bound = ZSTD_compressBound(used);
        SCOPED_FREE void *packed = malloc(bound);
        size_t size =
            packed ? ZSTD_compress2(compressor->context, packed, bound, encoder->starts[i], used)
                   : 0;
        if (!size || ZSTD_isError(size))
            return error_no_memory();
        text_append(bytes, packed, size);
        encoder->ends[i] = encoder->starts[i];
    }
    memset(encoder->history, 0, HISTORY_SLOTS * sizeof *encoder->history);
    encoder->ticks = encoder->count = encoder->room = 0;
    return text_check(bytes);
}

struct decoding {
    uint8_t *starts[COLUMN_COUNT];
    const uint8_t *at[COLUMN_COUNT], *ends[COLUMN_COUNT];
    bool overrun;
    uint64_t ticks;
    struct site_history history[HISTORY_SLOTS];
};

static void decoding_free(struct decoding *decoding) {
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        free(decoding->starts[i]);
}

static llscope_error *damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "the profile's trace is damaged");
}

static uint64_t get(struct decoding *decoding, enum column column) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && decoding->at[column] < decoding->ends[column];
         shift += 7) {
        uint8_t byte = *decoding->at[column]++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    decoding->overrun = true;
    return 0;
}

static uint64_t get_difference(struct decoding *decoding) {
    uint64_t folded = get(decoding, COLUMN_ADDRESSES);
    return folded >> 1 ^ -(folded & 1);
}

static struct event get_memory(struct decoding *decoding, uint64_t code) {
    uint32_t site = (uint32_t)(code >> SITE_SHIFT);
    struct site_history *last = &decoding->history[site % HISTORY_SLOTS];
    last->address += get_difference(decoding);
    if (code & NEW_SIZE)
        last->size = get(decoding, COLUMN_ADDRESSES);
    if (code & NEW_LIFE) {
        last->life += get_difference(decoding);
        last->object += get_difference(decoding);
        last->start = last->address - get(decoding, COLUMN_ADDRESSES);
    }
    return (struct event){.kind = (enum event_kind)(code % (1 << CODE_BITS)),
                          .site = site,
                          .object = (uint32_t)last->object,
                          .address = last->address,
                          .size = last->size,
                          .offset = last->life ? last->address - last->start : 0,
                          .life = last->life};
}

static struct event get_event(struct decoding *decoding) {
    uint64_t code = get(decoding, COLUMN_CODES);
    uint64_t kind = code % (1 << CODE_BITS);
    if (kind >= TRACED_READ && kind <= TRACED_FREE)
        return get_memory(decoding, code);
    decoding->ticks += code & CODE_TIMED ? get(decoding, COLUMN_TIMES) : 0;
    if (kind == CODE_RETURN)
        return (struct event){TRACED_RETURN, code >> EDGE_SHIFT ? TRACED_FILLED : 0U,
                              .ticks = decoding->ticks};
    uint32_t flags = kind == CODE_TAIL_CALL ? TRACED_TAIL
                     : kind == CODE_RESUME  ? TRACED_RESUMED
                                            : 0;
    return (struct event){TRACED_CALL, flags, .edge = (uint32_t)(code >> EDGE_SHIFT),
                          .ticks = decoding->ticks};
}

static llscope_error *unpack(struct decoding *decoding, const char *bytes, size_t size) {
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        size_t packed = ZSTD_findFrameCompressedSize(bytes, size);
        unsigned long long length = ZSTD_getFrameContentSize(bytes, size);
        if (ZSTD_isError(packed) || length > BLOCK_EVENTS * event_bytes[i])
            return damaged();
        if (!(decoding->starts[i] = malloc(length + 1)))
            return error_no_memory();
        TRY(decompress(decoding->starts[i], length, bytes, packed, damaged));
        decoding->at[i] = decoding->starts[i];
        decoding->ends[i] = decoding->starts[i] + length;
        bytes += packed;
        size -= packed;
    }
    return NULL;
}

llscope_error *events_decode(const void *bytes, size_t size, uint64_t first_seq, uint64_t count,
                             event_list *events) {
    events->count = 0;
    if (!bytes || count > BLOCK_EVENTS)
        return damaged();
    SCOPED(decoding_free) struct decoding decoding = {0};
    TRY(unpack(&decoding, bytes, size));
    TRY(array_reserve(events, sizeof *events->items, count));
    for (uint32_t i = 0; i < count; i++) {
        events->items[i] = get_event(&decoding);
        events->items[i].seq = first_seq + i;
    }
    bool has_more = false;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        has_more |= decoding.at[i] != decoding.ends[i];
    if (decoding.overrun || has_more)
        return damaged();
    events->count = (uint32_t)count;
    return NULL;
}
