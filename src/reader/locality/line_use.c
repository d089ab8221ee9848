#include "reader/locality/line_use.h"

#include "reader/arch.h"
#include "reader/locality/deaths.h"
#include "reader/locality/space.h"

#define SAMPLE_BELOW ((uint32_t)((1ULL << 32) / USE_SAMPLE))

void line_use_free(struct line_use *use) {
    map_free(&use->tops);
    array_free(&use->stays);
}

static bool is_in_sample(uint64_t line) {
    return (uint32_t)line * SAMPLE_MULTIPLIER < SAMPLE_BELOW;
}

static uint32_t bin_of(const struct results *results, size_t i) {
    return 64 - (uint8_t)results->zeros[i];
}

static int64_t part_number(struct touch touch) {
    return (int64_t)(touch_line(touch) * LINE_PARTS + touch_first_part(touch));
}

// In a long run, one in STRIDE_SAMPLE of the watched loads is looked at.
enum { STRIDE_UNKNOWN = 0, STRIDE_SAMPLE = 4 };

// By the two touches before this one: those of its site, or else its object's misses.
static uint64_t stride_before(const struct touch *touches, const struct results *results, size_t i,
                              bool of_site) {
    enum { MOST_BACK = 96 };
    int64_t parts[3] = {part_number(touches[i])};
    size_t found = 1;
    for (size_t at = i; at && at + MOST_BACK > i && found < LENGTH(parts); at--) {
        struct touch earlier = touches[at - 1];
        if (of_site ? (earlier.site ^ touches[i].site) % SITE_MISSED == 0
                    : !((earlier.owner ^ touches[i].owner) >> OWNER_SHIFT) &&
                          bin_of(results, at - 1) > LEAST_USE_SIZE)
            parts[found++] = part_number(earlier);
    }
    int64_t stride = parts[0] - parts[1];
    return found < LENGTH(parts)
               ? STRIDE_UNKNOWN
               : NO_STRIDE + (uint64_t)(stride == parts[1] - parts[2] ? stride : 0);
}

// In an unrolled loop, each site has a multiple of the source's stride.
static uint64_t stride_of(const struct touch *touches, const struct results *results, size_t i) {
    uint64_t of_object = stride_before(touches, results, i, false);
    if (of_object != STRIDE_UNKNOWN && of_object != NO_STRIDE)
        return of_object;
    uint64_t of_site = stride_before(touches, results, i, true);
    return of_site == STRIDE_UNKNOWN ? of_object : of_site;
}

HOT bool count(struct tally *tally, uint64_t actor, uint64_t history, uint64_t times,
               uint64_t sum) {
    struct tally_cell *cell = tally->capacity ? tally_home(tally, actor, history) : NULL;
    if (cell && cell->actor == actor && cell->history == history) {
        cell->count += times;
        cell->sum += sum;
    } else if (tally_reserve(tally, 1)) {
        tally_add_slowly(tally, actor, history, times, sum);
    }
    return !tally->failed;
}

HOT bool begin_stay(struct line_use *use, uint64_t *top, struct stay stay) {
    while (*top && use->stays.items[*top].bin <= stay.bin) {
        uint32_t ended = (uint32_t)*top;
        *top = use->stays.items[ended].below;
        use->stays.items[ended].below = use->unused;
        use->unused = ended;
    }
    if (!use->unused) {
        if (EXTEND(use->stays, MAX_OF(use->stays.count, 1) + 1UL))
            return false;
        use->unused = use->stays.count - 1;
    }
    stay.below = (uint32_t)*top;
    *top = use->unused;
    use->unused = use->stays.items[*top].below;
    use->stays.items[*top] = stay;
    return true;
}

HOT bool take_touch(struct line_use *use, const struct touch_run *run,
                    const struct results *results, size_t i) {
    const struct touch touch = run->touches[i];
    struct thread_tallies *tallies = run->tallies;
    const uint64_t mark = is_in_sample(touch_line(touch)) ? OF_USE_SAMPLE : 0;
    const uint32_t bin = bin_of(results, i);
    struct recent_line *recent = &use->recent[touch_line(touch) % RECENT_LINES];
    // Most touches are of a part that the line's latest stay has used.
    if (bin <= LEAST_USE_SIZE && recent->line == touch_line(touch) &&
        !(touch_parts(touch) & ~recent->used))
        return true;
    uint64_t *top = map_slot(&use->tops, touch_line(touch) + 1);
    if (!top)
        return false;
    uint64_t loads = bin > LEAST_USE_SIZE;
    if (loads) {
        uint64_t actor = ACTOR(touch.owner, touch.site % SITE_MISSED);
        // The hash keeps step with no loop.
        bool looks =
            !use->is_sampling || ++use->loads * SAMPLE_MULTIPLIER < UINT32_MAX / STRIDE_SAMPLE;
        uint64_t stride = looks ? stride_of(run->touches, results, i) : STRIDE_UNKNOWN;
        if (!begin_stay(use, top, (struct stay){actor, 0, bin}) ||
            (stride != STRIDE_UNKNOWN && !count(&tallies->strides, actor, stride | mark,
                                                use->is_sampling ? STRIDE_SAMPLE : 1, 0)))
            return false;
    }
    uint32_t above = 0;
    // A stay further down has used all that those above it have.
    for (uint64_t at = *top; at; at = use->stays.items[at].below, loads = 0) {
        struct stay *stay = &use->stays.items[at];
        uint64_t fresh = count_bits(touch_parts(touch) & ~stay->used);
        if (!fresh)
            break;
        stay->used |= touch_parts(touch);
        if (!count(&tallies->uses, stay->actor, stay->bin | mark, loads, fresh) ||
            (above && !count(&tallies->uses, stay->actor, above | mark, 0, -fresh)))
            return false;
        above = stay->bin;
    }
    *recent = (struct recent_line){touch_line(touch), *top ? use->stays.items[*top].used : 0};
    return true;
}

static bool start_sampling(struct line_use *use) {
    struct line_use kept = {.is_sampling = true};
    bool failed = EXTEND(kept.stays, 1);
    FOR_MAP (top, &use->tops) {
        if (!is_in_sample(top->key - 1) || !top->value)
            continue;
        failed = failed || map_put(&kept.tops, top->key, kept.stays.count);
        for (uint64_t at = top->value; at && !failed; at = use->stays.items[at].below) {
            struct stay stay = use->stays.items[at];
            stay.below = stay.below ? kept.stays.count + 1 : 0;
            failed = PUSH(kept.stays, stay);
        }
    }
    line_use_free(use);
    *use = kept;
    return !failed;
}

// For a multiple of 64 touches.
FOR_VECTORS static bool take_sample(struct line_use *use, const struct touch_run *run,
                                    const struct results *results, size_t count) {
    for (size_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
#pragma unroll
        for (unsigned i = 0; i < 64; i += 8)
            bits |= (uint64_t)arch_sampled_pairs(&run->touches[first + i].place, SAMPLE_MULTIPLIER,
                                                 SAMPLE_BELOW)
                    << i;
        for (; bits; bits &= bits - 1)
            if (!take_touch(use, run, results, first + (size_t)__builtin_ctzll(bits)))
                return false;
    }
    return true;
}

bool line_use_take(struct line_use *use, const struct touch_run *run, const struct results *results,
                   bool portable) {
    if (run->is_long && !use->is_sampling && !start_sampling(use))
        return false;
    run->tallies->has_sampled_uses = use->is_sampling;
    size_t i = use->is_sampling && !portable ? run->count / 64 * 64 : 0;
    if (i && !take_sample(use, run, results, i))
        return false;
    for (; i < run->count; i++)
        if ((!use->is_sampling || is_in_sample(touch_line(run->touches[i]))) &&
            !take_touch(use, run, results, i))
            return false;
    return true;
}
