#include "machine/unwind_formats.h"

#include <elf.h>

// In the order in which they are trusted for a frame.
enum format { EH_FRAME, DEBUG_FRAME, ARM_INDEX, FORMAT_COUNT };

struct unwind_tables {
    struct unwind_index indexes[FORMAT_COUNT];
};

static bool uses_arm_index(const struct code_file *file) {
    return file->set && file->set->machine == EM_ARM;
}

static int compare_places(const void *left, const void *right) {
    const struct unwind_place *a = left;
    const struct unwind_place *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->offset, b->offset);
}

static llscope_error *list_places(const struct code_file *file, struct unwind_index *indexes) {
    for (uint32_t i = 0; i < file->sections.count; i++) {
        const struct code_section *section = &file->sections.items[i];
        if (!section->name || section->flags & SHF_COMPRESSED)
            continue;
        if (equal(section->name, ".eh_frame"))
            TRY(call_frames_list(file, i, &indexes[EH_FRAME]));
        else if (equal(section->name, ".debug_frame"))
            TRY(call_frames_list(file, i, &indexes[DEBUG_FRAME]));
        else if (section->type == SHT_ARM_EXIDX && uses_arm_index(file))
            TRY(arm_index_list(file, i, &indexes[ARM_INDEX]));
    }
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        SORT(indexes[format].places, compare_places);
    struct unwind_place *places = indexes[ARM_INDEX].places.items;
    for (uint32_t i = 1; i < indexes[ARM_INDEX].places.count; i++)
        places[i - 1].end = MIN_OF(places[i - 1].end, places[i].start);
    // A linker script may have put the tables in a section of another name.
    if (!file->relocatable && !uses_arm_index(file) && !indexes[EH_FRAME].places.count &&
        code_next_named(file, "__gxx_personality_v0", NULL))
        indexes[EH_FRAME].incomplete = true;
    return NULL;
}

llscope_error *unwind_tables_read(struct code_file *file) {
    if (file->unwind_tables)
        return NULL;
    struct unwind_tables *tables = calloc(1, sizeof *tables);
    if (!tables)
        return error_no_memory();
    llscope_error *error = list_places(file, tables->indexes);
    if (error)
        unwind_tables_destroy(tables);
    else
        file->unwind_tables = tables;
    return error;
}

void unwind_tables_destroy(struct unwind_tables *tables) {
    if (!tables)
        return;
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        array_free(&tables->indexes[format].places);
    free(tables);
}

static uint32_t count_up_to(const struct unwind_index *index, uint64_t address) {
    uint32_t low = 0;
    for (uint32_t high = index->places.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (index->places.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct unwind_place *place_at(const struct code_file *file, enum format format,
                                           uint64_t address) {
    const struct unwind_index *index = &file->unwind_tables->indexes[format];
    uint32_t count = count_up_to(index, address);
    return count && address < index->places.items[count - 1].end ? &index->places.items[count - 1]
                                                                 : NULL;
}

// An entry of Arm's index runs on to the next, over any function that has none. A linker also
// merges equal neighbours, so only in an object is a later function known to have none.
static bool fit_to_symbol(const struct code_file *file, uint64_t address,
                          struct unwind_entry *entry) {
    const struct code_symbol *symbol = code_symbol_around(file, address);
    if (!symbol || symbol->kind == SYMBOL_VARIABLE)
        return true;
    uint64_t start = without_mode(file, symbol->address);
    if (start > entry->start && file->relocatable && code_symbol_around(file, entry->start))
        return false;
    entry->start = MAX_OF(entry->start, start);
    entry->end = MIN_OF(entry->end, start + symbol->size);
    return true;
}

bool unwind_entry_at(const struct code_file *file, uint64_t address, struct unwind_entry *entry) {
    bool found = false;
    bool has_landing_pads = false;
    for (enum format format = 0; format < FORMAT_COUNT; format++) {
        const struct unwind_place *place = place_at(file, format, address);
        if (!place || (found && format == DEBUG_FRAME))
            continue;
        struct unwind_facts facts =
            format == ARM_INDEX ? arm_index_read(file, place) : call_frames_read(file, place, true);
        has_landing_pads |= format != DEBUG_FRAME && (facts.call_sites || facts.pads_unknown);
        if (found || facts.says_nothing)
            continue;
        *entry =
            (struct unwind_entry){place->start, place->end, facts.deepest, facts.starts_function};
        found = format != ARM_INDEX || fit_to_symbol(file, address, entry);
    }
    if (found)
        entry->has_landing_pads = has_landing_pads;
    return found;
}

bool unwind_next_start(const struct code_file *file, uint64_t address, uint64_t *start) {
    bool found = false;
    for (enum format format = 0; format < FORMAT_COUNT; format++) {
        const struct unwind_index *index = &file->unwind_tables->indexes[format];
        uint32_t next = address ? count_up_to(index, address - 1) : 0;
        if (next < index->places.count && (!found || index->places.items[next].start < *start)) {
            *start = index->places.items[next].start;
            found = true;
        }
    }
    return found;
}

// Searches a table in GCC's format, as the personality routines of C, C++, Rust and others do.
static bool search_call_sites(struct unwind_cursor cursor, uint64_t function, uint64_t call,
                              uint64_t *pad) {
    unsigned encoding = unwind_read_byte(&cursor);
    uint64_t pads_start =
        encoding == ENCODING_OMITTED ? function : unwind_read_pointer(&cursor, encoding);
    if (unwind_read_byte(&cursor) != ENCODING_OMITTED)
        unwind_read_unsigned(&cursor); // the distance to the table of types
    encoding = unwind_read_byte(&cursor);
    struct unwind_cursor sites = unwind_cursor_take(&cursor, unwind_read_unsigned(&cursor));
    while (unwind_cursor_has_more(&sites)) {
        uint64_t start = unwind_read_pointer(&sites, encoding);
        uint64_t length = unwind_read_pointer(&sites, encoding);
        uint64_t distance = unwind_read_pointer(&sites, encoding);
        unwind_read_unsigned(&sites); // the action
        if (call - function < start)
            break;
        if (call - function - start < length) {
            *pad = distance ? without_mode(cursor.file, pads_start + distance) : 0;
            break;
        }
    }
    return !sites.failed;
}

bool unwind_landing_pad(const struct code_file *file, uint64_t after, struct landing_pad *pad) {
    *pad = (struct landing_pad){.padless = pad->padless};
    uint64_t call = after - 1;
    const struct unwind_index *indexes = file->unwind_tables->indexes;
    // On Arm, exceptions use the index even where there are call frames too.
    enum format format = place_at(file, ARM_INDEX, call) ? ARM_INDEX : EH_FRAME;
    const struct unwind_place *place = place_at(file, format, call);
    if (indexes[ARM_INDEX].incomplete)
        return false;
    if (!place)
        return !indexes[EH_FRAME].incomplete;
    if (place == pad->padless)
        return true;
    struct unwind_facts facts =
        format == ARM_INDEX ? arm_index_read(file, place) : call_frames_read(file, place, false);
    if (!facts.call_sites) {
        pad->padless = facts.pads_unknown ? NULL : place;
        return !facts.pads_unknown;
    }
    if (!search_call_sites(unwind_cursor_at(file, facts.call_sites), place->start, call,
                           &pad->address))
        return false;
    return !pad->address || format == ARM_INDEX ||
           call_frames_argument_bytes(file, place, after, &pad->argument_bytes);
}
