#include "output/view/indirect_calls.h"

// Each query starts with WITH_SITES or WITH_LINES, which define these:
//   counted  the rows of indirect_calls, with how many `sites` each stands for
//   targets  where each went, busiest first
#define WITH_COUNTS(counted, reached)                                                              \
    "WITH " counted ", targets AS MATERIALIZED (SELECT site, callee, name, key, count,"            \
    "  100.0 * count / sum(count) OVER (PARTITION BY site) AS percent,"                            \
    "  row_number() OVER (PARTITION BY site ORDER BY count DESC, key) AS rank"                     \
    " FROM " reached " JOIN functions ON id = callee ORDER BY site, rank) "
#define WITH_SITES                                                                                 \
    WITH_COUNTS("counted AS (SELECT *, 1 AS sites FROM indirect_calls)", "observed_targets")
#define WITH_LINES                                                                                 \
    WITH_COUNTS(                                                                                   \
        "alike AS MATERIALIZED (SELECT site, first FROM alike_indirect_sites),"                    \
        " counted AS MATERIALIZED (SELECT first AS site, sum(count) AS count, seen, possible,"     \
        "  count(*) AS sites FROM indirect_calls JOIN alike USING (site) GROUP BY first)",         \
        "(SELECT first AS site, callee, sum(count) AS count FROM observed_targets"                 \
        " JOIN alike USING (site) GROUP BY first, callee)")

#define CHOSEN_SITES                                                                               \
    " FROM (SELECT s.*, f.name, f.key, i.count, seen, possible, sites FROM counted i"              \
    "  JOIN sites s ON s.id = i.site JOIN functions f ON f.id = s.function"                        \
    "  WHERE :caller IN (0, f.id) AND (:callee = 0 OR s.id IN"                                     \
    "   (SELECT site FROM targets WHERE callee = :callee"                                          \
    "    UNION SELECT site FROM possible_targets WHERE function = :callee))"                       \
    "  AND (matches(f.name, s.file) OR s.id IN (SELECT site FROM targets WHERE matches(name)))) s" \
    " LEFT JOIN target_sets t ON t.site = s.id "

#define THAT_RAN                                                                                   \
    "LEFT JOIN (SELECT site, iif(count(*) = 1, 'only ' || label(name),"                            \
    "  group_concat(iif(rank <= 3, label(name) || printf(' %.0f%%', percent), NULL), ', ') ||"     \
    "  iif(count(*) > 3, ', ' || (count(*) - 3) || ' more', '')) AS went_to"                       \
    " FROM targets GROUP BY site) w ON w.site = s.id WHERE s.count "

#define PLACE_COLUMN SITE_PLACE SITE_COUNT_MARK "AS \"-where\""
#define OBSERVED_COLUMNS                                                                           \
    "SELECT s.count AS \"#calls\", s.name AS \"&indirect call in\"," PLACE_COLUMN                  \
    ", went_to AS \"~went to\""

// Many sites may share a list of targets, so each list is spelled only once.
#define LISTED                                                                                     \
    "(SELECT name, key FROM target_lists l JOIN functions ON id = l.function"                      \
    " WHERE l.target_list = list ORDER BY name, key)"
#define LISTS(columns)                                                                             \
    ", lists AS MATERIALIZED (SELECT list," columns                                                \
    " FROM (SELECT DISTINCT coalesce(target_list, 0) AS list" CHOSEN_SITES "WHERE t.site)) "
#define OWN_LIST "LEFT JOIN lists ON list = iif(t.site, coalesce(t.target_list, 0), NULL) "
#define FIRST_NAMES(limit)                                                                         \
    LISTS("(SELECT group_concat(label(name), ', ') FROM (SELECT name FROM " LISTED " LIMIT " limit \
          ")) AS first_names")
#define FIRST_POSSIBLE(limit)                                                                      \
    "coalesce(first_names || iif(possible > " limit ", ', …', ''),"                                \
    " iif(open IS 0, 'the call cannot happen', ''))"
#define WHOLE_LISTS                                                                                \
    LISTS("(SELECT json_group_array(name) FROM " LISTED ") AS names,"                              \
          " (SELECT json_group_array(key) FROM " LISTED ") AS keys")
#define WHOLE_LIST " names AS \"*possible\", keys AS \"*possible_ids\""

#define PREMISE_MARK "iif(s.id IN (SELECT site FROM premises), '*', '')"
#define PREMISE_LINES(shown)                                                                       \
    WITH_SITES "SELECT DISTINCT '* Assumes ' || p.text || '.'" CHOSEN_SITES                        \
               "JOIN premises p ON p.site = s.id WHERE " shown

// clang-format off
static const char possible_sql[] =
    WITH_LINES FIRST_NAMES("8") "SELECT s.name AS \"&call in\"," PLACE_COLUMN ", possible AS \"#targets\","
    " iif(open, 'open', 'closed') || " PREMISE_MARK " AS \"<set\"," FIRST_POSSIBLE("8") " AS \"^\""
    CHOSEN_SITES OWN_LIST "ORDER BY {order}, s.id";

// The possible targets are named only where they add to those that were reached.
static const char observed_sql[] =
    WITH_LINES FIRST_NAMES("3") OBSERVED_COLUMNS
    ", seen || ' of ' || possible || iif(open, '+', '') || " PREMISE_MARK " AS \">targets\","
    " iif(possible > seen, " FIRST_POSSIBLE("3") ", '') AS \"-possible?\""
    CHOSEN_SITES OWN_LIST THAT_RAN "ORDER BY {order}, s.id";

static const char report_sql[] =
    WITH_LINES "SELECT s.function, s.place, s.block, s.instruction, sites, s.count,"
    " iif(t.site, possible, NULL) AS possible, target_list, coalesce(open, 1) AS \"?open\","
    " coalesce(observed, '[]') AS \"*observed\"" CHOSEN_SITES
    "LEFT JOIN (SELECT site, json_group_array(json_object('function', callee, 'count', count))"
    "  AS observed FROM targets GROUP BY site) o ON o.site = s.id ORDER BY s.count DESC, s.id";
// clang-format on

void indirect_calls_summary(struct view *view) {
    text_table_of(view, NULL, 2,
                  WITH_LINES OBSERVED_COLUMNS CHOSEN_SITES THAT_RAN
                  "ORDER BY s.count DESC LIMIT 2");
}

bool indirect_calls_print_possible(struct view *view) {
    bool any = text_table(view, "Possible targets of indirect calls", possible_sql);
    text_lines(view, WITH_SITES
               "SELECT 'Open: code that llscope cannot see may supply another target.'" CHOSEN_SITES
               "WHERE open LIMIT 1");
    text_lines(view, PREMISE_LINES("true"));
    return any;
}

void indirect_calls_print_observed(struct view *view) {
    text_table(view, "Indirect calls", observed_sql);
    text_lines(view, WITH_SITES
               "SELECT 'Only ever one target: ' || show('#', sum(seen = 1)) || ' of the ' ||"
               " counted(count(*), 'site') || ' that ran.' || iif(max(open),"
               " ' A + means that unseen code may supply more targets.', '')" CHOSEN_SITES
               "WHERE s.count HAVING count(*)");
    text_lines(view, PREMISE_LINES("s.count"));
}

#define JSON_SITES(targets, join)                                                                  \
    "SELECT s.name AS caller, s.key AS caller_id," SITE_KEYS ", s.count," targets                  \
    ", coalesce(open, 1) AS \"?open\", signature_matches,"                                         \
    " contradicted IS 1 AS \"?contradicted\", coalesce(assumed, '[]') AS \"*assumptions\","        \
    " iif(s.count, seen = 1, NULL) AS \"?single_target\","                                         \
    " coalesce(observed, '[]') AS \"*observed\"" CHOSEN_SITES join                                 \
    "LEFT JOIN (SELECT site, json_group_array(json_object('name', name, 'id', key,"                \
    "  'count', count)) AS observed FROM targets GROUP BY site) o ON o.site = s.id"                \
    " LEFT JOIN (SELECT site, json_group_array(text) AS assumed FROM premises"                     \
    "  GROUP BY site) a ON a.site = s.id"                                                          \
    " ORDER BY {order}, s.id"
#define LIST_ID " iif(t.site, coalesce(t.target_list, 0), NULL) AS target_list"

void indirect_calls_json(struct view *view) {
    if (!view->options.target_lists) {
        json_top_rows(view, "indirect_sites",
                      WITH_SITES WHOLE_LISTS JSON_SITES(WHOLE_LIST, OWN_LIST));
        return;
    }
    json_top_rows(view, "indirect_sites", WITH_SITES JSON_SITES(LIST_ID, ""));
    json_rows(view, "target_lists",
              WITH_SITES WHOLE_LISTS "SELECT list AS id," WHOLE_LIST " FROM lists ORDER BY list");
}

void indirect_calls_json_for_report(struct view *view) {
    json_top_rows(view, "indirect", report_sql);
}
