// What each path of calls allocated, and the wrappers that were seen through.
#include "output/view/memory.h"
#include "output/view/path_labels.h"

// A frame matches if any from it outwards does, which is found for all at once.
#define PATHS                                                                                      \
    " FROM (SELECT * FROM path_allocations WHERE NOT :filtered OR path_frame IN (WITH RECURSIVE"   \
    "  links AS MATERIALIZED (SELECT id, parent FROM path_frames WHERE parent < id),"              \
    "  inwards (id) AS (SELECT id FROM path_frames WHERE matches(function_name, file)"             \
    "   UNION SELECT l.id FROM inwards i JOIN links l ON l.parent = i.id) SELECT id FROM inwards)" \
    " ) p JOIN objects o ON o.id = p.object "
#define LARGEST_FIRST "ORDER BY p.bytes DESC, p.allocations DESC, p.object, p.path_frame"
#define LISTED_PATHS                                                                               \
    "SELECT p.path_frame, o.function_name, o.line" PATHS LARGEST_FIRST " LIMIT :rows"

// Whole paths for each allocation of a long chain would be quadratic, so the paths share a fixed
// number of frames. A path that is cut ends in a frame that is named '…'.
#define OVER_FRAMES(value)                                                                         \
    "(WITH RECURSIVE outwards (id, parent, function_name, file, line, col, is_inlined, room) AS (" \
    " SELECT id, parent, function_name, file, line, col, is_inlined,"                              \
    "  (SELECT max(400, 250000 / count(*)) FROM allocation_paths)"                                 \
    " FROM path_frames WHERE id = p.path_frame UNION ALL"                                          \
    " SELECT f.id, f.parent, f.function_name, f.file, f.line, f.col, f.is_inlined, room - 1"       \
    " FROM outwards i JOIN path_frames f ON f.id = i.parent AND f.id < i.id WHERE room)"           \
    " SELECT json_group_array(" value ") FROM outwards)"
#define FRAME_NAMES OVER_FRAMES("iif(room, function_name, '…')")
#define FRAME_PLACES                                                                               \
    OVER_FRAMES("json_object('file', iif(room, file, NULL), 'line', iif(room, line, NULL),"        \
                " 'column', iif(room, col, NULL),"                                                 \
                " 'inlined', json(iif(room AND is_inlined, 'true', 'false')))")

void allocation_paths_print(struct view *view) {
    text_lines(
        view,
        "SELECT 'Objects are grouped past the wrapper' || iif(count(*) = 1, ' ', 's ') ||"
        " group_concat(iif(rank <= 12, name, NULL), ', ') ||"
        " iif(count(*) > 12, ' and ' || (count(*) - 12) || ' more', '') ||"
        " '. To stop that, record with --keep-wrappers.'"
        " FROM (SELECT brief(w.name) AS name, row_number() OVER (ORDER BY sum(allocations) DESC, "
        "w.name) AS rank"
        "  FROM wrappers w JOIN objects o ON o.id = object GROUP BY 1 ORDER BY 2) HAVING count(*)");
    if (!DB_NUMBER(view->db, "SELECT 1 FROM allocation_paths"))
        return;
    // A path needs the whole width, so this is no table.
    text_heading(view, "Allocations by path");
    SCOPED(path_labels_free) struct path_labels labels = {0};
    db_fail(view->db, path_labels_load(&labels, view, LISTED_PATHS));
    sqlite3_stmt *row = view_query(
        view, "SELECT show('$', p.bytes) || ' in ' || counted(p.allocations, 'allocation') ||"
              " ', peak ' || show('$', p.peak_bytes) ||"
              " iif(p.unfreed_bytes, ', ' || show('$', p.unfreed_bytes) || ' never freed', '') ||"
              " iif(p.unread_bytes, ', ' || show('$', p.unread_bytes) || ' never read', '') ||"
              " ', misses ' || show('#', misses) || ', lifetime ' || show('#', lifetime),"
              " count(*) OVER ()" PATHS LARGEST_FIRST " LIMIT :rows");
    uint64_t shown = 0, count = 0;
    for (; db_next_row(view->db, row) && shown < labels.paths.count; shown++) {
        text_paragraph(view, db_column_text(row, 0));
        text_indented(view, 2 * (size_t)TEXT_INDENT, path_labels_get(&labels, shown));
        count = db_column(row, 1);
    }
    sqlite3_finalize(row);
    text_more_rows(view, count - shown);
    text_paragraph(
        view, "A lifetime is the mean number of touches that the run made while a block was live.");
}

void allocation_paths_json(struct view *view) {
    if (!view_has_contexts(view)) {
        json_fields(view, "SELECT NULL AS wrappers, NULL AS allocation_paths");
        return;
    }
    json_fields(view, "SELECT json_group_array(name) AS \"*wrappers\" FROM (SELECT DISTINCT name "
                      "FROM wrappers ORDER BY 1)");
    json_top_rows(view, "allocation_paths",
                  "SELECT " FRAME_NAMES " AS \"*path\", " FRAME_PLACES " AS \"*places\", object,"
                  " o.kind, p.allocations, p.bytes, p.peak_bytes, p.unfreed_allocations,"
                  " p.unfreed_bytes, p.unread_allocations, p.unread_bytes, lifetime, misses" PATHS
                      LARGEST_FIRST);
}

void report_allocation_paths(struct view *view) {
    SCOPED(path_labels_free) struct path_labels labels = {0};
    db_fail(view->db, path_labels_load(&labels, view, LISTED_PATHS));
    struct json_writer writer = {view};
    json_start_rows(&writer, "paths");
    for (uint64_t i = 0; i < labels.paths.count; i++) {
        json_start_row(&writer);
        text_add(&writer.out, "\"text\": ");
        text_append_json(&writer.out, path_labels_get(&labels, i));
    }
    json_end_rows(&writer);
}
