// The types and fields that miss most.
#include "output/view/memory.h"

#define TYPE_ORDER " ORDER BY {order}, key"
// The sort keys name these columns.
#define TYPES                                                                                      \
    " FROM (SELECT *, reads + writes AS count, 0 AS moved, 0 AS cold FROM type_figures)"           \
    " JOIN type_keys USING (type) JOIN types t ON t.id = type WHERE matches(t.name, t.file)"

#define LACKING FACT("modules_without_types")

static void print_coverage(struct view *view, bool has_types) {
    if (has_types)
        text_lines(view, "SELECT printf('%.1f%% of the accesses have no type.', 100.0 * accesses /"
                         " (SELECT sum(count) FROM accesses)) ||"
                         " ' `llscope layout TYPE` draws a type.' FROM untyped_totals");
    text_lines(view, "SELECT 'Types are not known in ' || counted(" LACKING ", 'module') ||"
                     " ', because their names need full debug info, as from -g.' WHERE " LACKING);
}

void types_print(struct view *view) {
    bool has_types = text_table(
        view, "Types",
        "SELECT misses AS \"#misses\", used AS \"%line use\", reads AS \"#reads\","
        " writes AS \"#writes\", t.bytes AS \"#bytes\", key AS \"&type\"" TYPES TYPE_ORDER);
    if (has_types)
        text_table(
            view, "Fields",
            "SELECT misses AS \"#misses\", reads AS \"#reads\", writes AS \"#writes\","
            " offset AS \"#offset\", label(t.name) || '.' || f.name AS \"~field\""
            " FROM (SELECT *, reads + writes AS count, 0 AS moved, 0 AS cold FROM field_figures)"
            " JOIN fields f ON f.id = field JOIN types t ON t.id = type"
            " WHERE count AND matches(t.name, t.file, t.name || '.' || f.name)"
            " ORDER BY {order}, t.name, f.id");
    print_coverage(view, has_types);
}

void types_append_json_columns(struct text *sql) {
    text_add(sql, "SELECT key AS id, t.name, t.bytes, t.file, t.line, reads, writes, misses,"
                  " used AS line_use, coalesce(fields, '[]') AS \"*fields\"");
}

// clang-format off
void types_append_json_tables(struct text *sql) {
    text_add(sql,
             " FROM types t JOIN type_keys k ON k.type = t.id LEFT JOIN (SELECT *,"
             "  reads + writes AS count, 0 AS moved, 0 AS cold FROM type_figures) USING (type)"
             " LEFT JOIN (SELECT type, json_group_array(json_object('name', name,"
             "  'declared', declared, 'offset', offset, 'bytes', bytes, 'bit_offset', bit_offset,"
             "  'bits', bits, 'reads', reads, 'writes', writes, 'misses', misses,"
             "  'simulated_misses', json(" OR_ZEROS("simulated") "),"
             "  'conflict_misses', json(" OR_ZEROS("conflicts") "))) AS fields"
             "  FROM (SELECT * FROM fields JOIN field_figures ON field = id"
             "   LEFT JOIN" SIMULATED("field", "field_simulated_misses") "USING (field)"
             "   ORDER BY type, id) GROUP BY type) USING (type)");
}
// clang-format on

void types_json(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    types_append_json_columns(&sql);
    types_append_json_tables(&sql);
    text_add(&sql, " WHERE count AND matches(t.name, t.file)" TYPE_ORDER);
    if (view_has_types(view))
        json_top_rows(view, "types", view_sql(view, &sql));
    else
        json_fields(view, "SELECT NULL AS types");
    json_fields(view, "SELECT accesses AS untyped_accesses, " LACKING
                      " AS modules_without_types FROM untyped_totals");
}
