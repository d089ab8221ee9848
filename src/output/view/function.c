// One function, with every answer about it.
#include "output/view/indirect_calls.h"
#include "output/view/memory.h"
#include "output/view/remarks.h"
#include "output/view/stack.h"

#define OWN " WHERE function = :function "

#define STACK FUNCTIONS_WITH_STACK "WHERE f.id = :function"

// These views have only the chosen function.
#define MEMORY " FROM function_accesses JOIN function_touches USING (function)"

#define PASSES                                                                                     \
    "(SELECT name, phase, x.self_ns FROM function_pass_times x JOIN passes ON id = pass" OWN       \
    " ORDER BY x.self_ns DESC, name)"

enum { ROWS = 8 };

static const struct sort_key keys[] = {{"count", "count DESC"}, {0}};

static void keep_figures(struct view *view) {
    figures_keep_indexed(view->profile, "call_totals", "site, callee");
    figures_keep(view->profile, "chosen_accesses");
    figures_keep(view->profile, "touch_rows");
    memory_keep_sites(view);
}

static void print_identity(struct view *view) {
    SCOPED_TEXT struct text holders = {0};
    DB_FOR (row, view->db,
            "SELECT iif(length(name) > 160, label(name), name) || coalesce('  ' || " FUNCTION_PLACE
            ", ''), name,"
            " coalesce(module, prebuilt_in), prebuilt_in NOTNULL, jit, removed FROM functions f "
            "WHERE id = ?",
            INT(view->function)) {
        text_heading(view, db_column_text(row, 0));
        if (!view_is_brief(view) && !starts_with(db_column_text(row, 0), db_column_text(row, 1)))
            text_paragraph(view, db_column_text(row, 1));
        append_inlined_into(view, &holders, db_column_text(row, 1));
        if (db_column_is_null(row, 2))
            text_paragraph(view, "External: llscope has not seen its code.");
        else if (db_column(row, 3))
            text_paragraph(view, db_column(row, 4)
                                     ? "JIT code: llscope has seen only its machine code."
                                     : "Prebuilt: llscope has seen only its machine code.");
        if (db_column(row, 5))
            text_paragraph(view, "Its JIT has removed it.");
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
               " ' bytes' || coalesce(' (LLVM''s figure is ' || show('#', llvm_bytes) || ')', '')"
               " || '; with what it calls, ' || " DEPTH_LEAD " || show('#', known_bytes) ||"
               " iif(worst_bytes NOTNULL OR direct, '', ' on a path that may be impossible') ||"
               " iif(next, ': ' || deepest_path(f.id, 'text', 8), '') || '.' ||"
               " coalesce(' No bound is proven: ' || " FIRST_REASON " || '.', '')" STACK);
    text_lines(view, "SELECT 'Calls: ' || show('#', calls) ||"
                     " iif(recorded, '.', ' from recorded code.') FROM function_calls" OWN);
    text_lines(view, "WITH executed AS MATERIALIZED (SELECT function, instructions"
                     "  FROM function_instructions WHERE instructions NOTNULL)"
                     " SELECT 'Executed: ' || counted(instructions, 'IR instruction') ||"
                     " printf(', %.1f%% of %s.', 100.0 * instructions /"
                     "  (SELECT sum(instructions) FROM executed),"
                     "  iif(" BLOCKS_PARTIAL ", 'those counted', 'the run''s')) FROM executed" OWN);
    text_lines(view,
               "SELECT 'Memory: ' || counted(reads, 'read') || ' and ' || counted(writes, 'write')"
               " || '; ' || " ABOUT " || show('#', misses) ||"
               " printf(' (%.1f%%)', 100.0 * misses / touches) || ' miss an LRU cache of ' ||"
               " show('$', :cache_bytes) || '.'" MEMORY " WHERE accesses");
    text_lines(view,
               "SELECT 'With its callees: ' || iif(exact, '', 'at least ') ||"
               " coalesce(show('#', total_instructions) || ' IR instructions', '') ||"
               " iif(total_instructions ISNULL OR total_misses ISNULL, '', ' and ') ||"
               " coalesce(" ABOUT " || show('#', total_misses) || ' misses', '') ||"
               " iif(in_cycle, ', apart from the calls that went back to one of its callers.', '.')"
               " FROM function_totals" OWN "AND coalesce(total_instructions, total_misses)");
    memory_print_estimate(view);
    text_lines(view, "SELECT 'Unknown, because it was built without their probes: ' ||"
                     " group_concat(CASE collector WHEN 'blocks' THEN 'instructions'"
                     "  WHEN 'memory' THEN 'accesses' WHEN 'contexts' THEN 'costs with callees' "
                     "ELSE collector END, ', ') || '.'"
                     " FROM missing_probes" OWN);
    text_lines(view, "SELECT 'Compile time: ' || show('@', sum(self_ns)) || ', most in ' || name ||"
                     " ' (' || show('@', max(self_ns)) || ').' FROM " PASSES);
}

static void print_limits(struct view *view) {
    text_lines(view, "SELECT 'The program crashed in it. What followed did not run, though the sums"
                     " count each block in full.' FROM crash_frames" OWN "AND faulted"
                     " AND function IN block_counters LIMIT 1");
    sources_print_hint(view);
}

// What is hot and what misses come first, since the whole IR may run to thousands of lines.
static void print_text(struct view *view) {
    keep_figures(view);
    print_identity(view);
    print_answers(view);
    print_limits(view);
    view->default_rows = view_is_brief(view) ? BRIEF_ROWS : ROWS;
    bool has_ir =
        DB_NUMBER(view->db, "SELECT module FROM functions WHERE id = ?", INT(view->function));
    if (has_ir) {
        instructions_print_lines(view);
        memory_print_lines(view, "Memory accesses, by source line");
        remarks_print_of_function(view);
    }
    view->callee = view->function;
    calls_print_neighbours(view);
    view->callee = 0;
    view->caller = view->function;
    if (has_ir || DB_NUMBER(view->db,
                            "SELECT 1 FROM frames"
                            " WHERE function = ?",
                            INT(view->function)))
        calls_print_neighbours(view);
    if (!has_ir)
        return;
    if (listing_print_excerpt(view) && view_is_brief(view))
        text_closing(view, "--all adds the whole IR.");
    else if (!listing_print(view))
        text_closing(view, "This profile has no IR text or source: --collect=blocks keeps them.");
    text_notes(view, NULL);
}

static void print_blocks_json(struct view *view) {
    if (!DB_NUMBER(view->db, "SELECT 1 FROM blocks WHERE function = ?", INT(view->function))) {
        json_fields(view, "SELECT NULL AS blocks");
        return;
    }
    json_rows(view, "blocks",
              "SELECT block, name, count,"
              " (SELECT json_group_array(json_object('instruction', i.key, 'ir', i.value,"
              "   'file', file, 'line', line, 'column', col, 'source', source_line(file, line)))"
              "  FROM json_each(b.instructions) i LEFT JOIN locations l"
              "  ON l.id = json_extract(b.locations, i.fullkey)) AS \"*instructions\""
              " FROM block_entries b" OWN "ORDER BY block");
}

static void print_json(struct view *view) {
    keep_figures(view);
    json_fields(
        view,
        "SELECT key AS id, name, symbol, file, line,"
        " (SELECT calls FROM function_calls" OWN ") AS calls, recorded AS \"?recorded\","
        " (SELECT instructions FROM function_instructions" OWN ") AS instructions,"
        " llvm_bytes, frame_bytes, dynamic AS \"?dynamic\", worst_bytes, known_bytes,"
        " iif(frame_bytes ISNULL, NULL, deepest_path(f.id, 'names', -1)) AS \"*worst_path\","
        " iif(frame_bytes ISNULL, NULL, deepest_path(f.id, 'ids', -1)) AS \"*worst_path_ids\","
        " (SELECT compile_ns FROM function_compile_times" OWN ") AS compile_ns,"
        " (SELECT ir FROM definitions" OWN ") AS define,"
        " prebuilt_in NOTNULL AS \"?prebuilt\"," JIT_KEYS STACK);
    json_fields(view, "SELECT total_instructions, total_misses, in_cycle AS \"?in_cycle\" FROM "
                      "function_totals" OWN);
    json_top_rows(view, "passes", "SELECT name, phase, self_ns FROM " PASSES);
    view->callee = view->function;
    calls_json_edges(view, "callers");
    view->callee = 0;
    view->caller = view->function;
    calls_json_edges(view, "callees");
    indirect_calls_json(view);
    instructions_json_lines(view);
    json_fields(view, "SELECT :cache_bytes AS cache_bytes," ESTIMATE_KEYS ","
                      " reads, writes, misses" MEMORY);
    memory_json_sites(view);
    remarks_json(view);
    print_blocks_json(view);
    json_fields(view, "SELECT json_group_array(text) AS \"*notes\" FROM notes");
}

const struct view_kind function_view = {print_text, print_json, keys};
