// The library's questions about one function's stack.
#include "profile/depth/bounds.h"
#include "profile/figures.h"

static uint64_t bytes_in(sqlite3_stmt *row, int column) {
    return db_column_is_null(row, column) ? LLSCOPE_UNKNOWN_BYTES : db_column(row, column);
}

static llscope_error *answer(struct db *db, int64_t function, llscope_stack_info *info) {
    llscope_stack_info found = {.size = info->size};
    DB_FOR (row, db,
            "SELECT llvm_bytes, frame_bytes, worst_bytes, known_bytes, instrumented,"
            " iif(c.cycle, bytes_per_level, 0), prebuilt_in NOTNULL"
            " FROM function_frames JOIN function_depths b USING (function)"
            " JOIN functions f ON f.id = function LEFT JOIN cycles c ON c.cycle = b.cycle"
            " LEFT JOIN modules m ON m.id = f.module WHERE function = ?",
            INT(function)) {
        found.llvm_bytes = bytes_in(row, 0);
        found.frame_bytes = bytes_in(row, 1);
        found.worst_bytes = bytes_in(row, 2);
        found.known_bytes = db_column(row, 3); // the API counts an unknown frame as 0 here
        found.instrumented = (uint32_t)db_column(row, 4);
        found.bytes_per_level = bytes_in(row, 5);
        found.prebuilt = (uint32_t)db_column(row, 6);
    }
    DB_FOR (row, db,
            "SELECT kind, assumption NOTNULL FROM bounds b JOIN reasons USING (cycle)"
            " JOIN gaps ON id = gap WHERE b.function = ?",
            INT(function)) {
        found.assumptions += (uint32_t)db_column(row, 1);
        for (unsigned kind = 0; kind < GAP_KINDS && !db_column(row, 1); kind++)
            found.gaps |= (unsigned)equal(db_column_text(row, 0), gap_kind_names[kind]) << kind;
    }
    TRY(db_take_error(db));
    memcpy(info, &found, MIN_OF(info->size, sizeof found));
    return NULL;
}

static llscope_error *find_function(llscope_profile *profile, const char *name, int64_t *found) {
    int64_t function = 0;
    // Neither a library's function nor a removed one hides one of the user's.
    DB_FOR (row, &profile->db,
            "WITH named AS (SELECT id, key, 2 * (prebuilt_in NOTNULL) + (removed IS 1) AS rank"
            " FROM functions JOIN frames ON function = id WHERE ?1 IN (key, symbol, name)"
            " OR id IN (SELECT function FROM aliases WHERE symbol = ?1))"
            " SELECT id, key FROM named WHERE rank = (SELECT min(rank) FROM named)"
            " ORDER BY key = ?1 DESC",
            TEXT(name)) {
        if (function)
            db_fail(
                &profile->db,
                error_new(LLSCOPE_ERROR_ARGUMENT,
                          "several functions are called '%s'; use an address or an id such as '%s'",
                          name, db_column_text(row, 1)));
        function = (int64_t)db_column(row, 0);
    }
    TRY(db_take_error(&profile->db));
    if (!function)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "no function called '%s' has been compiled",
                         name);
    *found = function;
    return NULL;
}

llscope_error *llscope_profile_stack(llscope_profile *profile, const char *name,
                                     llscope_stack_info *info) {
    REQUIRE(profile && name && info && info->size >= sizeof info->size);
    int64_t function = 0;
    TRY(find_function(profile, name, &function));
    return answer(profile_figures(profile), function, info);
}

llscope_error *llscope_profile_task(llscope_profile *profile, const char *name,
                                    llscope_task_info *info) {
    REQUIRE(profile && name && info && info->size >= sizeof info->size);
    int64_t function = 0;
    TRY(find_function(profile, name, &function));
    llscope_task_info found = {0};
    DB_FOR (row, &profile->db,
            "SELECT own_bytes, total_bytes, budget, kind = 'interrupt', found_by NOTNULL FROM tasks"
            " WHERE function = ? ORDER BY total_bytes NOTNULL, total_bytes DESC LIMIT 1",
            INT(function))
        found = (llscope_task_info){info->size,
                                    bytes_in(row, 0),
                                    bytes_in(row, 1),
                                    bytes_in(row, 2),
                                    (uint32_t)db_column(row, 3),
                                    (uint32_t)db_column(row, 4)};
    TRY(db_take_error(&profile->db));
    if (!found.size)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "'%s' is neither a task nor a handler", name);
    memcpy(info, &found, MIN_OF(info->size, sizeof found));
    return NULL;
}

llscope_error *llscope_profile_stack_at(llscope_profile *profile, uint64_t address,
                                        llscope_stack_info *info) {
    REQUIRE(profile && info && info->size >= sizeof info->size);
    int64_t function =
        DB_NUMBER(&profile->db,
                  "SELECT id FROM functions JOIN frames ON function = id"
                  " WHERE ? BETWEEN address AND address + size - 1 ORDER BY module DESC",
                  INT(address));
    TRY(db_take_error(&profile->db));
    if (!function)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "no function has been compiled at 0x%lx",
                         address);
    return answer(profile_figures(profile), function, info);
}
