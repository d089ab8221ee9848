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

void writer_find_outside(struct writer *writer) {
    db_fail(writer->db, code_find_references(writer->code, &writer->outside_references));
    db_fail(writer->db, find_entries(writer, &writer->entries));
    db_fail(writer->db, add_mentions(writer));
}

llscope_error *writer_find_targets(struct writer *writer) {
    return targets_find(&writer->program,
                        (struct outside){&writer->entries, &writer->outside_references},
                        &writer->targets);
}

static void write_set(struct writer *writer, const struct target_set *set) {
    uint32_t site = writer_site(writer, set->unit, set->site);
    DB_RUN(writer->db,
           "INSERT OR IGNORE INTO target_sets (site, open, signature_matches, contradicted,"
           " target_list) VALUES (?, ?, ?, 0, ?)",
           INT(site), INT(set->open), INT(set->signature_matches), INT_OR_NULL(set->list));
    if (set->needs_type_safety)
        DB_RUN(writer->db,
               "INSERT INTO premises (function, site, text) SELECT function, id, ? FROM sites"
               " WHERE id = ?",
               TEXT(type_safety), INT(site));
}

static llscope_error *write_lists(struct writer *writer) {
    const struct targets *targets = &writer->targets;
    SCOPED_ARRAY ARRAY(bool) is_written = { 0 };
    TRY(EXTEND(is_written, targets->lists.all.count + 1UL));
    FOR_EACH (set, targets->sets) {
        index_array functions = function_list(&targets->lists, set->list);
        for (uint32_t i = 0; !is_written.items[set->list] && i < functions.count; i++)
            DB_RUN(writer->db, "INSERT INTO target_lists (target_list, function) VALUES (?, ?)",
                   INT(set->list), INT(functions.items[i]));
        is_written.items[set->list] = true;
    }
    return NULL;
}

void write_targets(struct writer *writer) {
    if (writer->db->error)
        return;
    FOR_EACH (set, writer->targets.sets)
        write_set(writer, set);
    db_fail(writer->db, write_lists(writer));
    FOR_EACH (callback, writer->targets.callbacks)
        DB_RUN(writer->db, "INSERT INTO callbacks (caller, callee, function) VALUES (?, ?, ?)",
               INT(callback->caller), INT(callback->callee), INT(callback->function));
    targets_free(&writer->targets);
}
