// Binds the names in a build's units as the linker and the loader did, since several programs and
// libraries may each define one.
#include "reader/write/writer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef ARRAY(const struct image *) scope;

struct binder {
    const struct recording *recording;
    struct map *bindings;
    struct map conflicts;
    struct names outside_names;
    struct map outside; // for each name that nothing defines, the first reference to it
    struct map scopes;  // those that are done
};

static void binder_free(struct binder *binder) {
    map_free(&binder->conflicts);
    names_free(&binder->outside_names);
    map_free(&binder->outside);
    map_free(&binder->scopes);
}

static uint64_t definition_in(const struct image *image, const char *symbol) {
    name_id name = names_find(&image->names, symbol);
    uint64_t definition = name ? map_get(&image->definitions, name + 1UL) : 0;
    return (uint32_t)definition ? definition : 0;
}

static uint64_t look_up(const scope *files, const struct image *from, const char *symbol) {
    uint64_t own = definition_in(from, symbol);
    if (own && (from->executable || !(own & DEFINITION_EXPORTED)))
        return own;
    FOR_EACH (image, *files)
        if (definition_in(*image, symbol) & DEFINITION_EXPORTED)
            return definition_in(*image, symbol);
    return own;
}

static llscope_error *find_outside(struct binder *binder, const char *symbol, uint64_t reference,
                                   uint64_t *first) {
    uint64_t *slot = map_slot(&binder->outside, names_intern(&binder->outside_names, symbol) + 1UL);
    if (!slot)
        return error_no_memory();
    *first = *slot = *slot ? *slot : reference;
    return text_check(&binder->outside_names.text);
}

// An object may be in several programs. Where they bind a name differently, it is left as it is.
static llscope_error *bind_unit(struct binder *binder, const scope *files,
                                const struct image *image, const struct unit *unit) {
    FOR_ROWS (function, unit->functions) {
        bool defined = function->flags & FUNCTION_DEFINED;
        uint64_t reference = PAIR_KEY(unit->header.number, ROW_OF(function, unit->functions));
        if ((function->flags & FUNCTION_LOCAL) || (defined && !(function->flags & FUNCTION_WEAK)) ||
            map_get(&binder->conflicts, reference))
            continue;
        const char *symbol = unit_name(unit, function->symbol);
        uint64_t target = look_up(files, image, symbol) & ~DEFINITION_EXPORTED;
        if (!target && !defined && !function->alias_of)
            TRY(find_outside(binder, symbol, reference, &target));
        uint64_t before = map_get(binder->bindings, reference);
        if (before && before != target)
            TRY(map_put(&binder->conflicts, reference, true));
        TRY(map_put(binder->bindings, reference,
                    target && (!before || before == target) ? target : reference));
    }
    return NULL;
}

static llscope_error *list_files(const struct processes *processes, const struct process *process,
                                 scope *files) {
    if (process->parent)
        TRY(list_files(processes, process_parent(processes, process), files));
    FOR_EACH (mapping, process->mappings)
        if (mapping->image->units.count)
            TRY(PUSH(*files, mapping->image));
    return NULL;
}

llscope_error *find_build_bindings(const struct recording *recording, struct map *bindings,
                                   uint64_t *unresolved) {
    SCOPED(binder_free) struct binder binder = {recording, bindings};
    FOR_EACH (process, recording->processes.list) {
        SCOPED_ARRAY scope files = {0};
        if (process->mappings.count)
            TRY(list_files(&recording->processes, process, &files));
        uint64_t key = XXH3_64bits((const void *)files.items, files.count * sizeof(void *)) | 1;
        if (map_get(&binder.scopes, key))
            continue;
        TRY(map_put(&binder.scopes, key, true));
        FOR_EACH (image, files)
            FOR_EACH (number, (*image)->units)
                TRY(bind_unit(&binder, &files, *image, recording->units.items[*number]));
    }
    *unresolved += binder.conflicts.count;
    return NULL;
}
