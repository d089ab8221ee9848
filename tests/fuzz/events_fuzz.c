// Event streams: a profile's blocks, and the words that threads write into the arena.
#include "fuzz.h"

#include "reader/locality/stream.h"

#include <zstd.h>

// zstd's checksum stops nearly all changes to a block, so its columns can also be given bare.
enum { AS_BLOCK, AS_COLUMNS, AS_WORDS, INPUT_KINDS };

static bool same_event(const struct event *a, const struct event *b) {
    return a->kind == b->kind && a->flags == b->flags && a->edge == b->edge &&
           a->ticks == b->ticks && a->site == b->site && a->object == b->object &&
           a->address == b->address && a->size == b->size && a->offset == b->offset &&
           a->life == b->life;
}

static void encode(const event_list *events, struct text *block) {
    static struct compressor compressor;
    SCOPED(encoder_free) struct encoder encoder = {0};
    FOR_EACH (event, *events) {
        MUST(encoder.room || !encoder_grow(&encoder));
        if (event->kind <= TRACED_RETURN)
            encoder_add_call(&encoder, event->kind, event->flags, event->edge, event->ticks);
        else
            encoder_add_memory(&encoder, event);
    }
    MUST(!encoder_finish(&encoder, &compressor, block));
}

// What is accepted must survive being stored again, and must be all that the block has.
static void read_block(const void *bytes, size_t size, uint64_t count) {
    SCOPED_ARRAY event_list events = {0};
    SCOPED_ARRAY event_list again = {0};
    SCOPED_TEXT struct text block = {0};
    if (refused(events_decode(bytes, size, 0, count, &events)) || !count)
        return;
    MUST(refused(events_decode(bytes, size, 0, count - 1, &again)));
    encode(&events, &block);
    MUST(!events_decode(block.bytes, block.length, 0, count, &again));
    for (uint32_t i = 0; i < count; i++)
        MUST(same_event(&events.items[i], &again.items[i]));
}

static void read_columns(struct input input, uint64_t count) {
    SCOPED_TEXT struct text block = {0};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        char packed[512];
        size_t size = take(&input, 1);
        size = MIN_OF(size, input.size);
        text_append(&block, packed, ZSTD_compress(packed, sizeof packed, input.bytes, size, 1));
        input = (struct input){input.bytes + size, input.size - size};
    }
    read_block(block.bytes, block.length, count);
}

// The rest plays threads that write anything at all, by a script of these.
enum action { HEADER, STEP, SMALL, ADDRESS, ANY, SEAL, SWITCH, READ, PAUSE, ACTIONS };
enum { THREADS = 2, CHUNKS = 4, MOST_ACTIONS = 400, BASE_BITS = 40 };

struct play {
    struct arena_view view;
    struct decoder decoder;
    struct tracer tracer;
    struct stream streams[THREADS];
    struct thread_tallies tallies[THREADS];
    uint32_t written[THREADS], thread;
};

static const struct unit *the_unit(void) {
    static const struct unit_site sites[] = {
        {.kind = SITE_READ, .bytes = 8},
        {.kind = SITE_WRITE, .bytes = 4},
        {.kind = SITE_WRITE, .shape = SHAPE_RANGE},
        {.kind = SITE_READ, .shape = SHAPE_MASKED, .bytes = 4, .lanes = 8},
        {.kind = SITE_WRITE, .shape = SHAPE_LANES, .bytes = 8, .lanes = 4},
        {.kind = SITE_BIRTH, .bytes = 24},
        {.kind = SITE_DEATH, .bytes = 24},
        {.kind = SITE_BIRTH, .shape = SHAPE_RANGE},
    };
    static struct unit *unit;
    if (unit)
        return unit;
    MUST(!unit_create(&unit));
    unit->header.segment_base = FIRST_SEGMENT;
    for (uint32_t i = 0; i < LENGTH(sites); i++)
        UNIT_ADD(unit, segments, {UNIT_ADD(unit, sites, sites[i]), 1});
    UNIT_ADD(unit, segments, {1, LENGTH(sites)});
    return unit;
}

static llscope_error *resolve(void *user, uint32_t process, enum object_kind kind, uint64_t origin,
                              uint32_t *object) {
    (void)process;
    struct object_identity identity = {kind, .line = origin % 4};
    return object_table_find(&((struct play *)user)->decoder.objects, identity, object);
}

static void observe(void *user, struct traced_thread *thread, const struct event *event) {
    (void)user;
    tracer_add_memory(thread, event);
}

static uint64_t chunk_offset(uint32_t thread, uint32_t chunk) {
    return (sizeof(struct arena) / (2UL * CHUNK_BYTES) + 1 + (size_t)thread * CHUNKS + chunk) * 2 *
           CHUNK_BYTES;
}

static void open_chunk(struct play *play, uint32_t thread) {
    struct thread_slot *slot = play->streams[thread].slot;
    if (slot->opened == CHUNKS)
        return;
    slot->chunks[slot->opened] = chunk_offset(thread, slot->opened);
    slot->opened++;
    // Starting near the end lets a short script fill the chunk.
    play->written[thread] = CHUNK_WORDS - 64;
}

static void write_word(struct play *play, uint64_t word) {
    uint32_t chunk = play->streams[play->thread].slot->opened - 1;
    uint64_t *words = arena_at(play->view.arena, chunk_offset(play->thread, chunk));
    if (play->written[play->thread] < CHUNK_SPAN / 8)
        words[play->written[play->thread]++] = word;
}

static void read_streams(struct play *play) {
    struct stream *streams[THREADS] = {&play->streams[0], &play->streams[1]};
    streams_merge(&play->decoder, play->view, streams, THREADS, play->view.arena->ticket += 2);
}

// A copy of gigabytes can be real, and rightly takes long. Such words are made larger still.
static uint64_t unlike_a_long_copy(uint64_t word) {
    return (word & ~WORD_MARK) >> 16 ? word | 1ULL << BASE_BITS : word;
}

static void act(struct play *play, struct input *script) {
    enum action action = take(script, 1) % ACTIONS;
    uint64_t operand = take(script, action == ANY ? 8 : action < ANY ? 2 : 0);
    uint64_t code = play->decoder.segments[operand % 32].code;
    uint64_t step = STEP_MARK | (operand & 0x80 ? STEP_LONG : 0) | operand % 32;
    if (action == HEADER || action == STEP)
        write_word(play, (action == HEADER ? code : step) << 32 | operand >> 8);
    else if (action <= ANY)
        write_word(play, unlike_a_long_copy(operand | (action == ADDRESS ? 1ULL << BASE_BITS : 0)));
    else if (action == SEAL)
        open_chunk(play, play->thread);
    else if (action == SWITCH)
        play->thread = (play->thread + 1) % THREADS;
    else if (action == READ)
        read_streams(play);
    else
        play->decoder.paused ^= true;
}

static void begin(struct play *play, uint64_t choices) {
    bool traces_memory = choices % 4 == 1;
    MUST((play->view.arena = arena_create(-1, &play->view.size)));
    MUST(!tracer_init(&play->tracer, choices & 4, traces_memory, 1 << 12));
    play->view.arena->traces_calls = play->tracer.calls;
    MUST(!decoder_init(&play->decoder,
                       (struct decoder_options){choices & 8 ? 16 : 64, choices % 4 == 2 ? 3 : 1,
                                                choices & 16, resolve, play,
                                                traces_memory ? observe : NULL}));
    MUST(!decoder_add_unit(&play->decoder, the_unit()));
    for (uint32_t i = 0; i < THREADS; i++) {
        play->streams[i] =
            (struct stream){&play->view.arena->slots[i], .position = CHUNK_WORDS - 64,
                            .thread = {.tallies = &play->tallies[i],
                                       .trace = {&play->tracer, i, choices & 32 ? i : 0}}};
        open_chunk(play, i);
    }
}

static void read_words(struct input script, uint64_t choices) {
    SCOPED_FREE struct play *play = calloc(1, sizeof *play);
    MUST(play);
    begin(play, choices);
    for (int i = 0; i < MOST_ACTIONS && script.size; i++)
        act(play, &script);
    play->streams[0].ended = play->streams[1].ended = true;
    read_streams(play);
    for (size_t i = 0; i < THREADS; i++)
        stream_finish(&play->decoder, &play->streams[i]);
    decoder_settle_spaces(&play->decoder);
    MUST(!play->decoder.error && !play->tracer.error);
    MUST(play->decoder.damaged_words <= 2UL * MOST_ACTIONS);
    decoder_free(&play->decoder);
    for (size_t i = 0; i < THREADS; i++) {
        stream_free(&play->streams[i]);
        tallies_apply(&play->tallies[i], tally_free);
    }
    tracer_free(&play->tracer);
    arena_destroy(play->view.arena, play->view.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    uint64_t kind = take(&input, 1) % INPUT_KINDS;
    uint64_t number = take(&input, 1);
    if (kind == AS_BLOCK)
        read_block(input.bytes, input.size, number);
    else if (kind == AS_COLUMNS)
        read_columns(input, number);
    else
        read_words(input, number);
    return 0;
}

static void offer_blocks(seed_sink *offer) {
    struct event events[] = {{TRACED_CALL, .edge = 300, .ticks = 7},
                             {TRACED_ALLOC, .site = 2, 3, 4096, 64, 0, 1},
                             {TRACED_WRITE, .site = 5, 3, 4104, 8, 8, 1},
                             {TRACED_CALL, TRACED_TAIL, .edge = 2, .ticks = 7},
                             {TRACED_RETURN, TRACED_FILLED, .ticks = 90000}};
    SCOPED_TEXT struct text block = {0};
    SCOPED_TEXT struct text seed = {0};
    encode(&(event_list){events, LENGTH(events)}, &block);
    put(&seed, AS_BLOCK | LENGTH(events) << 8, 2);
    text_append(&seed, block.bytes, block.length);
    offer(seed.bytes, seed.length);
    static const uint8_t columns[] = {AS_COLUMNS, 3, 3, 0x19, 0x3a, 8, 2, 5, 9, 5, 64, 8, 2, 4, 0};
    offer(columns, sizeof columns);
}

void make_seeds(seed_sink *offer) {
    offer_blocks(offer);
    for (uint64_t choices = 0; choices < 64; choices += 21) {
        SCOPED_TEXT struct text seed = {0};
        put(&seed, AS_WORDS | (choices | 4) << 8, 2);
        for (uint64_t id = EVENT_ALLOCATE; id <= FIRST_SEGMENT + 8; id++) {
            if (id > LAST_EVENT && id <= FIRST_SEGMENT)
                continue;
            const struct unit_site *site =
                id > LAST_EVENT ? &the_unit()->sites.items[id - FIRST_SEGMENT] : NULL;
            put(&seed, HEADER | id << 8, 3);
            put(&seed, id == EVENT_FORK ? SMALL | 1 << 8 : ADDRESS | id % 3 << 14, 3);
            for (uint32_t word = 1; word < (site ? unit_site_words(site) : EVENT_WORDS); word++)
                put(&seed, SMALL | 200 << 8, 3);
            put(&seed, STEP | (8 + id % 7) << 8 | (100 - id % 2) << 16, 3);
            if (id % 4 == 0)
                put(&seed, SWITCH | READ << 8, 2);
        }
        offer(seed.bytes, seed.length);
    }
}
