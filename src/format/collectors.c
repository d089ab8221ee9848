#include "format/collectors.h"

#include "format/arena/layout.h"

const struct collector collectors[] = {
    {LLSCOPE_COLLECT_FRAMES, "frames", .letter = 'f'},
    {LLSCOPE_COLLECT_PASSES, "passes", .letter = 'p'},
    {LLSCOPE_COLLECT_BACKTRACES, "backtraces"},
    {COLLECT_EXACT_FRAMES, "exact-frames", .letter = 'x'},
    {LLSCOPE_COLLECT_CALLS, "calls", "--collect", .letter = 'c', .unit_bit = 1 << 0,
     .gate = GATE_COUNTS, .topic = "calls"},
    {LLSCOPE_COLLECT_BLOCKS, "blocks", "--collect", .letter = 'b', .unit_bit = 1 << 1,
     .gate = GATE_COUNTS, .topic = "calls"},
    {LLSCOPE_COLLECT_MEMORY, "memory", "--collect", .letter = 'm', .unit_bit = 1 << 2,
     .gate = GATE_MEMORY, .topic = "memory"},
    {LLSCOPE_COLLECT_CONTEXTS, "contexts", "--collect", .needs = LLSCOPE_COLLECT_CALLS,
     .letter = 'k', .unit_bit = 1 << 5, .gate = GATE_CONTEXTS, .topic = "calls"},
    {LLSCOPE_COLLECT_SAMPLES, "samples", "--collect"},
    {COLLECT_CALL_TRACE, "calls", "--trace", LLSCOPE_TRACE_CALLS, .needs = LLSCOPE_COLLECT_CALLS,
     .letter = 'C', .unit_bit = 1 << 3, .gate = GATE_TRACE, .topic = "trace"},
    // Its probes are those of `memory`, so it has no gate and none can be missing.
    {COLLECT_MEMORY_TRACE, "memory", "--trace", LLSCOPE_TRACE_MEMORY,
     .needs = LLSCOPE_COLLECT_MEMORY, .letter = 'M', .unit_bit = 1 << 4},
    {0},
};

const struct collector *collector_with_flag(uint32_t flag) {
    const struct collector *collector = collectors;
    while (collector->flag && collector->flag != flag)
        collector++;
    return collector;
}

// The union of one column, over the rows whose other column has one of these bits.
#define TRANSLATE(bits, from, to)                                                                  \
    __extension__({                                                                                \
        uint32_t found = 0;                                                                        \
        for (const struct collector *row = collectors; row->flag; row++)                           \
            found |= row->from & (bits) ? row->to : 0U;                                            \
        found;                                                                                     \
    })

uint32_t collectors_with_needs(uint32_t flags) {
    return flags | TRANSLATE(flags, flag, needs);
}

uint32_t collectors_of_traces(uint32_t trace_flags) {
    return TRANSLATE(trace_flags, trace_flag, flag);
}

uint32_t collectors_as_traces(uint32_t flags) {
    return TRANSLATE(flags, flag, trace_flag);
}

uint32_t collectors_of_letters(const char *request) {
    uint32_t flags = 0;
    FOR_COLLECTORS (collector, ~0U)
        flags |= collector->letter && strchr(request, collector->letter) ? collector->flag : 0U;
    return collectors_with_needs(flags);
}

void collectors_append_letters(struct text *request, uint32_t flags) {
    FOR_COLLECTORS (collector, flags)
        text_append(request, &collector->letter, collector->letter != 0);
}

uint32_t collectors_of_unit_bits(uint32_t bits) {
    return TRANSLATE(bits, unit_bit, flag);
}

uint32_t collectors_as_unit_bits(uint32_t flags) {
    return TRANSLATE(flags, flag, unit_bit);
}

uint32_t collectors_gates(uint32_t flags) {
    return TRANSLATE(flags, flag, gate);
}
