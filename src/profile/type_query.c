// The library's questions about types, fields and caches.
#include "llscope/memory.h"
#include "profile/figures.h"
#include "profile/memory_query.h"
#include "profile/optimal.h"

static llscope_error *choose_cache(struct db *db, uint64_t cache_bytes) {
    TRY(memory_check_recorded(db));
    uint64_t line_bytes = memory_fact(db, "line_bytes");
    unsigned bin = first_resolved_bin(memory_fact(db, "sample_lines"));
    uint64_t smallest = MAX_OF(line_bytes, 1) << (bin ? bin - 1 : 0);
    TRY(db_take_error(db));
    if (cache_bytes & (cache_bytes - 1) || cache_bytes < smallest)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "the cache size must be a power of two of at least %lu, not %lu", smallest,
                         cache_bytes);
    figures_choose_cache(db, cache_bytes / MAX_OF(line_bytes, 1));
    return NULL;
}

llscope_error *llscope_profile_types(llscope_profile *profile, uint64_t cache_bytes,
                                     llscope_type_callback callback, void *user) {
    REQUIRE(profile && callback);
    struct db *db = profile_figures(profile);
    TRY(choose_cache(db, cache_bytes));
    DB_FOR (row, db,
            "SELECT key, name, file, line, bytes, reads, writes, misses FROM type_figures"
            " JOIN type_keys USING (type) JOIN types ON id = type ORDER BY misses DESC, key") {
        llscope_type type = {sizeof type,
                             db_column_text_or_null(row, 0),
                             db_column_text_or_null(row, 1),
                             db_column_text_or_null(row, 2),
                             db_column(row, 3),
                             db_column(row, 4),
                             db_column(row, 5),
                             db_column(row, 6),
                             db_column(row, 7)};
        if (callback(user, &type))
            break;
    }
    return db_take_error(db);
}

llscope_error *llscope_profile_fields(llscope_profile *profile, uint64_t cache_bytes,
                                      llscope_field_callback callback, void *user) {
    REQUIRE(profile && callback);
    struct db *db = profile_figures(profile);
    TRY(choose_cache(db, cache_bytes));
    DB_FOR (row, db,
            "SELECT key, name, offset, bytes, bit_offset, bits, reads, writes, misses FROM fields"
            " JOIN field_figures ON field = id JOIN type_keys USING (type)"
            " WHERE type IN (SELECT type FROM charges WHERE role = 'own') ORDER BY key, id") {
        llscope_field field = {sizeof field,
                               db_column_text_or_null(row, 0),
                               db_column_text_or_null(row, 1),
                               db_column(row, 2),
                               db_column(row, 3),
                               (uint32_t)db_column(row, 4),
                               (uint32_t)db_column(row, 5),
                               db_column(row, 6),
                               db_column(row, 7),
                               db_column(row, 8)};
        if (callback(user, &field))
            break;
    }
    return db_take_error(db);
}

llscope_error *llscope_profile_caches(llscope_profile *profile, llscope_cache_callback callback,
                                      void *user) {
    REQUIRE(profile && callback);
    struct db *db = profile_figures(profile);
    TRY(memory_check_recorded(db));
    DB_FOR (row, db, "SELECT bytes, ways, touches, misses, conflict_misses FROM cache_levels") {
        llscope_cache cache = {sizeof cache,      db_column(row, 0), db_column(row, 1),
                               db_column(row, 2), db_column(row, 3), db_column(row, 4)};
        if (callback(user, &cache))
            break;
    }
    return db_take_error(db);
}

llscope_error *llscope_profile_optimal_misses(llscope_profile *profile, uint64_t cache_bytes,
                                              uint64_t *misses) {
    REQUIRE(profile && misses);
    struct db *db = profile_figures(profile);
    TRY(choose_cache(db, cache_bytes));
    TRY(optimal_check(db));
    return optimal_misses(db, cache_bytes, misses);
}
