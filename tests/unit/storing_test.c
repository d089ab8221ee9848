// Pages that llscope writes itself, against those that SQLite writes, and texts that are stored
// once.
#include "check.h"

#include "profile/profile.h"
#include "profile/texts.h"

static uint64_t seed_count(uint64_t usual) {
    const char *factor = getenv("LLSCOPE_SEEDS");
    return usual * (factor ? strtoull(factor, NULL, 10) : 1);
}

// Numbers lie at the ends of each width.
static struct db_value pick_number(uint64_t *seed) {
    uint64_t number = (1ULL << pick(seed, 64)) + pick(seed, 3) - 1;
    return INT_IF(pick(seed, 4), pick(seed, 2) ? number : -number);
}

// Lengths lie around those at which a record overflows, and at which it takes another page.
static struct db_value pick_text(uint64_t *seed, uint32_t long_one_in) {
    static const uint32_t edges[] = {470, 980, 4030, 4550, 5060, 8120, 40000};
    static char letters[41000];
    if (!*letters)
        for (size_t i = 0; i + 1 < sizeof letters; i++)
            letters[i] = (char)('a' + i % 23);
    uint32_t length =
        pick(seed, 70) + (pick(seed, long_one_in) ? 0 : edges[pick(seed, LENGTH(edges))]);
    return TEXT(pick(seed, 8) ? letters + sizeof letters - 1 - length : NULL);
}

// Even keys come first, and odd ones go between them afterwards.
static void add_rows(struct bulk *bulk, uint64_t seed, uint32_t count, bool odd) {
    uint32_t long_one_in = 1 + pick(&seed, 12);
    uint64_t gap = 2ULL << pick(&seed, 17);
    for (uint32_t row = 0; row < count; row++) {
        struct db_value text = pick_text(&seed, long_one_in);
        struct db_value one = pick_number(&seed), two = pick_number(&seed);
        BULK_ADD(bulk, BULK_TEXTS, INT(row * gap + odd), text, one);
        BULK_ADD(bulk, BULK_BLOCKS, INT(row / 7), INT(row % 7 * gap + odd), TEXT("b"), two, text);
        BULK_ADD(bulk, BULK_PASS_SPANS, one, two, one, one, two, two);
    }
}

static void dump(struct db *db, struct text *rows) {
    DB_FOR (row, db, "PRAGMA integrity_check")
        assert_string_equal(db_column_text(row, 0), "ok");
    DB_FOR (row, db,
            "SELECT json_array(id, text, part) FROM stored_texts UNION ALL"
            " SELECT json_array(function, block, name, instructions, locations) FROM stored_blocks"
            " UNION ALL SELECT json_array(rowid, pass, pass_function, duration_ns) FROM pass_spans")
        text_add(rows, db_column_text(row, 0));
    OK(db_take_error(db));
}

static void store(uint64_t seed, uint32_t count, bool as_pages, struct text *rows) {
    llscope_profile *profile = NULL;
    OK(profile_create(NULL, seed % 2, &profile));
    struct bulk bulk = {&profile->db};
    // The empty tables are then in SQLite's cache.
    dump(bulk.db, rows);
    db_script(bulk.db, "BEGIN");
    if (as_pages)
        bulk_begin(&bulk);
    add_rows(&bulk, seed, count, false);
    if (as_pages)
        bulk_end(&bulk);
    dump(bulk.db, rows);
    add_rows(&bulk, seed, count / 2, true);
    db_script(bulk.db, "COMMIT");
    dump(bulk.db, rows);
    llscope_profile_close(profile);
}

TEST(pages_hold_what_sqlite_would_have_stored) {
    for (uint64_t seed = 0; seed < seed_count(40); seed++) {
        // The largest have trees of three levels and more.
        uint32_t count =
            seed % 20 == 19 ? 6000 : (uint32_t)(seed % 20 * (seed % 20) * (1 + seed % 3));
        SCOPED_TEXT struct text expected = {0};
        SCOPED_TEXT struct text found = {0};
        store(seed, count, false, &expected);
        store(seed, count, true, &found);
        CHECK(expected.length >= count && equal(text_string(&expected), text_string(&found)));
    }
}

TEST(a_row_out_of_order_is_an_error) {
    llscope_profile *profile = NULL;
    OK(profile_create(NULL, false, &profile));
    struct bulk bulk = {&profile->db};
    db_script(bulk.db, "BEGIN");
    bulk_begin(&bulk);
    BULK_ADD(&bulk, BULK_TEXTS, INT(2), TEXT("a"), INT(0));
    OK(db_take_error(bulk.db));
    BULK_ADD(&bulk, BULK_TEXTS, INT(2), TEXT("b"), INT(0));
    bulk_end(&bulk);
    fails_with(db_take_error(bulk.db), LLSCOPE_ERROR_INPUT);
    llscope_profile_close(profile);
}

#define TYPE "std::map<std::basic_string<char, std::char_traits<char>>, std::vector<int, long>>"
#define SYMBOL                                                                                     \
    "_ZN8nlohmann6detail28json_sax_dom_callback_parserINS0_10basic_jsonISt3mapEEE5parseEv"

static void make_name(uint64_t seed, struct text *name) {
    static const char *const pieces[] = {TYPE, TYPE, SYMBOL, "f<", ">",   "<<<<<<<<<",
                                         "->", ", ", "12",   "_Z", "\xff"};
    text_clear(name);
    for (uint32_t count = pick(&seed, 14); count; count--)
        text_add(name, pick(&seed, 60) ? pieces[pick(&seed, LENGTH(pieces))] : "\1");
    text_append(name, "", 1);
}

TEST(every_text_comes_back_and_is_stored_once) {
    llscope_profile *profile = NULL;
    OK(profile_create(NULL, false, &profile));
    struct bulk bulk = {&profile->db};
    SCOPED(texts_free) struct texts texts = {&bulk};
    SCOPED_TEXT struct text name = {0};
    db_script(bulk.db, "BEGIN");
    for (uint64_t seed = 0; seed < seed_count(3000); seed++) {
        make_name(seed, &name);
        uint32_t id = texts_add(&texts, name.bytes);
        assert_int_equal(texts_add(&texts, name.bytes), id);
        CHECK(DB_NUMBER(bulk.db, "SELECT text = ? FROM texts WHERE id = ?", TEXT(name.bytes),
                        INT(id)));
    }
    assert_in_range(DB_NUMBER(bulk.db, "SELECT sum(length(text)) FROM stored_texts"), 1,
                    DB_NUMBER(bulk.db, "SELECT sum(length(text)) FROM texts") * 2 / 3);
    assert_int_equal(texts_add(&texts, NULL), 0);
    OK(db_take_error(bulk.db));
    llscope_profile_close(profile);
}

RUN_TESTS(cmocka_unit_test(pages_hold_what_sqlite_would_have_stored),
          cmocka_unit_test(a_row_out_of_order_is_an_error),
          cmocka_unit_test(every_text_comes_back_and_is_stored_once))
