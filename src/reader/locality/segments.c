// The loops that every word of the stream goes through.
#include "arch/arch.h"
#include "reader/arch.h"
#include "reader/locality/decoder.h"

#include <string.h>

// What the loops need of a chunk, close together.
struct run {
    struct decoder *decoder;
    struct decoded_thread *thread;
    const uint64_t *end;
    uint32_t limit;
};

// NULL unless the segment is known, early enough and complete.
HOT const struct segment *ready_segment(const struct segment *segments, const uint64_t *at,
                                        uint32_t limit, size_t *count) {
    const uint32_t *halves = (const uint32_t *)at;
    uint32_t code = __atomic_load_n(&halves[1], __ATOMIC_ACQUIRE);
    *count = (uint8_t)code;
    // Otherwise the compiler takes the equal length from the table, and waits for it.
    KEEP(*count);
    const struct segment *segment = &segments[segment_id(code)];
    if (RARELY(segment->code != code))
        return NULL;
    __asm__ volatile(""); // keeps the tests apart, as branches that are never taken
    if (RARELY(!ticket_before(halves[0], limit)))
        return NULL;
    // Words are filled in order, so the last one tells whether all are there.
    if (RARELY(!__atomic_load_n(&at[*count], __ATOMIC_ACQUIRE)))
        return NULL;
    __builtin_prefetch(at + 128);
    return segment;
}

// False, with nothing done, where it would have to make a call.
HOT bool take_life_quickly(struct address_space *space, const struct meaning *meaning,
                           uint64_t address) {
    const bool is_birth = meaning->kind == SITE_BIRTH;
    if (!meaning->is_plain_life ||
        !owners_set_quickly(&space->owners, address, address + meaning->bytes,
                            is_birth ? variable_owner(meaning->object) : 0))
        return false;
    if (is_birth)
        space_count_variable(space, meaning->object, meaning->bytes);
    return true;
}

HOT void take_other(struct decoder *decoder, struct decoded_thread *thread,
                    const struct meaning *meaning, const uint64_t *words) {
    if (!take_life_quickly(thread->space, meaning, *words))
        decoder_take_site(decoder, thread, meaning, words);
}

// Returns where the next segment starts.
HOT uint64_t *take_rest(struct run *run, const struct meaning *meaning, uint64_t *word,
                        const uint64_t *last) {
    for (; word <= last; word += meaning->words, meaning += meaning->words)
        take_other(run->decoder, run->thread, meaning, word);
    return word;
}

// For an access that lies in one line. False, with nothing done, unless its page is cached.
HOT bool make_touch(struct owners *owners, const struct meaning *meaning, uint64_t address,
                    unsigned shift, struct touch *touch) {
    const uint64_t place = shift == 6
                               ? offset_first(address, shift) + meaning->limit
                               : place_of_bytes(address, address + meaning->bytes - 1, shift);
    size_t slot = offset_first(address, OWNER_PAGE_BITS);
    KEEP(slot);
    slot %= OWNER_CACHE;
    KEEP(slot);
    uint64_t page = owners->cached_pages[slot];
    uint64_t cell_index = address >> page % 64;
    KEEP(cell_index);
    if (RARELY((page ^ address) >> OWNER_PAGE_BITS))
        return false;
    uint32_t *cell = (uint32_t *)(owners->cached_cells[slot] + cell_index * sizeof *cell);
    uint64_t actor = 0;
    memcpy(&actor, &meaning->marks, sizeof actor);
    actor |= *cell;
    KEEP(actor);
    // A store each time would make every load here wait for the addresses of earlier ones.
    if (RARELY(!(actor & OWNER_READ))) {
        *(volatile uint32_t *)cell |= OWNER_READ;
        actor |= OWNER_READ;
    }
    touch->place = place;
    memcpy(&touch->owner, &actor, sizeof actor);
    return true;
}

// An element of an array that ends at `end`. One count of `left` serves all the arrays of a loop,
// since an address can scale it.
enum { LEFT_STEP = 4 };
#define BEFORE(end, left)                                                                          \
    ((__typeof__(end))((char *)(end) + (left) * (long)(sizeof *(end) / LEFT_STEP)))

// Makes no call, so that all it needs stays in registers. It stops at the end, or at a word that
// needs more, and then `*stuck` is that word's meaning.
HOT uint64_t *take_accesses(struct decoder *decoder, struct decoded_thread *thread, uint64_t *word,
                            uint64_t **segment_end, const struct meaning **stuck,
                            const uint64_t *end, uint32_t limit, unsigned shift, bool by_context) {
    struct address_space *space = thread->space;
    const struct segment *segments = decoder->segments;
    const char *all_meanings = (const char *)decoder->meanings.items;
    uint32_t row = thread->context_row;
    // These four are where the present segment ends.
    uint64_t *words = *segment_end;
    const struct meaning *meanings = *stuck ? *stuck + (words - word) : NULL;
    struct touch *touches = decoder->pipeline.next + (words - word);
    uint32_t *rows = pipeline_next_row(&decoder->pipeline) + (words - word);
    long left = (word - words) * LEFT_STEP;
    if (!left)
        goto next_segment;
    for (;;) {
        do {
            KEEP(left);
            const struct meaning *meaning = BEFORE(meanings, left);
            uint64_t address = *BEFORE(words, left);
            if (RARELY(offset_first(address, shift) >= meaning->limit)) {
                KEEP(left);
                if (!take_life_quickly(space, BEFORE(meanings, left), address))
                    goto done;
                touches--;
                rows--;
                continue;
            }
            if (RARELY(!make_touch(&space->owners, meaning, address, shift, BEFORE(touches, left))))
                goto done;
            if (by_context)
                *BEFORE(rows, left) = row + meaning->side;
        } while (left += LEFT_STEP);
    next_segment:;
        size_t count = 0;
        const struct segment *segment =
            USUALLY(words < end) ? ready_segment(segments, words, limit, &count) : NULL;
        if (RARELY(!segment))
            break;
        const uint64_t *header = words;
        meanings = (const void *)(all_meanings + segment->meanings_end);
        words += 1 + count;
        row = 0;
        if (by_context && USUALLY((meanings - count)->kind == KIND_CONTEXT)) {
            row = decoder_context_row(decoder, header[1]);
            count--;
            __builtin_prefetch(rows + 256, true);
        }
        __builtin_prefetch(touches + 128, true);
        __builtin_prefetch(touches + 132, true);
        touches += count;
        rows += count;
        left = (long)count * -LEFT_STEP;
    }
done:
    decoder->pipeline.next = BEFORE(touches, left);
    if (by_context)
        thread->context_row = row;
    *segment_end = words;
    *stuck = left ? BEFORE(meanings, left) : NULL;
    return BEFORE(words, left);
}

#define ACCESS_LOOP(name, attributes, shift, by_context)                                           \
    attributes __attribute__((noinline)) static uint64_t *name(                                    \
        struct run *run, uint64_t *word, uint64_t **stop, const struct meaning **stuck,            \
        const uint64_t *end) {                                                                     \
        return take_accesses(run->decoder, run->thread, word, stop, stuck, end, run->limit, shift, \
                             by_context);                                                          \
    }

ACCESS_LOOP(take_any_accesses, , run->decoder->line_shift, run->decoder->has_context_words)
ACCESS_LOOP(take_usual_accesses, FOR_VECTORS, 6, false)
ACCESS_LOOP(take_accesses_by_context, FOR_VECTORS, 6, true)

// For a read or a write that the loop has left. False unless it is one run of bytes, and sound.
HOT bool take_plain_bytes(struct decoder *decoder, struct decoded_thread *thread,
                          const struct meaning *meaning, const uint64_t *words) {
    if ((meaning->kind != SITE_READ && meaning->kind != SITE_WRITE) || meaning->shape > SHAPE_RANGE)
        return false;
    const uint64_t address = words[0] & ~WORD_MARK;
    const uint64_t bytes = meaning->shape == SHAPE_RANGE ? words[1] - 1 : meaning->bytes;
    if (address >> ADDRESS_BITS || bytes - 1 > UINT32_MAX)
        return false;
    decoder_take_bytes(decoder, thread, meaning, address, bytes);
    return true;
}

static uint64_t *take_exactly(struct run *run, uint64_t *word) {
    struct decoder *decoder = run->decoder;
    struct pipeline *pipeline = &decoder->pipeline;
    const bool usual = !decoder->options.portable && decoder->line_shift == 6;
    const bool is_plain = decoder->line_shift == 6 && !decoder->options.observe;
    uint64_t *stop = word;
    const struct meaning *meaning = NULL;
    for (;;) {
        // A word gives at most one touch there, and the last segment may run past `end`.
        if (pipeline->end - pipeline->next < 2L * MAX_SEGMENT_WORDS)
            decoder_next_batch(decoder, run->thread);
        const uint64_t *end =
            MIN_OF(run->end, word + (pipeline->end - pipeline->next - MAX_SEGMENT_WORDS));
        word =
            (!usual                       ? take_any_accesses
             : decoder->has_context_words ? take_accesses_by_context
                                          : take_usual_accesses)(run, word, &stop, &meaning, end);
        if (!meaning && (word < end || end == run->end))
            return word;
        if (meaning) {
            if (!(is_plain && take_plain_bytes(decoder, run->thread, meaning, word)))
                take_other(decoder, run->thread, meaning, word);
            word += meaning->words;
            meaning += meaning->words;
        }
    }
}

// A bit for each of eight words that would be on a sampled line if it were an address.
HOT uint32_t sampled_words(const struct decoder *decoder, const uint64_t *words) {
    uint32_t bits = 0;
    for (unsigned i = 0; i < 8; i++)
        bits |= (uint32_t)decoder_samples(decoder, words[i] >> decoder->line_shift) << i;
    return bits;
}

FOR_VECTORS HOT uint32_t sampled_words_with_vectors(const struct decoder *decoder,
                                                    const uint64_t *words) {
    return arch_sampled_words(words, decoder->line_shift, SAMPLE_MULTIPLIER, decoder->sample_below);
}

// The owners of lines that are not sampled are never asked for.
HOT void take_picked(struct run *run, const struct meaning *meaning, const uint64_t *word) {
    struct decoder *decoder = run->decoder;
    struct address_space *space = run->thread->space;
    uint64_t line = *word >> decoder->line_shift;
    if (meaning->limit && decoder->pipeline.next != decoder->pipeline.end) {
        uint32_t owner = *owners_cell(&space->owners, *word) | meaning->marks | OWNER_READ;
        uint64_t last =
            MIN_OF(*word + meaning->bytes - 1, *word | (decoder->options.line_bytes - 1));
        pipeline_add(
            &decoder->pipeline,
            (struct touch){place_of_bytes(*word, last, decoder->line_shift), owner, meaning->site},
            run->thread->context_row + meaning->side);
    } else if (meaning->kind >= SITE_BIRTH && meaning->shape == SHAPE_FIXED &&
               meaning->bytes <= decoder->options.line_bytes && !decoder_samples(decoder, line) &&
               !decoder_samples(decoder, (*word + meaning->bytes - 1) >> decoder->line_shift)) {
        struct object *object = &decoder->objects.objects.items[meaning->object];
        object->allocations += meaning->kind == SITE_BIRTH;
        object->bytes += meaning->kind == SITE_BIRTH ? meaning->bytes : 0;
    } else {
        decoder_take_site(decoder, run->thread, meaning, word);
    }
}

// Returns a bit for the word that it has taken, if the segment names its context.
HOT uint32_t take_sampled_context(struct run *run, const struct meaning *meaning, uint64_t word) {
    bool is_named = meaning->kind == KIND_CONTEXT;
    run->thread->context_row = is_named ? decoder_context_row(run->decoder, word) : 0;
    struct context_accesses *all = run->decoder->context_accesses;
    if (is_named && all) {
        all[context_of_row(run->thread->context_row)].reads += meaning->bytes;
        all[context_of_row(run->thread->context_row)].writes += meaning->object;
    }
    return is_named;
}

#define SAMPLED_LOOP(name, attributes, pick)                                                       \
    attributes static uint64_t *name(struct run *run, uint64_t *at) {                              \
        const struct decoder view = *run->decoder;                                                 \
        uint64_t *counts = run->thread->segment_counts.items;                                      \
        size_t count = 0;                                                                          \
        for (const struct segment *segment;                                                        \
             at < run->end && (segment = ready_segment(view.segments, at, run->limit, &count));) { \
            size_t id = (size_t)(segment - view.segments);                                         \
            counts[id]++;                                                                          \
            uint32_t taken =                                                                       \
                view.has_context_words                                                             \
                    ? take_sampled_context(run, decoder_meanings(&view, segment), at[1])           \
                    : 0;                                                                           \
            uint32_t picked = pick(&view, at + 1);                                                 \
            if (RARELY(count > 8) || RARELY(id < FIRST_SEGMENT)) {                                 \
                const struct meaning *meanings = decoder_meanings(&view, segment);                 \
                if (count > 32 || id < FIRST_SEGMENT) {                                            \
                    at = take_rest(run, meanings + taken, at + 1 + taken, at + count);             \
                    continue;                                                                      \
                }                                                                                  \
                for (size_t word = 8; word < count; word += 8)                                     \
                    picked |= pick(&view, at + 1 + word) << word;                                  \
            }                                                                                      \
            picked =                                                                               \
                (picked & (uint32_t)((1ULL << count) - 1 - taken)) | view.special_words.items[id]; \
            for (; RARELY(picked); picked &= picked - 1) {                                         \
                size_t word = (size_t)__builtin_ctz(picked);                                       \
                take_picked(run, decoder_meanings(&view, segment) + word, at + 1 + word);          \
            }                                                                                      \
            at += 1 + count;                                                                       \
        }                                                                                          \
        return at;                                                                                 \
    }

SAMPLED_LOOP(take_sampled, , sampled_words)
SAMPLED_LOOP(take_sampled_with_vectors, FOR_VECTORS, sampled_words_with_vectors)

static uint64_t *take_objects(struct run *run, uint64_t *at) {
    const struct decoder *decoder = run->decoder;
    size_t count = 0;
    for (const struct segment *segment;
         at < run->end && (segment = ready_segment(decoder->segments, at, run->limit, &count));
         at += 1 + count) {
        const struct meaning *meanings = decoder_meanings(decoder, segment);
        for (size_t word = 0; word < count; word += meanings[word].words)
            if (meanings[word].kind >= SITE_BIRTH || meanings[word].kind == KIND_OF_RUNTIME)
                take_other(run->decoder, run->thread, &meanings[word], at + 1 + word);
    }
    return at;
}

static bool find_space(struct decoder *decoder, struct decoded_thread *thread) {
    decoder_fail(decoder, decoder_space(decoder, thread->trace.process, &thread->space));
    return thread->space;
}

static uint64_t *take_segments(struct run *run, uint64_t *at) {
    struct decoder *decoder = run->decoder;
    size_t count = 0;
    // Not before its turn, or a child would come before its fork.
    if (RARELY(!run->thread->space) && !(ready_segment(decoder->segments, at, run->limit, &count) &&
                                         find_space(decoder, run->thread)))
        return at;
    if (decoder->paused)
        return take_objects(run, at);
    if (!decoder->sample_below)
        return take_exactly(run, at);
    llscope_error *error = EXTEND(run->thread->segment_counts, decoder->special_words.count);
    decoder_fail(decoder, error);
    if (error)
        return at;
    return (decoder->options.portable ? take_sampled : take_sampled_with_vectors)(run, at);
}

uint64_t *decoder_take(struct decoder *decoder, struct decoded_thread *thread, uint64_t *at,
                       const uint64_t *end, uint32_t limit) {
    struct run run = {decoder, thread, end, limit};
    for (const uint64_t *before = NULL; at != before && at < end;) {
        before = at;
        at = is_step(__atomic_load_n(at, __ATOMIC_RELAXED))
                 ? tracer_take_steps(&thread->trace, at, end, limit, decoder->paused)
                 : take_segments(&run, at);
    }
    return at;
}

bool decoder_take_partial(struct decoder *decoder, struct decoded_thread *thread, uint64_t *header,
                          const struct segment *segment) {
    if (!thread->space && !find_space(decoder, thread))
        return false;
    const struct meaning *meaning = decoder_meanings(decoder, segment);
    uint64_t *words = header + 1;
    thread->context_row = 0;
    // This word stays, for those that come late.
    if (meaning->kind == KIND_CONTEXT) {
        if (!__atomic_load_n(words, __ATOMIC_ACQUIRE))
            return false;
        thread->context_row = decoder_context_row(decoder, *words++);
        meaning++;
    }
    for (; words <= header + segment_words(segment); meaning += meaning->words) {
        if (!__atomic_load_n(&words[meaning->words - 1], __ATOMIC_ACQUIRE))
            return false;
        if (words[0] != WORD_SKIP || meaning->shape == SHAPE_LANES)
            decoder_take_site(decoder, thread, meaning, words);
        if (words[0] != WORD_SKIP && decoder->sample_below && !decoder->paused &&
            (meaning->marks & OWNER_WHOLE)) {
            tally_access(&thread->tallies->accesses, ACTOR(0, meaning->site), 1, meaning->bytes);
            decoder_count_in_context(decoder, thread, meaning, 1);
        }
        for (size_t word = 0; word < meaning->words; word++)
            *words++ = WORD_SKIP;
    }
    return true;
}
