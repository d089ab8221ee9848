#include "sweep.h"

#include "../unit/check.h"

#include "profile/profile.h"

enum { SQLITE_SAMPLES = 24, LASTING_EVERY = 16, SANITIZED_STRIDE = 5, MOST_REPORTS = 8 };

struct trial {
    const char *name;
    swept_path *path;
    int variant;
    const char *expected;
    unsigned failures;
};

static llscope_error *answer(const struct trial *trial, struct text *found) {
    FILE *out = inject_stream(found);
    CHECK(out);
    llscope_error *error = trial->path(out, trial->variant);
    inject_spares = true;
    fclose(out);
    inject_spares = false;
    return error;
}

static bool names_cause(const llscope_error *error, enum fault_kind kind) {
    const char *message = llscope_error_message(error);
    if (kind == WRITES)
        return strstr(message, "No space left");
    return llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY;
}

// What the process keeps for good, such as the tree of JIT code's addresses, may grow in any trial.
static bool leaks_again(const struct trial *trial, enum fault_kind kind, long number,
                        bool lasting) {
    size_t held = inject_held();
    struct text found = {0};
    inject_start(kind, number, lasting);
    llscope_error_destroy(answer(trial, &found));
    inject_stop();
    text_free(&found);
    return inject_held() != held;
}

// False when the path has fewer operations.
static bool try_fault(struct trial *trial, enum fault_kind kind, long number, bool lasting) {
    size_t held = inject_held();
    // The caches of a profile that stays open come and go, so its test looks when it has closed it.
    bool has_open_profile = sqlite3_memory_used();
    struct text found = {0};
    inject_start(kind, number, lasting);
    llscope_error *error = answer(trial, &found);
    bool happened = inject_stop();
    const char *text = text_string(&found);
    // A trace that cannot be written ends early, and says so.
    bool is_right = error ? names_cause(error, kind)
                          : equal(text, trial->expected) || strstr(text, "No space left");
    size_t same = 0;
    while (text[same] && text[same] == trial->expected[same])
        same++;
    char complaint[256];
    snprintf(complaint, sizeof complaint, "%s, at \"%.60s\"", llscope_error_message(error),
             text + same);
    llscope_error_destroy(error);
    text_free(&found);
    bool leaks = (inject_held() != held && leaks_again(trial, kind, number, lasting)) ||
                 (!has_open_profile && sqlite3_memory_used());
    if ((!is_right || leaks) && trial->failures++ < MOST_REPORTS) {
        fprintf(stderr, "%s %d, fault %ld of kind %d%s: %s\n", trial->name, trial->variant, number,
                kind, lasting ? ", lasting" : "", is_right ? "a leak" : complaint);
        inject_print_place();
    }
    return happened;
}

// Under a sanitizer a trial takes several times as long, so a quick run there tries only some.
static long stride(void) {
    return __has_feature(address_sanitizer) && !getenv("LLSCOPE_ALL_TESTS") ? SANITIZED_STRIDE : 1;
}

static void try_all(struct trial *trial, enum fault_kind kind, bool thorough) {
    for (long number = 0; try_fault(trial, kind, number, false); number += thorough ? 1 : stride())
        if (thorough || number % LASTING_EVERY == 0)
            try_fault(trial, kind, number, true);
}

unsigned sweep(const char *name, swept_path *path, int variant) {
    bool thorough = getenv("LLSCOPE_EVERY_FAULT");
    struct trial trial = {name, path, variant};
    SCOPED_TEXT struct text expected = {0};
    inject_start(SQLITE_MEMORY, INT32_MAX, false);
    OK(answer(&trial, &expected));
    long sqlite_count = INT32_MAX - inject_remaining();
    inject_stop();
    CHECK(expected.length);
    trial.expected = expected.bytes;
    try_all(&trial, OWN_MEMORY, thorough);
    try_all(&trial, WRITES, thorough);
    if (thorough)
        try_all(&trial, SQLITE_MEMORY, false);
    uint64_t seed = (uint64_t)variant;
    const char *seeds = getenv("LLSCOPE_SEEDS");
    long samples = SQLITE_SAMPLES * (seeds ? strtol(seeds, NULL, 10) : 1);
    for (long i = 0; sqlite_count && i < samples; i += stride())
        try_fault(&trial, SQLITE_MEMORY, pick(&seed, (uint64_t)sqlite_count), i % 2);
    return trial.failures;
}

static bool varies(const char *column) {
    return strstr(column, "_ns") || is_one_of(column, "address pid data");
}

static void print_table(struct db *db, const char *table, FILE *out) {
    char sql[128];
    snprintf(sql, sizeof sql, "SELECT * FROM %s%s", table,
             equal(table, "facts") ? " WHERE key != 'tick_femtoseconds'" : "");
    sqlite3_stmt *row = db_prepare(db, sql);
    while (db_next_row(db, row)) {
        for (int i = 0; i < sqlite3_column_count(row); i++)
            fprintf(out, "%s|", varies(sqlite3_column_name(row, i)) ? "" : db_column_text(row, i));
        fprintf(out, "%s\n", table);
    }
    sqlite3_finalize(row);
}

void print_tables(llscope_profile *profile, FILE *out) {
    inject_spares = true;
    struct db *db = &profile->db;
    DB_FOR (row, db, "SELECT name FROM sqlite_master WHERE type = 'table'")
        print_table(db, db_column_text(row, 0), out);
    OK(db_take_error(db));
    inject_spares = false;
}
