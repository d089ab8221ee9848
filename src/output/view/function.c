// One function, with every answer about it.
#include "output/view/memory.h"
#include "output/view/stack.h"

#define OWN_BLOCKS BLOCKS_KNOWN(":function")
#define OWN_ACCESSES ACCESSES_KNOWN(":function")

#define SUBJECT                                                                                    \
    " FROM (SELECT *, " CALLS_OF(                                                                  \
        "entries") " AS calls,"                                                                    \
                   "  iif(" OWN_BLOCKS ", (SELECT coalesce(sum(instructions), 0) FROM " EXECUTED   \
                   "   WHERE function = :function), NULL) AS instructions FROM functions f,"       \
                   "  (SELECT sum(count) AS entries FROM call_counts WHERE callee = :function)"    \
                   "  WHERE id = :function) f"                                                     \
                   " LEFT JOIN frames r ON r.function = f.id LEFT JOIN bounds b ON b.function = "  \
                   "f.id "

#define PASSES                                                                                     \
    "(SELECT p.name, phase, sum(x.self_ns) AS self_ns FROM pass_pairs x"                           \
    " JOIN passes p ON p.id = pass JOIN pass_functions g ON g.id = pass_function"                  \
    " JOIN functions f ON f.symbol = g.symbol AND f.module = g.module WHERE f.id = :function"      \
    " GROUP BY p.name, phase ORDER BY 3 DESC, 1)"

#define ACCESS_TOTALS                                                                              \
    "(SELECT coalesce(sum(iif(kind = 'read', count, 0)), 0) AS reads,"                             \
    " coalesce(sum(iif(kind = 'write', count, 0)), 0) AS writes,"                                  \
    " coalesce(sum(misses), 0) AS misses, sum(touches) AS touches"                                 \
    " FROM " SITE_SUMS " JOIN sites ON id = site)"

static const struct sort_key keys[] = {{"count", "count DESC"}, {0}};

static void print_identity(struct view *view) {
    SCOPED_TEXT struct text holders = {0};
    DB_FOR (row, view->db,
            "SELECT name || coalesce('  ' || " FUNCTION_PLACE ", ''), name, module FROM functions f"
            " WHERE id = ?",
            INT(view->function)) {
        text_heading(view, db_column_text(row, 0));
        append_inlined_into(view, &holders, db_column_text(row, 1));
        if (db_column_is_null(row, 2))
            text_paragraph(view, "External: llscope has not seen its code.");
    }
    SCOPED_TEXT struct text words = {0};
    text_printf(&words, "Also inlined into %s; those copies are not counted here.",
                text_string(&holders));
    if (holders.length)
        text_paragraph(view, text_string(&words));
}

static void print_answers(struct view *view) {
    text_lines(view,
               "SELECT 'Stack: a frame of ' || show('#', frame_bytes) || iif(dynamic, '+', '') ||"
               " ' bytes (LLVM''s figure is ' || show('#', llvm_bytes) || '); with what it calls, '"
               " || iif(worst_bytes ISNULL, 'at least ', 'at most ') || show('#', known_bytes) ||"
               " iif(next, ': ' || deepest_path(f.id, 'text', 8), '') || '.' ||"
               " coalesce(' No bound is proven: ' || " FIRST_REASON " || '.', '')" SUBJECT);
    text_lines(view, "SELECT 'Calls: ' || show('#', calls) || iif(recorded, '.', ' from recorded "
                     "code.')" SUBJECT);
    text_lines(view, "SELECT 'Executed: ' || counted(instructions, 'IR instruction') ||"
                     " printf(', %.1f%% of %s.', 100.0 * instructions /"
                     "  (SELECT sum(instructions) FROM " EXECUTED "),"
                     "  iif(" BLOCKS_PARTIAL ", 'those counted', 'the run''s'))" SUBJECT
                     "WHERE instructions NOTNULL");
    text_lines(view,
               "SELECT 'Memory: ' || counted(reads, 'read') || ' and ' || counted(writes, 'write')"
               " || '; ' || " ABOUT " || show('#', misses) ||"
               " printf(' (%.1f%%)', 100.0 * misses / touches) || ' miss an LRU cache of ' ||"
               " show('$', :cache_bytes) || '.' FROM " ACCESS_TOTALS " WHERE reads + writes");
    memory_print_estimate(view);
    text_lines(
        view,
        "SELECT 'Unknown, because it was built without their probes: ' ||"
        " group_concat(what, ', ') || '.' FROM functions f, (SELECT 'calls' AS what"
        "  UNION ALL SELECT 'instructions' UNION ALL SELECT 'accesses')"
        " WHERE id = :function AND CASE what"
        "  WHEN 'calls' THEN " FACT("calls") " AND " LACKS_CALLS "  WHEN 'instructions' THEN " FACT(
            "blocks") " AND " LACKS_BLOCKS "  ELSE " FACT("memory") " AND " LACKS_ACCESSES " END");
    text_lines(view, "SELECT 'Compile time: ' || show('@', sum(self_ns)) || ', most in ' || name ||"
                     " ' (' || show('@', max(self_ns)) || ').' FROM " PASSES);
}

static void print_text(struct view *view) {
    print_identity(view);
    print_answers(view);
    view->default_rows = 8;
    view->callee = view->function;
    calls_print_neighbours(view);
    view->callee = 0;
    if (!DB_NUMBER(view->db, "SELECT module FROM functions WHERE id = ?", INT(view->function)))
        return;
    view->caller = view->function;
    calls_print_neighbours(view);
    instructions_print_lines(view);
    memory_print_lines(view, "Memory accesses, by source line");
    if (!listing_print(view)) {
        fputs("\n", view->stream);
        text_paragraph(view, "This profile has no IR text or source: --collect=blocks keeps them.");
    }
    text_notes(view, NULL);
}

static void print_blocks_json(struct view *view) {
    if (!DB_NUMBER(view->db, "SELECT 1 FROM blocks WHERE function = ?", INT(view->function))) {
        json_fields(view, "SELECT NULL AS blocks");
        return;
    }
    json_rows(view, "blocks",
              "SELECT block, name, iif(" OWN_BLOCKS ", coalesce(count, 0), NULL) AS count,"
              " (SELECT json_group_array(json_object('instruction', i.key, 'ir', i.value,"
              "   'file', file, 'line', line, 'column', col, 'source', source_line(file, line)))"
              "  FROM json_each(b.instructions) i LEFT JOIN locations l"
              "  ON l.id = json_extract(b.locations, i.fullkey)) AS \"*instructions\""
              " FROM blocks b LEFT JOIN (SELECT block, sum(count) AS count FROM block_counts"
              "  WHERE function = :function GROUP BY block) USING (block)"
              " WHERE function = :function ORDER BY block");
}

static void print_json(struct view *view) {
    json_fields(
        view,
        "SELECT key AS id, name, symbol, file, line, calls, recorded AS \"?recorded\","
        " instructions, llvm_bytes, frame_bytes, dynamic AS \"?dynamic\", worst_bytes,"
        " iif(frame_bytes ISNULL, NULL, known_bytes) AS known_bytes,"
        " iif(frame_bytes ISNULL, NULL, deepest_path(f.id, 'names', -1)) AS \"*worst_path\","
        " iif(frame_bytes ISNULL, NULL, deepest_path(f.id, 'ids', -1)) AS \"*worst_path_ids\","
        " (SELECT sum(self_ns) FROM " PASSES ") AS compile_ns,"
        " (SELECT ir FROM definitions WHERE function = f.id) AS define" SUBJECT);
    json_top_rows(view, "passes", "SELECT * FROM " PASSES);
    view->callee = view->function;
    calls_json_edges(view, "callers");
    view->callee = 0;
    view->caller = view->function;
    calls_json_edges(view, "callees");
    calls_json_indirect_sites(view);
    instructions_json_lines(view);
    json_fields(view, "SELECT :cache_bytes AS cache_bytes," ESTIMATE_KEYS ","
                      " iif(known, reads, NULL) AS reads, iif(known, writes, NULL) AS writes,"
                      " iif(known, misses, NULL) AS misses FROM " ACCESS_TOTALS ","
                      " (SELECT " OWN_ACCESSES " AS known)");
    memory_json_sites(view);
    print_blocks_json(view);
    json_fields(view, "SELECT json_group_array(text) AS \"*notes\" FROM notes");
}

const struct view_kind function_view = {print_text, print_json, keys};
