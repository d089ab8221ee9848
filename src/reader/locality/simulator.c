#include "reader/locality/simulator.h"

#include "reader/arch.h"
#include "reader/locality/deaths.h"

static size_t tag_bytes(struct cache_shape shape) {
    return (size_t)shape.sets * shape.ways * sizeof(uint64_t);
}

llscope_error *simulator_init(struct simulator *simulator, const struct cache_shapes *shapes) {
    *simulator = (struct simulator){*shapes};
    for (uint32_t level = 0; level < shapes->count; level++)
        if (!(simulator->tags[level] = table_allocate(tag_bytes(shapes->levels[level]))))
            return error_no_memory();
    if (shapes->count && !(simulator->latest = calloc(shapes->levels[0].sets, sizeof(uint64_t))))
        return error_no_memory();
    return NULL;
}

void simulator_free(struct simulator *simulator) {
    for (uint32_t level = 0; level < simulator->shapes.count; level++)
        table_free(simulator->tags[level], tag_bytes(simulator->shapes.levels[level]));
    free(simulator->latest);
}

// The touches that reach a level. Each is its tag over its index, which has a byte.
struct pending {
    uint64_t touches[TOUCHES_AT_ONCE + 1];
    size_t count;
};

_Static_assert(TOUCHES_AT_ONCE <= 256 && LINE_BITS + 1 + 8 <= 64, "a pending touch");

HOT uint64_t set_of(uint64_t tag, uint64_t sets) {
    return USUALLY(!(sets & (sets - 1))) ? tag & (sets - 1) : tag % sets;
}

// Most touches are of the latest line of their set, and so change nothing.
static void pass_over_latest(struct simulator *simulator, const struct touch *touches, size_t count,
                             struct pending *pending) {
    const uint64_t sets = simulator->shapes.levels[0].sets;
    uint64_t *latest = simulator->latest;
    size_t kept = 0;
#pragma unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t tag = touch_line(touches[i]) + 1;
        uint64_t *slot = &latest[set_of(tag, sets)];
        pending->touches[kept] = tag << 8 | i;
        kept += *slot != tag;
        *slot = tag;
    }
    pending->count = kept;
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

// Leaves the touches that miss.
#define LEVEL_LOOP(name, attributes, move, way_count)                                              \
    attributes static void name(uint64_t *tags, struct cache_shape shape,                          \
                                struct pending *pending) {                                         \
        size_t kept = 0;                                                                           \
        for (size_t i = 0, count = pending->count; i < count; i++) {                               \
            uint64_t touch = pending->touches[i];                                                  \
            pending->touches[kept] = touch;                                                        \
            kept +=                                                                                \
                !move(tags + set_of(touch >> 8, shape.sets) * (way_count), way_count, touch >> 8); \
        }                                                                                          \
        pending->count = kept;                                                                     \
    }

LEVEL_LOOP(take_any_ways, , move_to_front, shape.ways)
LEVEL_LOOP(take_4_ways, FOR_VECTORS, arch_move_to_front, 4)
LEVEL_LOOP(take_8_ways, FOR_VECTORS, arch_move_to_front, 8)
LEVEL_LOOP(take_12_ways, FOR_VECTORS, arch_move_to_front, 12)
LEVEL_LOOP(take_16_ways, FOR_VECTORS, arch_move_to_front, 16)

void simulator_take(struct simulator *simulator, const struct touch *touches, size_t count,
                    struct results *results, bool portable) {
    struct pending pending;
    pass_over_latest(simulator, touches, count, &pending);
    for (uint32_t level = 0; level < simulator->shapes.count && pending.count; level++) {
        const struct cache_shape shape = simulator->shapes.levels[level];
        const uint32_t ways = portable ? 0 : shape.ways;
        (ways == 4    ? take_4_ways
         : ways == 8  ? take_8_ways
         : ways == 12 ? take_12_ways
         : ways == 16 ? take_16_ways
                      : take_any_ways)(simulator->tags[level], shape, &pending);
        const uint32_t missed = HISTORY_MISSED << level, conflict = HISTORY_CONFLICT << level;
        for (size_t i = 0; i < pending.count; i++) {
            uint8_t index = (uint8_t)pending.touches[i];
            results->histories[index].zeros |=
                results->distances[index] < shape.sets * shape.ways ? missed | conflict : missed;
        }
    }
}
