// A function's IR as text, between its source lines.
#include "output/view/memory.h"
#include "output/view/remarks.h"

// What each site's count divides into: its targets, objects, reuse distances and next uses. A list
// shows the `most` largest parts, in the order of `position`.
#define PARTS(more)                                                                                \
    "parts (list, most, site, text, count, position) AS ("                                         \
    " SELECT 'targets', 12, site, label(name) || ' ' || show('#', count), count, -count"           \
    "  FROM observed_targets JOIN functions ON id = callee WHERE site IN chosen_sites"             \
    " UNION ALL SELECT 'objects', 2, a.site, coalesce(iif(o.name ISNULL AND o.line,"               \
    "   o.kind || ' from ', '') || brief(" OBJECT_LABEL "), 'unknown memory'),"                    \
    "  sum(count), -sum(count) FROM access_rows a LEFT JOIN objects o ON o.id = object"            \
    "  GROUP BY 3, 4" more ")"
#define LOCALITY_PARTS                                                                             \
    " UNION ALL SELECT 'reuse', 4, site, CASE WHEN cold THEN 'cold'"                               \
    "   WHEN bin < :sample_bin THEN 'under ' || :sample_lines WHEN bin < 2 THEN bin"               \
    "   ELSE show('#', 1 << (bin - 1)) || '–' || show('#', (1 << bin) - 1) END,"                   \
    "  sum(touches), min(bin) FROM touch_rows GROUP BY 3, 4"                                       \
    " UNION ALL SELECT 'next', 2, from_site,"                                                      \
    "  iif(to_site = from_site, 'here', b.kind || ' at ' || b.place) ||"                           \
    "   printf(', gap %,d', round(1.0 * sum(gap_sum) / sum(count))), sum(count), -sum(count)"      \
    "  FROM site_next_uses JOIN sites b ON b.id = to_site"                                         \
    "  GROUP BY from_site, to_site = from_site, b.kind, b.place"

// Each list in words, with the parts' shares.
#define LISTS                                                                                      \
    "lists AS MATERIALIZED (SELECT list, site, group_concat(printf('%s (%s)', text,"               \
    "  iif(share < 0.005, '<1%', printf('%.0f%%', 100 * share))), ', ') ||"                        \
    "  iif(part_count > most, ', …', '') AS text"                                                  \
    " FROM (SELECT * FROM (SELECT *, 1.0 * count / sum(count) OVER same AS share,"                 \
    "   count(*) OVER same AS part_count, row_number() OVER (same ORDER BY count DESC) AS rank"    \
    "   FROM parts WINDOW same AS (PARTITION BY list, site))"                                      \
    "  WHERE rank <= most ORDER BY list, site, position) GROUP BY list, site)"

// Block, instruction and a line of text, in the listing's order.
#define COMMENTS(more_parts)                                                                       \
    "WITH " PARTS(                                                                                 \
        more_parts) ", " LISTS ", comments (site, position, text) AS ("                            \
                    " SELECT site, 0, 'went to ' || text FROM lists WHERE list = 'targets'"        \
                    " UNION ALL SELECT site, 1, counted(count(function), 'possible target') ||"    \
                    "  iif(open, ', and any that unseen code supplies', '') ||"                    \
                    "  iif(count(function) BETWEEN 1 AND 6, ': ' || group_concat(label(name), ', " \
                    "'), '')"                                                                      \
                    "  FROM target_sets LEFT JOIN target_lists USING (target_list)"                \
                    "  LEFT JOIN functions ON id = function WHERE site IN chosen_sites GROUP BY "  \
                    "site"                                                                         \
                    " UNION ALL SELECT m.site, 2, counted(count, kind) || ', ' || " ABOUT          \
                    " || show('#', misses) ||"                                                     \
                    "  printf(' missed (%.1f%%)', 100.0 * misses / max(touches, 1)) ||"            \
                    "  coalesce('; in ' || text, '') FROM site_memory m JOIN sites ON id = m.site" \
                    "  LEFT JOIN lists l ON l.site = m.site AND list = 'objects'"                  \
                    " UNION ALL SELECT site, 3, 'reuse distance: ' || text FROM lists WHERE list " \
                    "= 'reuse'"                                                                    \
                    " UNION ALL SELECT site, 4, 'next use: ' || text FROM lists WHERE list = "     \
                    "'next'"                                                                       \
                    " UNION ALL SELECT site, 5, counted(allocations, 'allocation') || ', ' || "    \
                    "show('$', bytes) ||"                                                          \
                    "  coalesce(', peak ' || show('$', peak_bytes), '') FROM objects WHERE site "  \
                    "IN chosen_sites)"                                                             \
                    " SELECT block, instruction, text, site, position"                             \
                    " FROM comments JOIN sites ON id = site"                                       \
                    " UNION ALL SELECT block, instruction, 'the program crashed here', NULL, NULL" \
                    "  FROM crash_instructions WHERE function = :function AND faulted ORDER BY "   \
                    "1, 2, 4, 5"
static const char comments_sql[] = COMMENTS(LOCALITY_PARTS);
static const char excerpt_comments_sql[] = COMMENTS("");

static const char stretches_sql[] = "SELECT block, instruction, count FROM block_stretches"
                                    " WHERE function = :function ORDER BY 1, 2";

// Block, last instruction and first, in order. These are the start of the blocks that executed
// most, up to about 50 instructions in all, the three accesses that miss most, and where a crash
// stopped the function. What has less than a hundredth of its kind is left out.
static const char excerpt_sql[] =
    "SELECT block, last, first FROM (SELECT block, 0 AS first, shown - 1 AS last FROM"
    "  (SELECT block, shown, sum(shown) OVER (ORDER BY executed DESC, block) AS taken,"
    "    100 * executed >= sum(executed) OVER () AS matters FROM"
    "   (SELECT block, count * json_array_length(locations) AS executed,"
    "     min(json_array_length(locations), 30) AS shown FROM block_entries"
    "    WHERE function = :function AND count)) WHERE taken - shown < 40 AND (matters OR taken = "
    "shown)"
    " UNION ALL SELECT * FROM (SELECT block, max(0, instruction - 2), instruction FROM site_memory"
    "  JOIN sites ON id = site WHERE misses AND 100 * misses >= (SELECT sum(misses) FROM "
    "site_memory)"
    "  ORDER BY misses DESC, id LIMIT 3)"
    " UNION ALL SELECT block, max(0, instruction - 2), instruction FROM crash_instructions"
    "  WHERE function = :function) ORDER BY block, first";

enum { LONGEST_WITHOUT_EXCERPT = 150 };

#define INSTRUCTIONS(count, blocks)                                                                \
    "SELECT block, i.key, name, " count ", i.value, iif(i.key, NULL, locations) FROM " blocks      \
    ", json_each(instructions) i WHERE function = ? ORDER BY block, i.key"
static const char counted_instructions_sql[] = INSTRUCTIONS("count", "block_entries");
static const char instructions_sql[] = INSTRUCTIONS("NULL", "blocks");

static bool has_counts(struct view *view) {
    return DB_NUMBER(view->db, "SELECT 1 FROM block_counters WHERE function = ?",
                     INT(view->function));
}

// A query whose rows start with a block and an instruction, in the listing's order.
struct cursor {
    sqlite3_stmt *row;
    bool has_row;
};

struct listing {
    struct view *view;
    size_t margin_width;
    struct cursor comments, stretches, excerpt;
    uint64_t shown_block; // 1 + the last that has its label
    bool in_gap;          // of an excerpt
    struct text count, line;
    struct text locations; // the block's, as JSON
    const char *next_location;
    struct text source, last_source;
    struct line_remarks remarks;
};

static void listing_free(struct listing *listing) {
    struct text *texts[] = {&listing->count, &listing->line, &listing->locations, &listing->source,
                            &listing->last_source};
    sqlite3_finalize(listing->comments.row);
    sqlite3_finalize(listing->stretches.row);
    sqlite3_finalize(listing->excerpt.row);
    line_remarks_free(&listing->remarks);
    for (size_t i = 0; i < LENGTH(texts); i++) {
        db_fail(listing->view->db, text_check(texts[i]));
        text_free(texts[i]);
    }
}

static void advance(struct listing *listing, struct cursor *cursor) {
    cursor->has_row = db_next_row(listing->view->db, cursor->row);
}

static void open_cursor(struct listing *listing, struct cursor *cursor, const char *sql) {
    cursor->row = view_query(listing->view, sql);
    advance(listing, cursor);
}

static uint64_t position_of(sqlite3_stmt *row) {
    return PAIR_KEY(db_column(row, 0), db_column(row, 1));
}

static bool lies_before(const struct cursor *cursor, uint64_t position) {
    return cursor->has_row && position_of(cursor->row) < position;
}

static void put(struct listing *listing, const char *margin, enum tone tone, const char *lead,
                const char *text) {
    text_clear(&listing->line);
    text_add(&listing->line, lead);
    text_add(&listing->line, text);
    const char *line = text_string(&listing->line);
    if (listing->excerpt.row)
        text_fitted_line(listing->view, margin, listing->margin_width, tone, line, KEEP_START);
    else
        text_line(listing->view, margin, listing->margin_width, tone, line);
}

// Code from a system header stands under the user's line that it was inlined into.
static void print_source(struct listing *listing, uint64_t location) {
    struct view *view = listing->view;
    text_clear(&listing->source);
    for (uint64_t outer = 0; location; location = outer, outer = 0) {
        DB_FOR (row, view->db,
                "SELECT iif(system AND inlined_at < id, inlined_at, NULL),"
                " file || ':' || line || iif(inlined_at, ' (inlined ' || brief(function_name)"
                "  || ')', '')"
                " || coalesce('  ' ||" SOURCE_TEXT("file", "line") ", '')"
                                                                   " FROM locations WHERE id = ?",
                INT(location)) {
            outer = db_column(row, 0);
            text_clear(&listing->source);
            text_add(&listing->source, db_column_text(row, 1));
        }
    }
    const char *source = text_string(&listing->source);
    if (!*source || equal(source, text_string(&listing->last_source)))
        return;
    put(listing, "", TONE_DIM, "  ; ", source);
    text_clear(&listing->last_source);
    text_add(&listing->last_source, source);
}

// Each stands at the first instruction of its line, or of what was inlined there.
static void print_remarks(struct listing *listing, uint64_t location) {
    for (uint64_t outer = 0; location && listing->remarks.all.count; location = outer, outer = 0) {
        DB_FOR (
            row, listing->view->db,
            "SELECT iif(inlined_at < id, inlined_at, NULL), file, line FROM locations WHERE id = ?",
            INT(location)) {
            outer = db_column(row, 0);
            char lead[40];
            snprintf(lead, sizeof lead, "  ; ◆ line %lu: ", db_column(row, 2));
            for (const char *words;
                 (words = line_remarks_take(&listing->remarks, db_column_text(row, 1),
                                            (uint32_t)db_column(row, 2)));)
                put(listing, "", TONE_BOLD, lead, words);
        }
    }
}

static void set_count(struct listing *listing, sqlite3_stmt *row, int column) {
    text_clear(&listing->count);
    if (!db_column_is_null(row, column))
        format_count(&listing->count, (int64_t)db_column(row, column));
}

// Moves on to the row's instruction, and returns its location.
static uint64_t enter_instruction(struct listing *listing, sqlite3_stmt *row) {
    if (!db_column(row, 1)) {
        text_clear(&listing->locations);
        text_add(&listing->locations, db_column_text(row, 5));
        listing->next_location = text_string(&listing->locations);
    }
    const char *element = listing->next_location + (*listing->next_location != '\0');
    listing->next_location = element + strcspn(element, ",");
    return strtoull(element, NULL, 10);
}

static bool is_shown(struct listing *listing, sqlite3_stmt *row) {
    struct cursor *range = &listing->excerpt;
    while (lies_before(range, position_of(row)))
        advance(listing, range);
    return !range->row || (range->has_row && db_column(range->row, 0) == db_column(row, 0) &&
                           db_column(range->row, 2) <= db_column(row, 1));
}

static void print_label(struct listing *listing, sqlite3_stmt *row) {
    if (listing->in_gap && listing->shown_block)
        put(listing, "", TONE_DIM, "  ", "⋮");
    if (listing->shown_block == db_column(row, 0) + 1)
        return;
    listing->shown_block = db_column(row, 0) + 1;
    set_count(listing, row, 3);
    put(listing, text_string(&listing->count), TONE_BOLD, db_column_text(row, 2), ":");
    text_clear(&listing->last_source);
    if (db_column(row, 1))
        put(listing, "", TONE_DIM, "  ", "⋮");
}

static void print_instruction(struct listing *listing, sqlite3_stmt *row) {
    uint64_t location = enter_instruction(listing, row);
    if (!is_shown(listing, row)) {
        listing->in_gap = true;
        return;
    }
    print_label(listing, row);
    listing->in_gap = false;
    struct cursor *stretch = &listing->stretches;
    for (; lies_before(stretch, position_of(row) + 1); advance(listing, stretch))
        if (db_column(stretch->row, 0) == db_column(row, 0))
            set_count(listing, stretch->row, 2);
    print_source(listing, location);
    print_remarks(listing, location);
    put(listing, text_string(&listing->count), TONE_PLAIN, "  ", db_column_text(row, 4));
    struct cursor *comment = &listing->comments;
    for (; lies_before(comment, position_of(row) + 1); advance(listing, comment))
        if (position_of(comment->row) == position_of(row))
            put(listing, "", TONE_BOLD, "      ↳ ", db_column_text(comment->row, 2));
}

// Profiles of format 1 have blocks but no `define` lines.
static bool append_definition(struct view *view, uint32_t function, struct text *text) {
    bool found = false;
    DB_FOR (row, view->db,
            "SELECT coalesce(ir, 'define @' || symbol) || ' {' FROM functions LEFT JOIN definitions"
            " ON function = id WHERE id = ?1 AND EXISTS (SELECT 1 FROM blocks WHERE function = ?1)",
            INT(function)) {
        text_add(text, db_column_text(row, 0));
        found = true;
    }
    db_fail(view->db, text_check(text));
    return found;
}

enum form { PLAIN, COUNTED, EXCERPT };

static bool print_listing(struct view *view, uint32_t function, size_t margin_width,
                          enum form form) {
    SCOPED_TEXT struct text definition = {0};
    if (!append_definition(view, function, &definition))
        return false;
    SCOPED(listing_free) struct listing listing = {view, margin_width, .next_location = ""};
    if (form != PLAIN) {
        text_heading(view, form == EXCERPT    ? "The IR that ran most and missed most"
                           : has_counts(view) ? "IR, with the times that it ran"
                                              : "IR");
        db_fail(view->db, line_remarks_load(&listing.remarks, view));
        open_cursor(&listing, &listing.comments,
                    form == EXCERPT ? excerpt_comments_sql : comments_sql);
        open_cursor(&listing, &listing.stretches, stretches_sql);
    }
    if (form == EXCERPT)
        open_cursor(&listing, &listing.excerpt, excerpt_sql);
    else
        put(&listing, "", TONE_PLAIN, "", text_string(&definition));
    DB_FOR (row, view->db, form == PLAIN ? instructions_sql : counted_instructions_sql,
            INT(function))
        print_instruction(&listing, row);
    if (form != EXCERPT)
        put(&listing, "", TONE_PLAIN, "", "}");
    return true;
}

static size_t counted_margin(struct view *view) {
    SCOPED_TEXT struct text widest = {0};
    format_count(&widest,
                 DB_NUMBER(view->db, "SELECT max(count) FROM counted_blocks WHERE function = ?",
                           INT(view->function)));
    return has_counts(view) ? widest.length + 2 : 0;
}

bool listing_print(struct view *view) {
    return print_listing(view, view->function, counted_margin(view), COUNTED);
}

bool listing_print_excerpt(struct view *view) {
    return DB_NUMBER(
               view->db,
               "SELECT sum(json_array_length(locations)) > ? AND sum(count) FROM block_entries"
               " WHERE function = ?",
               INT(LONGEST_WITHOUT_EXCERPT), INT(view->function)) &&
           print_listing(view, view->function, counted_margin(view), EXCERPT);
}

bool listing_print_plain(struct view *view, uint32_t function, size_t indent) {
    return print_listing(view, function, indent, PLAIN);
}

bool listing_append(struct view *view, uint32_t function, struct text *text) {
    if (!append_definition(view, function, text))
        return false;
    DB_FOR (row, view->db, instructions_sql, INT(function)) {
        if (!db_column(row, 1))
            text_printf(text, "\n%s:", db_column_text(row, 2));
        text_printf(text, "\n  %s", db_column_text(row, 4));
    }
    text_add(text, "\n}\n");
    return true;
}
