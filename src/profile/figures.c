#include "profile/figures.h"

#include "format/collectors.h"

// The text of the files in figures/.
extern const char profile_figures_sql[];

struct db *profile_figures(llscope_profile *profile) {
    if (!profile->has_figures)
        db_script(&profile->db, profile_figures_sql);
    profile->has_figures |= !profile->db.error;
    figures_choose_function(&profile->db, 0);
    figures_choose_nested(&profile->db, false);
    return &profile->db;
}

void figures_choose_cache(struct db *db, uint64_t lines) {
    DB_RUN(db, "UPDATE choices SET first_missing_bin = ?",
           INT(__builtin_ctzll(lines | 1ULL << 62) + 1));
}

void figures_choose_function(struct db *db, uint32_t function) {
    DB_RUN(db, "UPDATE choices SET function = ?", INT_OR_NULL(function));
}

void figures_choose_nested(struct db *db, bool nested) {
    DB_RUN(db, "UPDATE choices SET nested = ?", INT(nested));
}

bool figures_have(struct db *db, uint32_t flags) {
    bool all = true;
    FOR_COLLECTORS (collector, flags)
        all &= DB_NUMBER(db, "SELECT value FROM facts WHERE key = iif(?, 'trace_', '') || ?",
                         INT(collector->trace_flag), TEXT(collector->name)) != 0;
    return all;
}

bool figures_are_partial(struct db *db, uint32_t flags) {
    bool any = false;
    FOR_COLLECTORS (collector, flags)
        any |= DB_NUMBER(db, "SELECT 1 FROM partial_collectors WHERE collector = ? LIMIT 1",
                         TEXT(collector->name)) != 0;
    return any;
}
