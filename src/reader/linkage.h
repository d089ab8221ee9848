// Which names and addresses the JIT code that is loaded now has, and so where its calls go. A
// profile links all units at once. This is kept up as they come and go, for questions about a few.
#pragma once

#include "reader/recording.h"

enum name_role { ROLE_STRONG, ROLE_WEAK, ROLE_IMPORT, ROLE_VARIABLE };

// The rows that have one name in one role form a ring.
struct name_link {
    struct live_function function; // for a variable, only its unit counts
    uint64_t key;
    struct name_link *older, *newer;
};

// A zeroed one is empty.
struct linkage {
    struct map by_address; // the object of each function's first byte
    struct map by_name;    // the oldest link; only for the code of the session's own process
};

void linkage_free(struct linkage *linkage);

// `tracked` is NULL for an object without a unit. A unit has its names while it has any object.
llscope_error *linkage_add_object(struct linkage *linkage, const struct recording *recording,
                                  struct image *image, struct tracked_unit *tracked);
void linkage_remove_object(struct linkage *linkage, const struct image *image,
                           struct tracked_unit *tracked);

static inline uint64_t linkage_address_key(uint32_t process, uint64_t address) {
    return (address ^ (uint64_t)process << 47) | 1ULL << 63;
}

// The object in which a function starts at the address, or NULL.
static inline const struct image *linkage_object_at(const struct linkage *linkage, uint32_t process,
                                                    uint64_t address) {
    return map_get_pointer(&linkage->by_address, linkage_address_key(process, address));
}

// The function of the object that holds the address. `image` may be NULL.
struct live_function linkage_function_in(const struct recording *recording,
                                         const struct image *image, uint64_t address);
// The function that a call of the address reaches, perhaps through a lazy JIT's stub. `*is_known`
// says whether some object that is loaded has it, with a unit or without.
struct live_function linkage_target(const struct linkage *linkage,
                                    const struct recording *recording, uint64_t address,
                                    bool *is_known);
// The oldest, or NULL.
const struct name_link *linkage_named(const struct linkage *linkage, const char *symbol,
                                      enum name_role role);
// The definition that a linker would choose. There is none where several are strong.
struct live_function linkage_definition(const struct linkage *linkage, const char *symbol);
// Where a call of the row goes, past aliases.
struct live_function linkage_callee(const struct linkage *linkage,
                                    const struct recording *recording, struct live_function named);

// What the row was linked to, or 0 where the linker does not say.
uint64_t linkage_address_of(struct live_function named);

// Whether other units may be linked to this row by its name.
bool linkage_offers(const struct linkage *linkage, const struct name_link *link);
bool unit_takes_addresses(const struct unit *unit);

static inline const char *live_symbol(struct live_function function) {
    const struct unit *unit = function.tracked->unit;
    return unit_name(unit, unit->functions.items[function.row].symbol);
}

#define FOR_LINKS(link, first)                                                                     \
    for (const struct name_link *link##_oldest = (first), *link = link##_oldest; link;             \
         link = link->newer == link##_oldest ? NULL : link->newer)
