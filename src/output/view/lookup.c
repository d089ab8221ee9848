// From what the user typed to a function.
#include "output/view/view.h"

#include "base/spelling.h"

#include <limits.h>

enum { LISTED = 8, LISTED_CHOICES = 30 };

// Columns: id, key, symbol, name.
static enum match match_row(struct view *view, sqlite3_stmt *row, const char *typed) {
    if (equal(db_column_text(row, 1), typed))
        return MATCH_ID;
    // Without brackets, a label is a name that other functions may answer to as well.
    SCOPED_TEXT struct text label = {0};
    if (strpbrk(typed, "<(["))
        view_append_label(view, &label, db_column_text(row, 3));
    if (equal(db_column_text(row, 2), typed) || (label.length && equal(label.bytes, typed)))
        return MATCH_WHOLE;
    return match_name(db_column_text(row, 3), typed);
}

void append_inlined_into(struct view *view, struct text *list, const char *name) {
    unsigned count = 0;
    DB_FOR (
        row, view->db,
        "WITH RECURSIVE around (id) AS (SELECT inlined_at FROM locations WHERE function_name = ?"
        " UNION SELECT inlined_at FROM locations JOIN around USING (id))"
        " SELECT DISTINCT label(function_name) FROM locations JOIN around USING (id)"
        " WHERE inlined_at ISNULL ORDER BY 1",
        TEXT(name))
        if (++count <= LISTED)
            text_printf(list, "%s%s", count > 1 ? ", " : "", db_column_text(row, 0));
    if (count > LISTED)
        text_printf(list, " and %u more", count - LISTED);
}

static llscope_error *explain_inlined(struct view *view, const char *typed) {
    SCOPED_TEXT struct text holders = {0};
    bool removed = false;
    DB_FOR (row, view->db,
            "SELECT 0, key, symbol, name FROM pass_functions UNION"
            " SELECT 0, function_name, function_name, function_name FROM locations"
            " WHERE inlined_at NOTNULL AND function_name NOTNULL") {
        if (holders.length || match_row(view, row, typed) == MATCH_NONE)
            continue;
        removed = true;
        append_inlined_into(view, &holders, db_column_text(row, 3));
    }
    if (!removed)
        return NULL;
    return error_new(LLSCOPE_ERROR_NOT_FOUND,
                     "'%s' has no code of its own: it was %s%s. Compile with -fno-inline or -O0 to "
                     "keep it apart",
                     typed, holders.length ? "inlined into " : "inlined or optimised away",
                     text_string(&holders));
}

static llscope_error *explain_unknown(struct view *view, const char *typed) {
    SCOPED_TEXT struct text alike = {0};
    SCOPED_TEXT struct text bare = {0};
    size_t best = SIZE_MAX;
    unsigned count = 0;
    DB_FOR (row, view->db,
            "SELECT DISTINCT name FROM functions f WHERE" IS_OWN(
                "f") "OR id IN (SELECT callee FROM sites) ORDER BY length(name), name") {
        text_clear(&bare);
        append_bare_name(&bare, db_column_text(row, 0));
        size_t distance = spelling_distance(typed, text_string(&bare));
        if (strlen(typed) > 2 && strcasestr(text_string(&bare), typed))
            distance = MIN_OF(distance, 1);
        if (distance < best) {
            best = distance;
            count = 0;
            text_clear(&alike);
        }
        if (distance == best && best != SIZE_MAX && count++ < LISTED)
            text_printf(&alike, "%s'%s'", count > 1 ? ", " : "", text_string(&bare));
    }
    return error_new(LLSCOPE_ERROR_NOT_FOUND, "there is no function '%s'; %s%s%s", typed,
                     count ? "did you mean " : "`llscope calls --all` lists them",
                     text_string(&alike), count ? "?" : "");
}

static llscope_error *list_matches(struct view *view, const char *typed, index_array *found) {
    unsigned best = UINT_MAX;
    DB_FOR (
        row, view->db,
        "SELECT id, key, iif(id IN (SELECT function FROM aliases WHERE symbol = ?1), ?1, symbol),"
        " name, prebuilt_in NOTNULL AND id NOT IN (SELECT callee FROM sites WHERE callee),"
        " removed IS 1 AND symbol IN (SELECT symbol FROM functions WHERE removed IS 0)"
        " FROM functions"
        " WHERE key NOT IN (SELECT a.symbol FROM aliases a WHERE a.function != id) ORDER BY key",
        TEXT(typed)) {
        enum match match = match_row(view, row, typed);
        // What only a library calls must not hide a function of the user's, nor a removed function
        // the one that has taken its place.
        unsigned rank = 2 * (match + (db_column(row, 4) ? MATCH_NONE : 0U)) + !!db_column(row, 5);
        if (rank > best || match == MATCH_NONE)
            continue;
        found->count = rank < best ? 0 : found->count;
        best = rank;
        TRY(PUSH(*found, (uint32_t)db_column(row, 0)));
    }
    return db_take_error(view->db);
}

// A template's ids run to hundreds of characters, so each choice has a number too.
static llscope_error *explain_ambiguous(struct view *view, const char *typed,
                                        const index_array *found) {
    SCOPED_TEXT struct text choices = {0};
    for (uint32_t i = 0; i < MIN_OF(found->count, LISTED_CHOICES); i++)
        DB_FOR (row, view->db,
                "SELECT iif(length(name) > 70, label(name), name) || ', ' ||"
                " coalesce(file || coalesce(':' || line, ''), prebuilt_in, 'external') || "
                "coalesce(', ' ||"
                "  (SELECT counted(calls, 'call') FROM function_calls WHERE function = ?1"
                "   AND calls), '') || iif(removed, ', removed', '') ||"
                " iif(length(key) > 50, '', ', id ' || key)"
                " FROM functions WHERE id = ?1",
                INT(found->items[i]))
            text_printf(&choices, "\n  %s#%u  %s", typed, i + 1, db_column_text(row, 0));
    return error_new(LLSCOPE_ERROR_ARGUMENT, "%u function%s called '%s'; pick one:%s%s",
                     found->count, found->count == 1 ? " is" : "s are", typed,
                     text_string(&choices), found->count > LISTED_CHOICES ? "\n  …" : "");
}

llscope_error *view_find_function(struct view *view, const char *name, uint32_t *function) {
    *function = 0;
    if (!name)
        return NULL;
    SCOPED_ARRAY index_array found = {0};
    TRY(list_matches(view, name, &found));
    const char *mark = found.count ? NULL : strrchr(name, '#');
    bool numbered = mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")];
    SCOPED_FREE char *stem = strndup(name, numbered ? (size_t)(mark - name) : SIZE_MAX);
    if (!stem)
        return error_no_memory();
    if (numbered)
        TRY(list_matches(view, stem, &found));
    if (!found.count) {
        TRY(explain_inlined(view, stem));
        return explain_unknown(view, stem);
    }
    uint64_t choice = numbered ? strtoull(mark + 1, NULL, 10) : found.count == 1;
    if (!choice || choice > found.count)
        return explain_ambiguous(view, stem, &found);
    *function = found.items[choice - 1];
    return NULL;
}
