#include "output/view/view.h"

static const struct sort_key keys[] = {
    {"calls", "count DESC"},
    {"instructions", "instructions DESC, count DESC"},
    {"name", "name"},
    {0},
};

#define COUNTED FACT("calls")
#define SITE_COUNTED CALLER_COUNTED("sites.function")
#define F_BLOCKS BLOCKS_KNOWN("f.id")

// A function that was not recorded has only the calls that recorded code made.
#define FUNCTIONS                                                                                  \
    " FROM (SELECT f.*, " CALLS_OF(                                                                \
        "c.count") " AS count,"                                                                    \
                   "  iif(" F_BLOCKS ","                                                           \
                   "   coalesce(instructions, 0), NULL) AS instructions FROM functions f"          \
                   "  LEFT JOIN (SELECT callee, sum(count) AS count FROM call_counts "             \
                   "GROUP BY callee) c"                                                            \
                   "  ON c.callee = f.id LEFT JOIN " EXECUTED " x ON x.function = f.id"            \
                   "  WHERE iif(:caller OR :callee, f.id IN (:caller, :callee),"                   \
                   "   c.count OR f.recorded OR x.instructions OR (NOT " COUNTED                   \
                   " AND f.module)))"                                                              \
                   " f WHERE matches(name, symbol, file) "

// Each direct call that is not counted is an edge too.
#define EDGES                                                                                      \
    " FROM (SELECT e.*, t.name, t.key, NULL AS instructions FROM"                                  \
    "  (SELECT site, callee, sum(count) AS count FROM call_counts GROUP BY site, callee"           \
    "   UNION ALL SELECT id, callee, NULL FROM sites WHERE kind = 'call' AND (NOT " COUNTED        \
    "    OR ((:caller OR :callee) AND NOT " SITE_COUNTED "))) e"                                   \
    "  JOIN functions t ON t.id = e.callee WHERE :callee IN (0, t.id)) e"                          \
    " LEFT JOIN sites s ON s.id = e.site LEFT JOIN (SELECT id, name AS caller, key AS caller_id"   \
    "  FROM functions) c ON c.id = s.function"                                                     \
    " WHERE :caller IN (0, s.function) AND matches(name, caller, s.file) "

#define INDIRECT_SITES                                                                             \
    " FROM (SELECT s.*, f.name, f.key, NULL AS instructions, iif(" COUNTED " AND NOT " LACKS_CALLS \
    ","                                                                                            \
    "   (SELECT coalesce(sum(count), 0) FROM call_counts WHERE site = s.id), NULL) AS count,"      \
    "  (SELECT count(DISTINCT callee) FROM call_counts WHERE site = s.id) AS seen"                 \
    "  FROM sites s JOIN functions f ON f.id = s.function WHERE kind = 'indirect'"                 \
    "  AND :caller IN (0, f.id) AND (:callee = 0 OR s.id IN"                                       \
    "   (SELECT site FROM call_counts WHERE callee = :callee"                                      \
    "    UNION SELECT site FROM possible_targets WHERE function = :callee))) s"                    \
    " LEFT JOIN target_sets t ON t.site = s.id WHERE (matches(s.name, s.file) OR EXISTS"           \
    "  (SELECT 1 FROM call_counts JOIN functions g ON g.id = callee"                               \
    "   WHERE site = s.id AND matches(g.name))) "

#define OBSERVED                                                                                   \
    "(SELECT name, key, sum(count) AS count FROM call_counts JOIN functions ON id = callee"        \
    " WHERE site = s.id GROUP BY id ORDER BY 3 DESC, key)"
#define POSSIBLE                                                                                   \
    "(SELECT name, key FROM possible_targets p JOIN functions ON id = p.function"                  \
    " WHERE p.site = s.id ORDER BY name, key)"

#define EDGE_COLUMNS                                                                               \
    " coalesce(caller, '<external>') AS \"&caller\", name AS \"&callee\"," SITE_PLACE              \
    " AS \"-where\""

#define OBSERVED_TEXT "iif(seen = 1, 'only ' || (SELECT brief(name) FROM " OBSERVED "), " SHARES ")"
#define SHARES                                                                                     \
    "(SELECT group_concat(brief(name) || printf(' %.0f%%', 100.0 * count / s.count), ', ')"        \
    "  FROM (SELECT * FROM " OBSERVED " LIMIT 3)) ||"                                              \
    " (SELECT iif(count(*) > 3, ', ' || (count(*) - 3) || ' more', '') FROM " OBSERVED ")"

#define OBSERVED_COLUMNS                                                                           \
    "SELECT s.count AS \"#calls\", s.name AS \"&indirect call in\"," SITE_PLACE " AS \"-where\","  \
    " " OBSERVED_TEXT " AS \"~went to\""

#define POSSIBLE_COUNT "(SELECT count(*) FROM possible_targets p WHERE p.site = s.id)"

static void print_inlining_hint(struct view *view) {
    if (view_fact(view, "inlined"))
        text_paragraph(view, "Inlining removed some calls; -O0 shows them all.");
}

void calls_summary(struct view *view) {
    if (!view_fact(view, "calls"))
        return;
    text_heading(view, "Calls");
    text_table(view, NULL,
               "SELECT count AS \"#calls\"," EDGE_COLUMNS EDGES "ORDER BY count DESC LIMIT 9");
    text_table_of(view, NULL, 2,
                  OBSERVED_COLUMNS INDIRECT_SITES "AND s.count ORDER BY s.count DESC LIMIT 2");
    print_inlining_hint(view);
}

#define POSSIBLE_TEXT(limit)                                                                       \
    "coalesce((SELECT group_concat(brief(name), ', ') FROM (SELECT * FROM " POSSIBLE               \
    "  LIMIT " limit ")) || iif(" POSSIBLE_COUNT " > " limit ", ', …', ''),"                       \
    " iif(open IS 0, 'the call cannot happen', ''))"

static bool print_possible_targets(struct view *view) {
    bool any =
        text_table(view, "Possible targets of indirect calls",
                   "SELECT s.name AS \"&call in\"," SITE_PLACE " AS \"-where\","
                   " " POSSIBLE_COUNT " AS \"#targets\", iif(open, 'open', 'closed') AS \"<set\","
                   " " POSSIBLE_TEXT("8") " AS \"~\"" INDIRECT_SITES "ORDER BY {order}, s.id");
    text_lines(
        view,
        "SELECT 'Open: code that llscope cannot see may supply another target.'" INDIRECT_SITES
        "AND open LIMIT 1");
    return any;
}

static void print_missing_counts(struct view *view) {
    fputs("\n", view->stream);
    text_paragraph(view,
                   view_fact(view, "ran")
                       ? "This run counted no calls: --collect=calls does."
                       : "Nothing was run, so there are no counts: `llscope run` makes them.");
}

static void print_instructions(struct view *view) {
    text_table(view, "IR instructions executed, by function",
               "SELECT instructions AS \"#instructions\","
               " 1.0 * instructions / (SELECT sum(instructions) FROM " EXECUTED ") AS \"%share\","
               " coalesce(instructions / count, '') AS \"#a call\", name AS \"&function\","
               " file || coalesce(':' || line, '') AS \"-where\"" FUNCTIONS
               "AND instructions ORDER BY instructions DESC, key");
    instructions_print_lines(view);
}

static void print_possible(struct view *view) {
    print_instructions(view);
    if (!print_possible_targets(view))
        text_paragraph(view, "There are no indirect calls.");
    text_table(view, "Direct calls", "SELECT" EDGE_COLUMNS EDGES "ORDER BY {order}, s.id");
    print_missing_counts(view);
}

static void print_indirect(struct view *view) {
    text_table(view, "Indirect calls",
               OBSERVED_COLUMNS
               ", seen || ' of ' || " POSSIBLE_COUNT " || iif(open, '+', '')"
               " AS \">targets\", " POSSIBLE_TEXT("3") " AS \"-possible\"" INDIRECT_SITES
                                                       "AND s.count ORDER BY {order}, s.id");
    text_lines(view, "SELECT 'Only ever one target: ' || show('#', sum(seen = 1)) || ' of the ' ||"
                     " counted(count(*), 'site') || ' that ran.' || iif(max(open),"
                     " ' A + means that unseen code may supply more targets.', '')" INDIRECT_SITES
                     "AND s.count HAVING count(*)");
}

static void print_observed(struct view *view) {
    text_lines(view, "SELECT 'Only part of the run was counted, so shares are of that part.'"
                     " WHERE " CALLS_PARTIAL " OR " BLOCKS_PARTIAL);
    if (!text_table(
            view, "Functions",
            "SELECT count AS \"#calls\","
            " 1.0 * count / (SELECT sum(count) FROM call_counts) AS \"%share\","
            " name AS \"&function\", coalesce(file || coalesce(':' || line, ''), 'external')"
            " AS \"-where\"" FUNCTIONS "AND count ORDER BY {order}, key"))
        text_paragraph(view, "No calls to show.");
    print_instructions(view);
    call_tree_excerpt(view);
    text_table(view, "Call sites",
               "SELECT count AS \"#calls\"," EDGE_COLUMNS EDGES "ORDER BY {order}, s.id");
    print_indirect(view);
    if (view_fact(view, "inlined"))
        fputs("\n", view->stream);
    print_inlining_hint(view);
}

void calls_print_neighbours(struct view *view) {
    SCOPED_TEXT struct text title = {0};
    DB_FOR (
        row, view->db,
        "SELECT 'Calls' || coalesce(' of ' || (SELECT brief(name) FROM functions WHERE id = ?), '')"
        " || coalesce(' made by ' || (SELECT brief(name) FROM functions WHERE id = ?), '')",
        INT(view->callee), INT(view->caller))
        text_add(&title, db_column_text(row, 0));
    db_fail(view->db, text_check(&title));
    if (!text_table(
            view, text_string(&title),
            "SELECT count AS \"#calls\", 1.0 * count / sum(count) OVER () AS "
            "\"%share\"," EDGE_COLUMNS
            ", trim(iif(s.kind = 'indirect', 'indirect', '') || coalesce("
            "  ' in inlined ' || brief(json_extract(s.inlined, '$[0]')), '')) AS \"-\"" EDGES
            "ORDER BY {order}, s.id, key")) {
        text_heading(view, text_string(&title));
        text_paragraph(view, view_fact(view, "calls") ? "None." : "No direct ones.");
    }
}

static void print_chosen(struct view *view) {
    calls_print_neighbours(view);
    SCOPED_TEXT struct text holders = {0};
    DB_FOR (row, view->db, "SELECT name FROM functions WHERE id = ?", INT(view->callee))
        append_inlined_into(view, &holders, db_column_text(row, 0));
    if (holders.length) {
        SCOPED_TEXT struct text words = {0};
        text_printf(&words, "It was also inlined into %s, where there is no call.", holders.bytes);
        text_paragraph(view, text_string(&words));
    }
    if (view_fact(view, "calls")) {
        print_indirect(view);
        return;
    }
    print_possible_targets(view);
    print_missing_counts(view);
}

static void print_text(struct view *view) {
    if (view->caller || view->callee)
        print_chosen(view);
    else
        (view_fact(view, "calls") ? print_observed : print_possible)(view);
    text_notes(view, "calls");
}

void calls_json_edges(struct view *view, const char *key) {
    json_top_rows(
        view, key,
        "SELECT coalesce(caller, '<external>') AS caller,"
        " coalesce(caller_id, '<external>') AS caller_id, name AS callee, key AS callee_id,"
        " count, s.kind IS 'indirect' AS \"?indirect\", s.file, s.line, s.col AS \"column\","
        " coalesce(s.inlined, '[]') AS \"*inlined\","
        " coalesce(s.inlined_keys, '[]') AS \"*inlined_ids\", s.block, s.block_name, s.instruction,"
        " s.ir" EDGES "ORDER BY {order}, s.id, key");
}

void calls_json_indirect_sites(struct view *view) {
    json_top_rows(view, "indirect_sites",
                  "SELECT s.name AS caller, s.key AS caller_id," SITE_KEYS ", s.count,"
                  " iif(t.site, (SELECT json_group_array(name) FROM " POSSIBLE
                  "), NULL) AS \"*possible\","
                  " iif(t.site, (SELECT json_group_array(key) FROM " POSSIBLE "), NULL)"
                  " AS \"*possible_ids\", coalesce(open, 1) AS \"?open\", signature_matches,"
                  " iif(s.count, seen = 1, NULL) AS \"?single_target\","
                  " (SELECT json_group_array(json_object('name', name, 'id', key, 'count', count))"
                  "  FROM " OBSERVED ") AS \"*observed\"" INDIRECT_SITES "ORDER BY {order}, s.id");
}

static void print_json(struct view *view) {
    json_top_rows(view, "functions",
                  "SELECT key AS id, name, symbol, file, line, count AS calls, instructions,"
                  " recorded AS \"?recorded\"" FUNCTIONS "ORDER BY {order}, key");
    calls_json_edges(view, "edges");
    calls_json_indirect_sites(view);
    if (!view->caller && !view->callee)
        instructions_json_lines(view);
    json_fields(view, "SELECT " CALLS_PARTIAL " AS \"?calls_partial\", " BLOCKS_PARTIAL
                      " AS \"?instructions_partial\"");
    json_notes(view, "calls");
}

const struct view_kind calls_view = {print_text, print_json, keys};
