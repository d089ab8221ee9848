#include "check.h"

#include "base/file.h"
#include "base/names.h"
#include "base/utf8.h"
#include "format/unit/unit.h"
#include "output/view/view.h"

TEST(map_equals_an_array) {
    uint64_t seed = 1;
    uint64_t expected[500] = {0};
    SCOPED_MAP struct map map = {0};
    for (uint64_t step = 1; step < 100000; step++) {
        uint32_t key = 1 + pick(&seed, LENGTH(expected) - 1);
        assert_int_equal(map_get(&map, key * 4096UL), expected[key]);
        if (pick(&seed, 2)) {
            OK(map_put(&map, key * 4096UL, step));
            expected[key] = step;
        } else {
            assert_int_equal(map_remove(&map, key * 4096UL), expected[key]);
            expected[key] = 0;
        }
    }
}

TEST(names_are_interned) {
    SCOPED(names_free) struct names names = {0};
    name_id whole = names_intern(&names, "prefix");
    name_id part = names_add(&names, "prefix", 3);
    assert_int_not_equal(whole, part);
    assert_int_equal(names_find(&names, "pre"), part);
    assert_int_equal(names_intern(&names, "prefix"), whole);
    assert_int_equal(names_find(&names, "absent"), 0);
    assert_string_equal(names_get(&names, part), "pre");
}

static void check_text(void (*append)(struct text *, const char *), const char *given,
                       const char *expected) {
    SCOPED_TEXT struct text text = {0};
    append(&text, given);
    assert_string_equal(text_string(&text), expected);
}

TEST(json_strings_are_valid) {
    check_text(text_append_json, "a\"\\\n\x7f\xc3\xa9", "\"a\\\"\\\\\\u000a\\u007f\xc3\xa9\"");
    // Cut short, too long a form, and a surrogate.
    check_text(text_append_json, "\xe2\x82", "\"\\ufffd\\ufffd\"");
    check_text(text_append_json, "\xc0\xaf", "\"\\ufffd\\ufffd\"");
    check_text(text_append_json, "\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"");
}

TEST(a_terminal_gets_no_control_characters) {
    check_text(text_append_safe, "\"\\\x1b\xc2\x85\xc3\xa9\xe9",
               "\"\\\\x1b\\xc2\\x85\xc3\xa9\\xe9");
    // Those that reorder text are U+202A to U+202E and U+2066 to U+2069.
    for (unsigned code = 0; code <= 0x10ffff; code++)
        assert_int_equal(character_is_control((struct character){code}),
                         code < ' ' || (code >= 0x7f && code < 0xa0) ||
                             (code >= 0x202a && code <= 0x202e) ||
                             (code >= 0x2066 && code <= 0x2069));
}

TEST(paths_are_tidied) {
    check_text(path_append_tidy, "./a/./b.c", "a/b.c");
    check_text(path_append_tidy, "../a.c", "../a.c");
    check_text(path_append_tidy, "/usr/bin/../lib/x/../../include//a.h", "/usr/include/a.h");
}

TEST(long_names_are_made_brief) {
    check_text(append_brief_name, "Shape::area() const", "Shape::area() const");
    check_text(append_brief_name,
               "void std::vector<int, std::allocator<int>>::grow<int const&>(int) const",
               "vector::grow");
    check_text(append_brief_name, "(anonymous namespace)::make[abi:cxx11](std::pair<int, int>)",
               "make");
    check_text(append_brief_name, "outer::inner::Matrix<double, 3>::operator()(int, int) const",
               "Matrix::operator()");
    check_text(append_brief_name,
               "std::ostream& std::operator<<<std::char_traits<char>>(std::ostream&)",
               "std::operator<<");
}

// Under the sanitizers, this finds any read that damage can lead astray.
TEST(damaged_units_are_refused_or_harmless) {
    SCOPED_UNIT struct unit *unit = NULL;
    OK(unit_create(&unit));
    uint32_t block = UNIT_ADD(unit, blocks, {unit_function_named(unit, "f", 1)});
    uint32_t location =
        UNIT_ADD(unit, locations, {.file = names_intern(&unit->names, "a.c"), .system = 1});
    (void)UNIT_ADD(unit, sites, {UNIT_ADD(unit, instructions, {block, .location = location})});
    SCOPED_TEXT struct text bytes = {0};
    OK(unit_serialize(unit, &bytes));
    size_t refused = 0;
    for (size_t bit = 0; bit < bytes.length * 8; bit++) {
        unsigned char *byte = (unsigned char *)&bytes.bytes[bit / 8];
        *byte ^= (unsigned char)(1U << bit % 8);
        SCOPED_UNIT struct unit *read = NULL;
        size_t used = 0;
        llscope_error *error = unit_deserialize(bytes.bytes, bytes.length, &used, &read);
        *byte ^= (unsigned char)(1U << bit % 8);
        refused += error != NULL;
        llscope_error_destroy(error);
        if (!read)
            continue;
        FOR_ROWS (site, read->sites) {
            uint32_t function = unit_function_of(read, site->instruction);
            assert_in_range(strlen(unit_name(read, read->functions.items[function].symbol)), 0, 5);
            assert_in_range(
                unit_user_location(read, read->instructions.items[site->instruction].location), 0,
                1);
        }
    }
    assert_true(refused > 0);
    for (size_t length = 0, used = 0; length < bytes.length; length++)
        fails_with(unit_deserialize(bytes.bytes, length, &used, &unit), LLSCOPE_ERROR_INPUT);
}

RUN_TESTS(cmocka_unit_test(map_equals_an_array), cmocka_unit_test(names_are_interned),
          cmocka_unit_test(json_strings_are_valid),
          cmocka_unit_test(a_terminal_gets_no_control_characters),
          cmocka_unit_test(paths_are_tidied), cmocka_unit_test(long_names_are_made_brief),
          cmocka_unit_test(damaged_units_are_refused_or_harmless))
