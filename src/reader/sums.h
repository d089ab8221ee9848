// The results of removed code, summed by the names of its functions. Their size depends on how many
// names and threads there are, and not on how many modules.
#pragma once

#include "format/unit/unit.h"
#include "machine/procedure.h"

#define SUMS_MODULE "removed code"
// The name under which all are summed that come after so many others.
#define SUMS_OTHERS "(others)"
enum { MOST_SUMMED_NAMES = 4096, MOST_SUMMED_EDGES = 1 << 16 };

struct summed_function {
    name_id symbol;
    bool is_external; // removed code called it, and it is no JIT's
    bool lacks_probes, has_frame;
    struct unit_frame layout; // of the largest frame
    uint64_t frame_bytes;
};

// Without a unit, the row is 1 + an index among the summed functions.
struct edge_end {
    uint32_t unit, row;
};

enum summed_kind { SUMMED_CALLS, SUMMED_INDIRECT_CALLS, SUMMED_ENTRIES, SUMMED_INSTRUCTIONS };

// At most one end is in a unit: a site that called removed code, or a function that it called.
// Entries and instructions are those of `to`.
struct summed_edge {
    struct edge_end from, to;
    uint32_t thread; // an index in the recording's
    uint32_t kind;
    uint64_t count;
};

struct summed_edges {
    ARRAY(struct summed_edge) list;
    struct map by_hash;
};

// A zeroed one is empty.
struct removed_sums {
    uint64_t modules;
    struct names symbols;
    struct map by_symbol; // twice a name, and one more for an external function
    uint32_t name_counts[2];
    ARRAY(struct summed_function) functions;
    struct summed_edges edges; // that have no end in a unit
    struct unit *times;        // has only passes; the recording owns it, as one of its units
    struct map passes;         // from a row of those, hashed, to its number
    struct decoders decoders;
};

void sums_free(struct removed_sums *sums);
void summed_edges_free(struct summed_edges *edges);

// `*row` is as in an edge_end.
llscope_error *sums_find(struct removed_sums *sums, const char *symbol, bool is_external,
                         uint32_t *row);
// Adds to the count of an edge that is there already.
llscope_error *sums_add_edge(struct removed_sums *sums, struct summed_edges *edges,
                             struct summed_edge edge);
// Gives each function that the unit defines a sum, with its frame.
llscope_error *sums_add_functions(struct removed_sums *sums, const struct unit *unit);
// There must be a unit for the times.
llscope_error *sums_add_times(struct removed_sums *sums, const struct unit *unit);

static inline const char *sums_symbol(const struct removed_sums *sums, uint32_t row) {
    return names_get(&sums->symbols, sums->functions.items[row - 1].symbol);
}
