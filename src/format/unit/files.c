// The files that a unit names.
#include "format/unit/unit.h"

#include "base/file.h"

#include <stddef.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t unit_add_file(struct unit *unit, struct unit_file file) {
    FOR_ROWS (known, unit->files)
        if (memcmp(known, &file, sizeof file) == 0)
            return ROW_OF(known, unit->files);
    return UNIT_ADD(unit, files, file);
}

const struct unit_file *unit_own_file(const struct unit *unit) {
    return unit->files.count > 1 && unit->files.items[1].is_own ? &unit->files.items[1] : NULL;
}

name_id unit_file_spelling(const struct unit *unit, name_id path) {
    FOR_ROWS (file, unit->files)
        if (file->path == path)
            return file->spelling;
    return path;
}

// A name that is a path counts by its last part.
static uint64_t add_name(uint64_t digest, const struct unit *unit, const struct map *paths,
                         name_id id) {
    const char *name = unit_name(unit, id);
    name = id && map_get(paths, id) ? path_last_part(name) : name;
    return XXH3_64bits_withSeed(name, strlen(name), digest);
}

static uint64_t add_table(uint64_t digest, const struct unit *unit, const struct map *paths,
                          char letter, const char *columns, const void *rows, uint32_t count) {
    // These say where, when and how it was compiled.
    if (strchr("EDAKXrbcp", letter))
        return digest;
    size_t width = strlen(columns);
    for (size_t row = 1; row < count; row++) {
        uint32_t values[32];
        memcpy(values, (const char *)rows + row * width * sizeof *values, width * sizeof *values);
        for (size_t i = 0; i < width; i++) {
            digest = columns[i] == 'n' ? add_name(digest, unit, paths, values[i]) : digest;
            values[i] = columns[i] == 'n' ? 0 : values[i];
        }
        // Which definitions were kept is the linker's doing.
        uint32_t *flags = &values[offsetof(struct unit_function, flags) / sizeof *values];
        if (letter == 'F' && (*flags & FUNCTION_DISCARDED))
            *flags ^= FUNCTION_DEFINED | FUNCTION_DISCARDED;
        digest = XXH3_64bits_withSeed(values, width * sizeof *values, digest);
    }
    return digest;
}

llscope_error *unit_portable_identity(const struct unit *unit, uint64_t *identity) {
    SCOPED_MAP struct map paths = {0};
    FOR_ROWS (file, unit->files) {
        TRY(file->path ? map_put(&paths, file->path, true) : NULL);
        TRY(file->spelling ? map_put(&paths, file->spelling, true) : NULL);
    }
    const char *name = path_last_part(unit_name(unit, unit->header.name));
    // A trace changes no count, so runs with and without one can be summed.
    uint32_t counted = collectors_as_unit_bits(unit_probes(unit) & COLLECT_COUNTED);
    uint64_t digest = XXH3_64bits_withSeed(name, strlen(name), counted);
    digest = add_name(digest, unit, &paths, unit->header.triple);
    digest = add_name(digest, unit, &paths, unit->header.allocators);
#define X(letter, type, member, columns)                                                           \
    _Static_assert(sizeof(struct type) <= 32 * sizeof(uint32_t), "width of " #type);               \
    digest =                                                                                       \
        add_table(digest, unit, &paths, letter, columns, unit->member.items, unit->member.count);
    UNIT_PLAIN_TABLES(X)
#undef X
    *identity = digest >> 1 | 1;
    return NULL;
}
