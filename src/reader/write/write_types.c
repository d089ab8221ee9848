// Types, their fields, and what the sites are charged to.
#include "reader/write/writer.h"

// Returns the type's id over that of its first field.
static uint64_t write_type(struct writer *writer, const struct unit *unit, uint32_t first_field) {
    uint32_t row = unit->fields.items[first_field].type;
    const struct unit_type *type = &unit->types.items[row];
    uint64_t ids = map_get(&writer->types, type->identity | 1);
    if (ids)
        return ids;
    ids = PAIR_KEY(writer->types.count + 1, writer->field_count + 1);
    db_fail(writer->db, map_put(&writer->types, type->identity | 1, ids));
    DB_RUN(writer->db,
           "INSERT INTO types (id, name, bytes, file, line, standard, identity)"
           " VALUES (?, ?, ?, ?, ?, ?, ?)",
           INT(ids >> 32), TEXT(unit_name(unit, type->name)), INT(type->bytes),
           TEXT_OR_NULL(writer_file(writer, unit, type->file)), INT_OR_NULL(type->line),
           INT(type->is_standard), INT(type->identity));
    for (const struct unit_field *field = &unit->fields.items[first_field];
         field <= &LAST(unit->fields) && field->type == row; field++)
        DB_RUN(writer->db,
               "INSERT INTO fields (id, type, name, declared, offset, bytes, bit_offset, bits)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               INT(++writer->field_count), INT(ids >> 32), TEXT(unit_name(unit, field->name)),
               TEXT_OR_NULL(unit_name(unit, field->declared)), INT(field->first_bit / 8),
               INT((field->first_bit % 8 + field->bits + 7) / 8),
               INT_IF(field->is_bit_field, field->first_bit % 8),
               INT_IF(field->is_bit_field, field->bits));
    return ids;
}

static uint32_t type_of(const struct unit *unit, const struct unit_charge *charge) {
    return unit->fields.items[charge->field].type;
}

// For charges of one site to one type.
static void write_shares(struct writer *writer, const struct unit *unit,
                         const struct unit_charge *first, const struct unit_charge *end) {
    static const char *const roles[] = {
        [CHARGE_OWN] = "own", [CHARGE_AS_ELEMENT] = "element", [CHARGE_AS_MEMBER] = "member"};
    uint32_t first_field = first->field;
    while (first_field > 1 && unit->fields.items[first_field - 1].type == type_of(unit, first))
        first_field--;
    uint64_t ids = write_type(writer, unit, first_field);
    uint64_t total = 0, before = 0;
    for (const struct unit_charge *charge = first; charge < end; charge++)
        total += charge->bytes;
    for (const struct unit_charge *charge = first; charge < end; before += charge++->bytes)
        DB_RUN(writer->db,
               "INSERT INTO charges (site, field, type, role, uses, per_bytes, share_start,"
               " share_end, share_total) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
               INT(unit->header.site_base + charge->site),
               INT((uint32_t)ids + charge->field - first_field), INT(ids >> 32),
               TEXT(charge->role < LENGTH(roles) ? roles[charge->role] : NULL), INT(charge->uses),
               INT_OR_NULL(charge->per_bytes), INT(before), INT(before + charge->bytes),
               INT(total));
}

void write_charges(struct writer *writer, const struct unit *unit, uint32_t site) {
    uint32_t low = 1;
    for (uint32_t high = unit->charges.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (unit->charges.items[middle].site < site)
            low = middle + 1;
        else
            high = middle;
    }
    const struct unit_charge *end = unit->charges.items + unit->charges.count;
    for (const struct unit_charge *first = unit->charges.items + low, *next = first;
         first < end && first->site == site; first = next) {
        while (next < end && next->site == site && type_of(unit, next) == type_of(unit, first))
            next++;
        write_shares(writer, unit, first, next);
    }
}

void write_charges_of_code(struct writer *writer) {
    FOR_UNITS (unit, &writer->program)
        for (uint32_t row = 1; unit->charges.count > 1 && row < unit->sites.count; row++)
            if (writer->sites_written.items[unit->header.site_base + row])
                write_charges(writer, unit, row);
}

void write_type_facts(struct writer *writer) {
    uint64_t lacking = 0;
    FOR_UNITS (unit, &writer->program)
        lacking += unit->segments.count > 1 && !(unit->header.flags & UNIT_HAS_TYPES);
    writer_fact(writer, "modules_without_types", INT(lacking));
}
