// In two programs of a build, one site may have different targets. In the sum it has all of them.
#include "profile/merge/merge.h"

static const char differing_sets[] =
    "CREATE TEMP TABLE differing AS SELECT kept.site, kept.target_list AS kept,"
    " nullif(target_list_id(given.target_list), 0) AS given"
    " FROM in_target_sets given JOIN main.target_sets kept ON kept.site = site_id(given.site)"
    " WHERE kept IS NOT given AND given NOTNULL;"
    "CREATE TEMP TABLE unions (id INTEGER PRIMARY KEY, kept, given, UNIQUE (kept, given));"
    "INSERT INTO unions (kept, given) SELECT DISTINCT kept, given FROM differing";

void targets_unite(struct merger *merger) {
    struct db *db = merger->db;
    struct id_space *lists = &merger->spaces[ID_TARGET_LIST];
    db_script(db, differing_sets);
    DB_RUN(db,
           "INSERT INTO main.target_lists (target_list, function) SELECT DISTINCT ? + id, function"
           " FROM unions CROSS JOIN main.target_lists ON target_list IN (kept, given)",
           INT(lists->count));
    DB_RUN(
        db,
        "UPDATE main.target_sets SET target_list = ? + u.id FROM differing d"
        " JOIN unions u ON u.kept IS d.kept AND u.given = d.given WHERE d.site = target_sets.site",
        INT(lists->count));
    lists->count += (uint64_t)DB_NUMBER(db, "SELECT count(*) FROM unions");
    db_script(db, "DROP TABLE differing; DROP TABLE unions");
}

void targets_finish(struct merger *merger) {
    db_script(merger->db, "DELETE FROM target_lists WHERE target_list NOT IN"
                          " (SELECT target_list FROM target_sets WHERE target_list NOTNULL)");
}
