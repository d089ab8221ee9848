#include "output/view/trace_names.h"

#include "format/event.h"

// Each query takes a text, the chosen function and an id. It gives the function, whether it is
// wanted, the text, a place, and then the JSON keys.
enum { FIRST_KEY = 4 };

#define PLACE_KEYS " s.file, s.line, s.col AS \"column\", s.block, s.instruction "
#define IS_WANTED " ?2 IN (0, f.id) AND matches(f.name, f.symbol, s.file, s.place) "

static const char edge_sql[] =
    "SELECT f.id," IS_WANTED
    ", coalesce(label(f.name), '?') || coalesce('  ' || s.place, '') || ?1,"
    " NULL, f.name AS function, f.key AS function_id," PLACE_KEYS
    " FROM (SELECT 1) LEFT JOIN event_edges e ON e.id = ?3 LEFT JOIN functions f ON f.id = e.callee"
    " LEFT JOIN sites s ON s.id = e.site";

static const char site_sql[] =
    "SELECT f.id," IS_WANTED ", NULL, label(f.name) || ' ' || s.place, f.name AS function,"
    " f.key AS function_id," PLACE_KEYS ", s.id AS site"
    " FROM (SELECT ?1) LEFT JOIN sites s ON s.id = ?3 LEFT JOIN functions f ON f.id = s.function";

// Whether the object o is the one that the user typed, as ?1. A file may be given by any end of its
// path, unless that is the whole name of another.
#define BY_NAME "o.file || ':' || o.line"
#define BY_PATH "(SELECT path FROM files WHERE files.name = o.file) || ':' || o.line"
#define IS_CHOSEN                                                                                  \
    "(?1 IN (" OBJECT_LABEL ", " BY_NAME ", " BY_PATH ") OR"                                       \
    " ('/' || ?1 IN (substr(" BY_NAME ", -length(?1) - 1), substr(" BY_PATH ", -length(?1) - 1))"  \
    "  AND NOT EXISTS (SELECT 1 FROM files WHERE files.name || ':' || o.line = ?1)))"

static const char object_sql[] =
    "SELECT ?2, ?1 ISNULL OR " IS_CHOSEN ", iif(o.name ISNULL AND o.line, '[' || o.kind || ' ' ||"
    "  " OBJECT_LABEL " || ']', brief(" OBJECT_LABEL ")), NULL, " OBJECT_LABEL " AS object,"
    " nullif(o.id, 0) AS object_id, coalesce(o.kind, 'unknown') AS object_kind"
    " FROM (SELECT 1) LEFT JOIN objects o ON o.id = ?3";

void trace_names_free(struct trace_names *names) {
    names_free(&names->words);
    array_free(&names->list);
    map_free(&names->known);
}

static struct trace_name read_name(struct trace_names *names, sqlite3_stmt *row) {
    SCOPED_TEXT struct text words = {0};
    bool json = names->view->options.json;
    for (int i = FIRST_KEY; json && i < sqlite3_column_count(row); i++) {
        text_add(&words, ", ");
        json_append_field(&words, row, i);
    }
    text_add(&words, json ? "" : db_column_text(row, 2));
    db_fail(names->view->db, text_check(&words));
    return (struct trace_name){names_intern(&names->words, text_string(&words)),
                               names_intern(&names->words, db_column_text(row, 3)),
                               (uint32_t)db_column(row, 0), db_column(row, 1)};
}

static struct trace_name look_up(struct trace_names *names, uint64_t kind, const char *sql,
                                 uint32_t id, const char *text) {
    uint64_t position = map_get(&names->known, PAIR_KEY(kind, id));
    if (position)
        return names->list.items[position - 1];
    struct db *db = names->view->db;
    struct trace_name name = {0};
    DB_FOR (row, db, sql, TEXT(text), INT(names->view->function), INT(id))
        name = read_name(names, row);
    db_fail(db, text_check(&names->words.text));
    db_fail(db, PUSH(names->list, name));
    if (!db->error)
        db_fail(db, map_put(&names->known, PAIR_KEY(kind, id), names->list.count));
    return name;
}

enum { OF_SITE = 1, OF_OBJECT, OF_EDGE };

struct trace_name trace_name_of_edge(struct trace_names *names, uint32_t edge, uint32_t flags) {
    static const char *const remarks[] = {"", "  (tail call)", "  (resumed)"};
    unsigned remark = flags & TRACED_TAIL ? 1 : flags & TRACED_RESUMED ? 2 : 0;
    return look_up(names, OF_EDGE + remark, edge_sql, edge, remarks[remark]);
}

struct trace_name trace_name_of_site(struct trace_names *names, uint32_t site) {
    return look_up(names, OF_SITE, site_sql, site, NULL);
}

struct trace_name trace_name_of_object(struct trace_names *names, uint32_t object) {
    return look_up(names, OF_OBJECT, object_sql, object, names->view->options.object);
}

llscope_error *trace_names_check_object(struct trace_names *names) {
    const char *typed = names->view->options.object;
    if (!typed ||
        DB_NUMBER(names->view->db, "SELECT 1 FROM objects o WHERE " IS_CHOSEN, TEXT(typed)))
        return NULL;
    return error_new(
        LLSCOPE_ERROR_NOT_FOUND,
        "there is no object '%s'; give a name or a FILE:LINE that `llscope memory` lists", typed);
}
