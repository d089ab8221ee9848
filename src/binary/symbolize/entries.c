#include "binary/symbolize/entries.h"

#include "base/text.h"

// Damaged references may form a loop.
enum { MAX_ORIGINS = 16 };

static struct bridge_die origin_of(struct bridge_die die) {
    struct bridge_die origin = bridge_die_reference(die, DW_AT_abstract_origin);
    return origin.entry ? origin : bridge_die_reference(die, DW_AT_specification);
}

struct entry_names entry_names(struct bridge_die die) {
    struct entry_names names = {0};
    for (int i = 0; die.entry && i < MAX_ORIGINS; i++, die = origin_of(die)) {
        if (!names.linkage)
            names.linkage = bridge_die_string(die, DW_AT_linkage_name);
        if (!names.linkage)
            names.linkage = bridge_die_string(die, DW_AT_MIPS_linkage_name);
        if (!names.plain)
            names.plain = bridge_die_string(die, DW_AT_name);
        if (names.linkage && names.plain)
            break;
    }
    return names;
}

struct bridge_die entry_holder(struct bridge_die die, unsigned attribute) {
    uint64_t number = 0;
    for (int i = 0; die.entry && i < MAX_ORIGINS; i++, die = origin_of(die))
        if (bridge_die_number(die, attribute, &number) ||
            bridge_die_reference(die, attribute).entry)
            return die;
    return (struct bridge_die){0};
}

// A symbol may be an alias or a clone's name, but -gline-tables-only omits mangled names.
const char *entry_best_name(struct entry_names names, const char *symbol) {
    // glibc gives its functions a second name, for its own use.
    if (names.linkage)
        return names.linkage + (starts_with(names.linkage, "__GI_") ? strlen("__GI_") : 0);
    bool mangled = symbol && (starts_with(symbol, "_Z") || starts_with(symbol, "_R"));
    return mangled || !names.plain ? symbol : names.plain;
}
