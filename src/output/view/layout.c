// One type: its fields, holes and cache lines, with their counts. Those include the accesses that
// are charged to a type around it.
#include "output/view/memory.h"

#include "base/spelling.h"

enum { MOST_SUGGESTIONS = 5, LINES_SHOWN = 5, STRIP_CELLS = 64, MOST_STRIPS = 16 };

// From the exact id, through the name without its scopes and arguments, to any part of a name.
static const char candidates_sql[] =
    "SELECT type, label(key), CASE WHEN ?1 IN (key, label(key)) THEN 0"
    "  WHEN '::' || ?1 IN (substr(name, -length(?1) - 2), substr(brief(name), -length(?1) - 2))"
    "   THEN 1"
    "  WHEN instr('::' || name, '::' || ?1 || '<') AND name GLOB '*>' THEN 2"
    "  WHEN instr(lower(name), lower(?1)) THEN 3 ELSE 4 END"
    " FROM types JOIN type_keys ON type = id ORDER BY 3, length(key), key";
enum { PART_OF_NAME = 3 };

llscope_error *view_find_type(struct view *view, const char *name, uint32_t *type) {
    if (!name)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "this view needs a type");
    if (has_prefix_in(name, "struct class union") && strchr(name, ' ') &&
        strcspn(name, " ") <= strlen("struct"))
        name = strchr(name, ' ') + 1;
    SCOPED_TEXT struct text similar = {0};
    uint64_t best = UINT64_MAX, matches = 0, listed = 0;
    DB_FOR (row, view->db, candidates_sql, TEXT(name)) {
        best = MIN_OF(best, db_column(row, 2));
        const char *key = db_column_text(row, 1);
        if (db_column(row, 2) > best ||
            (best > PART_OF_NAME && spelling_distance(name, key) == SIZE_MAX))
            continue;
        *type = matches++ ? *type : (uint32_t)db_column(row, 0);
        if (listed++ < MOST_SUGGESTIONS)
            text_printf(&similar, "%s%s", similar.length ? ", " : "", key);
    }
    TRY(db_take_error(view->db));
    if (best < PART_OF_NAME)
        return matches == 1
                   ? NULL
                   : error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' fits %lu types: %s%s", name, matches,
                               text_string(&similar), listed > MOST_SUGGESTIONS ? ", …" : "");
    if (matches)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "no access is of a type '%s'; did you mean %s?",
                         name, text_string(&similar));
    return error_new(LLSCOPE_ERROR_NOT_FOUND,
                     best == UINT64_MAX
                         ? "no access is of a type '%s': the profile has no types, which need "
                           "--collect=memory and full debug info, as from -g"
                         : "no access is of a type '%s'; `llscope memory --all` lists the types",
                     name);
}

#define FIELDS " FROM fields JOIN field_figures ON field = id WHERE type = :type "

// Whether the count of reads says all: nothing else may have read the type's bytes.
#define OTHER_READS " (SELECT reads FROM type_other_reads WHERE type = :type) "

enum shade { SHADE_HOLE, SHADE_UNREAD, SHADE_COLD, SHADE_HOT };
static const char *const shades[] = {"·", "░", "▒", "█"};

static void print_strip(struct view *view, const uint8_t *cells, uint64_t line, uint64_t count) {
    SCOPED_TEXT struct text strip = {0};
    for (uint64_t i = 0; i < count; i++)
        text_add(&strip, shades[cells[i]]);
    char margin[24];
    snprintf(margin, sizeof margin, "%lu", line * view->line_bytes);
    text_line(view, margin, 8, TONE_PLAIN, text_string(&strip));
}

// A row for each of the first lines, with a character for each byte, or for each 64th of a line.
static void print_picture(struct view *view) {
    const uint64_t per_cell = MAX_OF(view->line_bytes / STRIP_CELLS, 1);
    const uint64_t per_line = view->line_bytes / per_cell;
    uint64_t bytes =
        (uint64_t)DB_NUMBER(view->db, "SELECT bytes FROM types WHERE id = ?", INT(view->type));
    uint64_t count = MIN_OF(bytes / per_cell + (bytes % per_cell != 0), MOST_STRIPS * per_line);
    uint8_t cells[MOST_STRIPS * STRIP_CELLS] = {0};
    sqlite3_stmt *row = view_query(
        view, "SELECT offset, bytes, CASE WHEN reads = 0 THEN 1"
              " WHEN (reads + writes) * 4 >= max(reads + writes) OVER () THEN 3 ELSE 2 END" FIELDS);
    while (db_next_row(view->db, row))
        for (uint64_t cell = db_column(row, 0) / per_cell;
             cell < count && cell * per_cell < db_column(row, 0) + db_column(row, 1); cell++)
            cells[cell] = MAX_OF(cells[cell], (uint8_t)db_column(row, 2));
    sqlite3_finalize(row);
    fputs("\n", view->stream);
    for (uint64_t first = 0; first < count; first += per_line)
        print_strip(view, cells + first, first / per_line, MIN_OF(per_line, count - first));
    if (count * per_cell < bytes)
        text_line(view, "", 8, TONE_DIM, "…");
    text_line(view, "", 8, TONE_DIM,
              view_has(view, LLSCOPE_COLLECT_MEMORY) ? "█ hot  ▒ seldom used  ░ never read  · hole"
                                                     : "▒ field  · hole");
}

// A line is numbered where a row is the first to start in it.
static const char rows_sql[] =
    "SELECT iif(offset / :line_bytes IS lag(offset / :line_bytes) OVER (ORDER BY offset, id), '',"
    "  offset / :line_bytes) AS \">line\","
    " offset || coalesce('.' || bit_offset, '') AS \">offset\","
    " coalesce(':' || bits, nullif(bytes, 0), '') AS \">bytes\", reads AS \"#reads\","
    " writes AS \"#writes\", misses AS \"#misses\", name AS \"~field\", declared AS \"-type\""
    " FROM (SELECT id, offset, bit_offset, bytes, bits, reads, writes, misses, name, "
    "declared" FIELDS
    "  UNION ALL SELECT 0, offset, NULL, bytes, NULL, '', '', '', '(hole)', NULL FROM type_holes"
    "  WHERE type = :type) ORDER BY offset, id";

static void print_unread(struct view *view) {
    text_lines(view,
               "SELECT 'Never read: ' || group_concat(name, ', ') || '. ' || CASE"
               " WHEN " MEMORY_PARTIAL " THEN 'Code that was not recorded may have read them.'"
               " WHEN" OTHER_READS "THEN 'The same objects had ' || counted(" OTHER_READS
               ", 'read') || ' of no type or of another, which may have been of them.'"
               " ELSE 'Only a library may have read them.' END" FIELDS
               "AND reads = 0 HAVING count(*)");
}

static void choose_figures(struct view *view) {
    figures_choose_nested(view->db, true);
    memory_keep_sites(view);
    figures_keep_by_id(view->profile, "field_figures");
}

static void print_text(struct view *view) {
    choose_figures(view);
    DB_FOR (row, view->db,
            "SELECT iif(length(key) > 160, label(key), key) FROM type_keys WHERE type = ?",
            INT(view->type))
        text_heading(view, db_column_text(row, 0));
    text_lines(view, "SELECT counted(bytes, 'byte') || ' in ' ||"
                     " counted((bytes + :line_bytes - 1) / :line_bytes, 'cache line') ||"
                     " coalesce(', with ' || (SELECT show('#', sum(bytes)) FROM type_holes"
                     "  WHERE type = :type) || ' in holes', '') ||"
                     " coalesce(', from ' || file || ':' || line, '') || '.'"
                     " FROM types WHERE id = :type");
    text_lines(view, "SELECT counted(reads, 'read') || ' and ' || counted(writes, 'write') ||"
                     " iif(nested, ', ' || show('#', nested) || ' of them within other types', '')"
                     " || '; ' || " ABOUT " || show('#', misses) || ' miss an LRU cache of ' ||"
                     " show('$', :cache_bytes) || iif(used ISNULL, '',"
                     "  printf(', and %.0f%% of the lines that they load is used', 100 * used))"
                     " || '.' FROM type_figures WHERE type = :type");
    print_picture(view);
    text_table_of(view, "Fields", view->options.top ? view->options.top : UINT64_MAX, rows_sql);
    if (!view_has(view, LLSCOPE_COLLECT_MEMORY)) {
        text_paragraph(view, "Nothing was run, so there are no counts: `llscope run` makes them.");
        return;
    }
    print_unread(view);
    findings_print(view);
    text_table_of(
        view, "Source lines", view->options.top ? view->options.top : LINES_SHOWN,
        "SELECT sum(misses) AS \"#misses\", sum(uses) AS \"#uses\", c.kind AS \"<access\","
        " f.name AS \"~field\", place AS \"-where\" FROM charge_rows c"
        " JOIN fields f ON f.id = field JOIN sites s ON s.id = site"
        " WHERE c.type = :type AND matches(f.name, place) GROUP BY place, field, c.kind"
        " ORDER BY 1 DESC, 2 DESC, place, field");
    memory_print_estimate(view);
    text_notes(view, "memory");
}

static void append_layouts(struct text *sql) {
    types_append_json_columns(sql);
    text_add(sql, ", nested AS nested_accesses, other_reads, coalesce(holes, '[]') AS \"*holes\"");
    types_append_json_tables(sql);
    text_add(sql,
             " LEFT JOIN (SELECT type, reads AS other_reads FROM type_other_reads) USING (type)"
             " LEFT JOIN (SELECT type, json_group_array(json_object('offset', offset,"
             "  'bytes', bytes)) AS holes FROM type_holes GROUP BY type) USING (type)");
}

static void print_json(struct view *view) {
    choose_figures(view);
    SCOPED_TEXT struct text sql = {0};
    append_layouts(&sql);
    text_add(&sql, " WHERE t.id = :type");
    json_fields(view, view_sql(view, &sql));
    json_fields(view, "SELECT :line_bytes AS line_bytes, :cache_bytes AS cache_bytes," ESTIMATE_KEYS
                      ", " MEMORY_PARTIAL " AS \"?partial\", iif('memory' IN collected,"
                      " (SELECT json_group_array(name)" FIELDS "AND reads = 0), NULL)"
                      " AS \"*never_read\"");
    findings_json(view);
    json_notes(view, "memory");
}

void report_layouts(struct view *view) {
    figures_choose_nested(view->db, true);
    SCOPED_TEXT struct text sql = {0};
    append_layouts(&sql);
    text_add(&sql, " WHERE count ORDER BY misses DESC, count DESC, key");
    json_top_rows(view, "layouts", view_sql(view, &sql));
    figures_choose_nested(view->db, false);
}

const struct view_kind layout_view = {print_text, print_json};
