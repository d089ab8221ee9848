#include "binary/embedded/linked.h"

#include "binary/symbolize/sections.h"

#include <elf.h>

// What the C library and the compiler link into every program. None of it calls by name but main.
#define START_UP_CODE                                                                              \
    "_start _init _fini _dl_relocate_static_pie register_tm_clones deregister_tm_clones "          \
    "__do_global_dtors_aux frame_dummy atexit at_quick_exit __pthread_atfork pthread_atfork "      \
    "etext _etext __etext"

bool is_start_up_code(const char *symbol) {
    return is_one_of(symbol, START_UP_CODE);
}

struct reading {
    struct image *image;
    ARRAY(struct unit *) units;
    struct map by_identity; // to 1 + an index in `units`
    struct map kept_groups; // by that and a function's row
    struct map by_source;   // from 1 + a number of the symbol table's sources, to the same
    struct map marked;      // the units that are there
    struct map symbols;     // by that (0 for a global) and a name of the image's, to 1 + an index
    llscope_error *error;
    llscope_error *refusal; // of the first unit that was left out
};

static void reading_free(struct reading *reading) {
    array_free(&reading->units);
    map_free(&reading->by_identity);
    map_free(&reading->kept_groups);
    map_free(&reading->by_source);
    map_free(&reading->marked);
    map_free(&reading->symbols);
    llscope_error_destroy(reading->refusal);
}

void unit_discard_all(struct unit *unit) {
    unit->header.flags |= UNIT_FROM_FILE;
    FOR_ROWS (function, unit->functions)
        if (function->flags & FUNCTION_DEFINED)
            function->flags ^= FUNCTION_DEFINED | FUNCTION_DISCARDED;
}

static llscope_error *read_parcels(struct reading *reading, struct slice all, unit_source *source,
                                   void *user) {
    struct parcel parcel;
    for (struct slice rest = all; rest.length;) {
        TRY(parcel_take(&rest, &parcel));
        if (parcel.kept_function || map_get(&reading->by_identity, parcel.identity))
            continue;
        struct unit *unit = NULL;
        // The others record all the same, and to them this one is like a library.
        error_keep_first(&reading->refusal, source(user, parcel, &unit));
        if (!unit)
            continue;
        TRY(PUSH(reading->units, unit));
        TRY(map_put(&reading->by_identity, parcel.identity, reading->units.count));
    }
    for (struct slice rest = all; rest.length;) {
        TRY(parcel_take(&rest, &parcel));
        uint64_t ordinal = map_get(&reading->by_identity, parcel.identity);
        if (ordinal && parcel.kept_function)
            TRY(map_put(&reading->kept_groups, PAIR_KEY(ordinal, parcel.kept_function), true));
    }
    return NULL;
}

static void take_mark(void *user, const struct bridge_symbol *symbol) {
    struct reading *reading = user;
    if (!starts_with(symbol->name.bytes, UNIT_SYMBOL_PREFIX))
        return;
    uint64_t identity = strtoull(symbol->name.bytes + strlen(UNIT_SYMBOL_PREFIX), NULL, 16);
    uint64_t ordinal = map_get(&reading->by_identity, identity | 1);
    if (ordinal) {
        error_keep_first(&reading->error,
                         map_put(&reading->by_source, symbol->source_number + 1UL, ordinal));
        error_keep_first(&reading->error, map_put(&reading->marked, ordinal, true));
    }
}

// GNU ld lists the symbols that it has hidden under a source without a name, and lld under their
// own.
static llscope_error *index_symbols(struct reading *reading) {
    struct image *image = reading->image;
    bridge_object_absolute_symbols(image->object, take_mark, reading);
    TRY(reading->error);
    FOR_EACH (symbol, image->symbols) {
        uint64_t ordinal = symbol->source ? map_get(&reading->by_source, symbol->source + 1UL) : 0;
        uint64_t key = PAIR_KEY(ordinal, symbol->name);
        image->has_symbol_table |= !symbol->exported;
        symbol->unit = ordinal ? reading->units.items[ordinal - 1]->header.number : 0;
        if ((ordinal || !symbol->source) && symbol->name && !map_get(&reading->symbols, key))
            TRY(map_put(&reading->symbols, key, (uint64_t)(symbol - image->symbols.items) + 1));
    }
    return NULL;
}

static const struct image_symbol *find_symbol(const struct reading *reading, uint32_t ordinal,
                                              const char *name) {
    name_id id = names_find(&reading->image->names, name);
    uint64_t index = id ? map_get(&reading->symbols, PAIR_KEY(ordinal, id)) : 0;
    return index ? &reading->image->symbols.items[index - 1] : NULL;
}

static bool was_kept(const struct reading *reading, uint32_t ordinal, uint32_t row) {
    const struct unit *unit = reading->units.items[ordinal - 1];
    const struct unit_function *function = &unit->functions.items[row];
    const char *name = unit_name(unit, function->symbol);
    if (!(function->flags & (FUNCTION_DEFINED | FUNCTION_DISCARDED)))
        return false;
    const struct unit_function *body = &unit->functions.items[function->alias_of];
    if ((function->flags | body->flags) & FUNCTION_IN_GROUP &&
        !map_get(&reading->kept_groups,
                 PAIR_KEY(ordinal, function->alias_of ? function->alias_of : row)))
        return false;
    if (!map_get(&reading->marked, ordinal) || find_symbol(reading, ordinal, name))
        return true;
    const struct image_symbol *symbol = find_symbol(reading, 0, name);
    // The linker takes what follows an '@' for a version, and lists the symbol without it.
    if (!symbol && strchr(name, '@'))
        return !(function->flags & FUNCTION_LOCAL);
    // A weak definition has given way where the symbol is not weak.
    return symbol && !(function->flags & FUNCTION_LOCAL) &&
           (!(function->flags & FUNCTION_WEAK) || symbol->weak || symbol->local ||
            ((function->flags | body->flags) & FUNCTION_IN_GROUP));
}

static llscope_error *define(struct image *image, const struct unit *unit, name_id symbol,
                             uint32_t row, bool weak) {
    name_id name = names_intern(&image->names, unit_name(unit, symbol));
    TRY(text_check(&image->names.text));
    if (weak && map_get(&image->definitions, name + 1UL))
        return NULL;
    return map_put(&image->definitions, name + 1UL, PAIR_KEY(unit->header.number, row));
}

static llscope_error *keep_definitions(struct reading *reading, uint32_t ordinal) {
    struct unit *unit = reading->units.items[ordinal - 1];
    FOR_ROWS (function, unit->functions) {
        uint32_t row = ROW_OF(function, unit->functions);
        if (!was_kept(reading, ordinal, row))
            continue;
        function->flags = (function->flags & ~(uint32_t)FUNCTION_DISCARDED) | FUNCTION_DEFINED;
        if (!(function->flags & FUNCTION_LOCAL))
            TRY(define(reading->image, unit, function->symbol, row,
                       function->flags & FUNCTION_WEAK));
    }
    FOR_ROWS (variable, unit->variables)
        if (variable->defined && !variable->local)
            TRY(define(reading->image, unit, variable->symbol, 0, true));
    return PUSH(reading->image->units, unit->header.number);
}

// Assembly often gives its functions no type or size, and then the image does not list them.
static void note_bare_code(void *is_whole, const struct bridge_symbol *symbol) {
    if ((symbol->section_flags & SHF_EXECINSTR) && !symbol->local &&
        !(symbol->code && symbol->size))
        *(bool *)is_whole &= is_start_up_code(symbol->name.bytes);
}

// A program exports a template's instance when libstdc++ has the same one. That makes the function
// an entry, and opens nothing else.
static bool share_copy(const struct reading *reading, uint64_t definition) {
    uint32_t number = (uint32_t)((definition & ~DEFINITION_EXPORTED) >> 32);
    FOR_EACH (unit, reading->units) {
        if ((*unit)->header.number != number || !reading->image->executable)
            continue;
        struct unit_function *function = &(*unit)->functions.items[(uint32_t)definition];
        if (function->flags & FUNCTION_IN_GROUP)
            function->flags |= FUNCTION_SHARED_COPY;
        return function->flags & FUNCTION_SHARED_COPY;
    }
    return false;
}

// Code that llscope has not seen may call anything that it can name.
static llscope_error *claim_symbols(const struct reading *reading) {
    struct image *image = reading->image;
    bool is_whole = image->has_symbol_table;
    bridge_object_symbols(image->object, note_bare_code, &is_whole);
    FOR_EACH (symbol, image->symbols) {
        uint64_t *definition = map_get(&image->definitions, symbol->name + 1UL) && !symbol->source
                                   ? map_slot(&image->definitions, symbol->name + 1UL)
                                   : NULL;
        if (definition) {
            symbol->unit = (uint32_t)((*definition & ~DEFINITION_EXPORTED) >> 32);
            *definition |= symbol->exported ? DEFINITION_EXPORTED : 0;
        }
        if (symbol->code && symbol->exported && is_whole && definition &&
            share_copy(reading, *definition))
            continue;
        if (symbol->code && (symbol->exported || !symbol->unit))
            is_whole &= is_start_up_code(names_get(&image->names, symbol->name));
    }
    image->exact_frames = is_whole;
    FOR_EACH (unit, reading->units) {
        (*unit)->header.flags &= is_whole ? ~0U : ~(uint32_t)UNIT_FROM_FILE;
        image->exact_frames &= !!((*unit)->header.flags & UNIT_EXACT_FRAMES);
    }
    return NULL;
}

llscope_error *linked_read(struct image *image, parcel_preview *preview, unit_source *source,
                           void *user) {
    SCOPED_ARRAY section_list sections = {0};
    TRY(image_keep_if(image, PARCEL_SECTION));
    if (!image->bytes.length)
        return NULL;
    image_open(image);
    if (!image->object)
        return NULL;
    TRY(sections_read(image->object, &sections));
    const struct bridge_section_header *section = sections_named(&sections, PARCEL_SECTION);
    SCOPED(reading_free) struct reading reading = {image};
    if (section) {
        preview(user, section->bytes);
        TRY(read_parcels(&reading, section->bytes, source, user));
    }
    TRY(index_symbols(&reading));
    for (uint32_t ordinal = 1; ordinal <= reading.units.count; ordinal++)
        TRY(keep_definitions(&reading, ordinal));
    TRY(claim_symbols(&reading));
    return error_copy(reading.refusal);
}
