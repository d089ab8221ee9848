// What the program's table of contexts means. It lies in the arena, so nothing in it is trusted.
#pragma once

#include "format/arena/arena.h"
#include "format/unit/unit.h"

struct linked_site {
    uint32_t link, row;
};

// A function that counts by context.
struct counted_function {
    const struct unit *unit;
    uint32_t row;
    uint32_t first_link, link_count; // in `links`, in the order of their offsets
};

// A zeroed one has no contexts.
struct contexts {
    const struct context_table *table; // NULL until it is needed, or if the arena has no room
    bool lacks_room;
    bool has_other_code; // some function with probes for memory has none for contexts
    ARRAY(struct counted_function) functions;
    ARRAY(struct linked_site) links;
    struct map by_name;   // from a function's name in the table to 1 + its index
    struct map wrappings; // see contexts_wrapping
};

struct known_context {
    const struct counted_function *function;
    uint32_t parent, account, link, flags;
};

// Makes the table. This must come before any code with such probes runs.
void contexts_expect(struct contexts *contexts, struct arena_view view);
llscope_error *contexts_add_unit(struct contexts *contexts, const struct unit *unit);
void contexts_free(struct contexts *contexts);

// One more than the highest number.
uint32_t contexts_count(const struct contexts *contexts);
// Its function is NULL for the root, and for a number that is no context's.
struct known_context contexts_find(const struct contexts *contexts, uint32_t number);
// The number of the context that has this account or link, or 0.
uint32_t contexts_owner(const struct contexts *contexts, uint32_t offset);
// The row of the site that has the link, or 0 if the link is the account itself.
uint32_t contexts_site(const struct contexts *contexts, struct known_context context,
                       uint32_t link);
// The `sources` of the unit's wrapping for a location or else a site, or 0.
uint64_t contexts_wrapping(const struct contexts *contexts, const struct unit *unit,
                           uint32_t location, uint32_t site);
