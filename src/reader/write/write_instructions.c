// The functions' IR: its blocks, its sites and their locations.
#include "reader/write/writer.h"

struct db_value writer_text(struct writer *writer, const char *text) {
    return INT_OR_NULL(texts_add(&writer->texts, text));
}

struct db_value writer_name(struct writer *writer, const struct unit *unit, name_id name,
                            enum name_form form) {
    uint64_t *id = map_slot(&writer->texts_by_name,
                            PAIR_KEY(NAME_FORMS * unit->header.number + form + 1, name));
    if (!id) {
        db_fail(writer->db, error_no_memory());
        return INT_OR_NULL(0);
    }
    if (!*id) {
        const char *text = form == NAME_OF_FILE     ? writer_file(writer, unit, name)
                           : form == NAME_DEMANGLED ? writer_demangle(writer, unit_name(unit, name))
                                                    : unit_name(unit, name);
        *id = texts_add(&writer->texts, *text ? text : NULL);
    }
    return INT_OR_NULL(*id);
}

static void write_location(struct writer *writer, const struct unit *unit, uint32_t row) {
    uint32_t base = writer->location_bases.items[unit->header.number];
    const struct unit_location *location = &unit->locations.items[row];
    bool counts = writer->ran && (writer->recording->collect & LLSCOPE_COLLECT_BLOCKS);
    BULK_ADD(&writer->bulk, BULK_LOCATIONS, INT(base + row),
             writer_name(writer, unit, location->function, NAME_DEMANGLED),
             writer_name(writer, unit, location->file, NAME_OF_FILE), INT_OR_NULL(location->line),
             INT_OR_NULL(location->column),
             INT_IF(location->inlined_at, base + location->inlined_at), INT(location->system),
             counts ? writer_name(writer, unit, location->function, NAME_AS_IT_IS) : INT_OR_NULL(0),
             INT_IF(counts, (int64_t)location->line - location->function_line),
             INT_IF(counts, location->discriminator), INT_IF(counts, location->copies));
}

uint32_t writer_location(struct writer *writer, const struct unit *unit, uint32_t row) {
    uint32_t base = writer->location_bases.items[unit->header.number];
    for (uint32_t at = row; at && !writer->locations_written.items[base + at];
         at = unit->locations.items[at].inlined_at) {
        writer->locations_written.items[base + at] = true;
        if (!writer->defers_locations)
            write_location(writer, unit, at);
    }
    return row ? base + row : 0;
}

static void append_place(const struct writer *writer, struct text *place, const struct unit *unit,
                         const struct unit_instruction *instruction) {
    uint32_t row = unit_user_location(unit, instruction->location);
    const struct unit_location *location =
        &unit->locations.items[row ? row : instruction->location];
    if (location->line)
        text_printf(place, "%s:%u", writer_file(writer, unit, location->file), location->line);
    else
        text_printf(place, "%%%s:%u", unit_name(unit, unit->blocks.items[instruction->block].label),
                    instruction->index);
}

static struct db_value list_inlined(struct writer *writer, const struct unit *unit, uint32_t row,
                                    bool as_keys) {
    if (!unit->locations.items[row].inlined_at)
        return TEXT("[]");
    const struct unit_location *location = &unit->locations.items[row];
    SCOPED_TEXT struct text list = {0};
    for (; location->inlined_at; location = &unit->locations.items[location->inlined_at]) {
        const char *symbol = unit_name(unit, location->function);
        name_id key = as_keys ? writer_key(writer, unit, symbol) : 0;
        text_add(&list, list.length ? "," : "[");
        text_append_json(&list, as_keys ? names_get(&writer->names, key)
                                        : writer_demangle(writer, symbol));
    }
    text_add(&list, "]");
    db_fail(writer->db, text_check(&list));
    return writer_text(writer, text_string(&list));
}

static void write_site(struct writer *writer, const struct unit *unit, uint32_t row) {
    static const char *const kinds[] = {[SITE_CALL] = "call",     [SITE_INDIRECT_CALL] = "indirect",
                                        [SITE_GROWTH] = "alloca", [SITE_ASSEMBLY] = "asm",
                                        [SITE_READ] = "read",     [SITE_WRITE] = "write",
                                        [SITE_BIRTH] = "birth",   [SITE_DEATH] = "death"};
    uint32_t id = unit->header.site_base + row;
    writer->sites_written.items[id] = true;
    const struct unit_site *site = &unit->sites.items[row];
    const struct unit_instruction *instruction = &unit->instructions.items[site->instruction];
    const struct unit_block *block = &unit->blocks.items[instruction->block];
    const struct unit_location *location = &unit->locations.items[instruction->location];
    SCOPED_TEXT struct text place = {0};
    append_place(writer, &place, unit, instruction);
    db_fail(writer->db, text_check(&place));
    uint32_t location_id = writer_location(writer, unit, instruction->location);
    struct db_value ir =
        writer_text(writer, instruction->text ? unit_name(unit, instruction->text) : NULL);
    struct db_value file = writer_name(writer, unit, location->file, NAME_OF_FILE);
    struct db_value inlined = list_inlined(writer, unit, instruction->location, false);
    struct db_value inlined_keys = list_inlined(writer, unit, instruction->location, true);
    BULK_ADD(&writer->bulk, BULK_SITES, INT(id),
             INT(program_function_of(&writer->program, unit, block->function)), INT(block->index),
             TEXT(unit_name(unit, block->label)), INT(instruction->index), ir,
             TEXT(site->kind < LENGTH(kinds) ? kinds[site->kind] : NULL), INT_OR_NULL(location_id),
             file, INT_OR_NULL(location->line), INT_OR_NULL(location->column), inlined,
             inlined_keys, TEXT(text_string(&place)),
             INT_OR_NULL(program_callee_of(&writer->program, unit, site->callee)),
             INT(site->allocates), INT_IF(site->bytes && site->shape == SHAPE_FIXED, site->bytes));
}

uint32_t writer_site(struct writer *writer, const struct unit *unit, uint32_t row) {
    uint32_t id = unit->header.site_base + row;
    if (row && !writer->sites_written.items[id]) {
        write_site(writer, unit, row);
        write_charges(writer, unit, row);
    }
    return row ? id : 0;
}

static int by_site_base(const void *a, const void *b) {
    return COMPARE((*(const struct unit *const *)a)->header.site_base,
                   (*(const struct unit *const *)b)->header.site_base);
}

// A site of assembly would be a gap, and only the machine code knows whether there is one. After a
// run, only the accesses that happened are of interest.
static llscope_error *write_sites(struct writer *writer) {
    uint32_t last_kind = writer->ran ? SITE_ASSEMBLY : SITE_WRITE;
    SCOPED_ARRAY ARRAY(const struct unit *) units = { 0 };
    FOR_UNITS (unit, &writer->program)
        TRY(PUSH(units, unit));
    SORT(units, by_site_base);
    FOR_EACH (unit, units)
        FOR_ROWS (site, (*unit)->sites)
            if (site->kind <= last_kind && site->kind != SITE_ASSEMBLY &&
                program_keeps(&writer->program, *unit, unit_function_of(*unit, site->instruction)))
                write_site(writer, *unit, ROW_OF(site, (*unit)->sites));
    return NULL;
}

struct block_start {
    uint64_t key; // its function over its index
    uint32_t unit, instruction;
};

typedef ARRAY(struct block_start) block_starts;

static int by_key(const void *a, const void *b) {
    const struct block_start *x = a, *y = b;
    return x->key != y->key ? COMPARE(x->key, y->key) : COMPARE(x->instruction, y->instruction);
}

static llscope_error *list_blocks(const struct program *program, const struct unit *unit,
                                  block_starts *starts) {
    FOR_ROWS (instruction, unit->instructions) {
        const struct unit_block *block = &unit->blocks.items[instruction->block];
        if (instruction->block != instruction[-1].block &&
            program_keeps(program, unit, block->function))
            TRY(PUSH(*starts,
                     {PAIR_KEY(program_function_of(program, unit, block->function), block->index),
                      unit->header.number, ROW_OF(instruction, unit->instructions)}));
    }
    return NULL;
}

static void write_block(struct writer *writer, const struct block_start *start, struct text *texts,
                        struct text *locations) {
    const struct unit *unit = writer->program.units[start->unit];
    const struct unit_instruction *first = &unit->instructions.items[start->instruction];
    text_clear(texts);
    text_clear(locations);
    for (const struct unit_instruction *instruction = first;
         instruction <= &LAST(unit->instructions) && instruction->block == first->block;
         instruction++) {
        text_append(texts, instruction == first ? "[" : ",", 1);
        text_append_json(texts, unit_name(unit, instruction->text));
        uint32_t location = writer_location(writer, unit, instruction->location);
        text_append(locations, instruction == first ? "[" : ",", 1);
        if (location)
            text_append_number(locations, location);
        else
            text_add(locations, "null");
    }
    text_add(texts, "]");
    text_add(locations, "]");
    BULK_ADD(&writer->bulk, BULK_BLOCKS, INT(start->key >> 32), INT((uint32_t)start->key),
             TEXT(unit_name(unit, unit->blocks.items[first->block].label)),
             writer_text(writer, text_string(texts)), TEXT(text_string(locations)));
}

static llscope_error *write_blocks(struct writer *writer) {
    SCOPED_ARRAY block_starts starts = {0};
    FOR_UNITS (unit, &writer->program)
        TRY(unit->header.flags & UNIT_HAS_TEXT ? list_blocks(&writer->program, unit, &starts)
                                               : NULL);
    SORT(starts, by_key);
    SCOPED_TEXT struct text texts = {0};
    SCOPED_TEXT struct text locations = {0};
    FOR_EACH (start, starts)
        if (start == starts.items || start->key != start[-1].key)
            write_block(writer, start, &texts, &locations);
    return text_check(texts.failed ? &texts : &locations);
}

void write_instructions(struct writer *writer) {
    writer->defers_locations = true;
    db_fail(writer->db, write_sites(writer));
    db_fail(writer->db, write_blocks(writer));
    writer->defers_locations = false;
    FOR_UNITS (unit, &writer->program) {
        const bool *is_used =
            writer->locations_written.items + writer->location_bases.items[unit->header.number];
        for (uint32_t row = 1; row < unit->locations.count; row++)
            if (is_used[row])
                write_location(writer, unit, row);
    }
}
