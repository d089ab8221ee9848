#include "profile/merge/merge.h"

#include "llscope/exchange.h"
#include "profile/contradictions.h"
#include "profile/depth/bounds.h"

#include <sys/stat.h>

static llscope_error *refuse_repeats(const char *const *paths, size_t count) {
    SCOPED(names_free) struct names files = {0};
    for (size_t i = 0; i < count; i++) {
        REQUIRE(paths[i]);
        struct stat status;
        if (stat(paths[i], &status) != 0)
            return error_about(paths[i], error_from_errno("cannot open"));
        char file[48];
        snprintf(file, sizeof file, "%lu %lu", status.st_dev, status.st_ino);
        if (names_find(&files, file))
            return error_new(LLSCOPE_ERROR_ARGUMENT, "%s is given twice, and would count twice",
                             paths[i]);
        names_intern(&files, file);
    }
    return text_check(&files.text);
}

static llscope_error *add_input(struct merger *merger) {
    rows_attach(merger);
    db_script(merger->db, "BEGIN");
    TRY(db_take_error(merger->db));
    TRY(builds_match_code(merger));
    TRY(ids_match_rest(merger));
    TRY(rows_copy(merger));
    targets_unite(merger);
    TRY(merger->keeps_traces ? events_copy(merger) : NULL);
    ids_next_input(merger);
    files_next_input(merger);
    db_script(merger->db, "COMMIT");
    TRY(db_take_error(merger->db));
    rows_detach(merger);
    return db_take_error(merger->db);
}

static llscope_error *merge(struct merger *merger) {
    TRY(facts_read(merger));
    db_script(merger->db, builds_tables);
    for (; merger->input < merger->count; merger->input++) {
        llscope_error *error = add_input(merger);
        // A failed query may look like a mismatch, so it is the cause to name.
        db_fail(merger->db, error);
        TRY(error_about(merger->paths[merger->input], db_take_error(merger->db)));
    }
    db_script(merger->db, "BEGIN");
    TRY(builds_finish(merger));
    TRY(files_finish(merger));
    facts_finish(merger);
    contradictions_open(merger->db);
    targets_finish(merger);
    bounds_compute(merger->db, NULL);
    db_script(merger->db, "COMMIT");
    return db_take_error(merger->db);
}

llscope_error *llscope_profile_merge(const char *const *paths, size_t count,
                                     llscope_profile **merged) {
    REQUIRE(paths && count && merged);
    TRY(refuse_repeats(paths, count));
    llscope_profile *sum = NULL;
    TRY(profile_create(NULL, true, &sum));
    struct merger merger = {&sum->db, paths, count, .bulk = {&sum->db}, .texts = {&merger.bulk}};
    ids_add_functions(&merger, true);
    llscope_error *error = merge(&merger);
    error_keep_first(&error, db_take_error(merger.db));
    ids_add_functions(&merger, false);
    ids_free(&merger);
    files_free(&merger);
    if (error)
        llscope_profile_close(sum);
    else
        *merged = sum;
    return error;
}
