// All that can be collected, in one table. A set of collectors is always a `uint32_t` of the flags
// here and the public LLSCOPE_COLLECT_ flags. The table gives each other spelling: in options, in a
// profile, in the plugin's request and in a built unit.
#pragma once

#include "base/text.h"
#include "llscope/session.h"

enum {
    // The public API gives these in other fields.
    COLLECT_CALL_TRACE = 1 << 28,
    COLLECT_MEMORY_TRACE = 1 << 29,
    COLLECT_EXACT_FRAMES = 1 << 30,

    // These add nothing to the code, and every recording has them.
    COLLECT_ALWAYS = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BACKTRACES,
    // These count with probes. A trace needs one of them.
    COLLECT_COUNTED = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY |
                      LLSCOPE_COLLECT_CONTEXTS,
    // With these the profile has the sources, and the text of every instruction.
    COLLECT_WITH_TEXT = LLSCOPE_COLLECT_BLOCKS | COLLECT_CALL_TRACE,
    // These say what a run did, and so can lack a part of it.
    COLLECT_OF_RUN = COLLECT_COUNTED | LLSCOPE_COLLECT_SAMPLES,
};

struct collector {
    uint32_t flag;
    const char *name;    // as a value of its option; without a trace_flag, also in a profile
    const char *option;  // that chooses it by name, or NULL
    uint32_t trace_flag; // its LLSCOPE_TRACE_ flag, for a trace
    uint32_t needs;      // other collectors
    char letter;         // in the plugin's request; 0: nothing is compiled differently
    uint32_t unit_bit;   // in a built unit that has its probes; identities depend on it
    uint32_t gate;       // that turns those probes on
    const char *topic;   // of the note that says that they are missing
};

// The last row has no flag.
extern const struct collector collectors[];

#define FOR_COLLECTORS(collector, flags)                                                           \
    for (const struct collector *collector = collectors; collector->flag; collector++)             \
        if (collector->flag & (flags))

// The last row for a flag that is no collector's.
const struct collector *collector_with_flag(uint32_t flag);
uint32_t collectors_with_needs(uint32_t flags);
// From LLSCOPE_TRACE_ flags, and back.
uint32_t collectors_of_traces(uint32_t trace_flags);
uint32_t collectors_as_traces(uint32_t flags);
// From the plugin's request, and back.
uint32_t collectors_of_letters(const char *request);
void collectors_append_letters(struct text *request, uint32_t flags);
// From a built unit's bits, and back. Only collectors with probes have one.
uint32_t collectors_of_unit_bits(uint32_t bits);
uint32_t collectors_as_unit_bits(uint32_t flags);
uint32_t collectors_gates(uint32_t flags);
