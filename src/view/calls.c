#include "view/view.h"

static const struct sort_key keys[] = {{"calls", "count DESC"}, {"name", "name"}, {0}};

#define COUNTED "(SELECT value FROM facts WHERE key = 'calls')"

// A function that was not recorded has only the calls that recorded code made.
#define FUNCTIONS                                                                                  \
    " FROM (SELECT f.*, iif(" COUNTED ", coalesce(c.count, 0), NULL) AS count FROM functions f"    \
    "  LEFT JOIN (SELECT callee, sum(count) AS count FROM call_counts GROUP BY callee) c"          \
    "  ON c.callee = f.id WHERE c.count OR f.recorded OR (NOT " COUNTED " AND f.module))"          \
    " f WHERE matches(name, symbol, file) "

// Without counts, each direct call is an edge.
#define EDGES                                                                                      \
    " FROM (SELECT e.*, t.name, t.key FROM"                                                        \
    "  (SELECT site, callee, sum(count) AS count FROM call_counts GROUP BY site, callee"           \
    "   UNION ALL SELECT id, callee, NULL FROM sites WHERE kind = 'call' AND NOT " COUNTED ") e"   \
    "  JOIN functions t ON t.id = e.callee) e"                                                     \
    " LEFT JOIN sites s ON s.id = e.site LEFT JOIN (SELECT id, name AS caller, key AS caller_id"   \
    "  FROM functions) c ON c.id = s.function WHERE matches(name, caller, s.file) "

#define INDIRECT_SITES                                                                             \
    " FROM (SELECT s.*, f.name, f.key, iif(" COUNTED ","                                           \
    "   (SELECT coalesce(sum(count), 0) FROM call_counts WHERE site = s.id), NULL) AS count"       \
    "  FROM sites s JOIN functions f ON f.id = s.function WHERE kind = 'indirect') s"              \
    " LEFT JOIN target_sets t ON t.site = s.id WHERE matches(s.name, s.file) "

#define OBSERVED                                                                                   \
    "(SELECT name, key, sum(count) AS count FROM call_counts JOIN functions ON id = callee"        \
    " WHERE site = s.id GROUP BY id ORDER BY 3 DESC, key)"
#define POSSIBLE                                                                                   \
    "(SELECT name, key FROM possible_targets p JOIN functions ON id = p.function"                  \
    " WHERE p.site = s.id ORDER BY name, key)"

#define EDGE_COLUMNS                                                                               \
    " coalesce(caller, '<external>') AS \"&caller\", name AS \"&callee\"," SITE_PLACE              \
    " AS \"-where\""

#define OBSERVED_TEXT                                                                              \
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

static void print_possible(struct view *view) {
    if (!text_table(
            view, "Possible targets of indirect calls",
            "SELECT s.name AS \"&call in\"," SITE_PLACE " AS \"-where\","
            " " POSSIBLE_COUNT " AS \"#targets\", iif(open, 'open', 'closed') AS \"<set\","
            " coalesce((SELECT group_concat(brief(name), ', ') FROM (SELECT * FROM " POSSIBLE
            "  LIMIT 8)) || iif(" POSSIBLE_COUNT " > 8, ', …', ''),"
            "  iif(open, '', 'the call cannot happen')) AS \"~\"" INDIRECT_SITES
            "ORDER BY {order}, s.id"))
        text_paragraph(view, "There are no indirect calls.");
    text_lines(view, "SELECT 'Open: code that llscope cannot see may supply another target.'"
                     " FROM target_sets WHERE open LIMIT 1");
    text_table(view, "Direct calls", "SELECT" EDGE_COLUMNS EDGES "ORDER BY {order}, s.id");
    fputs("\n", view->stream);
    text_paragraph(view,
                   view_fact(view, "ran")
                       ? "This run counted no calls: --collect=calls does."
                       : "Nothing was run, so there are no counts: `llscope run` makes them.");
}

static void print_observed(struct view *view) {
    if (!text_table(
            view, "Functions",
            "SELECT count AS \"#calls\","
            " 1.0 * count / (SELECT sum(count) FROM call_counts) AS \"%share\","
            " name AS \"&function\", coalesce(file || coalesce(':' || line, ''), 'external')"
            " AS \"-where\"" FUNCTIONS "AND count ORDER BY {order}, key"))
        text_paragraph(view, "No calls to show.");
    text_table(view, "Call sites",
               "SELECT count AS \"#calls\"," EDGE_COLUMNS EDGES "ORDER BY {order}, s.id");
    text_table(view, "Indirect calls",
               OBSERVED_COLUMNS ", " POSSIBLE_COUNT
                                " || iif(open, ' + open', '') AS \">possible\"" INDIRECT_SITES
                                "AND s.count ORDER BY {order}, s.id");
    if (view_fact(view, "inlined"))
        fputs("\n", view->stream);
    print_inlining_hint(view);
}

static void print_text(struct view *view) {
    (view_fact(view, "calls") ? print_observed : print_possible)(view);
    text_notes(view, "calls");
}

static void print_json(struct view *view) {
    json_top_rows(view, "functions",
                  "SELECT key AS id, name, symbol, file, line, count AS calls,"
                  " recorded AS \"?recorded\"" FUNCTIONS "ORDER BY {order}, key");
    json_top_rows(
        view, "edges",
        "SELECT coalesce(caller, '<external>') AS caller,"
        " coalesce(caller_id, '<external>') AS caller_id, name AS callee, key AS callee_id,"
        " count, s.kind IS 'indirect' AS \"?indirect\", s.file, s.line, s.col AS \"column\","
        " coalesce(s.inlined, '[]') AS \"*inlined\","
        " coalesce(s.inlined_keys, '[]') AS \"*inlined_ids\", s.block, s.block_name, s.instruction,"
        " s.ir" EDGES "ORDER BY {order}, s.id, key");
    json_top_rows(view, "indirect_sites",
                  "SELECT s.name AS caller, s.key AS caller_id," SITE_KEYS ", s.count,"
                  " iif(t.site, (SELECT json_group_array(name) FROM " POSSIBLE
                  "), NULL) AS \"*possible\","
                  " iif(t.site, (SELECT json_group_array(key) FROM " POSSIBLE "), NULL)"
                  " AS \"*possible_ids\", coalesce(open, 1) AS \"?open\", signature_matches,"
                  " (SELECT json_group_array(json_object('name', name, 'id', key, 'count', count))"
                  "  FROM " OBSERVED ") AS \"*observed\"" INDIRECT_SITES "ORDER BY {order}, s.id");
    json_notes(view, "calls");
}

const struct view_kind calls_view = {print_text, print_json, keys};
