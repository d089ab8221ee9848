// The possible targets of indirect calls, and the functions that unseen callees may call back.
#include "reader/write/writer.h"

#include "reader/targets/targets.h"

static const char type_safety[] = "type safety: a function pointer is read as the struct field or "
                                  "vtable slot that it was written as";

static llscope_error *find_entries(struct writer *writer, index_array *entries) {
    FOR_EACH (name, writer->recording->entries) {
        bool found = false;
        DB_FOR (row, writer->db,
                "SELECT id FROM functions WHERE (module OR prebuilt_in NOTNULL) AND ?1 IN (key, "
                "symbol, name)"
                " UNION SELECT function FROM aliases WHERE symbol = ?1",
                TEXT(*name)) {
            found = true;
            if (db_column(row, 0) < writer->program.functions.count)
                TRY(PUSH(*entries, (uint32_t)db_column(row, 0)));
        }
        if (!found)
            return error_new(LLSCOPE_ERROR_NOT_FOUND,
                             "the entry '%s' is not a function of the program", *name);
    }
    return NULL;
}

static llscope_error *add_mentions(struct writer *writer) {
    FOR_UNITS (unit, &writer->program)
        FOR_ROWS (mention, unit->mentions)
            names_intern(&writer->outside_references.names, unit_name(unit, mention->symbol));
    return text_check(&writer->outside_references.names.text);
}

static void write_set(struct writer *writer, const struct target_set *set) {
    uint32_t site = writer_site(writer, set->unit, set->site);
    DB_RUN(writer->db,
           "INSERT OR IGNORE INTO target_sets (site, open, signature_matches, contradicted)"
           " VALUES (?, ?, ?, 0)",
           INT(site), INT(set->open), INT(set->signature_matches));
    FOR_EACH (function, set->functions)
        DB_RUN(writer->db, "INSERT OR IGNORE INTO possible_targets (site, function) VALUES (?, ?)",
               INT(site), INT(*function));
    if (set->needs_type_safety)
        DB_RUN(writer->db,
               "INSERT INTO premises (function, site, text) SELECT function, id, ? FROM sites"
               " WHERE id = ?",
               TEXT(type_safety), INT(site));
}

static llscope_error *find_and_write(struct writer *writer) {
    SCOPED_ARRAY index_array entries = {0};
    SCOPED(targets_free) struct targets targets = {0};
    TRY(find_entries(writer, &entries));
    TRY(add_mentions(writer));
    TRY(targets_find(&writer->program, (struct outside){&entries, &writer->outside_references},
                     &targets));
    FOR_EACH (set, targets.sets)
        write_set(writer, set);
    FOR_EACH (callback, targets.callbacks)
        DB_RUN(writer->db, "INSERT INTO callbacks (caller, callee, function) VALUES (?, ?, ?)",
               INT(callback->caller), INT(callback->callee), INT(callback->function));
    return NULL;
}

void write_targets(struct writer *writer) {
    db_fail(writer->db, find_and_write(writer));
}
