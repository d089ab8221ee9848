// The front end's time: the slowest headers and templates.
#include "output/view/passes.h"

#define FRONTEND "(SELECT frontend_ns FROM frontend_totals)"

// These have all the columns that the sort keys of passes name.
#define SORTABLE " count AS runs, NULL AS unchanged_ns, NULL AS instructions, NULL AS spread_ns"
#define HEADERS                                                                                    \
    " FROM (SELECT *, file AS name," SORTABLE " FROM header_times WHERE matches(file)) h"
#define TEMPLATES " FROM (SELECT *," SORTABLE " FROM template_times WHERE matches(name))"
#define ORDER " ORDER BY {order}, total_ns DESC, name"

#define INCLUDERS " FROM inclusion_times i WHERE i.file = h.file ORDER BY total_ns DESC, includer"

#define TIMES                                                                                      \
    "SELECT total_ns AS \"@total\", 1.0 * total_ns / " FRONTEND " AS \"%share\","                  \
    " self_ns AS \"@self\", count AS \"#times\","

bool frontend_is_timed(struct view *view) {
    return DB_NUMBER(view->db, "SELECT " FRONTEND " NOTNULL");
}

void frontend_print_totals(struct view *view) {
    text_lines(view,
               "SELECT 'Before that, the front end took ' || show('@', frontend_ns) || ': ' ||"
               " show('@', headers_ns) || ' reading headers, ' || show('@', templates_ns) ||"
               " ' instantiating templates, and ' ||"
               " show('@', max(0, frontend_ns - headers_ns - templates_ns)) ||"
               " ' on the sources themselves and their IR.' || iif(untimed_modules,"
               " ' That leaves out ' || counted(untimed_modules, 'module') || '.', '')"
               " FROM frontend_totals WHERE frontend_ns");
}

// What a header or a template brings with it matters most, so the total comes first here. Returns
// the order to put back.
static const char *choose_order(struct view *view) {
    const char *order = view->order;
    view->order = view->options.sort ? order : "total_ns DESC";
    figures_keep_indexed(view->profile, "inclusion_times", "file");
    return order;
}

void frontend_print(struct view *view) {
    if (!frontend_is_timed(view))
        return;
    const char *order = choose_order(view);
    uint64_t rows = view->options.top  ? view->options.top
                    : view->options.by ? view->default_rows
                                       : 8;
    if (shows(view, "header"))
        text_table_of(view, "Headers", rows,
                      TIMES " file AS \"~header\", (SELECT includer" INCLUDERS " LIMIT 1) ||"
                            " coalesce(' and ' || nullif((SELECT count(*) - 1" INCLUDERS "), 0) ||"
                            " ' more', '') AS \"-included by\"" HEADERS ORDER);
    if (shows(view, "template"))
        text_table_of(view, "Templates", rows, TIMES " name AS \"~template\"" TEMPLATES ORDER);
    view->order = order;
}

void frontend_json(struct view *view) {
    json_fields(view, "SELECT frontend_ns, headers_ns, templates_ns,"
                      " iif(frontend_ns, untimed_modules > 0, NULL) AS \"?frontend_partial\""
                      " FROM frontend_totals");
    if (!frontend_is_timed(view)) {
        json_fields(view, "SELECT NULL AS headers, NULL AS templates");
        return;
    }
    const char *order = choose_order(view);
    if (shows(view, "header"))
        json_top_rows(view, "headers",
                      "SELECT file, total_ns, self_ns, count, (SELECT json_group_array(json_object("
                      " 'file', includer, 'total_ns', total_ns, 'count', count))"
                      " FROM (SELECT *" INCLUDERS ")) AS \"*included_by\"" HEADERS ORDER);
    if (shows(view, "template"))
        json_top_rows(view, "templates", "SELECT name, total_ns, self_ns, count" TEMPLATES ORDER);
    view->order = order;
}
