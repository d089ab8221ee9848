// The findings, each as a sentence with its evidence and what to do.
#include "output/view/memory.h"

// "a, b and c", or "a, b, c and 4 more".
#define LISTED(array)                                                                              \
    " (SELECT group_concat(iif(key = 0, '', iif(key = 3 OR key + 1 = json_array_length(" array     \
    "), ' and ', ', ')) || iif(key = 3 AND json_array_length(" array ") > 4,"                      \
    " (json_array_length(" array ") - 3) || ' more', value), '') FROM json_each(" array            \
    ") WHERE key < 4) "

// clang-format off
#define WORDS                                                                                      \
    " (SELECT x.*, s.file, s.line, s.place, f.name AS function, f.key AS function_id,"             \
    "  t.name AS type_name, k.key AS type_key, t.bytes AS type_bytes,"                             \
    "  label(t.name) AS type_words, printf('%.0f%%', 100 * used) AS used_words,"                   \
    "  coalesce(brief(o.name), 'the block from ' || " OBJECT_LABEL ", 'unknown memory')"           \
    "   AS object_words," LISTED("x.fields") "AS field_words,"                                     \
    "  " LISTED("x.other_fields") "AS other_words,"                                                \
    "  (SELECT show('$', bytes) || ', ' || ways || '-way' FROM caches c WHERE c.level = x.level)"  \
    "   AS cache_words"                                                                            \
    "  FROM findings x JOIN sites s ON s.id = x.site JOIN functions f ON f.id = s.function"        \
    "  LEFT JOIN types t ON t.id = x.type LEFT JOIN type_keys k USING (type)"                      \
    "  LEFT JOIN objects o ON o.id = x.object"                                                     \
    "  WHERE (NOT :type OR x.type = :type) AND matches(t.name, o.name, f.name, s.place))"
// clang-format on

#define SENTENCE                                                                                   \
    " CASE kind"                                                                                   \
    " WHEN 'split_fields' THEN 'Hot fields lie apart: ' || field_words || ' of ' || type_words ||" \
    "  ' miss in ' || amount || ' different lines, of which ' || used_words || ' is used. Put"     \
    " them next to each other.'"                                                                   \
    " WHEN 'cold_fields' THEN 'Cold fields fill hot lines: the work is on ' || field_words ||"     \
    "  ', with ' || amount || ' of the ' || type_bytes || ' bytes of ' || type_words || ', and '"  \
    "  || used_words || ' of each line is used. Move ' || other_words || ' out of it.'"            \
    " WHEN 'stride' THEN 'A stride of ' || show('#', amount) || ' bytes through ' || object_words" \
    "  || ' uses ' || used_words || ' of each line. Change the order of the loops or of the"       \
    " data, so that neighbours are used together.'"                                                \
    " WHEN 'conflict' THEN 'Conflict misses: lines of ' || object_words || ' that would fit the"   \
    " cache (' || cache_words || ') crowd into few sets' || coalesce(', at a stride of ' ||"       \
    "  show('#', iif(amount > :line_bytes, amount, NULL)) || ' bytes', '') ||"                     \
    "  '. Pad its rows, or shift it, by a line.'"                                                  \
    " WHEN 'false_sharing' THEN 'False sharing: threads write different bytes of ' ||"             \
    "  iif(amount = 1, 'one line', show('#', amount) || ' lines') || ' of ' || object_words ||"    \
    "  coalesce(', in ' || field_words || ' of ' || type_words, '') ||"                            \
    "  '. Give each thread''s data a line of its own.'"                                            \
    " WHEN 'unread_fields' THEN 'Written and never read: ' || field_words || ', with ' || amount"  \
    "  || ' of the ' || type_bytes || ' bytes of ' || type_words || '. Unless a library reads"     \
    " them, remove them.'"                                                                         \
    " ELSE 'Written and never read: ' || show('$', amount) || ' of ' || object_words ||"           \
    "  '. Unless a library reads it, those writes can go.' END "

#define IN_ORDER " ORDER BY misses DESC, kind, place"

enum { MOST_FINDINGS = 5, MOST_IN_BRIEF = 3, MOST_IN_SUMMARY = 2 };

static void keep_steps(struct view *view) {
    figures_keep(view->profile, "finding_sites");
    figures_keep(view->profile, "finding_floors");
    figures_keep(view->profile, "costly_types");
    figures_keep_indexed(view->profile, "costly_charges", "field");
    figures_keep_by_id(view->profile, "rated_fields");
    figures_keep(view->profile, "wasteful_types");
    figures_keep(view->profile, "missing_fields");
    figures_keep(view->profile, "split_types");
    figures_keep(view->profile, "cold_types");
    figures_keep(view->profile, "read_coverage");
    figures_keep(view->profile, "sparse_places");
    figures_keep(view->profile, "strided_places");
}

static uint64_t print_sentences(struct view *view, bool in_summary) {
    keep_steps(view);
    uint64_t count = 0;
    sqlite3_stmt *row = view_query(
        view, "SELECT place || ', ' || " ABOUT " || show('#', misses) ||"
              " iif(kind = 'false_sharing', ' contended writes. ', ' misses. ') ||" SENTENCE
              ", kind = 'false_sharing' FROM" WORDS IN_ORDER);
    uint64_t most = in_summary            ? MOST_IN_SUMMARY
                    : view_is_brief(view) ? MOST_IN_BRIEF
                                          : MOST_FINDINGS;
    while (count < most && db_next_row(view->db, row)) {
        if (in_summary && db_column(row, 1))
            continue;
        if (!count++ && !in_summary)
            text_heading(view, "Findings");
        text_paragraph(view, db_column_text(row, 0));
    }
    sqlite3_finalize(row);
    return count;
}

uint64_t findings_summary(struct view *view) {
    return print_sentences(view, true);
}

void findings_print(struct view *view) {
    print_sentences(view, false);
}

void findings_json(struct view *view) {
    keep_steps(view);
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, "SELECT kind, misses, function, function_id, file, line, place, site,"
                   " type_name AS type, type_key AS type_id, fields AS \"*fields\","
                   " other_fields AS \"*cold_fields\", object, used AS line_use, level,"
                   " iif(kind IN ('stride', 'conflict'), amount, NULL) AS stride_bytes,");
    text_add(&sql, SENTENCE "AS text FROM" WORDS IN_ORDER);
    text_printf(&sql, " LIMIT %d", MOST_FINDINGS);
    json_rows(view, "findings", view_sql(view, &sql));
}
