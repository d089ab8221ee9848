// The possible targets of indirect calls.
#include "reader/write/writer.h"

#include "reader/targets/targets.h"

static llscope_error *find_entries(struct writer *writer, index_array *entries) {
    FOR_EACH (name, writer->recording->entries) {
        uint32_t before = entries->count;
        DB_FOR (row, writer->db,
                "SELECT id FROM functions WHERE module AND ?1 IN (key, symbol, name)"
                " UNION SELECT function FROM aliases WHERE symbol = ?1",
                TEXT(*name))
            TRY(PUSH(*entries, (uint32_t)db_column(row, 0)));
        if (entries->count == before)
            return error_new(LLSCOPE_ERROR_NOT_FOUND,
                             "the entry '%s' is not a function of the program", *name);
    }
    return NULL;
}

static llscope_error *write_sets(struct writer *writer) {
    SCOPED_ARRAY index_array entries = {0};
    SCOPED(target_sets_free) target_sets sets = {0};
    TRY(find_entries(writer, &entries));
    TRY(targets_find(&writer->program, &entries, &sets));
    FOR_EACH (set, sets) {
        uint32_t site = writer_site(writer, set->unit, set->site);
        DB_RUN(writer->db,
               "INSERT OR IGNORE INTO target_sets (site, open, signature_matches)"
               " VALUES (?, ?, ?)",
               INT(site), INT(set->open), INT(set->signature_matches));
        FOR_EACH (function, set->functions)
            DB_RUN(writer->db,
                   "INSERT OR IGNORE INTO possible_targets (site, function) VALUES (?, ?)",
                   INT(site), INT(*function));
    }
    return NULL;
}

void write_targets(struct writer *writer) {
    db_fail(writer->db, write_sets(writer));
}
