// Checks limits on frames and depth, and says what breaks them.
#include "llscope/stack.h"
#include "output/view/stack.h"

enum { MOST_EXPLAINED = 10 };

#define NAMED "label(f.name) || coalesce(' (' || " FUNCTION_PLACE " || ')', '')"
#define PATH " || '. Path: ' || deepest_path(f.id, 'text', 64)"

static const char frame_failures[] =
    "SELECT 'The frame of ' || " NAMED " || coalesce(' is ' || counted(bytes, 'byte') ||"
    "  iif(bytes ISNULL, NULL, ', over'), ' has no proven size, so it may be over')"
    "  || ' the limit of ' || show('#', ?1) || '.'"
    " FROM largest_frames JOIN functions f ON f.id = function"
    " WHERE (bytes ISNULL OR bytes > ?1) AND" CHOSEN "ORDER BY bytes DESC, key";

// A caller is at least as deep as its callees, so without a filter the roots say it all.
static const char depth_failures[] =
    "SELECT " NAMED
    " || iif(known_bytes > ?1 AND (worst_bytes NOTNULL OR direct), ' needs ' || " DEPTH_LEAD
    " || counted(known_bytes, 'byte') ||"
    "  ', over the limit of ' || show('#', ?1),"
    "  ' cannot be shown to stay within ' || counted(?1, 'byte') || ': ' || " FIRST_REASON
    ")" PATH STACK_ROWS
    "WHERE (worst_bytes ISNULL OR worst_bytes > ?1) AND (:filtered OR NOT called)"
    " AND" CHOSEN "ORDER BY known_bytes DESC, f.key";

static const char task_failures[] =
    "SELECT 'The ' || kind || ' ' || " NAMED " || iif(total_bytes NOTNULL, ' needs ' ||"
    "  counted(total_bytes, 'byte') || ' (' || show('#', added_bytes) || ' for interrupts), over"
    " its budget of ' || show('#', budget), ' cannot be shown to fit its budget of ' ||"
    "  counted(budget, 'byte') || ': ' ||"
    "  coalesce(" FIRST_REASON ", iif(process_stack, 'what an interrupt adds is not known',"
    " 'a handler that can interrupt it has no bound')))" PATH
    " FROM tasks t JOIN functions f ON f.id = t.function"
    " JOIN function_depths b ON b.function = f.id"
    " WHERE budget NOTNULL AND (total_bytes ISNULL OR total_bytes > budget)";

static uint64_t explain(struct view *view, const char *sql, uint64_t limit) {
    sqlite3_stmt *row = view_query(view, sql);
    sqlite3_bind_int64(row, 1, (int64_t)MIN_OF(limit, INT64_MAX));
    uint64_t count = 0;
    for (; db_next_row(view->db, row); count++) {
        if (count >= MOST_EXPLAINED || !view->stream)
            continue;
        SCOPED_TEXT struct text line = {0};
        text_append_safe(&line, db_column_text(row, 0));
        fprintf(view->stream, "%s\n", text_string(&line));
    }
    sqlite3_finalize(row);
    if (count > MOST_EXPLAINED && view->stream)
        fprintf(view->stream, "… and %lu more.\n", count - MOST_EXPLAINED);
    return count;
}

llscope_error *llscope_profile_check_stack(llscope_profile *profile,
                                           const llscope_stack_budget *given, FILE *stream,
                                           uint64_t *failures) {
    REQUIRE(profile && failures);
    llscope_stack_budget budget;
    TRY(options_read(given, &budget, sizeof budget));
    if (!given)
        budget.frame_bytes = budget.depth_bytes = LLSCOPE_UNKNOWN_BYTES;
    llscope_view_options options = {sizeof options, budget.filter};
    struct view view;
    llscope_error *error = view_open(&view, profile, &options, stream);
    bool limited = (budget.frame_bytes & budget.depth_bytes) != LLSCOPE_UNKNOWN_BYTES;
    if (!error && limited && !view_has(&view, LLSCOPE_COLLECT_FRAMES) && !view.db->error) {
        if (stream)
            fputs("The limit cannot be shown to hold: the profile has no frame sizes.\n", stream);
        *failures = 1;
        return view_close(&view);
    }
    if (!error && limited && !DB_NUMBER(view.db, "SELECT count(*)" STACK_ROWS "WHERE" STACK_FILTER))
        error = error_new(LLSCOPE_ERROR_NOT_FOUND, "there is no function to hold to the limit");
    uint64_t count = 0;
    if (!error && budget.frame_bytes != LLSCOPE_UNKNOWN_BYTES)
        count += explain(&view, frame_failures, budget.frame_bytes);
    if (!error && budget.depth_bytes != LLSCOPE_UNKNOWN_BYTES)
        count += explain(&view, depth_failures, budget.depth_bytes);
    if (!error)
        count += explain(&view, task_failures, 0);
    error_keep_first(&error, view_close(&view));
    if (!error)
        *failures = count;
    return error;
}
