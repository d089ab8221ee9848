#include "check.h"

#include "llscope/memory.h"
#include "profile/figures.h"

static const char two_readers[] =
    "INSERT INTO facts (key, value) VALUES ('memory', 1), ('line_bytes', 64);"
    "INSERT INTO functions (id, key, module, symbol, name) VALUES (1, 'f', 1, 'f', 'f'),"
    " (2, 'g', 1, 'g', 'g');"
    "INSERT INTO sites (id, function, kind) VALUES (1, 1, 'read'), (2, 2, 'read');"
    "INSERT INTO accesses (thread, site, object, count, bytes) VALUES (0, 1, 0, 3, 3),"
    " (1, 1, 0, 4, 4), (0, 2, 0, 20, 20)";

TEST(showing_a_function_narrows_no_later_question) {
    llscope_profile *profile = NULL;
    OK(profile_create(NULL, false, &profile));
    db_script(&profile->db, two_readers);

    SCOPED_FREE char *json = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&json, &length);
    CHECK(stream);
    llscope_view_options options = {sizeof options, .json = true, .function = "f"};
    OK(llscope_profile_print(profile, LLSCOPE_VIEW_FUNCTION, &options, stream));
    fclose(stream);
    CHECK(strstr(json, "\"reads\": 7,"));

    llscope_memory_info info = {sizeof info};
    OK(llscope_profile_memory(profile, &info));
    assert_int_equal(info.reads, 27);
    llscope_profile_close(profile);
}

RUN_TESTS(cmocka_unit_test(showing_a_function_narrows_no_later_question))
