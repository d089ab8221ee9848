#include "check.h"

#include "base/function_name.h"
#include "base/labels.h"
#include "base/utf8.h"
#include "output/view/shorten.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char>>"
#define OUTER "application::storage_layer::"

// Names and their labels alternate.
static void check_labels(const char *const *pairs, size_t count) {
    SCOPED(labels_free) struct labels labels = {0};
    for (size_t i = 0; i < count; i += 2)
        OK(labels_add(&labels, pairs[i]));
    OK(labels_settle(&labels));
    for (size_t i = 0; i < count; i += 2)
        assert_string_equal(labels_get(&labels, pairs[i]), pairs[i + 1]);
}

#define CHECK_LABELS(...)                                                                          \
    do {                                                                                           \
        const char *const pairs[] = {__VA_ARGS__};                                                 \
        check_labels(pairs, LENGTH(pairs));                                                        \
    } while (0)

TEST(a_label_shows_what_differs_and_no_more) {
    CHECK_LABELS("void " OUTER "table<" STRING ">::clear(int)", "table::clear");
    CHECK_LABELS(STRING " " OUTER "concat<" STRING ", char const (&) [52]>(int)",
                 "storage_layer::concat<…, char const (&) [52]>",
                 STRING " " OUTER "concat<" STRING ", " STRING " const&>(int)",
                 "storage_layer::concat<…, basic_string const&>");
    CHECK_LABELS(OUTER "table::find_row(int, long)", "table::find_row(…, long)",
                 OUTER "table::find_row(int, char const*)", "table::find_row(…, char const*)");
    CHECK_LABELS(OUTER "table::first_row(int)", "table::first_row(…)",
                 OUTER "table::first_row(int) const", "table::first_row(…) const");
    CHECK_LABELS(
        OUTER "lexer<int, a::input<b::iterator<" STRING ">>>::get()", "lexer<…basic_string…>::get",
        OUTER "lexer<int, a::input<b::iterator<std::vector<int>>>>::get()", "lexer<…vector…>::get");
    CHECK_LABELS(OUTER "reading::table::find_row()", "reading::table::find_row",
                 OUTER "writing::table::find_row()", "writing::table::find_row");
}

TEST(rust_labels_show_types_and_traits) {
    CHECK_LABELS(
        "core::ptr::drop_in_place<alloc::vec::Vec<app::Node>>", "ptr::drop_in_place<Vec<Node>>",
        "core::ptr::drop_in_place<alloc::vec::Vec<app::Token>>", "ptr::drop_in_place<Vec<Token>>",
        "core::ptr::drop_in_place<std::io::error::Error>",
        "ptr::drop_in_place<std::io::error::Error>",
        "core::ptr::drop_in_place<app::parsing::Error>", "ptr::drop_in_place<app::parsing::Error>");
    CHECK_LABELS("<alloc::string::String as core::fmt::Debug>::fmt", "<String as Debug>::fmt",
                 "<alloc::string::String as core::fmt::Display>::fmt", "<String as Display>::fmt");
    CHECK_LABELS("<alloc::raw_vec::RawVec<app::parsing::Node>>::grow", "<RawVec<Node>>::grow",
                 "<alloc::raw_vec::RawVec<app::parsing::Token>>::grow", "<RawVec<Token>>::grow");
}

// Mostly not well formed, as a damaged or hostile name may be.
static void append_random_name(struct text *name, uint64_t *seed) {
    static const char *const pieces[] = {"a",         "b",          "::",     "<", ">",   ", ",
                                         "(",         ")",          " const", "[", "]",   " as ",
                                         "operator<", "operator()", "::<",    "é", " -> "};
    text_add(name, pick(seed, 4) ? OUTER "some_table::f" : "");
    for (uint32_t left = 1 + pick(seed, 14); left; left--)
        text_add(name, pieces[pick(seed, LENGTH(pieces))]);
}

TEST(labels_are_distinct_in_any_order) {
    enum { NAMES = 40 };
    for (uint64_t round = 1; round <= 300; round++) {
        uint64_t seed = round;
        struct text names[NAMES] = {0};
        SCOPED(labels_free) struct labels forwards = {0};
        SCOPED(labels_free) struct labels backwards = {0};
        for (size_t i = 0; i < NAMES; i++) {
            append_random_name(&names[i], &seed);
            OK(labels_add(&forwards, names[i].bytes));
        }
        for (size_t i = NAMES; i--;)
            OK(labels_add(&backwards, names[i].bytes));
        OK(labels_settle(&forwards));
        OK(labels_settle(&backwards));
        for (size_t i = 0; i < NAMES; i++) {
            const char *label = labels_get(&forwards, names[i].bytes);
            assert_string_equal(label, labels_get(&backwards, names[i].bytes));
            for (size_t j = 0; j < i; j++)
                assert_int_equal(equal(label, labels_get(&forwards, names[j].bytes)),
                                 equal(names[i].bytes, names[j].bytes));
        }
        for (size_t i = 0; i < NAMES; i++)
            text_free(&names[i]);
    }
}

static void check_shortened(const char *given, size_t width, const char *expected) {
    SCOPED_TEXT struct text text = {0};
    append_shortened(&text, given, width, KEEP_GIST);
    assert_string_equal(text_string(&text), expected);
}

TEST(shortening_keeps_what_tells_rows_apart) {
    check_shortened("read /usr/include/bits/vector.tcc:114", 26, "read …/bits/vector.tcc:114");
    check_shortened("memchr::x86::avx::memchr2", 16, "…::avx::memchr2");
    check_shortened("units::ratio::operator/(int)", 24, "…::ratio::operator/(int)");
    check_shortened("BytewiseComparatorImpl::Compare", 20, "BytewiseCo…::Compare");
    check_shortened("first 62%, second 28%", 12, "first 62%, …");
    for (uint64_t round = 1; round <= 3000; round++) {
        uint64_t seed = round;
        SCOPED_TEXT struct text given = {0};
        SCOPED_TEXT struct text shown = {0};
        text_add(&given, "/a/宽宽/b.c:1 ");
        append_random_name(&given, &seed);
        size_t width = 2 + pick(&seed, 60);
        append_shortened(&shown, given.bytes, width, pick(&seed, 2) ? KEEP_GIST : KEEP_START);
        assert_in_range(utf8_width(text_string(&shown)), 1, width);
        assert_int_equal(equal(given.bytes, shown.bytes), utf8_width(given.bytes) <= width);
    }
}

TEST(hashed_folders_are_not_shown) {
    SCOPED_TEXT struct text text = {0};
    append_shown(&text,
                 "at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/mod.rs:8"
                 " (/home/me/.cargo/registry/src/index-1949cf8c6b5b557f/memchr-2.5.0/src/lib.rs)"
                 " /rustc/mine/a.rs");
    assert_string_equal(text.bytes,
                        "at library/core/src/mod.rs:8 (memchr-2.5.0/src/lib.rs) /rustc/mine/a.rs");
}

RUN_TESTS(cmocka_unit_test(a_label_shows_what_differs_and_no_more),
          cmocka_unit_test(rust_labels_show_types_and_traits),
          cmocka_unit_test(labels_are_distinct_in_any_order),
          cmocka_unit_test(shortening_keeps_what_tells_rows_apart),
          cmocka_unit_test(hashed_folders_are_not_shown))
