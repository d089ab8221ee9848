#include "reader/linkage.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ROLE_BITS = 2 };

void linkage_free(struct linkage *linkage) {
    map_free(&linkage->by_address);
    map_free(&linkage->by_name);
}

static uint64_t name_key(const char *symbol, enum name_role role) {
    return XXH3_64bits(symbol, strlen(symbol)) << ROLE_BITS | role | 1ULL << 63;
}

bool unit_takes_addresses(const struct unit *unit) {
    FOR_ROWS (function, unit->functions)
        if (function->flags & FUNCTION_ADDRESS_TAKEN)
            return true;
    return false;
}

static llscope_error *list_names(struct tracked_unit *tracked) {
    const struct unit *unit = tracked->unit;
    FOR_ROWS (function, unit->functions) {
        struct live_function named = {tracked, ROW_OF(function, unit->functions)};
        bool is_defined = function->flags & FUNCTION_DEFINED;
        bool is_strong = is_defined && !(function->flags & FUNCTION_WEAK);
        if (function->flags & FUNCTION_LOCAL)
            continue;
        if (is_defined)
            TRY(PUSH(tracked->links,
                     {named, name_key(live_symbol(named), is_strong ? ROLE_STRONG : ROLE_WEAK)}));
        if (!is_strong)
            TRY(PUSH(tracked->links, {named, name_key(live_symbol(named), ROLE_IMPORT)}));
    }
    // A variable matters only as a way to the address of a function.
    if (!unit_takes_addresses(unit))
        return NULL;
    FOR_ROWS (variable, unit->variables)
        if (variable->symbol && variable->defined && !variable->local)
            TRY(PUSH(tracked->links,
                     {{tracked}, name_key(unit_name(unit, variable->symbol), ROLE_VARIABLE)}));
    return NULL;
}

static llscope_error *add_names(struct linkage *linkage, struct tracked_unit *tracked) {
    TRY(list_names(tracked));
    FOR_EACH (link, tracked->links) {
        struct name_link *oldest = map_get_pointer(&linkage->by_name, link->key);
        if (!oldest) {
            TRY(map_put(&linkage->by_name, link->key, KEY(link)));
            oldest = link->older = link;
        }
        link->older = oldest->older;
        link->newer = oldest;
        link->older->newer = oldest->older = link;
    }
    return NULL;
}

static void remove_names(struct linkage *linkage, struct tracked_unit *tracked) {
    FOR_EACH (link, tracked->links) {
        if (!link->newer)
            continue;
        link->older->newer = link->newer;
        link->newer->older = link->older;
        // Putting a key back needs no memory.
        if (map_get(&linkage->by_name, link->key) == KEY(link) &&
            map_remove(&linkage->by_name, link->key) && link->newer != link)
            llscope_error_destroy(map_put(&linkage->by_name, link->key, KEY(link->newer)));
    }
    array_free(&tracked->links);
}

llscope_error *linkage_add_object(struct linkage *linkage, const struct recording *recording,
                                  struct image *image, struct tracked_unit *tracked) {
    TRY(tracked ? PUSH(tracked->objects, image) : NULL);
    FOR_EACH (symbol, image->symbols)
        if (symbol->code)
            TRY(map_put(&linkage->by_address, linkage_address_key(image->process, symbol->address),
                        KEY(image)));
    bool has_names = tracked && !recording->of_builds && !image->process;
    return has_names && !tracked->links.count ? add_names(linkage, tracked) : NULL;
}

void linkage_remove_object(struct linkage *linkage, const struct image *image,
                           struct tracked_unit *tracked) {
    FOR_EACH (symbol, image->symbols)
        if (linkage_object_at(linkage, image->process, symbol->address) == image)
            map_remove(&linkage->by_address, linkage_address_key(image->process, symbol->address));
    for (uint32_t i = tracked ? tracked->objects.count : 0; i--;) {
        if (tracked->objects.items[i] == image) {
            tracked->objects.items[i] = tracked->objects.items[--tracked->objects.count];
            break;
        }
    }
    if (tracked && !tracked->objects.count)
        remove_names(linkage, tracked);
}

static struct live_function past_aliases(struct live_function function) {
    const struct unit_function *rows = function.tracked->unit->functions.items;
    for (int depth = 0; depth < 64 && rows[function.row].alias_of; depth++)
        function.row = rows[function.row].alias_of;
    return function;
}

struct live_function linkage_function_in(const struct recording *recording,
                                         const struct image *image, uint64_t address) {
    struct tracked_unit *tracked = image ? recording_tracked(recording, image->unit) : NULL;
    const struct image_symbol *symbol = tracked ? image_symbol_at(image, address) : NULL;
    if (!symbol)
        return (struct live_function){0};
    const struct unit *unit = tracked->unit;
    name_id name = names_find(&unit->names, names_get(&image->names, symbol->name));
    uint32_t row = name ? (uint32_t)map_get(&unit->function_by_symbol, name + 1UL) : 0;
    return unit->functions.items[row].flags & FUNCTION_DEFINED
               ? past_aliases((struct live_function){tracked, row})
               : (struct live_function){0};
}

struct live_function linkage_target(const struct linkage *linkage,
                                    const struct recording *recording, uint64_t address,
                                    bool *is_known) {
    const struct image *image = linkage_object_at(linkage, 0, address);
    if (!image && address && map_get(&recording->images.newest_stubs, address) &&
        images_find_callee(&recording->images, &address))
        image = linkage_object_at(linkage, 0, address);
    *is_known = image;
    return linkage_function_in(recording, image, address);
}

uint64_t linkage_address_of(struct live_function named) {
    const struct tracked_unit *tracked = named.tracked;
    if (tracked->unit->functions.items[named.row].flags & FUNCTION_AT_ADDRESS)
        return strtoull(live_symbol(named), NULL, 16);
    return tracked->objects.count ? image_import(LAST(tracked->objects), live_symbol(named)) : 0;
}

const struct name_link *linkage_named(const struct linkage *linkage, const char *symbol,
                                      enum name_role role) {
    return map_get_pointer(&linkage->by_name, name_key(symbol, role));
}

struct live_function linkage_definition(const struct linkage *linkage, const char *symbol) {
    const struct name_link *link = linkage_named(linkage, symbol, ROLE_STRONG);
    if (link && link->newer != link)
        return (struct live_function){0};
    link = link ? link : linkage_named(linkage, symbol, ROLE_WEAK);
    return link ? past_aliases(link->function) : (struct live_function){0};
}

struct live_function linkage_callee(const struct linkage *linkage,
                                    const struct recording *recording, struct live_function named) {
    uint32_t flags = named.tracked->unit->functions.items[named.row].flags;
    bool is_defined = flags & FUNCTION_DEFINED;
    if (is_defined && !(flags & FUNCTION_WEAK))
        return past_aliases(named);
    bool is_known = false;
    struct live_function found =
        linkage_target(linkage, recording, linkage_address_of(named), &is_known);
    if (is_known)
        return found;
    // The linker did not say, or gave an address that is not known, such as a stub of the host's.
    found = linkage_definition(linkage, live_symbol(named));
    return found.tracked || !is_defined ? found : past_aliases(named);
}

bool linkage_offers(const struct linkage *linkage, const struct name_link *link) {
    enum name_role role = link->key % (1U << ROLE_BITS);
    return role == ROLE_STRONG ||
           (role == ROLE_WEAK && map_get(&linkage->by_name, link->key) == KEY(link));
}
