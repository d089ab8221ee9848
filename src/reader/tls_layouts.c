// Finds where each of a file's thread-local variables lies in a thread's block of them.
#include "reader/reader.h"

#include <elf.h>

struct reading {
    struct reader *reader;
    const struct image *image;
    struct tls_layout *layout;
    struct map by_source; // from 1 + a number of the symbol table's sources, to its unit
    struct map offsets;   // 1 + each that has its variable; an exported one is listed twice
    llscope_error *error;
};

static void reading_free(struct reading *reading) {
    map_free(&reading->by_source);
    map_free(&reading->offsets);
}

static void take_mark(void *user, const struct bridge_symbol *symbol) {
    struct reading *reading = user;
    if (!starts_with(symbol->name.bytes, UNIT_SYMBOL_PREFIX))
        return;
    uint64_t identity = strtoull(symbol->name.bytes + strlen(UNIT_SYMBOL_PREFIX), NULL, 16);
    error_keep_first(&reading->error,
                     map_put(&reading->by_source, symbol->source_number + 1UL,
                             map_get(&reading->reader->built_units, identity | 1)));
}

static const struct unit *unit_of(const struct reading *reading,
                                  const struct bridge_symbol *symbol) {
    // GNU ld lists the symbols that it has hidden under a source without a name.
    if (symbol->local && symbol->source.length)
        return map_get_pointer(&reading->by_source, symbol->source_number + 1UL);
    name_id name = names_find(&reading->image->names, symbol->name.bytes);
    uint64_t definition = name ? map_get(&reading->image->definitions, name + 1UL) : 0;
    uint32_t number = (uint32_t)((definition & ~DEFINITION_EXPORTED) >> 32);
    return number ? reading->reader->recording.units.items[number] : NULL;
}

static llscope_error *add_variable(struct reading *reading, const struct bridge_symbol *symbol) {
    const struct unit *unit = unit_of(reading, symbol);
    name_id name =
        unit && unit->header.segment_base ? names_find(&unit->names, symbol->name.bytes) : 0;
    for (uint32_t row = 1; name && row < unit->variables.count; row++) {
        if (unit->variables.items[row].symbol != name)
            continue;
        struct live_block variable = {symbol->address.value, symbol->size};
        TRY(reader_find_global(reading->reader, unit, row, &variable.object));
        TRY(PUSH(reading->layout->variables, variable));
        reading->layout->size = MAX_OF(reading->layout->size, variable.start + variable.size);
        return map_put(&reading->offsets, variable.start + 1, true);
    }
    return NULL;
}

// Such a symbol's value is its offset in the block.
static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    enum { BLOCK_BITS = 40 };
    struct reading *reading = user;
    if (symbol->type == STT_TLS && symbol->size && !reading->error &&
        !((symbol->address.value | symbol->size) >> BLOCK_BITS) &&
        !map_get(&reading->offsets, symbol->address.value + 1))
        reading->error = add_variable(reading, symbol);
}

llscope_error *reader_find_tls_layout(void *user, uint32_t process, uint64_t address,
                                      const struct tls_layout **layout) {
    struct reader *reader = user;
    struct recording *recording = &reader->recording;
    struct image *image =
        images_find(&recording->images, process_to_image(&recording->processes, process, address));
    if (!image || !image->units.count || !image->object)
        return NULL;
    if ((*layout = map_get_pointer(&reader->tls_layouts, KEY(image))))
        return NULL;
    SCOPED(reading_free)
    struct reading reading = {reader, image, calloc(1, sizeof *reading.layout)};
    if (!reading.layout || map_put(&reader->tls_layouts, KEY(image), KEY(reading.layout))) {
        free(reading.layout);
        return error_no_memory();
    }
    bridge_object_absolute_symbols(image->object, take_mark, &reading);
    bridge_object_symbols(image->object, take_symbol, &reading);
    *layout = reading.layout;
    return reading.error;
}

void reader_free_tls_layouts(struct reader *reader) {
    FOR_MAP (entry, &reader->tls_layouts) {
        struct tls_layout *layout = (struct tls_layout *)(uintptr_t)entry->value;
        array_free(&layout->variables);
        free(layout);
    }
    map_free(&reader->tls_layouts);
}
