// A function's IR as text, between its source lines.
#include "output/view/memory.h"
#include "output/view/remarks.h"

// What each site's count divides into: its targets, objects, reuse distances and next uses. A list
// shows the `most` largest parts, in the order of `position`.
#define PARTS                                                                                      \
    "parts (list, most, site, text, count, position) AS ("                                         \
    " SELECT 'targets', 12, site, brief(name) || ' ' || show('#', count), count, -count"           \
    "  FROM observed_targets JOIN functions ON id = callee WHERE site IN chosen_sites"             \
    " UNION ALL SELECT 'objects', 2, a.site, coalesce(iif(o.name ISNULL AND o.line,"               \
    "   o.kind || ' from ', '') || brief(" OBJECT_LABEL "), 'unknown memory'),"                    \
    "  sum(count), -sum(count) FROM access_rows a LEFT JOIN objects o ON o.id = object"            \
    "  GROUP BY 3, 4"                                                                              \
    " UNION ALL SELECT 'reuse', 4, site, CASE WHEN cold THEN 'cold'"                               \
    "   WHEN bin < :sample_bin THEN 'under ' || :sample_lines WHEN bin < 2 THEN bin"               \
    "   ELSE show('#', 1 << (bin - 1)) || '–' || show('#', (1 << bin) - 1) END,"                   \
    "  sum(touches), min(bin) FROM touch_rows GROUP BY 3, 4"                                       \
    " UNION ALL SELECT 'next', 2, from_site,"                                                      \
    "  iif(to_site = from_site, 'here', b.kind || ' at ' || b.place) ||"                           \
    "   printf(', gap %,d', round(1.0 * sum(gap_sum) / sum(count))), sum(count), -sum(count)"      \
    "  FROM site_next_uses JOIN sites b ON b.id = to_site"                                         \
    "  GROUP BY from_site, to_site = from_site, b.kind, b.place)"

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
static const char comments_sql[] =
    "WITH " PARTS ", " LISTS ", comments (site, position, text) AS ("
    " SELECT site, 0, 'went to ' || text FROM lists WHERE list = 'targets'"
    " UNION ALL SELECT site, 1, counted(count(function), 'possible target') ||"
    "  iif(open, ', and any that unseen code supplies', '') ||"
    "  iif(count(function) BETWEEN 1 AND 6, ': ' || group_concat(brief(name), ', '), '')"
    "  FROM target_sets LEFT JOIN target_lists USING (target_list)"
    "  LEFT JOIN functions ON id = function WHERE site IN chosen_sites GROUP BY site"
    " UNION ALL SELECT m.site, 2, counted(count, kind) || ', ' || " ABOUT " || show('#', misses) ||"
    "  printf(' missed (%.1f%%)', 100.0 * misses / max(touches, 1)) ||"
    "  coalesce('; in ' || text, '') FROM site_memory m JOIN sites ON id = m.site"
    "  LEFT JOIN lists l ON l.site = m.site AND list = 'objects'"
    " UNION ALL SELECT site, 3, 'reuse distance: ' || text FROM lists WHERE list = 'reuse'"
    " UNION ALL SELECT site, 4, 'next use: ' || text FROM lists WHERE list = 'next'"
    " UNION ALL SELECT site, 5, counted(allocations, 'allocation') || ', ' || show('$', bytes) ||"
    "  coalesce(', peak ' || show('$', peak_bytes), '') FROM objects WHERE site IN chosen_sites)"
    " SELECT block, instruction, text FROM comments JOIN sites ON id = site"
    " ORDER BY block, instruction, site, position";

#define INSTRUCTIONS(count, blocks)                                                                \
    "SELECT block, i.key, name, " count ", i.value, iif(i.key, NULL, locations) FROM " blocks      \
    ", json_each(instructions) i WHERE function = ? ORDER BY block, i.key"
static const char counted_instructions_sql[] = INSTRUCTIONS("count", "block_entries");
static const char instructions_sql[] = INSTRUCTIONS("NULL", "blocks");

static bool has_counts(struct view *view) {
    return DB_NUMBER(view->db, "SELECT 1 FROM block_counters WHERE function = ?",
                     INT(view->function));
}

struct listing {
    struct view *view;
    size_t margin_width;
    sqlite3_stmt *comments;
    bool has_comment;
    struct text count, line;
    struct text locations; // the block's, as JSON
    const char *next_location;
    struct text source, last_source;
    struct line_remarks remarks;
};

static void listing_free(struct listing *listing) {
    struct text *texts[] = {&listing->count, &listing->line, &listing->locations, &listing->source,
                            &listing->last_source};
    sqlite3_finalize(listing->comments);
    line_remarks_free(&listing->remarks);
    for (size_t i = 0; i < LENGTH(texts); i++) {
        db_fail(listing->view->db, text_check(texts[i]));
        text_free(texts[i]);
    }
}

static void put(struct listing *listing, const char *margin, enum tone tone, const char *lead,
                const char *text) {
    text_clear(&listing->line);
    text_add(&listing->line, lead);
    text_add(&listing->line, text);
    text_line(listing->view, margin, listing->margin_width, tone, text_string(&listing->line));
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
                " || coalesce('  ' || trim(replace(source_line(file, line), char(9), ' ')), '')"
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

static void start_block(struct listing *listing, sqlite3_stmt *row) {
    text_clear(&listing->count);
    if (!db_column_is_null(row, 3))
        format_count(&listing->count, (int64_t)db_column(row, 3));
    put(listing, text_string(&listing->count), TONE_BOLD, db_column_text(row, 2), ":");
    text_clear(&listing->last_source);
    text_clear(&listing->locations);
    text_add(&listing->locations, db_column_text(row, 5));
    listing->next_location = text_string(&listing->locations);
}

static void print_instruction(struct listing *listing, sqlite3_stmt *row) {
    if (!db_column(row, 1))
        start_block(listing, row);
    const char *element = listing->next_location + (*listing->next_location != '\0');
    listing->next_location = element + strcspn(element, ",");
    print_source(listing, strtoull(element, NULL, 10));
    print_remarks(listing, strtoull(element, NULL, 10));
    put(listing, text_string(&listing->count), TONE_PLAIN, "  ", db_column_text(row, 4));
    sqlite3_stmt *comment = listing->comments;
    while (listing->has_comment && PAIR_KEY(db_column(comment, 0), db_column(comment, 1)) <=
                                       PAIR_KEY(db_column(row, 0), db_column(row, 1))) {
        put(listing, "", TONE_BOLD, "      ↳ ", db_column_text(comment, 2));
        listing->has_comment = db_next_row(listing->view->db, comment);
    }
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

static bool print_listing(struct view *view, uint32_t function, size_t margin_width, bool counts) {
    SCOPED_TEXT struct text definition = {0};
    if (!append_definition(view, function, &definition))
        return false;
    SCOPED(listing_free) struct listing listing = {view, margin_width, .next_location = ""};
    if (counts) {
        text_heading(view,
                     has_counts(view) ? "IR, with the times that each block was entered" : "IR");
        db_fail(view->db, line_remarks_load(&listing.remarks, view));
        listing.comments = view_query(view, comments_sql);
        listing.has_comment = db_next_row(view->db, listing.comments);
    }
    put(&listing, "", TONE_PLAIN, "", text_string(&definition));
    DB_FOR (row, view->db, counts ? counted_instructions_sql : instructions_sql, INT(function))
        print_instruction(&listing, row);
    put(&listing, "", TONE_PLAIN, "", "}");
    return true;
}

bool listing_print(struct view *view) {
    SCOPED_TEXT struct text widest = {0};
    format_count(&widest,
                 DB_NUMBER(view->db, "SELECT max(count) FROM counted_blocks WHERE function = ?",
                           INT(view->function)));
    return print_listing(view, view->function, has_counts(view) ? widest.length + 2 : 0, true);
}

bool listing_print_plain(struct view *view, uint32_t function, size_t indent) {
    return print_listing(view, function, indent, false);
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
