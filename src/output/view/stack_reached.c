// The deepest stack that the run reached.
#include "output/view/stack.h"

#define FRAMES                                                                                     \
    " FROM reached_frames r LEFT JOIN functions f ON f.id = function"                              \
    " WHERE thread = (SELECT thread FROM reached_stack) "

// Text has the first steps and the last, and this many frames at each end of a step.
enum { TEXT_STEPS = 2, TEXT_FRAMES = 3 };

void stack_print_reached(struct view *view) {
    char sql[2048];
    snprintf(sql, sizeof sql,
             "WITH steps AS (SELECT step, repeats, count(*) AS frames,"
             "  group_concat(iif(rank <= %2$d OR rank > frames - %2$d, name, iif(rank = %2$d + 1, "
             "'…', NULL)), ' → ') AS names"
             "  FROM (SELECT step, repeats, coalesce(label(name), '(recursion)') AS name,"
             "   count(*) OVER (PARTITION BY step) AS frames,"
             "   row_number() OVER (PARTITION BY step ORDER BY position) AS rank" FRAMES
             "ORDER BY position)"
             "  GROUP BY step ORDER BY step)"
             " SELECT 'Reached in this run: ' || iif(exact, '', 'at least ') || counted(bytes, "
             "'byte') ||"
             " ', without probes and library frames: ' || (SELECT group_concat(iif(step > %1$d AND "
             "step < last, NULL, iif(step = %1$d AND step < last, '…',"
             "  iif(repeats = 1, names, show('#', repeats) || ' × ' || iif(frames = 1, names, '(' "
             "|| names || ')')))),"
             "  ' → ') FROM steps, (SELECT max(step) AS last FROM steps)) FROM reached_stack",
             TEXT_STEPS, TEXT_FRAMES);
    text_lines(view, sql);
}

// Column 2 has the names, and column 3 the ids.
static void print_path(struct view *view, const char *key, int column) {
    SCOPED_TEXT struct text step = {0};
    const char *comma = "";
    fprintf(view->stream, ",\n \"%s\": [", key);
    DB_FOR (row, view->db,
            "SELECT min(repeats, 1 << 22), step IS NOT lead(step) OVER (ORDER BY position), name, "
            "key" FRAMES "ORDER BY position") {
        text_add(&step, step.length ? "," : "");
        text_append_json(&step, db_column_text(row, column));
        if (!db_column(row, 1))
            continue;
        for (int64_t turn = sqlite3_column_int64(row, 0); turn > 0; turn--, comma = ",")
            fprintf(view->stream, "%s%s", comma, text_string(&step));
        text_clear(&step);
    }
    fputs("]", view->stream);
}

void stack_json_reached(struct view *view) {
    json_fields(view, "SELECT bytes AS reached_bytes, exact AS \"?reached_exact\" FROM (SELECT 1) "
                      "LEFT JOIN reached_stack");
    if (!DB_NUMBER(view->db, "SELECT has_path FROM reached_stack")) {
        json_fields(view, "SELECT NULL AS reached_path, NULL AS reached_path_ids");
        return;
    }
    print_path(view, "reached_path", 2);
    print_path(view, "reached_path_ids", 3);
}
