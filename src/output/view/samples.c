// Sampled stacks.
#include "output/view/view.h"

// Each sample with each of its frames, which count outwards from 0.
#define PATHS                                                                                      \
    "WITH RECURSIVE places AS MATERIALIZED (SELECT *, " FRAME_LABEL " AS label"                    \
    "  FROM trace_frames WHERE trace ISNULL),"                                                     \
    " stacks AS MATERIALIZED (SELECT row_number() OVER (ORDER BY sum(cpu_ns) DESC) AS id, thread," \
    "  sample_stack, sum(count) AS count, sum(cpu_ns) AS cpu_ns FROM samples"                      \
    "  GROUP BY thread, sample_stack),"                                                            \
    " walk (stack, level, parent, frame) AS (SELECT s.id, 0, parent, frame FROM stacks s"          \
    "  JOIN sample_stacks n ON n.id = sample_stack UNION ALL SELECT stack, level + 1, n.parent,"   \
    "  n.frame FROM walk JOIN sample_stacks n ON n.id = walk.parent AND n.parent IS NOT n.id"      \
    "  AND coalesce(n.parent, 0) < n.id),"                                                         \
    " paths AS MATERIALIZED (SELECT stack, level, p.* FROM walk JOIN places p ON position = "      \
    "frame) "

#define ALL_NS "(SELECT 1.0 * sum(cpu_ns) FROM samples)"

void samples_print(struct view *view, bool with_lines) {
    if (!view_fact(view, "samples"))
        return;
    text_heading(view, "Samples");
    text_lines(view,
               "SELECT counted(coalesce(sum(count), 0), 'sample') || ' of ' ||"
               " show('@', coalesce(sum(cpu_ns), 0)) || ' of CPU time, in ' ||"
               " counted(count(DISTINCT thread), 'thread') ||"
               " iif(" SAMPLES_PARTIAL ", ', which is only part of the run.', '.') FROM samples");
    text_table(
        view, NULL,
        PATHS "SELECT sum(cpu_ns * own) AS \"@self\", sum(cpu_ns * own) / " ALL_NS " AS \"%share\","
              " sum(cpu_ns) / " ALL_NS " AS \"%with callees\", label AS \"&function\","
              " min(file) AS \"-file\" FROM (SELECT stack, label, key, min(level) = 0 AS own,"
              "  min(file) AS file FROM paths WHERE kind != 'gap' GROUP BY stack, label, key)"
              " JOIN stacks ON id = stack WHERE matches(label, file)"
              " GROUP BY label, key ORDER BY 1 DESC, 3 DESC");
    if (!with_lines)
        return;
    text_table(view, "Sampled lines",
               PATHS "SELECT sum(cpu_ns) AS \"@self\", sum(cpu_ns) / " ALL_NS " AS \"%share\","
                     " label AS \"&function\", file || ':' || line AS \"-where\","
                     " trim(replace(source_line(file, line), char(9), ' ')) AS \"^\""
                     " FROM paths JOIN stacks ON id = stack WHERE level = 0 AND line"
                     " AND matches(label, file) GROUP BY label, file, line ORDER BY 1 DESC");
    fputs("\n", view->stream);
    text_paragraph(view, "`llscope backtrace --folded` prints the stacks for a flame graph.");
}

void samples_json(struct view *view) {
    if (!view_fact(view, "samples")) {
        json_fields(view, "SELECT NULL AS samples");
        return;
    }
    json_fields(view, "SELECT " SAMPLES_PARTIAL " AS \"?samples_partial\"");
    json_top_rows(view, "samples",
                  PATHS
                  "SELECT thread, count, cpu_ns, coalesce(frames, '[]') AS \"*frames\" FROM stacks"
                  " LEFT JOIN (SELECT stack, json_group_array(json_object('function', name,"
                  "  'function_id', key, 'file', file, 'line', line, 'kind', kind,"
                  "  'library', library, 'note', note)) AS frames,"
                  "  max(matches(label, file)) AS matched"
                  "  FROM (SELECT * FROM paths ORDER BY stack, level) GROUP BY stack)"
                  " ON stack = id WHERE coalesce(matched, matches()) ORDER BY id");
}

// The format has no escapes, and reads a name that ends in a space and digits as a count.
void append_folded_frame(struct text *line, const char *label, const char *suffix) {
    text_add(line, line->length ? ";" : "");
    size_t start = line->length;
    SCOPED_TEXT struct text name = {0};
    append_brief_name(&name, label);
    text_append_safe(line, text_string(&name));
    line->failed |= name.failed;
    for (char *at = line->bytes + start; line->length > start && (at = strchr(at, ';'));)
        *at = ',';
    text_add(line, suffix);
    if (line->length > start && strchr("0123456789", line->bytes[line->length - 1]) &&
        strchr(line->bytes + start, ' '))
        text_add(line, "_");
}

// Stacks that differ only in their lines or threads are one, and weigh their microseconds.
static llscope_error *gather_folded(struct view *view, struct names *stacks, struct map *weights) {
    SCOPED_TEXT struct text line = {0};
    bool matched = false;
    sqlite3_stmt *row =
        view_query(view, PATHS
                   "SELECT level, label, kind = 'inlined', library ISNULL AND name NOTNULL, cpu_ns,"
                   " matches(label, file) FROM paths JOIN stacks ON id = stack"
                   " ORDER BY stack, level DESC");
    while (db_next_row(view->db, row)) {
        const char *suffix = db_column(row, 2) ? "_[i]" : db_column(row, 3) ? "_[j]" : "";
        append_folded_frame(&line, db_column_text(row, 1), suffix);
        matched |= db_column(row, 5);
        if (db_column(row, 0))
            continue;
        if (matched)
            db_fail(view->db, map_add(weights, names_intern(stacks, text_string(&line)) + 1UL,
                                      db_column(row, 4)));
        matched = false;
        text_clear(&line);
    }
    sqlite3_finalize(row);
    return text_check(line.failed ? &line : &stacks->text);
}

static void print_folded(struct view *view) {
    if (!view_fact(view, "samples")) {
        db_fail(view->db, error_new(LLSCOPE_ERROR_INPUT,
                                    "the profile has no samples: --collect=samples takes them"));
        return;
    }
    SCOPED(names_free) struct names stacks = {0};
    SCOPED_MAP struct map weights = {0};
    db_fail(view->db, gather_folded(view, &stacks, &weights));
    for (size_t at = 1; !view->db->error && at < stacks.text.length;
         at += strlen(stacks.text.bytes + at) + 1)
        fprintf(view->stream, "%s %lu\n", stacks.text.bytes + at,
                (map_get(&weights, at + 1) + 500) / 1000);
}

const struct view_kind folded_view = {print_folded};
