// Sampled stacks.
#include "output/view/view.h"

#define ALL_NS "(SELECT 1.0 * cpu_ns FROM sample_totals)"

void samples_print(struct view *view, bool with_lines) {
    if (!view_has(view, LLSCOPE_COLLECT_SAMPLES))
        return;
    text_heading(view, "Samples");
    text_lines(view, "SELECT counted(count, 'sample') || ' of ' || show('@', cpu_ns) ||"
                     " ' of CPU time, in ' || counted(threads, 'thread') ||"
                     " iif(" SAMPLES_PARTIAL ", ', which is only part of the run.', '.')"
                     " FROM sample_totals");
    text_table(view, NULL,
               "SELECT sum(self_ns) AS \"@self\", sum(self_ns) / " ALL_NS " AS \"%share\","
               " sum(total_ns) / " ALL_NS " AS \"%with callees\", label AS \"&function\","
               " min(file) AS \"-file\" FROM stack_function_times WHERE matches(label, file)"
               " GROUP BY label, key ORDER BY 1 DESC, 3 DESC");
    if (!with_lines)
        return;
    text_table(view, "Sampled lines",
               "SELECT sum(cpu_ns) AS \"@self\", sum(cpu_ns) / " ALL_NS " AS \"%share\","
               " label AS \"&function\", file || ':' || line AS \"-where\"," SOURCE_TEXT(
                   "file", "line") "AS \"=\""
                                   " FROM sampled_frames CROSS JOIN frame_samples USING (position)"
                                   " WHERE line AND matches(label, file) GROUP BY label, file, "
                                   "line ORDER BY 1 DESC");
    fputs("\n", view->stream);
    text_paragraph(view, "`llscope backtrace --folded` prints the stacks for a flame graph.");
}

void samples_json(struct view *view) {
    if (!view_has(view, LLSCOPE_COLLECT_SAMPLES)) {
        json_fields(view, "SELECT NULL AS samples");
        return;
    }
    json_fields(view, "SELECT " SAMPLES_PARTIAL " AS \"?samples_partial\"");
    json_top_rows(view, "samples",
                  "SELECT thread, count, cpu_ns, coalesce(frames, '[]') AS \"*frames\""
                  " FROM thread_stacks"
                  " LEFT JOIN (SELECT stack, json_group_array(json_object('function', name,"
                  "  'function_id', key, 'file', file, 'line', line, 'kind', kind,"
                  "  'library', library, 'note', note)) AS frames,"
                  "  max(matches(label, file)) AS matched"
                  "  FROM (SELECT * FROM thread_stack_frames ORDER BY stack, level) GROUP BY stack)"
                  " USING (stack) WHERE coalesce(matched, matches()) ORDER BY stack");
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
    sqlite3_stmt *row = view_query(
        view, "SELECT level, label, kind = 'inlined', library ISNULL AND name NOTNULL, cpu_ns,"
              " matches(label, file) FROM thread_stack_frames"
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
    if (!view_has(view, LLSCOPE_COLLECT_SAMPLES)) {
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
