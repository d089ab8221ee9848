// What leaves bounds unproven, and what the user can do about it.
#include "output/view/stack.h"

// The gaps that the chosen functions rest on, and those that the filter names.
#define MATTERS                                                                                    \
    " iif(:filtered, g.id IN (SELECT gap FROM reasons WHERE cycle IN (SELECT cycle FROM bounds"    \
    "  JOIN functions f ON f.id = function WHERE" STACK_FILTER ")) OR"                             \
    "  matches(a.name, c.name, c.symbol, c.file), g.weight) "

// How a line of assumptions names the gap. A prebuilt function's id and addresses change from one
// link to the next, so its symbol stands for all its calls where that is clear.
#define GAP_SUBJECT                                                                                \
    "iif(a.prebuilt_in NOTNULL, iif(a.key = a.symbol OR a.symbol IN (SELECT symbol FROM functions" \
    "  GROUP BY symbol HAVING count(*) > 1), a.key, a.symbol), a.key || iif(g.kind != 'indirect'," \
    " '', coalesce('@' || s.block || ':' || s.instruction, '@' || " GAP_ADDRESS ", '')))"

// A row for each line that would close some, with the gap that matters most.
#define WITH_LINES                                                                                 \
    "WITH lines AS MATERIALIZED (SELECT iif(g.kind = 'indirect', 'targets', g.kind) AS keyword,"   \
    " " GAP_SUBJECT " AS subject, g.id,"                                                           \
    " iif(g.kind = 'external', sum(g.weight), max(g.weight)) AS weight,"                           \
    " group_concat(DISTINCT iif(g.kind = 'indirect' AND a.prebuilt_in NOTNULL, " GAP_ADDRESS ","   \
    "  NULL)) AS addresses"                                                                        \
    " FROM gaps g" GAP_JOINS "WHERE assumption ISNULL AND caller NOTNULL AND" MATTERS              \
    "GROUP BY 1, 2)"

// The causes share the table's rows, but each has a few.
static const char gaps_sql[] = WITH_LINES
    ", ranked AS MATERIALIZED (SELECT lines.*, coalesce(cause, kind) AS why,"
    "  row_number() OVER (same ORDER BY lines.weight DESC, subject) AS rank,"
    "  count(*) OVER same AS alike, max(lines.weight) OVER same AS heaviest"
    "  FROM lines JOIN gaps USING (id) WINDOW same AS (PARTITION BY coalesce(cause, kind))),"
    " room (rows) AS MATERIALIZED (SELECT iif(count(*) <= :rows, :rows,"
    "  max(2, :rows / count(DISTINCT why))) FROM ranked)"
    " SELECT iif(rank = 1, why, '') AS \"<cause\","
    " iif(rank > rows, '… and ' || show('#', alike - rows) || ' more', a.name) AS \"&function\","
    " iif(rank > rows, '', " GAP_PLACE ") AS \"-where\","
    " iif(rank > rows, '', keyword || ' ' || assumed_word(subject) || CASE keyword"
    "  WHEN 'recursion' THEN ' DEPTH' WHEN 'targets' THEN ' FUNCTION...' ELSE ' BYTES' END)"
    " AS \"=line that closes it\" FROM room, ranked r JOIN gaps g ON g.id = r.id" GAP_JOINS
    "WHERE rank - 1 <= rows ORDER BY heaviest DESC, why, rank";

void stack_print_gaps(struct view *view) {
    if (!text_table_of(view, "Why bounds are unproven", UINT64_MAX, gaps_sql))
        return;
    text_lines(
        view, "SELECT '--suggest-assumptions writes these lines to fill in, and --assume FILE"
              " applies them.' || iif(count(DISTINCT function) > 1, ' --assume-external SIZE stands"
              " for every `external` line.', '') FROM gaps"
              " WHERE kind = 'external' AND assumption ISNULL AND weight");
}

void stack_print_assumptions(struct view *view) {
    text_table_of(
        view, "Assumptions", UINT64_MAX,
        "SELECT DISTINCT assumption AS \"~assumption\", '' AS \"-\" FROM gaps g" GAP_JOINS
        "WHERE assumption NOT IN (SELECT text FROM unused_assumptions) AND assumption NOTNULL"
        " AND (g.kind != 'premise' OR" MATTERS ")"
        " UNION ALL SELECT text, 'closes no gap (' || origin || ')' FROM unused_assumptions");
}

// Each recursion's functions, in order.
#define MEMBERS                                                                                    \
    "(SELECT cycle, bytes_per_level, f.name, f.key," STACK_FILTER "AS matching," IS_OWN(           \
        "f") "AS own FROM bounds JOIN cycles USING (cycle)"                                        \
             " JOIN functions f ON f.id = function ORDER BY cycle, own DESC, f.name, f.key)"

void stack_print_cycles(struct view *view) {
    text_table(view, "What each further level of a recursion adds",
               "SELECT bytes_per_level AS \"#bytes\", iif(count(*) > 4, label(name) || ' and ' ||"
               " show('#', count(*) - 1) || ' more', group_concat(label(name), ', '))"
               " AS \"~functions\" FROM " MEMBERS " GROUP BY cycle"
               " HAVING iif(:filtered, sum(matching), sum(own) OR cycle IN (SELECT cycle FROM gaps"
               "  JOIN bounds USING (function) WHERE kind = 'recursion' AND weight"
               "  AND assumption ISNULL))"
               " ORDER BY 1 DESC, 2");
}

void stack_json_cycles(struct view *view) {
    json_rows(view, "cycles",
              "SELECT json_group_array(name) AS \"*functions\","
              " json_group_array(key) AS \"*function_ids\", bytes_per_level FROM " MEMBERS
              " GROUP BY cycle HAVING sum(matching) ORDER BY sum(own) > 0 DESC, 3 DESC, 2");
}

static const char suggestions_sql[] = WITH_LINES
    " SELECT '# ' || keyword || ' ' || assumed_word(subject) || ' ' || coalesce(seen, '?') || '  # "
    "' || CASE g.kind"
    "  WHEN 'recursion' THEN 'the most calls of it that are nested' ||"
    "   iif(seen, ' (no run went deeper, but another may)', '')"
    "  WHEN 'external' THEN 'bytes, with all that it calls'"
    "  WHEN 'indirect' THEN 'the functions that it can call'"
    "  ELSE 'bytes beyond the fixed frame' END, iif(c.module, ', at ', ', in ') || " GAP_PLACE " ||"
    " iif(instr(addresses, ','), '; to tell its calls apart, add @ and one of ' ||"
    "  replace(addresses, ',', ' '), '') ||"
    " coalesce('; it ' || g.words, '') || coalesce('; perhaps ' || (SELECT "
    "group_concat(name, ' ') FROM"
    "  (SELECT name FROM possible_targets p JOIN functions t ON t.id = p.function"
    "   WHERE p.site = g.site AND g.kind = 'indirect' ORDER BY name LIMIT 8)), '')"
    " FROM lines JOIN gaps g USING (id) LEFT JOIN (SELECT function AS nested, calls AS seen FROM "
    "seen_recursion)"
    " ON nested = g.function AND g.kind = 'recursion'" GAP_JOINS "ORDER BY keyword, subject";

static void print_suggestions(struct view *view) {
    fputs("# Each line is a gap in the proof. To close one, remove its '#' and replace the '?'.\n"
          "# Then give this file to `llscope stack --assume FILE`.\n",
          view->stream);
    SCOPED_TEXT struct text line = {0};
    sqlite3_stmt *row = view_query(view, suggestions_sql);
    while (db_next_row(view->db, row)) {
        text_clear(&line);
        text_add(&line, db_column_text(row, 0));
        text_append_safe(&line, db_column_text(row, 1));
        fprintf(view->stream, "%s\n", text_string(&line));
    }
    sqlite3_finalize(row);
    db_fail(view->db, text_check(&line));
}

const struct view_kind assumptions_view = {print_suggestions};
