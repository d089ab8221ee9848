// Cache lines that several threads wrote.
#include "output/view/view.h"

#define WRITTEN_AT                                                                                 \
    " FROM line_sites x LEFT JOIN sites s ON s.id = x.site"                                        \
    " LEFT JOIN functions f ON f.id = s.function LEFT JOIN objects o ON o.id = x.object"           \
    " WHERE x.shared_line = l.id "

#define LINES                                                                                      \
    " FROM shared_lines l WHERE (matches('') OR EXISTS (SELECT 1" WRITTEN_AT                       \
    " AND matches(f.name, f.symbol, s.file, s.place, o.name, o.file))) "
#define IN_ORDER "ORDER BY contended_writes DESC, l.id"

#define WRITERS                                                                                    \
    "(SELECT thread, writes, mask FROM line_writers WHERE shared_line = l.id ORDER BY thread)"

// The first few values of a query's column `words`, and how many others there are.
#define FIRST_FEW(most, rows)                                                                      \
    "(SELECT group_concat(iif(rank <= " most ", words, NULL), ', ') ||"                            \
    " iif(count(*) > " most ", ' and ' || (count(*) - " most ") || ' more', '')"                   \
    " FROM (SELECT words, row_number() OVER () AS rank FROM (" rows ") WHERE words NOTNULL))"

// A field says more than the line that allocated it, so those come first.
#define OBJECTS_TEXT(most)                                                                         \
    FIRST_FEW(most,                                                                                \
              "SELECT coalesce(brief(coalesce(o.name, type_name)) || '.' || field,"                \
              " brief(o.name), last_part(" OBJECT_LABEL "), 'unknown memory') AS words" WRITTEN_AT \
              "GROUP BY 1 ORDER BY field ISNULL, min(s.id), 1")
#define PLACES_TEXT                                                                                \
    FIRST_FEW("2", "SELECT last_part(s.place) AS words" WRITTEN_AT                                 \
                   "GROUP BY s.place ORDER BY min(s.id), 1")
// Bytes that lie in many ranges are given by the first alone.
#define WRITERS_TEXT                                                                               \
    "(SELECT group_concat(iif(rank <= 3, thread || ':' || ranges, NULL), ' ') ||"                  \
    " iif(count(*) > 3, ' …', '') FROM (SELECT thread, row_number() OVER () AS rank,"              \
    "  iif(length(byte_ranges(mask)) <= 12, byte_ranges(mask), substr(byte_ranges(mask), 1,"       \
    "   instr(byte_ranges(mask), ',')) || '…') AS ranges FROM " WRITERS "))"

// The stored tables have no index, and every line looks up its own rows several times.
static void index_lines(struct view *view) {
    db_script(view->db,
              "CREATE TEMP TABLE IF NOT EXISTS line_sites AS"
              " SELECT shared_line, thread, site, object, type_name, field FROM shared_sites"
              " LEFT JOIN site_types USING (site);"
              "CREATE INDEX IF NOT EXISTS temp.sites_of_line ON line_sites (shared_line);"
              "CREATE TEMP TABLE IF NOT EXISTS line_writers AS"
              " SELECT shared_line, thread, writes, mask FROM shared_writers;"
              "CREATE INDEX IF NOT EXISTS temp.writers_of_line ON line_writers (shared_line)");
}

void sharing_summary(struct view *view) {
    index_lines(view);
    text_lines(view, "SELECT 'False sharing: threads write different bytes of one line of ' ||"
                     " " OBJECTS_TEXT("2") " || coalesce(', at ' || " PLACES_TEXT ", '') || ' (' ||"
                                           " counted(writes, 'write') || ').'" LINES
                                           "AND NOT overlapping " IN_ORDER " LIMIT 1");
}

void sharing_print(struct view *view) {
    index_lines(view);
    if (!text_table(
            view, "Lines that several threads wrote",
            "SELECT writes AS \"#writes\", iif(overlapping, 'true', 'false') AS \"<sharing\","
            " printf('0x%x', address) AS \"<line?\"," WRITERS_TEXT " AS \"^thread:bytes\","
            " " OBJECTS_TEXT("1") " AS \"~object\", " PLACES_TEXT
                                  " AS \"=written at\"" LINES IN_ORDER))
        return;
    text_lines(view,
               "SELECT iif(lines > kept, 'The profile keeps the busiest ' ||"
               " show('#', kept) || ' of ' || show('#', lines) || '. ', '') ||"
               " 'False sharing means that no two threads wrote the same bytes, so padding ends it."
               " It costs only if they wrote at the same time, and misses leave it out.'"
               " FROM sharing_totals");
}

void sharing_json(struct view *view) {
    index_lines(view);
    json_fields(view, "SELECT lines AS shared_line_count FROM sharing_totals");
    json_top_rows(
        view, "shared_lines",
        "SELECT printf('0x%x', address) AS address, process,"
        " iif(overlapping, 'true', 'false') AS sharing, NOT overlapping AS \"?false_sharing\","
        " writes, contended_writes,"
        " (SELECT json_group_array(json_object('thread', thread, 'writes', writes, 'bytes',"
        "   json('[[' || replace(replace(byte_ranges(mask), ',', '],['), '-', ',') || ']]')))"
        "  FROM " WRITERS ") AS \"*threads\","
        " (SELECT json_group_array(json_object('id', x.site, 'thread', x.thread,"
        "   'function', f.name, 'function_id', f.key, 'file', s.file, 'line', s.line,"
        "   'column', s.col, 'block', s.block, 'instruction', s.instruction,"
        "   'object_id', x.object, 'type', type_name, 'field', field))" WRITTEN_AT
        ") AS \"*sites\","
        " (SELECT json_group_array(json_object('id', id, 'kind', kind, 'name', name, 'file', file,"
        "   'line', line)) FROM objects WHERE id IN (SELECT object FROM line_sites"
        "   WHERE shared_line = l.id)) AS \"*objects\"" LINES IN_ORDER);
}
