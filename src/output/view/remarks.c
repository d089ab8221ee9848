// What the optimiser did and missed, by how much the code has run.
#include "output/view/remarks.h"

enum { MISSED_ROWS = 8, DONE_ROWS = 5 };

static const struct sort_key keys[] = {
    {"executed", "executed DESC"},
    {"place", "user_file, user_line"},
    {0},
};

static const char *after(const char *text, const char *words) {
    const char *found = strstr(text, words);
    return found ? found + strlen(words) : text;
}

void remarks_append_reason(struct text *text, const char *pass, const char *message) {
    const char *end = message + strlen(message);
    if (equal(pass, "inline")) {
        const char *site = strstr(message, " at callsite ");
        end = site ? site : end;
        message = after(after(message, " because "), "' with ");
    } else if (starts_with(message, "loop not vectorized")) {
        message = message[strlen("loop not vectorized")] == ':' ? after(message, ": ") : end;
    }
    for (; message < end; message++)
        text_append(text, *message == '\n' ? " " : message, 1);
}

static bool has_remarks(struct view *view) {
    return DB_NUMBER(view->db, "SELECT known FROM remark_coverage");
}

static void keep_regions(struct view *view) {
    figures_keep_indexed(view->profile, "counted_blocks", "function, block");
    figures_keep_by_id(view->profile, "region_instructions");
}

bool remarks_keep_decisions(struct view *view) {
    if (!has_remarks(view))
        return false;
    keep_regions(view);
    figures_keep_indexed(view->profile, "region_calls", "region");
    figures_keep_indexed(view->profile, "decision_remarks", "decision");
    figures_keep_by_id(view->profile, "decision_outcomes");
    figures_keep_by_id(view->profile, "decision_counts");
    return true;
}

#define REMARK_MATCHES                                                                             \
    IS_MATCH("pass_name, name, kind, message, function_name, callee_name, file, user_file")

#define OF_FUNCTION                                                                                \
    " decision IN (SELECT decision FROM function_decisions WHERE function = :function) "

#define LISTED(outcomes)                                                                           \
    "WITH listed AS MATERIALIZED (SELECT decision FROM" DECISIONS "WHERE outcome IN (" outcomes    \
    ") AND iif(:filtered, decision IN (SELECT decision FROM decision_remarks"                      \
    "  JOIN remarks ON id = remark WHERE :filtered AND" REMARK_MATCHES ")," IS_MAIN_DECISION       \
    ") AND (NOT :function OR" OF_FUNCTION ") ORDER BY {order}," BY_PASS                            \
    ", user_file, user_line, decision) "

#define FIRST_LISTED " FROM (SELECT * FROM listed LIMIT :rows)" JOIN_DECISIONS

#define SHARE "1.0 * executed / (SELECT sum(instructions) FROM function_instructions)"

static const char missed_sql[] =
    LISTED("'missed'") "SELECT coalesce(show('#', executed) || printf(' %5.1f%%', 100 * " SHARE "),"
                       "  iif('blocks' IN collected, '?', ''))," DECISION_WHAT
                       "|| ' at ' ||" DECISION_PLACE
                       "|| ', in ' || label(function_name)," SOURCE_TEXT(
                           "user_file", "user_line") "," DECISION_WHY ","
                                                     " (SELECT count(*) FROM listed)" FIRST_LISTED;

static void print_reasons(struct view *view, sqlite3_stmt *row, size_t margin) {
    text_fitted_line(view, db_column_text(row, 0), margin, TONE_BOLD, db_column_text(row, 1),
                     KEEP_GIST);
    SCOPED_TEXT struct text source = {0};
    text_printf(&source, "  %s", db_column_text(row, 2));
    if (*db_column_text(row, 2))
        text_fitted_line(view, "", margin, TONE_DIM, text_string(&source), KEEP_START);
    if (*db_column_text(row, 3))
        text_indented(view, margin + 4, db_column_text(row, 3));
}

static bool print_missed(struct view *view, const char *title) {
    SCOPED_TEXT struct text widest = {0};
    format_count(&widest, DB_NUMBER(view->db, "SELECT max(executed) FROM decision_counts"));
    size_t margin =
        view_has(view, LLSCOPE_COLLECT_BLOCKS) ? widest.length + strlen("   100.0%") : 0;
    sqlite3_stmt *row = view_query(view, missed_sql);
    uint64_t shown = 0, count = 0;
    for (; db_next_row(view->db, row); shown++) {
        if (!shown)
            text_heading(view, title);
        count = db_column(row, 4);
        print_reasons(view, row, margin);
    }
    sqlite3_finalize(row);
    text_more_rows(view, count - MIN_OF(count, shown));
    return shown;
}

static bool print_done(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, LISTED("'passed', 'analysis'") "SELECT");
    if (view_has(view, LLSCOPE_COLLECT_BLOCKS))
        text_add(&sql, " executed AS \"#executed\", " SHARE " AS \"%share\",");
    text_add(&sql,
             DECISION_WHAT "AS \"~what\"," DECISION_PLACE "AS \"-where\","
                           " function_name AS \"&function\"," DECISION_WHY "AS \"=LLVM says\","
                           " (SELECT count(*) FROM listed) AS \"+\"" FIRST_LISTED);
    return text_table(view, "Optimisations that were made", view_sql(view, &sql));
}

static void print_totals(struct view *view) {
    text_heading(view, "Remarks");
    text_lines(view,
               "WITH counts AS (SELECT pass_name, sum(outcome = 'passed') AS made,"
               "  sum(outcome = 'missed') AS missed FROM" DECISIONS "GROUP BY pass_name),"
               " words (pass_name, thing, done) AS (VALUES ('inline', 'call', 'inlined'),"
               "  ('loop-vectorize', 'loop', 'vectorised'))"
               " SELECT group_concat(show('#', made) || ' of ' || counted(made + missed, thing) ||"
               "  ' ' || done, ', and ') || '.' FROM words JOIN counts USING (pass_name)");
    text_lines(view, "SELECT 'That leaves out ' || counted(modules_without, 'module') ||"
                     " ' whose optimiser llscope did not listen to.' FROM remark_coverage"
                     " WHERE modules_without");
    if (!view_has(view, LLSCOPE_COLLECT_BLOCKS))
        text_paragraph(view,
                       "They are not ranked, since no blocks were counted. Use `llscope run "
                       "--remarks`, or `llscope cc --remarks --collect=blocks` and `record`.");
}

static void print_text(struct view *view) {
    if (!remarks_keep_decisions(view)) {
        text_paragraph(
            view,
            "This profile has no remarks. `llscope run --remarks` and `llscope cc --remarks` keep "
            "them. IR has them only if llscope optimises it, as with -O2, and Rust needs `llscope "
            "cargo build --remarks`.");
        return;
    }
    print_totals(view);
    view->default_rows = MISSED_ROWS;
    bool any =
        print_missed(view, view_has(view, LLSCOPE_COLLECT_BLOCKS)
                               ? "Missed, by the IR instructions that the loop or line executed"
                               : "Missed");
    view->default_rows = DONE_ROWS;
    if (!print_done(view) && !any)
        text_paragraph(view, view->has_filter ? "No remark matches." : "The optimiser made none.");
    text_notes(view, "remarks");
}

void remarks_print_of_function(struct view *view) {
    const char *order = view->order;
    view->order = keys->order;
    if (remarks_keep_decisions(view))
        print_missed(view, "Missed optimisations");
    view->order = order;
}

// Messages name functions by their symbols.
#define MESSAGE                                                                                    \
    "replace(replace(message, quote(symbol), char(39) || function_name || char(39)),"              \
    " coalesce(callee_symbol, ''), coalesce(callee_name, ''))"

void remarks_json(struct view *view) {
    if (!has_remarks(view)) {
        json_fields(view, "SELECT NULL AS remarks");
        return;
    }
    const char *order = view->order;
    view->order = view->function ? keys->order : order;
    keep_regions(view);
    json_top_rows(
        view, "remarks",
        "SELECT kind, pass_name AS pass, name, function_name AS function, key AS function_id, file,"
        " line, col AS \"column\", " MESSAGE " AS message, executed, m.count,"
        " callee_name AS callee, user_file, user_line, of_loop AS \"?of_loop\","
        " m.outdated AS \"?outdated\" FROM merged_remarks m JOIN remarks USING (id)"
        " WHERE" REMARK_MATCHES "AND (NOT :function OR function = :function"
        "  OR region IN (SELECT region FROM region_blocks WHERE function = :function))"
        " ORDER BY {order}, m.outdated, kind = 'passed'," BY_PASS
        ", kind DESC, file, line, col, id");
    view->order = order;
}

void remarks_json_for_report(struct view *view) {
    view->order = keys->order;
    if (remarks_keep_decisions(view))
        json_rows(
            view, "missed",
            LISTED(
                "'missed'") "SELECT" DECISION_KEYS ","
                            " label(function_name) AS function, key AS function_id" FIRST_LISTED);
    else
        json_fields(view, "SELECT NULL AS missed");
}

static void print_json(struct view *view) {
    remarks_json(view);
    json_fields(view, "SELECT known AND modules_without AS \"?partial\" FROM remark_coverage");
    json_notes(view, "remarks");
}

const struct view_kind remarks_view = {print_text, print_json, keys};
