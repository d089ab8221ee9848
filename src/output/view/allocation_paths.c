// What each path of calls allocated, and the wrappers that were seen through.
#include "output/view/memory.h"

// The frames of the row p, from the innermost outwards. A parent comes before its child, so that a
// damaged tree cannot make this loop.
#define OUTWARDS                                                                                   \
    "WITH RECURSIVE outwards AS (SELECT * FROM path_frames WHERE id = p.path_frame UNION ALL"      \
    " SELECT f.* FROM outwards i JOIN path_frames f ON f.id = i.parent AND f.id < i.id)"

// A frame matches if any from it outwards does, which is found for all at once.
#define PATHS                                                                                      \
    " FROM (SELECT * FROM path_allocations WHERE NOT :filtered OR path_frame IN (WITH RECURSIVE"   \
    "  links AS MATERIALIZED (SELECT id, parent FROM path_frames WHERE parent < id),"              \
    "  inwards (id) AS (SELECT id FROM path_frames WHERE matches(function_name, file)"             \
    "   UNION SELECT l.id FROM inwards i JOIN links l ON l.parent = i.id) SELECT id FROM inwards)" \
    " ) p JOIN objects o ON o.id = p.object "
#define LARGEST_FIRST "ORDER BY p.bytes DESC, p.allocations DESC, p.object, p.path_frame"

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

// Text begins at the line that wanted the memory, and has only the first few frames.
#define FROM_THE_LINE                                                                              \
    "(" OUTWARDS " SELECT group_concat(iif(rank < 6, frame, '…'), ' ← ') FROM"                     \
    " (SELECT brief(function_name) || coalesce(':' || line, '') AS frame,"                         \
    "   row_number() OVER (ORDER BY id DESC) AS rank FROM outwards"                                \
    "  WHERE id <= coalesce((SELECT max(id) FROM outwards WHERE function_name = o.function_name"   \
    "   AND line IS o.line), id) LIMIT 6))"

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
    text_lines(
        view,
        "WITH listed AS (SELECT row_number() OVER ranking AS rank, show('$', p.bytes) || ' in ' ||"
        "  counted(p.allocations, 'allocation') || ', peak ' || show('$', p.peak_bytes) ||"
        "  iif(p.unfreed_bytes, ', ' || show('$', p.unfreed_bytes) || ' never freed', '') ||"
        "  iif(p.unread_bytes, ', ' || show('$', p.unread_bytes) || ' never read', '') ||"
        "  ', misses ' || show('#', misses) || ', lifetime ' || show('#', lifetime) AS figures,"
        "  iif(row_number() OVER ranking > :rows, NULL, " FROM_THE_LINE ") AS path" PATHS
        "  WINDOW ranking AS (" LARGEST_FIRST "))"
        " SELECT line FROM (SELECT rank, 0, figures AS line FROM listed WHERE rank <= :rows UNION "
        "ALL"
        "  SELECT rank, 1, '  ' || coalesce(path, 'outside recorded code') FROM listed WHERE rank "
        "<= :rows"
        "  UNION ALL SELECT max(rank), 2, '… and ' || count(*) || ' more (--top N, --filter REGEX)'"
        "  FROM listed WHERE rank > :rows HAVING count(*) ORDER BY 1, 2)");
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
