#include "check.h"

#include "llscope/exchange.h"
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

// Each function has a frame, a block, a pass, an indirect call of the next, and an access.
static const char rows_of_numbers[] =
    "INSERT INTO facts (key, value) VALUES ('ran', 1), ('frames', 1), ('passes', 1), ('calls', 1),"
    " ('blocks', 1), ('memory', 1), ('samples', 1), ('line_bytes', 64);"
    "INSERT INTO modules (id, name, optimize_ns, codegen_ns) VALUES (1, 'a.c', 1, 1);"
    "INSERT INTO passes (id, module, name, phase, self_ns) VALUES (1, 1, 'pass', 'optimize', 1);"
    "INSERT INTO functions (id, key, module, symbol, name, recorded)"
    " SELECT n, 'f' || n, 1, 'f' || n, 'f' || n, 1 FROM numbers;"
    "INSERT INTO frames (function, frame_bytes, dynamic) SELECT n, 8, 0 FROM numbers;"
    "INSERT INTO bounds (function, worst_bytes, known_bytes, cycle) SELECT n, 8, 8, n FROM numbers;"
    "INSERT INTO pass_functions (id, module, key, symbol, name, function, self_ns)"
    " SELECT id, 1, key, symbol, name, id, 1 FROM functions;"
    "INSERT INTO pass_pairs (pass, pass_function, self_ns) SELECT 1, n, 1 FROM numbers;"
    "INSERT INTO locations (id, function_name, file, line) SELECT n, 'f' || n, 'a.c', n FROM "
    "numbers;"
    "INSERT INTO blocks (function, block, name, instructions, locations)"
    " SELECT n, 0, 'entry', json_array('ret'), json_array(n) FROM numbers;"
    "INSERT INTO block_counts (thread, function, block, count) SELECT 0, n, 0, 1 FROM numbers;"
    "INSERT INTO sites (id, function, kind, place) SELECT 2 * n, n, 'indirect', n FROM numbers"
    " UNION ALL SELECT 2 * n + 1, n, 'read', n FROM numbers;"
    "INSERT INTO call_counts (thread, site, callee, count) SELECT 0, 2 * n, n / 2 + 1, 1 FROM "
    "numbers;"
    "INSERT INTO objects (id, kind, name) SELECT n, 'heap', 'o' || n FROM numbers;"
    "INSERT INTO accesses (thread, site, object, count, bytes)"
    " SELECT 0, 2 * n + 1, n, 1, 1 FROM numbers;"
    "INSERT INTO touches (thread, site, object, bin, count)"
    " SELECT 0, 2 * n + 1, n, 63, 1 FROM numbers;"
    "INSERT INTO shared_lines (id, address, writes, overlapping) SELECT n, 64 * n, 2, 0 FROM "
    "numbers;"
    "INSERT INTO shared_writers (shared_line, thread, writes, mask) SELECT n, 0, 1, 1 FROM numbers;"
    "INSERT INTO shared_sites (shared_line, thread, site, object)"
    " SELECT n, 0, 2 * n + 1, n FROM numbers;"
    "INSERT INTO trace_frames (position, kind, function, key, name, file, line)"
    " SELECT id, 'physical', id, key, name, 'a.c', id FROM functions;"
    "INSERT INTO sample_stacks (id, frame) SELECT n, n FROM numbers;"
    "INSERT INTO samples (thread, sample_stack, count, cpu_ns) SELECT 0, n, 1, 1 FROM numbers";

static int count_work(void *work) {
    ++*(uint64_t *)work;
    return 0;
}

// In thousands of SQLite's instructions, for all the outputs together.
static uint64_t work_for(uint32_t functions) {
    llscope_profile *profile = NULL;
    OK(profile_create(NULL, false, &profile));
    DB_RUN(&profile->db,
           "CREATE TEMP TABLE numbers AS WITH RECURSIVE up (n) AS"
           " (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < ?) SELECT n FROM up",
           INT(functions));
    db_script(&profile->db, rows_of_numbers);
    uint64_t work = 0;
    sqlite3_progress_handler(profile->db.handle, 1000, count_work, &work);

    FILE *nowhere = fopen("/dev/null", "w");
    CHECK(nowhere);
    static const llscope_view views[] = {LLSCOPE_VIEW_STACK,  LLSCOPE_VIEW_CALLS,
                                         LLSCOPE_VIEW_MEMORY, LLSCOPE_VIEW_BACKTRACE,
                                         LLSCOPE_VIEW_PASSES, LLSCOPE_VIEW_FUNCTION};
    for (size_t i = 0; i < 2 * LENGTH(views); i++) {
        llscope_view_options options = {sizeof options, .json = i % 2, .function = "f1"};
        OK(llscope_profile_print(profile, views[i / 2], &options, nowhere));
    }
    llscope_error *error = llscope_profile_print(profile, LLSCOPE_VIEW_REPORT, NULL, nowhere);
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_UNSUPPORTED) // a build without the report
        llscope_error_destroy(error);
    else
        OK(error);
    OK(llscope_profile_export(profile, LLSCOPE_FORMAT_CSV, NULL, nowhere));
    OK(llscope_profile_export(profile, LLSCOPE_FORMAT_PPROF, NULL, nowhere));
    llscope_diff *diff = NULL;
    OK(llscope_diff_create(profile, profile, NULL, &diff));
    llscope_diff_destroy(diff);
    fclose(nowhere);
    llscope_profile_close(profile);
    return work;
}

// SQLite joins a view without an index if its column has no type, as when it is an expression.
TEST(work_grows_in_proportion_to_the_program) {
    assert_in_range(work_for(1000), 1, work_for(500) * 21 / 10);
}

RUN_TESTS(cmocka_unit_test(showing_a_function_narrows_no_later_question),
          cmocka_unit_test(work_grows_in_proportion_to_the_program))
