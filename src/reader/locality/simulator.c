// No store's address here depends on whether a touch hit, since later loads would wait for that.
#include "reader/locality/simulator.h"

#include "base/slab.h"
#include "reader/arch.h"

enum { AT_ONCE = 512 };

static size_t tag_bytes(struct cache_shape shape) {
    return (size_t)shape.sets * shape.ways * sizeof(uint64_t);
}

llscope_error *simulator_init(struct simulator *simulator, const struct cache_shapes *shapes,
                              bool portable) {
    *simulator = (struct simulator){*shapes, .portable = portable};
    bool failed = !(simulator->latest = calloc(shapes->levels[0].sets, sizeof(uint64_t)));
    for (uint32_t level = 0; level < shapes->count; level++)
        failed |= !(simulator->tags[level] = table_allocate(tag_bytes(shapes->levels[level])));
    if (failed)
        simulator_free(simulator);
    return failed ? error_no_memory() : NULL;
}

void simulator_free(struct simulator *simulator) {
    for (uint32_t level = 0; level < simulator->shapes.count; level++)
        table_free(simulator->tags[level], tag_bytes(simulator->shapes.levels[level]));
    free(simulator->latest);
    *simulator = (struct simulator){0};
}

HOT uint64_t tag_of(struct touch touch) {
    return touch_line(touch) + 1;
}

HOT uint64_t set_of(struct touch touch, uint64_t sets, bool is_masked) {
    return is_masked ? touch.place & (sets - 1) : touch_line(touch) % sets;
}

// Most touches are of the latest line of their set, and so change nothing. Sets a byte for each of
// the others.
HOT void pass_over_latest(uint64_t *latest, uint64_t sets, bool is_masked,
                          const struct touch *touches, size_t count, uint8_t *goes_on) {
#pragma unroll 8
    for (size_t i = 0; i < count; i++) {
        struct touch touch = touches[i];
        uint64_t *slot = &latest[set_of(touch, sets, is_masked)];
        uint64_t tag = touch.place << (64 - LINE_BITS) | 1;
        goes_on[i] = *slot != tag;
        *slot = tag;
    }
}

// A bit for each of 64 bytes that are 0 or 1.
HOT uint64_t bits_of(const uint8_t *bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t eight = 0;
        __builtin_memcpy(&eight, bytes + i, sizeof eight);
        bits |= eight * 0x0102040810204080 >> 56 << i;
    }
    return bits;
}

static bool move_to_front(uint64_t *set, uint32_t ways, uint64_t tag) {
    uint64_t carried = tag;
    for (uint32_t way = 0; way < ways; way++) {
        uint64_t held = set[way];
        set[way] = carried;
        if (held == tag)
            return true;
        carried = held;
    }
    return false;
}

// `pending` has a bit for each touch that reaches the level, and keeps those that miss it.
#define LEVEL_LOOP(name, attributes, move, way_count, is_masked)                                   \
    attributes static void name(uint64_t *tags, struct cache_shape shape, struct touch *touches,   \
                                uint64_t *pending, uint32_t mark) {                                \
        for (size_t word = 0; word < AT_ONCE / 64; word++) {                                       \
            uint64_t missed = 0;                                                                   \
            for (uint64_t bits = pending[word]; bits; bits &= bits - 1) {                          \
                struct touch *touch = &touches[64 * word + (size_t)__builtin_ctzll(bits)];         \
                uint64_t *set = tags + set_of(*touch, shape.sets, is_masked) * (way_count);        \
                uint64_t misses = (uint64_t)move(set, way_count, tag_of(*touch)) - 1;              \
                missed |= bits & -bits & misses;                                                   \
                touch->site |= mark & (uint32_t)misses;                                            \
            }                                                                                      \
            pending[word] = missed;                                                                \
        }                                                                                          \
    }

LEVEL_LOOP(take_any_shape, , move_to_front, shape.ways, false)
LEVEL_LOOP(take_4_ways, FOR_VECTORS, arch_move_to_front, 4, true)
LEVEL_LOOP(take_8_ways, FOR_VECTORS, arch_move_to_front, 8, true)
LEVEL_LOOP(take_12_ways, FOR_VECTORS, arch_move_to_front, 12, true)
LEVEL_LOOP(take_16_ways, FOR_VECTORS, arch_move_to_front, 16, true)

static void take_some(struct simulator *simulator, struct touch *touches, size_t count) {
    uint8_t goes_on[AT_ONCE];
    uint64_t pending[AT_ONCE / 64] = {0};
    const uint32_t first_sets = simulator->shapes.levels[0].sets;
    if (is_power_of_two(first_sets))
        pass_over_latest(simulator->latest, first_sets, true, touches, count, goes_on);
    else
        pass_over_latest(simulator->latest, first_sets, false, touches, count, goes_on);
    __builtin_memset(goes_on + count, 0, -count % 64);
    for (size_t word = 0; word * 64 < count; word++)
        pending[word] = bits_of(goes_on + word * 64);
    for (uint32_t level = 0; level < simulator->shapes.count; level++) {
        const struct cache_shape shape = simulator->shapes.levels[level];
        const uint32_t ways = simulator->portable || !is_power_of_two(shape.sets) ? 0 : shape.ways;
        (ways == 4    ? take_4_ways
         : ways == 8  ? take_8_ways
         : ways == 12 ? take_12_ways
         : ways == 16 ? take_16_ways
                      : take_any_shape)(simulator->tags[level], shape, touches, pending,
                                        SITE_MISSED << level);
    }
}

void simulator_take(struct simulator *simulator, struct touch *touches, size_t count) {
    for (size_t at = 0; at < count; at += AT_ONCE)
        take_some(simulator, touches + at, MIN_OF(count - at, AT_ONCE));
}
