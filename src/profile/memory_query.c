// The library's questions about memory.
#include "profile/memory_query.h"

#include "format/collectors.h"
#include "llscope/memory.h"
#include "profile/figures.h"

uint64_t memory_fact(struct db *db, const char *key) {
    return (uint64_t)DB_NUMBER(db, "SELECT value FROM facts WHERE key = ?", TEXT(key));
}

llscope_error *memory_check_recorded(struct db *db) {
    bool recorded = figures_have(db, LLSCOPE_COLLECT_MEMORY);
    TRY(db_take_error(db));
    return recorded
               ? NULL
               : error_new(LLSCOPE_ERROR_NOT_FOUND,
                           "the profile recorded no memory accesses; LLSCOPE_COLLECT_MEMORY does");
}

static uint64_t number_or_unknown(sqlite3_stmt *row, int column) {
    return db_column_is_null(row, column) ? LLSCOPE_UNKNOWN_COUNT : db_column(row, column);
}

// Rows of an id, a bin and a count, by id, read alongside the things that they are about.
struct bins {
    struct db *db;
    sqlite3_stmt *row;
    bool has_row;
    unsigned first_resolved;
};

static struct bins bins_start(struct db *db, sqlite3_stmt *rows) {
    return (struct bins){db, rows, db_next_row(db, rows),
                         first_resolved_bin(memory_fact(db, "sample_lines"))};
}

static void bins_take(struct bins *bins, uint64_t id, llscope_locality *locality) {
    for (; bins->has_row && db_column(bins->row, 0) <= id;
         bins->has_row = db_next_row(bins->db, bins->row)) {
        uint64_t bin = db_column(bins->row, 1);
        uint64_t count = db_column(bins->row, 0) == id ? db_column(bins->row, 2) : 0;
        *(bin < LLSCOPE_REUSE_BINS ? &locality->reuse[bin] : &locality->cold) += count;
        locality->touches += count;
    }
    uint64_t misses = locality->touches;
    for (unsigned k = 0; k < LLSCOPE_REUSE_BINS; k++) {
        misses -= locality->reuse[k];
        locality->misses[k] = k + 1 < bins->first_resolved ? LLSCOPE_UNKNOWN_COUNT : misses;
    }
}

llscope_error *llscope_profile_memory(llscope_profile *profile, llscope_memory_info *info) {
    REQUIRE(profile && info && info->size >= sizeof info->size);
    struct db *db = profile_figures(profile);
    TRY(memory_check_recorded(db));
    llscope_memory_info found = {info->size, (uint32_t)memory_fact(db, "line_bytes"),
                                 (uint32_t)memory_fact(db, "sample_lines")};
    found.sample_lines += !found.sample_lines;
    found.partial = figures_are_partial(db, LLSCOPE_COLLECT_MEMORY);
    DB_FOR (row, db, "SELECT reads, writes, bytes_read, bytes_written FROM access_totals") {
        found.reads = db_column(row, 0);
        found.writes = db_column(row, 1);
        found.bytes_read = db_column(row, 2);
        found.bytes_written = db_column(row, 3);
    }
    struct bins bins = bins_start(db, DB_QUERY(db, "SELECT 0, bin, touches FROM touch_rows"));
    bins_take(&bins, 0, &found.locality);
    TRY(db_take_error(db));
    memcpy(info, &found, MIN_OF(info->size, sizeof found));
    return NULL;
}

llscope_error *llscope_profile_memory_sites(llscope_profile *profile,
                                            llscope_memory_site_callback callback, void *user) {
    REQUIRE(profile && callback);
    struct db *db = profile_figures(profile);
    TRY(memory_check_recorded(db));
    struct bins bins =
        bins_start(db, DB_QUERY(db, "SELECT site, bin, touches FROM touch_rows ORDER BY 1"));
    DB_FOR (row, db,
            "SELECT s.id, kind = 'write', name, f.key, s.file, ir, s.line, col, block, instruction,"
            " count, moved, type_name, k.key, field FROM site_accesses"
            " LEFT JOIN site_types USING (site) LEFT JOIN type_keys k USING (type) JOIN sites s ON "
            "s.id = site"
            " JOIN functions f ON f.id = s.function ORDER BY site") {
        llscope_memory_site site = {
            .size = sizeof site,
            .id = (uint32_t)db_column(row, 0),
            .writes = (uint32_t)db_column(row, 1),
            .function = db_column_text_or_null(row, 2),
            .function_id = db_column_text_or_null(row, 3),
            .file = db_column_text_or_null(row, 4),
            .ir = db_column_text_or_null(row, 5),
            .line = (uint32_t)db_column(row, 6),
            .column = (uint32_t)db_column(row, 7),
            .block = (uint32_t)db_column(row, 8),
            .instruction = (uint32_t)db_column(row, 9),
            .count = db_column(row, 10),
            .bytes = db_column(row, 11),
            .type = db_column_text_or_null(row, 12),
            .type_id = db_column_text_or_null(row, 13),
            .field = db_column_text_or_null(row, 14),
        };
        bins_take(&bins, site.id, &site.locality);
        if (db->error || callback(user, &site))
            break;
    }
    return db_take_error(db);
}

llscope_error *llscope_profile_memory_objects(llscope_profile *profile,
                                              llscope_memory_object_callback callback, void *user) {
    REQUIRE(profile && callback);
    struct db *db = profile_figures(profile);
    TRY(memory_check_recorded(db));
    struct bins bins =
        bins_start(db, DB_QUERY(db, "SELECT object, bin, touches FROM touch_rows ORDER BY 1"));
    DB_FOR (row, db,
            "SELECT id, line, kind, name, function_name, file, allocations, bytes, peak_bytes,"
            " unfreed_allocations, unfreed_bytes, unread_allocations, unread_bytes, bytes_read,"
            " bytes_written FROM objects JOIN object_accesses ON object = id WHERE listed"
            " ORDER BY id") {
        llscope_memory_object object = {
            .size = sizeof object,
            .id = (uint32_t)db_column(row, 0),
            .line = (uint32_t)db_column(row, 1),
            .kind = db_column_text_or_null(row, 2),
            .name = db_column_text_or_null(row, 3),
            .function = db_column_text_or_null(row, 4),
            .file = db_column_text_or_null(row, 5),
            .allocations = number_or_unknown(row, 6),
            .bytes = number_or_unknown(row, 7),
            .peak_bytes = number_or_unknown(row, 8),
            .unfreed_allocations = number_or_unknown(row, 9),
            .unfreed_bytes = number_or_unknown(row, 10),
            .unread_allocations = number_or_unknown(row, 11),
            .unread_bytes = number_or_unknown(row, 12),
            .bytes_read = db_column(row, 13),
            .bytes_written = db_column(row, 14),
        };
        bins_take(&bins, object.id, &object.locality);
        if (db->error || callback(user, &object))
            break;
    }
    return db_take_error(db);
}

llscope_error *llscope_profile_next_uses(llscope_profile *profile,
                                         llscope_next_use_callback callback, void *user) {
    REQUIRE(profile && callback);
    struct db *db = profile_figures(profile);
    TRY(memory_check_recorded(db));
    DB_FOR (row, db,
            "SELECT from_site, to_site, count, mean_gap FROM site_next_uses"
            " ORDER BY count DESC, from_site, to_site") {
        llscope_next_use pair = {sizeof pair, (uint32_t)db_column(row, 0),
                                 (uint32_t)db_column(row, 1), db_column(row, 2),
                                 sqlite3_column_double(row, 3)};
        if (callback(user, &pair))
            break;
    }
    return db_take_error(db);
}
