#include "runtime/library_rules.h"

#include "runtime/rule_cache.h"

#include <dlfcn.h>
#include <link.h>

// The libraries that came with the program. Others can be unloaded, so their rules are not cached.
enum { MOST_PERMANENT = 512 };
static const struct link_map *permanent[MOST_PERMANENT];

// The loader lists those first, itself among them. If it lists llscope before itself, llscope came
// with the program, and nothing has been loaded since.
__attribute__((constructor)) static void find_permanent_libraries(void) {
    struct dl_find_object own;
    bool came_along = false;
    if (_dl_find_object((void *)find_permanent_libraries, &own) != 0)
        return;
    size_t count = 0;
    for (const struct link_map *map = _r_debug.r_map; map && count + 1 < MOST_PERMANENT;
         map = map->l_next) {
        permanent[count++] = map;
        came_along |= map == own.dlfo_link_map;
        if (map->l_addr == _r_debug.r_ldbase && !came_along)
            break;
    }
}

static bool search_table(void *header, uintptr_t address, struct frame_rule *rule) {
    // Where a program has gaps between its segments, the loader knows each by itself.
    struct dl_find_object around;
    if (!header || _dl_find_object(header, &around) != 0)
        return false;
    struct cfi_span table = {around.dlfo_map_start,
                             (uintptr_t)around.dlfo_map_end - (uintptr_t)around.dlfo_map_start};
    return cfi_rule_at(table, cfi_search_header(table, header, address), address, rule);
}

bool library_rule_at(uintptr_t address, struct frame_rule *rule) {
    struct dl_find_object library;
    if (_dl_find_object((void *)address, &library) != 0 ||
        !search_table(library.dlfo_eh_frame, address, rule))
        return false;
    for (const struct link_map **map = permanent; *map; map++)
        if (*map == library.dlfo_link_map)
            rule_cache_add(address, rule);
    return true;
}
